"""Records: what the journal keeps and the recorder stores.

A record is one line of JSON, a newline and a binary body. The same bytes are journalled, published live on
`record`, and sent again on `backlog`.
"""

from functools import cache
from types import GenericAlias
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, GetPydanticSchema, TypeAdapter

from stillwatch.errors import MessageError
from stillwatch.events.types import ChangeKind, Direction, NoticeKind, Sighting
from stillwatch.protocol.messages import EventMessage, FrameBox, ZoneNames
from stillwatch.protocol.wire import Count, Lane, Message, Name, Number, Offset, Timestamp, Token, parse
from stillwatch.settings.fields import NAME_PATTERN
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
_StateTopic = Annotated[str, Field(pattern=f"^(motion|tamper|zone/{NAME_PATTERN.strip('^$')}/(motion|loitering))$")]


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
    published: Offset | None = None
    """When the camera published its public messages, on the clock of `uptime`. It rises strictly, across lanes."""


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


class StateHeader(Header):
    """ON and OFF topics that an event or a notice has switched. It may repeat states that have not changed."""

    kind: Literal["state"] = "state"
    lane: Literal["events"] = "events"
    event: Token
    states: dict[_StateTopic, bool] = Field(max_length=128)
    """By subtopic, in the order of publication."""


class CrossingHeader(Header):
    kind: Literal["crossing"] = "crossing"
    lane: Literal["events"] = "events"
    event: Token
    offset: Offset
    line: Name
    direction: Direction
    object: Count
    box: FrameBox
    count: Number
    """The crossings of this line in this direction since the camera started, with this one."""


class ChangeHeader(Header):
    """It may come after its event's end."""

    kind: Literal["change"] = "change"
    lane: Literal["events"] = "events"
    event: Token
    offset: Offset
    index: Count
    """Counts the event's changes from 0."""
    change: ChangeKind
    box: FrameBox
    zones: ZoneNames = ()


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


class ChangePictureHeader(Header):
    """The whole view, before or after the change of this `index`."""

    BODY_LIMIT = SNAPSHOT_LIMIT
    SIGNATURE = _JPEG
    kind: Literal["change_picture"] = "change_picture"
    lane: Literal["snapshots"] = "snapshots"
    event: Token
    offset: Offset
    index: Count
    role: Literal["before", "after"]


class CropHeader(Header):
    """A close picture of one object, for the host to label."""

    BODY_LIMIT = SNAPSHOT_LIMIT
    SIGNATURE = _JPEG
    kind: Literal["crop"] = "crop"
    lane: Literal["snapshots"] = "snapshots"
    event: Token
    offset: Offset
    object: Count
    box: FrameBox
    """The object, in fractions of the frame."""
    region: FrameBox
    """What the picture shows, in fractions of the frame."""


class ClipHeader(Header):
    """One piece of a fragmented MP4 file, which is sent while its event goes on."""

    BODY_LIMIT = CLIP_PIECE
    kind: Literal["clip"] = "clip"
    lane: Literal["clips"] = "clips"
    event: Token
    offset: Offset
    """Seconds from the event's start to the clip's, so usually negative."""
    position: Count
    """Where this piece belongs in the file, in bytes."""
    playable: bool = False
    """The file can be played up to the end of this piece."""
    total: int | None = Field(None, ge=1, le=CLIP_LIMIT)
    """With `sha256`, of the whole file. The last piece has both, and earlier ones may."""
    sha256: str | None = Field(None, pattern=r"^[0-9a-f]{64}$")


AnyHeader = (
    EventHeader
    | NoticeHeader
    | StateHeader
    | CrossingHeader
    | ChangeHeader
    | MaskHeader
    | SnapshotHeader
    | ChangePictureHeader
    | CropHeader
    | ClipHeader
)


class Record(NamedTuple):
    header: AnyHeader
    body: bytes = b""

    @property
    def event_id(self) -> str:
        """The id of the event or notice that it belongs to."""
        header = self.header
        if isinstance(header, NoticeHeader):
            return f"{header.epoch}-n{header.number}"
        return header.event.id if isinstance(header, EventHeader) else header.event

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
        if isinstance(header, ClipHeader):
            _check_piece(header, len(body))
        return cls(header, body)


def _check_piece(header: ClipHeader, length: int) -> None:
    """Only a piece that gives the total may be empty: it closes a clip whose bytes have all been sent."""
    if (header.total is None) != (header.sha256 is None):
        raise MessageError("a clip's total and sha256 come together")
    if not (length or header.total) or header.position + length > (header.total or CLIP_LIMIT):
        raise MessageError("the piece does not fit its clip")


@cache
def _headers() -> TypeAdapter[AnyHeader]:
    return TypeAdapter(Annotated[AnyHeader, Field(discriminator="kind")])
