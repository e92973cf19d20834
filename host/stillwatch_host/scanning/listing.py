"""The events that a scan found, on standard output."""

import json
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from stillwatch.events.types import Event
from stillwatch_host.scanning.progress import clock


@dataclass(frozen=True, slots=True)
class Finding:
    source: str
    event: Event
    clip: Path | None = None

    @classmethod
    def of(cls, source: str, event: Event) -> Self:
        """Without the tracks, which a long scan could not afford to keep."""
        return cls(source, replace(event, sightings=()))


def print_json(finding: Finding) -> None:
    event = finding.event
    line = {
        "source": finding.source,
        "number": event.number,
        "started": round(event.started, 3),
        "duration": round(event.duration, 3),
        "peak": round(event.peak, 3),
        "size": round(event.size, 5),
        "zones": event.zones,
        "boxes": [[round(edge, 4) for edge in box] for box in event.boxes],
        "part": event.part,
        "ending": event.ending,
        "clip": finding.clip and str(finding.clip),
    }
    print(json.dumps(line), flush=True)


class EventTable:
    """Printed on leaving the `with` block, also when the scan has failed or been interrupted."""

    def __init__(self, name_sources: bool) -> None:
        self._name_sources = name_sources
        self._rows: list[dict[str, str]] = []

    def add(self, finding: Finding) -> None:
        event = finding.event
        row = {
            "Video": os.fsencode(finding.source).decode(errors="replace") if self._name_sources else "",
            "Event": str(event.number),
            "Part": str(event.part) if event.part > 1 or event.ending == "continued" else "",
            "Start": clock(event.started),
            "End": clock(event.started + event.duration),
            "Length": f"{event.duration:.1f} s",
            "Size": f"{event.size:.1%}",
            "Zones": ", ".join(event.zones),
        }
        self._rows.append(row)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._rows:
            print_table(self._rows, left={"Video", "Zones"})


def print_table(rows: list[dict[str, str]], left: set[str]) -> None:
    """Empty columns are left out, and those not named in `left` are aligned right."""
    from rich import box, console, table

    names = [name for name in rows[0] if any(row[name] for row in rows)]
    grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name in names:
        grid.add_column(name, justify="left" if name in left else "right", overflow="fold", no_wrap=name not in left)
    for row in rows:
        grid.add_row(*(row[name] for name in names))
    width = None if sys.stdout.isatty() else 10_000  # a pipe gets each row on one line
    console.Console(markup=False, emoji=False, width=width).print(grid)
