"""Validates the structure and size of PNGs and JPEGs, without decoding them."""

from io import BytesIO

from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from stillwatch.errors import PictureError
from stillwatch.protocol.records import MaskHeader, Record, SnapshotHeader

MAX_MASK_PIXELS = 4096 * 4096
MAX_SNAPSHOT_PIXELS = 8192 * 8192


def check_body(record: Record) -> None:
    if record.header.SIGNATURE == MaskHeader.SIGNATURE:
        check_mask(record.body)
    elif record.header.SIGNATURE == SnapshotHeader.SIGNATURE:
        check_snapshot(record.body)


def check_mask(png: bytes) -> None:
    _check(PngImageFile, png, MAX_MASK_PIXELS)


def check_snapshot(jpeg: bytes) -> None:
    _check(JpegImageFile, jpeg, MAX_SNAPSHOT_PIXELS)


def _check(kind: type[PngImageFile | JpegImageFile], data: bytes, max_pixels: int) -> None:
    try:
        picture = kind(BytesIO(data))
        picture.verify()
    except Exception:  # Pillow's parsers raise many kinds
        raise PictureError(f"the picture is not a sound {kind.format}") from None
    if picture.width * picture.height > max_pixels:
        raise PictureError(f"the picture has more than {max_pixels} pixels")
