"""An event's pictures, masks and tracks."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Query, Request
from fastapi.responses import Response

from stillwatch.events.types import Box
from stillwatch.settings.rules import Rules
from stillwatch_host.store import Picture
from stillwatch_host.web import thumbnails
from stillwatch_host.web.api.models import ApiModel, data_url
from stillwatch_host.web.api.parameters import DownloadName, TheEvent, TheStore, points

_NO_PICTURE = "This event has no such picture."

router = APIRouter(prefix="/events/{id}", tags=["events"])


class Mask(ApiModel):
    offset: float
    """Seconds from the event's start."""
    url: str
    """The PNG, as a data URL."""


class Sighting(ApiModel):
    offset: float
    box: Box
    size: float


class Track(ApiModel):
    id: int
    moving: bool
    """Whether the track was ever confirmed as a moving object, rather than light or foliage."""
    sightings: list[Sighting]


class Tracks(ApiModel):
    rules: Rules | None
    """Those under which the event was made."""
    tracks: list[Track]


def _present(picture: Picture | None) -> Picture:
    if picture is None:
        raise HTTPException(404, _NO_PICTURE)
    return picture


def _thumbnail(request: Request, version: str, make: Callable[[], bytes | None]) -> Response:
    """`version` changes whenever the picture would, so that a browser that has it costs no decoding."""
    headers = {"ETag": f'"{version}"', "Cache-Control": "private, no-cache"}
    if request.headers.get("if-none-match", "").removeprefix("W/") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    try:
        jpeg = make()
    except OSError:
        raise HTTPException(404, "This event's picture is damaged.") from None
    if jpeg is None:
        raise HTTPException(404, _NO_PICTURE)
    return Response(jpeg, media_type="image/jpeg", headers=headers)


@router.get("/snapshot.jpg", response_class=Response)
def get_snapshot(
    store: TheStore, event: TheEvent, name: DownloadName, which: Literal["best", "start"] = "best"
) -> Response:
    jpeg = _present(store.pictures.snapshot(event, which)).data
    return Response(jpeg, media_type="image/jpeg", headers=name("jpg"))


@router.get("/mask.png", response_class=Response)
def get_mask(store: TheStore, event: TheEvent, name: DownloadName) -> Response:
    """The mask nearest the best frame."""
    png = _present(store.pictures.peak_mask(event)).data
    return Response(png, media_type="image/png", headers=name("png"))


@router.get("/thumbnail.jpg", response_class=Response)
def get_thumbnail(request: Request, store: TheStore, event: TheEvent) -> Response:
    """The part of the best frame in which things moved; of the mask, if the camera sends no pictures."""
    snapshot = store.pictures.snapshot(event)
    picture = _present(snapshot or store.pictures.peak_mask(event))
    boxes = event.boxes if event.ending and abs(picture.offset - event.peak) <= thumbnails.SAME_MOMENT else []
    make = thumbnails.of_snapshot if snapshot else thumbnails.of_mask
    return _thumbnail(request, f"{picture.offset}-{len(picture.data)}-{len(boxes)}", lambda: make(picture.data, boxes))


@router.get("/objects/{object}.jpg", response_class=Response)
def get_object_picture(request: Request, store: TheStore, event: TheEvent, object: int) -> Response:
    """A close picture of one object, where it was largest."""
    if (found := next((each for each in event.objects if each.id == object), None)) is None:
        raise HTTPException(404, "This event has no such object.")
    version = f"{found.offset}-{found.has_crop}-{event.snapshots}-{event.clip_bytes}"
    return _thumbnail(request, version, lambda: thumbnails.of_object(store, event, found))


@router.get("/frame.jpg", response_class=Response)
def get_frame(
    request: Request,
    store: TheStore,
    event: TheEvent,
    offset: Annotated[float, Query(ge=-86_400, le=86_400, description="Seconds from the event's start.")] = 0,
    box: Annotated[str, Query(description="The part to show and outline: `left,top,right,bottom`.")] = "0,0,1,1",
) -> Response:
    """A small picture of one moment, from the clip, or else from the masks."""
    first, second = points("box", box, 2, 2)
    version = f"{event.snapshots}-{event.clip_bytes}"
    return _thumbnail(request, version, lambda: thumbnails.of_moment(store, event, offset, (*first, *second)))


@router.get("/changes/{number}/{which}.jpg", response_class=Response)
def get_change_picture(
    request: Request,
    store: TheStore,
    event: TheEvent,
    number: Annotated[int, Path(ge=0, lt=2**31)],
    which: Literal["before", "after"],
) -> Response:
    """The place where something was left or taken."""
    picture = _present(store.pictures.change(event, number, which))
    boxes = [change.box for change in event.changes if change.number == number]
    return _thumbnail(request, f"{len(picture.data)}-{len(boxes)}", lambda: thumbnails.of_snapshot(picture.data, boxes))


@router.get("/masks")
def list_masks(store: TheStore, event: TheEvent) -> list[Mask]:
    return [Mask(offset=mask.offset, url=data_url(mask.data, "png")) for mask in store.pictures.masks(event)]


@router.get("/tracks")
def list_tracks(store: TheStore, event: TheEvent) -> Tracks:
    """Each object, frame by frame, from a little before the start."""
    logged = store.tracks.of(event)
    tracks: dict[int, Track] = {}
    for seen in logged or ():
        if seen.track not in tracks:
            tracks[seen.track] = Track(id=seen.track, moving=False, sightings=[])
        track = tracks[seen.track]
        track.sightings.append(Sighting(offset=seen.ms / 1000, box=seen.box, size=seen.size))
        if seen.confirmed and not track.moving:
            track.moving = True
    return Tracks(rules=logged.rules if logged else None, tracks=list(tracks.values()))
