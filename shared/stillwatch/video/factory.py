"""Opens a path or URL with the matching reader."""

import math
from pathlib import Path

from stillwatch.errors import SettingsError, SourceError
from stillwatch.system.urls import is_url, redact
from stillwatch.video.decoded import DecodedVideo
from stillwatch.video.source import Video
from stillwatch.video.stills import ImageSequence, is_picture, pictures_in


def open_video(source: str | Path, *, rate: float | None = None, timeout: float = 10.0) -> Video:
    """Open a video file, a folder of pictures, one picture, or a stream's URL.

    `rate` is the frames a second of a source that has no timestamps: pictures, raw H.264, HEVC or MJPEG.
    `timeout` is how many seconds a stream may stay silent.
    """
    if rate is not None and not 0 < rate < math.inf:
        raise SettingsError(f"the frame rate must be above 0, not {rate}")
    if is_url(source):
        return DecodedVideo(str(source).strip(), rate, timeout)
    path = Path(source).expanduser()
    try:
        if source == "" or not path.exists():
            raise SourceError(f"there is no file or folder {redact(str(source))!r}; check the path")
        if path.is_dir():
            return ImageSequence(str(path), pictures_in(path), rate)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}; check the path and its permissions") from None
    return ImageSequence(str(path), [path], rate) if is_picture(path) else DecodedVideo(path, rate, timeout=None)
