"""The `status` topic: the camera's health and statistics, and the records that its journal holds."""

import time
from collections.abc import Sequence
from importlib.metadata import version

from stillwatch.events.result import Result
from stillwatch.events.types import Tamper
from stillwatch.protocol.messages import MAX_SPANS, Span, Status
from stillwatch.protocol.topics import Subtopic
from stillwatch.protocol.wire import Lane
from stillwatch.settings.schema import Settings
from stillwatch.system.text import printable
from stillwatch_edge.cameras import Capture
from stillwatch_edge.daemon import system_stats
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.commands.router import CommandRouter
from stillwatch_edge.features.feature import Feature

INTERVAL = 5.0
STOP_TIMEOUT = 0.5  # seconds for the last pictures to leave
MIN_AVERAGE = 2.0  # rates over less time than this are mostly noise


class StatusReport(Feature):
    """Publishes at intervals, and within a tick of any change that a person or a recorder is waiting for."""

    def __init__(self, context: Context, features: Sequence[Feature], router: CommandRouter) -> None:
        self._context, self._features, self._router = context, features, router
        self._version = version("stillwatch")
        self._frames, self._level = 0, 0.0
        self._tamper: Tamper | None = None
        self._measured = time.monotonic(), time.process_time(), 0
        self._rate = self._processor = 0.0
        self._due: float | None = None
        self._last_summary: object = None
        self._span_offset = 0
        self.published_at = 0.0

    def connected(self) -> None:
        self.publish()

    def frame(self, capture: Capture, result: Result) -> None:
        if not self._frames:  # the averages leave out the start
            self._measured = time.monotonic(), time.process_time(), 1
        self._frames += 1
        self._tamper = result.tamper
        if result.level > self._level and self._context.armed:
            self._level = result.level

    def tick(self, now: float) -> None:
        if self._due is not None and (now >= self._due or self._summary() != self._last_summary):
            self.publish()

    def stop(self) -> None:
        if self._due is not None:
            self._context.sender.flush(STOP_TIMEOUT)
            self.publish()

    def publish_soon(self) -> None:
        """Publish at the next tick."""
        self._due = self._due and time.monotonic()

    def publish(self) -> None:
        context, settings, camera = self._context, self._context.settings, self._context.camera
        self._measure()
        self._due = time.monotonic() + (INTERVAL if self._rate else MIN_AVERAGE)
        self._last_summary = self._summary()
        frame = context.capture.frame if context.capture else None
        status = Status(
            camera=settings.name,
            formerly=context.former_name,
            epoch=context.epoch,
            **context.stamp()._asdict(),
            running=round(time.monotonic() - context.began, 3),
            version=self._version,
            health="ended" if camera.ended else camera.health,
            width=frame.width if frame else None,
            height=frame.height if frame else None,
            rate=self._rate,
            frames=self._frames,
            dropped=camera.dropped,
            processor=self._processor,
            memory=system_stats.resident_bytes(),
            temperature=system_stats.temperature(),
            level=round(self._level, 4) if context.armed else 0.0,
            armed=context.armed,
            tamper=self._tamper,
            event=context.open_event,
            refused=self._router.refused,
            troubles=[printable(trouble, 500) for trouble in self._troubles()[:16]],
            can=_capabilities(settings),
            held=self._next_spans(),
        )
        self.published_at = time.monotonic()
        context.publish(Subtopic.STATUS, status.encode(), retain=True)
        self._level = 0.0

    def _summary(self) -> object:
        """The values whose change triggers an early status."""
        context = self._context
        pictures = self._announced("snapshots"), None if context.open_event else self._announced("clips")
        return context.camera.health, context.armed, context.open_event, self._tamper, pictures, self._troubles()

    def _announced(self, lane: Lane) -> int:
        """The last record to tell recorders of. They would ask for one that is still on its way, and get it twice."""
        last, queued = self._context.journal.last(lane), self._context.sender.first_queued(lane)
        return last if queued is None else queued - 1

    def _troubles(self) -> list[str]:
        sentences = *self._context.camera.troubles, *[feature.trouble for feature in self._features]
        return [*filter(None, sentences), *self._context.journal.troubles]

    def _measure(self) -> None:
        now, (since, used, frames) = time.monotonic(), self._measured
        if now - since >= MIN_AVERAGE:
            self._rate = round((self._frames - frames) / (now - since), 1)
            self._processor = round(100 * (time.process_time() - used) / (now - since), 1)
            self._measured = now, time.process_time(), self._frames

    def _next_spans(self) -> list[Span]:
        """The spans of this epoch, and as many older ones as fit, in round-robin order."""
        spans = self._context.journal.held()
        own = [span for span in spans if span.epoch == self._context.epoch]
        older, room = spans[len(own) :], MAX_SPANS - len(own)
        own = [span.model_copy(update={"last": max(span.first - 1, self._announced(span.lane))}) for span in own]
        if len(older) > room:
            start, self._span_offset = self._span_offset % len(older), self._span_offset + room
            older = (older + older)[start : start + room]
        inherited = self._context.inherited_epochs
        return own + [span.model_copy(update={"inherited": span.epoch in inherited or None}) for span in older]


def _capabilities(settings: Settings) -> list[str]:
    can = ["arm", "disarm", "preview", "relearn", "get", "set", "reset", "record"]
    can += ["resend", "recorded", "delete", "tracks"]
    if settings.pictures:
        can += ["snapshot", "pictures", "clips"] if settings.clips else ["snapshot", "pictures"]
    return can
