"""The parts that the settings can switch on and off. Each is imported only if it is on, to save memory."""

import os
from collections.abc import Iterator

from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.home_assistant import HomeAssistant
from stillwatch_edge.features.watchdog import Watchdog


def features(context: Context) -> Iterator[Feature]:
    """In the order of their hooks, which run after the daemon's own. They stop in reverse."""
    if context.settings.pictures and context.settings.clips:
        from stillwatch_edge.features.clips import Clips

        yield Clips(context)
    if context.settings.pictures:
        from stillwatch_edge.features.snapshots import Snapshots

        yield Snapshots(context)
    yield HomeAssistant(context)  # when off, it removes the device
    if address := os.environ.get("NOTIFY_SOCKET"):
        yield Watchdog(context, address)
