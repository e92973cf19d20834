"""The Home Assistant entities that show a camera's public messages. A camera and its replay both announce them."""

import re
from importlib.metadata import version
from typing import Any, get_args

from stillwatch.events.types import ChangeKind, Direction
from stillwatch.protocol.discovery import device_id
from stillwatch.protocol.labels import KINDS
from stillwatch.protocol.topics import NamedSubtopic, Subtopic, Topics
from stillwatch.settings.rules import Line, Rules, Zone

Config = dict[str, Any]

RARELY_WANTED = {"enabled_by_default": False}  # each change is a row in Home Assistant's database

# The parts of a long event are one visit, and an empty result fires nothing.
_EVENT_TEMPLATE = """\
{% set e = value_json %}\
{% if (e.phase == 'start' and e.part == 1) or (e.phase == 'end' and e.ending != 'continued') %}\
{{ {'event_type': e.phase, 'id': e.id, 'zones': e.zones, 'duration': e.duration} | to_json }}\
{% endif %}"""
_CHANGE_TEMPLATE = """\
{% set c = value_json %}{{ {'event_type': c.kind, 'id': c.event, 'zones': c.zones, 'box': c.box} | to_json }}"""


def device(topics: Topics, name: str, slug: str, components: dict[str, Config]) -> Config:
    """The discovery message. Each entity's id starts with `slug`."""
    for key, component in components.items():
        component["unique_id"] = f"{device_id(topics)}.{key}"
        component["default_entity_id"] = f"{component['platform']}.{re.sub('[-_]+', '_', f'{slug}_{key}')}"
    return {
        "device": {
            "identifiers": [device_id(topics)],
            "name": name,
            "manufacturer": "Stillwatch",
            "model": "Camera",
            "sw_version": version("stillwatch"),
        },
        "origin": {"name": "Stillwatch", "sw_version": version("stillwatch")},
        "components": components,
    }


def presence_entities(topics: Topics, rules: Rules, *, labels: bool) -> dict[str, Config]:
    """The sensors that say whether something is there now."""

    def sensor(name: str, subtopic: str, device_class: str) -> Config:
        return entity("binary_sensor", name, state_topic=topics[subtopic], device_class=device_class)

    sensors = {"motion": sensor("Motion", Subtopic.MOTION, "motion")}
    for zone in rules.zones:
        if zone.kind == "watch":
            subtopic = NamedSubtopic.ZONE_MOTION.of(zone.name)
            sensors[f"zone_{zone.name}"] = sensor(f"{_title_of(zone)} motion", subtopic, "motion")
        if zone.loiter_time:
            subtopic = NamedSubtopic.ZONE_LOITERING.of(zone.name)
            sensors[f"loitering_{zone.name}"] = sensor(f"{_title_of(zone)} loitering", subtopic, "occupancy")
    for kind in KINDS if labels else ():
        sensors[kind] = sensor(title(kind), NamedSubtopic.LABEL.of(kind), "occupancy")
    return sensors


def report_entities(topics: Topics, rules: Rules, *, pictures: bool) -> dict[str, Config]:
    """Events, changes, counts and images."""

    def image(name: str, subtopic: Subtopic, content_type: str = "image/jpeg") -> Config:
        return entity("image", name, image_topic=topics[subtopic], content_type=content_type)

    entities = {
        "tamper": entity("binary_sensor", "Tamper", state_topic=topics[Subtopic.TAMPER], device_class="tamper"),
        "event": entity(
            "event",
            "Event",
            state_topic=topics[Subtopic.EVENT],
            value_template=_EVENT_TEMPLATE,
            event_types=["start", "end"],
            device_class="motion",
        ),
        "change": entity(
            "event",
            "Change",
            icon="mdi:package-variant",
            state_topic=topics[Subtopic.CHANGE],
            value_template=_CHANGE_TEMPLATE,
            event_types=get_args(ChangeKind),
        ),
        "mask": image("Mask", Subtopic.MASK, "image/png") | RARELY_WANTED,
    }
    for line in rules.lines:
        for direction in get_args(Direction):
            entities[f"line_{line.name}_{direction}"] = entity(
                "sensor",
                f"{_title_of(line)} {direction}",
                icon="mdi:counter",
                state_topic=topics[NamedSubtopic.LINE_COUNT.of(line.name, direction)],
                state_class="total_increasing",
            )
    if pictures:
        entities["snapshot"] = image("Snapshot", Subtopic.SNAPSHOT)
        entities["change_before"] = image("Before the change", Subtopic.CHANGE_BEFORE)
        entities["change_after"] = image("After the change", Subtopic.CHANGE_AFTER)
    return entities


def entity(platform: str, name: str, **options: object) -> Config:
    return {"platform": platform, "name": name, **options}


def title(name: str) -> str:
    return re.sub("[-_]+", " ", name).capitalize()


def _title_of(place: Zone | Line) -> str:
    return place.title or title(place.name)
