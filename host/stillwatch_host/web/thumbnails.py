"""Thumbnails of events, objects and moments, cropped to what moved."""

from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageOps

from stillwatch_host.store import Store, StoredEvent
from stillwatch_host.store.details import StoredObject

SAME_MOMENT = 0.25  # seconds within which a picture still fits a box
_DARK, _MOTION = "#0b1214", "#ffc24b"

Boxes = Sequence[Sequence[float]]


class Framing(NamedTuple):
    width: int
    height: int
    max_zoom: float
    padding: float
    """How many times as large as the boxes the part that is shown is."""


SCENE = Framing(480, 300, max_zoom=2.0, padding=1.5)  # any closer, and the place is no longer recognisable
OBJECT = Framing(240, 240, max_zoom=6.0, padding=1.6)  # with room for a card to trim it to a tile


def of_snapshot(jpeg: bytes, boxes: Boxes, framing: Framing = SCENE) -> bytes:
    picture = Image.open(BytesIO(jpeg), formats=["JPEG"])
    picture.draft("RGB", (int(framing.width * framing.max_zoom), framing.height))  # decodes faster at a smaller size
    return _crop(picture.convert("RGB"), boxes, framing, outlined=framing is SCENE)


def of_mask(png: bytes, boxes: Boxes, framing: Framing = SCENE) -> bytes:
    """Without outlines: the nearest mask may be a few frames from the boxes, and shows what moved by itself."""
    mask = Image.open(BytesIO(png), formats=["PNG"]).convert("L")
    return _crop(ImageOps.colorize(mask, _DARK, _MOTION), boxes, framing, outlined=False)


def of_moment(
    store: Store, event: StoredEvent, offset: float, box: Sequence[float], framing: Framing = SCENE
) -> bytes | None:
    """From the best source that shows this moment: the snapshot, which is cheapest, the clip, or the nearest mask."""
    from stillwatch_host.export.summary.footage import clip_frames

    if (snapshot := store.pictures.snapshot(event)) and abs(snapshot.offset - offset) <= SAME_MOMENT:
        return of_snapshot(snapshot.data, [box], framing)
    for frame in clip_frames(store, event, [offset]):
        return _crop(Image.fromarray(frame.to_rgb()), [box], framing, outlined=framing is SCENE)
    mask = min(store.pictures.masks(event), key=lambda mask: abs(mask.offset - offset), default=None)
    return of_mask(mask.data, [box], framing) if mask else None


def of_object(store: Store, event: StoredEvent, object: StoredObject) -> bytes | None:
    if event.clip_start is None and (crop := store.pictures.crop(event, object.id)):
        return of_snapshot(crop.data, [], OBJECT)
    return of_moment(store, event, object.offset, object.box, OBJECT)


def _crop(picture: Image.Image, boxes: Boxes, framing: Framing, *, outlined: bool) -> bytes:
    width, height, max_zoom, padding = framing
    across, down = picture.size
    places = [(box[0] * across, box[1] * down, box[2] * across, box[3] * down) for box in boxes]
    places = [place for place in places if place[0] <= place[2] and place[1] <= place[3]]
    lefts, tops, rights, bottoms = zip(*places or [(0, 0, across, down)], strict=True)
    left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)

    widest = min(across / width, down / height)  # these scales are pixels of the picture to one of the thumbnail
    closest = max(widest / max_zoom, 1 / max_zoom)
    scale = min(widest, max(closest, padding * (right - left) / width, padding * (bottom - top) / height))
    x = max(min((left + right - width * scale) / 2, across - width * scale), 0)
    y = max(min((top + bottom - height * scale) / 2, down - height * scale), 0)
    window = x, y, min(x + width * scale, across), min(y + height * scale, down)
    thumbnail = picture.resize((width, height), Image.Resampling.BILINEAR, window)

    pen = ImageDraw.Draw(thumbnail)
    for place in places if outlined else ():
        corners = [(edge - origin) / scale for edge, origin in zip(place, (x, y, x, y), strict=True)]
        pen.rectangle(corners, outline=_DARK, width=4)  # so that it shows on snow too
        pen.rectangle(corners, outline=_MOTION, width=3)
    buffer = BytesIO()
    thumbnail.save(buffer, "JPEG", quality=82)
    return buffer.getvalue()
