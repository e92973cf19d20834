"""The settings file that `install` writes: what was chosen, and the most wanted of the rest as comments."""

from collections.abc import Iterator

import yaml

from stillwatch.settings.schema import Settings

_HEADING = """\
# Stillwatch's camera. A line that is commented out shows the default or an example; docs/settings.md has them all.
# After a change: sudo systemctl restart {service} && sudo stillwatch-edge doctor
"""
_BROKER = "The MQTT broker. For Stillwatch's own, paste what `stillwatch pair` prints instead"
_EXAMPLES = {
    "name": "porch",
    "broker": {"url": "mqtt://homeassistant.local:1883", "username": "porch", "password": "correct horse"},
    "controls": {"ExposureValue": 0.5},
    "zones": [{"name": "drive", "points": [[0.2, 0.4], [1, 0.4], [1, 1], [0, 1]]}],
    "privacy": [[[0.7, 0], [1, 0], [1, 0.3], [0.7, 0.3]]],
}
SHOWN = (
    *("name", "broker", "source", "device", "width", "rate", "night_rate", "rotation", "flip", "controls"),
    *("sensitivity", "least_size", "quiet_time", "zones", "privacy", "pictures", "clips", "home_assistant"),
)


def commented_settings(chosen: dict[str, object], service: str = "stillwatch-edge") -> str:
    return "\n".join([_HEADING.format(service=service), *_paragraphs(chosen)])


def _paragraphs(chosen: dict[str, object]) -> Iterator[str]:
    for name in dict.fromkeys([*SHOWN, *chosen]):
        field = Settings.model_fields[name]
        value = chosen.get(name, _EXAMPLES.get(name, field.default))
        style = None if isinstance(value, list) else False  # corners read best as [x, y]
        lines = yaml.safe_dump({name: value}, default_flow_style=style, sort_keys=False, width=1000).splitlines()
        mark = "" if name in chosen else "#"
        yield f"# {field.description or _BROKER}\n" + "".join(f"{mark}{line}\n" for line in lines)
