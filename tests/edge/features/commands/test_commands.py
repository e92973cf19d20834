"""Commands over MQTT."""

import json
import shutil
import threading
import time
from io import BytesIO

import pytest
from PIL import Image

from stillwatch.errors import StorageError
from stillwatch.settings.schema import Settings
from stillwatch_edge.features.commands.overrides import Overrides
from tests.edge.running_daemon import phase, troubled
from tests.rigs.paths import FIXTURES
from tests.rigs.waiting import wait_until

DOOR = {"name": "door", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}


@pytest.fixture
def restart(start_daemon, subscriber):
    def restart(daemon, **settings):
        daemon.stop()
        again = start_daemon(**settings)
        subscriber.wait_for("stillwatch/porch/status", lambda status: status.json["epoch"] == again.context.epoch)
        return again

    return restart


def test_disarming_ends_the_event_and_arming_starts_a_new_one(porch, subscriber):
    porch.pace()
    first = subscriber.wait_for("stillwatch/porch/event").json
    assert subscriber.ask("porch", "disarm")["ok"]
    assert subscriber.on("stillwatch/porch/event")[-1].json["ending"] == "stopped"
    assert (subscriber.latest("stillwatch/porch/armed"), subscriber.latest("stillwatch/porch/motion")) == (
        b"OFF",
        b"OFF",
    )

    subscriber.clear()
    porch.idle()
    assert not [
        message for leaf in ("event", "mask", "motion") for message in subscriber.on(f"stillwatch/porch/{leaf}")
    ]

    assert subscriber.ask("porch", "arm")["ok"]
    second = subscriber.wait_for("stillwatch/porch/event").json
    assert second["phase"] == "start"
    assert second["id"] != first["id"]


def test_a_setting_takes_effect_at_once_and_reset_undoes_it(porch, subscriber):
    reply = subscriber.ask("porch", "set", settings={"least_size": "90%"})
    assert (reply["settings"]["least_size"], reply["overridden"]) == (0.9, {"least_size": Settings().least_size})
    assert subscriber.on("stillwatch/porch/settings")[-1].json["overridden"] == reply["overridden"]
    porch.visit()
    assert not subscriber.on("stillwatch/porch/event")

    assert subscriber.ask("porch", "reset")["overridden"] == {}
    porch.visit()
    subscriber.wait_for("stillwatch/porch/event", phase("end"))


def test_zones_come_and_go_without_a_restart(porch, subscriber):
    subscriber.ask("porch", "set", settings={"zones": [DOOR]})
    porch.visit()
    subscriber.ask("porch", "set", settings={"zones": None})

    assert subscriber.payloads("stillwatch/porch/zone/door/motion") == [b"OFF", b"ON", b"OFF", b""]


def test_changes_survive_a_restart_until_the_file_is_edited(porch, subscriber, restart):
    subscriber.ask("porch", "set", settings={"sensitivity": 0.8, "least_duration": 2})
    subscriber.ask("porch", "disarm")

    porch = restart(porch)
    reply = subscriber.ask("porch", "get")
    assert (reply["settings"]["sensitivity"], reply["overridden"]["sensitivity"]) == (0.8, 0.5)
    assert subscriber.latest("stillwatch/porch/armed") == b"OFF"

    porch = restart(porch, sensitivity=0.3)
    reply = subscriber.ask("porch", "get")
    assert (reply["settings"]["sensitivity"], reply["settings"]["least_duration"]) == (0.3, 2)
    assert list(reply["overridden"]) == ["least_duration"]

    restart(porch)
    assert subscriber.ask("porch", "get")["settings"]["sensitivity"] == 0.5


