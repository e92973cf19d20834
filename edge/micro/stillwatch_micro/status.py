"""Builds the `status` message: the node's health and metrics."""

import gc
import json

from . import VERSION
from .clock import Clock, Stopwatch, as_date, as_seconds
from .frame import HEIGHT, PIXELS, WIDTH
from .records import Records


class Status:
    def __init__(self, name: str, records: Records, clock: Clock) -> None:
        self.health = "starting"
        self.trouble: str | None = None
        self.since_measuring = Stopwatch()
        self._metrics = '"rate":0,"level":0'
        self._name, self._records, self._clock = name, records, clock
        self._frames = self._new_frames = self._max_area = self._busy = 0

    def count_frame(self, area: int, busy: int) -> None:
        self._new_frames += 1
        self._max_area = max(self._max_area, area)
        self._busy += busy

    def measure(self) -> None:
        """Compute the metrics for the interval since the previous call."""
        span = self.since_measuring.lap()
        self._metrics = '"rate":%.1f,"level":%.4f,"processor":%d' % (
            1000 * self._new_frames / span,
            self._max_area / PIXELS,
            100 * self._busy // span,
        )
        self._frames += self._new_frames
        self._new_frames = self._max_area = self._busy = 0

    def report(self, event: str | None) -> bytes:
        epoch = self._records.epoch
        uptime, now = self._clock.stamp()
        fields = {
            "v": 1,
            "camera": self._name,
            "epoch": epoch,
            "boot": epoch,
            "time": as_date(now),
            "version": VERSION,
            "health": self.health,
            "width": WIDTH,
            "height": HEIGHT,
            "frames": self._frames + self._new_frames,
            "dropped": 0,  # frames are captured on demand
            "memory": gc.mem_alloc(),  # type: ignore[attr-defined]
            "event": event,
            "troubles": [self.trouble] if self.trouble else [],
            "can": [],  # no commands, pictures, clips or tuning
            "held": [{"epoch": epoch, "lane": "events", "first": 1, "last": self._records.last}],
        }
        times = '"uptime":%s,"running":%s' % (as_seconds(uptime), as_seconds(uptime))
        return ("%s,%s,%s}" % (json.dumps(fields)[:-1], times, self._metrics)).encode()
