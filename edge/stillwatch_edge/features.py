"""The parts that the settings can switch on and off. Each is imported only if it is on, to save memory."""

import os
from collections.abc import Iterator

from stillwatch_edge.home_assistant import HomeAssistant
from stillwatch_edge.part import Part
from stillwatch_edge.service.watchdog import Watchdog
from stillwatch_edge.station import Station


def features(station: Station) -> Iterator[Part]:
    """In the order of their hooks, which run after the daemon's own. They stop in reverse."""
    if station.settings.pictures and station.settings.clips:
        from stillwatch_edge.clips import Clips

        yield Clips(station)
    if station.settings.pictures:
        from stillwatch_edge.snapshots import Snapshots

        yield Snapshots(station)
    yield HomeAssistant(station)  # when off, it removes the device
    if address := os.environ.get("NOTIFY_SOCKET"):
        yield Watchdog(station, address)
