"""The recorder on a real Mosquitto, with cameras that lose, repeat and forget things."""

import resource
import time
from random import Random

import pytest
from sqlalchemy import Engine
from sqlalchemy import event as sql_event

from stillwatch.errors import NoReplyError
from stillwatch.protocol.commands import SimpleCommand
from stillwatch.protocol.topics import ON, Subtopic
from stillwatch.settings.broker import BrokerSettings
from stillwatch_host.recorder import CameraGone, Commands, EventChange, LivePicture, Recorder, presence, repair
from stillwatch_host.recorder import recorder as recorder_module
from stillwatch_host.store import EventFilter
from tests.host.cameras import SNAPSHOT, Camera
from tests.rigs.waiting import wait_until

VIDEO = b"\0\0\0\x18ftypisom" + Random(0).randbytes(300_000)


@pytest.fixture
def start_fast_recorder(store, broker, cleanup):
    """Starts a recorder whose clock runs `speed` times as fast, so that its timeouts expire early."""

    def start(speed):
        recorder = Recorder(store, BrokerSettings.from_url(broker.url), clock=lambda: time.monotonic() * speed)
        assert cleanup.enter_context(recorder).mqtt.wait_until_connected(60)

    return start


def recorded(store):
    return sorted((event.id, event.ending, len(store.pictures.masks(event))) for event in store.events.each())


def whole(ids, masks=2):
    return sorted((id, "quiet", masks) for id in ids)


def test_a_live_event_is_stored_and_announced(store, recorder, camera, catch_up):
    updates = []
    recorder.feed.listen(lambda update: 1 / 0)
    recorder.feed.listen(updates.append)
    id, records = camera.event(snapshot=True, clip=VIDEO)
    camera.publish(Subtopic.MOTION, ON)
    camera.publish(Subtopic.PREVIEW, SNAPSHOT)
    camera.send(records)
    catch_up()
    changes = [update for update in updates if isinstance(update, EventChange)]
    assert [(change.new, change.late) for change in changes if change.new] == [(True, False)]
    assert store.pictures.clip(changes[-1].event).read_bytes() == VIDEO
    assert LivePicture("porch", "preview", SNAPSHOT) in updates
    assert recorder.camera("porch")[:3] == ("porch", True, True)
    assert [request.lane for request in camera.asked] == ["clips"]
    assert recorded(store) == whole([id])


def test_a_recorder_that_starts_late_fetches_every_epoch(store, start_recorder, camera):
    ids = [camera.event()[0] for _ in range(150)]
    camera.restart()
    ids += [camera.event()[0] for _ in range(100)]
    camera.report()
    camera.mqtt.flush()
    start_recorder()
    wait_until(lambda: camera.confirmed)
    assert recorded(store) == whole(ids)


def test_scattered_gaps_are_filled(store, recorder, camera, catch_up):
    events, random = [camera.event() for _ in range(60)], Random(1)
    camera.send([record for _, records in events for record in records if random.random() < 0.6])
    catch_up()
    assert recorded(store) == whole(id for id, _ in events)
    assert store.cameras.losses() == []


def test_many_cameras_with_a_backlog_do_not_overrun_the_broker(store, broker, start_recorder, cleanup, monkeypatch):
    monkeypatch.setattr(repair, "TIMEOUT", 60)  # a busy machine must not look like silent cameras
    cameras = [cleanup.enter_context(Camera(broker.url, f"camera-{number}")) for number in range(10)]
    ids = [camera.event()[0] for camera in cameras for _ in range(40)]
    for camera in cameras:
        camera.report()
    start_recorder()
    wait_until(lambda: all(camera.confirmed for camera in cameras))
    assert recorded(store) == whole(ids)
    assert "being dropped" not in broker.process.output


def test_records_that_the_camera_dropped_are_reported_lost(store, recorder, camera, catch_up, run):
    (_, oldest), (kept, _), (_, damaged), (last, _) = (camera.event() for _ in range(4))
    camera.drop(oldest + damaged)
    catch_up()
    assert recorded(store) == whole([kept, last])
    assert [(loss.camera, loss.ranges) for loss in store.cameras.losses()] == [("porch", [[1, 5], [11, 15]])]
    assert "10 of porch's records were lost" in run("events").stderr
    camera.send(oldest + damaged)
    wait_until(lambda: not store.cameras.losses(), "the loss to be withdrawn")


def test_the_gaps_of_a_camera_that_cannot_resend_are_lost(store, recorder, camera):
    camera.send(camera.event()[1][1:])
    camera.report(can=())
    assert wait_until(store.cameras.losses)[0].ranges == [[1, 1]]
    assert camera.asked == []


def test_a_record_that_never_parses_is_given_up(store, recorder, camera, catch_up, monkeypatch):
    monkeypatch.setattr(repair, "PAUSE", 0)
    id, _ = camera.event()
    camera.held[camera.epoch, "events"][2] = b"{not json"
    catch_up()
    assert recorded(store) == whole([id], masks=1)
    assert store.cameras.losses()[0].ranges == [[2, 2]]


def test_an_unanswered_request_is_made_again(store, start_fast_recorder, camera):
    start_fast_recorder(speed=repair.TIMEOUT / 0.2)
    id, _ = camera.event()
    camera.deaf = True
    camera.report()
    wait_until(lambda: camera.asked)
    camera.deaf = False
    wait_until(lambda: camera.confirmed)
    assert recorded(store) == whole([id])


def test_a_camera_whose_online_message_was_dropped_is_still_asked(store, camera, start_recorder, catch_up):
    camera.publish(Subtopic.AVAILABILITY, b"", retain=True)
    camera.mqtt.flush()
    recorder, (id, _) = start_recorder(), camera.event()
    catch_up()
    assert recorded(store) == whole([id])
    assert recorder.camera("porch").online


