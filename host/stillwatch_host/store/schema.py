"""The tables. Times are seconds since 1970 unless named otherwise. A change here needs a migration."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

REVISION = "0001"
"""The newest migration, repeated here so that opening an up-to-date database never imports Alembic."""

metadata = MetaData()
_FILTER_COLUMNS = "started", "key", "camera"


def _event() -> Column[int]:
    return Column("event", ForeignKey("events.key", ondelete="CASCADE"), primary_key=True)


cameras = Table(
    "cameras",
    metadata,
    Column("name", Text, primary_key=True),
    Column("last_seen", Double),
    Column("status", JSON(none_as_null=True)),
    Column("settings", JSON(none_as_null=True)),
)

rules = Table(
    "rules",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("json", Text, nullable=False, unique=True),
)

# A row with no `started` is in no list. Either its pictures came before any of its own records, or it was deleted
# and stays as a tombstone, so that a late record cannot bring it back.
events = Table(
    "events",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("camera", Text, nullable=False),
    Column("epoch", Text, nullable=False),
    Column("received", Double, nullable=False),
    Column("deleted", Boolean, nullable=False, server_default="0"),
    Column("started", Double),
    Column("notice", Text),  # its kind; NULL for motion
    Column("duration", Double, nullable=False, server_default="0"),
    Column("ending", Text),
    Column("part", Integer, nullable=False, server_default="1"),
    Column("size", Double, nullable=False, server_default="0"),
    Column("peak", Double, nullable=False, server_default="0"),
    Column("zones", JSON, nullable=False, server_default="[]"),
    Column("boxes", JSON, nullable=False, server_default="[]"),
    Column("mark", Text),
    Column("starred", Boolean, nullable=False, server_default="0"),
    Column("rules", ForeignKey("rules.key")),
    Column("sighting_count", Integer, nullable=False, server_default="0"),  # as the camera counted them
    Column("number", Integer, nullable=False, server_default="0"),  # of the newest record that the row reflects
    Column("boot", Text),  # the camera's, for as long as `started` may still be corrected
    Column("uptime", Double),  # the start on that boot's monotonic clock
    Column("claimed", Double),  # the start on the camera's calendar clock
    Column("clip_start", Double),  # seconds from `started`; NULL until the whole clip is in its file
    Column("clip_bytes", Integer, nullable=False, server_default="0"),
    Column("footprint", LargeBinary),
    # With `notice` in them, these two count events without touching the table.
    Index("events_by_time", "started", "key", "notice"),
    Index("events_by_camera", "camera", "started", "key", "notice"),
    # These three hold what any other filter asks, so that a search that finds little need not touch it either.
    Index("events_marked", "mark", *_FILTER_COLUMNS, "notice", "starred", sqlite_where=text("mark IS NOT NULL")),
    Index("events_starred", *_FILTER_COLUMNS, "notice", "mark", sqlite_where=text("starred = 1")),
    Index("events_notices", "notice", *_FILTER_COLUMNS, "mark", "starred", sqlite_where=text("notice IS NOT NULL")),
    Index("events_open", "camera", sqlite_where=text("ending IS NULL AND started IS NOT NULL")),
    Index("events_unconfirmed", "camera", "boot", sqlite_where=text("boot IS NOT NULL")),
    Index("events_clips", "clip_bytes", sqlite_where=text("clip_bytes > 0")),
)

# Camera and time are repeated so that a page of one zone is a range of one index, however rare the zone is.
event_zones = Table(
    "event_zones",
    metadata,
    _event(),
    Column("zone", Text, primary_key=True),
    Column("camera", Text, nullable=False),
    Column("started", Double, nullable=False),
    Index("zones_by_time", "zone", "started", "event"),
    Index("zones_by_camera", "camera", "zone", "started", "event"),
    sqlite_with_rowid=False,
)

sightings = Table(
    "sightings",
    metadata,
    _event(),
    Column("earlier", Integer, primary_key=True),  # how many came before these
    Column("packed", LargeBinary, nullable=False),
)

masks = Table(
    "masks",
    metadata,
    _event(),
    Column("number", Integer, primary_key=True),
    Column("offset", Double, nullable=False),
    Column("png", LargeBinary, nullable=False),
)

snapshots = Table(
    "snapshots",
    metadata,
    _event(),
    Column("role", Text, primary_key=True),
    Column("offset", Double, nullable=False),
    Column("jpeg", LargeBinary, nullable=False),
)

clip_pieces = Table(
    "clip_pieces",
    metadata,
    _event(),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# What has arrived, apart from the events themselves, so that a deleted event is not fetched again.
receipts = Table(
    "receipts",
    metadata,
    Column("camera", Text, primary_key=True),
    Column("epoch", Text, primary_key=True),
    Column("lane", Text, primary_key=True),
    Column("received", JSON, nullable=False),  # [first, last] pairs
    Column("lost", JSON, nullable=False),
    Column("lost_at", Double),
    Column("announced", Integer, nullable=False),  # the highest number known to exist
    Column("lacking", Integer, nullable=False),
    Index("receipts_lost", "lost_at", sqlite_where=text("lost_at IS NOT NULL")),
    sqlite_with_rowid=False,
)

boots = Table(
    "boots",
    metadata,
    Column("camera", Text, primary_key=True),
    Column("boot", Text, primary_key=True),
    Column("origin", Double, nullable=False),  # when its monotonic clock read zero
    Column("evidence", Integer, nullable=False),
    Column("uptime", Double, nullable=False),  # the latest reading that the origin rests on
    sqlite_with_rowid=False,
)

deletions = Table(
    "deletions",
    metadata,
    Column("day", Integer, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("time", Double, nullable=False),
    Column("events", Integer, nullable=False),
    Column("bytes", Integer, nullable=False),
    Column("newest", Double, nullable=False),
)
