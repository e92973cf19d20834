"""The rules that a camera has now."""

from collections.abc import Mapping

from pydantic import ValidationError

from stillwatch.errors import TuningError
from stillwatch.settings.rules import Rules


def rules_in(camera: str, settings: Mapping[str, object] | None) -> Rules:
    """The rules among the settings that a camera publishes."""
    if settings is None:
        raise TuningError(f"{camera} has not published its settings, so it cannot be tuned.")
    try:
        return Rules.model_validate({key: value for key, value in settings.items() if key in Rules.model_fields})
    except ValidationError:
        raise TuningError(f"The settings of {camera} cannot be read; give it and this host one version.") from None
