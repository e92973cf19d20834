"""One replay from start to end: the connection, the twin device, and the states that it leaves behind."""

import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from stillwatch.errors import BrokerError, SettingsError
from stillwatch.mqtt import MqttClient
from stillwatch.protocol.discovery import config_topic
from stillwatch.protocol.entities import Config, device, presence_entities, report_entities
from stillwatch.protocol.labels import KINDS
from stillwatch.protocol.public import initial_states
from stillwatch.protocol.topics import OFF, ON, REPLAY_PREFIX, NamedSubtopic, Subtopic, Topics
from stillwatch.settings.broker import DISCOVERY_PREFIX, PREFIX, BrokerSettings
from stillwatch.settings.rules import Rules
from stillwatch_host.replay.plan import Plan
from stillwatch_host.replay.player import Player
from stillwatch_host.replay.timeline import timed_messages
from stillwatch_host.store import Store

CONNECT_SECONDS = 10
RETAINED_SECONDS = 0.3  # for a broker to send what it has retained: MQTT does not say when that is over
SUBSCRIBE_SECONDS = 2.0  # for Home Assistant to subscribe, once it has a discovery message

log = logging.getLogger(__name__)


def replay(
    store: Store,
    plan: Plan,
    broker: BrokerSettings,
    prefix: str = REPLAY_PREFIX,
    *,
    home_assistant: bool = False,
    discovery_prefix: str = DISCOVERY_PREFIX,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> None:
    """Blocks until the plan is played. Raises BrokerError or SettingsError.

    `progress` gets the events done and their total, several times a second. To stop, raise from it. However the replay
    ends, it leaves no state wrong.
    """
    live = _is_live(broker, prefix)
    if live and home_assistant:
        raise SettingsError(f"cameras publish under {prefix}/, so a twin there would replace them; leave out --prefix")
    if live:
        log.warning(
            "Cameras publish under %s/: automations will take this replay for real. Counts are left out.", prefix
        )
    messages = timed_messages(store, store.events.each(plan.where))
    if live:  # a total that fell and rose again would be counted twice
        messages = (message for message in messages if not message.state or message.payload in (ON, OFF))
    with _connected(MqttClient(broker)) as mqtt:
        player = Player(mqtt, prefix)
        try:
            if home_assistant:
                _announce_twins(player, plan, prefix, discovery_prefix)
            player.play(messages, plan.speed, plan.longest_wait, lambda done: progress(done, plan.events))
        finally:
            for topic, payload in _final_states(player.states, broker if live else None).items():
                mqtt.publish(topic, payload)


def describe_twin(topics: Topics, rules: Rules) -> Config:
    """A device with the entities that a replay feeds, and none that would send commands."""
    components = presence_entities(topics, rules, labels=True) | report_entities(topics, rules, pictures=True)
    for component in components.values():
        component.pop("state_class", None)  # replayed counts are no statistics
    return device(topics, f"{topics.camera} (replay)", f"{topics.camera}_replay", components)


def _announce_twins(player: Player, plan: Plan, prefix: str, discovery_prefix: str) -> None:
    """A twin is retained, so that it can be chosen in an automation. It starts OFF, so that `from: off` fires."""
    twins = {Topics(prefix, camera): rules for camera, rules in plan.rules.items()}
    for topics, rules in twins.items():
        config = json.dumps(describe_twin(topics, rules)).encode()
        player.publish(config_topic(topics, discovery_prefix), config, retain=True)
    time.sleep(SUBSCRIBE_SECONDS)
    for topics, rules in twins.items():
        for subtopic, payload in (
            initial_states(rules) | dict.fromkeys(map(NamedSubtopic.LABEL.of, KINDS), OFF)
        ).items():
            player.publish(topics[subtopic], payload)


def _final_states(published: dict[str, bytes], live_broker: BrokerSettings | None) -> dict[str, bytes]:
    """What must be published so that nobody's lights stay on, or under a live prefix, stay off."""
    if live_broker is None:
        return {topic: OFF for topic, payload in published.items() if payload == ON}
    return dict.fromkeys(published, OFF) | _retained(live_broker, published)


def _is_live(broker: BrokerSettings, prefix: str) -> bool:
    if prefix in (PREFIX, REPLAY_PREFIX):
        return prefix == PREFIX
    return bool(_retained(broker, [Topics(prefix, "+")[Subtopic.AVAILABILITY]]))


def _retained(broker: BrokerSettings, filters: Iterable[str]) -> dict[str, bytes]:
    """The present value of each retained topic."""
    mqtt, found = MqttClient(broker), dict[str, bytes]()
    for topic_filter in filters:
        mqtt.subscribe(
            topic_filter, lambda message: message.retained and found.update({message.topic: message.payload})
        )
    with _connected(mqtt):
        time.sleep(RETAINED_SECONDS)
    return found


@contextmanager
def _connected(mqtt: MqttClient) -> Iterator[MqttClient]:
    with mqtt:
        if not mqtt.wait_until_connected(CONNECT_SECONDS):
            raise BrokerError(mqtt.trouble or f"the broker at {mqtt.broker.url} gives no answer; check the address")
        yield mqtt
