"""Footprints: one bit for each cell of a grid over the view. Heat maps add them up, and search by place tests them."""

import math
from collections.abc import Iterable, Sequence

COLUMNS, ROWS = 48, 32
FOOTPRINT_BYTES = COLUMNS * ROWS // 8
Polygon = Sequence[tuple[float, float]]
_STACKS = [sum(1 << row * COLUMNS for row in range(height)) for height in range(ROWS + 1)]


def widen(footprint: bytes | None, boxes: Iterable[Sequence[float]]) -> bytes:
    """Add each cell that these boxes touch."""
    bits = int.from_bytes(footprint or b"", "little")
    spans = {
        (int(left * COLUMNS), int(top * ROWS), math.ceil(right * COLUMNS), math.ceil(bottom * ROWS))
        for left, top, right, bottom in boxes
    }
    for left, top, right, bottom in spans:
        x, y = min(max(left, 0), COLUMNS - 1), min(max(top, 0), ROWS - 1)
        width, height = max(min(right, COLUMNS) - x, 1), max(min(bottom, ROWS) - y, 1)
        bits |= ((1 << width) - 1) * _STACKS[height] << y * COLUMNS + x
    return bits.to_bytes(FOOTPRINT_BYTES, "little")


def of_polygon(polygon: Polygon) -> bytes:
    """Each cell that a polygon covers or that its outline passes through, so that a thin one has cells too."""
    from stillwatch.events.rules import inside  # brings pydantic, which listing events does without

    centres = [((x + 0.5) / COLUMNS, (y + 0.5) / ROWS) for y in range(ROWS) for x in range(COLUMNS)]
    points = [centre for centre in centres if inside(polygon, *centre)]
    steps = 4 * COLUMNS
    for (x0, y0), (x1, y1) in zip(polygon, [*polygon[1:], polygon[0]], strict=True):
        points += [(x0 + (x1 - x0) * step / steps, y0 + (y1 - y0) * step / steps) for step in range(steps)]
    return widen(None, [(x, y, x, y) for x, y in points])


def overlap(first: bytes | None, second: bytes) -> bool:
    """Whether two footprints share a cell. SQL knows it by this name too."""
    return bool(int.from_bytes(first or b"") & int.from_bytes(second))
