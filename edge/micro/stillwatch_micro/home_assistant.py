"""Home Assistant MQTT discovery, for the subset of a Pi camera's entities that the node supports."""

import json
import re

from . import VERSION
from .settings import Settings

_STATUS_EXPIRY = 25  # seconds

# The parts of a long event are one visit, and an empty result fires nothing.
_EVENT_TEMPLATE = (
    "{% set e = value_json %}"
    "{% if (e.phase == 'start' and e.part == 1) or (e.phase == 'end' and e.ending != 'continued') %}"
    "{{ {'event_type': e.phase, 'id': e.id, 'zones': e.zones, 'duration': e.duration} | to_json }}"
    "{% endif %}"
)


def discovery(settings: Settings) -> tuple[str, bytes]:
    """The topic and its retained payload. An empty one removes the device."""
    device_id = re.sub("[^a-zA-Z0-9_-]", "_", settings.prefix + "_" + settings.name)
    topic = f"{settings.discovery_prefix}/device/{device_id}/config"
    if not settings.home_assistant:
        return topic, b""
    components = _components(settings)
    for key, component in components.items():
        component["unique_id"] = device_id + "." + key
        component["default_entity_id"] = "%s.%s" % (
            component["platform"],
            re.sub("[_-]+", "_", settings.name + "_" + key),
        )
    title = re.sub("[_-]+", " ", settings.name)
    device = {
        "identifiers": [device_id],
        "name": title[0].upper() + title[1:],
        "manufacturer": "Stillwatch",
        "model": "MicroPython camera",
        "sw_version": VERSION,
    }
    config = {
        "device": device,
        "origin": {"name": "Stillwatch", "sw_version": VERSION},
        "availability": [{"topic": settings.topic("availability")}],
        "components": components,
    }
    return topic, json.dumps(config).encode()


def _components(settings: Settings) -> dict[str, dict[str, object]]:
    status = settings.topic("status")
    sees = {"topic": status, "value_template": "{{ 'online' if value_json.health == 'ok' else 'offline' }}"}
    return {
        "motion": {
            "platform": "binary_sensor",
            "name": "Motion",
            "device_class": "motion",
            "state_topic": settings.topic("motion/#"),  # also matches `motion/heartbeat`
            "expire_after": _STATUS_EXPIRY,
            "availability": [{"topic": settings.topic("availability")}, sees],
            "availability_mode": "all",
        },
        "event": {
            "platform": "event",
            "name": "Event",
            "device_class": "motion",
            "state_topic": settings.topic("event"),
            "value_template": _EVENT_TEMPLATE,
            "event_types": ["start", "end"],
        },
        "mask": {
            "platform": "image",
            "name": "Mask",
            "image_topic": settings.topic("mask"),
            "content_type": "image/png",
            "enabled_by_default": False,  # each mask is a row in Home Assistant's database
        },
        "motion_level": {
            "platform": "sensor",
            "name": "Motion level",
            "state_topic": status,
            "value_template": "{{ (value_json.level * 100) | round(1) }}",
            "unit_of_measurement": "%",
            "state_class": "measurement",
            "expire_after": _STATUS_EXPIRY,
        },
        "problem": {
            "platform": "binary_sensor",
            "name": "Problem",
            "device_class": "problem",
            "entity_category": "diagnostic",
            "state_topic": status,
            "value_template": "{{ 'ON' if value_json.troubles else 'OFF' }}",
            "json_attributes_topic": status,
            "json_attributes_template": "{{ {'troubles': value_json.troubles} | to_json }}",
            "expire_after": _STATUS_EXPIRY,
        },
    }
