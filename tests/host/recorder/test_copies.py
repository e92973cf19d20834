"""A renamed or cloned card holds records that were made under another name."""

import copy
import time

import pytest

from stillwatch.settings.broker import BrokerSettings
from stillwatch_host.recorder import Recorder
from tests.host.cameras import Camera
from tests.rigs.waiting import wait_until


@pytest.fixture
def clone(broker, camera, cleanup):
    """Starts `garden` on a copy of the card of `camera` as it is now."""

    def clone():
        garden = cleanup.enter_context(Camera(broker.url, "garden"))
        garden.held, garden.last = copy.deepcopy((camera.held, camera.last))
        garden.inherited = {epoch: True for epoch, _ in camera.last}
        return garden

    return clone


def settle(camera):
    camera.report()
    wait_until(lambda: camera.status().held in camera.confirmed, f"the recorder to catch up with {camera.name}")


def recorded(store):
    return {event.id: (event.camera, event.ending, len(store.pictures.masks(event))) for event in store.events.each()}


def test_what_was_recorded_is_neither_fetched_again_nor_reported_lost(store, recorder, camera, clone):
    (old, dropped), (new, _) = camera.event(), camera.event()
    settle(camera)
    camera.drop(dropped)
    settle(garden := clone())
    assert recorded(store) == dict.fromkeys([old, new], ("porch", "quiet", 2))
    assert (garden.asked, store.cameras.losses(), recorder.refusals.all()) == ([], [], [])


def test_what_was_not_recorded_comes_from_the_new_name(store, recorder, camera, clone):
    known, _ = camera.event()
    settle(camera)
    unsent, _ = camera.event()
    camera.restart()
    unheard, _ = camera.event()
    settle(clone())
    whole = "quiet", 2
    assert recorded(store) == {known: ("porch", *whole), unsent: ("porch", *whole), unheard: ("garden", *whole)}
    assert store.cameras.losses() == []


@pytest.mark.parametrize("restarted", [False, True])
def test_the_original_takes_back_the_events_that_its_clone_delivered(store, recorder, camera, clone, restarted):
    shared, _ = camera.event()
    garden = clone()
    own, _ = garden.event()
    settle(garden)
    if restarted:
        camera.restart()
    settle(camera)
    settle(garden)
    assert recorded(store) == {shared: ("porch", "quiet", 2), own: ("garden", "quiet", 2)}
    assert {usage.camera: usage.events for usage in store.space.cameras()} == {"porch": 1, "garden": 1}


def test_once_the_old_name_is_silent_what_the_new_one_lacks_is_lost(store, broker, camera, clone, cleanup):
    skipped = [0]
    clock = lambda: time.monotonic() + skipped[0]  # noqa: E731
    recorder = cleanup.enter_context(Recorder(store, BrokerSettings.from_url(broker.url), clock=clock))
    dropped, records = camera.event()
    garden = clone()
    garden.drop(records)
    camera.restart()
    camera.event()  # which the copy knows nothing of, and so cannot give up
    camera.deaf = True
    camera.report()
    wait_until(lambda: camera.asked)

    def is_reported():
        skipped[0] += 1
        garden.report()
        return store.cameras.losses()

    assert [loss.records for loss in wait_until(is_reported)] == [len(records)]
    wait_until(lambda: recorder.camera("porch").pending == len(records))

    camera.deaf = False  # it was a clone after all, and here is the original
    camera.publish("availability", b"online")
    settle(camera)
    assert (recorded(store)[dropped], store.cameras.losses()) == (("porch", "quiet", 2), [])


def test_an_older_copy_cannot_lose_what_the_original_has(store, recorder, camera, clone):
    early, _ = camera.event()
    settle(garden := clone())
    late, _ = camera.event()
    camera.restart()
    camera.deaf = True
    camera.report()
    wait_until(lambda: camera.asked)
    garden.event()
    settle(garden)
    assert store.cameras.losses() == []
    camera.deaf = False
    camera.publish("availability", b"online")
    settle(camera)
    assert {early, late} < recorded(store).keys()


def test_a_loss_is_withdrawn_when_a_copy_has_the_records(store, recorder, camera, clone):
    id, records = camera.event()
    garden = clone()
    camera.drop(records)
    settle(camera)
    assert wait_until(store.cameras.losses)
    settle(garden)
    assert (recorded(store), store.cameras.losses()) == ({id: ("porch", "quiet", 2)}, [])


def test_what_no_copy_has_is_reported_lost(store, recorder, camera, clone):
    camera.drop(camera.event()[1][1:2])
    garden = clone()
    for each in camera, garden:
        each.report()
    assert wait_until(store.cameras.losses)[0].ranges == [[2, 2]]
    settle(camera)
    settle(garden)


def test_records_that_an_earlier_recorder_refused_are_asked_for_again(store, ingester, start_recorder, camera):
    camera.name = "before"
    id, records = camera.event()
    camera.name = "porch"
    ingester.write(records)
    assert store.cameras.losses()
    start_recorder()
    settle(camera)
    assert (recorded(store), store.cameras.losses()) == ({id: ("porch", "quiet", 2)}, [])
