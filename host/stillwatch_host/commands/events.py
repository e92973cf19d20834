"""`stillwatch events`. To start quickly, it imports neither the protocol's models nor NumPy."""

import sys
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from itertools import chain, islice
from typing import Annotated

import typer

from stillwatch_host.commands.options import (
    DEFAULT_DATA,
    Camera,
    Data,
    Id,
    Kind,
    Kinds,
    Mark,
    Since,
    Starred,
    Until,
    Zone,
    event_filter,
    explain_no_match,
)
from stillwatch_host.export.tables import write_json_lines
from stillwatch_host.store import Store, StoredEvent

TABLE_ROWS = 50
_HEADINGS = ("Started", "Camera", "Kind", "Length", "Size", "Zones", "Notes", "Id")
_NUMBERS = {"Length", "Size"}


def events(
    data: Data = DEFAULT_DATA,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON an event.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help=f"Only the newest N; 0 for all. A table has {TABLE_ROWS}, JSON all."),
    ] = None,
    camera: Camera = None,
    zone: Zone = None,
    id: Id = None,
    since: Since = None,
    until: Until = None,
    kind: Kind = Kinds.MOTION,
    mark: Mark = None,
    starred: Starred = False,
) -> None:
    """List recorded events, oldest first."""
    where = event_filter(camera, zone, id, since, until, kind, mark, starred)
    if limit is None:
        limit = 0 if as_json else TABLE_ROWS
    with Store(data) as store:
        skipped = store.events.nth_newest(where, limit) if limit else None
        found = store.events.each(where, after=skipped)
        if (first := next(found, None)) is None:
            print(explain_no_match(store, where), file=sys.stderr)
        elif as_json:
            write_json_lines(chain([first], found), sys.stdout)
        else:
            _print_table(chain([first], found))
            if skipped:
                print(f"These are the newest {limit}; --limit 0 lists them all.", file=sys.stderr)
        _report_losses(store, where.camera, where.since or 0)


def _print_table(found: Iterable[StoredEvent]) -> None:
    """The first rows set the widths, so that a long table streams."""
    rows = map(_cells, found)
    first = [_HEADINGS, *islice(rows, 1000)]
    widths = [max(map(len, column)) for column in zip(*first, strict=True)]
    layout = "  ".join(
        f"{{:{'>' if name in _NUMBERS else '<'}{width}}}" for name, width in zip(_HEADINGS, widths, strict=True)
    )
    sys.stdout.writelines(layout.format(*row).rstrip() + "\n" for row in chain(first, rows))


def _cells(event: StoredEvent) -> tuple[str, ...]:
    notes = {
        "open": event.ending is None,
        "interrupted": event.ending == "interrupted",
        f"part {event.part}": event.part > 1,
        "clip": event.clip_start is not None,
        "starred": event.starred,
        str(event.mark): event.mark is not None,
    }
    motion = event.kind == "motion"
    return (
        datetime.fromtimestamp(event.started).isoformat(" ", "seconds"),
        event.camera,
        event.kind,
        f"{event.duration:.1f} s" if motion else "",
        f"{event.size:.1%}" if motion else "",
        ", ".join(event.zones),
        ", ".join(note for note, applies in notes.items() if applies),
        event.id,
    )


def _report_losses(store: Store, camera: str | None, since: float) -> None:
    lost = Counter[str]()
    for loss in store.cameras.losses():
        if loss.lane == "events" and camera in (None, loss.camera) and loss.time >= since:
            lost[loss.camera] += loss.records
    for name, records in sorted(lost.items()):
        print(f"Events may be missing: {records} of {name}'s records were lost before they came.", file=sys.stderr)
