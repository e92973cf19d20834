"""A video frame: YUV planes and a timestamp."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stillwatch.errors import ImageError
from stillwatch.imaging.pixels import Pixels


def _level_table(before: tuple[int, int], after: tuple[int, int]) -> bytes:
    return np.interp(np.arange(256), before, after).round().astype(np.uint8).tobytes()


_STRETCH_LUMA, _SQUEEZE_LUMA = _level_table((16, 235), (0, 255)), _level_table((0, 255), (16, 235))
_STRETCH_CHROMA, _SQUEEZE_CHROMA = _level_table((16, 240), (0, 255)), _level_table((0, 255), (16, 240))


@dataclass(slots=True, eq=False)
class Frame:
    """Planar YUV 4:2:0, as cameras and decoders deliver it. The planes are views where they can be, not copies."""

    time: float
    """Seconds on any monotonic clock."""
    luma: Pixels
    chroma: tuple[Pixels, Pixels] | None = None
    """U and V at half the size, rounded up; None for a grey picture."""
    full_range: bool = False
    """Black is 0 and white 255, as in JPEG; otherwise 16 and 235, as in video."""

    @classmethod
    def from_yuv420(cls, array: Pixels, seconds: float, *, width: int | None = None, full_range: bool = False) -> Self:
        """Wrap an I420 array of shape (height * 3 / 2, width). If its rows are padded, give the picture's `width`."""
        _check_bytes(array, "(height * 3 / 2, width)", dimensions=2)
        rows, stride = array.shape
        if rows % 3 or stride % 2:
            raise ImageError(f"YUV420 needs shape (height * 3 / 2, width) with even sides, not {array.shape}")
        height, width = rows * 2 // 3, stride if width is None else width
        if not 0 < width <= stride:
            raise ImageError(f"a width of {width} does not fit YUV420 of shape {array.shape}")
        u, v = array[height:].reshape(2, height // 2, stride // 2)[..., : (width + 1) // 2]
        return cls(seconds, array[:height, :width], (u, v), full_range)

    @classmethod
    def from_rgb(cls, array: Pixels, seconds: float) -> Self:
        """Convert an array of shape (height, width, 3)."""
        from stillwatch.imaging.colour import rgb_to_yuv420  # here, because it loads Numba

        _check_bytes(array, "(height, width, 3)", dimensions=3)
        if array.shape[2] != 3:
            raise ImageError(f"RGB needs shape (height, width, 3), not {array.shape}")
        luma, u, v = rgb_to_yuv420(array)
        return cls(seconds, luma, (u, v), full_range=True)

    @classmethod
    def from_grey(cls, array: Pixels, seconds: float) -> Self:
        """Wrap an array of shape (height, width)."""
        _check_bytes(array, "(height, width)", dimensions=2)
        return cls(seconds, array, None, full_range=True)

    @property
    def width(self) -> int:
        return int(self.luma.shape[1])

    @property
    def height(self) -> int:
        return int(self.luma.shape[0])

    def copy(self) -> "Frame":
        """A deep copy, with writable planes."""
        chroma = self.chroma and (self.chroma[0].copy(), self.chroma[1].copy())
        return Frame(self.time, self.luma.copy(), chroma, self.full_range)

    def to_rgb(self) -> Pixels:
        """A new array of shape (height, width, 3)."""
        from stillwatch.imaging.pillow import yuv420_to_image  # here, because it loads Pillow

        frame = self.in_full_range()
        return np.array(yuv420_to_image(frame.luma, frame.chroma).convert("RGB"))

    def in_full_range(self) -> "Frame":
        """With black at 0 and white at 255."""
        return self if self.full_range else self._with_levels(_STRETCH_LUMA, _STRETCH_CHROMA)

    def in_video_range(self) -> "Frame":
        """With black at 16 and white at 235."""
        return self._with_levels(_SQUEEZE_LUMA, _SQUEEZE_CHROMA) if self.full_range else self

    def _with_levels(self, luma_levels: bytes, chroma_levels: bytes) -> "Frame":
        chroma = self.chroma and (_look_up(self.chroma[0], chroma_levels), _look_up(self.chroma[1], chroma_levels))
        return Frame(self.time, _look_up(self.luma, luma_levels), chroma, not self.full_range)


def _look_up(plane: Pixels, levels: bytes) -> Pixels:
    """Apply a look-up table. `translate` is several times quicker than indexing, which widens pixels to 64 bits."""
    return np.frombuffer(plane.tobytes().translate(levels), np.uint8).reshape(plane.shape)


def _check_bytes(array: object, shape: str, dimensions: int) -> None:
    if not isinstance(array, np.ndarray):
        raise ImageError(f"a frame is a uint8 array of shape {shape}, not {type(array).__name__}")
    if array.dtype != np.uint8 or array.ndim != dimensions or not array.size:
        raise ImageError(f"a frame is a uint8 array of shape {shape}, not {array.dtype} of shape {array.shape}")
