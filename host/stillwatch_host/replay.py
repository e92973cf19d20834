"""Publishing recorded events again, on the public topics only. The recorder stores none of those."""

import heapq
import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from stillwatch.errors import BrokerError
from stillwatch.mqtt import MqttClient
from stillwatch.protocol.messages import EventMessage, NoticeMessage, round_boxes
from stillwatch.protocol.topics import OFF, ON, Subtopic, Topics
from stillwatch_host.playback import Playback
from stillwatch_host.store import Store, StoredEvent

log = logging.getLogger(__name__)

FLUSH_TIMEOUT = 30
_UNSENT_BYTES = 2**20
_LONG_WAIT = 10


class TimedMessage(NamedTuple):
    time: float
    """When it first happened."""
    order: int
    camera: str
    subtopic: Subtopic
    payload: bytes


def timed_messages(store: Store, events: Iterable[StoredEvent]) -> Iterator[TimedMessage]:
    """The messages of these events, in order of time. Only events that overlap are in memory together."""
    waiting: list[TimedMessage] = []
    order = count()
    for event in events:
        while waiting and waiting[0].time <= event.started:
            yield heapq.heappop(waiting)
        for offset, subtopic, payload in _messages(store, event):
            heapq.heappush(waiting, TimedMessage(event.started + offset, next(order), event.camera, subtopic, payload))
    yield from sorted(waiting)


def publish(
    mqtt: MqttClient,
    prefix: str,
    messages: Iterable[TimedMessage],
    speed: float,
    longest_wait: float,
    *,
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], object] = time.sleep,
) -> None:
    """Nothing is retained. Raises BrokerError rather than leave anything out."""
    due, previous, unsent = clock(), None, 0
    in_motion: set[str] = set()
    try:
        for message in messages:
            wait = 0 if previous is None else min((message.time - previous) / speed, longest_wait)
            if wait > _LONG_WAIT:
                log.info("The next event comes in %.0f s; --speed and --longest-wait shorten that.", wait)
            due, previous = due + wait, message.time
            if (remaining := due - clock()) > 0:
                sleep(remaining)
            if message.subtopic == Subtopic.MOTION:
                (in_motion.add if message.payload == ON else in_motion.discard)(message.camera)
            _check(mqtt, mqtt.publish(Topics(prefix, message.camera)[message.subtopic], message.payload))
            if (unsent := unsent + max(len(message.payload), _UNSENT_BYTES // 200)) > _UNSENT_BYTES:
                _check(mqtt, mqtt.flush(FLUSH_TIMEOUT))
                unsent = 0
        _check(mqtt, mqtt.flush(FLUSH_TIMEOUT))
    finally:
        for camera in in_motion:  # Ctrl-C must not leave someone's lights on
            mqtt.publish(Topics(prefix, camera)[Subtopic.MOTION], OFF)


def _check(mqtt: MqttClient, sent: bool) -> None:
    if not sent:
        raise BrokerError(f"the broker at {mqtt.broker.url} stopped taking messages; check it and replay again")


def _messages(store: Store, event: StoredEvent) -> Iterator[tuple[float, Subtopic, bytes]]:
    if event.kind != "motion":
        notice = {"camera": event.camera, "kind": event.kind, "time": event.start_time, "replay": True}
        yield 0, Subtopic.NOTICE, NoticeMessage.model_validate(notice).encode()
        return
    playback = Playback(store, event)
    end = event.as_json() | {"phase": "end", "ending": event.ending or "interrupted", "replay": True}

    def report(phase: str, offset: float) -> bytes:
        boxes = round_boxes(playback.boxes_at(offset))
        so_far = {
            "phase": phase,
            "duration": min(offset, event.duration),
            "peak": min(event.peak, offset),
            "ending": None,
        }
        return EventMessage.model_validate(end | so_far | {"boxes": boxes or event.boxes}).encode()

    start = min(playback.first_motion, event.duration)
    yield start, Subtopic.MOTION, ON
    yield start, Subtopic.EVENT, report("start", start)
    if snapshot := event.has_snapshot and store.pictures.snapshot(event, "start"):
        yield start, Subtopic.SNAPSHOT, snapshot.data
    for mask in playback.masks:
        yield max(mask.offset, start), Subtopic.MASK, mask.data
    for second in range(1, min(math.ceil(playback.length - start), 3600)):
        offset = round(start + second, 3)
        yield offset, Subtopic.EVENT, report("update", offset)
    yield playback.length, Subtopic.EVENT, EventMessage.model_validate(end).encode()
    if snapshot := event.has_snapshot and store.pictures.snapshot(event, "best"):
        yield playback.length, Subtopic.SNAPSHOT, snapshot.data
    if event.ending != "continued":
        yield playback.length, Subtopic.MOTION, OFF
