"""What the camera does when the broker, the disk or the sensor fails."""

import shutil

from stillwatch.errors import SettingsError
from stillwatch.protocol.messages import MAX_SPANS
from stillwatch.settings.schema import JournalSettings
from stillwatch_edge.features.clips.pieces import PieceWriter
from stillwatch_edge.journal import Journal
from tests.edge.running_daemon import phase, records, troubled
from tests.rigs.paths import CHECKOUT
from tests.rigs.waiting import wait_until


def resend(subscriber, daemon, first=1, last=10**9, lane="events"):
    return subscriber.ask("porch", "resend", epoch=daemon.context.epoch, lane=lane, first=first, last=last)


def test_events_made_without_a_broker_come_as_backlog_and_never_live(start_daemon, broker, subscribe):
    broker.stop()
    porch = start_daemon()
    porch.visit(2)
    broker.start()
    subscriber = subscribe(broker)

    held = subscriber.wait_for("stillwatch/porch/status").json["held"]
    reply = resend(subscriber, porch)
    backlog = [record.header for record in records(subscriber, "backlog")]
    assert (reply["through"], reply["missing"]) == (held[0]["last"], [])
    assert [header.number for header in backlog] == list(range(1, reply["through"] + 1))
    assert [header.event.phase for header in backlog if header.kind == "event"].count("end") == 2
    assert not subscriber.on("stillwatch/porch/event")
    assert subscriber.payloads("stillwatch/porch/motion") == [b"OFF"]


def test_state_and_commands_come_back_after_each_restart_of_the_broker(porch, broker, subscribe):
    porch.pace()
    for _ in range(2):
        broker.restart()
        subscriber = subscribe(broker)
        subscriber.wait_for("stillwatch/porch/availability", b"online")
        subscriber.wait_for("stillwatch/porch/motion", b"ON")
        assert subscriber.ask("porch", "get")["ok"]


def test_a_frozen_broker_does_not_hold_up_detection(porch, broker, subscriber):
    broker.freeze()
    porch.visit(2)
    broker.thaw()

    wait_until(lambda: len([m for m in subscriber.on("stillwatch/porch/event") if m.json["phase"] == "end"]) == 2)


def test_a_late_will_from_an_earlier_run_is_corrected(porch, subscriber):
    subscriber.publish("stillwatch/porch/availability", b"offline", retain=True)

    wait_until(lambda: subscriber.payloads("stillwatch/porch/availability") == [b"online", b"offline", b"online"])


def test_a_camera_that_vanishes_ends_its_event_shows_in_status_and_is_reopened(porch, subscriber):
    porch.pace()
    subscriber.wait_for("stillwatch/porch/motion", b"ON")
    porch.source.unplugged = True

    assert subscriber.wait_for("stillwatch/porch/status", troubled("unplugged")).json["health"] == "missing"
    assert "no frames" in subscriber.ask("porch", "snapshot")["error"]
    assert subscriber.wait_for("stillwatch/porch/event", phase("end")).json["ending"] == "stopped"
    subscriber.clear()
    porch.source.unplugged = False
    subscriber.wait_for("stillwatch/porch/status", lambda status: status.json["health"] == "ok")
    subscriber.wait_for("stillwatch/porch/event", phase("start"))


def test_without_a_disk_events_are_published_and_resent_from_memory(start_daemon, subscriber, tmp_path):
    (tmp_path / "file").touch()
    porch = start_daemon(state=tmp_path / "file/state")
    subscriber.wait_for("stillwatch/porch/status")
    porch.visit()

    subscriber.wait_for("stillwatch/porch/event", phase("end"))
    subscriber.wait_for("stillwatch/porch/status", troubled("cannot write the journal"))
    assert resend(subscriber, porch)["missing"] == []
    assert records(subscriber, "backlog") == [each for each in records(subscriber) if each.header.lane == "events"]


def test_records_of_a_deleted_journal_are_reported_missing_and_new_ones_are_kept(porch, subscriber, tmp_path):
    porch.visit()
    before = resend(subscriber, porch)["through"]
    journal = tmp_path / "state/journal"
    last = records(subscriber, "backlog")[-1].encode()
    wait_until(lambda: any(last in path.read_bytes() for path in journal.glob("events/*")))
    shutil.rmtree(journal, ignore_errors=True)
    porch.visit()

    subscriber.wait_for("stillwatch/porch/status", troubled("was deleted"))
    reply = resend(subscriber, porch)
    assert reply["missing"] == [[1, before]]
    assert reply["through"] > before


def test_a_clip_is_sent_live_only_once_a_recorder_has_spoken(porch, subscriber):
    clip = bytes(range(256)) * 12_000
    PieceWriter(porch.context, "x-1", -3).write(clip, last=True)
    held = subscriber.wait_for("stillwatch/porch/status", lambda s: s.json["held"] and s.json["held"][0]["last"] == 47)
    assert held.json["held"][0]["lane"] == "clips"
    assert not subscriber.on("stillwatch/porch/record")

    through = resend(subscriber, porch, lane="clips")["through"]
    assert through < 47
    assert resend(subscriber, porch, first=through + 1, lane="clips")["through"] == 47
    assert b"".join(record.body for record in records(subscriber, "backlog")) == clip

    PieceWriter(porch.context, "x-2", -3).write(clip, last=True)
    wait_until(lambda: b"".join(record.body for record in records(subscriber)) == clip)


def test_every_epoch_gets_its_turn_in_status(start_daemon, subscriber, tmp_path):
    epochs = {f"run{number}" for number in range(MAX_SPANS + 10)}
    for epoch in epochs:
        journal = Journal(tmp_path / "state", epoch, JournalSettings())
        journal.append("events", lambda number: b"not a record")
        journal.close()
    start_daemon()
    subscriber.wait_for("stillwatch/porch/status")
    subscriber.ask("porch", "disarm")  # brings the next status forward

    wait_until(
        lambda: {span["epoch"] for s in subscriber.on("stillwatch/porch/status") for span in s.json["held"]} == epochs
    )


def test_the_later_of_two_cameras_with_one_name_exits(porch, start_daemon, subscriber, tmp_path):
    error = start_daemon(state=tmp_path / "other", sensitivity=0.9).take_error()

    assert isinstance(error, SettingsError)
    assert "already called 'porch'" in str(error)
    unit = CHECKOUT / "systemd/stillwatch-edge.service"
    assert f"RestartPreventExitStatus={error.exit_status}" in unit.read_text()
    subscriber.wait_for("stillwatch/porch/status", troubled("also called 'porch'"))
    wait_until(lambda: subscriber.payloads("stillwatch/porch/availability")[-2:] == [b"offline", b"online"])
    wait_until(lambda: subscriber.on("stillwatch/porch/settings")[-1].json["settings"]["sensitivity"] == 0.5)
    assert porch.error is None


def test_an_unknown_epoch_is_called_missing_only_when_no_other_camera_can_have_it(porch, subscriber):
    request = {"command": "resend", "epoch": "other", "lane": "events", "first": 1, "last": 9}

    def is_answered():
        subscriber.publish("stillwatch/porch/command", request | {"id": "unknown"})
        resend(subscriber, porch)  # of its own epoch, and answered in turn
        return [reply.json for reply in subscriber.on("stillwatch/porch/reply") if reply.json["id"] == "unknown"]

    assert wait_until(is_answered)[0]["missing"] == [[1, 9]]
    other_status = subscriber.wait_for("stillwatch/porch/status").json | {"epoch": "other"}
    subscriber.clear()
    subscriber.publish("stillwatch/porch/status", other_status)
    assert not is_answered()
