"""One file of the journal: a run of records from one epoch and lane, appended to, and overwritten only to erase.

Its name is `<order>-<epoch>-<first>.open` while it is written and `<order>-<epoch>-<first>-<last>.log` afterwards,
so that a start reads nothing but names, except after a crash. An emptied file stays as a tombstone for its records.
"""

import errno
import os
import re
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

ERASED = b"erased"
"""The payload that stands in for a record of a deleted event."""

_MAGIC = b"\xf5SWJ"  # lets a reader find the next entry after damage
_ENTRY = struct.Struct("<4sQII")  # magic, number, length, checksum of the number and the payload
_NAME = re.compile(r"(\d{1,15})-([a-z0-9]{1,32})-([1-9]\d{0,14})(?:\.open|-(\d{1,15})\.log)", re.ASCII)


def _checksum(number: int, payload: bytes) -> int:
    return zlib.crc32(payload, number & 0xFFFFFFFF)


def _entry(number: int, payload: bytes) -> bytes:
    return _ENTRY.pack(_MAGIC, number, len(payload), _checksum(number, payload)) + payload


@dataclass(slots=True, eq=False)
class Segment:
    path: Path
    order: int
    epoch: str
    first: int
    last: int
    size: int = 0
    _file: int | None = None
    _events: set[str | None] | None = None  # known once `erase` has read the file, so that the next need not

    @classmethod
    def create(cls, folder: Path, order: int, epoch: str, first: int) -> Self:
        path = folder / f"{order:08d}-{epoch}-{first}.open"
        file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        with suppress(OSError):
            _sync_folder(folder)
        return cls(path, order, epoch, first, first - 1, 0, file)

    @classmethod
    def find(cls, path: Path) -> Self | None:
        """The segment that an earlier run left here, or None if this is some other file."""
        if not (name := _NAME.fullmatch(path.name)):
            return None
        order, epoch, first, last = name.groups()
        segment = cls(path, int(order), epoch, int(first), int(last or 0), path.stat().st_size)
        if last is None:
            segment.last = segment.first - 1
            with suppress(OSError):  # a later start may be able to read it
                segment.last = max((number for number, _ in segment.read()), default=segment.last)
                segment.seal()
        return segment

    @property
    def deleted(self) -> bool:
        """Someone removed the file while it was being written."""
        return self._file is not None and os.fstat(self._file).st_nlink == 0

    def append(self, number: int, payload: bytes) -> None:
        assert self._file is not None
        entry, self._events = _entry(number, payload), None
        while entry:
            written = os.write(self._file, entry)
            self.size += written
            entry = entry[written:]
        self.last = number

    def sync(self) -> None:
        if self._file is not None:
            os.fsync(self._file)

    def seal(self) -> None:
        """Stop writing. If the disk refuses the new name, the next start reads the file and tries again."""
        with suppress(OSError):
            self.sync()
        if self._file is not None:
            os.close(self._file)
            self._file = None
        with suppress(OSError):
            self.path = self.path.rename(self.path.with_name(f"{self.path.stem}-{self.last}.log"))

    def read(self) -> Iterator[tuple[int, bytes]]:
        """The number and payload of every entry that is whole."""
        return ((number, payload) for _, number, payload in self._entries())

    def erase(self, event_ids: set[str], event_of: Callable[[bytes], str | None]) -> None:
        """Overwrite each record of these events with `ERASED` and zeros. In place, so it works on a full disk."""
        if self._events is not None and self._events.isdisjoint(event_ids):
            return
        entries = [(at, number, len(payload), event_of(payload)) for at, number, payload in self._entries()]
        if doomed := [entry for entry in entries if entry[-1] in event_ids]:
            with self.path.open("r+b") as file:
                for at, number, length, _ in doomed:
                    file.seek(at)
                    file.write(_entry(number, ERASED).ljust(_ENTRY.size + length, b"\0"))
                file.flush()
                os.fsync(file.fileno())
        self._events = {event for *_, event in entries} - event_ids

    def _entries(self) -> Iterator[tuple[int, int, bytes]]:
        try:
            content = self.path.read_bytes()
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EIO):
                return
            raise  # it may be readable later, so its records must not be given up for lost
        at = content.find(_MAGIC)
        while 0 <= at <= len(content) - _ENTRY.size:
            _, number, length, checksum = _ENTRY.unpack_from(content, at)
            payload = content[at + _ENTRY.size : at + _ENTRY.size + length]
            whole = length > 0 and _checksum(number, payload) == checksum and number >> 53 == 0
            if whole:
                yield at, number, payload
            at = content.find(_MAGIC, at + (_ENTRY.size + length if whole else 1))

    def empty(self) -> None:
        with suppress(FileNotFoundError):
            os.truncate(self.path, 0)
        self.size = 0


def _sync_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
