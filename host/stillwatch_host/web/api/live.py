"""The two live streams: server-sent events of everything, and one camera's pictures as MJPEG."""

import json
import time
from collections.abc import AsyncGenerator, AsyncIterator, Collection
from contextlib import aclosing

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import StreamingResponse

from stillwatch.protocol.messages import BoxesMessage
from stillwatch_host.recorder import CameraGone, CameraState, EventChange, LivePicture, Update
from stillwatch_host.web.api.cameras import require
from stillwatch_host.web.api.models import Camera, Event, data_url
from stillwatch_host.web.api.parameters import TheCamera, TheRecorder
from stillwatch_host.web.streams import MAX_STREAMS, Streams

MAX_WATCHED = 16
_KEEP_ALIVE_SECONDS = 15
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
    """Server-sent events: `camera`, `gone`, `event` and `troubles`.

    The cameras in `watch`, separated by commas, add their live `picture`, `mask` and `boxes`.
    """
    watched = set(watch.split(",")) - {""}
    if len(watched) > MAX_WATCHED:
        raise HTTPException(422, f"One stream can watch up to {MAX_WATCHED} cameras.")
    following = _follow(request, watched)

    async def messages() -> AsyncIterator[str]:
        sent, sent_at = None, 0.0
        async with following as batches:
            async for updates in batches:
                text = "".join(map(_describe, updates))
                if (troubles := recorder.troubles) != sent or time.monotonic() - sent_at > _KEEP_ALIVE_SECONDS:
                    sent, sent_at = troubles, time.monotonic()
                    text += _message("troubles", json.dumps(troubles))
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


def _describe(update: Update) -> str:
    match update:
        case CameraState():
            return _message("camera", Camera.of(update).model_dump_json())
        case CameraGone(name):
            return _message("gone", json.dumps({"name": name}))
        case EventChange(event):
            return _message("event", Event.of(event).model_dump_json())
        case LivePicture(camera, "preview", jpeg):
            return _message("picture", json.dumps({"camera": camera, "url": data_url(jpeg, "jpeg")}))
        case LivePicture(camera, "preview/mask", png):
            return _message("mask", json.dumps({"camera": camera, "url": data_url(png, "png")}))
        case LivePicture(camera, "preview/boxes", message):
            return _message("boxes", json.dumps({"camera": camera, "boxes": BoxesMessage.decode(message).boxes}))
    return ""


def _message(kind: str, line_of_json: str) -> str:
    return f"event: {kind}\ndata: {line_of_json}\n\n"
