"""The options that several commands share."""

import os
from datetime import datetime
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillwatch.errors import SettingsError
from stillwatch_host.quantities import parse_duration, parse_size, parse_time

if TYPE_CHECKING:
    from stillwatch_host.store import EventFilter, Store

DEFAULT_DATA = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share", "stillwatch").expanduser()
Data = Annotated[
    Path,
    typer.Option(
        metavar="DIR",
        envvar="STILLWATCH_DATA",
        parser=lambda text: Path(text).expanduser(),
        help="The folder that holds the recordings.",
    ),
]
Keep = Annotated[
    str | None,
    typer.Option(
        metavar="DURATION",
        help="Delete events older than this, or 'forever'. The folder remembers it; at first 30d.",
        rich_help_panel="Storage",
    ),
]
KeepSize = Annotated[
    str | None,
    typer.Option(
        metavar="SIZE",
        help="Make room beyond this, or 'unlimited'. The folder remembers it; at first 10GB.",
        rich_help_panel="Storage",
    ),
]


def limit_changes(keep: Keep, keep_size: KeepSize) -> dict[str, Any]:
    """The fields of `Limits` that these options set."""
    changes: dict[str, Any] = {}
    for field, option, text, parse in [
        ("age", "--keep", keep, partial(parse_duration, may_be_months=True)),
        ("size", "--keep-size", keep_size, parse_size),
    ]:
        if text is not None:
            changes[field] = None if text.strip().lower() in ("forever", "unlimited") else parse(text)
            if changes[field] == 0:
                raise SettingsError(f"{option} {text} would delete everything; for no limit, write 'unlimited'")
    return changes


class Kinds(StrEnum):
    MOTION = "motion"
    LIGHT = "light"
    COVERED = "covered"
    BLINDED = "blinded"
    TURNED = "turned"
    ALL = "all"


class Marks(StrEnum):
    REAL = "real"
    FALSE = "false"
    UNMARKED = "unmarked"


_PANEL = "Which events"
Camera = Annotated[str | None, typer.Option(metavar="NAME", help="From this camera.", rich_help_panel=_PANEL)]
Zone = Annotated[str | None, typer.Option(metavar="NAME", help="That entered this zone.", rich_help_panel=_PANEL)]
Id = Annotated[str | None, typer.Option("--id", metavar="ID", help="Just this one.", rich_help_panel=_PANEL)]
Since = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Such as 2h, yesterday, 18:30 or 2030-05-17.", rich_help_panel=_PANEL),
]
Until = Annotated[
    str | None, typer.Option(metavar="TIME", help="The same; a day includes all of it.", rich_help_panel=_PANEL)
]
Kind = Annotated[Kinds, typer.Option(case_sensitive=False, help="Motion, or a notice.", rich_help_panel=_PANEL)]
Mark = Annotated[
    Marks | None, typer.Option(case_sensitive=False, help="As marked in the dashboard.", rich_help_panel=_PANEL)
]
Starred = Annotated[bool, typer.Option("--starred", help="With a star.", rich_help_panel=_PANEL)]


def event_filter(
    camera: Camera, zone: Zone, id: Id, since: Since, until: Until, kind: Kind, mark: Mark, starred: Starred
) -> "EventFilter":
    from stillwatch_host.store import EventFilter

    now = datetime.now()
    start = None if since is None else parse_time(since, now)
    end = None if until is None else parse_time(until, now, whole_day=True)
    if start is not None and end is not None and start >= end:
        raise SettingsError(f"--since {since} is not before --until {until}; swap them")
    return EventFilter(
        camera=camera and camera.strip().lower(),
        zone=zone and zone.strip().lower(),
        id=id and id.strip(),
        since=start,
        until=end,
        kind=None if kind is Kinds.ALL or id else kind.value,
        mark=mark.value if mark else None,
        starred=starred or None,
    )


def explain_no_match(store: "Store", where: "EventFilter") -> str:
    names = [camera.name for camera in store.cameras.all()]
    if names and where.camera not in (None, *names):
        return f"No events match. The cameras are: {', '.join(names)}."
    return "No events match."
