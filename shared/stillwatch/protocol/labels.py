"""What a host says an event's objects are."""

from collections.abc import Iterable
from typing import Literal, Self, get_args

from pydantic import Field

from stillwatch.protocol.messages import MAX_OBJECTS
from stillwatch.protocol.wire import Count, Fields, Fraction, Message, Name, Token
from stillwatch.system.units import KIB

Kind = Literal["person", "vehicle", "animal"]
Label = Literal[Kind, "unknown"]
Scores = dict[Kind, float]
"""How much one crop looks like each kind, from 0 to 1."""
KINDS: tuple[Kind, ...] = get_args(Kind)
LABELS: tuple[Label, ...] = get_args(Label)
MAX_CROPS = 40
"""Of one object in one event: enough for the five minutes after which an event continues in a new part."""


class ObjectLabel(Fields):
    object: Count
    """The id of its track."""
    label: Label
    score: Fraction
    """How sure the model is. For `unknown`, the score that fell short."""


def kinds_of(objects: Iterable[ObjectLabel]) -> tuple[Kind, ...]:
    """The kinds among these objects, each once, in the order of `KINDS`."""
    found = {each.label for each in objects}
    return tuple(kind for kind in KINDS if kind in found)


class LabelsMessage(Message):
    """On `labels`, from the host: all of an event's labels so far, whenever one is added or changes."""

    LIMIT = 32 * KIB
    id: Token
    """The event's."""
    camera: Name
    labels: tuple[Kind, ...] = Field(max_length=len(KINDS))
    """The kinds among `objects`."""
    objects: tuple[ObjectLabel, ...] = Field(max_length=MAX_OBJECTS)
    late: Literal[True] | None = None
    """The event was over well before it was labelled, so this is no news."""
    replay: Literal[True] | None = None

    @classmethod
    def of(
        cls, event: str, camera: str, objects: Iterable[ObjectLabel], *, late: bool = False, replay: bool = False
    ) -> Self:
        objects = tuple(objects)
        return cls(
            id=event, camera=camera, labels=kinds_of(objects), objects=objects, late=late or None, replay=replay or None
        )
