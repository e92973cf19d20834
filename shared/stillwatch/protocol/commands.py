"""Requests on the `command` topic, and their responses on `reply`."""

from functools import cache
from secrets import token_hex
from typing import Annotated, Literal

from pydantic import Field, JsonValue, TypeAdapter

from stillwatch.protocol.messages import MAX_SPANS, Span
from stillwatch.protocol.wire import Count, Fields, Lane, Message, Number, Seconds, ShortText, Token, parse
from stillwatch.system.units import KIB

CHANGEABLE = ("sensitivity", "least_size", "least_duration", "quiet_time", "settle_time", "zones", "lines")
MAX_PREVIEW = 300
MAX_RECORD = 300
RESEND_BATCH = 200
DELETE_BATCH = 500
_Runs = Annotated[tuple[tuple[Number, Number], ...], Field(max_length=RESEND_BATCH + 1)]


class Moment(Fields):
    """A time on a camera's monotonic clock, which needs no agreement about the date."""

    epoch: Token
    uptime: Seconds


class Request(Message):
    LIMIT = 128 * KIB
    id: str = Field(default_factory=lambda: token_hex(8), max_length=64, coerce_numbers_to_str=True)
    """Comes back in the reply."""
    expires: Moment | None = None
    """The command is refused after this moment, and in any other epoch."""


class SimpleCommand(Request):
    """A command without arguments. `reset` drops what `set` has changed."""

    command: Literal["arm", "disarm", "snapshot", "relearn", "get", "reset"]


class Preview(Request):
    """Publish `preview` and `preview/mask` for this long from now; 0 stops it."""

    command: Literal["preview"] = "preview"
    seconds: float = Field(30, ge=0, le=MAX_PREVIEW)


class Set(Request):
    """Change some of the `CHANGEABLE` settings. Null restores the file's value."""

    command: Literal["set"] = "set"
    settings: dict[str, JsonValue] = Field(max_length=32)
    expected: dict[str, JsonValue] | None = Field(None, max_length=32)
    """Settings as the sender last read them. If one has changed since, the command is refused."""


class RecordCommand(Request):
    """Start an event, or keep the open one going, for this long."""

    command: Literal["record"] = "record"
    seconds: float = Field(10, gt=0, le=MAX_RECORD)


class Delete(Request):
    """Erase these events or notices from the journal. The reply comes once they are gone from the disk."""

    command: Literal["delete"] = "delete"
    events: tuple[Token, ...] = Field(max_length=DELETE_BATCH)


class Resend(Request):
    """Send records again on `backlog`, at most `RESEND_BATCH` or a few MiB. Ask again from `through + 1`."""

    command: Literal["resend"] = "resend"
    epoch: Token
    lane: Lane
    first: Number
    last: Number


class Recorded(Request):
    """Acknowledges that a recorder has stored all of these spans. It gets no reply.

    A recorder sends it after a status whose epoch or spans are new to it, once it has caught up. It deletes
    nothing; it tells a camera that plays a file when it may exit.
    """

    command: Literal["recorded"] = "recorded"
    held: tuple[Span, ...] = Field((), max_length=MAX_SPANS)


Command = SimpleCommand | Preview | Set | RecordCommand | Delete | Resend | Recorded


class Reply(Message):
    LIMIT = 512 * KIB
    id: str | None = Field(None, max_length=64)
    """None if the command's id could not be read."""
    ok: bool
    error: ShortText | None = None
    conflict: Literal[True] | None = None
    """A `set` was refused because of its `expected`. `settings` has the present values."""
    now: Moment | None = None
    """To `get`: what to count a later command's `expires` from."""
    warning: ShortText | None = None
    """The change is in force, but could not be saved."""
    settings: dict[str, JsonValue] | None = None
    """To `get`, `set` and `reset`, with `overridden`: as on the `settings` topic."""
    overridden: dict[str, JsonValue] | None = None
    through: Count | None = None
    """To `resend`: every number from `first` to this one was sent before this reply, or is missing or erased."""
    missing: _Runs | None = None
    """To `resend`: the first and last number of each run that the camera no longer has."""
    erased: _Runs | None = None
    """To `resend`: the runs that belonged to deleted events. They are not a loss."""


def decode_command(payload: bytes) -> Command:
    """Raises MessageError."""
    return parse(_commands().validate_json, payload, Request.LIMIT)


@cache
def _commands() -> TypeAdapter[Command]:
    return TypeAdapter(Annotated[Command, Field(discriminator="command")])
