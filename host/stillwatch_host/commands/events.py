"""`stillwatch events`. To start quickly, it imports neither the protocol's models nor NumPy."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Annotated

import typer

from stillwatch_host.commands.options import DEFAULT_DATA, Data, explain_no_match, with_filter
from stillwatch_host.export.tables import write_json_lines
from stillwatch_host.store import EventFilter, Store, StoredEvent

TABLE_ROWS = 50
_HEADINGS = ("Started", "Camera", "Kind", "Length", "Size", "Zones", "Notes", "Id")
_NUMBERS = {"Length", "Size", "Crossings"}
_LOSSES = {"events": "Events", "snapshots": "Pictures", "clips": "Clips"}


@with_filter
def events(
    where: EventFilter,
    data: Data = DEFAULT_DATA,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON an event.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help=f"Only the newest N; 0 for all. A table has {TABLE_ROWS}, JSON all."),
    ] = None,
    counts: Annotated[bool, typer.Option("--counts", help="Count their crossings of each line instead.")] = False,
) -> None:
    """List recorded events, oldest first."""
    if limit is None:
        limit = 0 if as_json else TABLE_ROWS
    with Store(data) as store:
        skipped = store.events.nth_newest(where, limit) if limit else None
        found = store.events.each(where, after=skipped)
        if counts:
            _print_counts(store, where, as_json)
        elif (first := next(found, None)) is None:
            print(explain_no_match(store, where), file=sys.stderr)
        elif as_json:
            write_json_lines(chain([first], found), sys.stdout)
        else:
            _print_table(_HEADINGS, map(_cells, chain([first], found)))
            if skipped:
                print(f"These are the newest {limit}; --limit 0 lists them all.", file=sys.stderr)
        _report_losses(store, where.camera, where.since or 0)


def _print_counts(store: Store, where: EventFilter, as_json: bool) -> None:
    if not (counts := store.activity.crossings(where)):
        print("No crossings match.", file=sys.stderr)
    elif as_json:
        sys.stdout.writelines(json.dumps(count._asdict()) + "\n" for count in counts)
    else:
        _print_table(("Camera", "Line", "Direction", "Crossings"), (list(map(str, count)) for count in counts))


def _print_table(headings: Sequence[str], rows: Iterator[Sequence[str]]) -> None:
    """The first rows set the widths, so that a long table streams."""
    first = [headings, *islice(rows, 1000)]
    widths = [max(map(len, column)) for column in zip(*first, strict=True)]
    layout = "  ".join(
        f"{{:{'>' if name in _NUMBERS else '<'}{width}}}" for name, width in zip(headings, widths, strict=True)
    )
    sys.stdout.writelines(layout.format(*row).rstrip() + "\n" for row in chain(first, rows))


def _cells(event: StoredEvent) -> tuple[str, ...]:
    notes = {
        "open": event.ending is None,
        "interrupted": event.ending == "interrupted",
        f"part {event.part}": event.part > 1,
        "clip": event.clip_state == "whole",
        f"clip {event.clip_state}": event.clip_state not in (None, "whole"),
        **dict.fromkeys(event.labels, True),
        **{f"{crossing.line} {crossing.direction}": True for crossing in event.crossings},
        **{change.kind: True for change in event.changes},
        "loitering": bool(event.loitering),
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
    lost = Counter[tuple[str, str]]()
    for loss in store.cameras.losses():
        if camera in (None, loss.camera) and loss.time >= since:
            lost[loss.camera, loss.lane] += loss.records
    for (name, lane), records in sorted(lost.items()):
        print(
            f"{_LOSSES[lane]} may be missing: {records} of {name}'s records were lost before they came.",
            file=sys.stderr,
        )
