"""Add what the tracks know, tags, usage and stored limits; name clips by event; build footprints from the tracks.

The tables change in one transaction. Events are then converted in batches, each committed with a note of how far the
work has come, so that a migration that is killed carries on from there.
"""

import json
import logging
import time
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from sqlite3 import Connection

from alembic import context, op

from stillwatch.settings.rules import Rules
from stillwatch_host.store import footprints, ranges
from stillwatch_host.store.clips import clip_name
from stillwatch_host.store.tracks import moving_boxes

revision = "0002"
down_revision = "0001"

log = logging.getLogger("stillwatch_host.store.migrations")

BATCH = 1000
REPORT_SECONDS = 2
DAY = 86_400
DEFAULT_AGE, DEFAULT_SIZE = 30 * DAY, 10 * 10**9

_EVENT = "event INTEGER NOT NULL"
_CASCADE = "FOREIGN KEY (event) REFERENCES events (key) ON DELETE CASCADE"
_TABLES = f"""
    ALTER TABLE cameras ADD silent BOOLEAN NOT NULL DEFAULT '0';
    ALTER TABLE deletions ADD clips INTEGER NOT NULL DEFAULT '0';
    ALTER TABLE masks ADD published DOUBLE;
    ALTER TABLE snapshots ADD published DOUBLE;
    ALTER TABLE events ADD clip_state TEXT;
    ALTER TABLE events ADD clip_total INTEGER;
    ALTER TABLE events ADD clip_sha256 TEXT;
    ALTER TABLE events ADD bytes INTEGER NOT NULL DEFAULT '0';
    ALTER TABLE events ADD triggered BOOLEAN NOT NULL DEFAULT '0';
    ALTER TABLE events ADD loitering JSON;
    ALTER TABLE events ADD objects JSON;
    DROP INDEX events_clips;
    CREATE INDEX events_clips ON events (camera, received, started, starred, clip_bytes) WHERE clip_bytes > 0;
    CREATE INDEX events_by_arrival ON events (camera, received, started);

    CREATE TABLE tags (
        {_EVENT}, tag TEXT NOT NULL, camera TEXT NOT NULL, started DOUBLE, PRIMARY KEY (event, tag),
        {_CASCADE}
    ) WITHOUT ROWID;
    CREATE INDEX tags_by_time ON tags (tag, started, event);
    CREATE INDEX tags_by_camera ON tags (camera, tag, started, event);
    CREATE TABLE headers (
        {_EVENT}, epoch TEXT NOT NULL, number INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (event, epoch, number),
        {_CASCADE}
    );
    CREATE TABLE crossings (
        {_EVENT}, number INTEGER NOT NULL, line TEXT NOT NULL, direction TEXT NOT NULL, object INTEGER NOT NULL,
        "offset" DOUBLE NOT NULL, box JSON NOT NULL, PRIMARY KEY (event, number),
        {_CASCADE}
    ) WITHOUT ROWID;
    CREATE TABLE changes (
        {_EVENT}, "index" INTEGER NOT NULL, kind TEXT NOT NULL, "offset" DOUBLE NOT NULL, box JSON NOT NULL,
        zones JSON NOT NULL, footprint BLOB NOT NULL, PRIMARY KEY (event, "index"),
        {_CASCADE}
    ) WITHOUT ROWID;
    CREATE TABLE change_pictures (
        {_EVENT}, "index" INTEGER NOT NULL, role TEXT NOT NULL, "offset" DOUBLE NOT NULL, published DOUBLE,
        jpeg BLOB NOT NULL, PRIMARY KEY (event, "index", role),
        {_CASCADE}
    );
    CREATE TABLE labels (
        {_EVENT}, object INTEGER NOT NULL, label TEXT NOT NULL, score DOUBLE NOT NULL, "offset" DOUBLE NOT NULL,
        PRIMARY KEY (event, object),
        {_CASCADE}
    ) WITHOUT ROWID;
    CREATE TABLE crops (
        key INTEGER NOT NULL PRIMARY KEY, {_EVENT}, object INTEGER NOT NULL, "offset" DOUBLE NOT NULL,
        box JSON NOT NULL, region JSON NOT NULL, scores JSON, data BLOB NOT NULL,
        {_CASCADE}
    );
    CREATE INDEX crops_by_object ON crops (event, object);
    CREATE INDEX crops_unscored ON crops (event) WHERE scores IS NULL;

    ALTER TABLE clip_pieces RENAME TO old_pieces;
    CREATE TABLE clip_pieces (
        {_EVENT}, position INTEGER NOT NULL, playable BOOLEAN NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (event, position),
        {_CASCADE}
    );
    INSERT INTO clip_pieces SELECT event, position, 0, data FROM old_pieces;
    DROP TABLE old_pieces;

    DROP INDEX receipts_lost;
    ALTER TABLE receipts RENAME TO old_receipts;
    CREATE TABLE receipts (
        camera TEXT NOT NULL, epoch TEXT NOT NULL, lane TEXT NOT NULL, received JSON NOT NULL, lost JSON NOT NULL,
        lost_at DOUBLE, announced INTEGER NOT NULL, lacking INTEGER NOT NULL, PRIMARY KEY (epoch, lane)
    ) WITHOUT ROWID;
    CREATE INDEX receipts_lost ON receipts (lost_at) WHERE lost_at IS NOT NULL;

    CREATE TABLE erasures (
        event TEXT NOT NULL PRIMARY KEY, camera TEXT NOT NULL, confirmed BOOLEAN NOT NULL DEFAULT '0'
    ) WITHOUT ROWID;
    CREATE INDEX erasures_due ON erasures (camera) WHERE confirmed = 0;
    INSERT INTO erasures (event, camera) SELECT id, camera FROM events WHERE started IS NULL AND deleted;
    CREATE TABLE camera_changes (key INTEGER NOT NULL PRIMARY KEY, old TEXT NOT NULL, new TEXT);

    CREATE TABLE stray_files (
        name TEXT NOT NULL PRIMARY KEY, bytes INTEGER NOT NULL, found DOUBLE NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE usage (
        camera TEXT NOT NULL, starred BOOLEAN NOT NULL, events INTEGER NOT NULL, bytes INTEGER NOT NULL,
        clip_bytes INTEGER NOT NULL, PRIMARY KEY (camera, starred)
    ) WITHOUT ROWID;
    CREATE TABLE retention (age DOUBLE, size INTEGER, run_time DOUBLE NOT NULL);

    CREATE TABLE converted (key INTEGER NOT NULL);
    INSERT INTO converted VALUES (0)
"""
_ADD_USAGE = """
    ON CONFLICT (camera, starred) DO UPDATE SET
    events = events + excluded.events, bytes = bytes + excluded.bytes, clip_bytes = clip_bytes + excluded.clip_bytes
"""
_CONVERT = f"""
    INSERT INTO tags SELECT event, 'zone:' || zone, camera, started FROM event_zones
    WHERE event BETWEEN :first AND :last;

    UPDATE events SET
        clip_state = iif(clip_bytes > 0, 'whole', NULL),
        clip_total = nullif(clip_bytes, 0),
        boot = iif(
            started = claimed
            AND (SELECT evidence FROM boots WHERE boots.camera = events.camera AND boots.boot = events.boot) >= 2,
            NULL, boot
        ),
        bytes = iif(deleted, 0, 600)
            + (SELECT coalesce(sum(length(packed)), 0) FROM sightings WHERE event = key)
            + (SELECT coalesce(sum(length(png)), 0) FROM masks WHERE event = key)
            + (SELECT coalesce(sum(length(jpeg)), 0) FROM snapshots WHERE event = key)
    WHERE key BETWEEN :first AND :last;

    INSERT INTO usage SELECT camera, starred, count(started), sum(bytes), sum(clip_bytes) FROM events
    WHERE key BETWEEN :first AND :last GROUP BY +camera, starred {_ADD_USAGE};

    UPDATE converted SET key = :last
"""
_COUNT_NEW = f"""
    INSERT INTO usage VALUES (new.camera, new.starred, new.started IS NOT NULL, new.bytes, new.clip_bytes) {_ADD_USAGE};
"""
_UNCOUNT_OLD = """
    UPDATE usage SET
    events = events - (old.started IS NOT NULL), bytes = bytes - old.bytes, clip_bytes = clip_bytes - old.clip_bytes
    WHERE camera = old.camera AND starred = old.starred;
"""
_TAG_LABELS = """
    DELETE FROM tags WHERE event = {0}.event AND tag GLOB 'label:*';
    INSERT INTO tags SELECT DISTINCT key, 'label:' || label, camera, started FROM labels JOIN events ON key = event
    WHERE event = {0}.event;
"""
_TRIGGERS = {
    "usage_insert AFTER INSERT ON events": _COUNT_NEW,
    "usage_update AFTER UPDATE OF camera, starred, started, bytes, clip_bytes ON events": _UNCOUNT_OLD + _COUNT_NEW,
    "usage_delete AFTER DELETE ON events": _UNCOUNT_OLD,
    "tags_follow AFTER UPDATE OF camera, started ON events": (
        "UPDATE tags SET camera = new.camera, started = new.started WHERE event = new.key;"
    ),
    "labels_insert AFTER INSERT ON labels": _TAG_LABELS.format("new"),
    "labels_update AFTER UPDATE ON labels": _TAG_LABELS.format("new"),
    "labels_delete AFTER DELETE ON labels": _TAG_LABELS.format("old"),
}


