"""Shrinks a JPEG to a size in bytes, for brokers that limit their messages."""

import math
from io import BytesIO

from PIL import Image

QUALITY = 70
_MARGIN = 0.95  # a smaller picture takes more bytes for each pixel
_HALVE_ABOVE = 1.25  # times the limit: more than the lower quality alone saves
_MIN_STEP = 0.8  # scaling smooths noise away, so a noisy picture shrinks by more than its area


def fit_jpeg(jpeg: bytes, max_bytes: int) -> bytes:
    """The same bytes if they fit, or else the picture at a lower quality and, if need be, with fewer pixels."""
    if len(jpeg) <= max_bytes:
        return jpeg
    picture, scale = Image.open(BytesIO(jpeg)), 1.0
    if len(jpeg) > _HALVE_ABOVE * max_bytes:
        picture.draft(None, (picture.width // 2, picture.height // 2))  # decoding at half the size is far quicker
    while True:
        size, buffer = (math.ceil(picture.width * scale), math.ceil(picture.height * scale)), BytesIO()
        picture.resize(size, Image.Resampling.BILINEAR).save(buffer, "JPEG", quality=QUALITY)
        if buffer.tell() <= max_bytes or size == (1, 1):
            return buffer.getvalue()
        scale *= max(_MARGIN * math.sqrt(max_bytes / buffer.tell()), _MIN_STEP)
