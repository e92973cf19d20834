"""The camera as a Home Assistant device. Its entities read the ordinary topics, so nothing is published twice."""

import json
from typing import get_args

from stillwatch.protocol.entities import (
    RARELY_WANTED,
    Config,
    device,
    entity,
    presence_entities,
    report_entities,
    title,
)
from stillwatch.protocol.messages import CameraHealth
from stillwatch.protocol.topics import NamedSubtopic, Subtopic, Topics
from stillwatch.settings.schema import Settings
from stillwatch_edge.daemon import system_stats

EXPIRE_AFTER = 25  # seconds without a status or a heartbeat, after which a sensor is unavailable


def describe_device(settings: Settings, *, labels: bool = False) -> Config:
    """With `labels`, a host labels this camera's objects."""
    topics = Topics(settings.prefix, settings.name)
    online = {"topic": topics[Subtopic.AVAILABILITY]}
    has_frames = {
        "topic": topics[Subtopic.STATUS],
        "value_template": "{{ 'online' if value_json.health == 'ok' else 'offline' }}",
    }
    watching = {"availability": [online, has_frames], "availability_mode": "all"}  # else unavailable rather than OFF
    components = {key: each | watching for key, each in presence_entities(topics, settings, labels=labels).items()}
    components |= report_entities(topics, settings, pictures=settings.pictures)
    components |= {key: _expiring(each) for key, each in components.items() if each["platform"] == "binary_sensor"}
    components["motion_level"] = _measurement(topics, "Motion level", "(value_json.level * 100) | round(1)", "%")
    if settings.pictures:
        components["take_snapshot"] = _button(topics, "Take snapshot", "snapshot", icon="mdi:camera")
    components |= _controls(topics) | _diagnostics(topics)
    return device(topics, title(settings.name), settings.name, components) | {"availability": [online]}


def heartbeat_topics(announcement: Config) -> list[str]:
    """The topics on which an empty message keeps a sensor from expiring."""
    filters = [each.get("state_topic", "") for each in announcement["components"].values()]
    return [NamedSubtopic.HEARTBEAT.of(each.removesuffix("/#")) for each in filters if each.endswith("/#")]


def _expiring(sensor: Config) -> Config:
    """A broker that loses power sends no will. Repeating the state itself would fire other subscribers again.

    The filter `motion/#` matches both `motion` and `motion/heartbeat`.
    """
    return sensor | {"state_topic": f"{sensor['state_topic']}/#", "expire_after": EXPIRE_AFTER}


def _controls(topics: Topics) -> dict[str, Config]:
    return {
        "armed": entity(
            "switch",
            "Armed",
            icon="mdi:shield-home",
            command_topic=topics[Subtopic.COMMAND],
            payload_on=json.dumps({"command": "arm"}),
            payload_off=json.dumps({"command": "disarm"}),
            state_topic=topics[Subtopic.ARMED],
            state_on="ON",
            state_off="OFF",
            qos=1,
        ),
        "sensitivity": entity(
            "number",
            "Sensitivity",
            entity_category="config",
            command_topic=topics[Subtopic.COMMAND],
            command_template="{{ {'command': 'set', 'settings': {'sensitivity': value}} | to_json }}",
            state_topic=topics[Subtopic.SETTINGS],
            value_template="{{ value_json.settings.sensitivity }}",
            min=0,
            max=1,
            step=0.01,
            mode="slider",
            qos=1,
        ),
        "record": _button(topics, "Record", "record", icon="mdi:record-rec"),
        "relearn": _button(topics, "Relearn background", "relearn", entity_category="config"),
    }


def _diagnostics(topics: Topics) -> dict[str, Config]:
    status = topics[Subtopic.STATUS]
    entities = {
        "problem": entity(
            "binary_sensor",
            "Problem",
            device_class="problem",
            state_topic=status,
            expire_after=EXPIRE_AFTER,
            value_template="{{ 'ON' if value_json.troubles else 'OFF' }}",
            json_attributes_topic=status,
            json_attributes_template="{{ {'troubles': value_json.troubles} | to_json }}",
        ),
        "camera": entity(
            "sensor",
            "Camera",
            device_class="enum",
            options=get_args(CameraHealth),
            state_topic=status,
            expire_after=EXPIRE_AFTER,
            value_template="{{ value_json.health }}",
        ),
        "frame_rate": _measurement(topics, "Frame rate", "value_json.rate | round", "fps"),
        "dropped_frames": _measurement(topics, "Dropped frames", "value_json.dropped", "frames")
        | {"state_class": "total_increasing"},
        "processor": _measurement(topics, "Processor", "value_json.processor | round", "%") | RARELY_WANTED,
        "memory": _measurement(topics, "Memory", "value_json.memory // 1048576", "MiB") | RARELY_WANTED,
    }
    if system_stats.temperature() is not None:
        degrees = "value_json.temperature | default(none)"
        entities["temperature"] = _measurement(topics, "Temperature", degrees, "°C") | {"device_class": "temperature"}
    return {key: each | {"entity_category": "diagnostic"} for key, each in entities.items()}


def _button(topics: Topics, name: str, command: str, **options: object) -> Config:
    press = json.dumps({"command": command})
    return entity("button", name, command_topic=topics[Subtopic.COMMAND], payload_press=press, qos=1, **options)


def _measurement(topics: Topics, name: str, expression: str, unit: str) -> Config:
    return entity(
        "sensor",
        name,
        state_topic=topics[Subtopic.STATUS],
        value_template=f"{{{{ {expression} }}}}",
        expire_after=EXPIRE_AFTER,
        unit_of_measurement=unit,
        state_class="measurement",
    )
