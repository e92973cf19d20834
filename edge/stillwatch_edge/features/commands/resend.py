"""The recorder's commands: resend and recorded."""

import time
from collections.abc import Iterable
from functools import partial

from stillwatch.protocol.commands import Recorded, Resend
from stillwatch.protocol.records import CLIP_PIECE
from stillwatch.protocol.topics import Leaf
from stillwatch.protocol.wire import LANES
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.commands.router import Inbox
from stillwatch_edge.features.name_conflict import NameConflictCheck

MAX_WAITING = 8
TIMEOUT = 30.0


class ResendHandler:
    """Each lane has a thread, so that a long clip does not keep a missing event waiting."""

    def __init__(self, context: Context, inbox: Inbox, namesakes: NameConflictCheck) -> None:
        self.recorder_heard: float | None = None
        """When a recorder last spoke or took a record, on the monotonic clock."""
        self._context, self._inbox, self._namesakes = context, inbox, namesakes
        self._workers = {lane: Worker(f"courier of {lane}") for lane in LANES}
        inbox.route(self._receive_resend, "resend")
        inbox.route(self._receive_recorded, "recorded")

    def _receive_recorded(self, command: Recorded) -> None:
        self.recorder_heard = time.monotonic()
        self._context.journal.confirm(command.held)

    def _receive_resend(self, command: Resend) -> None:
        self.recorder_heard = time.monotonic()
        if command.last < command.first:
            self._inbox.refuse(command.id, "last is less than first")
        elif not (self._namesakes.alone or self._context.journal.knows(command.epoch)):
            return  # it may be a namesake's epoch, which the recorder would give up for lost on our word
        elif self._workers[command.lane].backlog >= MAX_WAITING:
            self._inbox.refuse(command.id, "too many requests are waiting; try again")
        else:
            self._workers[command.lane].submit(partial(self._resend, command))

    def _resend(self, command: Resend) -> None:
        context = self._context
        try:
            records, through = context.journal.read(command.epoch, command.lane, command.first, command.last)
        except OSError as error:
            self._inbox.refuse(command.id, f"cannot read the journal: {error.strerror}")
            return
        if command.lane != "events" and not context.settings.pictures:  # they were taken before it was switched off
            records = {}
        if self._send(records.values()):
            self._inbox.reply(command, through=through, missing=_gaps(command.first, through, sorted(records)))

    def _send(self, records: Iterable[bytes]) -> bool:
        """Keep little in flight, so that a live event never queues behind the backlog."""
        in_flight = 0
        for record in records:
            if not self._context.publish(Leaf.BACKLOG, record):
                return False
            in_flight += len(record)
            if in_flight >= CLIP_PIECE:
                if not self._context.mqtt.flush(TIMEOUT):
                    return False
                in_flight, self.recorder_heard = 0, time.monotonic()
        return True


def _gaps(first: int, last: int, present: list[int]) -> list[tuple[int, int]]:
    neighbours = zip([first - 1, *present], [*present, last + 1], strict=True)
    return [(before + 1, after - 1) for before, after in neighbours if after - before > 1]
