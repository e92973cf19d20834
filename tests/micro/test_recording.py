"""The node with the real recorder, through outages. Its clock is unset in all of these."""

import signal
import time

from stillwatch.protocol.messages import EventMessage
from stillwatch_host.replay import timed_messages
from stillwatch_host.store.filters import EventFilter
from tests.rigs.waiting import wait_until

SHED = "stillwatch/shed/"


def ended(store, count):
    """The recorded events, once this many are complete."""

    def whole():
        events = [event for event in store.events.each(EventFilter()) if event.ending and event.has_masks]
        return len(events) >= count and events

    return wait_until(whole, f"{count} events")


def numbers(events):
    return sorted(int(event.id.rpartition("-")[2]) for event in events)


def test_a_visit_is_recorded_at_the_right_time_and_replays(broker, subscriber, store, start_recorder, start_node):
    recorder, node = start_recorder(), start_node(broker)
    wait_until(lambda: (camera := recorder.camera("shed")) and camera.online and camera.status)
    before = time.time()
    node.command("visit")
    (event,) = ended(store, 1)
    assert subscriber.wait_for(SHED + "event").json["started"].startswith("19")
    assert before - 2 < event.started < time.time()
    assert (event.camera, event.ending, len(event.boxes)) == ("shed", "quiet", 1)
    assert store.cameras.losses() == []
    assert recorder.refusals.all() == []

    replayed = list(timed_messages(store, [event]))
    reports = [EventMessage.decode(message.payload) for message in replayed if message.subtopic == "event"]
    assert reports[0].boxes[0][0] < reports[-2].boxes[0][0]  # the box follows the visitor to the right
    subscriber.wait_for(SHED + "event", lambda report: "ending" in report.json)
    assert [message.payload for message in replayed if message.subtopic == "mask"] == subscriber.payloads(SHED + "mask")


def test_the_last_twelve_events_outlast_the_broker(broker, subscriber, store, start_recorder, start_node):
    node = start_node(broker)
    subscriber.wait_for(SHED + "availability", b"online")
    broker.stop()
    node.process.wait_for_output("No connection")
    node.command(*["visit"] * 14)
    node.process.signal(signal.SIGSTOP)  # so that everyone else is back first
    broker.start()
    subscriber.wait_until_subscribed()
    recorder = start_recorder()
    subscriber.clear()
    node.process.signal(signal.SIGCONT)
    node.command("skip")

    assert numbers(ended(store, 12)) == list(range(3, 15))
    subscriber.wait_for(SHED + "status")
    assert (subscriber.payloads(SHED + "motion"), subscriber.on(SHED + "event")) == ([b"OFF"], [])
    wait_until(lambda: [loss.ranges for loss in store.cameras.losses()] == [[[1, 4]]], "the first two, as lost")
    assert recorder.refusals.all() == []


def test_a_recorder_that_comes_late_gets_the_events(broker, subscriber, store, start_recorder, start_node):
    node = start_node(broker)
    subscriber.wait_for(SHED + "availability", b"online")
    node.command("visit", "visit")
    subscriber.wait_for(SHED + "event", lambda report: report.json["id"][-1] == "2" and "ending" in report.json)
    start_recorder()
    node.command("skip", "skip")
    assert numbers(ended(store, 2)) == [1, 2]


def test_a_broker_that_hangs_costs_no_event(broker, subscriber, store, start_recorder, start_node):
    start_recorder()
    node = start_node(broker)
    subscriber.wait_for(SHED + "availability", b"online")
    node.command("hurry")
    broker.freeze()
    node.command("visit", "visit", "skip", "skip", "skip")
    node.process.wait_for_output("it does not answer")
    node.command("visit")
    broker.thaw()
    assert numbers(ended(store, 3)) == [1, 2, 3]
    wait_until(lambda: subscriber.payloads(SHED + "availability")[-2:] == [b"offline", b"online"])


def test_an_event_that_began_offline_goes_on_live(broker, subscriber, store, start_recorder, start_node):
    broker.stop()
    node = start_node(broker)
    node.command("stay")
    node.process.wait_for_output("Motion.")
    broker.start()
    start_recorder()
    subscriber.wait_for(SHED + "motion", b"ON")
    subscriber.wait_for(SHED + "mask")
    node.command("leave")
    offsets = [mask.offset for mask in store.pictures.masks(ended(store, 1)[0])]
    assert offsets == sorted(offsets)


def test_stopping_ends_the_open_event(broker, subscriber, store, start_recorder, start_node):
    start_recorder()
    node = start_node(broker, quiet_time=30)
    subscriber.wait_for(SHED + "availability", b"online")
    node.command("visit", "stop")
    assert ended(store, 1)[0].ending == "stopped"
    subscriber.wait_for(SHED + "availability", b"offline")
    assert subscriber.latest(SHED + "motion") == b"OFF"
