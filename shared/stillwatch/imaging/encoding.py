"""Frames and masks as ordinary picture files."""

import struct
import zlib
from io import BytesIO

import numpy as np
from PIL import Image

from stillwatch.imaging.frame import Frame, Pixels


def encode_mask(mask: Pixels) -> bytes:
    """An 8-bit grey PNG. Pillow takes three times as long, trying row filters that do nothing for a mask."""
    height, width = mask.shape
    rows = np.zeros((height, 1 + width), np.uint8)  # each begins with its filter: none
    rows[:, 1:] = mask
    header, pixels = struct.pack(">IIB4x", width, height, 8), zlib.compress(rows.data, 1)
    return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR" + header) + _chunk(b"IDAT" + pixels) + _chunk(b"IEND")


def _chunk(named: bytes) -> bytes:
    return struct.pack(">I", len(named) - 4) + named + struct.pack(">I", zlib.crc32(named))


def encode_jpeg(frame: Frame, *, quality: int = 80, longest_side: int | None = None) -> bytes:
    """A JPEG, scaled down if it would exceed `longest_side` pixels."""
    buffer = BytesIO()
    to_image(frame, longest_side).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def to_image(frame: Frame, longest_side: int | None = None) -> Image.Image:
    """A Pillow image in JPEG's own terms, mode YCbCr or L."""
    frame = frame.in_full_range()
    luma = Image.fromarray(frame.luma)
    if longest_side:
        luma.thumbnail((longest_side, longest_side), Image.Resampling.BILINEAR)
    if frame.chroma is None:
        return luma
    # At full size, JPEG halves the chroma again, so repeating each sample loses nothing.
    resampling = Image.Resampling.NEAREST if luma.width == frame.width else Image.Resampling.BOX
    return Image.merge("YCbCr", [luma, *(Image.fromarray(each).resize(luma.size, resampling) for each in frame.chroma)])