def upgrade() -> None:
    database: Connection = op.get_bind().connection.driver_connection  # type: ignore[assignment]
    folder = context.config.attributes["folder"]
    if total := _value(database, "SELECT count(*) FROM events"):
        log.info("Upgrading the %s events in %s. It is safe to stop and start again.", f"{total:,}", folder)
    if not _value(database, "SELECT count(*) FROM sqlite_master WHERE name = 'converted'"):
        _run(database, _TABLES)
        _merge_receipts(database)
    _convert_events(database, folder, total)
    for subfolder in folder.glob("clips/*"):
        with suppress(OSError):  # it is not empty
            subfolder.rmdir()
    _infer_limits(database)
    _run(database, "DROP TABLE event_zones; DROP TABLE converted")
    for when, action in _TRIGGERS.items():
        database.execute(f"CREATE TRIGGER {when} BEGIN {action} END")


def _merge_receipts(database: Connection) -> None:
    """A renamed camera had a receipt under each name, and the second reported as lost what the first had."""
    rows = database.execute("SELECT * FROM old_receipts ORDER BY epoch, lane, lost_at IS NOT NULL")
    for stream, group in groupby(rows, lambda row: row[1:3]):
        row, *others = same = list(group)
        if others:
            received = ranges.union(*(json.loads(each[3]) for each in same))
            announced = max(each[6] for each in same)
            row = row[0], *stream, json.dumps(received), "[]", None, announced, announced - ranges.count(received)
        database.execute("INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
    database.execute("DROP TABLE old_receipts")


def _convert_events(database: Connection, folder: Path, total: int) -> None:
    reported = time.monotonic()
    done = _value(database, "SELECT count(*) FROM events WHERE key <= (SELECT key FROM converted)")
    query = f"""
        SELECT key, id, rules, footprint, clip_bytes FROM events
        WHERE key > (SELECT key FROM converted) ORDER BY key LIMIT {BATCH}
    """
    while batch := database.execute(query).fetchall():
        _run(database, "COMMIT; BEGIN IMMEDIATE")
        for key, id, rules, footprint, clip_bytes in batch:
            if rules:
                _widen_footprint(database, key, rules, footprint)
            if clip_bytes:
                _move_clip(folder / "clips" / str(key // 1000) / f"{key}.mp4", folder / clip_name(id), clip_bytes)
        _run(database, _CONVERT, first=batch[0][0], last=batch[-1][0])
        done += len(batch)
        if time.monotonic() - reported >= REPORT_SECONDS:
            reported = time.monotonic()
            log.info("Upgraded %s of %s events (%d%%).", f"{done:,}", f"{total:,}", 100 * done // total)


def _widen_footprint(database: Connection, key: int, rules: int, footprint: bytes | None) -> None:
    pieces = database.execute("SELECT packed FROM sightings WHERE event = ? ORDER BY earlier", [key]).fetchall()
    if pieces:
        made_under = _parse_rules(database.execute("SELECT json FROM rules WHERE key = ?", [rules]).fetchone()[0])
        boxes = moving_boxes(b"".join(packed for (packed,) in pieces), made_under)
        database.execute("UPDATE events SET footprint = ? WHERE key = ?", [footprints.widen(footprint, boxes), key])


_parse_rules = lru_cache(maxsize=1024)(Rules.model_validate_json)


def _move_clip(old: Path, new: Path, size: int) -> None:
    """A file of another size is another event's, which took the row's key after the database was restored."""
    if old.exists() and old.stat().st_size == size:
        new.parent.mkdir(exist_ok=True)
        old.replace(new)


def _infer_limits(database: Connection) -> None:
    """The limits were not stored. Recordings that exceed a default were kept on purpose, so it is lifted."""
    # Not the present time: the recorder may have been stopped for long, and the clock may be wrong.
    run_time = _value(database, "SELECT max(received) FROM events") or time.time()
    oldest = _value(database, "SELECT coalesce(min(started), 9e99) FROM events WHERE started NOT NULL AND NOT starred")
    pages, free, page = (_value(database, f"PRAGMA {name}") for name in ("page_count", "freelist_count", "page_size"))
    used = (pages - free) * page + _value(database, "SELECT total(clip_bytes) FROM usage")
    age = DEFAULT_AGE if oldest >= run_time - DEFAULT_AGE - DAY else None
    size = DEFAULT_SIZE if used <= 1.05 * DEFAULT_SIZE else None
    database.execute("INSERT INTO retention VALUES (?, ?, ?)", [age, size, run_time])
    for limit, option in ((age, "--keep"), (size, "--keep-size")):
        if limit is None:
            log.warning("The recordings exceed the default for %s, so that limit is lifted until you set it.", option)


def _run(database: Connection, script: str, **values: int) -> None:
    for statement in script.split(";"):  # `executescript` would commit first
        database.execute(statement, values)


def _value(database: Connection, query: str) -> int:
    return database.execute(query).fetchone()[0]  # type: ignore[no-any-return]
