"""The labeller's queue, with the real store and model."""

import time

import pytest

from stillwatch.errors import StillwatchError
from stillwatch_host.labels import labeller as labeller_module
from stillwatch_host.labels.labeller import Labeller
from stillwatch_host.labels.stored import score_next
from tests.host.labels.visitors import crop_record
from tests.rigs.waiting import wait_until


@pytest.fixture
def visit(ingester, journal, store):
    def visit(kind="person", crops=1, ago=0):
        id = ingester.add(journal, time.time() - ago)
        ingester.write([crop_record(journal, id, kind, offset=offset) for offset in range(crops)])
        return store.events.get(id)

    return visit


def test_live_objects_go_first_and_newest_first_and_what_overflows_is_labelled_later(visit, store, model, monkeypatch):
    monkeypatch.setattr(labeller_module, "MAX_WAITING", 3)
    labelled = []
    labeller = Labeller(store, lambda: model, labelled.append)
    first, late, older, second = visit(), visit(ago=100), visit(ago=200), visit()
    for event in first, late, older, second:
        labeller.submit(event, 1, late=event in (late, older))
    assert labeller.waiting == 3
    with labeller:
        wait_until(lambda: len(labelled) == 4)
    assert [event.id for event in labelled] == [second.id, first.id, late.id, older.id]
    assert all(event.labels == ["person"] for event in labelled)


@pytest.mark.parametrize(("kind", "runs"), [("person", 2), ("vehicle", 4)])
def test_each_crop_is_scored_once_unless_its_object_is_plainly_a_person(visit, store, model, kind, runs):
    event, before = visit(kind, crops=4), model.runs
    while score_next(store, model, event, 1).more:
        pass
    assert (model.runs - before, store.labels.unscored(9)) == (runs, [])
    assert [each.label for each in store.labels.of(event)] == [kind]


def test_a_model_that_fails_to_load_is_reported_and_tried_again(visit, store, model, monkeypatch):
    monkeypatch.setattr(labeller_module, "MIN_RETRY_SECONDS", 0.01)
    available, labelled = [], []

    def load():
        if not available:
            raise StillwatchError("no network")
        return model

    visit()
    with Labeller(store, load, labelled.append) as labeller:
        wait_until(lambda: "no network" in (labeller.trouble or ""))
        available.append(True)
        wait_until(lambda: labelled)
        assert labeller.trouble is None


def test_a_crop_that_cannot_be_decoded_is_passed_over(ingester, journal, store, model):
    id = ingester.add(journal)
    whole = crop_record(journal, id, "person")
    ingester.write([whole._replace(body=whole.body[:1000])])
    assert len(store.labels.unscored(9)) == 1
    assert score_next(store, model, store.events.get(id), 1) == (False, False)
    assert (store.labels.unscored(9), store.labels.any()) == ([], False)
    assert store.labels.lack_scores(store.events.get(id), [1])


def test_someone_who_takes_over_the_track_of_a_car_puts_its_label_in_doubt_and_then_ends_it(
    visit, ingester, journal, store, model
):
    event = visit("vehicle", crops=3)
    while score_next(store, model, event, 1).more:
        pass
    assert not store.labels.lack_scores(event, [1])
    ingester.write([crop_record(journal, event.id, "person", offset=40)])
    assert store.labels.lack_scores(event, [1])
    assert score_next(store, model, event, 1).changed
    assert store.labels.of(event)[0].label in ("person", "unknown")
