"""Opening a file or stream with FFmpeg, and what its header says, in every PyAV from 10 up."""

from pathlib import Path

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from stillwatch.errors import SourceError

_BARE_FORMATS = {"h264", "hevc", "mjpeg", "mpjpeg", "jpeg_pipe"}  # FFmpeg makes up their timestamps
_TEXT_FORMATS = {"tty", "bin", "adf", "idf", "xbin"}  # FFmpeg would draw a text file as a terminal shows it
_STREAM_OPTIONS = {"rtsp_transport": "tcp"}  # over UDP, each lost packet smears the picture, which looks like motion


def open_container(source: str | Path, name: str, timeout: float | None) -> tuple[InputContainer, VideoStream]:
    """Open a URL (str) or a file (Path). Errors use `name` and never chain FFmpeg's own, which quote the URL."""
    # An absolute path cannot be taken for a protocol, as "12:30.mp4" would be.
    address, options = (source, _STREAM_OPTIONS) if isinstance(source, str) else (str(source.absolute()), {})
    try:
        container = av.open(address, "r", options=dict(options), timeout=timeout, metadata_errors="replace")
    except av.FFmpegError as error:
        problem = _stream_problem(name, error) if isinstance(source, str) else _file_problem(source, error)
    else:
        streams = [stream for stream in container.streams.video if stream.codec_context is not None]
        if streams and container.format.name not in _TEXT_FORMATS:
            return container, streams[0]
        container.close()
        problem = f"{name} holds no video; name a video, a folder of pictures or a stream"
    raise SourceError(problem)


def reason(error: av.FFmpegError) -> str:
    return "no answer in time" if isinstance(error, av.error.ExitError) else str(error.strerror)


def _stream_problem(name: str, error: av.FFmpegError) -> str:
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return f"{name} refused the login; check the user name and password, and percent-encode any symbols in them"
    if isinstance(error, av.error.InvalidDataError):
        return f"{name} did not send video; use the address of the stream itself, not of the camera's web page"
    return f"cannot open {name}: {reason(error)}; check the address and that the camera is on"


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
    return container.format.name not in _BARE_FORMATS


def is_endless(container: InputContainer) -> bool:
    return not container.duration and (container.size or 0) <= 0


def duration(container: InputContainer, stream: VideoStream) -> float | None:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return container.duration / av.time_base if container.duration else None


def rate(container: InputContainer, stream: VideoStream) -> float | None:
    stated = stream.average_rate or stream.guessed_rate if has_timestamps(container) else stream.codec_context.framerate
    return float(stated) if stated else None


def quarter_turns(stream: VideoStream, picture: VideoFrame) -> int:
    """How far the picture must be turned anticlockwise to stand upright, as phones record it."""
    if hasattr(picture, "rotation"):
        degrees = picture.rotation
    else:
        degrees = getattr(stream, "side_data", {}).get("DISPLAYMATRIX", 0)
    return round(degrees / 90) % 4
