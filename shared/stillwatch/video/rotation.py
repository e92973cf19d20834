"""Reads a video's rotation from its display matrix."""

import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from av.video.frame import VideoFrame


def quarter_turns(picture: VideoFrame, mp4: Path | None) -> int:
    """The number of anticlockwise quarter turns that make a decoded picture upright.

    `mp4` is its file, if that is an MP4 or MOV: PyAV before 14.1 does not tell the rotation, so it is read from there.
    """
    if hasattr(picture, "rotation"):
        degrees = float(picture.rotation)
    else:
        degrees = _degrees_in_header(mp4) if mp4 and mp4.is_file() else 0
    return round(degrees / 90) % 4


def _degrees_in_header(mp4: Path) -> float:
    with mp4.open("rb") as file:
        for end in _find_boxes(file, [b"moov", b"trak", b"tkhd"], mp4.stat().st_size):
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
