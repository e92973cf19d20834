"""The files that a scan writes for each frame, and the folder that they go in."""

import itertools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stillwatch.errors import StorageError
from stillwatch.events.result import Result
from stillwatch.imaging import overlay
from stillwatch.imaging.encoding import encode_mask
from stillwatch.imaging.frame import Frame
from stillwatch.system.urls import is_url
from stillwatch.video import Video, VideoWriter


@dataclass(frozen=True)
class Wanted:
    under: Path
    clips: bool
    annotated: bool
    masks: bool

    @property
    def anything(self) -> bool:
        return self.clips or self.annotated or self.masks


class Outputs:
    """With anything wanted, makes a new folder such as drive-scan or drive-scan-2: nothing is ever overwritten."""

    def __init__(self, video: Video, wanted: Wanted) -> None:
        self.folder = _new_folder(wanted.under, f"{stem(video)}-scan") if wanted.anything else None
        self._masks = self.folder / "masks" if self.folder and wanted.masks else None
        self._annotated = self.folder / "annotated.mp4" if self.folder and wanted.annotated else None
        self._video = video
        self._writer: VideoWriter | None = None

    def add(self, number: int, frame: Frame, result: Result) -> None:
        if self._masks:
            self._masks.mkdir(exist_ok=True)
            (self._masks / f"{number:06}.png").write_bytes(encode_mask(result.mask))
        if self._annotated:
            video = self._video
            self._writer = self._writer or VideoWriter(
                self._annotated, video.rate, sample_aspect_ratio=video.sample_aspect_ratio
            )
            self._writer.write(overlay.draw(frame, result.mask, result.boxes))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._writer:
            self._writer.close()
        if self.folder and not any(self.folder.iterdir()):
            self.folder.rmdir()
            self.folder = None


def stem(video: Video) -> str:
    """What to call the files made from a video."""
    return "stream" if is_url(video.name) else Path(os.path.normpath(Path(video.name).absolute())).stem


def unused_path(parent: Path, name: str, suffix: str = "") -> Path:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for each in names if not (path := parent / f"{each}{suffix}").exists())


def _new_folder(parent: Path, name: str) -> Path:
    try:
        folder = unused_path(parent, name)
        folder.mkdir(parents=True)
    except OSError as error:
        raise StorageError(f"cannot make a folder in {parent}: {error.strerror}; name another with --output") from None
    return folder
