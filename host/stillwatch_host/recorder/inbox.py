"""The bounded queue from the MQTT thread to the recorder's, with a token bucket for each camera.

A record that is refused here is not lost: it leaves a gap, which gap repair fills later.
"""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.records import RECORD_LIMIT
from stillwatch.protocol.topics import Subtopic, split_topic
from stillwatch.settings.fields import NAME_PATTERN
from stillwatch.system.rate_limit import TokenBucket
from stillwatch.system.units import KIB
from stillwatch_host.recorder.refusals import UNKNOWN_CAMERA, Refusals

MAX_CAMERAS = 1_000
RATE, BURST = 300, 3_000  # messages from one camera: a second, and in a burst
MESSAGE_BYTES = 16 * KIB  # a larger message counts as several
MAX_WAITING = 8_000  # messages, weighted by MESSAGE_BYTES
STATUS_RESERVE = 2 * MAX_CAMERAS  # beyond that, so that cameras do not seem silent to a host that is behind


class Arrival(NamedTuple):
    camera: str
    subtopic: str
    payload: bytes
    retained: bool
    time: float


@dataclass(slots=True)
class _RateLimit:
    bucket: TokenBucket
    expected: int = 0
    """Messages that the recorder has requested, which bypass the bucket."""


class Inbox:
    def __init__(self, prefix: str, refusals: Refusals, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._prefix = prefix
        self._refusals = refusals
        self._limits: dict[str, _RateLimit] = {}
        self._waiting: list[Arrival] = []
        self._load = 0
        self._changed = threading.Condition()

    def put(self, message: IncomingMessage) -> None:
        camera, subtopic = split_topic(self._prefix, message.topic)
        size = len(message.payload)
        with self._changed:
            limit = self._limits.get(camera) or self._admit(camera)
            if limit is None:
                return
            if size > RECORD_LIMIT:
                self._refusals.count(camera, "oversized", f"it has {size} bytes; the limit is {RECORD_LIMIT}")
                return
            cost = 1 + size // MESSAGE_BYTES
            if limit.expected and subtopic in (Subtopic.BACKLOG, Subtopic.REPLY):
                limit.expected -= 1
            elif not limit.bucket.take(cost):
                self._refusals.count(camera, "flood", f"it sends more than {RATE} messages a second")
                return
            room = MAX_WAITING + (STATUS_RESERVE if subtopic == Subtopic.STATUS else 0)
            if self._load + cost > room:
                self._refusals.count(camera, "flood", "messages come faster than this host can record them")
                return
            self._load += cost
            self._waiting.append(Arrival(camera, subtopic, message.payload, message.retained, time.time()))
            self._changed.notify()

    def expect(self, camera: str, messages: int) -> None:
        """Exempt this many requested messages from the camera's rate limit."""
        with self._changed:
            if limit := self._limits.get(camera):
                limit.expected = min(limit.expected + messages, BURST)

    def take(self, timeout: float) -> list[Arrival]:
        """Wait up to `timeout` seconds for a message, then return all that are queued."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting, timeout)
            taken, self._waiting, self._load = self._waiting, [], 0
        return taken

    def _admit(self, camera: str) -> _RateLimit | None:
        if not re.fullmatch(NAME_PATTERN, camera):
            self._refusals.count(UNKNOWN_CAMERA, "name", "its name is not 1 to 40 of a-z, 0-9, _ and -")
        elif len(self._limits) >= MAX_CAMERAS:
            self._refusals.count(UNKNOWN_CAMERA, "name", f"there are more than {MAX_CAMERAS} cameras")
        else:
            return self._limits.setdefault(camera, _RateLimit(TokenBucket(RATE, BURST, self._clock)))
        return None
