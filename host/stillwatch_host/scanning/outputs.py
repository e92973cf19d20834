"""The files that a scan writes for each frame, and the folder that they go in."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from stillwatch.errors import StorageError
from stillwatch.events.result import Result
from stillwatch.imaging import overlay
from stillwatch.imaging.encoding import encode_mask
from stillwatch.imaging.frame import Frame
from stillwatch.video import Video, VideoWriter
from stillwatch_host.scanning.rejections import draw_candidates
from stillwatch_host.scanning.sources import Source

if TYPE_CHECKING:
    from stillwatch.detection.explain import Candidate


@dataclass(frozen=True)
class Wanted:
    under: Path
    clips: bool = False
    annotated: bool = False
    masks: bool = False
    report: bool = False

    @property
    def every_frame(self) -> bool:
        return self.annotated or self.masks

    @property
    def folder(self) -> bool:
        return self.clips or self.every_frame


class Outputs:
    """If files are wanted, makes a new folder such as drive-scan or drive-scan-2: nothing is ever overwritten."""

    def __init__(self, source: Source, video: Video, wanted: Wanted) -> None:
        self.folder = _new_folder(wanted.under / source.under, f"{source.stem}-scan") if wanted.folder else None
        self._masks = self.folder / "masks" if self.folder and wanted.masks else None
        self._annotated = self.folder / "annotated.mp4" if self.folder and wanted.annotated else None
        self._video = video
        self._writer: VideoWriter | None = None

    def add(self, number: int, frame: Frame, result: Result, candidates: Sequence["Candidate"]) -> None:
        if self._masks:
            self._masks.mkdir(exist_ok=True)
            (self._masks / f"{number:06}.png").write_bytes(encode_mask(result.mask))
        if self._annotated:
            self._writer = self._writer or writer_for(self._video, self._annotated)
            frame = overlay.draw(frame, result.mask, result.boxes)
            self._writer.write(draw_candidates(frame, candidates) if candidates else frame)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._writer:
            self._writer.close()
        if self.folder and not any(self.folder.iterdir()):
            self.folder.rmdir()
            self.folder = None


def writer_for(video: Video, path: Path) -> VideoWriter:
    return VideoWriter(path, video.rate, sample_aspect_ratio=video.sample_aspect_ratio)


def unused_path(parent: Path, name: str, suffix: str = "") -> Path:
    return next(path for path in _numbered(parent, name, suffix) if not path.exists())


def _numbered(parent: Path, name: str, suffix: str = "") -> Iterator[Path]:
    yield parent / f"{name}{suffix}"
    yield from (parent / f"{name}-{number}{suffix}" for number in itertools.count(2))


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _cannot_write(folder, error) from None


def _new_folder(parent: Path, name: str) -> Path:
    make_folder(parent)
    candidates = _numbered(parent, name)
    try:
        while True:
            with suppress(FileExistsError):  # tested by making it, since other workers choose names too
                (folder := next(candidates)).mkdir()
                return folder
    except OSError as error:
        raise _cannot_write(parent, error) from None


def _cannot_write(folder: Path, error: OSError) -> StorageError:
    return StorageError(f"cannot make a folder in {folder}: {error.strerror}; name another with --output")
