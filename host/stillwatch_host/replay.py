"""Publishing recorded events again, on the public topics only. The recorder stores none of those."""

import heapq
import logging
import math
import time
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from stillwatch.errors import BrokerError
from stillwatch.mqtt import MqttClient
from stillwatch.protocol.messages import EventMessage, NoticeMessage, round_boxes
from stillwatch.protocol.topics import OFF, ON, Leaf, Topics
from stillwatch_host.playback import Playback
from stillwatch_host.store import Store, StoredEvent

log = logging.getLogger(__name__)

FLUSH_SECONDS = 30
_UNSENT_BYTES = 2**20
_LONG_WAIT = 10


class Cue(NamedTuple):
    time: float
    """When it first happened."""
    order: int
    camera: str
    leaf: Leaf
    payload: bytes


def cues(store: Store, events: Iterable[StoredEvent]) -> Iterator[Cue]:
    """The messages of these events, in order of time. Only events that overlap are in memory together."""
    waiting: list[Cue] = []
    order = count()
    for event in events:
        while waiting and waiting[0].time <= event.started:
            yield heapq.heappop(waiting)
        for offset, leaf, payload in _messages(store, event):
            heapq.heappush(waiting, Cue(event.started + offset, next(order), event.camera, leaf, payload))
    yield from sorted(waiting)


def publish(mqtt: MqttClient, prefix: str, cues: Iterable[Cue], speed: float, longest_wait: float) -> None:
    """Nothing is retained. Raises BrokerError rather than leave anything out."""
    due, previous, unsent = time.monotonic(), None, 0
    moving: set[str] = set()
    try:
        for cue in cues:
            wait = 0 if previous is None else min((cue.time - previous) / speed, longest_wait)
            if wait > _LONG_WAIT:
                log.info("The next event comes in %.0f s; --speed and --longest-wait shorten that.", wait)
            due, previous = due + wait, cue.time
            if (remaining := due - time.monotonic()) > 0:
                time.sleep(remaining)
            if cue.leaf == Leaf.MOTION:
                (moving.add if cue.payload == ON else moving.discard)(cue.camera)
            _check(mqtt, mqtt.publish(Topics(prefix, cue.camera)[cue.leaf], cue.payload))
            if (unsent := unsent + max(len(cue.payload), _UNSENT_BYTES // 200)) > _UNSENT_BYTES:
                _check(mqtt, mqtt.flush(FLUSH_SECONDS))
                unsent = 0
        _check(mqtt, mqtt.flush(FLUSH_SECONDS))
    finally:
        for camera in moving:  # Ctrl-C must not leave someone's lights on
            mqtt.publish(Topics(prefix, camera)[Leaf.MOTION], OFF)


def _check(mqtt: MqttClient, sent: bool) -> None:
    if not sent:
        raise BrokerError(f"the broker at {mqtt.broker.url} stopped taking messages; check it and replay again")


def _messages(store: Store, event: StoredEvent) -> Iterator[tuple[float, Leaf, bytes]]:
    if event.kind != "motion":
        notice = {"camera": event.camera, "kind": event.kind, "time": event.start_time, "replay": True}
        yield 0, Leaf.NOTICE, NoticeMessage.model_validate(notice).encode()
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
    yield start, Leaf.MOTION, ON
    yield start, Leaf.EVENT, report("start", start)
    if snapshot := event.has_snapshot and store.pictures.snapshot(event, "start"):
        yield start, Leaf.SNAPSHOT, snapshot.data
    for mask in playback.masks:
        yield max(mask.offset, start), Leaf.MASK, mask.data
    for second in range(1, min(math.ceil(playback.length - start), 3600)):
        offset = round(start + second, 3)
        yield offset, Leaf.EVENT, report("update", offset)
    yield playback.length, Leaf.EVENT, EventMessage.model_validate(end).encode()
    if snapshot := event.has_snapshot and store.pictures.snapshot(event, "best"):
        yield playback.length, Leaf.SNAPSHOT, snapshot.data
    if event.ending != "continued":
        yield playback.length, Leaf.MOTION, OFF
