"""The recorder's commands: resend and recorded."""

import time
from collections.abc import Iterable
from functools import partial

from stillwatch.protocol.commands import Recorded, Resend
from stillwatch.protocol.records import CLIP_PIECE
from stillwatch.protocol.topics import Subtopic
from stillwatch.protocol.wire import LANES
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.commands.router import CommandRouter
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.name_conflict import NameConflictCheck

MAX_WAITING = 8
TIMEOUT = 30.0


class ResendHandler(Feature):
    """Each lane has a thread, so that a long clip does not keep a missing event waiting."""

    def __init__(self, context: Context, router: CommandRouter, name_check: NameConflictCheck) -> None:
        self.recorder_last_seen: float | None = None
        """When a recorder last sent a command or took a record, on the monotonic clock."""
        self._context, self._router, self._name_check = context, router, name_check
        self._workers = {lane: Worker(f"resend {lane}") for lane in LANES}
        router.route(self._receive_resend, "resend")
        router.route(self._receive_recorded, "recorded")

    def _receive_recorded(self, command: Recorded) -> None:
        self.recorder_last_seen = time.monotonic()
        self._context.journal.confirm(command.held)

    def _receive_resend(self, command: Resend) -> None:
        self.recorder_last_seen = time.monotonic()
        if command.last < command.first:
            self._router.refuse(command.id, "last is less than first")
        elif not (self._name_check.unique or self._context.journal.knows(command.epoch)):
            return  # another camera with our name may hold this epoch, so do not report it missing
        elif self._workers[command.lane].backlog >= MAX_WAITING:
            self._router.refuse(command.id, "too many requests are waiting; try again")
        else:
            self._workers[command.lane].submit(partial(self._resend, command))

    def _resend(self, command: Resend) -> None:
        context = self._context
        try:
            records, through = context.journal.read(command.epoch, command.lane, command.first, command.last)
        except OSError as error:
            self._router.refuse(command.id, f"cannot read the journal: {error.strerror}")
            return
        if command.lane != "events" and not context.settings.pictures:  # they were taken before it was switched off
            records = {}
        if self._send(records.values()):
            self._router.reply(command, through=through, missing=_gaps(command.first, through, sorted(records)))

    def _send(self, records: Iterable[bytes]) -> bool:
        """Keep little in flight, so that a live event never queues behind the backlog."""
        in_flight = 0
        for record in records:
            if not self._context.publish(Subtopic.BACKLOG, record):
                return False
            in_flight += len(record)
            if in_flight >= CLIP_PIECE:
                if not self._context.mqtt.flush(TIMEOUT):
                    return False
                in_flight, self.recorder_last_seen = 0, time.monotonic()
        return True


def _gaps(first: int, last: int, present: list[int]) -> list[tuple[int, int]]:
    neighbours = zip([first - 1, *present], [*present, last + 1], strict=True)
    return [(before + 1, after - 1) for before, after in neighbours if after - before > 1]
