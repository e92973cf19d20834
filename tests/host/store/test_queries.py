"""Finding events: filters, pages, counts, and what opens as a database."""

import sqlite3
import time
from contextlib import closing
from itertools import product
from random import Random

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import event as sql_event
from sqlalchemy.engine import Engine

from stillwatch.errors import StillwatchError, StorageError
from stillwatch.events.rules import find_events
from stillwatch_host.store import EventFilter, Store, migrations, ranges, schema
from tests.host.cameras import Ingester, Journal

START = int(time.time()) // 86_400 * 86_400 - 3 * 86_400
CHOICES = {
    "camera": [None, "porch"],
    "zone": [None, "gate"],
    "kind": [None, "motion", "covered"],
    "mark": [None, "false", "unmarked"],
    "starred": [None, True],
    "since": [None, START + 600],
    "until": [None, START + 3000],
}
FILTERS = [EventFilter(**dict(zip(CHOICES, values, strict=True))) for values in product(*CHOICES.values())]


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """Events of every sort, many of which start at the same moment."""
    random = Random(1)
    with Store(tmp_path_factory.mktemp("varied"), create=True) as store:
        ingester = Ingester(store)
        for journal in (Journal("porch"), Journal("yard")):
            for _ in range(40):
                zones = random.sample(["gate", "path"], random.randrange(3))
                ingester.add(journal, START + 300 * random.randrange(12), seconds=1, zones=zones)
            for kind in ("covered", "light") * 3:
                ingester.write(journal.notice(kind, START + 300 * random.randrange(12)), journal.name)
        for event in list(store.events.each()):
            store.events.mark(event.id, random.choice([None, "real", "false"]))
            store.events.star(event.id, random.random() < 0.4)
        yield store


def passes(event, where):
    return (
        where.camera in (None, event.camera)
        and where.zone in (None, *event.zones)
        and where.kind in (None, event.kind)
        and where.mark in (None, event.mark or "unmarked")
        and where.starred in (None, event.starred)
        and (where.since or 0) <= event.started < (where.until or 1e10)
    )


def test_pages_of_any_filter_give_each_match_once_in_both_directions(varied):
    everything = sorted(varied.events.each(), key=lambda event: event.sort_key, reverse=True)
    assert len(everything) == 92
    for where in FILTERS:
        pages = [varied.events.page(where, limit=7)]
        while pages[-1].older:
            pages.append(varied.events.page(where, limit=7, before=pages[-1].older))
        assert [event for page in pages for event in page.events] == [e for e in everything if passes(e, where)]
        assert pages[0].newer is None
        assert [varied.events.page(where, limit=7, after=page.newer) for page in pages[1:]] == pages[:-1]


def test_no_filter_makes_sqlite_sort_or_read_the_whole_table(varied):
    cursor, statements = varied.events.page(limit=40).older, []

    def note(_connection, _cursor, statement, parameters, *_):
        statements.append((statement, parameters))

    sql_event.listen(Engine, "before_cursor_execute", note)
    try:
        for where in FILTERS:
            varied.events.page(where, before=cursor)
    finally:
        sql_event.remove(Engine, "before_cursor_execute", note)
    with closing(sqlite3.connect(varied.database.path)) as connection:
        steps = {
            step[3] for sql, values in statements for step in connection.execute(f"EXPLAIN QUERY PLAN {sql}", values)
        }
    assert any("tags_by_camera" in step for step in steps)
    assert not [step for step in steps if step.startswith("SCAN") or "TEMP B-TREE" in step]


def test_neighbours_follow_the_filter(varied):
    where = EventFilter(zone="gate")
    matches = list(varied.events.each(where))
    assert varied.events.neighbours(matches[0], where) == (None, matches[1])
    assert varied.events.neighbours(matches[5], where) == (matches[4], matches[6])


def test_a_made_up_cursor_gets_a_message(varied):
    with pytest.raises(StillwatchError, match="first page"):
        varied.events.page(before="'; DROP TABLE events")


def test_the_timeline_counts_what_the_filter_lists(varied):
    for where in FILTERS[::7]:
        starts = [event.started for event in varied.events.each(where)]
        expected = [sum(edge <= start < edge + 900 for start in starts) for edge in range(START, START + 3600, 900)]
        assert varied.activity.timeline(where, START, START + 3600, bins=4) == expected


def test_the_heat_map_counts_each_event_once_where_it_moved(store, ingester, journal):
    ingester.add(journal, box=(0, 0, 0.5, 0.5), seconds=3)
    ingester.add(journal, box=(0.25, 0.25, 1, 1))
    ingester.add(journal, box=(1, 0, 1, 0))
    cells, events = store.activity.heat_map(EventFilter())
    assert events == 3
    assert (cells[0][0], cells[10][15], cells[-1][-1], cells[0][-1], cells[-1][0]) == (1, 2, 1, 1, 0)


def test_logged_tracks_make_their_event_again(store, ingester, journal):
    event = store.events.get(ingester.add(journal, seconds=3))
    tracks = store.tracks.of(event)
    [again] = find_events(tracks, tracks.rules, continues_at=tracks.continues_at)
    assert tracks.complete
    assert (again.started, again.duration, again.size) == (0, event.duration, event.size)


def test_tracks_with_a_missing_record_are_incomplete(store, ingester, journal):
    id, records = journal.event(seconds=3)
    ingester.write(records[:2] + records[3:])
    assert not store.tracks.of(store.events.get(id)).complete


@given(
    st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40))),
    st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40))),
)
def test_ranges_behave_as_sets(some, others):
    def numbers(runs):
        return {number for first, last in runs for number in range(first, last + 1)}

    left = ranges.difference(ranges.union(some), ranges.union(others))
    assert numbers(left) == numbers(some) - numbers(others)
    assert ranges.count(ranges.union(some, others)) == len(numbers(some) | numbers(others))
    assert left == ranges.union(left)


def test_the_migrations_build_the_schema_that_the_code_uses(store):
    assert ScriptDirectory(migrations.__path__[0]).get_current_head() == schema.REVISION
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_new_recordings_are_private(tmp_path):
    with Store(tmp_path / "new", create=True) as store:
        assert not any(path.stat().st_mode & 0o077 for path in (store.folder, *store.folder.iterdir()))


def test_a_newer_database_is_refused(data):
    with closing(sqlite3.connect(data / "stillwatch.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="newer Stillwatch"):
        Store(data)


def test_a_file_that_is_no_database_is_named_and_left_alone(data):
    (data / "stillwatch.db").write_text("shopping list " * 100)
    with pytest.raises(StorageError, match=r"stillwatch\.db.*move it away"):
        Store(data, create=True)
    assert (data / "stillwatch.db").read_text().startswith("shopping")


def test_reading_a_folder_with_no_recordings_makes_nothing(tmp_path):
    with pytest.raises(StorageError, match="nothing is recorded"):
        Store(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
