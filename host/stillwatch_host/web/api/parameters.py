"""What routes take from a request: the recorder, a camera, an event, a filter."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Query, Request
from fastapi.dependencies.models import Dependant

from stillwatch.events.types import Direction
from stillwatch.protocol.labels import Label
from stillwatch.settings.fields import AnyCase
from stillwatch.settings.polygons import simple_polygon
from stillwatch_host.quantities import parse_time
from stillwatch_host.recorder import CameraState, Recorder
from stillwatch_host.store import EventFilter, Mark, Store, StoredEvent
from stillwatch_host.web.api.models import Kind
from stillwatch_host.web.videos import VideoCache

MAX_CORNERS = 64

AnyName = Annotated[str | None, AnyCase]
Time = Annotated[str | None, Query(description="ISO 8601, or as on the command line: `2h`, `yesterday`.")]


async def _recorder(request: Request) -> Recorder:
    recorder: Recorder = request.app.state.recorder
    return recorder


TheRecorder = Annotated[Recorder, Depends(_recorder)]


async def _store(recorder: TheRecorder) -> Store:
    return recorder.store


TheStore = Annotated[Store, Depends(_store)]


async def _videos(request: Request) -> VideoCache:
    videos: VideoCache = request.app.state.videos
    return videos


TheVideos = Annotated[VideoCache, Depends(_videos)]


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


async def _download_name(
    event: TheEvent,
    utc_offset: Annotated[int | None, Query(ge=-1440, le=1440, description="Minutes, for the file's name.")] = None,
) -> Callable[[str], dict[str, str]]:
    """From an extension to the header that names a download. A camera's name is only ever letters, digits, - and _."""
    start = event.start_time + timedelta(minutes=utc_offset or 0)
    stamp = f"{start:%Y%m%dT%H%M%SZ}" if utc_offset is None else f"{start:%Y-%m-%d-%H%M%S}"
    return lambda extension: {"Content-Disposition": f'inline; filename="{event.camera}-{stamp}.{extension}"'}


DownloadName = Annotated[Callable[[str], dict[str, str]], Depends(_download_name)]


def points(name: str, text: str, least: int, most: int) -> tuple[tuple[float, float], ...]:
    """From `x,y,x,y,…`."""
    try:
        numbers = [float(number) for number in text.split(",")]
        if 2 * least <= len(numbers) <= 2 * most and all(0 <= number <= 1 for number in numbers):
            return tuple(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        pass
    corners = least if least == most else f"{least} to {most}"
    raise HTTPException(422, f"{name}: write {corners} corners as x,y,x,y, in fractions of the frame from 0 to 1.")


def _polygon(text: str) -> tuple[tuple[float, float], ...]:
    try:
        return simple_polygon(points("region", text, 3, MAX_CORNERS))
    except ValueError as error:
        raise HTTPException(422, f"region: {error}") from None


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
    line: AnyName = None,
    direction: Direction | None = None,
    change: Literal["left", "taken", "any"] | None = None,
    loitering: Annotated[Literal["true"] | None, Query(description="In `zone`, or in any zone.")] = None,
    label: Label | None = None,
    region: Annotated[str | None, Query(description="A polygon as `x,y,x,y,x,y`, in fractions of the frame.")] = None,
) -> EventFilter:
    known = _parameter_names(request.scope["route"].dependant)
    if unknown := set(request.query_params) - known:  # a typo would match everything
        raise HTTPException(422, f"{min(unknown)!r} is not one of the parameters: {', '.join(sorted(known))}.")
    return EventFilter(
        camera=camera,
        zone=zone,
        since=seconds(since),
        until=seconds(until, whole_day=True),
        kind=kind,
        mark=mark,
        starred=starred,
        line=line,
        direction=direction,
        change=change,
        loitering=True if loitering else None,
        label=label,
        region=None if region is None else _polygon(region),
    )


def _parameter_names(dependant: Dependant) -> set[str]:
    own = {parameter.alias for parameter in dependant.query_params}
    return own.union(*map(_parameter_names, dependant.dependencies))


Where = Annotated[EventFilter, Depends(_filter)]
