"""Publishes records in messages that any broker takes, and paces the large ones so that live messages pass them."""

import threading
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from stillwatch.mqtt import MqttClient
from stillwatch.protocol import chunks
from stillwatch.protocol.wire import Lane
from stillwatch.system.units import KIB, MIB

WINDOW = 64 * KIB  # paced bytes that may be unacknowledged before the sender waits
MAX_QUEUED = 4 * MIB  # for each lane
ACK_TIMEOUT = 30.0
_PACED: tuple[Lane, ...] = ("snapshots", "clips")  # by priority


class _Queued(NamedTuple):
    number: int
    record: bytes


def publish_paced(mqtt: MqttClient, topic: str, records: Iterable[bytes]) -> bool:
    """Blocks until the broker has them all. False if it does not take them."""
    in_flight = 0
    for record in records:
        for message in chunks.split(record):
            if not mqtt.publish(topic, message):
                return False
            in_flight += len(message)
            if in_flight >= WINDOW:
                if not mqtt.flush(ACK_TIMEOUT):
                    return False
                in_flight = 0
    return not in_flight or mqtt.flush(ACK_TIMEOUT)


class LiveSender:
    """Sends each record as it is made. One that cannot be sent is left to gap repair, since the journal has it."""

    def __init__(self, mqtt: MqttClient, topic: str) -> None:
        self._mqtt, self._topic = mqtt, topic
        self._queues: dict[Lane, deque[_Queued]] = {lane: deque() for lane in _PACED}
        self._changed = threading.Condition()
        threading.Thread(target=self._run, name="sender", daemon=True).start()

    def send(self, lane: Lane, number: int, record: bytes, *, qos: int = 1) -> None:
        """Never blocks."""
        if (queue := self._queues.get(lane)) is None:
            for message in chunks.split(record):
                self._mqtt.publish(self._topic, message, qos=qos)
            return
        with self._changed:
            if sum(len(each.record) for each in queue) < MAX_QUEUED:
                queue.append(_Queued(number, record))
                self._changed.notify_all()

    def first_queued(self, lane: Lane) -> int | None:
        """The number of the lane's oldest record that is still on its way."""
        with self._changed:
            return queue[0].number if (queue := self._queues.get(lane)) else None

    def flush(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not any(self._queues.values()), timeout)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: any(self._queues.values()))
                queue = next(filter(None, self._queues.values()))
            publish_paced(self._mqtt, self._topic, [queue[0].record])
            with self._changed:
                queue.popleft()
                self._changed.notify_all()
