"""Joining a clip's pieces into its file."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from stillwatch.errors import MessageError, StorageError
from stillwatch.protocol.records import ClipHeader
from stillwatch_host.store.schema import clip_pieces, events

_ADD = insert(clip_pieces).prefix_with("OR REPLACE")
_BYTES_SO_FAR = select(func.sum(func.length(clip_pieces.c.data))).where(clip_pieces.c.event == bindparam("event"))


def add_piece(connection: Connection, key: int, header: ClipHeader, piece: bytes, path: Path) -> bool:
    """Whether this piece completed the clip. Raises MessageError, and drops the pieces, if the whole is wrong.

    Pieces wait in the database, where they commit together with their receipts.
    """
    connection.execute(_ADD, {"event": key, "position": header.position, "data": piece})
    if connection.execute(_BYTES_SO_FAR, {"event": key}).scalar_one() < header.total:
        return False
    partial = path.with_name("partial")  # one name, so that what a crash leaves is overwritten by the next clip
    try:
        sound = _join(connection, key, partial) == header.sha256
        if sound:
            partial.replace(path)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}; check that disk's space and access") from error
    finally:
        with suppress(OSError):
            partial.unlink()
    connection.execute(delete(clip_pieces).where(clip_pieces.c.event == key))
    if not sound:
        raise MessageError("the clip is not an MP4 file that matches its checksum")
    connection.execute(update(events).filter_by(key=key).values(clip_start=header.offset, clip_bytes=header.total))
    return True


def _join(connection: Connection, key: int, path: Path) -> str | None:
    """The file's SHA-256, if it begins as an MP4 does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pieces = select(clip_pieces.c.data).where(clip_pieces.c.event == key).order_by(clip_pieces.c.position)
    with open(path, "w+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.writelines(connection.scalars(pieces))
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        if file.read(8)[4:] != b"ftyp":
            return None
        file.seek(0)
        return hashlib.file_digest(file, "sha256").hexdigest()
