"""Loads the settings file, and applies command-line flags over it."""

import re
from functools import partial
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stillwatch.errors import SettingsError
from stillwatch.settings.broker import BrokerSettings
from stillwatch.settings.document import Document
from stillwatch.settings.fields import NEW_INPUT
from stillwatch.settings.misplaced import check_placement
from stillwatch.settings.problems import describe
from stillwatch.settings.schema import FORMAT_VERSION, Settings


def load_settings(path: Path | None = None, **flags: object) -> Settings:
    """The file's settings, or the defaults, with each flag that is not None in their place.

    The `broker` flag is an address, and keeps the file's login and certificates. Raises SettingsError.
    """
    settings = Settings() if path is None else _read(path)
    given = {name: value for name, value in flags.items() if value is not None}
    if not given:
        return settings
    if "source" in settings.model_fields_set and given.get("source", settings.source) != settings.source:
        given.setdefault("clip_source", None)  # the file's shows another view
    if isinstance(url := given.get("broker"), str):
        given["broker"] = BrokerSettings.from_url(url, **settings.broker.model_dump(exclude={"url"}))
    try:
        return Settings.model_validate({name: getattr(settings, name) for name in settings.model_fields_set} | given)
    except ValidationError as error:
        raise SettingsError(re.sub(r"^\w+", _as_flag, describe(error, Settings)[1])) from None


def _as_flag(name: re.Match[str]) -> str:
    return f"--{name[0].replace('_', '-')}"


def _read(path: Path) -> Settings:
    document = Document(path)
    version = document.values.get("version")
    if isinstance(version, str) and version.isdecimal() and float(version) > FORMAT_VERSION:
        raise document.error(("version",), "these settings are for a newer Stillwatch; upgrade this one")
    check_placement(document)
    context = NEW_INPUT | {"folder": path.absolute().parent}
    validate = partial(Settings.model_validate, document.values, context=context)
    try:
        return validate()
    except ValidationError as error:
        for problem in error.errors():
            if _takes_default(problem):
                document.remove(problem["loc"])
    try:
        return validate()
    except ValidationError as error:
        raise document.error(*describe(error, Settings)) from None


def _takes_default(problem: ErrorDetails) -> bool:
    """A setting with no value counts as left out, unless it is a boolean: `pictures:` might mean either."""
    *section, name = problem["loc"]
    named = isinstance(name, str) and "controls" not in section
    return named and problem["input"] is None and problem["type"] not in ("extra_forbidden", "bool_type")
