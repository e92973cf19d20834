"""Cuts each object out of its clip, with its mask as a feathered alpha channel."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageFilter

from stillwatch.events.types import Box
from stillwatch.imaging.encoding import to_image
from stillwatch.imaging.frame import Frame
from stillwatch_host.export.summary.footage import Size, clip_frames
from stillwatch_host.export.summary.tubes import Tube, decode_mask
from stillwatch_host.store import Store

_MARGIN = 0.02  # of the frame, for the feathered edge
_SILHOUETTE = 230, 128, 128


class Cutout(NamedTuple):
    corner: tuple[int, int]
    picture: Image.Image
    alpha: Image.Image


def cut_out(store: Store, tubes: Sequence[Tube], size: Size) -> dict[Tube, list[Cutout]]:
    """Every frame of some tubes of one event, for a view of this size. The clip is decoded once for all of them."""
    event, boxes_at = tubes[0].event, defaultdict(list)
    for tube in tubes:
        for offset, box in zip(tube.offsets, tube.boxes, strict=True):
            boxes_at[offset].append((tube, box))
    masks, offsets = dict(store.pictures.masks(event)), sorted(boxes_at)
    cutouts: dict[Tube, list[Cutout]] = {tube: [] for tube in tubes}
    frames = clip_frames(store, event, offsets)
    upcoming = next(frames, None)
    for offset in offsets:
        frame = None
        if upcoming and upcoming.time == offset:
            frame, upcoming = upcoming, next(frames, None)
        mask = decode_mask(masks.get(offset, b"")) or Image.new("L", (1, 1))  # empty if the event was just deleted
        for tube, box in boxes_at[offset]:
            cutouts[tube].append(_cutout(frame, mask, _with_margin(box), size))
    return cutouts


def _cutout(frame: Frame | None, mask: Image.Image, box: Box, size: Size) -> Cutout:
    left, top, right, bottom = _in_pixels(box, size)
    shape = right - left, bottom - top
    # Dilating before the blur keeps the object's own edge opaque.
    outline = mask.crop(_in_pixels(box, mask.size)).filter(ImageFilter.MaxFilter(3)).filter(ImageFilter.BoxBlur(1))
    picture = _crop(frame, box).resize(shape, Image.Resampling.BILINEAR) if frame else None
    alpha = outline.resize(shape, Image.Resampling.BILINEAR)
    return Cutout((left, top), picture or Image.new("YCbCr", shape, _SILHOUETTE), alpha)


def _crop(frame: Frame, box: Box) -> Image.Image:
    left, top, right, bottom = _in_pixels(box, (frame.width // 2, frame.height // 2))  # on the chroma's grid
    chroma = frame.chroma and (frame.chroma[0][top:bottom, left:right], frame.chroma[1][top:bottom, left:right])
    return to_image(Frame(0, frame.luma[2 * top : 2 * bottom, 2 * left : 2 * right], chroma, frame.full_range))


def _with_margin(box: Box) -> Box:
    left, top, right, bottom = (min(max(side, 0), 1) for side in box)
    return max(left - _MARGIN, 0), max(top - _MARGIN, 0), min(right + _MARGIN, 1), min(bottom + _MARGIN, 1)


def _in_pixels(box: Box, size: Size) -> tuple[int, int, int, int]:
    """Rounded outwards, and never empty."""
    (left, top, right, bottom), (width, height) = box, size
    x, y = int(left * width), int(top * height)
    return x, y, max(math.ceil(right * width), x + 1), max(math.ceil(bottom * height), y + 1)
