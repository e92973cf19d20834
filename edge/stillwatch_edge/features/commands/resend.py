"""The recorder's commands: resend and recorded."""

import time
from collections.abc import Iterable, Iterator
from functools import partial

from stillwatch.protocol.commands import Recorded, Resend
from stillwatch.protocol.topics import Subtopic
from stillwatch.protocol.wire import LANES
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.sender import publish_paced
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.commands.router import CommandRouter
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.name_conflict import NameConflictCheck
from stillwatch_edge.journal import ERASED

MAX_WAITING = 8


class ResendHandler(Feature):
    """Each lane has a thread, so that a long clip does not keep a missing event waiting."""

    def __init__(self, context: Context, router: CommandRouter, name_check: NameConflictCheck) -> None:
        self._context, self._router, self._name_check = context, router, name_check
        self._workers = {lane: Worker(f"resend {lane}") for lane in LANES}
        router.route(self._receive_resend, "resend")
        router.route(self._receive_recorded, "recorded")

    def _receive_recorded(self, command: Recorded) -> None:
        self._context.recorder_last_seen = time.monotonic()
        self._context.journal.confirm(command.held)

    def _receive_resend(self, command: Resend) -> None:
        self._context.recorder_last_seen = time.monotonic()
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
        erased = {number for number, record in records.items() if record == ERASED}
        withheld = command.lane != "events" and not context.settings.pictures  # taken before they were switched off
        kept = {} if withheld else {number: record for number, record in records.items() if number not in erased}
        if publish_paced(context.mqtt, context.topics[Subtopic.BACKLOG], self._noting_progress(kept.values())):
            missing = _gaps(command.first, through, sorted({*kept, *erased}))
            self._router.reply(command, through=through, missing=missing, erased=_runs(erased) or None)

    def _noting_progress(self, records: Iterable[bytes]) -> Iterator[bytes]:
        for record in records:
            yield record
            self._context.recorder_last_seen = time.monotonic()


def _gaps(first: int, last: int, present: list[int]) -> list[tuple[int, int]]:
    neighbours = zip([first - 1, *present], [*present, last + 1], strict=True)
    return [(before + 1, after - 1) for before, after in neighbours if after - before > 1]


def _runs(numbers: set[int]) -> list[tuple[int, int]]:
    firsts, lasts = (sorted(number for number in numbers if number + step not in numbers) for step in (-1, 1))
    return list(zip(firsts, lasts, strict=True))