def test_nothing_but_detection_can_be_set_and_a_bad_change_changes_nothing(porch, subscriber):
    before = porch.context.settings
    allowed = {"sensitivity", "least_size", "least_duration", "quiet_time", "settle_time", "zones", "lines"}
    for name in Settings.model_fields.keys() - allowed:
        reply = subscriber.ask("porch", "set", settings={"sensitivity": 0.9, name: None})
        assert (reply["ok"], f"'{name}' cannot be set over MQTT" in reply["error"]) == (False, True)
    for change, words in [
        ({"quiet_time": 3, "sensitivity": 7}, "sensitivity cannot be 7: it should be less than or equal to 1"),
        ({"least_size": "nan"}, "least_size cannot be 'nan'"),
        ({"zones": [DOOR, DOOR]}, "two zones are called 'door'"),
        ({"zones": [DOOR | {"name": "../#"}]}, "zones[1].name cannot be"),
    ]:
        assert words in subscriber.ask("porch", "set", settings=change)["error"]

    assert subscriber.ask("porch", "get")["overridden"] == {}
    assert porch.context.settings == before


def test_a_retained_command_is_ignored(start_daemon, subscriber):
    subscriber.publish("stillwatch/porch/command", {"command": "disarm"}, retain=True)
    start_daemon()

    subscriber.wait_for("stillwatch/porch/status")
    subscriber.ask("porch", "get")
    assert subscriber.payloads("stillwatch/porch/armed") == [b"ON"]
    assert subscriber.on("stillwatch/porch/status")[0].json["refused"] == 1


def test_snapshot_gives_a_jpeg_and_records_nothing(porch, subscriber):
    assert subscriber.ask("porch", "snapshot")["ok"]

    assert Image.open(BytesIO(subscriber.latest("stillwatch/porch/snapshot")), formats=["JPEG"]).size == (160, 120)
    assert not subscriber.on("stillwatch/porch/record")


def test_a_preview_lasts_only_as_long_as_was_asked(porch, subscriber):
    assert "seconds" in subscriber.ask("porch", "preview", seconds=3600)["error"]
    subscriber.ask("porch", "preview", seconds=60)
    for leaf in ("preview", "preview/mask", "preview/boxes"):
        subscriber.wait_for(f"stillwatch/porch/{leaf}")

    subscriber.ask("porch", "preview", seconds=0.05)
    porch.idle()
    subscriber.ask("porch", "snapshot")  # it shares the previews' thread, so none is left on its way
    subscriber.clear()
    porch.idle(10)
    assert not subscriber.on("stillwatch/porch/preview/#")


def test_relearning_ends_the_event_and_detection_goes_on(porch, subscriber):
    porch.pace()
    subscriber.wait_for("stillwatch/porch/event")
    subscriber.ask("porch", "relearn")
    assert subscriber.on("stillwatch/porch/event")[-1].json["ending"] == "stopped"

    subscriber.clear()
    subscriber.wait_for("stillwatch/porch/event", phase("start"))


def test_a_change_that_cannot_be_saved_is_applied_reported_and_saved_later(porch, subscriber, tmp_path):
    (tmp_path / "state/overrides.json").mkdir()

    reply = subscriber.ask("porch", "disarm")
    assert reply["ok"]
    assert "cannot save" in reply["warning"]
    assert subscriber.latest("stillwatch/porch/armed") == b"OFF"
    subscriber.wait_for("stillwatch/porch/status", troubled("cannot save"))

    subscriber.clear()
    (tmp_path / "state/overrides.json").rmdir()
    subscriber.wait_for("stillwatch/porch/status", lambda status: not status.json["troubles"])
    assert not Overrides(Settings(state=tmp_path / "state")).armed


def test_malformed_commands_are_answered_and_counted(porch, subscriber):
    bad = [
        b"disarm",
        b"\xff\xfe",
        b"[" * 50_000,
        b" " * 200_000,
        b'{"v": 2, "command": "disarm"}',
        b'{"id": 7, "command": "rm"}',
    ]
    for payload in bad:
        subscriber.publish("stillwatch/porch/command", payload)
    subscriber.ask("porch", "get")

    *refusals, _ = [reply.json for reply in subscriber.on("stillwatch/porch/reply")]
    assert [(reply["ok"], reply.get("id")) for reply in refusals] == [(False, None)] * 5 + [(False, "7")]
    assert (porch.refused, porch.context.armed) == (len(bad), True)


