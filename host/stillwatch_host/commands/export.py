"""`stillwatch export`"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from stillwatch.errors import SettingsError, StillwatchError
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
from stillwatch_host.export.tables import write_csv, write_json_lines
from stillwatch_host.store import Store, StoredEvent


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"
    MP4 = "mp4"


_WRITERS = {Format.CSV: write_csv, Format.JSONL: write_json_lines}


def export(
    output: Annotated[
        str, typer.Argument(metavar="[OUTPUT]", help="A .csv, .jsonl or .mp4 file; or a folder, for an MP4 an event.")
    ] = "-",
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="If OUTPUT does not say. Standard output gets CSV.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")] = False,
    data: Data = DEFAULT_DATA,
    camera: Camera = None,
    zone: Zone = None,
    id: Id = None,
    since: Since = None,
    until: Until = None,
    kind: Kind = Kinds.MOTION,
    mark: Mark = None,
    starred: Starred = False,
) -> None:
    """Write recorded events as CSV, JSON Lines, or video with the masks and boxes drawn in."""
    where = event_filter(camera, zone, id, since, until, kind, mark, starred)
    path = None if output == "-" else Path(output).expanduser()
    to_folder = path is not None and (path.is_dir() or output.endswith("/"))
    format = _choose_format(format, path, to_folder)
    if format is Format.MP4 and where.kind is None:
        where = replace(where, kind="motion")
    with Store(data) as store:
        if store.events.nth_newest(where, 0) is None:
            print(explain_no_match(store, where), file=sys.stderr)
            if format is Format.MP4:
                raise typer.Exit(1)
        events = store.events.each(where)
        if path is None:
            _WRITERS[format](events, sys.stdout)
        elif format is Format.MP4:
            _export_video(store, events, path, to_folder, overwrite)
        else:
            with _atomic_output(path, overwrite) as partial, partial.open("w", newline="") as file:
                _WRITERS[format](events, file)


def _choose_format(format: Format | None, path: Path | None, to_folder: bool) -> Format:
    if path is None:
        if format is Format.MP4:
            raise SettingsError("a video cannot go to standard output; name a file, such as events.mp4")
        return format or Format.CSV
    if to_folder:
        if format not in (None, Format.MP4):
            raise SettingsError(f"{path} is a folder; name a file, such as events.{format}")
        return Format.MP4
    try:
        return format or Format(path.suffix[1:].lower())
    except ValueError:
        raise SettingsError(f"cannot tell a format from {path}; end it in .csv, .jsonl or .mp4") from None


def _export_video(store: Store, events: Iterable[StoredEvent], path: Path, to_folder: bool, overwrite: bool) -> None:
    from stillwatch_host.export.video import write_video

    if not to_folder:
        with _atomic_output(path, overwrite) as partial:
            write_video(store, _showing_progress(events), partial)
        return
    path.mkdir(parents=True, exist_ok=True)
    for event in events:
        file = path / f"{event.camera}_{datetime.fromtimestamp(event.started):%Y-%m-%d_%H-%M-%S}_{event.id}.mp4"
        if overwrite or not file.exists():  # so that a second run adds only what is new
            with _atomic_output(file, overwrite) as partial:
                write_video(store, [event], partial)


def _showing_progress(events: Iterable[StoredEvent]) -> Iterator[StoredEvent]:
    with typer.progressbar(
        events, label="Events", show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        yield from bar


@contextmanager
def _atomic_output(path: Path, overwrite: bool) -> Iterator[Path]:
    """Gives a path to write to. The file gets its real name only once it is complete."""
    if path.exists() and not path.is_file():
        raise SettingsError(f"{path} is not an ordinary file; leave OUTPUT out to write to standard output")
    if path.exists() and not overwrite:
        raise StillwatchError(f"{path} exists; choose another name, or add --overwrite")
    if not path.parent.is_dir():
        raise SettingsError(f"there is no folder {path.parent}; make it first")
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.touch()
    except OSError as error:
        raise SettingsError(f"cannot write in {path.parent}: {error.strerror}; choose another folder") from None
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    print(f"Wrote {path}", file=sys.stderr)
