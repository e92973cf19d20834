"""The retained ON and OFF topics, and `availability`."""

from collections.abc import Callable

from stillwatch.events.result import Result
from stillwatch.events.types import Event, Tamper
from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.topics import OFFLINE, ONLINE, Subtopic, on_off
from stillwatch_edge.cameras import Capture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.feature import Feature


class States(Feature):
    def __init__(self, context: Context, request_republish: Callable[[], None]) -> None:
        self._context, self._request_republish = context, request_republish
        self._seen: tuple[bool, tuple[str, ...], Tamper | None] = False, (), None
        self._published: dict[str, bytes] = {}
        self._publish_failed = self._online = self._marked_offline = False
        context.mqtt.subscribe(context.topics[Subtopic.AVAILABILITY], self._on_availability)
        context.mqtt.subscribe(context.topics.zone_motion("+"), self._on_zone)

    def connected(self) -> None:
        self._published, self._online = {}, True
        self._publish()

    def changed(self) -> None:
        self._publish()

    def frame(self, capture: Capture, result: Result) -> None:
        if (seen := (result.motion, result.zones, result.tamper)) != self._seen:
            self._seen = seen
            self._publish()

    def event(self, event: Event, event_id: str) -> None:
        if event.ending not in (None, "continued"):
            self._seen = False, (), self._seen[2]
            self._publish()

    def tick(self, now: float) -> None:
        if self._marked_offline:
            self._marked_offline = False
            self._request_republish()
        elif self._publish_failed and self._context.mqtt.connected:
            self._publish()

    def stop(self) -> None:
        if self._online:
            self._context.publish(Subtopic.AVAILABILITY, OFFLINE, retain=True)

    def _publish(self) -> None:
        if not self._online:
            return
        topics, (motion, zones, tamper) = self._context.topics, self._seen
        wanted = {
            topics[Subtopic.MOTION]: on_off(motion),
            **{topic: on_off(name in zones) for name, topic in self._zone_topics().items()},
            topics[Subtopic.TAMPER]: on_off(tamper is not None),
            topics[Subtopic.ARMED]: on_off(self._context.armed),
            topics[Subtopic.AVAILABILITY]: ONLINE,  # last, so that a stale ON from a run that died is never believed
        }
        self._publish_failed = False
        for topic, payload in (dict.fromkeys(self._published, b"") | wanted).items():
            if self._published.get(topic, b"") != payload:
                if self._context.mqtt.publish(topic, payload, retain=True):
                    self._published[topic] = payload
                else:
                    self._publish_failed = True

    def _zone_topics(self) -> dict[str, str]:
        context = self._context
        return {
            zone.name: context.topics.zone_motion(zone.name) for zone in context.settings.zones if zone.kind == "watch"
        }

    def _on_availability(self, message: IncomingMessage) -> None:
        """A late will from an earlier run, or another camera with our name, can overwrite our retained topics."""
        if message.payload != ONLINE and not message.retained:
            self._marked_offline = True

    def _on_zone(self, message: IncomingMessage) -> None:
        """Clear what is left of zones that are no longer in the file."""
        if message.retained and message.topic not in self._zone_topics().values():
            self._context.mqtt.publish(message.topic, b"", retain=True)
