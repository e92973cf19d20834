"""Detects another camera with the same name, which would share our topics. The one that started later exits."""

import logging
import math
import time
from collections.abc import Callable

from stillwatch.errors import MessageError, NameConflictError
from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.messages import Status
from stillwatch.protocol.topics import Subtopic
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.feature import Feature

# Seconds over which another epoch must be seen. A broker that was frozen delivers our previous run's statuses at once.
CONFIRMATION_TIME = 2.0
TROUBLE_SECONDS = 60.0
MAX_SILENCE = 12.0  # seconds; a running camera sends a status every five

log = logging.getLogger(__name__)


class NameConflictCheck(Feature):
    def __init__(self, context: Context, publish_status: Callable[[], None]) -> None:
        self._context, self._publish_status = context, publish_status
        self._other_epoch: str | None = None
        self._first_seen = self._last_confirmed = 0.0
        self._must_exit = False
        self._unique_from = math.inf
        context.mqtt.subscribe(context.topics[Subtopic.STATUS], self._on_status, qos=0)

    @property
    def unique(self) -> bool:
        """No other camera has this name: it would have answered our first status by now."""
        return time.monotonic() >= self._unique_from

    def connected(self) -> None:
        self._unique_from = time.monotonic() + (CONFIRMATION_TIME if self._other_epoch is None else MAX_SILENCE)

    def tick(self, now: float) -> None:
        if self._must_exit:
            name = self._context.settings.name
            raise NameConflictError(
                f"another camera on this broker is already called {name!r}; give this one its own name"
            )
        if self.trouble and now - self._last_confirmed > TROUBLE_SECONDS:
            self.trouble = None

    def _on_status(self, message: IncomingMessage) -> None:
        context, now = self._context, time.monotonic()
        if message.retained or context.epoch.encode() in message.payload[:200]:
            return
        try:
            other = Status.decode(message.payload)
        except MessageError:
            return
        self._publish_status()
        self._unique_from = now + MAX_SILENCE
        if other.epoch != self._other_epoch:
            self._other_epoch, self._first_seen = other.epoch, now
        elif now - self._first_seen >= CONFIRMATION_TIME:
            self._last_confirmed = now
            if other.running > now - context.began:
                self._must_exit = True
            elif not self.trouble:
                self.trouble = f"another camera on this broker is also called {context.settings.name!r}; rename one"
                log.warning(self.trouble)
