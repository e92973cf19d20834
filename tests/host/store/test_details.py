"""Objects, crossings, changes, labels and places: stored, filtered, counted and replayed."""

import shutil
from dataclasses import replace
from random import Random

import pytest

from stillwatch.protocol.labels import KINDS, MAX_CROPS
from stillwatch.protocol.public import public_messages
from stillwatch.protocol.records import CropHeader
from stillwatch.settings.rules import Rules
from stillwatch_host.store import EventFilter, Store, details
from tests.host.cameras import BOX, SNAPSHOT, Ingester, Journal
from tests.host.store.visits import PARCEL, label, visit, walk


def square(x, y, side=0.02):
    return (x, y), (x + side, y), (x + side, y + side), (x, y + side)


@pytest.fixture
def add_visit(ingester, journal):
    def add_visit(camera=journal, **options):
        id, records = visit(camera, **options)
        ingester.write(records, camera.name)
        return id

    return add_visit


def test_an_event_has_all_that_its_tracks_told(store, add_visit):
    label(store, id := add_visit(), "vehicle", "person")
    event = store.events.get(id)
    assert event.objects == [
        (1, list(BOX), 0.5, ["path"], 0, 2, "vehicle", 0.9, True),
        (2, list(BOX), 0.5, ["path"], 0, 2, "person", 0.9, False),
    ]
    assert event.crossings == [("gate", "in", 1, 1, list(BOX)), ("gate", "out", 2, 2, list(BOX))]
    assert event.changes == [(0, "left", 1.5, list(PARCEL), [])]
    assert (event.loitering, event.labels, details.KINDS) == (["path"], ["person", "vehicle"], KINDS)
    assert store.pictures.crop(event, 1).offset == 0.5
    assert store.pictures.change(event, 0, "after").data.endswith(b"after")


@pytest.mark.parametrize("seed", range(6))
def test_the_order_of_arrival_makes_no_difference(store, ingester, journal, tmp_path, empty_data, seed):
    def contents(store):
        found = [list(store.events.each(EventFilter(**where))) for where in ({}, {"line": "gate"}, {"change": "any"})]
        return found, store.activity.heat_map(EventFilter()), store.records.of(found[0][0]), store.space.cameras()

    records = visit(journal)[1][: None if seed % 2 else -4]  # with and without its end
    ingester.write(records)
    with Store(shutil.copytree(empty_data, tmp_path / "other")) as other:
        Ingester(other).write(Random(seed).sample(records, len(records)))
        assert contents(other) == contents(store)


def test_its_records_give_the_public_messages_that_the_camera_sent(store, ingester, journal):
    id, records = visit(journal)
    ingester.write(records)
    live, again = (
        [(record.header.published, message) for record in each for message in public_messages(record, "porch")]
        for each in (records, store.records.of(store.events.get(id)))
    )
    assert len(live) == 13
    assert again == live


def test_filters_choose_by_what_happened(store, ingester, journal, add_visit):
    ingester.add(journal, zones=["door"], box=(0, 0, 0.1, 0.1))
    label(store, id := add_visit(), "unknown", "animal")
    label(store, id, "person")  # in place of the first
    for matches, filters in {
        True: [
            *({"line": "gate"}, {"direction": "out"}, {"line": "gate", "direction": "in", "camera": "porch"}),
            *({"change": "left"}, {"change": "any"}, {"loitering": True}, {"loitering": True, "zone": "path"}),
            *({"label": "person"}, {"label": "animal", "direction": "out"}, {"label": "person", "line": "gate"}),
            *({"region": square(0.9, 0.33)}, {"region": square(0.85, 0.85), "change": "left"}),
            *({"region": square(0.85, 0.85)}, {"region": ((0.7, 0), (0.701, 0), (0.701, 1))}),
        ],
        False: [
            *({"line": "path"}, {"line": "gate", "camera": "yard"}, {"change": "taken"}, {"label": "unknown"}),
            *({"loitering": True, "zone": "door"}, {"label": "animal", "direction": "in"}),
            *({"region": square(0.9, 0.1)}, {"region": square(0.9, 0.33), "change": "any"}),
            {"region": square(0.85, 0.85), "change": "taken"},
        ],
    }.items():
        for fields in filters:
            for where in (EventFilter(**fields), EventFilter(**fields, id=id)):
                assert [event.id for event in store.events.page(where).events] == [id] * matches, where
                assert store.activity.timeline(where, 0, 4e9, bins=1) == [matches], where