def test_a_flood_of_commands_stops_neither_detection_nor_later_commands(porch, subscriber):
    for number in range(3000):
        change = {"command": "set", "settings": {"settle_time": 40 + number % 7}}
        subscriber.publish("stillwatch/porch/command", change if number % 2 else b"{", wait=number % 500 == 499)
    porch.visit()

    subscriber.wait_for("stillwatch/porch/event", phase("end"))
    assert porch.refused > 1500
    wait_until(lambda: subscriber.ask("porch", "get")["ok"])


def test_a_command_that_expires_on_a_busy_main_loop_never_takes_effect(porch, subscriber, tmp_path):
    now = subscriber.ask("porch", "get")["now"]
    expires, busy = now | {"uptime": now["uptime"] + 0.5}, threading.Event()
    porch.context.main_loop_calls.append(busy.wait)
    subscriber.publish("stillwatch/porch/command", {"id": "late", "command": "disarm", "expires": expires})
    wait_until(lambda: time.monotonic() > expires["uptime"])
    busy.set()

    assert (
        "too late"
        in subscriber.wait_for("stillwatch/porch/reply", lambda reply: reply.json["id"] == "late").json["error"]
    )
    assert subscriber.ask("porch", "set", settings={"sensitivity": 0.7})["ok"]
    assert porch.context.armed
    assert json.loads((tmp_path / "state/overrides.json").read_text())["armed"]


def test_a_command_expires_when_the_camera_restarts(porch, subscriber):
    later = {"epoch": porch.context.epoch, "uptime": time.monotonic() + 600}
    assert not subscriber.ask("porch", "disarm", expires=later | {"epoch": "before"})["ok"]
    assert subscriber.ask("porch", "disarm", expires=later)["ok"]


def test_a_set_is_refused_if_what_it_expects_has_changed(porch, subscriber):
    read = {"zones": subscriber.ask("porch", "get")["settings"]["zones"]}
    first = subscriber.ask("porch", "set", settings={"zones": [DOOR]}, expected=read)
    second = subscriber.ask("porch", "set", settings={"zones": [DOOR | {"name": "gate"}]}, expected=read)

    assert (first["ok"], second["ok"], second["conflict"]) == (True, False, True)
    assert second["settings"] == first["settings"]
    assert [zone.name for zone in porch.context.settings.zones] == ["door"]


def test_the_status_shows_no_movement_while_disarmed(porch, subscriber):
    subscriber.ask("porch", "disarm")
    porch.visit()
    subscriber.clear()
    subscriber.ask("porch", "arm")
    assert subscriber.wait_for("stillwatch/porch/status").json["level"] < 0.001


def test_overrides_of_this_version_can_be_read(tmp_path):
    shutil.copy(FIXTURES / "state-1/overrides.json", tmp_path)

    overrides = Overrides(Settings(state=tmp_path, sensitivity=0.5))
    assert (overrides.armed, overrides.settings.sensitivity, overrides.settings.zones[0].name) == (False, 0.7, "door")


@pytest.mark.parametrize("content", [b"", b"\0" * 64, b'{"settings": {"pictures": true}}', b'{"armed": 3}'])
def test_damaged_overrides_leave_the_camera_armed_and_say_so(tmp_path, content):
    (tmp_path / "overrides.json").write_bytes(content)
    from_file = Settings(state=tmp_path, pictures=False)

    overrides = Overrides(from_file)
    assert (overrides.armed, overrides.settings) == (True, from_file)
    assert "cannot read" in overrides.trouble


def test_overrides_of_a_newer_version_are_refused(tmp_path):
    (tmp_path / "overrides.json").write_text(json.dumps({"version": 2, "armed": "at night"}))

    with pytest.raises(StorageError, match="newer Stillwatch"):
        Overrides(Settings(state=tmp_path))
