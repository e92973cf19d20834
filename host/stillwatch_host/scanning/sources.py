"""From what the user typed to the sources to scan. Every file under a folder ends up in exactly one source."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from stillwatch.errors import SourceError
from stillwatch.system.urls import is_url, redact
from stillwatch.video import Video, open_video
from stillwatch.video.stills import ImageSequence, is_picture, natural_sort_key, pictures_in
from stillwatch_host.scanning.bursts import Burst, find_bursts, offsets
from stillwatch_host.scanning.dates import photo_date

# A file with one of these suffixes is footage, so failing to read it is an error. Any other file is tried too.
_FOOTAGE_SUFFIXES = {
    ".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg",
    ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv",
    ".3g2", ".insv", ".lrv", ".m2v", ".mod", ".mxf", ".ogv", ".qt", ".tod", ".vob",
    ".avif", ".gif", ".jfif", ".jxl", ".mpo",
    ".arw", ".cr2", ".cr3", ".dng", ".heic", ".heif", ".nef", ".orf", ".raf", ".rw2",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Source:
    address: str
    """A path or URL. For a burst, its first photo."""
    under: Path = Path()
    """Its folder, relative to the one that was typed. The files that are written mirror it."""
    photos: tuple[Path, ...] = ()
    times: tuple[float, ...] = ()
    """For a burst, the seconds from its first photo to each."""
    recorded: datetime | None = None
    maybe_footage: bool = False
    """Its name does not say that it is footage, so it is no error if it is not."""

    @property
    def name(self) -> str:
        if len(self.times) > 1:
            return f"{self.address} to {self.photos[-1].name}"
        return redact(self.address)

    @property
    def stem(self) -> str:
        """What to call the files made from it."""
        return "stream" if is_url(self.address) else Path(os.path.normpath(Path(self.address).absolute())).stem

    @property
    def files(self) -> tuple[Path, ...]:
        return self.photos or (() if is_url(self.address) else (Path(self.address),))

    def open(self, rate: float | None, *, threads: int | None = None, max_rate: float | None = None) -> Video:
        if self.times:
            burst_rate = (len(self.times) - 1) / self.times[-1] if self.times[-1] else None
            return ImageSequence(self.name, list(self.photos), burst_rate, list(self.times))
        if self.photos:
            return ImageSequence(self.name, list(self.photos), rate)
        return open_video(self.address, rate=rate, threads=threads, max_rate=max_rate)


def expand(typed: list[str], *, by_capture_time: bool) -> list[Source]:
    """A folder stands for all that is under it, and `-` for standard input."""
    if len(typed) > 1 and all(is_picture(Path(each)) and not is_url(each) for each in typed):
        raise SourceError("one picture alone shows no motion; name their folder instead, to play them as a video")
    sources = []
    for each in typed:
        if each and not is_url(each) and os.path.isdir(root := Path(each).expanduser()):  # noqa: PTH112 (never raises)
            found = list(_walk(root, Path(), set(), by_capture_time))
            if not found:
                raise SourceError(f"{each} holds no files; name a video, or a folder of videos or photos")
            sources += found
        else:
            sources.append(Source("/dev/stdin" if each == "-" else each))
    return sources


def _walk(root: Path, under: Path, visited: set[Path], by_capture_time: bool) -> Iterator[Source]:
    folder = root / under
    if (real := folder.resolve()) in visited:  # through a symbolic link
        return
    visited.add(real)
    try:
        entries = set(folder.iterdir())
    except OSError:
        yield Source(str(folder), under)  # opening it reports the error
        return
    # Unlike Path's, these tests never raise, so one bad link cannot hide its neighbours.
    folders, files = set(filter(os.path.isdir, entries)), set(filter(os.path.isfile, entries))
    broken = {path for path in entries if not os.path.exists(path)}  # noqa: PTH110
    paths = sorted(files | broken, key=natural_sort_key)  # without pipes and devices, which might never end
    # macOS keeps each file's attributes in "._" and its name, suffix included.
    attributes = {path for path in paths if path.name.startswith("._")}
    photos = [path for path in paths if is_picture(path) and path not in attributes and path in files]
    yield from _photo_sources(folder, under, photos, by_capture_time)
    for path in paths:
        if path in attributes or path in broken or not is_picture(path):
            known = (path.suffix.lower() in _FOOTAGE_SUFFIXES and path not in attributes) or not os.access(
                path, os.R_OK
            )
            yield Source(str(path), under, maybe_footage=not known)
    for path in sorted(folders, key=natural_sort_key):
        yield from _walk(root, under / path.name, visited, by_capture_time)


def _photo_sources(folder: Path, under: Path, photos: list[Path], by_capture_time: bool) -> Iterator[Source]:
    dates = {path: photo_date(path) for path in photos} if by_capture_time else {}
    dated: Burst = [(date, path) for path, date in dates.items() if date]
    for burst in find_bursts(dated):
        (first, _), paths = burst[0], tuple(path for _, path in burst)
        yield Source(str(paths[0]), under, paths, tuple(offsets(burst)), first)
    undated = dict.fromkeys(path for path in photos if not dates.get(path))
    try:
        frames = tuple(path for path in pictures_in(folder) if path in undated) if undated else ()
    except (SourceError, OSError):
        frames = ()
    if frames:
        yield Source(str(folder), under.parent, frames)
    for path in sorted(undated.keys() - set(frames), key=natural_sort_key):  # such as cover.jpg among numbered frames
        yield Source(str(path), under, (path,))
