"""The streams, commands and schemas, with a real daemon."""

import asyncio
import json
from contextlib import aclosing
from io import BytesIO

import pytest
from jsonschema import Draft202012Validator
from PIL import Image

from stillwatch_host.recorder import LivePicture
from stillwatch_host.web.api import live
from stillwatch_host.web.streams import Streams
from tests.rigs.subscriber import Subscriber
from tests.rigs.waiting import wait_until


@pytest.fixture(scope="module")
def observed(site):
    return site.enter_context(Subscriber(site.broker))


@pytest.fixture(scope="module")
def porch(site, observed):
    return site.add_daemon("porch", clips=False)


def previews_asked(observed):
    commands = [message.json for message in observed.on("stillwatch/porch/command")]
    return [command["seconds"] for command in commands if command["command"] == "preview"]


def test_the_stream_tells_of_an_event_and_asks_for_no_pictures(site, porch, observed):
    observed.clear()
    with site.stream() as messages:
        assert next(messages)[1]["name"] == "porch"
        porch.visit()
        event = next(data for kind, data in messages if kind == "event" and data["ending"])
    assert site.get(f"/api/events/{event['id']}")["duration"] == event["duration"] > 1
    assert not previews_asked(observed)


def test_the_camera_sends_its_view_only_while_someone_watches(site, porch, observed):
    observed.clear()
    with site.api.stream("GET", "/api/cameras/porch/live.mjpeg") as response:
        assert response.headers["content-type"] == "multipart/x-mixed-replace; boundary=stillwatch"
        received, pieces = b"", response.iter_bytes()
        while received.count(b"--stillwatch\r\n") < 2:
            received += next(pieces)
        assert Image.open(BytesIO(received.partition(b"\r\n\r\n")[2])).format == "JPEG"
        with site.stream(watch="porch") as messages:
            wanted = {"picture", "mask", "boxes"}
            while wanted:
                wanted.discard(next(messages)[0])
        assert all(previews_asked(observed))
    wait_until(lambda: previews_asked(observed)[-1] == 0, "the preview to be stopped")


def test_a_slow_viewer_never_gets_a_picture_with_another_frames_mask(site):
    def send(frame, *kinds):
        for kind in kinds:
            site.recorder.feed.announce(LivePicture("slow", kind, frame))

    async def read_late():
        async with aclosing(Streams(site.recorder).follow(["slow"], lambda: True)) as batches:
            await anext(batches)
            send(b"old", "preview", "preview/mask", "preview/boxes")
            send(b"new", "preview")
            return [update.data for update in await anext(batches) if isinstance(update, LivePicture)]

    assert asyncio.run(read_late()) == [b"new"]


def test_streams_are_limited(site, monkeypatch):
    monkeypatch.setattr(live, "MAX_STREAMS", 0)
    assert site.api.get("/api/stream").status_code == 503


def test_the_camera_confirms_or_refuses_settings(site, porch):
    path = "/api/cameras/porch/settings"
    answer = site.api.patch(path, json={"sensitivity": 0.7}).json()
    assert (answer["settings"]["sensitivity"], answer["overridden"]) == (0.7, {"sensitivity": 0.5})
    for change in ({"sensitivity": 7}, {"privacy": []}):
        refusal = site.api.patch(path, json=change)
        assert refusal.status_code == 422
        assert next(iter(change)) in refusal.json()["detail"]
    assert site.api.post("/api/cameras/porch/commands/reset").json()["overridden"] == {}


def test_nan_and_stale_expectations_change_nothing(site, porch):
    path = "/api/cameras/porch/settings"
    site.api.patch(path, json={"sensitivity": 0.7}).raise_for_status()
    for number in "NaN", "Infinity", "1e999":
        body = f'{{"sensitivity": {number}}}'
        assert site.api.patch(path, content=body, headers={"Content-Type": "application/json"}).status_code == 422
    assert site.api.patch(path, json={"sensitivity": 0.1, "expected": {"sensitivity": 0.5}}).status_code == 412
    assert site.api.patch(path, json={"quiet_time": 1}).json()["settings"]["sensitivity"] == 0.7
    site.api.post("/api/cameras/porch/commands/reset")


def test_a_camera_gives_one_picture_on_request(site, porch):
    assert Image.open(BytesIO(site.api.get("/api/cameras/porch/picture.jpg").content)).format == "JPEG"


def test_real_messages_fit_the_published_schemas(site, porch, observed):
    with site.stream(watch="porch") as messages:
        porch.visit()
        next(kind for kind, _ in messages if kind == "boxes")
    site.api.patch("/api/cameras/porch/settings", json={"settle_time": 50})
    addresses = site.get("/api/schemas")
    sent = {"event", "status", "settings", "preview/boxes", "command", "reply", "record"}
    assert set(addresses) == sent | {"notice", "change", "labels", "line/<line>/crossing"}
    for topic, address in addresses.items():
        Draft202012Validator.check_schema(schema := site.get(address))
        validator = Draft202012Validator(schema)
        assert not validator.is_valid({})
        if topic in sent:
            observed.wait_for(f"stillwatch/porch/{topic}")
        for payload in observed.payloads(f"stillwatch/porch/{topic}")[-20:]:
            validator.validate(json.loads(payload.partition(b"\n")[0]))
