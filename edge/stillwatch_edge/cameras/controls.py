"""The libcamera controls to start with: ours for the frame rate, and then the user's."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import TypeAdapter, ValidationError

from stillwatch.errors import SettingsError
from stillwatch.settings.camera import CameraSettings

Limits = tuple[Any, Any, Any]
"""Minimum, maximum and default value, as in `Picamera2.camera_controls`."""

MAX_NORMAL_EXPOSURE = 66_667  # microseconds; in the Pi's tuning files, only the long mode goes further
_ANY_LENGTH = 2**64 - 1


def choose_controls(settings: CameraSettings, camera: Any, enums: object) -> dict[str, Any]:
    """Controls for a configured Picamera2, in the types that libcamera insists on. `enums` is `libcamera.controls`."""
    offered = camera.camera_controls
    controls = _timing(settings, offered, enums)
    for given, value in settings.controls.items():
        name = _offered_name(given, offered)
        choices = _choices(name, enums)
        values = value if isinstance(value, tuple) else (value,)
        converted = tuple(_convert(name, each, offered[name], choices) for each in values)
        controls[name] = _shape(name, converted, camera.camera_ctrl_info[name][0])
    if "ScalerCrop" in controls and "ScalerCrops" in offered:
        # picamera2 sets a crop for each stream, and those would silently win over the user's.
        controls["ScalerCrops"] = [controls["ScalerCrop"]] * 2
    return controls


def _timing(settings: CameraSettings, offered: Mapping[str, Limits], enums: object) -> dict[str, Any]:
    """A range of frame durations lets exposures grow in the dark, where picamera2 would pin 30 frames a second."""
    if not (limits := offered.get("FrameDurationLimits")):
        return {}
    rates = settings.rate, min(settings.rate, settings.night_rate)
    by_day, by_night = (min(max(round(1e6 / rate), limits[0]), limits[1]) for rate in rates)
    controls: dict[str, Any] = {"FrameDurationLimits": (by_day, by_night)}
    if by_night > MAX_NORMAL_EXPOSURE and "AeExposureMode" in offered:
        controls["AeExposureMode"] = _choices("AeExposureMode", enums)["long"]
    return controls


def _offered_name(given: str, offered: Mapping[str, Limits]) -> str:
    names = {_normalise(name): name for name in offered}
    if _normalise(given) in names:
        return names[_normalise(given)]
    if nearest := get_close_matches(_normalise(given), names, n=1, cutoff=0.8):
        raise SettingsError(f"this camera has no control {given!r}; did you mean {names[nearest[0]]}?")
    raise SettingsError(f"this camera has no control {given!r}; remove it, or use one of {', '.join(sorted(offered))}")


def _choices(name: str, enums: object) -> dict[str, int]:
    enum = getattr(enums, f"{name}Enum", None) or getattr(getattr(enums, "draft", None), f"{name}Enum", None)
    return {_normalise(word): member.value for word, member in enum.__members__.items()} if enum else {}


def _convert(name: str, value: object, limits: Limits, choices: Mapping[str, int]) -> Any:
    minimum, maximum, _ = limits
    kind = type(minimum[0] if isinstance(minimum, tuple) else minimum)
    try:
        converted = TypeAdapter(kind).validate_python(choices.get(_normalise(str(value)), value))
    except ValidationError:
        wanted = f"one of {', '.join(choices)}" if choices else {bool: "on or off", int: "a whole number"}.get(kind)
        raise SettingsError(f"the control {name} takes {wanted or 'a number'}, not {value!r}") from None
    automatic = converted == 0 and name in ("AnalogueGain", "ExposureTime")
    if isinstance(minimum, int | float) and not (automatic or minimum <= converted <= maximum):
        raise SettingsError(f"the control {name} goes from {minimum:g} to {maximum:g} on this camera, not to {value}")
    return converted


def _shape(name: str, values: tuple[Any, ...], control: Any) -> Any:
    """libcamera aborts the whole process on a list where it wants one value, or the reverse."""
    if control.type.name == "Rectangle":
        if len(values) != 4:
            raise SettingsError(f"the control {name} takes [x, y, width, height], in the sensor's pixels")
        return [values] if control.isArray else values
    count = control.size if control.isArray else 1
    if len(values) != count and count != _ANY_LENGTH:
        wanted = f"{count} values, in square brackets" if control.isArray else "one value"
        raise SettingsError(f"the control {name} takes {wanted}")
    return values if control.isArray else values[0]


def _normalise(name: str) -> str:
    return name.replace("_", "").lower()
