"""Events as CSV and JSON Lines."""

import csv
import json
from collections.abc import Iterable
from datetime import datetime
from typing import TextIO

from stillwatch_host.store import StoredEvent

_COLUMNS = (
    "id",
    "camera",
    "kind",
    "started",
    "local_time",
    "duration",
    "zones",
    "size",
    "part",
    "ending",
    "mark",
    "starred",
    "objects",
    "labels",
    "crossings",
    "changes",
    "loitering",
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_json_lines(events: Iterable[StoredEvent], file: TextIO) -> None:
    file.writelines(json.dumps(event.as_json()) + "\n" for event in events)


def write_csv(events: Iterable[StoredEvent], file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(_COLUMNS)
    for event in events:
        row = event.as_json()
        # Spreadsheets read this form as a time, but not one with a zone.
        row["local_time"] = datetime.fromtimestamp(event.started).isoformat(" ", "seconds")
        row["objects"] = len(event.objects)
        row["crossings"] = [f"{crossing.line}:{crossing.direction}" for crossing in event.crossings]
        row["changes"] = [change.kind for change in event.changes]
        row |= {name: " ".join(row[name]) for name in ("zones", "labels", "crossings", "changes", "loitering")}
        writer.writerow([_escape_formula(row[column]) for column in _COLUMNS])


def _escape_formula(cell: object) -> object:
    """Text that a spreadsheet would run as a formula is quoted."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
