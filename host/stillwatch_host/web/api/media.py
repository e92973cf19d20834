"""An event's clip, pictures, masks and tracks."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse, Response

from stillwatch.events.types import Box
from stillwatch.settings.rules import Rules
from stillwatch_host.store import Picture, StoredEvent
from stillwatch_host.web import thumbnails
from stillwatch_host.web.api.models import ApiModel, data_url
from stillwatch_host.web.api.parameters import TheEvent, TheStore

_SAME_MOMENT = 0.25  # seconds within which a picture still fits the boxes of the event's peak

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


def _headers(event: StoredEvent, extension: str) -> dict[str, str]:
    """Gives a download a name. A camera's name is only ever letters, digits, - and _."""
    name = f"{event.camera}-{event.start_time:%Y%m%dT%H%M%SZ}.{extension}"
    return {"Content-Disposition": f'inline; filename="{name}"'}


def _present(picture: Picture | None) -> Picture:
    if picture is None:
        raise HTTPException(404, "This event has no such picture.")
    return picture


@router.get("/clip.mp4", response_class=FileResponse)
def get_clip(store: TheStore, event: TheEvent) -> Response:
    """H.264. It takes ranges, so a player can seek."""
    if (path := store.pictures.clip(event)) is None:
        raise HTTPException(404, "This event has no clip.")
    return FileResponse(path, media_type="video/mp4", headers=_headers(event, "mp4"))


@router.get("/snapshot.jpg", response_class=Response)
def get_snapshot(store: TheStore, event: TheEvent, which: Literal["best", "start"] = "best") -> Response:
    jpeg = _present(store.pictures.snapshot(event, which)).data
    return Response(jpeg, media_type="image/jpeg", headers=_headers(event, "jpg"))


@router.get("/mask.png", response_class=Response)
def get_mask(store: TheStore, event: TheEvent) -> Response:
    """The mask nearest the best frame."""
    png = _present(store.pictures.peak_mask(event)).data
    return Response(png, media_type="image/png", headers=_headers(event, "png"))


@router.get("/thumbnail.jpg", response_class=Response)
def get_thumbnail(request: Request, store: TheStore, event: TheEvent) -> Response:
    """The part of the best frame in which things moved; of the mask, if the camera sends no pictures."""
    snapshot = store.pictures.snapshot(event)
    picture = _present(snapshot or store.pictures.peak_mask(event))
    boxes = event.boxes if event.ending and abs(picture.offset - event.peak) <= _SAME_MOMENT else []
    headers = {"ETag": f'"{picture.offset}-{len(picture.data)}-{len(boxes)}"', "Cache-Control": "private, no-cache"}
    if request.headers.get("if-none-match", "").removeprefix("W/") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    try:
        jpeg = (thumbnails.of_snapshot if snapshot else thumbnails.of_mask)(picture.data, boxes)
    except OSError:
        raise HTTPException(404, "This event's picture is damaged.") from None
    return Response(jpeg, media_type="image/jpeg", headers=headers)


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
