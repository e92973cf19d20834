"""Trying rules on a camera's logged events."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Self

from fastapi import APIRouter
from pydantic import Field

from stillwatch.protocol.messages import round_box
from stillwatch.settings.rules import Rules
from stillwatch_host.recorder import CameraState
from stillwatch_host.store import EventFilter, Store
from stillwatch_host.web.api.models import ApiModel, Event
from stillwatch_host.web.api.parameters import TheCamera, TheStore, Time, seconds

if TYPE_CHECKING:
    from stillwatch_host.tuning import Dropped, Preview, WouldCross, WouldLoiter

MAX_EXAMPLES = 24
MAX_MOMENTS = 8

router = APIRouter(prefix="/cameras/{name}/tuning", tags=["tuning"])


class Tally(ApiModel):
    all: int
    real: int
    false: int

    @classmethod
    def of(cls, events: Sequence["Dropped"]) -> Self:
        marks = [event.mark for event in events]
        return cls(all=len(marks), real=marks.count("real"), false=marks.count("false"))


class Moment(ApiModel):
    event: str
    time: datetime
    offset: float
    box: list[float]
    direction: str | None


class Trigger(ApiModel):
    """How often a line would have been crossed, or something would have loitered in a zone."""

    name: str
    times: int
    inwards: int = Field(serialization_alias="in")
    outwards: int = Field(serialization_alias="out")
    examples: list[Moment]
    """The newest few. `frame.jpg` gives their pictures."""

    @classmethod
    def each_of(cls, firings: Sequence["WouldCross | WouldLoiter"], field: str, store: Store) -> list[Self]:
        """One for each value of the field, which is `line` or `zone`."""
        by_name = defaultdict(list)
        for firing in firings:
            by_name[getattr(firing, field)].append(firing)
        return [cls._of(name, own, store) for name, own in by_name.items()]

    @classmethod
    def _of(cls, name: str, firings: Sequence["WouldCross | WouldLoiter"], store: Store) -> Self:
        directions = [getattr(firing, "direction", None) for firing in firings]
        examples = [
            Moment(
                event=event.id,
                time=event.start_time + timedelta(seconds=firing.offset),
                offset=firing.offset,
                box=round_box(firing.box),
                direction=direction,
            )
            for firing, direction in zip(firings[:MAX_MOMENTS], directions, strict=False)
            if (event := store.events.get(firing.id))
        ]
        inwards, outwards = directions.count("in"), directions.count("out")
        return cls(name=name, times=len(firings), inwards=inwards, outwards=outwards, examples=examples)


class Effect(ApiModel):
    judged: Tally
    """The newest finished events, up to 10,000, and all that are marked real."""
    dropped: Tally
    """Those that the camera's present rules keep, and these do not."""
    already_dropped: Tally
    """Those that were logged under earlier rules, and that the present ones drop too."""
    split: int
    """How many would become several events."""
    crossings: list[Trigger]
    loitering: list[Trigger]
    unknown: int
    """Events that are still open, or were logged without all their tracks."""
    dropped_ids: list[str]
    examples: list[Event]
    """Some of the dropped events: those marked real first, then the newest."""
    looser: list[str]
    """The ways in which the rules let more through. What that would have added was never logged."""

    @classmethod
    def of(cls, preview: "Preview", store: Store) -> Self:
        shown = sorted(preview.dropped, key=lambda event: event.mark != "real")[:MAX_EXAMPLES]
        return cls(
            judged=Tally(all=preview.judged, real=preview.real, false=preview.false),
            dropped=Tally.of(preview.dropped),
            already_dropped=Tally.of(preview.already_dropped),
            split=len(preview.split),
            crossings=Trigger.each_of(preview.crossings, "line", store),
            loitering=Trigger.each_of(preview.loitering, "zone", store),
            unknown=preview.unknown,
            dropped_ids=[event.id for event in preview.dropped],
            examples=[Event.of(event) for each in shown if (event := store.events.get(each.id))],
            looser=preview.looser,
        )


class Suggestion(ApiModel):
    rules: Rules
    changes: list[str]
    """In words. Empty if no stricter rules do better than the current ones."""
    effect: Effect


def _rules_of(camera: CameraState) -> Rules:
    from stillwatch_host.tuning import rules_in

    return rules_in(camera.name, camera.settings.settings if camera.settings else None)


@router.post("/preview")
def preview_rules(store: TheStore, camera: TheCamera, rules: Rules, since: Time = None) -> Effect:
    """What these rules would have done to the logged events. Rules that are left out stay as the camera has them."""
    from stillwatch_host.tuning import preview

    where, current = EventFilter(camera=camera.name, since=seconds(since)), _rules_of(camera)
    proposed = current.model_copy(update={name: getattr(rules, name) for name in rules.model_fields_set})
    return Effect.of(preview(store, where, current, proposed), store)


@router.get("/suggestion")
def suggest_rules(store: TheStore, camera: TheCamera, since: Time = None) -> Suggestion:
    """The least strict rules that drop the most events marked false and keep all marked real. It applies nothing."""
    from stillwatch_host.tuning import suggest

    where, current = EventFilter(camera=camera.name, since=seconds(since)), _rules_of(camera)
    found = suggest(store, where, current)
    return Suggestion(rules=found.rules, changes=found.changes, effect=Effect.of(found.effect, store))
