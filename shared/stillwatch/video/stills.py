"""Picture files, played as a video."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from stillwatch.errors import SourceError
from stillwatch.imaging.frame import Frame
from stillwatch.video.source import DEFAULT_RATE, Video

_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_DRAFT_SIZE = 1280, 720  # a JPEG of twice this size or more is decoded at a fraction, which is many times faster

PICTURE_ERRORS = OSError, SyntaxError, ValueError, Image.DecompressionBombError
"""What Pillow raises for a file that it cannot read."""


class ImageSequence(Video):
    """Pictures at a steady `rate`, or at their own `times`, which start at 0 and rise."""

    def __init__(self, name: str, paths: list[Path], rate: float | None, times: list[float] | None = None) -> None:
        self.name = name
        self.rate = rate or DEFAULT_RATE
        self.frame_count = len(paths)
        self._times = times or [index / self.rate for index in range(len(paths))]
        self.duration = self._times[-1] + 1 / self.rate
        self._paths = paths

    def __iter__(self) -> Iterator[Frame]:
        unreadable: list[str] = []
        for index, path in enumerate(self._paths):
            try:
                frame = read_picture(path, self._times[index])
            except PICTURE_ERRORS:
                unreadable.append(path.name)
                self.damage = (
                    f"{self.name} is damaged: {len(unreadable)} of {self.frame_count} pictures could not be read, "
                    f"first {unreadable[0]}"
                )
            else:
                yield frame
        if len(unreadable) == len(self._paths):
            raise SourceError(f"no picture could be read from {self.name}; check that it opens in a picture viewer")


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def pictures_in(folder: Path) -> list[Path]:
    """The folder's pictures in natural order, without hidden files or links such as motion's lastsnap.jpg."""
    paths = [path for path in folder.iterdir() if is_picture(path) and not path.name.startswith(".")]
    paths = [path for path in paths if path.is_file() and not _links_to_sibling(path)]
    if not paths:
        raise SourceError(f"{folder} holds no pictures; name a folder of JPEG or PNG files, or the videos themselves")
    # Beside numbered pictures, one with no number (cover.jpg, latest.jpg) is not a frame.
    numbered = [path for path in paths if re.search(r"\d", path.stem)]
    return sorted(numbered if 2 * len(numbered) > len(paths) else paths, key=natural_sort_key)


def _links_to_sibling(path: Path) -> bool:
    return path.is_symlink() and path.resolve().parent == path.parent.resolve()


def natural_sort_key(path: Path) -> tuple[list[str | int], str]:
    """A natural sort key, which puts 2 before 10."""
    pieces = re.split(r"(\d+)", path.stem.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path.name


def read_picture(path: Path, seconds: float) -> Frame:
    with Image.open(path) as stored:
        stored.draft(None, _DRAFT_SIZE)
        picture = ImageOps.exif_transpose(stored)
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip, not scale
        return Frame.from_grey((np.asarray(picture) >> 8).astype(np.uint8), seconds)
    if picture.mode in ("1", "L", "LA"):
        return Frame.from_grey(np.asarray(picture.convert("L")), seconds)
    return Frame.from_rgb(np.asarray(picture.convert("RGB")), seconds)
