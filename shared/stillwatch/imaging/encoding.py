"""JPEG encoding of frames, and PNG encoding of masks."""

import struct
import zlib
from io import BytesIO

import numpy as np
from PIL import Image

from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pillow import yuv420_to_image
from stillwatch.imaging.pixels import Pixels

_STRIP = 128  # rows


def encode_mask(mask: Pixels) -> bytes:
    """An 8-bit grey PNG. Pillow takes three times as long, trying row filters that do nothing for a mask."""
    height, width = mask.shape
    rows = np.zeros((height, 1 + width), np.uint8)  # each row starts with its filter type, 0
    rows[:, 1:] = mask
    header, pixels = struct.pack(">IIB4x", width, height, 8), zlib.compress(rows.data, 1)
    return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR" + header) + _chunk(b"IDAT" + pixels) + _chunk(b"IEND")


def _chunk(type_and_data: bytes) -> bytes:
    return struct.pack(">I", len(type_and_data) - 4) + type_and_data + struct.pack(">I", zlib.crc32(type_and_data))


def encode_jpeg(frame: Frame, *, quality: int = 80, longest_side: int | None = None) -> bytes:
    """A JPEG, scaled down if it would exceed `longest_side` pixels."""
    buffer = BytesIO()
    to_image(frame, longest_side).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def to_image(frame: Frame, longest_side: int | None = None) -> Image.Image:
    """A full-range Pillow image, in mode YCbCr or L."""
    if not frame.chroma or (longest_side and longest_side < max(frame.width, frame.height)):
        frame = frame.in_full_range()
        return yuv420_to_image(frame.luma, frame.chroma, longest_side)
    image, (u, v) = Image.new("YCbCr", (frame.width, frame.height)), frame.chroma
    for top in range(0, frame.height, _STRIP):  # in strips, a large frame needs half the memory
        rows, half_rows = slice(top, top + _STRIP), slice(top // 2, (top + _STRIP) // 2)
        strip = Frame(frame.time, frame.luma[rows], (u[half_rows], v[half_rows]), frame.full_range).in_full_range()
        image.paste(yuv420_to_image(strip.luma, strip.chroma), (0, top))
    return image
