"""Clip files: their names, and how they grow as pieces arrive.

A clip's file only ever holds a prefix that plays. Other pieces wait in the database, where they commit together with
their receipts, until the prefix reaches a piece that ends a fragment or the clip.
"""

import hashlib
import os
import zlib
from contextlib import suppress
from io import BufferedRandom
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from stillwatch.errors import MessageError, StorageError
from stillwatch_host.store.schema import clip_pieces, events, stray_files

if TYPE_CHECKING:
    from stillwatch.protocol.records import ClipHeader

FOLDER_NAME = "clips"
ClipState = Literal["partial", "whole", "deleted", "missing"]
"""Its beginning plays; all of it does; it was deleted for space; its file is not in the folder."""

_OF_EVENT = clip_pieces.c.event == bindparam("event")
_BEFORE_END = clip_pieces.c.position < bindparam("end")
_LENGTH = func.length(clip_pieces.c.data)
_WAITING = (
    select(
        clip_pieces.c.playable,
        (clip_pieces.c.position + _LENGTH).label("end"),
        func.sum(_LENGTH).over(order_by=clip_pieces.c.position).label("so_far"),
    )
    .where(_OF_EVENT)
    .subquery()
)
_PLAYABLE_END = select(func.max(_WAITING.c.end)).where(
    _WAITING.c.end == _WAITING.c.so_far + bindparam("written"),  # no piece is missing before it
    _WAITING.c.playable | (_WAITING.c.end == bindparam("total")),
)
_ADD = insert(clip_pieces).prefix_with("OR REPLACE")
_READ = select(clip_pieces.c.data).where(_OF_EVENT, _BEFORE_END).order_by(clip_pieces.c.position)
_DROP = delete(clip_pieces).where(_OF_EVENT, _BEFORE_END)
_CHANGE = update(events).where(events.c.key == bindparam("event"))


def clip_name(id: str) -> str:
    """The path of an event's clip within the data folder. An id is safe in a file name, and unique for ever."""
    return f"{FOLDER_NAME}/{zlib.crc32(id.encode()) % 256:02x}/{id}.mp4"


def remove_file(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"cannot delete {path}: {error.strerror}; make its folder writable") from error


def add_piece(connection: Connection, folder: Path, event: Any, header: "ClipHeader", piece: bytes) -> bool:
    """Whether more of the clip now plays. Raises MessageError, and drops the waiting pieces, if they are wrong."""
    if event.clip_state not in (None, "partial") or header.position < event.clip_bytes:
        return False
    row, name = {"event": event.key}, clip_name(event.id)
    if piece:  # an empty one only gives the total
        connection.execute(_ADD, row | {"position": header.position, "playable": header.playable, "data": piece})
    total, sha256 = event.clip_total or header.total, event.clip_sha256 or header.sha256
    if total != event.clip_total:
        connection.execute(_CHANGE, row | {"clip_total": total, "clip_sha256": sha256})
    end = connection.scalar(_PLAYABLE_END, row | {"written": event.clip_bytes, "total": total}) or event.clip_bytes
    if end == event.clip_bytes != total:
        return False

    try:
        with _open(folder / name) as file:
            file.seek(event.clip_bytes)  # what lies beyond was written by a transaction that never committed
            file.writelines(connection.scalars(_READ, row | {"end": end}))
            sound = _is_sound(file, end, sha256 if end == total else None)
            file.truncate(end if sound else event.clip_bytes)
            os.fsync(file.fileno())
    except OSError as error:
        with suppress(OSError):
            os.truncate(folder / name, event.clip_bytes)  # a full disk gets its space back
        raise StorageError(
            f"cannot write {folder / name}: {error.strerror}; check that disk's space and access"
        ) from error
    connection.execute(_DROP, row | {"end": end})
    if not event.clip_bytes:
        connection.execute(delete(stray_files).filter_by(name=name))
        if not sound:
            remove_file(folder / name)
    if not sound:
        raise MessageError("the clip is not an MP4 file that matches its checksum")
    state = "whole" if end == total else "partial"
    connection.execute(_CHANGE, row | {"clip_start": header.offset, "clip_bytes": end, "clip_state": state})
    return True


def _open(path: Path) -> BufferedRandom:
    path.parent.mkdir(parents=True, exist_ok=True)
    return os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b")


def _is_sound(file: BufferedRandom, length: int, sha256: str | None) -> bool:
    file.truncate(length)
    file.seek(0)
    if file.read(8)[4:] != b"ftyp":
        return False
    file.seek(0)
    return sha256 is None or hashlib.file_digest(file, "sha256").hexdigest() == sha256
