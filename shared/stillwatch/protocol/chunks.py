"""A record that is too large for one MQTT message travels in chunks.

Like a record, a chunk is one line of JSON, a newline and a body. The bodies, in order, are the record.
"""

from hashlib import blake2b
from typing import Literal

from pydantic import Field

from stillwatch.errors import MessageError
from stillwatch.protocol.records import RECORD_LIMIT
from stillwatch.protocol.wire import MAX_PAYLOAD, Count, Message, Token
from stillwatch.system.units import KIB, MIB

CHUNK_SIZE = 64 * KIB
MAX_PARTIAL, MAX_PARTIAL_BYTES = 4_000, 64 * MIB  # of all senders together
_SIGNATURE = b'{"v":1,"kind":"chunk"'


class ChunkHeader(Message):
    kind: Literal["chunk"] = "chunk"
    digest: Token
    """Of the whole record. It tells apart the chunks of records that are sent at the same time."""
    position: Count
    total: int = Field(ge=1, le=RECORD_LIMIT)


def split(record: bytes) -> list[bytes]:
    """The messages that carry an encoded record: the record itself, if it fits."""
    if len(record) <= MAX_PAYLOAD:
        return [record]
    digest, total = _digest(record), len(record)
    return [
        b"%b\n%b" % (ChunkHeader(digest=digest, position=at, total=total).encode(), record[at : at + CHUNK_SIZE])
        for at in range(0, total, CHUNK_SIZE)
    ]


class Reassembler:
    """Joins chunks that come in order. A record that misses one is dropped, and gap repair asks for it again."""

    def __init__(self) -> None:
        self._partial: dict[tuple[str, str], bytearray] = {}  # least recently extended first
        self._bytes = 0

    def add(self, topic: str, payload: bytes) -> bytes | None:
        """The encoded record that this message is or completes. Raises MessageError."""
        if not payload.startswith(_SIGNATURE):
            return payload
        line, _, body = payload.partition(b"\n")
        header = ChunkHeader.decode(line)
        key = topic, header.digest
        record = self._take(key)
        if header.position > len(record):
            return None
        record[header.position :] = body
        if len(record) >= header.total:
            if _digest(record) != header.digest:
                raise MessageError("the chunks do not match their record's digest")
            return bytes(record)
        self._partial[key] = record
        self._bytes += len(record)
        while len(self._partial) > MAX_PARTIAL or self._bytes > MAX_PARTIAL_BYTES:
            self._take(next(iter(self._partial)))
        return None

    def _take(self, key: tuple[str, str]) -> bytearray:
        record = self._partial.pop(key, bytearray())
        self._bytes -= len(record)
        return record


def _digest(record: bytes | bytearray) -> str:
    return blake2b(record, digest_size=8).hexdigest()
