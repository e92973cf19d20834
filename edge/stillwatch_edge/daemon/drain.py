"""Decides when the daemon may exit after its video file has ended.

The broker must have the last status, and a recorder must have fetched every record that it lacks, including clips,
which are sent only on request. A recorder always answers a camera's first status, so no answer means no recorder.
"""

import logging
import time

from stillwatch.errors import BrokerError
from stillwatch.mqtt import MAX_RETRY_DELAY
from stillwatch_edge.daemon.context import Context

BROKER_TIMEOUT = 60.0
RECORDER_TIMEOUT = 20.0
ANSWER_TIMEOUT = 2.0
_KEPT = "the records stay in the journal, and a recorder gets them when this camera next runs"

log = logging.getLogger(__name__)


class Drain:
    def __init__(self, context: Context, first_status_at: float) -> None:
        """`first_status_at` is when the camera sent its first status on this connection."""
        self._context = context
        self._began = self._last_connected = time.monotonic()
        self._answer_due = first_status_at + ANSWER_TIMEOUT
        if not context.mqtt.connected:
            log.info("The source has ended. Waiting up to %.0f s for the broker.", BROKER_TIMEOUT)

    def done(self, recorder_last_seen: float | None) -> bool:
        """Raises BrokerError if the broker stays unreachable."""
        context, now, seen = self._context, time.monotonic(), recorder_last_seen
        if not context.mqtt.flush(0.1):
            if now - self._last_connected > BROKER_TIMEOUT:
                raise BrokerError(f"{context.mqtt.trouble or 'the broker does not answer'}; {_KEPT}")
            if not context.mqtt.connected:
                self._answer_due = now + MAX_RETRY_DELAY + ANSWER_TIMEOUT  # a recorder has to reconnect too
            return False
        self._last_connected = now
        if context.journal.confirmed:
            return True
        if now < (self._answer_due if seen is None else max(seen, self._began, self._answer_due) + RECORDER_TIMEOUT):
            return False
        log.info("%s: %s.", "No recorder is listening" if seen is None else "The recorder has gone quiet", _KEPT)
        return True
