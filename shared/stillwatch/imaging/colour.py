"""RGB to planar YUV 4:2:0 in one pass, with JPEG's full-range BT.601 coefficients."""

import numpy as np
from numba import types

from stillwatch.imaging.pixels import Pixels
from stillwatch.simd.jit import inlined, kernel

Weights = tuple[float, float, float]
_LUMA, _U, _V = (0.299, 0.587, 0.114), (-0.168736, -0.331264, 0.5), (0.5, -0.418688, -0.081312)

_PLANE = types.Array(types.uint8, 2, "C")
_WEIGHTS = types.UniTuple(types.float32, 3)


def rgb_to_yuv420(rgb: Pixels) -> tuple[Pixels, Pixels, Pixels]:
    height, width = rgb.shape[:2]
    order = -1 if rgb.strides[-1] < 0 else 1  # read OpenCV's bgr[..., ::-1] in place, with the weights reversed
    rgb = rgb[..., ::order]
    if height % 2 or width % 2:
        rgb = np.pad(rgb, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
    luma = np.empty((height + height % 2, width + width % 2), np.uint8)
    u, v = np.empty((2, (height + 1) // 2, (width + 1) // 2), np.uint8)
    rows = np.ascontiguousarray(rgb).reshape(len(rgb), -1)
    _convert(rows, _LUMA[::order], _U[::order], _V[::order], luma, u, v)  # type: ignore[arg-type]
    return luma[:height, :width], u, v


@inlined
def _pixel(row: Pixels, x: int) -> Weights:
    return np.float32(row[3 * x]), np.float32(row[3 * x + 1]), np.float32(row[3 * x + 2])  # type: ignore[return-value]


@inlined
def _dot(pixel: Weights, weights: Weights) -> float:
    return pixel[0] * weights[0] + pixel[1] * weights[1] + pixel[2] * weights[2]


@inlined
def _byte(value: float | np.float32) -> np.uint8:
    return np.uint8(np.int32(value + np.float32(0.499)))  # just under a half, so that 255.5 stays in range


@kernel(signature=(_PLANE.copy(readonly=True), _WEIGHTS, _WEIGHTS, _WEIGHTS, _PLANE, _PLANE, _PLANE))
def _convert(rows: Pixels, to_luma: Weights, to_u: Weights, to_v: Weights, luma: Pixels, u: Pixels, v: Pixels) -> None:
    quarter, grey = np.float32(0.25), np.float32(128)
    for y in range(u.shape[0]):
        for line in range(2 * y, 2 * y + 2):
            row, lumas = rows[line], luma[line]
            for x in range(len(lumas)):
                lumas[x] = _byte(_dot(_pixel(row, x), to_luma))
        upper, lower, us, vs = rows[2 * y], rows[2 * y + 1], u[y], v[y]
        for x in range(len(us)):
            a, b, c, d = _pixel(upper, 2 * x), _pixel(upper, 2 * x + 1), _pixel(lower, 2 * x), _pixel(lower, 2 * x + 1)
            total = a[0] + b[0] + c[0] + d[0], a[1] + b[1] + c[1] + d[1], a[2] + b[2] + c[2] + d[2]
            us[x] = _byte(_dot(total, to_u) * quarter + grey)
            vs[x] = _byte(_dot(total, to_v) * quarter + grey)
