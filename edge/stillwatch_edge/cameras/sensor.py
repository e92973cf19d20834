"""Choosing a camera, its sensor mode and its picture size, from what picamera2 says of them."""

import math
from collections.abc import Sequence
from typing import Any

from stillwatch.errors import SourceError

Size = tuple[int, int]
Description = dict[str, Any]

FULL_VIEW = 0.95  # of the widest crop: binned modes lose a few rows and columns
ENCODER_PIXELS = 1920 * 1080  # the most that a Pi's H.264 hardware takes
ANALYSIS_WIDTH = 320


def choose_camera(cameras: Sequence[Description], device: str) -> int:
    """The number of the camera that `device` names, by number or by a part of its model or id."""
    if not cameras:
        raise SourceError("no camera found; check its cable, and that `rpicam-hello --list-cameras` shows it")
    names = [f"{camera.get('Model', '')} {camera['Id']}".lower() for camera in cameras]
    if device.isdecimal() and len(device) == 1:
        matches = [number for number in range(len(cameras)) if number == int(device)]
    else:
        matches = [number for number, name in enumerate(names) if device.lower() in name]
    if len(matches) != 1:
        listing = ", ".join(f"{number} ({name})" for number, name in enumerate(names))
        raise SourceError(
            f"{'several cameras match' if matches else 'no camera matches'} {device!r}; set device to one of {listing}"
        )
    return matches[0]


def choose_mode(modes: Sequence[Description], width: int, rate: float) -> Description | None:
    """The cheapest sensor mode that sees the whole view, and is fast and wide enough. USB cameras have none.

    Left to itself, libcamera picks a mode by size alone, and the small ones are often crops.
    """
    modes = [mode for mode in modes if "crop_limits" in mode]
    if not modes:
        return None
    widest = max(_area(mode["crop_limits"][2:]) for mode in modes)

    def shortfall(mode: Description) -> tuple[float, ...]:
        too_slow, too_narrow = max(0, 0.9 * rate - mode["fps"]), max(0, width - mode["size"][0])
        return too_slow, too_narrow, _area(mode["size"]), -mode["bit_depth"]

    return min((mode for mode in modes if _area(mode["crop_limits"][2:]) >= FULL_VIEW * widest), key=shortfall)


def picture_size(sensor: Size, width: int) -> Size:
    """A size in the sensor's own shape, since any other would crop the view."""
    largest = math.sqrt(ENCODER_PIXELS * sensor[0] / sensor[1])
    width = int(min(width, sensor[0], largest + 0.5)) // 2 * 2
    return width, round(width * sensor[1] / sensor[0] / 2) * 2


def _area(size: Sequence[int]) -> int:
    return size[0] * size[1]
