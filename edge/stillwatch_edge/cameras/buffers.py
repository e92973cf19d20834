"""From the bytes of a libcamera buffer to a Frame."""

from io import BytesIO
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image

from stillwatch.errors import SourceError
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pixels import Pixels


class Layout(NamedTuple):
    format: str
    width: int
    height: int
    stride: int
    """Bytes from one row to the next, padding included."""

    @classmethod
    def of(cls, stream: dict[str, Any]) -> Self:
        """From a stream as configured, which need not be what was asked for."""
        if stream["format"] not in ("YUV420", "NV12", "YUYV", "MJPEG"):
            raise SourceError(f"the camera only offers {stream['format']}; use one that gives YUV or MJPEG")
        width, height = stream["size"]
        return cls(stream["format"], width, height, stream["stride"])

    def view(self, buffer: Pixels, seconds: float) -> Frame:
        """The planes of an uncompressed buffer, in place and without their padding."""
        _, width, height, stride = self
        rows = buffer[: height * stride].reshape(height, stride)
        if self.format == "YUYV":
            rows = rows[:, : 2 * width]
            return Frame(seconds, rows[:, ::2], (rows[::2, 1::4], rows[::2, 3::4]))
        chroma = buffer[height * stride : height * stride * 3 // 2]
        if self.format == "NV12":
            pairs = chroma.reshape(height // 2, stride)
            return Frame(seconds, rows[:, :width], (pairs[:, 0:width:2], pairs[:, 1:width:2]))
        u, v = chroma.reshape(2, height // 2, stride // 2)[:, :, : width // 2]
        return Frame(seconds, rows[:, :width], (u, v))

    def copy(self, buffer: Pixels, seconds: float) -> Frame:
        """A frame that outlives the buffer. A damaged JPEG raises OSError."""
        if self.format == "MJPEG":
            return _decode_jpeg(buffer.tobytes(), seconds)
        return self.view(buffer, seconds).copy()


def _decode_jpeg(jpeg: bytes, seconds: float) -> Frame:
    with Image.open(BytesIO(jpeg), formats=["JPEG"]) as image:
        image.draft("YCbCr", image.size)  # spares the trip to RGB and back
        luma, u, v = image.convert("YCbCr").split()
    return Frame(seconds, np.asarray(luma), (np.asarray(u.reduce(2)), np.asarray(v.reduce(2))), full_range=True)
