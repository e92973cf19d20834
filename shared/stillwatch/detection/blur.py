"""A 3x3 binomial blur of one plane of a padded buffer. At an edge a pixel is its own neighbour."""

from stillwatch.detection.buffers import Floats
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.planes import columns, read, write
from stillwatch.simd.vectors import WIDTH, Vector, where


@inlined
def _column(plane: Floats, at: int, up: int, down: int) -> Vector:
    return read(plane, at - up) + 2.0 * read(plane, at) + read(plane, at + down)


@kernel(allocates=False)
def blur(plane: Floats, blurred: Floats) -> None:
    height, stride = plane.shape
    for y in range(height):
        up, down = stride if y else 0, stride if y < height - 1 else 0
        for x in range(0, stride, WIDTH):
            at, place = y * stride + x, columns(x)
            middle = _column(plane, at, up, down)
            left = where(place > 0.0, _column(plane, at - 1, up, down), middle)
            right = where(place < stride - 1, _column(plane, at + 1, up, down), middle)
            write(blurred, at, (left + 2.0 * middle + right) * (1 / 16))
