"""The two live streams: server-sent events of everything, and one camera's pictures as MJPEG."""

import json
import time
from collections.abc import AsyncGenerator, AsyncIterator, Collection
from contextlib import aclosing

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import Response, StreamingResponse

from stillwatch.protocol.messages import BoxesMessage
from stillwatch_host.recorder import (
    CameraGone,
    CameraState,
    EventChange,
    EventsDeleted,
    LivePicture,
    StoreChanged,
    Update,
)
from stillwatch_host.web.api.cameras import require
from stillwatch_host.web.api.models import Camera, Event, data_url
from stillwatch_host.web.api.parameters import TheCamera, TheRecorder
from stillwatch_host.web.streams import MAX_STREAMS, Streams

MAX_WATCHED = 16
_HEARTBEAT_SECONDS = 1.5  # checked with each batch, so at most 2.5 s apart
_PICTURE_TIMEOUT = 3
_UNBUFFERED = {"X-Accel-Buffering": "no"}  # for nginx
_BOUNDARY = b"--stillwatch\r\n"

router = APIRouter(tags=["live"])


def _follow(request: Request, cameras: Collection[str]) -> aclosing[AsyncGenerator[list[Update], None]]:
    streams: Streams = request.app.state.streams
    if len(streams) >= MAX_STREAMS:
        raise HTTPException(503, f"{MAX_STREAMS} streams are open already; close one.")
    return aclosing(streams.follow(cameras, request.state.still_admitted))


@router.get("/stream", response_class=StreamingResponse)
async def stream(request: Request, recorder: TheRecorder, watch: str = "") -> StreamingResponse:
    """Server-sent events: `camera`, `gone`, `ready`, `event`, `deleted`, `changed`, `troubles` and `heartbeat`.

    The cameras in `watch`, separated by commas, add their live `picture`, `mask` and `boxes`.
    """
    watched = set(watch.split(",")) - {""}
    if len(watched) > MAX_WATCHED:
        raise HTTPException(422, f"One stream can watch up to {MAX_WATCHED} cameras.")
    following = _follow(request, watched)

    async def messages() -> AsyncIterator[str]:
        sent, beat_at = None, -_HEARTBEAT_SECONDS
        async with following as batches:
            async for updates in batches:
                text = "".join(map(_describe, updates))
                if sent is None:
                    names = [update.name for update in updates if isinstance(update, CameraState)]
                    text += _message("ready", json.dumps({"cameras": names}))
                if (troubles := recorder.troubles) != sent:
                    sent = troubles
                    text += _message("troubles", json.dumps(troubles))
                if time.monotonic() - beat_at >= _HEARTBEAT_SECONDS:
                    beat_at = time.monotonic()
                    text += _message("heartbeat", json.dumps({"time": time.time()}))
                if text:
                    yield text

    return StreamingResponse(messages(), media_type="text/event-stream", headers=_UNBUFFERED)


@router.get("/cameras/{name}/live.mjpeg", response_class=StreamingResponse)
async def live_view(request: Request, camera: TheCamera) -> StreamingResponse:
    """The camera sends pictures for as long as someone reads this."""
    require(camera, "preview")
    require(camera, "pictures")
    following = _follow(request, [camera.name])

    async def parts() -> AsyncIterator[bytes]:
        yield _BOUNDARY  # each part ends with the next one's boundary, which is what makes a browser show it
        async with following as batches:
            async for updates in batches:
                for update in updates:
                    if isinstance(update, LivePicture) and update.kind == "preview":
                        head = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(update.data)
                        yield head + update.data + b"\r\n" + _BOUNDARY

    return StreamingResponse(parts(), media_type="multipart/x-mixed-replace; boundary=stillwatch", headers=_UNBUFFERED)


@router.get("/cameras/{name}/picture.jpg", response_class=Response)
async def get_picture(request: Request, camera: TheCamera) -> Response:
    """One frame of the live view. Unlike the `snapshot` command, it replaces no picture in Home Assistant."""
    require(camera, "preview")
    require(camera, "pictures")
    deadline = time.monotonic() + _PICTURE_TIMEOUT
    async with _follow(request, [camera.name]) as batches:
        async for updates in batches:
            for update in updates:
                if isinstance(update, LivePicture) and update.kind == "preview":
                    return Response(update.data, media_type="image/jpeg")
            if time.monotonic() > deadline:
                break
    raise HTTPException(504, f"{camera.name} sent no picture in {_PICTURE_TIMEOUT} s.")


def _describe(update: Update) -> str:
    match update:
        case CameraState():
            return _message("camera", Camera.of(update).model_dump_json())
        case CameraGone(name):
            return _message("gone", json.dumps({"name": name}))
        case EventChange(event):
            return _message("event", Event.of(event).model_dump_json())
        case EventsDeleted(ids):
            return _message("deleted", json.dumps({"ids": list(ids)}))
        case StoreChanged():
            return _message("changed", "{}")
        case LivePicture(camera, "preview", jpeg):
            return _message("picture", json.dumps({"camera": camera, "url": data_url(jpeg, "jpeg")}))
        case LivePicture(camera, "preview/mask", png):
            return _message("mask", json.dumps({"camera": camera, "url": data_url(png, "png")}))
        case LivePicture(camera, "preview/boxes", message):
            return _message("boxes", json.dumps({"camera": camera, "boxes": BoxesMessage.decode(message).boxes}))
    return ""


def _message(kind: str, line_of_json: str) -> str:
    return f"event: {kind}\ndata: {line_of_json}\n\n"
