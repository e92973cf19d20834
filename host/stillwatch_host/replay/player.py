"""Publishes timed messages at their pace."""

import time
from collections.abc import Callable, Iterable

from stillwatch.errors import BrokerError
from stillwatch.mqtt import MqttClient
from stillwatch.protocol.topics import ON, Subtopic, Topics
from stillwatch_host.replay.timeline import TimedMessage

FLUSH_TIMEOUT = 30
PROGRESS_INTERVAL = 0.25  # seconds
_UNSENT_BYTES = 2**20


class Player:
    """Nothing is retained."""

    def __init__(
        self,
        mqtt: MqttClient,
        prefix: str,
        *,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self.states: dict[str, bytes] = {}
        """The latest payload of each state that has been published, by topic."""
        self._mqtt, self._prefix, self._clock, self._sleep = mqtt, prefix, clock, sleep
        self._unsent = 0

    def play(
        self, messages: Iterable[TimedMessage], speed: float, longest_wait: float, progress: Callable[[int], object]
    ) -> None:
        """`progress` gets the number of finished events, also during waits. Raises BrokerError rather than skip any."""
        due, previous, done = 0.0, None, 0
        in_motion: set[str] = set()
        for message in messages:
            if previous is None:
                due = self._clock()
            else:
                wait = (message.time - previous) / speed
                due += wait if in_motion else min(wait, longest_wait)
            previous = message.time
            while (remaining := due - self._clock()) > 0:
                progress(done)
                self._sleep(min(remaining, PROGRESS_INTERVAL))
            if message.subtopic == Subtopic.MOTION:
                (in_motion.add if message.payload == ON else in_motion.discard)(message.camera)
            topic = Topics(self._prefix, message.camera)[message.subtopic]
            if not message.state:
                self.publish(topic, message.payload, qos=message.qos)
            elif self.states.get(topic) != message.payload:
                self.states[topic] = message.payload
                self.publish(topic, message.payload)
            if message.last:
                done += 1
                progress(done)
        self._check(self._mqtt.flush(FLUSH_TIMEOUT))

    def publish(self, topic: str, payload: bytes, *, qos: int = 1, retain: bool = False) -> None:
        self._check(self._mqtt.publish(topic, payload, qos=qos, retain=retain))
        self._unsent += max(len(payload), _UNSENT_BYTES // 200)
        if self._unsent > _UNSENT_BYTES:
            self._check(self._mqtt.flush(FLUSH_TIMEOUT))
            self._unsent = 0

    def _check(self, sent: bool) -> None:
        if not sent:
            url = self._mqtt.broker.url
            raise BrokerError(f"the broker at {url} stopped taking messages; check it and replay again")
