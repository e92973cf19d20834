"""The options that several commands share."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from enum import StrEnum
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillwatch.errors import SettingsError
from stillwatch_host.quantities import parse_duration, parse_region, parse_size, parse_time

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
    if keep is not None:
        changes["age"] = _limit("--keep", keep, partial(parse_duration, may_be_months=True))
    if keep_size is not None:
        changes["size"] = _limit("--keep-size", keep_size, parse_size)
    return changes


def _limit(option: str, text: str, parse: Callable[[str], float]) -> float | None:
    if text.strip().lower() in ("forever", "unlimited"):
        return None
    if not (limit := parse(text)):
        raise SettingsError(f"{option} {text} would delete everything; for no limit, write 'unlimited'")
    return limit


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


class Directions(StrEnum):
    IN = "in"
    OUT = "out"


class Changes(StrEnum):
    LEFT = "left"
    TAKEN = "taken"
    ANY = "any"


class Labels(StrEnum):
    PERSON = "person"
    VEHICLE = "vehicle"
    ANIMAL = "animal"
    UNKNOWN = "unknown"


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
Line = Annotated[str | None, typer.Option(metavar="NAME", help="That crossed this line.", rich_help_panel=_PANEL)]
Direction = Annotated[
    Directions | None, typer.Option(case_sensitive=False, help="That crossed a line this way.", rich_help_panel=_PANEL)
]
Change = Annotated[
    Changes | None, typer.Option(case_sensitive=False, help="With something left or taken.", rich_help_panel=_PANEL)
]
Loitering = Annotated[bool, typer.Option("--loitering", help="In which something loitered.", rich_help_panel=_PANEL)]
Label = Annotated[
    Labels | None, typer.Option(case_sensitive=False, help="With an object of this kind.", rich_help_panel=_PANEL)
]
Region = Annotated[
    str | None,
    typer.Option(
        metavar="CORNERS",
        help="That touched this place, such as '0,0.5 0.3,1' for a rectangle.",
        rich_help_panel=_PANEL,
    ),
]


def event_filter(
    camera: Camera = None,
    zone: Zone = None,
    id: Id = None,
    since: Since = None,
    until: Until = None,
    kind: Kind = Kinds.MOTION,
    mark: Mark = None,
    starred: Starred = False,
    line: Line = None,
    direction: Direction = None,
    change: Change = None,
    loitering: Loitering = False,
    label: Label = None,
    region: Region = None,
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
        line=line and line.strip().lower(),
        direction=direction.value if direction else None,
        change=change.value if change else None,
        loitering=loitering or None,
        label=label.value if label else None,
        region=None if region is None else parse_region(region),
    )


def with_filter(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `event_filter`, in place of its parameter `where`."""
    filters = inspect.signature(event_filter).parameters
    own = [each for name, each in inspect.signature(command).parameters.items() if name != "where"]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *filters.values())]

    @wraps(command)
    def filtered(**options: Any) -> None:
        where = event_filter(**{name: options.pop(name) for name in filters})
        command(where=where, **options)

    filtered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    filtered.__annotations__ = {each.name: each.annotation for each in parameters}
    return filtered


@contextmanager
def showing_progress(label: str, length: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal. Gives a function that advances it."""
    with typer.progressbar(length=length, label=label, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield bar.update


def explain_no_match(store: "Store", where: "EventFilter") -> str:
    names = sorted({*(camera.name for camera in store.cameras.all()), *store.activity.names()})
    if names and where.camera not in (None, *names):
        return f"No events match. The cameras are: {', '.join(names)}."
    return "No events match."
