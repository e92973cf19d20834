"""The node's MQTT messages, as a subscriber and Home Assistant receive them."""

import os
from importlib.metadata import version
from io import BytesIO
from itertools import groupby

import numpy as np
import pytest
from PIL import Image

from stillwatch.protocol.discovery import config_topic
from stillwatch.protocol.messages import EventMessage, Status
from stillwatch.protocol.records import Record
from stillwatch.protocol.topics import Topics
from stillwatch.settings.schema import Settings
from stillwatch_edge.features.home_assistant.device import describe_device
from tests.edge.features.home_assistant.test_real_core import Home
from tests.micro.rig import HEIGHT, SIZE, WIDTH, run
from tests.rigs.waiting import wait_until

SHED = "stillwatch/shed/"


def test_a_visit_is_told_in_the_messages_of_a_pi(broker, subscriber, subscribe, start_node):
    node = start_node(broker)
    subscriber.wait_for(SHED + "availability", b"online")
    node.command("visit", "skip")
    status = Status.decode(subscriber.wait_for(SHED + "status", lambda message: message.json["level"]).payload)
    assert (status.health, status.can, status.version) == ("ok", (), version("stillwatch"))
    assert (status.width, status.height) == SIZE
    assert status.frames > 0

    subscriber.wait_for(SHED + "record", lambda message: b'"phase":"end"' in message.payload)
    events = [EventMessage.decode(payload) for payload in subscriber.payloads(SHED + "event")]
    assert [phase for phase, _ in groupby(event.phase for event in events)] == ["start", "update", "end"]
    assert {(event.id, event.started) for event in events} == {(f"{status.epoch}-1", events[0].started)}
    assert (events[-1].duration, events[-1].ending) == (pytest.approx(2.6, abs=0.4), "quiet")

    records = [Record.decode(payload) for payload in subscriber.payloads(SHED + "record")]
    assert [record.header.number for record in records] == list(range(1, len(records) + 1))
    assert [record.body for record in records if record.body] == subscriber.payloads(SHED + "mask") != []
    wait_until(lambda: subscriber.payloads(SHED + "motion") == [b"OFF", b"ON", b"OFF"])
    assert all(subscribe(broker).wait_for(SHED + leaf).retained for leaf in ("availability", "motion", "status"))


def test_a_mask_is_a_one_bit_png(tmp_path):
    mask = np.random.default_rng(0).random((HEIGHT, WIDTH)) < 0.9
    mask.tofile(tmp_path / "mask")
    code = "from stillwatch_micro.png import *; f = open('png', 'wb'); f.write(encode_mask(open('mask', 'rb').read()))"
    run("-c", code, cwd=tmp_path)
    picture = Image.open(BytesIO((tmp_path / "png").read_bytes()))
    assert picture.mode == "1"
    assert np.array_equal(picture, mask)


def test_the_broker_says_offline_for_a_node_that_dies(broker, subscriber, subscribe, start_node):
    node = start_node(broker)
    subscriber.wait_for(SHED + "availability", b"online")
    node.process.kill()
    subscriber.wait_for(SHED + "availability", b"offline")
    assert subscribe(broker).wait_for(SHED + "availability").payload == b"offline"


def test_a_camera_that_fails_ends_its_event_and_is_opened_again(broker, subscriber, start_node):
    node = start_node(broker, quiet_time=30)
    subscriber.wait_for(SHED + "availability", b"online")
    node.command("visit", "break")
    status = subscriber.wait_for(SHED + "status", lambda message: message.json["health"] == "stalled").json
    assert status["troubles"] == ["The camera has failed: no answer from the sensor."]
    assert subscriber.on(SHED + "event")[-1].json["ending"] == "stopped"
    assert subscriber.latest(SHED + "motion") == b"OFF"

    node.command("mend", "visit")
    subscriber.wait_for(SHED + "event", lambda message: message.json["id"].endswith("-2"))
    assert subscriber.on(SHED + "status")[-1].json["troubles"] == []


def test_home_assistant_is_offered_the_entities_that_a_pi_offers(broker, subscriber, start_node):
    names = {"name": "back-shed_2", "prefix": "barn/cameras", "discovery_prefix": "ha"}
    start_node(broker, **names)
    device = subscriber.wait_for(config_topic(Topics("barn/cameras", "back-shed_2"), "ha")).json
    pi = describe_device(Settings(**names))
    pi["components"] = {key: pi["components"][key] for key in ("motion", "event", "mask", "motion_level", "problem")}
    pi["device"]["model"] = "MicroPython camera"
    assert device == pi


def test_switching_home_assistant_off_removes_the_device(broker, subscriber, start_node):
    start_node(broker, home_assistant=False)
    assert subscriber.wait_for("homeassistant/#").payload == b""


@pytest.mark.skipif("HOME_ASSISTANT_PYTHON" not in os.environ, reason="optional: see docs/home-assistant.md")
def test_the_real_home_assistant_follows_a_visit(broker, start_node, launch, tmp_path):
    node, home = start_node(broker), Home(launch, tmp_path / "home", broker)
    home.wait_for("binary_sensor.shed_motion", state="off")
    home.wait_for("binary_sensor.shed_problem", state="off")
    node.command("stay")
    home.wait_for("binary_sensor.shed_motion", state="on")
    home.wait_until_known("sensor.shed_motion_level")
    node.command("leave")
    assert home.wait_for("event.shed_event", event_type="end")["duration"] > 1
    node.process.kill()
    home.wait_for("binary_sensor.shed_motion", state="unavailable")
