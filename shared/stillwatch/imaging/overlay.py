"""Draws the foreground mask and bounding boxes over a frame."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from stillwatch.events.types import Box
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pixels import Pixels

_MASK_YUV = (150, 70, 200)  # orange
_MASK_OPACITY = 0.45
_BOX_YUV = (190, 90, 50)  # green


def draw(frame: Frame, mask: Pixels | None, boxes: Iterable[Box] = ()) -> Frame:
    """A colour copy of the frame with the mask, of any size, tinted and the boxes outlined."""
    grey = np.full(((frame.height + 1) // 2, (frame.width + 1) // 2), 128, np.uint8)
    planes = [Image.fromarray(plane).copy() for plane in (frame.luma, *(frame.chroma or (grey, grey)))]
    if mask is not None and mask.any():
        opacity = Image.fromarray((mask != 0) * np.uint8(255 * _MASK_OPACITY))
        for plane, value in zip(planes, _MASK_YUV, strict=True):
            plane.paste(value, mask=opacity.resize(plane.size, Image.Resampling.NEAREST))
    for box in boxes:
        _outline(planes, box)
    luma, u, v = map(np.asarray, planes)
    return Frame(frame.time, luma, (u, v), frame.full_range)


def _outline(planes: list[Image.Image], box: Box) -> None:
    """Lines follow the chroma's coarser grid, so that their colour does not bleed."""
    width, height = planes[1].size
    left, top = round(box[0] * width), round(box[1] * height)
    right, bottom = max(left + 1, round(box[2] * width)), max(top + 1, round(box[3] * height))
    thickness = 1 + max(width, height) // 600
    for plane, value, scale in zip(planes, _BOX_YUV, (2, 1, 1), strict=True):
        corners = (left * scale, top * scale, right * scale - 1, bottom * scale - 1)
        ImageDraw.Draw(plane).rectangle(corners, outline=value, width=thickness * scale)
