"""`stillwatch export`"""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from stillwatch.errors import SettingsError, StillwatchError
from stillwatch_host.commands.options import DEFAULT_DATA, Data, explain_no_match, showing_progress, with_filter
from stillwatch_host.export.tables import write_csv, write_json_lines
from stillwatch_host.store import EventFilter, Store, StoredEvent


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"
    MP4 = "mp4"


_WRITERS = {Format.CSV: write_csv, Format.JSONL: write_json_lines}


@with_filter
def export(
    where: EventFilter,
    output: Annotated[
        str, typer.Argument(metavar="[OUTPUT]", help="A .csv, .jsonl or .mp4 file; or a folder, for an MP4 an event.")
    ] = "-",
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="If OUTPUT does not say. Standard output gets CSV.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")] = False,
    clean: Annotated[bool, typer.Option("--clean", help="Video as the camera made it, with nothing drawn in.")] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Lay every object over the background, so that a day plays in a minute.")
    ] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Write recorded events as CSV, JSON Lines, or video with the masks and boxes drawn in."""
    path = None if output == "-" else Path(output).expanduser()
    to_folder = path is not None and (path.is_dir() or output.endswith("/"))
    format = _choose_format(format, path, to_folder)
    if summary and (format is not Format.MP4 or to_folder or clean):
        raise SettingsError("--summary makes one video; name a file, such as day.mp4, and leave out --clean")
    if clean and format is not Format.MP4:
        raise SettingsError("--clean is for video; name a folder or a file, such as clip.mp4")
    if summary and where.since is None and where.until is None and where.id is None:
        where = replace(where, since=time.time() - 86_400)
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
        elif summary:
            _export_summary(store, where, path, overwrite)
        elif to_folder:
            _export_videos(store, events, path, overwrite, clean)
        elif format is Format.MP4:
            _export_video(store, events, path, overwrite, clean)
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


def _export_summary(store: Store, where: EventFilter, path: Path, overwrite: bool) -> None:
    from stillwatch_host.export.summary import write_summary

    with _atomic_output(path, overwrite) as partial, showing_progress("Summary", 1000) as advance:
        done = 0

        def report(share: float) -> None:
            nonlocal done
            advance(step := round(share * 1000) - done)
            done += step

        write_summary(store, where, partial, report)


def _export_video(store: Store, events: Iterable[StoredEvent], path: Path, overwrite: bool, clean: bool) -> None:
    from stillwatch_host.export.video import write_clean, write_video

    with _atomic_output(path, overwrite) as partial:
        if clean:
            write_clean(store, _showing_progress(_with_clips(store, events)), partial)
        else:
            write_video(store, _showing_progress(events), partial)


def _export_videos(store: Store, events: Iterable[StoredEvent], folder: Path, overwrite: bool, clean: bool) -> None:
    from stillwatch_host.export.video import write_clean, write_video

    folder.mkdir(parents=True, exist_ok=True)
    for event in _with_clips(store, events) if clean else events:
        name = f"{event.camera}_{datetime.fromtimestamp(event.started):%Y-%m-%d_%H-%M-%S}_{event.id}"
        # An unfinished event has a name of its own, or a later run would take it for done.
        unfinished = event.ending is None or event.clip_state == "partial"
        file = folder / f"{name}{'.clean' * clean}{'.unfinished' * unfinished}.mp4"
        if overwrite or not file.exists():  # so that a second run adds only what is new
            with _atomic_output(file, overwrite) as partial:
                (write_clean if clean else write_video)(store, [event], partial)


def _with_clips(store: Store, events: Iterable[StoredEvent]) -> Iterator[StoredEvent]:
    for event in events:
        if store.pictures.clip(event):
            yield event
        else:
            print(f"Event {event.id} has no clip, so it is left out.", file=sys.stderr)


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
