"""The recorder and the real daemon together."""

import shutil
from random import Random

import pytest

from stillwatch.errors import NoReplyError
from stillwatch.protocol.commands import SimpleCommand
from stillwatch.protocol.records import SnapshotHeader
from stillwatch.protocol.topics import Subtopic
from stillwatch.settings.broker import BrokerSettings
from stillwatch.settings.schema import Settings
from stillwatch_host.recorder import EventsDeleted, Recorder
from stillwatch_host.store import Store
from tests.edge.running_daemon import RunningDaemon
from tests.host.cameras import SNAPSHOT
from tests.rigs.paths import FIXTURES
from tests.rigs.waiting import wait_until


@pytest.fixture
def broker(start_broker):
    return start_broker(config="max_packet_size 131072")


@pytest.fixture
def state(tmp_path, monkeypatch):
    """The default state folder of `porch`."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return tmp_path / "stillwatch-edge/porch"


@pytest.fixture
def start_daemon(broker, state, cleanup):
    def start(**given):
        usual = {"name": "porch", "broker": broker.url, "quiet_time": 1, "speed": 20, "clips": False}
        daemon = cleanup.enter_context(RunningDaemon(Settings.model_validate(usual | given)))
        wait_until(lambda: daemon.context.mqtt.connected)
        return daemon

    return start


def whole_events(store):
    return [event for event in store.events.each() if event.ending == "quiet" and event.has_snapshot]


def on_card(state):
    return b"".join(path.read_bytes() for path in state.parent.glob("*/journal/*/*"))


@pytest.mark.parametrize("camera_is", ["online", "offline"])
def test_a_deletion_reaches_the_journal_and_is_no_loss(
    store, broker, recorder, start_daemon, state, empty_data, tmp_path, camera_is
):
    daemon, updates = start_daemon(), []
    recorder.feed.listen(updates.append)
    daemon.visit(2)
    wait_until(lambda: len(whole_events(store)) == 2)
    kept, deleted = whole_events(store)[:2]
    wait_until(lambda: deleted.id.encode() in on_card(state))
    if camera_is == "offline":
        daemon.stop()
    store.deletions.delete(deleted.id)
    if camera_is == "offline":
        daemon = start_daemon()

    wait_until(lambda: deleted.id.encode() not in on_card(state))
    assert EventsDeleted((deleted.id,)) in updates
    with Store(shutil.copytree(empty_data, tmp_path / "fresh")) as fresh:
        with Recorder(fresh, BrokerSettings.from_url(broker.url)) as second:
            wait_until(lambda: whole_events(fresh) and not any(second._archive.receipts.gaps("porch").values()))
        assert ([event.id for event in fresh.events.each()], fresh.cameras.losses()) == ([kept.id], [])
    assert daemon.context.journal.troubles == []


def test_an_event_that_is_deleted_while_open_leaves_nothing_on_the_card(store, recorder, start_daemon, state):
    daemon = start_daemon()
    daemon.pace()
    event = wait_until(lambda: next(store.events.each(), None))
    store.deletions.delete(event.id)
    wait_until(lambda: daemon.context.journal.is_erased(event.id))
    daemon.idle()
    daemon.stop()
    assert f'"{event.id}"'.encode() not in on_card(state)


def test_a_rename_keeps_the_journal_and_the_privacy_of_overrides(store, start_recorder, start_daemon, subscriber):
    porch = start_daemon()
    porch.visit()
    assert subscriber.ask("porch", "disarm")["ok"]
    porch.stop()

    door = start_daemon(name="door")
    assert subscriber.wait_for("stillwatch/door/status").json["formerly"] == "porch"
    recorder = start_recorder()
    wait_until(lambda: whole_events(store))
    assert (door.context.armed, store.cameras.losses(), recorder.refusals.all()) == (False, [], [])

    door.stop()
    subscriber.clear()
    again = start_daemon(name="door")
    status = subscriber.wait_for("stillwatch/door/status", lambda each: each.json["epoch"] == again.context.epoch).json
    assert {span["epoch"] for span in status["held"] if span.get("inherited")} == {porch.context.epoch}


def test_a_second_camera_takes_nothing_from_the_first(start_daemon, state):
    porch = start_daemon()
    porch.visit()
    assert start_daemon(name="twin").context.former_name is None
    porch.stop()
    assert start_daemon(name="yard", source="rtsp://yard.invalid").context.former_name is None
    assert (state / "journal").exists()


@pytest.mark.parametrize("name", ["porch", "renamed"])
def test_records_that_wait_in_a_journal_of_the_first_release_arrive(store, recorder, start_daemon, state, name):
    shutil.copytree(FIXTURES / "state-1", state)
    start_daemon(name=name)
    wait_until(lambda: any(map(store.pictures.clip, whole_events(store))))
    assert (store.cameras.losses(), recorder.refusals.all()) == ([], [])


@pytest.mark.parametrize("late", [False, True])
def test_a_record_over_the_brokers_limit_arrives_on_the_same_connection(
    store, broker, start_recorder, start_daemon, late
):
    daemon, large = start_daemon(), SNAPSHOT + Random(1).randbytes(1_000_000)
    context = daemon.context
    if not late:
        start_recorder()
    daemon.visit()
    daemon.idle()
    assert not context.publish(Subtopic.SNAPSHOT, large)
    context.record(
        "snapshots", SnapshotHeader, context.stamp(), large, event=context.event_id(1), offset=0, role="best"
    )
    if late:
        context.sender.flush(60)
        start_recorder()

    wait_until(lambda: any(store.pictures.snapshot(event).data == large for event in whole_events(store)))
    assert broker.process.output.count(f"as stillwatch-{context.epoch}") == 1


def test_a_command_that_timed_out_is_refused_when_it_arrives(recorder, start_daemon, subscriber, monkeypatch):
    daemon, delayed, send = start_daemon(), [], recorder.commands.send
    subscriber.wait_for("stillwatch/porch/status")

    def send_all_but_disarm(camera, command):
        return delayed.append(command) or True if command.command == "disarm" else send(camera, command)

    monkeypatch.setattr(recorder.commands, "send", send_all_but_disarm)
    while not delayed:  # on a busy machine, even the `get` before it may time out
        with pytest.raises(NoReplyError):
            recorder.commands.ask("porch", SimpleCommand(command="disarm"), timeout=0.5)
    send("porch", delayed[0])
    reply = subscriber.wait_for("stillwatch/porch/reply", lambda reply: reply.json["id"] == delayed[0].id)
    assert (reply.json["ok"], daemon.context.armed) == (False, True)
