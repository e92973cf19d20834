"""When a daemon whose file has ended may leave.

The broker must have the last status. If a recorder is listening, it must also have fetched all that it lacks, clips
above all, which are never pushed. A recorder answers a camera's first status, so silence means that there is none.
"""

import logging
import time

from stillwatch.errors import BrokerError
from stillwatch.mqtt import MAX_RETRY_DELAY
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.commands.resend import ResendHandler

BROKER_PATIENCE = 60.0
RECORDER_PATIENCE = 20.0
TIME_TO_ANSWER = 2.0
_KEPT = "the records stay in the journal, and a recorder gets them when this camera next runs"

log = logging.getLogger(__name__)


class Drain:
    def __init__(self, context: Context, courier: ResendHandler, greeted: float) -> None:
        """`greeted` is when the camera sent its first status on this connection."""
        self._context, self._courier = context, courier
        self._began = self._last_connected = time.monotonic()
        self._answer_due = greeted + TIME_TO_ANSWER
        if not context.mqtt.connected:
            log.info("The source has ended. Waiting up to %.0f s for the broker.", BROKER_PATIENCE)

    def done(self) -> bool:
        """Raises BrokerError if the broker stays away."""
        context, now, heard = self._context, time.monotonic(), self._courier.recorder_heard
        if not context.mqtt.flush(0.1):
            if now - self._last_connected > BROKER_PATIENCE:
                raise BrokerError(f"{context.mqtt.trouble or 'the broker does not answer'}; {_KEPT}")
            if not context.mqtt.connected:
                self._answer_due = now + MAX_RETRY_DELAY + TIME_TO_ANSWER  # a recorder has to reconnect too
            return False
        self._last_connected = now
        if context.journal.confirmed:
            return True
        if now < (self._answer_due if heard is None else max(heard, self._began, self._answer_due) + RECORDER_PATIENCE):
            return False
        log.info("%s: %s.", "No recorder is listening" if heard is None else "The recorder has gone quiet", _KEPT)
        return True
