"""The parts that the settings can switch on and off. Each is imported only if it is on, to save memory."""

from collections.abc import Iterator

from stillwatch_edge.part import Part
from stillwatch_edge.station import Station


def features(station: Station) -> Iterator[Part]:
    """In the order of their hooks, which run after the daemon's own. They stop in reverse."""
    yield from ()
