"""Optional, as Home Assistant needs a newer Python than Stillwatch does. docs/home-assistant.md says how to run it."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.edge.features.home_assistant.porch import CONFIG, ZONES, start_camera
from tests.rigs.paths import CHECKOUT
from tests.rigs.processes import free_port
from tests.rigs.waiting import wait_until

PYTHON = os.environ.get("HOME_ASSISTANT_PYTHON")
MANUAL = CHECKOUT / "docs/home-assistant.md"

pytestmark = pytest.mark.skipif(not PYTHON, reason="HOME_ASSISTANT_PYTHON is not set")


class Home:
    def __init__(self, launch, folder, broker):
        self.folder = folder
        folder.mkdir()
        (folder / "automation.yaml").write_text(re.search(r"```yaml\n(alias:.*?)```", MANUAL.read_text(), re.S)[1])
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

    def call(self, service, entity, **data):
        (self.folder / "call.new").write_text(json.dumps([*service.split("."), {"entity_id": entity, **data}]))
        (self.folder / "call.new").rename(self.folder / "call.json")


def test_home_assistant_accepts_every_entity_and_each_works(broker, subscriber, launch, tmp_path):
    start_camera(launch, tmp_path, broker, zones=ZONES, speed=3)
    announced = subscriber.wait_for(CONFIG).json["components"].values()
    home = Home(launch, tmp_path / "home", broker)

    home.wait_for("binary_sensor.porch_motion", state="on")
    home.wait_for("binary_sensor.porch_zone_drive", state="on")
    started = home.wait_for("event.porch_event", event_type="start")
    assert started["id"] in {message.json["id"] for message in subscriber.on("stillwatch/porch/event")}
    assert home.wait_for("event.porch_event", event_type="end")["duration"] > 1
    home.wait_for("binary_sensor.porch_problem", state="off", troubles=[])
    for entity in announced:
        if entity.get("enabled_by_default", True) and entity["platform"] != "button":
            home.wait_until_known(entity["default_entity_id"])

    notifications = home.folder / "notifications.jsonl"
    notification = json.loads(wait_until(lambda: notifications.exists() and notifications.read_text()).splitlines()[0])
    assert notification["data"]["image"].rpartition("/")[2] in home.states()
    assert re.fullmatch(r"https?://.+/events/\w+-\d+", notification["data"]["url"])

    home.call("switch.turn_off", "switch.porch_armed")
    home.wait_for("switch.porch_armed", state="off")
    home.call("number.set_value", "number.porch_sensitivity", value=0.73)
    home.wait_for("number.porch_sensitivity", state="0.73")
    before = home.states()["image.porch_snapshot"]["state"]
    home.call("button.press", "button.porch_take_snapshot")
    wait_until(lambda: home.states()["image.porch_snapshot"]["state"] != before)
    assert all(reply.json["ok"] for reply in subscriber.on("stillwatch/porch/reply"))

    assert subscriber.ask("porch", "set", settings={"zones": ZONES[:1]})["ok"]
    wait_until(lambda: "binary_sensor.porch_zone_front_door" not in home.states())
    assert not re.search(
        r"(WARNING|ERROR):homeassistant\.(components\.(?!http)|helpers\.template)", home.process.output
    )

    home.process.kill()
    Home(launch, tmp_path / "later", broker).wait_until_known("image.porch_snapshot")