def test_lines_are_counted_by_the_label_of_what_crossed(store, add_visit):
    label(store, add_visit(), "person", "vehicle")
    label(store, add_visit(), "person", "person")
    add_visit(Journal("yard"))

    def counts(**where):
        return [(camera, way, count) for camera, _, way, count in store.activity.crossings(EventFilter(**where))]

    assert counts() == [("porch", "in", 2), ("porch", "out", 2), ("yard", "in", 1), ("yard", "out", 1)]
    assert counts(label="person") == [("porch", "in", 2), ("porch", "out", 1)]
    assert counts(camera="yard", line="gate", direction="out") == [("yard", "out", 1)]
    assert counts(line="door") == counts(until=1) == []
    assert store.activity.per_camera(EventFilter(), 0, 4e9) == {"porch": [2], "yard": [1]}


def test_the_heat_map_follows_tracks_but_not_clutter_or_ignored_places(store, add_visit):
    road = Rules(zones=[{"name": "road", "kind": "ignore", "points": [[0, 0], [1, 0], [1, 0.15], [0, 0.15]]}])
    for _ in range(8):
        add_visit(sightings=walk(1, 0.8) + walk(2, 0) + walk(3, 0.6, confirmed_from=99), rules=road)
    cells = store.activity.heat_map(EventFilter()).cells
    assert (cells[27], cells[1], cells[21][30:]) == ([8] * 48, [0] * 48, [0] * 18)


@pytest.mark.parametrize("order", [1, -1])
def test_a_track_is_joined_up_between_its_sightings_and_its_records(store, ingester, journal, order):
    _, records = visit(journal, sightings=walk(1, 0.8)[::4])  # the last step is into the second record
    ingester.write(records[::order])
    assert store.activity.heat_map(EventFilter()).cells[26] == [1] * 48


def test_an_object_has_a_bounded_number_of_crops(store, ingester, journal):
    id, size = ingester.add(journal), store.used_bytes()
    crop = {"event": id, "offset": 0, "object": 1, "box": BOX, "region": BOX}
    ingester.write([journal.add(CropHeader, 0, SNAPSHOT + bytes(100_000), **crop) for _ in range(2 * MAX_CROPS)])
    assert MAX_CROPS <= (store.used_bytes() - size) / 100_000 < 1.1 * MAX_CROPS


def test_a_rename_merges_two_histories(store, journal, add_visit):
    label(store, first := add_visit(), "person")
    second, before = add_visit(Journal("door")), store.events.get(first)
    assert store.history.rename("porch", "door") == 1
    assert store.events.get(first) == replace(before, camera="door")
    assert [event.id for event in store.events.each(EventFilter(camera="door", line="gate"))] == [first, second]
    assert store.activity.names() == {"door": (["path"], ["gate"])}
    assert [(usage.camera, usage.events) for usage in store.space.cameras()] == [("door", 2)]


def test_removing_a_camera_keeps_or_deletes_its_events(store, ingester, journal, add_visit):
    id, records = journal.event(clip=b"\0\0\0\x18ftypisom")
    ingester.write(records)
    store.events.star(id, True)
    other = add_visit(Journal("yard"))
    assert store.history.remove("porch", keep_events=True) == 0
    assert list(store.activity.names()) == ["porch", "yard"]
    assert store.history.remove("porch", keep_events=False) == 1
    assert ([event.id for event in store.events.each()], list(store.folder.rglob("*.mp4"))) == ([other], [])
    assert list(store.activity.names()) == ["yard"]
