"""The camera as a Home Assistant device. Its entities read the ordinary topics, so nothing is published twice."""

import json
import re
from importlib.metadata import version
from typing import Any, get_args

from stillwatch.protocol.discovery import device_id
from stillwatch.protocol.messages import CameraHealth
from stillwatch.protocol.topics import Subtopic, Topics
from stillwatch.settings.schema import Settings
from stillwatch_edge.daemon import system_stats

Config = dict[str, Any]

# The parts of a long event are one visit, and an empty result fires nothing.
_EVENT_TEMPLATE = """\
{% set e = value_json %}\
{% if (e.phase == 'start' and e.part == 1) or (e.phase == 'end' and e.ending != 'continued') %}\
{{ {'event_type': e.phase, 'id': e.id, 'zones': e.zones, 'duration': e.duration} | to_json }}\
{% endif %}"""


def describe_device(settings: Settings) -> Config:
    topics = Topics(settings.prefix, settings.name)
    components = _detection(settings, topics) | _pictures(settings, topics) | _controls(topics) | _diagnostics(topics)
    for key, component in components.items():
        component["unique_id"] = f"{device_id(topics)}.{key}"
        component["default_entity_id"] = f"{component['platform']}.{re.sub('[-_]+', '_', f'{settings.name}_{key}')}"
    return {
        "device": {
            "identifiers": [device_id(topics)],
            "name": _title(settings.name),
            "manufacturer": "Stillwatch",
            "model": "Camera",
            "sw_version": version("stillwatch"),
        },
        "origin": {"name": "Stillwatch", "sw_version": version("stillwatch")},
        "availability": [{"topic": topics[Subtopic.AVAILABILITY]}],
        "components": components,
    }


def _detection(settings: Settings, topics: Topics) -> dict[str, Config]:
    # Without frames, motion is unavailable rather than OFF.
    has_frames = {
        "topic": topics[Subtopic.STATUS],
        "value_template": "{{ 'online' if value_json.health == 'ok' else 'offline' }}",
    }
    motion = {
        "device_class": "motion",
        "availability": [{"topic": topics[Subtopic.AVAILABILITY]}, has_frames],
        "availability_mode": "all",
    }
    zones = [zone.name for zone in settings.zones if zone.kind == "watch"]
    return {
        "motion": _entity("binary_sensor", "Motion", state_topic=topics[Subtopic.MOTION], **motion),
        **{
            f"zone_{zone}": _entity(
                "binary_sensor", f"{_title(zone)} motion", state_topic=topics.zone_motion(zone), **motion
            )
            for zone in zones
        },
        "tamper": _entity("binary_sensor", "Tamper", state_topic=topics[Subtopic.TAMPER], device_class="tamper"),
        "event": _entity(
            "event",
            "Event",
            state_topic=topics[Subtopic.EVENT],
            value_template=_EVENT_TEMPLATE,
            event_types=["start", "end"],
            device_class="motion",
        ),
        "motion_level": _measurement(topics, "Motion level", "(value_json.level * 100) | round(1)", "%"),
    }


def _pictures(settings: Settings, topics: Topics) -> dict[str, Config]:
    mask = {"mask": _entity("image", "Mask", image_topic=topics[Subtopic.MASK], content_type="image/png")}
    if not settings.pictures:
        return mask
    return mask | {
        "snapshot": _entity("image", "Snapshot", image_topic=topics[Subtopic.SNAPSHOT], content_type="image/jpeg"),
        "take_snapshot": _button(topics, "Take snapshot", "snapshot", icon="mdi:camera"),
    }


def _controls(topics: Topics) -> dict[str, Config]:
    return {
        "armed": _entity(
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
        "sensitivity": _entity(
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
        "relearn": _button(topics, "Relearn background", "relearn", entity_category="config"),
    }


def _diagnostics(topics: Topics) -> dict[str, Config]:
    status = topics[Subtopic.STATUS]
    rarely_wanted = {"enabled_by_default": False}  # each change is a row in Home Assistant's database
    entities = {
        "problem": _entity(
            "binary_sensor",
            "Problem",
            device_class="problem",
            state_topic=status,
            value_template="{{ 'ON' if value_json.troubles else 'OFF' }}",
            json_attributes_topic=status,
            json_attributes_template="{{ {'troubles': value_json.troubles} | to_json }}",
        ),
        "camera": _entity(
            "sensor",
            "Camera",
            device_class="enum",
            options=get_args(CameraHealth),
            state_topic=status,
            value_template="{{ value_json.health }}",
        ),
        "frame_rate": _measurement(topics, "Frame rate", "value_json.rate | round", "fps"),
        "dropped_frames": _measurement(topics, "Dropped frames", "value_json.dropped", "frames")
        | {"state_class": "total_increasing"},
        "processor": _measurement(topics, "Processor", "value_json.processor | round", "%") | rarely_wanted,
        "memory": _measurement(topics, "Memory", "value_json.memory // 1048576", "MiB") | rarely_wanted,
    }
    if system_stats.temperature() is not None:
        degrees = "value_json.temperature | default(none)"
        entities["temperature"] = _measurement(topics, "Temperature", degrees, "°C") | {"device_class": "temperature"}
    return {key: entity | {"entity_category": "diagnostic"} for key, entity in entities.items()}


def _entity(platform: str, name: str, **options: object) -> Config:
    return {"platform": platform, "name": name, **options}


def _button(topics: Topics, name: str, command: str, **options: object) -> Config:
    press = json.dumps({"command": command})
    return _entity("button", name, command_topic=topics[Subtopic.COMMAND], payload_press=press, qos=1, **options)


def _measurement(topics: Topics, name: str, expression: str, unit: str) -> Config:
    return _entity(
        "sensor",
        name,
        state_topic=topics[Subtopic.STATUS],
        value_template=f"{{{{ {expression} }}}}",
        unit_of_measurement=unit,
        state_class="measurement",
    )


def _title(name: str) -> str:
    return re.sub("[-_]+", " ", name).capitalize()
