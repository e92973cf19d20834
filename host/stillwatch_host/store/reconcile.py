"""Reconciling the clips with a database that may have been restored or started afresh. It deletes nothing."""

import logging
import os
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from sqlalchemy import bindparam, delete, insert, or_, select, update

from stillwatch_host.quantities import format_size
from stillwatch_host.store.clips import FOLDER_NAME, clip_name
from stillwatch_host.store.database import Database
from stillwatch_host.store.schema import RUN_TIME, events, stray_files

log = logging.getLogger(__name__)

_BATCH = 500
_ADD_STRAY = insert(stray_files).prefix_with("OR IGNORE").values(found=RUN_TIME)
_CHANGE = update(events).where(events.c.key == bindparam("event"))


def reconcile(database: Database, stopping: Callable[[], bool]) -> None:
    """Note which events lack their files, and which files lack their events. Safe while recording."""
    _check_events(database, stopping)
    _check_files(database, stopping)


def _check_events(database: Database, stopping: Callable[[], bool]) -> None:
    with_file = or_(events.c.clip_bytes > 0, events.c.clip_state == "missing")
    query = select(*events.c["key", "id", "clip_state", "clip_bytes", "clip_total"]).where(with_file)
    last = missing = 0
    while not stopping():
        with database.reading() as connection:
            rows = connection.execute(query.where(events.c.key > last).order_by(events.c.key).limit(_BATCH)).all()
        if not rows:
            break
        last = rows[-1].key
        if suspect := [row.key for row in rows if _size(database.folder / clip_name(row.id)) != row.clip_bytes]:
            with database.writing() as connection:  # in which no file changes
                for row in connection.execute(query.where(events.c.key.in_(suspect))).all():
                    size = _size(database.folder / clip_name(row.id))
                    if size < row.clip_bytes or (size and row.clip_state == "missing"):
                        state = "missing" if not size else "whole" if size == row.clip_total else "partial"
                        connection.execute(_CHANGE, {"event": row.key, "clip_state": state, "clip_bytes": size})
                        missing += size < row.clip_bytes
    if missing:
        log.warning("%d clips are missing from %s, or cut short.", missing, database.folder / FOLDER_NAME)


def _check_files(database: Database, stopping: Callable[[], bool]) -> None:
    with database.reading() as connection:
        known = connection.scalars(select(stray_files.c.name))
        gone = [{"gone": name} for name in known if not (database.folder / name).exists()]
    if gone:
        with database.writing() as connection:
            connection.execute(delete(stray_files).where(stray_files.c.name == bindparam("gone")), gone)

    names, count, size = clip_files(database.folder), 0, 0
    while (batch := list(islice(names, _BATCH))) and not stopping():
        owners = select(events.c.id).where(
            events.c.id.in_([Path(name).stem for name in batch]), events.c.clip_bytes > 0
        )
        with database.writing() as connection:
            owned = set(map(clip_name, connection.scalars(owners)))
            connection.execute(delete(stray_files).where(stray_files.c.name.in_(owned)))
            for name in set(batch) - owned:
                length = _size(database.folder / name)
                if connection.execute(_ADD_STRAY, {"name": name, "bytes": length}).rowcount:
                    count, size = count + 1, size + length
    if count:
        log.warning(
            "%d clips (%s) in %s belong to no event. They count towards the limits, and go first when space is short.",
            *(count, format_size(size), database.folder / FOLDER_NAME),
        )


def clip_files(folder: Path) -> Iterator[str]:
    """The path within the data folder of each file that is named as this or an earlier release names clips."""
    for subfolder in (folder / FOLDER_NAME).glob("*/"):
        if subfolder.is_dir() and set(subfolder.name) <= set("0123456789abcdef"):
            with os.scandir(subfolder) as entries:
                yield from (f"{FOLDER_NAME}/{subfolder.name}/{it.name}" for it in entries if it.name.endswith(".mp4"))


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
