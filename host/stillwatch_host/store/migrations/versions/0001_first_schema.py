"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "boots",
        sa.Column("camera", sa.Text(), nullable=False),
        sa.Column("boot", sa.Text(), nullable=False),
        sa.Column("origin", sa.Double(), nullable=False),
        sa.Column("evidence", sa.Integer(), nullable=False),
        sa.Column("uptime", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("camera", "boot"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "cameras",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("last_seen", sa.Double()),
        sa.Column("status", sa.JSON(none_as_null=True)),
        sa.Column("settings", sa.JSON(none_as_null=True)),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "deletions",
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("events", sa.Integer(), nullable=False),
        sa.Column("bytes", sa.Integer(), nullable=False),
        sa.Column("newest", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("day", "reason"),
    )
    op.create_table(
        "receipts",
        sa.Column("camera", sa.Text(), nullable=False),
        sa.Column("epoch", sa.Text(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("received", sa.JSON(), nullable=False),
        sa.Column("lost", sa.JSON(), nullable=False),
        sa.Column("lost_at", sa.Double()),
        sa.Column("announced", sa.Integer(), nullable=False),
        sa.Column("lacking", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("camera", "epoch", "lane"),
        sqlite_with_rowid=False,
    )
    op.create_index("receipts_lost", "receipts", ["lost_at"], sqlite_where=sa.text("lost_at IS NOT NULL"))
    op.create_table(
        "rules",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("json", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
        sa.UniqueConstraint("json"),
    )
    op.create_table(
        "events",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("camera", sa.Text(), nullable=False),
        sa.Column("epoch", sa.Text(), nullable=False),
        sa.Column("received", sa.Double(), nullable=False),
        sa.Column("deleted", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("started", sa.Double()),
        sa.Column("notice", sa.Text()),
        sa.Column("duration", sa.Double(), server_default="0", nullable=False),
        sa.Column("ending", sa.Text()),
        sa.Column("part", sa.Integer(), server_default="1", nullable=False),
        sa.Column("size", sa.Double(), server_default="0", nullable=False),
        sa.Column("peak", sa.Double(), server_default="0", nullable=False),
        sa.Column("zones", sa.JSON(), server_default="[]", nullable=False),
        sa.Column("boxes", sa.JSON(), server_default="[]", nullable=False),
        sa.Column("mark", sa.Text()),
        sa.Column("starred", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("rules", sa.Integer()),
        sa.Column("sighting_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("number", sa.Integer(), server_default="0", nullable=False),
        sa.Column("boot", sa.Text()),
        sa.Column("uptime", sa.Double()),
        sa.Column("claimed", sa.Double()),
        sa.Column("clip_start", sa.Double()),
        sa.Column("clip_bytes", sa.Integer(), server_default="0", nullable=False),
        sa.Column("footprint", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["rules"], ["rules.key"]),
        sa.PrimaryKeyConstraint("key"),
        sa.UniqueConstraint("id"),
    )
    op.create_index("events_by_camera", "events", ["camera", "started", "key", "notice"])
    op.create_index("events_by_time", "events", ["started", "key", "notice"])
    op.create_index("events_clips", "events", ["clip_bytes"], sqlite_where=sa.text("clip_bytes > 0"))
    sifted = "started", "key", "camera"
    op.create_index(
        "events_marked", "events", ["mark", *sifted, "notice", "starred"], sqlite_where=sa.text("mark IS NOT NULL")
    )
    op.create_index(
        "events_notices", "events", ["notice", *sifted, "mark", "starred"], sqlite_where=sa.text("notice IS NOT NULL")
    )
    op.create_index("events_open", "events", ["camera"], sqlite_where=sa.text("ending IS NULL AND started IS NOT NULL"))
    op.create_index("events_starred", "events", [*sifted, "notice", "mark"], sqlite_where=sa.text("starred = 1"))
    op.create_index("events_unconfirmed", "events", ["camera", "boot"], sqlite_where=sa.text("boot IS NOT NULL"))
    op.create_table(
        "clip_pieces",
        sa.Column("event", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event", "position"),
    )
    op.create_table(
        "event_zones",
        sa.Column("event", sa.Integer(), nullable=False),
        sa.Column("zone", sa.Text(), nullable=False),
        sa.Column("camera", sa.Text(), nullable=False),
        sa.Column("started", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event", "zone"),
        sqlite_with_rowid=False,
    )
    op.create_index("zones_by_camera", "event_zones", ["camera", "zone", "started", "event"])
    op.create_index("zones_by_time", "event_zones", ["zone", "started", "event"])
    op.create_table(
        "masks",
        sa.Column("event", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("offset", sa.Double(), nullable=False),
        sa.Column("png", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event", "number"),
    )
    op.create_table(
        "sightings",
        sa.Column("event", sa.Integer(), nullable=False),
        sa.Column("earlier", sa.Integer(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event", "earlier"),
    )
    op.create_table(
        "snapshots",
        sa.Column("event", sa.Integer(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("offset", sa.Double(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event", "role"),
    )
