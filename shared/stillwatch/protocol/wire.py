"""What all messages share: the version, field types, and size-limited parsing."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from stillwatch.errors import MessageError, NewerMessageError
from stillwatch.settings.fields import NAME_PATTERN
from stillwatch.system.text import printable
from stillwatch.system.units import KIB

VERSION = 1
MAX_PAYLOAD = 127 * KIB
"""The most that a camera publishes at once. With its topic it fits 128 KiB, the least that common brokers allow."""
_CENTURY = 100 * 366 * 86400
_Parsed = TypeVar("_Parsed")


def _to_utc(timestamp: datetime) -> datetime:
    if not 1900 <= timestamp.year <= 2300:
        raise ValueError("the year is out of range")
    return timestamp.astimezone(UTC)


Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Token = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
"""An id that is safe in a URL and a file name."""
ShortText = Annotated[str, Field(max_length=500)]
Timestamp = Annotated[AwareDatetime, AfterValidator(_to_utc)]
Seconds = Annotated[float, Field(ge=0, le=_CENTURY)]
Offset = Annotated[float, Field(ge=-_CENTURY, le=_CENTURY)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, lt=1 << 53)]
Number = Annotated[int, Field(ge=1, lt=1 << 53)]
Lane = Literal["events", "snapshots", "clips"]
LANES: tuple[Lane, ...] = ("events", "snapshots", "clips")


def epoch_of(event_id: str) -> str:
    """The epoch in which an event or a notice began."""
    return event_id.rpartition("-")[0]


class Fields(BaseModel):
    """Unknown fields are ignored, so that a later version can add some."""

    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False, defer_build=True)


class Message(Fields):
    """A JSON object that is the whole payload of an MQTT message."""

    LIMIT: ClassVar[int] = 16 * KIB
    v: int = Field(VERSION, ge=1, le=VERSION)

    def encode(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()

    @classmethod
    def decode(cls, payload: bytes) -> Self:
        """Raises MessageError."""
        return parse(cls.model_validate_json, payload, cls.LIMIT)


class _Versioned(Fields):
    v: int


def parse(validate: Callable[[bytes], _Parsed], payload: bytes, limit: int) -> _Parsed:
    """Validate JSON, or raise a MessageError that is one short, printable line."""
    if len(payload) > limit:
        raise MessageError(f"the message is too large; the limit is {limit} bytes")
    try:
        return validate(payload)
    except ValidationError as error:
        with suppress(ValidationError):
            if _Versioned.model_validate_json(payload).v > VERSION:
                raise NewerMessageError("the message is from a newer Stillwatch; upgrade this one") from None
        first = error.errors(include_url=False, include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "the message"
        raise MessageError(printable(f"{place}: {first['msg']}")) from None
