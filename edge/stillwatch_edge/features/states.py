"""The retained ON and OFF topics, and `availability`."""

from collections.abc import Callable

from stillwatch.events.result import Result
from stillwatch.events.types import Event, Tamper
from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.topics import OFFLINE, ONLINE, Leaf, on_off
from stillwatch_edge.cameras import Capture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.feature import Feature


class States(Feature):
    def __init__(self, context: Context, greet_again: Callable[[], None]) -> None:
        self._context, self._greet_again = context, greet_again
        self._seen: tuple[bool, tuple[str, ...], Tamper | None] = False, (), None
        self._published: dict[str, bytes] = {}
        self._behind = self._online = self._declared_dead = False
        context.mqtt.subscribe(context.topics[Leaf.AVAILABILITY], self._heard_availability)
        context.mqtt.subscribe(context.topics.zone_motion("+"), self._heard_zone)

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
        if self._declared_dead:
            self._declared_dead = False
            self._greet_again()
        elif self._behind and self._context.mqtt.connected:
            self._publish()

    def stop(self) -> None:
        if self._online:
            self._context.publish(Leaf.AVAILABILITY, OFFLINE, retain=True)

    def _publish(self) -> None:
        if not self._online:
            return
        topics, (motion, zones, tamper) = self._context.topics, self._seen
        wanted = {
            topics[Leaf.MOTION]: on_off(motion),
            **{topic: on_off(name in zones) for name, topic in self._zone_topics().items()},
            topics[Leaf.TAMPER]: on_off(tamper is not None),
            topics[Leaf.ARMED]: on_off(self._context.armed),
            topics[Leaf.AVAILABILITY]: ONLINE,  # last, so that a stale ON from a run that died is never believed
        }
        self._behind = False
        for topic, payload in (dict.fromkeys(self._published, b"") | wanted).items():
            if self._published.get(topic, b"") != payload:
                if self._context.mqtt.publish(topic, payload, retain=True):
                    self._published[topic] = payload
                else:
                    self._behind = True

    def _zone_topics(self) -> dict[str, str]:
        context = self._context
        return {
            zone.name: context.topics.zone_motion(zone.name) for zone in context.settings.zones if zone.kind == "watch"
        }

    def _heard_availability(self, message: IncomingMessage) -> None:
        """The will of a run that lost its power can come after our `online`, and a namesake overwrites all of ours."""
        if message.payload != ONLINE and not message.retained:
            self._declared_dead = True

    def _heard_zone(self, message: IncomingMessage) -> None:
        """Clear what is left of zones that are no longer in the file."""
        if message.retained and message.topic not in self._zone_topics().values():
            self._context.mqtt.publish(message.topic, b"", retain=True)
