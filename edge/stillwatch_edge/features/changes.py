"""Reports what was left or taken, with pictures of the view before and after."""

import logging
import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from stillwatch.events.result import Result
from stillwatch.events.rules import LOOKBACK_MS, MAX_CAUSE_MS, MAX_CAUSES
from stillwatch.events.types import Change, Event
from stillwatch.protocol.messages import round_box
from stillwatch.protocol.records import ChangeHeader, ChangePictureHeader
from stillwatch_edge.cameras import Capture, LazyPicture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.publisher import Publisher
from stillwatch_edge.features.snapshots import encode_snapshot

SAMPLE_SECONDS = LOOKBACK_MS / 1000  # so that of two samples, one is from before a backdated start
KEEP_SECONDS = 2 * MAX_CAUSE_MS / 1000  # for how long after an event its pictures are kept for a late change
MAX_KEPT = 3
MAX_WAITING = 4

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Cause:
    id: str
    started: float
    changes: int = 0


class _Kept(NamedTuple):
    event: int
    picture: LazyPicture


class Changes(Feature):
    def __init__(self, context: Context, publisher: Publisher) -> None:
        self._context, self._publisher = context, publisher
        self._worker = Worker("changes")
        self._causes: dict[int, _Cause] = {}
        self._samples: deque[LazyPicture] = deque(maxlen=2)  # the view between events
        self._kept: deque[_Kept] = deque(maxlen=MAX_KEPT)  # the view before an event, or after a change
        self._sample_due = self._keep_until = -math.inf

    def event(self, event: Event, event_id: str) -> None:
        self._keep_until = event.started + event.duration + KEEP_SECONDS
        if event.phase != "start":
            return
        self._causes[event.number] = _Cause(event_id, event.started)
        self._causes.pop(event.number - MAX_CAUSES - 1, None)
        if event.part > 1 and self._context.settings.pictures and self._context.capture:
            self._kept.append(_Kept(event.number, self._context.capture.largest_picture()))
        elif self._samples:
            earlier = [sample for sample in self._samples if sample.time < event.started]
            self._kept.append(_Kept(event.number, earlier[-1] if earlier else self._samples[0]))
        self._samples.clear()
        self._sample_due = -math.inf

    def frame(self, capture: Capture, result: Result) -> None:
        context = self._context
        if not context.armed:
            return
        for change in result.changes:
            if change.event in self._causes:
                self._report(change, change.event, capture)
        if not result.motion and result.time >= self._sample_due and context.settings.pictures:
            self._sample_due = result.time + SAMPLE_SECONDS
            self._samples.append(capture.largest_picture())
            if result.time > self._keep_until:
                self._kept.clear()

    def changed(self) -> None:
        if not self._context.armed:
            self._causes.clear()
            self._samples.clear()
            self._kept.clear()

    def deleted(self, event_ids: Collection[str]) -> None:
        self._causes = {number: cause for number, cause in self._causes.items() if cause.id not in event_ids}
        self._kept = deque((kept for kept in self._kept if kept.event in self._causes), MAX_KEPT)

    def stop(self) -> None:
        self._worker.finish()

    def _report(self, change: Change, number: int, capture: Capture) -> None:
        cause, publisher = self._causes[number], self._publisher
        index, cause.changes = cause.changes, cause.changes + 1
        report = partial(
            publisher.report,
            ChangeHeader,
            publisher.stamp_at(change.time),
            event=cause.id,
            offset=round(change.time - cause.started, 3),
            index=index,
            change=change.kind,
            box=round_box(change.box),
            zones=change.zones,
        )
        if not self._context.settings.pictures:
            report()
        elif self._worker.backlog >= MAX_WAITING:
            log.warning("The pictures of a change in event %s are left out: the processor cannot keep up.", cause.id)
            report()
        else:
            after, before = capture.largest_picture(), self._before(number, change.time)
            pictures = {"before": before, "after": after} if before else {"after": after}
            self._worker.submit(partial(self._send, cause, index, pictures, report))
            if all(kept.picture.time != after.time for kept in self._kept):
                self._kept.append(_Kept(number, after))

    def _before(self, number: int, time: float) -> LazyPicture | None:
        """The latest view before the change. In one event, the same thing may have been left and then taken."""
        kept = [picture for event, picture in self._kept if event <= number]
        earlier = [picture for picture in kept if picture.time < time]
        return max(earlier, key=lambda picture: picture.time) if earlier else next(iter(kept), None)

    def _send(self, cause: _Cause, index: int, pictures: dict[str, LazyPicture], report: Callable[[], object]) -> None:
        """The pictures go first, so that whoever acts on the change has them."""
        try:
            for role, picture in pictures.items():
                jpeg, offset = encode_snapshot(picture), round(picture.time - cause.started, 3)
                fields = {"event": cause.id, "offset": offset, "index": index, "role": role}
                self._publisher.report(ChangePictureHeader, self._context.stamp(), jpeg, **fields)
        finally:
            report()
