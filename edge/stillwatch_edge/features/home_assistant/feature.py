"""Keeps the discovery message in step with the settings, sends heartbeats, and answers the birth message."""

import json
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.discovery import birth_topic, config_topic
from stillwatch.protocol.entities import Config
from stillwatch.protocol.topics import ONLINE
from stillwatch.system.units import KIB
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.home_assistant.device import describe_device, heartbeat_topics
from stillwatch_edge.features.snapshots import SnapshotTopic

SUBSCRIBE_DELAY = 2.0  # seconds that Home Assistant gets to subscribe, between the discovery message and the snapshot
HEARTBEAT_INTERVAL = 5.0
MAX_CONFIG = 256 * KIB


class _Component(BaseModel):
    platform: str


class _Announcement(BaseModel):
    components: dict[str, _Component]


class HomeAssistant(Feature):
    def __init__(self, context: Context, snapshot_topic: SnapshotTopic) -> None:
        self._context, self._snapshot_topic = context, snapshot_topic
        self._enabled = context.settings.home_assistant
        self._topic = config_topic(context.topics, context.settings.discovery_prefix)
        self._platforms: dict[str, str] = {}  # of every component that Home Assistant may know
        self._announced: Config | None = None
        self._online = self._birth_received = False
        self._labelling = context.labelling
        self._snapshot_due: float | None = None
        self._heartbeat_due = 0.0
        context.mqtt.subscribe(self._topic, self._on_config)
        if self._enabled:
            context.mqtt.subscribe(birth_topic(context.settings.discovery_prefix), self._on_birth_message)

    def connected(self) -> None:
        self._online, self._announced = True, None
        self._announce()

    def changed(self) -> None:
        self._announce()

    def tick(self, now: float) -> None:
        if self._labelling != self._context.labelling:
            self._announce()
        if self._announced and now >= self._heartbeat_due:
            self._heartbeat_due = now + HEARTBEAT_INTERVAL
            for topic in heartbeat_topics(self._announced):
                self._context.mqtt.publish(topic, b"", qos=0)
        if self._snapshot_due is None:
            if self._birth_received and self._online:
                self._birth_received, self._snapshot_due = False, now + SUBSCRIBE_DELAY
                self.connected()
        elif now >= self._snapshot_due:
            self._snapshot_due = None
            self._snapshot_topic.repeat()  # all other states are retained

    def _announce(self) -> None:
        self._labelling = self._context.labelling
        if not (self._online and self._enabled):
            return
        device = describe_device(self._context.settings, labels=self._labelling)
        components = device["components"]
        gone = {key: {"platform": platform} for key, platform in self._platforms.items() if key not in components}
        if device == self._announced and not gone:
            return
        # To remove a component, Home Assistant wants it once with nothing but its platform.
        steps = [device | {"components": components | gone}, device] if gone else [device]
        if all(self._context.mqtt.publish(self._topic, json.dumps(step).encode(), retain=True) for step in steps):
            self._announced = device
            self._platforms = {key: component["platform"] for key, component in components.items()}

    def _on_birth_message(self, message: IncomingMessage) -> None:
        if message.payload == ONLINE and not message.retained:
            self._birth_received = True

    def _on_config(self, message: IncomingMessage) -> None:
        """An earlier run's retained discovery message lists the components that may need removing."""
        if not message.retained:
            return
        if not self._enabled:
            self._context.mqtt.publish(self._topic, b"", retain=True)
        elif len(message.payload) <= MAX_CONFIG:
            with suppress(ValidationError):
                earlier = _Announcement.model_validate_json(message.payload)
                self._context.main_loop_calls.append(lambda: self._remember(earlier))

    def _remember(self, earlier: _Announcement) -> None:
        self._platforms |= {key: component.platform for key, component in earlier.components.items()}
        self._announce()
