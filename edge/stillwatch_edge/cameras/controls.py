"""The libcamera controls to start with: ours for the frame rate, and then the user's."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import TypeAdapter, ValidationError

from stillwatch.errors import SettingsError
from stillwatch.settings.camera import CameraSettings

Limits = tuple[Any, Any, Any]
"""Least, greatest and default value, as in `Picamera2.camera_controls`."""


def choose_controls(settings: CameraSettings, offered: Mapping[str, Limits], enums: object) -> dict[str, Any]:
    """Controls in the types that libcamera insists on. `enums` is the module `libcamera.controls`."""
    controls: dict[str, Any] = {}
    if limits := offered.get("FrameDurationLimits"):
        # A range lets exposures grow in the dark, where picamera2's default pins 30 frames a second.
        rates = settings.rate, min(settings.rate, settings.night_rate)
        controls["FrameDurationLimits"] = tuple(min(max(round(1e6 / rate), limits[0]), limits[1]) for rate in rates)
    for given, value in settings.controls.items():
        name = _offered_name(given, offered)
        choices = _choices(name, enums)
        if isinstance(value, tuple):
            controls[name] = tuple(_convert(name, each, offered[name], choices) for each in value)
        else:
            controls[name] = _convert(name, value, offered[name], choices)
    return controls


def _offered_name(given: str, offered: Mapping[str, Limits]) -> str:
    names = {_plain(name): name for name in offered}
    if _plain(given) in names:
        return names[_plain(given)]
    if nearest := get_close_matches(_plain(given), names, n=1, cutoff=0.8):
        raise SettingsError(f"this camera has no control {given!r}; did you mean {names[nearest[0]]}?")
    raise SettingsError(f"this camera has no control {given!r}; remove it, or use one of {', '.join(sorted(offered))}")


def _choices(name: str, enums: object) -> dict[str, int]:
    enum = getattr(enums, f"{name}Enum", None) or getattr(getattr(enums, "draft", None), f"{name}Enum", None)
    return {_plain(word): member.value for word, member in enum.__members__.items()} if enum else {}


def _convert(name: str, value: object, limits: Limits, choices: Mapping[str, int]) -> Any:
    least, greatest, _ = limits
    kind = type(least[0] if isinstance(least, tuple) else least)
    try:
        converted = TypeAdapter(kind).validate_python(choices.get(_plain(str(value)), value))
    except ValidationError:
        wanted = f"one of {', '.join(choices)}" if choices else {bool: "on or off", int: "a whole number"}.get(kind)
        raise SettingsError(f"the control {name} takes {wanted or 'a number'}, not {value!r}") from None
    automatic = converted == 0 and name in ("AnalogueGain", "ExposureTime")
    if isinstance(least, int | float) and not (automatic or least <= converted <= greatest):
        raise SettingsError(f"the control {name} goes from {least:g} to {greatest:g} on this camera, not to {value}")
    return converted


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
