"""Optional, as Home Assistant needs a newer Python than Stillwatch does. docs/home-assistant.md says how to run it."""

import json
import os
import re
import shlex
import time
from pathlib import Path

import pytest

from stillwatch.protocol.messages import ChangeMessage
from stillwatch.settings.rules import Rules
from stillwatch_host.store import Store
from tests.edge.features.home_assistant.porch import CONFIG, ZONES, start_camera
from tests.host.cameras import SNAPSHOT
from tests.host.tuning.logs import Log, visitor
from tests.rigs.manual import examples
from tests.rigs.processes import free_port
from tests.rigs.waiting import wait_until

PYTHON = os.environ.get("HOME_ASSISTANT_PYTHON")

pytestmark = pytest.mark.skipif(not PYTHON, reason="HOME_ASSISTANT_PYTHON is not set")


class Home:
    def __init__(self, launch, folder, broker):
        self.folder = folder
        folder.mkdir()
        for number, recipe in enumerate(examples("home-assistant.md", "yaml")):
            (folder / f"automation-{number}.yaml").write_text(recipe.replace("{minutes: 2}", "{seconds: 0.2}"))
        self.process = launch(PYTHON, "-I", Path(__file__).with_name("real_core.py"), folder, broker.port, free_port())

    def states(self):
        assert self.process.running, self.process.output
        file = self.folder / "states.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def wait_for(self, entity, **wanted):
        def matching():
            state = self.states().get(entity, {})
            return wanted.items() <= state.items() and state

        return wait_until(matching, lambda: f"{entity} with {wanted}: {self.states()}\n{self.process.output}")

    def wait_until_known(self, entity):
        wait_until(lambda: self.states().get(entity, {}).get("state") not in (None, "unknown", "unavailable"), entity)

    def wait_for_call(self, words):
        """The first call to a phone or a light that has these words."""
        file = self.folder / "calls.jsonl"

        def find():
            return file.exists() and next((line for line in file.read_text().splitlines() if words in line), None)

        return json.loads(wait_until(find, lambda: f"a call with {words}\n{self.process.output}"))

    def assert_no_complaints(self):
        complaint = r"(WARNING|ERROR):homeassistant\.(components\.(?!http)|helpers\.template)"
        assert not re.search(complaint, self.process.output), self.process.output

    def call(self, service, entity, **data):
        (self.folder / "call.new").write_text(json.dumps([*service.split("."), {"entity_id": entity, **data}]))
        (self.folder / "call.new").rename(self.folder / "call.json")


