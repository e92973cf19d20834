"""What a broker retains of one camera. Each function opens a connection of its own, and raises NoReplyError without."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from stillwatch.errors import NoReplyError
from stillwatch.mqtt import IncomingMessage, MqttClient
from stillwatch.protocol.discovery import config_topic
from stillwatch.protocol.topics import ONLINE, REPLAY_PREFIX, Subtopic, Topics
from stillwatch.settings.broker import BrokerSettings

TIMEOUT = 5.0
STATUS_TIMEOUT = 6.0  # a running camera sends one every five seconds
# Cleared even if unseen: some brokers send nothing retained to a wildcard. A recorder drops the camera at `status`.
_USUAL = (Subtopic.AVAILABILITY, Subtopic.MOTION, Subtopic.ARMED, Subtopic.TAMPER, Subtopic.SETTINGS, Subtopic.STATUS)


def clear_retained(broker: BrokerSettings, topics: Topics) -> None:
    """Clear all of the camera's retained topics, and remove it and its replay twin from Home Assistant."""
    devices = topics, Topics(REPLAY_PREFIX, topics.camera)
    filters = [f"{topics.prefix}/{topics.camera}/#", *(config_topic(device, "+") for device in devices)]
    with _reading(MqttClient(broker), topics, filters) as (mqtt, retained):
        usual = [topics[subtopic] for subtopic in _USUAL]
        cleared = [mqtt.publish(topic, b"", retain=True) for topic in [*retained.keys() - set(usual), *usual]]
        if not (all(cleared) and mqtt.flush(TIMEOUT)):
            raise NoReplyError(mqtt.trouble or "the broker does not answer; try again")


def is_running(broker: BrokerSettings, topics: Topics) -> bool:
    """Whether the camera is sending. It takes `STATUS_TIMEOUT` to disbelieve a retained `online`."""
    mqtt, heard = MqttClient(broker), threading.Event()
    mqtt.subscribe(topics[Subtopic.STATUS], lambda message: None if message.retained else heard.set())
    with _reading(mqtt, topics, [topics[Subtopic.AVAILABILITY]]) as (_, retained):
        return retained.get(topics[Subtopic.AVAILABILITY]) == ONLINE and heard.wait(STATUS_TIMEOUT)


@contextmanager
def _reading(mqtt: MqttClient, topics: Topics, filters: list[str]) -> Iterator[tuple[MqttClient, dict[str, bytes]]]:
    """Connect, and collect the retained messages. They have all come once a message sent after them is echoed."""
    retained: dict[str, bytes] = {}
    marker, echoed = topics[Subtopic.COMMAND], threading.Event()

    def collect(message: IncomingMessage) -> None:
        if message.retained:
            retained[message.topic] = message.payload
        elif (message.topic, message.payload) == (marker, b""):
            echoed.set()

    for topic_filter in (*filters, marker):
        mqtt.subscribe(topic_filter, collect, qos=0)
    with mqtt:
        if not (mqtt.wait_until_connected(TIMEOUT) and mqtt.publish(marker, b"")):  # a camera ignores an empty command
            raise NoReplyError(mqtt.trouble or "there is no connection to the broker; try again")
        echoed.wait(TIMEOUT)
        yield mqtt, retained.copy()
