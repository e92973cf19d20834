"""The tables. Times are seconds since 1970 unless named otherwise. A change here needs a migration.

Triggers, which the migrations define, maintain `usage`, the camera and time of `tags`, and the tags of `labels`.
"""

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
    select,
    text,
)

REVISION = "0002"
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
    Column("silent", Boolean, nullable=False, server_default="0"),
)

# Renames, and removals (with no `new`), from which a running recorder learns of them.
camera_changes = Table(
    "camera_changes",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("old", Text, nullable=False),
    Column("new", Text),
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
    Column("received", Double, nullable=False),  # in run time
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
    Column("clip_start", Double),  # seconds from `started`
    Column("clip_bytes", Integer, nullable=False, server_default="0"),  # in its file
    Column("footprint", LargeBinary),
    Column("clip_state", Text),  # NULL until some of it plays
    Column("clip_total", Integer),
    Column("clip_sha256", Text),
    Column("bytes", Integer, nullable=False, server_default="0"),  # roughly what it takes in the database
    Column("triggered", Boolean, nullable=False, server_default="0"),
    Column("loitering", JSON(none_as_null=True)),
    Column("objects", JSON(none_as_null=True)),
    # With `notice` in them, these two count events without touching the table.
    Index("events_by_time", "started", "key", "notice"),
    Index("events_by_camera", "camera", "started", "key", "notice"),
    # These three hold what any other filter asks, so that a search that finds little need not touch it either.
    Index("events_marked", "mark", *_FILTER_COLUMNS, "notice", "starred", sqlite_where=text("mark IS NOT NULL")),
    Index("events_starred", *_FILTER_COLUMNS, "notice", "mark", sqlite_where=text("starred = 1")),
    Index("events_notices", "notice", *_FILTER_COLUMNS, "mark", "starred", sqlite_where=text("notice IS NOT NULL")),
    Index("events_open", "camera", sqlite_where=text("ending IS NULL AND started IS NOT NULL")),
    Index("events_unconfirmed", "camera", "boot", sqlite_where=text("boot IS NOT NULL")),
    # Room is made in order of arrival, which no clock fault can upset.
    Index("events_by_arrival", "camera", "received", "started"),
    Index(
        "events_clips", "camera", "received", "started", "starred", "clip_bytes", sqlite_where=text("clip_bytes > 0")
    ),
)

# What can be asked of an event by name, such as `zone:gate` or `label:person`. Camera and time are repeated so that
# a page of one tag is a range of one index, however rare the tag is.
tags = Table(
    "tags",
    metadata,
    _event(),
    Column("tag", Text, primary_key=True),
    Column("camera", Text, nullable=False),
    Column("started", Double),
    Index("tags_by_time", "tag", "started", "event"),
    Index("tags_by_camera", "camera", "tag", "started", "event"),
    sqlite_with_rowid=False,
)

# The header of each record that has no body, less its sightings and rules, for replay.
headers = Table(
    "headers",
    metadata,
    _event(),
    Column("epoch", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("json", Text, nullable=False),
)

crossings = Table(
    "crossings",
    metadata,
    _event(),
    Column("number", Integer, primary_key=True),
    Column("line", Text, nullable=False),
    Column("direction", Text, nullable=False),
    Column("object", Integer, nullable=False),
    Column("offset", Double, nullable=False),
    Column("box", JSON, nullable=False),
    sqlite_with_rowid=False,
)

changes = Table(
    "changes",
    metadata,
    _event(),
    Column("index", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("offset", Double, nullable=False),
    Column("box", JSON, nullable=False),
    Column("zones", JSON, nullable=False),
    Column("footprint", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

labels = Table(
    "labels",
    metadata,
    _event(),
    Column("object", Integer, primary_key=True),
    Column("label", Text, nullable=False),
    Column("score", Double, nullable=False),
    Column("offset", Double, nullable=False),  # when it was given, in seconds from the event's start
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
    Column("published", Double),  # on the camera's monotonic clock
)

snapshots = Table(
    "snapshots",
    metadata,
    _event(),
    Column("role", Text, primary_key=True),
    Column("offset", Double, nullable=False),
    Column("jpeg", LargeBinary, nullable=False),
    Column("published", Double),
)

change_pictures = Table(
    "change_pictures",
    metadata,
    _event(),
    Column("index", Integer, primary_key=True),
    Column("role", Text, primary_key=True),
    Column("offset", Double, nullable=False),
    Column("published", Double),
    Column("jpeg", LargeBinary, nullable=False),
)

crops = Table(
    "crops",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("event", ForeignKey("events.key", ondelete="CASCADE"), nullable=False),
    Column("object", Integer, nullable=False),
    Column("offset", Double, nullable=False),
    Column("box", JSON, nullable=False),
    Column("region", JSON, nullable=False),
    Column("scores", JSON(none_as_null=True)),  # NULL until the model has seen it
    Column("data", LargeBinary, nullable=False),
    Index("crops_by_object", "event", "object"),
    Index("crops_unscored", "event", sqlite_where=text("scores IS NULL")),
)

clip_pieces = Table(
    "clip_pieces",
    metadata,
    _event(),
    Column("position", Integer, primary_key=True),
    Column("playable", Boolean, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# Clips that no event names, such as those newer than a restored database.
stray_files = Table(
    "stray_files",
    metadata,
    Column("name", Text, primary_key=True),  # its path within the data folder
    Column("bytes", Integer, nullable=False),
    Column("found", Double, nullable=False),  # in run time
    sqlite_with_rowid=False,
)

usage = Table(
    "usage",
    metadata,
    Column("camera", Text, primary_key=True),
    Column("starred", Boolean, primary_key=True),
    Column("events", Integer, nullable=False),
    Column("bytes", Integer, nullable=False),
    Column("clip_bytes", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# One row: the limits, NULL where there is none, and the run time.
retention = Table(
    "retention",
    metadata,
    Column("age", Double),
    Column("size", Integer),
    Column("run_time", Double, nullable=False),
)
RUN_TIME = select(retention.c.run_time).scalar_subquery()
"""The present reading of `RunTime`."""

# What has arrived, apart from the events themselves, so that a deleted event is not fetched again.
receipts = Table(
    "receipts",
    metadata,
    Column("camera", Text, nullable=False),  # the epoch's owner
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

# Events that a user has deleted, which their cameras must delete too.
erasures = Table(
    "erasures",
    metadata,
    Column("event", Text, primary_key=True),  # its id
    Column("camera", Text, nullable=False),
    Column("confirmed", Boolean, nullable=False, server_default="0"),
    Index("erasures_due", "camera", sqlite_where=text("confirmed = 0")),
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
    Column("clips", Integer, nullable=False, server_default="0"),
)
