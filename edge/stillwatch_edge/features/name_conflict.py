"""Two cameras with one name would mix up their topics, so the one that started later leaves."""

import logging
import math
import time
from collections.abc import Callable

from stillwatch.errors import MessageError, NameConflictError
from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.messages import Status
from stillwatch.protocol.topics import Leaf
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.feature import Feature

PROOF = 2.0  # a broker that was frozen delivers our own last run's messages, but all at once
SHOWN_FOR = 60.0
MAX_SILENCE = 12.0  # a namesake that is still there sends a status every five seconds

log = logging.getLogger(__name__)


class NameConflictCheck(Feature):
    def __init__(self, context: Context, show_ourselves: Callable[[], None]) -> None:
        self._context, self._show_ourselves = context, show_ourselves
        self._suspect: str | None = None
        self._first_heard = self._last_proof = 0.0
        self._must_leave = False
        self._alone_from = math.inf
        context.mqtt.subscribe(context.topics[Leaf.STATUS], self._heard, qos=0)

    @property
    def alone(self) -> bool:
        """No other camera answers to this name. A namesake would have answered our first status by now."""
        return time.monotonic() >= self._alone_from

    def connected(self) -> None:
        self._alone_from = time.monotonic() + (PROOF if self._suspect is None else MAX_SILENCE)

    def tick(self, now: float) -> None:
        if self._must_leave:
            name = self._context.settings.name
            raise NameConflictError(
                f"another camera on this broker is already called {name!r}; give this one its own name"
            )
        if self.trouble and now - self._last_proof > SHOWN_FOR:
            self.trouble = None

    def _heard(self, message: IncomingMessage) -> None:
        context, now = self._context, time.monotonic()
        if message.retained or context.epoch.encode() in message.payload[:200]:
            return
        try:
            other = Status.decode(message.payload)
        except MessageError:
            return
        self._show_ourselves()
        self._alone_from = now + MAX_SILENCE
        if other.epoch != self._suspect:
            self._suspect, self._first_heard = other.epoch, now
        elif now - self._first_heard >= PROOF:
            self._last_proof = now
            if other.running > now - context.began:
                self._must_leave = True
            elif not self.trouble:
                self.trouble = f"another camera on this broker is also called {context.settings.name!r}; rename one"
                log.warning(self.trouble)
