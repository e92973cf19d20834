"""The notify file: Apprise URLs, each followed by any lines that limit what it is told."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import time
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from stillwatch.errors import SettingsError
from stillwatch.protocol.labels import KINDS
from stillwatch.settings.fields import NAME_PATTERN

AlertKind = Literal["motion", "crossing", "loitering", "left", "taken", "tamper", "offline"]
DEFAULT_KINDS = frozenset({"motion", "tamper", "offline"})  # the others come with motion, so they would be told twice
LIMITS = ("cameras", "zones", "labels", "kinds", "hours")

_LIMIT = re.compile(r"([a-z]+)\s*[:=](?!//)\s*([^#]*)(?:#.*)?", re.IGNORECASE)
_HOUR = r"([01]?\d|2[0-3]|24(?![:.](?!00)))(?:[:.]([0-5]\d))?"


class Hours(NamedTuple):
    """From `start` to just before `end`, in local time. They may span midnight."""

    start: time
    end: time

    def include(self, moment: time) -> bool:
        if self.start < self.end:
            return self.start <= moment < self.end
        return moment >= self.start or moment < self.end


@dataclass(frozen=True, slots=True)
class Recipient:
    """An empty limit admits everything. Names are in lower case."""

    url: str = field(repr=False)
    cameras: Collection[str] = ()
    zones: Collection[str] = ()
    labels: Collection[str] = ()
    kinds: Collection[str] = DEFAULT_KINDS
    hours: Collection[Hours] = ()

    def wants(self, camera: str, kind: AlertKind, moment: time) -> bool:
        return (
            kind in self.kinds
            and (not self.cameras or camera.lower() in self.cameras)
            and (not self.hours or any(hours.include(moment) for hours in self.hours))
        )

    def watches(self, zones: Collection[str]) -> bool:
        return not self.zones or any(zone.lower() in self.zones for zone in zones)


def read_recipients(file: Path) -> list[Recipient]:
    try:
        lines = [line.strip() for line in file.read_text("utf-8-sig").splitlines()]
    except OSError as error:
        raise SettingsError(f"cannot read {file}: {error.strerror}; check --notify-file") from None
    except UnicodeError:
        raise SettingsError(f"{file} is not UTF-8 text; save it as that") from None
    recipients: list[Recipient] = []
    limits: dict[str, Any] = {}
    for number, line in enumerate(lines, 1):
        if limit := _LIMIT.fullmatch(line):
            try:
                if not recipients:
                    raise ValueError("a limit goes below the URL that it is for")
                name, values = _parse_limit(*limit.groups())
                limits[name] = (*limits.get(name, ()), *values)
            except ValueError as error:  # it never quotes the line, which may be a mistyped URL with its secret
                raise SettingsError(f"{file}, line {number}: {error}") from None
            recipients[-1] = replace(recipients[-1], **limits)
        elif line and not line.startswith("#"):
            recipients.append(Recipient(line))
            limits = {}
    if not recipients:
        raise SettingsError(f"{file} is empty; write an Apprise URL on each line")
    return recipients


def _parse_limit(key: str, text: str) -> tuple[str, list[str] | list[Hours]]:
    if (name := f"{key.lower().removesuffix('s')}s") not in LIMITS:
        raise ValueError(f"this is neither a URL nor one of the limits {', '.join(LIMITS)}")
    values = re.findall(r"[^\s,\[\]\"']+", re.sub(r"\s*[-\N{EN DASH}]\s*", "-", text.lower()))
    if not values:
        raise ValueError(f"list the {name} on this line, with commas between them")
    if name == "hours":
        return name, [_parse_hours(value) for value in values]
    choices = {"labels": KINDS, "kinds": get_args(AlertKind)}.get(name)
    if choices and not set(values) <= set(choices):
        raise ValueError(f"the {name} to choose from are {', '.join(choices)}")
    if not all(re.fullmatch(NAME_PATTERN, value) for value in values):
        raise ValueError(f"write the {name}' names as in the camera's settings, with commas between them")
    return name, values


def _parse_hours(text: str) -> Hours:
    if not (match := re.fullmatch(f"{_HOUR}-{_HOUR}", text)):
        raise ValueError("write hours on the 24-hour clock, such as 22:00-06:30")
    hour, minute, end_hour, end_minute = (int(part or 0) for part in match.groups())
    return Hours(time(hour % 24, minute), time(end_hour % 24, end_minute))
