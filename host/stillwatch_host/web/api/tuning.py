"""Trying rules on a camera's logged events."""

from typing import Self

from fastapi import APIRouter

from stillwatch.settings.rules import Rules
from stillwatch_host import tuning
from stillwatch_host.recorder import CameraState
from stillwatch_host.store import EventFilter, Store
from stillwatch_host.web.api.models import ApiModel, Event
from stillwatch_host.web.api.parameters import TheCamera, TheStore, Time, seconds

MAX_EXAMPLES = 24

router = APIRouter(prefix="/cameras/{name}/tuning", tags=["tuning"])


class Tally(ApiModel):
    all: int
    real: int
    false: int


class Effect(ApiModel):
    judged: Tally
    """The newest finished events, up to 10,000, and all that are marked real."""
    dropped: Tally
    unknown: int
    """Events that are still open, or were logged without all their tracks."""
    dropped_ids: list[str]
    examples: list[Event]
    """Some of the dropped events: those marked real first, then the newest."""
    looser: list[str]
    """The ways in which the rules let more through. What that would have added was never logged."""

    @classmethod
    def of(cls, preview: tuning.Preview, store: Store) -> Self:
        marks = [event.mark for event in preview.dropped]
        shown = sorted(preview.dropped, key=lambda event: event.mark != "real")[:MAX_EXAMPLES]
        return cls(
            judged=Tally(all=preview.judged, real=preview.real, false=preview.false),
            dropped=Tally(all=len(marks), real=marks.count("real"), false=marks.count("false")),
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
    return tuning.rules_in(camera.name, camera.settings.settings if camera.settings else None)


@router.post("/preview")
def preview_rules(store: TheStore, camera: TheCamera, rules: Rules, since: Time = None) -> Effect:
    """Which events these rules would have dropped. Rules that are left out stay as the camera has them."""
    where, current = EventFilter(camera=camera.name, since=seconds(since)), _rules_of(camera)
    proposed = current.model_copy(update={name: getattr(rules, name) for name in rules.model_fields_set})
    return Effect.of(tuning.preview(store, where, current, proposed), store)


@router.get("/suggestion")
def suggest_rules(store: TheStore, camera: TheCamera, since: Time = None) -> Suggestion:
    """The least strict rules that drop the most events marked false and keep all marked real. It applies nothing."""
    where, current = EventFilter(camera=camera.name, since=seconds(since)), _rules_of(camera)
    found = tuning.suggest(store, where, current)
    return Suggestion(rules=found.rules, changes=found.changes, effect=Effect.of(found.effect, store))
