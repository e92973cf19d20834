"""Thumbnails for the event grid, cropped to the motion."""

from collections.abc import Sequence
from io import BytesIO

from PIL import Image, ImageDraw, ImageOps

WIDTH, HEIGHT = 480, 300
_MAX_ZOOM = 2.0  # any closer, and the place is no longer recognisable
_PADDING = 1.5
_DARK, _MOTION = "#0b1214", "#ffc24b"

Boxes = Sequence[Sequence[float]]


def of_snapshot(jpeg: bytes, boxes: Boxes) -> bytes:
    picture = Image.open(BytesIO(jpeg), formats=["JPEG"])
    picture.draft("RGB", (int(WIDTH * _MAX_ZOOM), HEIGHT))  # a large JPEG decodes faster at a smaller size
    return _crop(picture.convert("RGB"), boxes, outlined=True)


def of_mask(png: bytes, boxes: Boxes) -> bytes:
    """Without outlines: the nearest mask may be a few frames from the boxes, and shows what moved by itself."""
    mask = Image.open(BytesIO(png), formats=["PNG"]).convert("L")
    return _crop(ImageOps.colorize(mask, _DARK, _MOTION), boxes, outlined=False)


def _crop(picture: Image.Image, boxes: Boxes, *, outlined: bool) -> bytes:
    across, down = picture.size
    places = [(box[0] * across, box[1] * down, box[2] * across, box[3] * down) for box in boxes]
    places = [place for place in places if place[0] <= place[2] and place[1] <= place[3]]
    lefts, tops, rights, bottoms = zip(*places or [(0, 0, across, down)], strict=True)
    left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)

    widest = min(across / WIDTH, down / HEIGHT)  # these scales are pixels of the picture to one of the thumbnail
    closest = max(widest / _MAX_ZOOM, 0.5)
    scale = min(widest, max(closest, _PADDING * (right - left) / WIDTH, _PADDING * (bottom - top) / HEIGHT))
    x = max(min((left + right - WIDTH * scale) / 2, across - WIDTH * scale), 0)
    y = max(min((top + bottom - HEIGHT * scale) / 2, down - HEIGHT * scale), 0)
    window = x, y, min(x + WIDTH * scale, across), min(y + HEIGHT * scale, down)
    thumbnail = picture.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR, window)

    pen = ImageDraw.Draw(thumbnail)
    for place in places if outlined else ():
        corners = [(edge - origin) / scale for edge, origin in zip(place, (x, y, x, y), strict=True)]
        pen.rectangle(corners, outline=_DARK, width=4)  # so that it shows on snow too
        pen.rectangle(corners, outline=_MOTION, width=3)
    buffer = BytesIO()
    thumbnail.save(buffer, "JPEG", quality=82)
    return buffer.getvalue()
