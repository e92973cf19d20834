"""Faults that people cause, and a host that has the wrong date. Each is a context manager, like those in `faults`."""

import shutil
import subprocess
import time
from contextlib import contextmanager

import av

from benchmarks.chaos_rig.ground_truth import is_report
from stillwatch_host.store import EventFilter, Store
from tests.rigs.processes import Process, program

DAY = 86_400
THEFT_SECONDS = 8  # into the visit


@contextmanager
def host_starts_a_year_ahead(testbed):
    testbed.recorder.stop()
    testbed.set_clock(400 * DAY, "host-clock")
    testbed.start_recorder()
    yield
    testbed.recorder.stop()
    testbed.set_clock(0, "host-clock")
    testbed.start_recorder()


@contextmanager
def host_clock_35_days_behind(testbed):
    testbed.set_clock(-35 * DAY, "host-clock")
    yield
    testbed.set_clock(0, "host-clock")


@contextmanager
def camera_renamed(testbed):
    """With events that no recorder has. It then gets its name back, and `rename` joins the two histories."""
    testbed.recorder.stop()
    testbed.let_events_pass()
    testbed.restart_camera(name="door")
    testbed.start_recorder()
    yield
    testbed.wait(lambda: "door" in _camera_names(testbed), "the recorder to hear the new name")
    testbed.restart_camera()
    rename = "rename", "door", "porch", "--data", testbed.data, "--broker", testbed.broker.url
    subprocess.run([program("stillwatch"), *rename], check=True, capture_output=True)


@contextmanager
def card_cloned(testbed):
    """In mid-event, with events that no recorder has. The clone is disarmed, so it only offers its copies."""
    testbed.recorder.stop()
    testbed.let_events_pass()
    shutil.rmtree(copy := testbed.folder / "clone", ignore_errors=True)
    with testbed.camera.frozen():
        shutil.copytree(testbed.card, copy)
    (copy / "overrides.json").write_text('{"armed": false}')
    flags = "--config", testbed.folder / "edge.yaml", "--name", "garden", "--state", copy, "--speed", 1
    with Process(program("stillwatch-edge"), "run", *flags) as clone:
        clone.wait_for_output("Watching")
        testbed.start_recorder()
        testbed.wait(lambda: "garden" in _camera_names(testbed), "the recorder to hear the clone")
        yield


@contextmanager
def events_deleted_while_the_broker_is_away(testbed):
    testbed.broker.stop()
    with Store(testbed.data) as store:
        ids = [event.id for event in store.events.each(EventFilter(kind="motion"))]
        deleted = testbed.random.sample(ids, min(3, len(ids)))
        for id in deleted:
            store.deletions.delete(id)
    testbed.ground_truth.deleted.update(deleted)
    yield
    testbed.broker.start()


@contextmanager
def camera_stolen_in_mid_visit(testbed):
    """In real time. Measures how much of the visit the host cannot play."""
    testbed.restart_camera(speed=1, quiet_time=60)
    testbed.let_events_pass(1)
    start = next(record for record in reversed(testbed.ground_truth.records) if is_report(record, "start"))
    time.sleep(THEFT_SECONDS)
    with testbed.camera.frozen():
        seen = time.monotonic() - start["uptime"]
        testbed.cut_power()
    time.sleep(1)  # for what is already on its way
    testbed.longest_unsent = max(testbed.longest_unsent, seen - _seconds_that_play(testbed, start["event"]["id"]))
    testbed.configure()
    testbed.camera.start()
    yield


@contextmanager
def only_the_broker_returns_from_a_power_cut(testbed):
    """It still retains `online`, and sends no will. Measures how long that is believed."""
    testbed.wait_for_message("status")
    time.sleep(2)  # for the broker to save it
    with testbed.camera.frozen():
        cut = time.monotonic()
        testbed.broker.stop()
        testbed.cut_power()
    testbed.broker.start()
    offline = testbed.wait_for_message("availability", lambda message: message.payload == b"offline")
    testbed.slowest_offline = max(testbed.slowest_offline, offline.at - cut)
    testbed.camera.start()
    yield


def _camera_names(testbed):
    with Store(testbed.data) as store:
        return [camera.name for camera in store.cameras.all()]


def _seconds_that_play(testbed, id):
    """From the event's start."""
    with Store(testbed.data) as store:
        event = store.events.get(id)
        if not (path := store.pictures.clip(event)):
            return 0
    with av.open(str(path)) as clip:
        return event.clip_start + max(frame.time for frame in clip.decode(video=0))


ALL = (
    host_starts_a_year_ahead,
    host_clock_35_days_behind,
    camera_renamed,
    card_cloned,
    events_deleted_while_the_broker_is_away,
    camera_stolen_in_mid_visit,
    only_the_broker_returns_from_a_power_cut,
)
