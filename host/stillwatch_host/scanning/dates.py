"""When a video or photo was recorded, by its own metadata. A time has a zone only if the file gives one."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PIL import Image

from stillwatch.video.stills import PICTURE_ERRORS

_VIDEO_TAGS = "com.apple.quicktime.creationdate", "creation_time", "date"  # Apple's keeps the local zone
_FIRST_YEAR = 1990  # an unset field reads as 1904 or 1970
_EXIF, _ORIGINAL_TIME, _ORIGINAL_ZONE, _ORIGINAL_FRACTION = 0x8769, 0x9003, 0x9011, 0x9291


def video_date(metadata: Mapping[str, str]) -> datetime | None:
    tags = {name.lower(): value for name, value in metadata.items()}
    return next(filter(None, (_parse(tags.get(name, "")) for name in _VIDEO_TAGS)), None)


def photo_date(path: Path) -> datetime | None:
    try:
        with Image.open(path) as photo:
            exif = photo.getexif().get_ifd(_EXIF)
    except PICTURE_ERRORS:
        return None
    time, fraction, zone = (
        str(exif.get(tag, "")).strip("\0 ") for tag in (_ORIGINAL_TIME, _ORIGINAL_FRACTION, _ORIGINAL_ZONE)
    )
    time = time.replace(":", "-", 2)
    return _parse(f"{time}.{fraction or 0}{zone}") or _parse(time)


def _parse(text: str) -> datetime | None:
    with suppress(ValueError):
        if re.search(r"\d:\d", text) and (time := datetime.fromisoformat(text.strip())).year >= _FIRST_YEAR:
            return time
    return None
