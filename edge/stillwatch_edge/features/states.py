"""The retained states and counts, and `availability`."""

from collections.abc import Callable

from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.public import initial_states
from stillwatch.protocol.topics import OFFLINE, ONLINE, NamedSubtopic, Subtopic, on_off
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.feature import Feature


class States(Feature):
    def __init__(self, context: Context, request_republish: Callable[[], None]) -> None:
        self._context, self._request_republish = context, request_republish
        self._values: dict[str, bytes] = {}
        self._published: dict[str, bytes] = {}
        self._publish_failed = self._online = self._marked_offline = False
        context.mqtt.subscribe(context.topics[Subtopic.AVAILABILITY], self._on_availability)
        for named in ("zone/+/+", NamedSubtopic.LINE_COUNT.of("+", "+")):
            context.mqtt.subscribe(context.topics[named], self._on_named_state)

    def set(self, subtopic: str, payload: bytes) -> None:
        self._values[subtopic] = payload
        if self._online:
            self._publish(subtopic, payload)

    def connected(self) -> None:
        self._published, self._online = {}, True
        self._publish_all()

    def changed(self) -> None:
        self._publish_all()

    def tick(self, now: float) -> None:
        if self._marked_offline:
            self._marked_offline = False
            self._request_republish()
        elif self._publish_failed and self._context.mqtt.connected:
            self._publish_all()

    def stop(self) -> None:
        if self._online:
            self._context.publish(Subtopic.AVAILABILITY, OFFLINE, retain=True)

    def _publish_all(self) -> None:
        if not self._online:
            return
        wanted = {name: self._values.get(name, first) for name, first in initial_states(self._context.settings).items()}
        wanted[Subtopic.ARMED] = on_off(self._context.armed)
        wanted[Subtopic.AVAILABILITY] = ONLINE  # last, so that a stale ON from a run that died is never believed
        self._publish_failed = False
        for subtopic, payload in (dict.fromkeys(self._published.keys() - wanted.keys(), b"") | wanted).items():
            self._publish(subtopic, payload)

    def _publish(self, subtopic: str, payload: bytes) -> None:
        if self._published.get(subtopic, b"") != payload:
            if self._context.mqtt.publish(self._context.topics[subtopic], payload, retain=True):
                self._published[subtopic] = payload
            else:
                self._publish_failed = True

    def _on_availability(self, message: IncomingMessage) -> None:
        """A late will from an earlier run, or another camera with our name, can overwrite our retained topics."""
        if message.payload != ONLINE and not message.retained:
            self._marked_offline = True

    def _on_named_state(self, message: IncomingMessage) -> None:
        """Clear what is left of zones and lines that are no longer in the file."""
        context = self._context
        if message.retained and all(message.topic != context.topics[name] for name in initial_states(context.settings)):
            context.mqtt.publish(message.topic, b"", retain=True)
