"""Which alerts one recipient gets, and when. It has no threads, and is told the time."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from math import inf
from typing import NamedTuple

from stillwatch.protocol.labels import KINDS
from stillwatch_host.notifications.alerts import Alert, alerts_of
from stillwatch_host.notifications.recipients import Recipient
from stillwatch_host.store import StoredEvent
from stillwatch_host.store.details import StoredObject

LABEL_SECONDS = 3.0  # how long an alert waits for a label, before it goes out without one
STALE_SECONDS = 120.0
REPEAT_SECONDS = 60.0  # the least time between two motion alerts of one event, whatever the cool-down
FORGET_SECONDS = 600.0  # after an event's last update


class Chosen(NamedTuple):
    event: StoredEvent
    alert: Alert
    label: str | None


@dataclass(slots=True)
class _Followed:
    event: StoredEvent
    updated: float
    since: dict[object, float] = field(default_factory=dict)
    """When each alert began to wait for its label."""
    done: set[object] = field(default_factory=set)
    changed: bool = True


class Selection:
    """An alert is withheld for its label only if every object in it is known to be of an unwanted kind."""

    def __init__(
        self,
        recipient: Recipient,
        cool_down: float,
        label_timeout: float,
        lack_scores: Callable[[StoredEvent, Collection[int]], bool],
    ) -> None:
        """`lack_scores` tells whether some objects have crops that their labels do not take into account."""
        self._recipient, self._cool_down, self._label_timeout = recipient, cool_down, label_timeout
        self._lack_scores = lack_scores
        self._each_object = bool(recipient.zones or recipient.labels)
        self._followed: dict[str, _Followed] = {}
        self._told: dict[tuple[str, str, bool], tuple[float, str]] = {}  # when, and of which event
        self._silent: set[str] = set()

    def update(self, event: StoredEvent, now: float, *, new: bool, late: bool) -> None:
        """`now` is monotonic. An event is followed from its first live update."""
        if followed := self._followed.get(event.id):
            followed.event, followed.updated, followed.changed = event, now, True
        elif not late:
            self._followed[event.id] = followed = _Followed(event, now)
            if not new:  # its start was told by an earlier run, or came too late to be news
                followed.done.add(("motion", None))

    def due(self, now: float, clock: datetime) -> Iterator[Chosen]:
        """What to send now. `clock` is the local time."""
        for id, followed in list(self._followed.items()):
            if followed.changed or followed.since:
                followed.changed = False
                yield from self._due_of(followed, now, clock)
            elif now - followed.updated > FORGET_SECONDS:
                del self._followed[id]

    def wants_silence(self, camera: str, silent: bool, clock: datetime) -> bool:
        """A camera's return is told if its silence was. Neither has a cool-down, so the last word is always true."""
        told = camera in self._silent
        self._silent.discard(camera)
        if silent and self._recipient.wants(camera, "offline", clock.time()):
            self._silent.add(camera)
            return True
        return told and not silent

    @property
    def waiting(self) -> bool:
        """An alert is waiting for its label, so `due` must soon be called again."""
        return any(followed.since for followed in self._followed.values())

    def _due_of(self, followed: _Followed, now: float, clock: datetime) -> Iterator[Chosen]:
        event, recipient = followed.event, self._recipient
        waited, followed.since = followed.since, {}
        for alert in alerts_of(event, each_object=self._each_object):
            key = alert.kind, alert.key
            if key in followed.done or not recipient.wants(event.camera, alert.kind, clock.time()):
                continue
            if alert.kind != "tamper" and not recipient.watches(alert.zones):
                continue
            labels = {each.label for each in alert.objects}
            label = next((kind for kind in KINDS if kind in labels and kind in (recipient.labels or KINDS)), None)
            if recipient.labels and not label and alert.kind != "tamper":
                if self._are_known(event, alert.objects):
                    continue  # not done: a later crop may change the label
                if now - waited.get(key, now) < self._label_timeout:
                    followed.since[key] = waited.get(key, now)
                    continue
            followed.done.add(key)
            if _is_news(event, alert, clock) and self._take_turn(event, alert, label, now):
                yield Chosen(event, alert, label)

    def _are_known(self, event: StoredEvent, objects: Sequence[StoredObject]) -> bool:
        """A crop that the model has not scored may show that a person has taken over the track."""
        if not objects or any(each.label not in KINDS for each in objects):
            return False
        others = [each.id for each in objects if each.label != "person"]  # a sure person's later crops are never scored
        return not self._lack_scores(event, others)

    def _take_turn(self, event: StoredEvent, alert: Alert, label: str | None, now: float) -> bool:
        """Each camera and kind has its own cool-down. An unlabelled alert never holds back a wanted label."""
        wanted = bool(label and self._recipient.labels)
        last, last_event = self._told.get((event.camera, alert.kind, wanted), (-inf, None))
        repeat = alert.kind == "motion" and last_event == event.id
        if now - last < max(self._cool_down, REPEAT_SECONDS if repeat else 0):
            return False
        for labelled in {wanted, False}:
            self._told[event.camera, alert.kind, labelled] = now, event.id
        return True


def _is_news(event: StoredEvent, alert: Alert, clock: datetime) -> bool:
    """False for what was held up, as in a broker that was frozen."""
    happened = alert.offset if alert.kind == "crossing" else event.duration
    # A thing is known to be left or taken only some time after it was.
    limit = FORGET_SECONDS if alert.kind in ("left", "taken") else STALE_SECONDS
    return clock.timestamp() - event.started - happened <= limit
