"""A renamed or cloned card holds records that were made under another name."""

import copy

import pytest

from tests.host.cameras import Camera
from tests.rigs.waiting import wait_until


@pytest.fixture
def clone(broker, camera, cleanup):
    """Starts `garden` on a copy of the card of `camera` as it is now."""

    def clone():
        garden = cleanup.enter_context(Camera(broker.url, "garden"))
        garden.held, garden.last = copy.deepcopy((camera.held, camera.last))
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


def test_an_older_copy_cannot_lose_what_the_original_has(store, recorder, camera, clone):
    early, _ = camera.event()
    settle(garden := clone())
    late, _ = camera.event()
    camera.restart()
    camera.deaf = True
    camera.report()
    wait_until(lambda: garden.asked[-1].last == 10)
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
