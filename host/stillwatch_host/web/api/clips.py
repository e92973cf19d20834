"""An event's clip: as the camera sent it, as a browser can play it, and with its masks and boxes drawn in."""

import os
from collections.abc import Iterator
from pathlib import Path
from secrets import token_hex
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import FileResponse, Response, StreamingResponse

from stillwatch_host.store import Store, StoredEvent
from stillwatch_host.web.api.models import ApiModel
from stillwatch_host.web.api.parameters import DownloadName, TheEvent, TheStore, TheVideos

_CHUNK = 2**16
_MP4 = "video/mp4"

router = APIRouter(prefix="/events/{id}", tags=["events"])


class ClipFormat(ApiModel):
    codec: str
    sound: bool


def _clip(store: Store, event: StoredEvent) -> Path:
    if (path := store.pictures.clip(event)) is None:
        raise HTTPException(404, "This event has no clip." if event.clip_start is None else "The clip's file is gone.")
    return path


def _send_prefix(request: Request, path: Path, length: int, headers: dict[str, str]) -> Response:
    """Send only the first bytes of a file that may grow meanwhile."""
    stat = path.stat()
    length = min(length, stat.st_size)
    if "range" in request.headers and "if-range" not in request.headers:
        fixed = os.stat_result((*stat[:6], length, 0, 0, 0))  # with no time, so that its ETag stays as the file grows
        return FileResponse(path, headers=headers, media_type=_MP4, stat_result=fixed)

    def chunks() -> Iterator[bytes]:
        with path.open("rb") as file:
            yield from iter(lambda: file.read(min(_CHUNK, length - file.tell())), b"")

    return StreamingResponse(chunks(), headers=headers | {"Content-Length": str(length)}, media_type=_MP4)


@router.get("/clip")
def get_clip_format(store: TheStore, event: TheEvent) -> ClipFormat:
    import av

    try:
        with av.open(str(_clip(store, event)), format="mp4") as clip:
            return ClipFormat(codec=clip.streams.video[0].codec_context.name, sound=bool(clip.streams.audio))
    except (av.FFmpegError, IndexError):
        raise HTTPException(404, "The clip's file is damaged.") from None


@router.get("/clip.mp4", response_class=FileResponse)
def get_clip(request: Request, store: TheStore, event: TheEvent, name: DownloadName) -> Response:
    """As the camera sent it, with nothing drawn in; of a partial clip, the part that plays. It takes ranges."""
    if event.clip_state == "whole":
        return FileResponse(_clip(store, event), headers=name("mp4"), media_type=_MP4)
    return _send_prefix(request, _clip(store, event), event.clip_bytes, name("mp4"))


@router.get("/playable.mp4", response_class=FileResponse)
def get_playable_clip(
    request: Request,
    store: TheStore,
    videos: TheVideos,
    event: TheEvent,
    length: Annotated[int | None, Query(alias="bytes", ge=1, description="The event's `clip_bytes`.")] = None,
) -> Response:
    """In H.264 and AAC, converted if need be. With `bytes`, a growing clip stays the same from range to range."""
    clip = _clip(store, event)
    if (playable := videos.playable(clip)) != clip:
        return FileResponse(playable, media_type=_MP4)
    return _send_prefix(request, clip, min(length or event.clip_bytes, event.clip_bytes), {})


@router.get("/annotated.mp4", response_class=StreamingResponse)
def get_annotated_clip(store: TheStore, videos: TheVideos, event: TheEvent, name: DownloadName) -> Response:
    """With masks and boxes drawn in, as `stillwatch export` makes it. It is encoded for each request."""
    from stillwatch_host.export.video import write_video

    path = videos.folder / f"annotated-{token_hex(8)}.mp4"
    try:
        write_video(store, [event], path)
        file = path.open("rb")
        headers = name("boxes.mp4") | {"Content-Length": str(path.stat().st_size)}
    finally:
        path.unlink(missing_ok=True)  # the open file outlives its name, so a broken download leaves nothing behind
    return StreamingResponse(iter(lambda: file.read(_CHUNK), b""), headers=headers, media_type=_MP4)
