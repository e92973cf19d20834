"""What routes take from a request: the recorder, a camera, an event, a filter."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Query, Request

from stillwatch.settings.fields import AnyCase
from stillwatch_host.quantities import parse_time
from stillwatch_host.recorder import CameraState, Recorder
from stillwatch_host.store import EventFilter, Mark, Store, StoredEvent
from stillwatch_host.web.api.models import Kind

_FILTERS = ("camera", "zone", "since", "until", "kind", "mark", "starred")
_OTHER_PARAMETERS = ("limit", "before", "after", "bins")

AnyName = Annotated[str | None, AnyCase]
Time = Annotated[str | None, Query(description="ISO 8601, or as on the command line: `2h`, `yesterday`.")]


async def _recorder(request: Request) -> Recorder:
    recorder: Recorder = request.app.state.recorder
    return recorder


TheRecorder = Annotated[Recorder, Depends(_recorder)]


async def _store(recorder: TheRecorder) -> Store:
    return recorder.store


TheStore = Annotated[Store, Depends(_store)]


async def _camera(name: str, recorder: TheRecorder) -> CameraState:
    if (camera := recorder.camera(name)) is None:
        raise HTTPException(404, "No camera has this name.")
    return camera


TheCamera = Annotated[CameraState, Depends(_camera)]


def found(event: StoredEvent | None) -> StoredEvent:
    if event is None:
        raise HTTPException(404, "There is no such event. It may have been deleted.")
    return event


def _event(id: str, store: TheStore) -> StoredEvent:
    return found(store.events.get(id))


TheEvent = Annotated[StoredEvent, Depends(_event)]


def seconds(time: str | None, *, whole_day: bool = False) -> float | None:
    return None if time is None else parse_time(time, datetime.now(), whole_day=whole_day)


async def _filter(
    request: Request,
    camera: AnyName = None,
    zone: AnyName = None,
    since: Time = None,
    until: Time = None,
    kind: Kind | None = None,
    mark: Literal[Mark, "unmarked"] | None = None,
    starred: bool | None = None,
) -> EventFilter:
    if unknown := set(request.query_params).difference(_FILTERS, _OTHER_PARAMETERS):  # a typo would match everything
        raise HTTPException(422, f"{min(unknown)!r} is not one of the filters: {', '.join(_FILTERS)}.")
    span = seconds(since), seconds(until, whole_day=True)
    return EventFilter(camera=camera, zone=zone, since=span[0], until=span[1], kind=kind, mark=mark, starred=starred)


Where = Annotated[EventFilter, Depends(_filter)]
