"""From what the user typed to the list of things to scan."""

from pathlib import Path

from stillwatch.errors import SourceError
from stillwatch.system.urls import is_url
from stillwatch.video.stills import is_picture, natural_sort_key
from stillwatch_host.scanning.progress import tell

_VIDEO_SUFFIXES = {
    ".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg",
    ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv",
}  # fmt: skip


def expand(typed: list[str]) -> list[str]:
    """A folder of videos stands for each of them, and `-` for standard input."""
    if len(typed) > 1 and all(is_picture(Path(each)) and not is_url(each) for each in typed):
        raise SourceError("one picture alone shows no motion; name their folder instead, to play them as a video")
    return [source for each in typed for source in (["/dev/stdin"] if each == "-" else _videos_in(each) or [each])]


def _videos_in(folder: str) -> list[str]:
    try:
        paths = [path for path in Path(folder).iterdir() if not path.name.startswith(".")] if folder else []
    except OSError:  # no folder, or one whose fault is reported when it is opened
        return []
    videos = sorted((path for path in paths if path.suffix.lower() in _VIDEO_SUFFIXES), key=natural_sort_key)
    if videos and any(map(is_picture, paths)):
        tell(f"warning: scanning only the pictures in {folder}; name its videos, such as {videos[0]}, to scan those")
        return []
    return list(map(str, videos))
