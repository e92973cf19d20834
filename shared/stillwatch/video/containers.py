"""Opens a file or stream with FFmpeg and reads its header. Works with PyAV 10 and later."""

import errno
import math
import time
import warnings
from contextlib import suppress
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from stillwatch.errors import SourceError
from stillwatch.system.units import MIB
from stillwatch.video import tls
from stillwatch.video.source import DEFAULT_RATE

_RAW_FORMATS = {"h264", "hevc", "mjpeg", "mpjpeg", "jpeg_pipe"}  # FFmpeg makes up their timestamps
_TEXT_FORMATS = {"tty", "bin", "adf", "idf", "xbin"}  # FFmpeg would draw a text file as a terminal shows it
TIMED_OUT = "no answer in time"
_COVER_ART = 0x400  # FFmpeg's AV_DISPOSITION_ATTACHED_PIC
_OPTIONS = {
    "framerate": str(DEFAULT_RATE),  # for a raw stream that states none
    "rtsp_transport": "tcp",  # over UDP, each lost packet smears the picture, which looks like motion
}
_UDP_OPTIONS = {"rtsp_transport": "udp", "buffer_size": str(4 * MIB)}  # a keyframe comes in one burst
# Older PyAV refuses a file whose title is not UTF-8, unless told otherwise.
_LENIENT_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if hasattr(InputContainer, "metadata_errors") else {}

warnings.filterwarnings("ignore", "The demuxer did not use these options")  # each format takes only some of them


class Opened(NamedTuple):
    container: InputContainer
    video: VideoStream
    lossless: bool
    """What is not read in time waits, as with TCP. With UDP it is lost."""


def open_container(
    source: str | Path, name: str, timeout: float | None, sound: bool = False, certificate: Path | None = None
) -> Opened:
    """Open a URL (str) or a file (Path). Errors use `name` and never chain FFmpeg's own, which quote the URL."""
    # An absolute path cannot be taken for a protocol, as "12:30.mp4" would be.
    address = source if isinstance(source, str) else str(source.absolute())
    options = _OPTIONS | {"allowed_media_types": "video+audio" if sound else "video"}
    if isinstance(source, Path):
        _refuse_zeros(source)
    elif certificate:
        options |= tls.trust_options(source, name, certificate, timeout)
    deadline = time.monotonic() + (timeout or math.inf)
    try:
        container, lossless = _open_preferring_tcp(address, options, timeout)
    except av.FFmpegError as error:
        timed_out = time.monotonic() >= deadline  # RTSP reports a timeout as invalid data
        if isinstance(source, str) and error.errno == errno.EIO and not certificate:
            tls.check_certificate(source, name, timeout)
        problem = _stream_problem(name, error, timed_out) if isinstance(source, str) else _file_problem(source, error)
    else:
        streams = [stream for stream in container.streams.video if is_footage(stream)]
        if streams and container.format.name not in _TEXT_FORMATS:
            return Opened(container, streams[0], lossless)
        container.close()
        problem = f"{name} holds no video; name a video, a folder of pictures or a stream"
    raise SourceError(problem)


def _open_preferring_tcp(address: str, options: dict[str, str], timeout: float | None) -> tuple[InputContainer, bool]:
    """As FFmpeg's prefer_tcp, which does not tell what it chose."""
    # As plain `options`, these crash older PyAV on formats that declare their streams late, such as FLV.
    connect = partial(av.open, address, "r", timeout=timeout, **_LENIENT_METADATA)
    try:
        return connect(container_options=options), not address.lower().startswith(("udp:", "rtp:"))
    except av.FFmpegError as error:
        if error.errno != errno.EPROTONOSUPPORT:
            raise
    return connect(container_options=options | _UDP_OPTIONS), False


def _refuse_zeros(path: Path) -> None:
    """A recorder that loses power can leave gigabytes of zeros, which FFmpeg would read into memory as one frame."""
    with suppress(OSError):  # FFmpeg names the cause
        if path.is_file():
            with path.open("rb") as file:
                if file.read(MIB) == bytes(MIB):
                    raise SourceError(f"{path} begins with nothing but zeros; record or copy it again")


def is_footage(stream: VideoStream) -> bool:
    disposition = getattr(stream, "disposition", 0)  # absent, a Flag or a number, by PyAV version
    return stream.codec_context is not None and not getattr(disposition, "value", disposition) & _COVER_ART


def reason(error: av.FFmpegError) -> str:
    return TIMED_OUT if isinstance(error, av.error.ExitError) else str(error.strerror)


def _stream_problem(name: str, error: av.FFmpegError, timed_out: bool) -> str:
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return f"{name} refused the login; check the user name and password, and percent-encode any symbols in them"
    if isinstance(error, av.error.InvalidDataError) and not timed_out:
        return f"{name} did not send video; use the address of the stream itself, not of the camera's web page"
    return (
        f"cannot open {name}: {TIMED_OUT if timed_out else reason(error)}; check the address and that the camera is on"
    )


def _file_problem(path: Path, error: av.FFmpegError) -> str:
    if isinstance(error, PermissionError):
        return f"cannot read {path}: {reason(error)}; check its permissions"
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(8)
        if not head:
            return f"{path} is empty; record or copy it again"
        if head.endswith(b"ftyp"):
            return f"{path} is cut short and has lost its index; copy it again, or repair it with a tool like untrunc"
    return f"{path} is not a video that can be read; name a video, a folder of pictures or a stream"


def has_timestamps(container: InputContainer) -> bool:
    return container.format.name not in _RAW_FORMATS


def has_presentation_times(container: InputContainer) -> bool:
    return has_timestamps(container) and container.format.name != "avi"


def is_endless(container: InputContainer) -> bool:
    """For HLS, the size is the playlist's."""
    return not container.duration and ("hls" in container.format.name or (container.size or 0) <= 0)


def duration(container: InputContainer, stream: VideoStream) -> float | None:
    # FFmpeg shrinks a cut AVI's duration to fit what is left; its header counts one tick for each frame.
    ticks = stream.frames if container.format.name == "avi" else stream.duration
    if ticks and stream.time_base:
        return float(ticks * stream.time_base)
    return container.duration / av.time_base if container.duration else None


def sample_aspect_ratio(stream: VideoStream) -> Fraction:
    ratio = stream.sample_aspect_ratio
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(1)


def rate(container: InputContainer, stream: VideoStream) -> float | None:
    stated = (stream.average_rate if has_timestamps(container) else None) or stream.guessed_rate
    return float(stated) if stated else None