def test_home_assistant_accepts_every_entity_and_each_works(broker, subscriber, launch, tmp_path):
    subscriber.publish("stillwatch/porch/labelling", b"ON", retain=True)
    zones, gate = [ZONES[0] | {"loiter_time": 1}, *ZONES[1:]], {"name": "gate", "points": [[0.5, 0], [0.5, 1]]}
    start_camera(launch, tmp_path, broker, zones=zones, lines=[gate], speed=3)
    announced = (
        subscriber.wait_for(CONFIG, lambda config: "person" in config.json["components"]).json["components"].values()
    )
    home = Home(launch, tmp_path / "home", broker)

    home.wait_for("binary_sensor.porch_motion", state="on")
    home.wait_for("binary_sensor.porch_zone_drive", state="on")
    started = home.wait_for("event.porch_event", event_type="start")
    assert started["id"] in {message.json["id"] for message in subscriber.on("stillwatch/porch/event")}
    assert home.wait_for("event.porch_event", event_type="end")["duration"] > 1
    home.wait_for("binary_sensor.porch_problem", state="off", troubles=[])
    home.wait_for("binary_sensor.porch_loitering_drive", state="on")
    wait_until(lambda: int(home.states()["sensor.porch_line_gate_in"]["state"]))
    subscriber.publish("stillwatch/porch/label/person", b"ON", retain=True)
    home.wait_for("binary_sensor.porch_person", state="on")
    assert "image.porch_mask" not in home.states()

    home.wait_for_call('"turn_on", "entity_id": ["light.drive"]')
    home.wait_for_call('"turn_off", "entity_id": ["light.drive"]')

    parcel = {"kind": "left", "time": 1_780_000_000, "box": (0.1, 0.5, 0.2, 0.6), "zones": ["front-door"]}
    for subtopic in "change/before", "change/after":
        subscriber.publish(f"stillwatch/porch/{subtopic}", SNAPSHOT)
    subscriber.publish("stillwatch/porch/change", ChangeMessage(camera="porch", event="e-1", **parcel).encode())
    assert home.wait_for_call("was left at the front door")["data"]["image"].endswith("/image.porch_change_after")
    home.wait_for("event.porch_change", event_type="left", id="e-1")

    for entity in announced:
        if entity.get("enabled_by_default", True) and entity["platform"] != "button" and "/label/" not in str(entity):
            home.wait_until_known(entity["default_entity_id"])

    notification = home.wait_for_call("Motion at the porch")
    assert notification["data"]["image"].rpartition("/")[2] in home.states()
    assert re.fullmatch(r"https?://.+/events/\w+-\d+", notification["data"]["url"])

    for at_home, armed in ("1", "off"), ("0", "on"):
        home.call("test.set_state", "zone.home", state=at_home)
        home.wait_for("switch.porch_armed", state=armed)
    home.call("button.press", "button.porch_record")
    subscriber.wait_for("stillwatch/porch/event", lambda message: message.json.get("triggered"))
    home.call("number.set_value", "number.porch_sensitivity", value=0.73)
    home.wait_for("number.porch_sensitivity", state="0.73")
    before = home.states()["image.porch_snapshot"]["state"]
    home.call("button.press", "button.porch_take_snapshot")
    wait_until(lambda: home.states()["image.porch_snapshot"]["state"] != before)
    assert all(reply.json["ok"] for reply in subscriber.on("stillwatch/porch/reply"))

    assert subscriber.ask("porch", "set", settings={"zones": ZONES[:1]})["ok"]
    wait_until(lambda: "binary_sensor.porch_zone_front_door" not in home.states())
    home.assert_no_complaints()

    home.process.kill()
    Home(launch, tmp_path / "later", broker).wait_until_known("image.porch_snapshot")


def test_a_replay_tries_an_automation_on_the_twin(broker, launch, tmp_path):
    with Store(tmp_path / "data", create=True) as store:
        Log(store).add(visitor(seconds=1), rules=Rules(zones=ZONES[:1], quiet_time=1))
    home = Home(launch, tmp_path / "home", broker)
    home.wait_for("automation.gate_light", state="on")
    command = next(shlex.split(each) for each in examples("home-assistant.md", "sh") if " replay " in each)

    assert launch(*command, "--data", tmp_path / "data", "--broker", broker.url).wait() == 0

    home.wait_for_call("light.gate")
    home.wait_for("binary_sensor.porch_replay_motion", state="off", friendly_name="porch (replay) Motion")
    home.wait_for("event.porch_replay_event", event_type="end")
    home.assert_no_complaints()


def test_a_camera_that_left_no_will_expires_and_a_quiet_one_does_not(broker, subscriber, launch, tmp_path):
    camera = start_camera(launch, tmp_path, broker)
    subscriber.wait_for("stillwatch/porch/status", lambda message: message.json["health"] == "ok")
    camera.kill()
    subscriber.wait_for("stillwatch/porch/availability", b"offline")
    subscriber.publish("stillwatch/porch/availability", b"online", retain=True)
    start_camera(launch, tmp_path, broker, name="shed", speed=1)
    subscriber.wait_for("stillwatch/shed/status")
    assert subscriber.ask("shed", "disarm")["ok"]
    home = Home(launch, tmp_path / "home", broker)
    sensors = "sensor.porch_camera", "binary_sensor.porch_motion", "binary_sensor.porch_tamper"
    for sensor in sensors:
        home.wait_until_known(sensor)
    began = time.monotonic()

    for sensor in sensors:
        home.wait_for(sensor, state="unavailable")

    assert time.monotonic() - began < 30
    time.sleep(2)
    assert home.states()["binary_sensor.shed_motion"]["state"] == "off"
    home.assert_no_complaints()
