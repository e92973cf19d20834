"""Listing, marking, starring and deleting events."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import ConfigDict

from stillwatch_host.store import Mark
from stillwatch_host.web.api.models import ApiModel, Event
from stillwatch_host.web.api.parameters import TheEvent, TheRecorder, TheStore, Where, found

router = APIRouter(prefix="/events", tags=["events"])


class EventPage(ApiModel):
    events: list[Event]
    """Newest first."""
    older: str | None
    """Pass as `before` for the next page. Null on the last."""
    newer: str | None
    """Pass as `after` for the previous page. Null on the first."""


class Neighbours(ApiModel):
    older: str | None
    newer: str | None


class Judgement(ApiModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")
    mark: Mark | None = None
    starred: bool = False
    """Retention spares a starred event."""


@router.get("")
def list_events(
    store: TheStore,
    where: Where,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    before: str | None = None,
    after: str | None = None,
) -> EventPage:
    """A page costs the same wherever it is, and new events never shift it."""
    page = store.events.page(where, limit=limit, before=before, after=after)
    return EventPage(events=[Event.of(event) for event in page.events], older=page.older, newer=page.newer)


@router.get("/{id}")
async def get_event(event: TheEvent) -> Event:
    return Event.of(event)


@router.get("/{id}/neighbours")
def get_neighbours(store: TheStore, event: TheEvent, where: Where) -> Neighbours:
    """The ids of the matching events on either side of this one."""
    older, newer = store.events.neighbours(event, where)
    return Neighbours(older=older.id if older else None, newer=newer.id if newer else None)


@router.patch("/{id}")
def judge_event(recorder: TheRecorder, store: TheStore, event: TheEvent, judgement: Judgement) -> Event:
    if "mark" in judgement.model_fields_set:
        event = found(store.events.mark(event.id, judgement.mark))
    if "starred" in judgement.model_fields_set:
        event = found(store.events.star(event.id, judgement.starred))
    return Event.of(recorder.event_changed(event))


@router.delete("/{id}", status_code=204)
def delete_event(store: TheStore, event: TheEvent) -> None:
    """For good, with its clip, pictures and tracks."""
    store.deletions.delete(event.id)
