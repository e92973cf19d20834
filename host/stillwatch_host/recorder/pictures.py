"""Telling a picture from something that only begins like one, without decoding it."""

from io import BytesIO

from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from stillwatch.errors import PictureError

MASK_PIXELS = 4096 * 4096
SNAPSHOT_PIXELS = 8192 * 8192


def check_mask(png: bytes) -> None:
    _check(PngImageFile, png, MASK_PIXELS)


def check_snapshot(jpeg: bytes) -> None:
    _check(JpegImageFile, jpeg, SNAPSHOT_PIXELS)


def _check(kind: type[PngImageFile | JpegImageFile], data: bytes, most_pixels: int) -> None:
    try:
        picture = kind(BytesIO(data))
        picture.verify()
    except Exception:  # Pillow's parsers raise many kinds
        raise PictureError(f"the picture is not a sound {kind.format}") from None
    if picture.width * picture.height > most_pixels:
        raise PictureError(f"the picture has more than {most_pixels} pixels")
