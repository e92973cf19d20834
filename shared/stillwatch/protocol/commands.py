"""Requests on the `command` topic, and their responses on `reply`."""

from functools import cache
from secrets import token_hex
from typing import Annotated, Literal

from pydantic import Field, JsonValue, TypeAdapter

from stillwatch.protocol.messages import MAX_SPANS, Span
from stillwatch.protocol.wire import Count, Lane, Message, Number, ShortText, Token, parse
from stillwatch.system.units import KIB

CHANGEABLE = ("sensitivity", "least_size", "least_duration", "quiet_time", "settle_time", "zones")
MAX_PREVIEW = 300
RESEND_BATCH = 200


class Request(Message):
    LIMIT = 128 * KIB
    id: str = Field(default_factory=lambda: token_hex(8), max_length=64, coerce_numbers_to_str=True)
    """Comes back in the reply."""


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


Command = SimpleCommand | Preview | Set | Resend | Recorded


class Reply(Message):
    LIMIT = 512 * KIB
    id: str | None = Field(None, max_length=64)
    """None if the command's id could not be read."""
    ok: bool
    error: ShortText | None = None
    warning: ShortText | None = None
    """The change is in force, but could not be saved."""
    settings: dict[str, JsonValue] | None = None
    """To `get`, `set` and `reset`, with `overridden`: as on the `settings` topic."""
    overridden: dict[str, JsonValue] | None = None
    through: Count | None = None
    """To `resend`: every number from `first` to this one was sent before this reply, or is in `missing`."""
    missing: tuple[tuple[Number, Number], ...] | None = Field(None, max_length=RESEND_BATCH + 1)
    """To `resend`: the first and last number of each run that the camera no longer has."""


def decode_command(payload: bytes) -> Command:
    """Raises MessageError."""
    return parse(_commands().validate_json, payload, Request.LIMIT)


@cache
def _commands() -> TypeAdapter[Command]:
    return TypeAdapter(Annotated[Command, Field(discriminator="command")])
