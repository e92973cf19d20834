"""The events that a scan found, on standard output."""

import json
import os
import sys
from collections import Counter
from typing import Self

from stillwatch_host.scanning.outcomes import Finding, Outcome, Verdict
from stillwatch_host.scanning.progress import clock, tell


def print_json(finding: Finding) -> None:
    event = finding.event
    line = {
        "source": finding.source,
        "number": event.number,
        "started": round(event.started, 3),
        "time": finding.time and finding.time.isoformat(timespec="milliseconds"),
        "duration": round(event.duration, 3),
        "peak": round(event.peak, 3),
        "size": round(event.size, 5),
        "zones": event.zones,
        "boxes": [[round(edge, 4) for edge in box] for box in event.boxes],
        "part": event.part,
        "ending": event.ending,
        **finding.details,
        "labels": finding.labels,
        "clip": finding.clip and str(finding.clip),
    }
    print(json.dumps(line), flush=True)


def tell_outcome(outcome: Outcome) -> None:
    """Its warnings and its summary, on standard error."""
    for warning in outcome.warnings:
        tell(f"warning: {warning}")
    if outcome.verdict is not Verdict.OTHER:
        tell(f"error: {outcome.summary}" if outcome.verdict is Verdict.UNREADABLE else outcome.summary)


def printable_name(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return os.fsencode(name).decode(errors="replace")


def describe_time(finding: Finding) -> str:
    """As the source states it, with its time zone if it has one."""
    return f"{finding.time:%Y-%m-%d %H:%M:%S %Z}".strip() if finding.time else ""


def describe_totals(outcomes: list[Outcome]) -> str:
    files: Counter[Verdict] = Counter()
    for outcome in outcomes:
        files[outcome.verdict] += max(len(outcome.files), 1)
    parts = ", ".join(f"{files[verdict]:,} {verdict.value}" for verdict in Verdict if files[verdict])
    return f"{files.total():,} {'file' if files.total() == 1 else 'files'}: {parts}"


class EventTable:
    """Printed on leaving the `with` block, also when the scan has failed or been interrupted."""

    def __init__(self, name_sources: bool) -> None:
        self._name_sources = name_sources
        self._rows: list[dict[str, str]] = []

    def add(self, finding: Finding) -> None:
        event = finding.event
        row = {
            "Video": printable_name(finding.source) if self._name_sources else "",
            "Event": str(event.number),
            "Part": str(event.part) if event.part > 1 or event.ending == "continued" else "",
            "Recorded": describe_time(finding),
            "Start": clock(event.started),
            "End": clock(event.started + event.duration),
            "Length": f"{event.duration:.1f} s",
            "Size": f"{event.size:.1%}",
            "Zones": ", ".join(event.zones),
            "Labels": ", ".join(finding.labels),
        }
        self._rows.append(row)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._rows:
            print_table(self._rows, left={"Video", "Zones", "Labels"})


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
