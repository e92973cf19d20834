"""Passes users' deletions on to each camera whose journal holds them, however long it was offline."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from stillwatch.protocol.commands import DELETE_BATCH, Delete, Reply, Request
from stillwatch.protocol.messages import Status
from stillwatch.system.text import printable
from stillwatch_host.store.erasures import Erasures

log = logging.getLogger(__name__)

TIMEOUT = 60.0  # seconds before a request is repeated; the first may read a whole journal
MAX_EPOCHS = 4_000  # of one camera; more than its journal keeps


@dataclass(slots=True)
class _Journal:
    epochs: set[str] = field(default_factory=set)
    unchecked: dict[str, str] = field(default_factory=dict)
    """Epochs that may have deletions to send, each with the last id that was sent in this pass."""
    request: tuple[str, Delete] | None = None
    retry_at: float = 0.0


class Eraser:
    def __init__(self, erasures: Erasures, send: Callable[[str, Request], bool]) -> None:
        self._erasures, self._send = erasures, send
        self._journals: defaultdict[str, _Journal] = defaultdict(_Journal)
        self._count = 0

    def read_status(self, status: Status) -> None:
        journal = self._journals[status.camera]
        if len(journal.epochs) > MAX_EPOCHS:
            journal.epochs, journal.unchecked = set(), {}
        new = {status.epoch, *(span.epoch for span in status.held)} - journal.epochs
        journal.epochs |= new
        journal.unchecked |= dict.fromkeys(new, "")

    def reset(self, camera: str) -> None:
        """After the camera or the broker has reconnected, ask again at once."""
        self._journals[camera].retry_at = 0.0

    def forget(self, camera: str) -> None:
        self._journals.pop(camera, None)

    def find_deletions(self) -> None:
        if (count := self._erasures.count()) != self._count:
            epochs, self._count = self._erasures.unconfirmed_epochs(), count
            for journal in self._journals.values():
                if again := epochs & journal.epochs:
                    journal.unchecked |= dict.fromkeys(again, "")

    def poll(self, camera: str, now: float) -> None:
        journal = self._journals[camera]
        if now < journal.retry_at:
            return
        if journal.request:  # it was refused, or not answered
            journal.unchecked[journal.request[0]], journal.request = "", None
        while journal.unchecked:
            epoch, after = next(iter(journal.unchecked.items()))
            if events := self._erasures.due(camera, epoch, after=after, limit=DELETE_BATCH):
                command = Delete(events=events)
                if self._send(camera, command):
                    journal.request, journal.retry_at = (epoch, command), now + TIMEOUT
                    journal.unchecked[epoch] = events[-1]
                return
            del journal.unchecked[epoch]

    def read_reply(self, camera: str, reply: Reply) -> None:
        journal = self._journals[camera]
        if journal.request is None or journal.request[1].id != reply.id:
            return
        if reply.ok:
            self._erasures.confirm(camera, journal.request[1].events)
            journal.request, journal.retry_at = None, 0.0
        else:
            log.warning("%s still holds deleted events: %s.", camera, printable(reply.error or ""))
