"""JPEG encoding of frames, and PNG encoding of masks."""

import struct
import zlib
from io import BytesIO

import numpy as np
from PIL import Image

from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pillow import yuv420_to_image
from stillwatch.imaging.pixels import Pixels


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
    frame = frame.in_full_range()
    return yuv420_to_image(frame.luma, frame.chroma, longest_side)
