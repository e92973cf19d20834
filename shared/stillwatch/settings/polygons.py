"""Checks that a polygon's corners go round an area.

Corners in reading order make edges that cross, and such a polygon covers only half of what was meant.
"""

import logging
import math
from functools import lru_cache
from itertools import combinations, pairwise

Corner = tuple[float, float]
Corners = tuple[Corner, ...]

_TOLERANCE = 1e-9  # of the frame's area: above rounding errors, and far below a pixel

log = logging.getLogger(__name__)


def simple_polygon(corners: Corners) -> Corners:
    """The polygon with no edges that cross, reordered if there is only one way to. Raises ValueError."""
    if _edges_cross(corners):
        ordered = _by_angle(corners)
        if not _is_convex(ordered):
            raise ValueError("two of its edges cross; list the corners in order, as if walking round the area")
        _warn_once(corners, ordered)
        corners = ordered
    if abs(sum(_area(corners[0], *edge) for edge in pairwise(corners))) < _TOLERANCE:
        raise ValueError("its corners enclose no area; list three or more that are not on one line")
    return corners


@lru_cache
def _warn_once(typed: Corners, ordered: Corners) -> None:
    log.warning("The edges of the polygon %s cross, so it is taken as %s.", _text(typed), _text(ordered))


def _area(a: Corner, b: Corner, c: Corner) -> float:
    """The signed area of a triangle: positive if its corners go clockwise in the picture."""
    return ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2


def _edges(corners: Corners) -> list[tuple[Corner, Corner]]:
    return list(pairwise((*corners, corners[0])))


def _separates(edge: tuple[Corner, Corner], ends: tuple[Corner, Corner]) -> bool:
    sides = [_area(*edge, end) for end in ends]
    return min(sides) < -_TOLERANCE and max(sides) > _TOLERANCE


def _edges_cross(corners: Corners) -> bool:
    """Edges that only touch do not count: that is how a polygon is given a hole."""
    return any(_separates(one, other) and _separates(other, one) for one, other in combinations(_edges(corners), 2))


def _by_angle(corners: Corners) -> Corners:
    x, y = (sum(values) / len(corners) for values in zip(*corners, strict=True))
    return tuple(sorted(set(corners), key=lambda corner: math.atan2(corner[1] - y, corner[0] - x)))


def _is_convex(clockwise: Corners) -> bool:
    return all(_area(*edge, corner) > -_TOLERANCE for edge in _edges(clockwise) for corner in clockwise)


def _text(corners: Corners) -> str:
    return f"[{', '.join(f'[{x:g}, {y:g}]' for x, y in corners)}]"
