"""Which way up a phone was held."""

import math
import struct
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from av.video.frame import VideoFrame


class Rotation:
    def __init__(self, mp4: Path | None) -> None:
        """The file, if it is an MP4 or MOV: PyAV before 14.1 does not tell the rotation, so it is read from there."""
        self._mp4 = mp4

    def quarter_turns(self, picture: VideoFrame) -> int:
        """How many, anticlockwise, stand a freshly decoded picture upright."""
        return round((picture.rotation if hasattr(picture, "rotation") else self._in_header) / 90) % 4

    @cached_property
    def _in_header(self) -> float:
        if self._mp4 is None or not self._mp4.is_file():
            return 0
        with self._mp4.open("rb") as file:
            for end in _find_boxes(file, [b"moov", b"trak", b"tkhd"], self._mp4.stat().st_size):
                file.seek(end - 44)  # a track's header ends with its 3x3 matrix, width and height
                cosine, sine, *_, width, _ = struct.unpack(">11i", file.read(44))
                if width:
                    return -math.degrees(math.atan2(sine, cosine))
        return 0


def _find_boxes(file: BinaryIO, nesting: list[bytes], end: int) -> Iterator[int]:
    """Where each box with this nesting ends, from the file's position on (ISO 14496-12)."""
    while (start := file.tell()) + 16 <= end:
        size, kind = struct.unpack(">I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack(">Q", file.read(8))
        if not 8 <= size <= end - start:
            return
        if kind == nesting[0]:
            yield from _find_boxes(file, nesting[1:], start + size) if nesting[1:] else [start + size]
        file.seek(start + size)