def test_a_tail_lost_in_a_power_cut_is_reported_even_across_our_restart(
    store, broker, camera, catch_up, start_recorder
):
    id, records = camera.event(seconds=3, ended=False)
    with Recorder(store, BrokerSettings.from_url(broker.url)) as recorder:
        recorder.mqtt.wait_until_connected()
        camera.send(records[:4])
        camera.deaf = True
        camera.report()
        wait_until(lambda: (state := recorder.camera("porch")) and state.pending == 2)
    camera.drop(records[4:])
    camera.last[camera.epoch, "events"] = 4
    camera.restart()
    camera.deaf = False
    start_recorder()
    catch_up()
    wait_until(lambda: recorded(store) == [(id, "interrupted", 2)])
    assert store.cameras.losses()[0].ranges == [[5, 6]]


def test_an_event_is_not_closed_by_a_status_from_before_it(store, recorder, camera):
    stale = camera.status()
    id, records = camera.event(ended=False)
    camera.send(records)
    camera.publish(Subtopic.STATUS, stale.encode())
    with Camera(camera.mqtt.broker.url, "yard") as dead:  # once its event is closed, ours has been judged too
        other, records = dead.event(ended=False)
        dead.send(records)
        dead.restart()
        dead.report()
        wait_until(lambda: (other, "interrupted", 2) in recorded(store))
    assert store.events.get(id).ending is None


def test_the_event_of_a_camera_that_never_returns_is_closed(store, start_fast_recorder, camera):
    start_fast_recorder(speed=presence.SILENCE_SECONDS / 0.1)
    id, records = camera.event(ended=False)
    camera.send(records)
    wait_until(lambda: recorded(store) == [(id, "interrupted", 2)])


def test_a_broker_that_restarts_empty_costs_nothing(store, broker, recorder, camera, catch_up):
    before, records = camera.event()
    camera.send(records)
    catch_up()
    broker.stop()
    during, _ = camera.event()
    wait_until(lambda: recorder.troubles and not recorder.camera("porch").online)
    broker.start()
    wait_until(lambda: camera.mqtt.connected)
    catch_up()
    assert recorded(store) == whole([before, during])
    assert recorder.troubles == []


def test_commands_get_their_own_reply_or_a_clear_failure(recorder, broker, camera):
    command = SimpleCommand(command="arm")
    assert recorder.commands.ask("porch", command, timeout=60).id == command.id
    with pytest.raises(NoReplyError, match="yard did not answer"):
        recorder.commands.ask("yard", command, timeout=0.05)
    with Commands.connect(BrokerSettings.from_url(broker.url)) as commands:
        assert commands.ask("porch", command, timeout=60).ok


def test_a_camera_is_remembered_until_it_is_forgotten(store, broker, camera, catch_up, start_recorder):
    with Recorder(store, BrokerSettings.from_url(broker.url)):
        catch_up()
    assert [(saved.name, saved.status["epoch"]) for saved in store.cameras.all()] == [("porch", camera.epoch)]
    recorder, updates = start_recorder(), []
    recorder.feed.listen(updates.append)
    recorder.forget("porch")
    wait_until(lambda: CameraGone("porch") in updates and not store.cameras.all())
    assert recorder.cameras() == []


def test_a_recorder_killed_in_mid_write_loses_and_doubles_nothing(store, broker, serve, camera):
    ids = [camera.event(clip=VIDEO if number % 50 == 0 else None)[0] for number in range(400)]
    camera.report()
    for progress in (1, 150):
        process = serve("--broker", broker.url, wait=False)
        wait_until(lambda: store.events.nth_newest(EventFilter(), progress))  # noqa: B023
        process.kill()
    camera.confirmed.clear()
    with Recorder(store, BrokerSettings.from_url(broker.url)):
        wait_until(lambda: camera.confirmed)
    assert recorded(store) == whole(ids)
    assert [clip.read_bytes() for clip in map(store.pictures.clip, store.events.each()) if clip] == [VIDEO] * 8


def test_a_full_disk_is_shown_and_repaired_afterwards(store, broker, serve, camera, catch_up):
    process = serve("--broker", broker.url)
    catch_up()
    unlimited = resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    id, records = camera.event(snapshot=True)
    camera.send(records)
    process.wait_for_output("The cameras keep their records meanwhile")
    assert recorded(store) == []
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, unlimited)
    process.wait_for_output("Recording again")
    catch_up()
    assert recorded(store) == whole([id])
    assert "Traceback" not in process.output


def test_a_read_only_database_is_shown_while_live_state_goes_on(store, recorder, camera, catch_up, monkeypatch):
    monkeypatch.setattr(recorder_module, "RETRY_SECONDS", 0.05)

    def read_only(connection):
        if connection.engine.url.database == str(store.database.path):
            connection.connection.execute("PRAGMA query_only = ON")

    sql_event.listen(Engine, "engine_connect", read_only)
    try:
        id, records = camera.event()
        camera.send(records)
        wait_until(lambda: any("readonly" in trouble for trouble in recorder.troubles))
        camera.publish(Subtopic.MOTION, ON)
        wait_until(lambda: recorder.camera("porch").motion)
    finally:
        sql_event.remove(Engine, "engine_connect", read_only)
    catch_up()
    assert recorded(store) == whole([id])
    wait_until(lambda: not recorder.troubles)


def test_a_camera_in_1970_is_stored_as_today(store, recorder, camera, catch_up):
    camera.clock_error, started = 5000 - time.time(), time.time() - 300
    id, _ = camera.event(started)
    catch_up()
    assert store.events.get(id).started == pytest.approx(started, abs=10)
