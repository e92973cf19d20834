"""Records: what the journal keeps and the recorder stores.

A record is one line of JSON, a newline and a binary body. The same bytes are journalled, published live on
`record`, and sent again on `backlog`.
"""

from functools import cache
from types import GenericAlias
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, GetPydanticSchema, TypeAdapter

from stillwatch.errors import MessageError
from stillwatch.events.types import NoticeKind, Sighting
from stillwatch.protocol.messages import EventMessage
from stillwatch.protocol.wire import Count, Lane, Message, Number, Offset, Timestamp, Token, parse
from stillwatch.settings.rules import Rules
from stillwatch.system.units import KIB, MIB

RECORD_LIMIT = 4 * MIB
MASK_LIMIT = 256 * KIB
SNAPSHOT_LIMIT = RECORD_LIMIT - KIB
CLIP_PIECE = 64 * KIB
CLIP_LIMIT = 1024 * MIB
MAX_SIGHTINGS = 25_000
_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"

_Ms = Annotated[int, Field(gt=-(1 << 40), lt=1 << 40)]
_BOUNDED = {int: Count, float: Annotated[float, Field(ge=-1, le=2)], bool: bool}
_COLUMNS = tuple(_Ms if name == "ms" else _BOUNDED[kind] for name, kind in Sighting.__annotations__.items())
SightingRow = Annotated[
    tuple[Any, ...], GetPydanticSchema(lambda _, schema_of: schema_of(GenericAlias(tuple, _COLUMNS)))
]
"""The fields of a `Sighting`, with `ms` counted from the event's start."""


class Header(Message):
    """`boot`, `uptime` and `time` say when the subject happened: for an event, when it started."""

    BODY_LIMIT: ClassVar[int] = 0
    SIGNATURE: ClassVar[bytes] = b""
    epoch: Token
    lane: Lane
    number: Number
    """Counts from 1 in each epoch and lane."""
    boot: Token
    uptime: Offset
    time: Timestamp


class EventHeader(Header):
    kind: Literal["event"] = "event"
    lane: Literal["events"] = "events"
    event: EventMessage
    rules: Rules | None = None
    """With the start and the end."""
    sightings: tuple[SightingRow, ...] = Field((), max_length=MAX_SIGHTINGS)
    """Those that are new since this event's previous record."""
    earlier: Count = 0
    """How many sightings came before these, so that a reader can tell whether it has them all."""


class NoticeHeader(Header):
    kind: Literal["notice"] = "notice"
    lane: Literal["events"] = "events"
    notice: NoticeKind


class MaskHeader(Header):
    BODY_LIMIT = MASK_LIMIT
    SIGNATURE = _PNG
    kind: Literal["mask"] = "mask"
    lane: Literal["events"] = "events"
    event: Token
    offset: Offset
    """Seconds from the event's start."""


class SnapshotHeader(Header):
    """A snapshot that was asked for by command is not recorded."""

    BODY_LIMIT = SNAPSHOT_LIMIT
    SIGNATURE = _JPEG
    kind: Literal["snapshot"] = "snapshot"
    lane: Literal["snapshots"] = "snapshots"
    event: Token
    offset: Offset
    role: Literal["start", "best"]


class ClipHeader(Header):
    """One piece of an MP4 file. Pieces are never pushed: a recorder sees them in `status` and asks."""

    BODY_LIMIT = CLIP_PIECE
    kind: Literal["clip"] = "clip"
    lane: Literal["clips"] = "clips"
    event: Token
    offset: Offset
    """Seconds from the event's start to the clip's, so usually negative."""
    position: Count
    """Where this piece belongs in the file, in bytes."""
    total: int = Field(ge=1, le=CLIP_LIMIT)
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    """Of the whole file."""


AnyHeader = EventHeader | NoticeHeader | MaskHeader | SnapshotHeader | ClipHeader


class Record(NamedTuple):
    header: AnyHeader
    body: bytes = b""

    def encode(self) -> bytes:
        return b"%b\n%b" % (self.header.encode(), self.body)

    @classmethod
    def decode(cls, payload: bytes) -> Self:
        """Raises MessageError. An image is checked by its signature only, and is not decoded."""
        if len(payload) > RECORD_LIMIT:
            raise MessageError(f"the record has {len(payload)} bytes; the limit is {RECORD_LIMIT}")
        line, _, body = payload.partition(b"\n")
        header = parse(_headers().validate_json, line, RECORD_LIMIT)
        if len(body) > header.BODY_LIMIT:
            raise MessageError(f"the {header.kind} has {len(body)} bytes; the limit is {header.BODY_LIMIT}")
        if not body.startswith(header.SIGNATURE):
            raise MessageError(f"the {header.kind} is not a picture of the right kind")
        if isinstance(header, ClipHeader) and not 0 < len(body) <= header.total - header.position:
            raise MessageError("the piece does not fit its clip")
        return cls(header, body)


@cache
def _headers() -> TypeAdapter[AnyHeader]:
    return TypeAdapter(Annotated[AnyHeader, Field(discriminator="kind")])
