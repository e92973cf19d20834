"""Opens a path or URL with the matching reader."""

import math
from pathlib import Path

from stillwatch.errors import SettingsError, SourceError
from stillwatch.system.urls import is_url, redact
from stillwatch.video.decoded import DecodedVideo
from stillwatch.video.demuxer import Demuxer
from stillwatch.video.source import Video
from stillwatch.video.stills import ImageSequence, is_picture, pictures_in

TIMEOUT = 10.0


def open_video(
    source: str | Path,
    *,
    rate: float | None = None,
    timeout: float = TIMEOUT,
    threads: int | None = None,
    max_rate: float | None = None,
) -> Video:
    """Open a video file, a folder of pictures, one picture, or a stream's URL.

    `rate` is the frames a second of a source that has no timestamps: pictures, raw H.264, HEVC or MJPEG.
    `timeout` is how many seconds a stream may stay silent.
    `threads` is how many decode a video; by default, one for each core.
    `max_rate` thins a video to that many frames a second, and spares what decoding it can.
    """
    for each in rate, max_rate:
        if each is not None and not 0 < each < math.inf:
            raise SettingsError(f"the frame rate must be above 0, not {each}")
    opened = open_source(source, rate=rate, timeout=timeout)
    return DecodedVideo(opened, threads=threads, max_rate=max_rate) if isinstance(opened, Demuxer) else opened


def open_source(
    source: str | Path,
    *,
    rate: float | None = None,
    timeout: float = TIMEOUT,
    sound: bool = False,
    certificate: Path | None = None,
) -> Demuxer | ImageSequence:
    """As `open_video`, for a caller that wants a video's packets."""
    if is_url(source):
        return Demuxer(str(source).strip(), timeout, rate=rate, sound=sound, certificate=certificate)
    path = Path(source).expanduser()
    try:
        if source == "" or not path.exists():
            raise SourceError(f"there is no file or folder {redact(str(source))!r}; check the path")
        if path.is_dir():
            return ImageSequence(str(path), pictures_in(path), rate)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}; check the path and its permissions") from None
    return ImageSequence(str(path), [path], rate) if is_picture(path) else Demuxer(path, None, rate=rate, sound=sound)
