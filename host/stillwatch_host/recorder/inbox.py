"""The bounded queue from the network's thread to the recorder's, and the limits at its door.

A record that is turned away here is not lost: it leaves a gap, which is fetched later at our own pace.
"""

import re
import threading
import time
from dataclasses import dataclass
from typing import NamedTuple

from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.records import RECORD_LIMIT
from stillwatch.protocol.topics import Leaf, split_topic
from stillwatch.protocol.wire import KIB
from stillwatch.settings.fields import NAME_PATTERN
from stillwatch_host.recorder.refusals import UNKNOWN_CAMERA, Refusals

MAX_CAMERAS = 1_000
RATE, BURST = 300, 3_000  # messages a second from one camera, and at once
MESSAGE_BYTES = 16 * KIB  # a larger message counts as several
MAX_WAITING = 8_000  # counted in the same way


class Arrival(NamedTuple):
    camera: str
    leaf: str
    payload: bytes
    retained: bool
    time: float


@dataclass(slots=True)
class _Allowance:
    tokens: float
    at: float
    invited: int = 0

    def spend(self, cost: int, now: float) -> bool:
        self.tokens, self.at = min(self.tokens + (now - self.at) * RATE, BURST), now
        if self.tokens < cost:
            return False
        self.tokens -= cost
        return True


class Inbox:
    def __init__(self, prefix: str, refusals: Refusals) -> None:
        self._prefix = prefix
        self._refusals = refusals
        self._allowances: dict[str, _Allowance] = {}
        self._waiting: list[Arrival] = []
        self._load = 0
        self._changed = threading.Condition()

    def put(self, message: IncomingMessage) -> None:
        camera, leaf = split_topic(self._prefix, message.topic)
        size, now = len(message.payload), time.monotonic()
        with self._changed:
            allowance = self._allowances.get(camera) or self._admit(camera, now)
            if allowance is None:
                return
            if size > RECORD_LIMIT:
                self._refusals.count(camera, "oversized", f"it has {size} bytes; the limit is {RECORD_LIMIT}")
                return
            cost = 1 + size // MESSAGE_BYTES
            if allowance.invited and leaf in (Leaf.BACKLOG, Leaf.REPLY):
                allowance.invited -= 1
            elif not allowance.spend(cost, now):
                self._refusals.count(camera, "flood", f"it sends more than {RATE} messages a second")
                return
            if self._load + cost > MAX_WAITING:
                self._refusals.count(camera, "flood", "messages come faster than this host can record them")
                return
            self._load += cost
            self._waiting.append(Arrival(camera, leaf, message.payload, message.retained, time.time()))
            self._changed.notify()

    def invite(self, camera: str, messages: int) -> None:
        """We have asked for these, so they are no flood."""
        with self._changed:
            if allowance := self._allowances.get(camera):
                allowance.invited = min(allowance.invited + messages, BURST)

    def take(self, timeout: float) -> list[Arrival]:
        """All that is waiting, as soon as there is any."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting, timeout)
            taken, self._waiting, self._load = self._waiting, [], 0
        return taken

    def _admit(self, camera: str, now: float) -> _Allowance | None:
        if not re.fullmatch(NAME_PATTERN, camera):
            self._refusals.count(UNKNOWN_CAMERA, "name", "its name is not 1 to 40 of a-z, 0-9, _ and -")
        elif len(self._allowances) >= MAX_CAMERAS:
            self._refusals.count(UNKNOWN_CAMERA, "name", f"there are more than {MAX_CAMERAS} cameras")
        else:
            return self._allowances.setdefault(camera, _Allowance(BURST, now))
        return None
