"""Records of all that the tracks can tell, for a `Journal`."""

import hashlib
import time

from sqlalchemy import insert

from stillwatch.events.types import Sighting
from stillwatch.protocol import records
from stillwatch.protocol.messages import EventMessage
from stillwatch.settings.rules import Rules
from stillwatch_host.store import schema
from tests.host.cameras import BOX, MASK, SNAPSHOT

PARCEL = (0.8, 0.8, 0.9, 0.9)
FRAGMENTS = [b"\0\0\0\x18ftypisom" + bytes(70_000), b"1" * 100_000, b"2" * 500]


def walk(track, y, start=0, *, confirmed_from=3):
    """Across the view in a second."""
    return [
        Sighting(start + 50 * step, track, step / 21, y, (step + 1) / 21, y + 0.1, 0.005, step >= confirmed_from)
        for step in range(21)
    ]


def visit(journal, started=None, *, id=None, sightings=None, rules=None):
    """Two objects cross a line each way; the first loiters, and leaves a parcel. Returns the id and the records."""
    started, id = started or time.time() - 60, id or f"{journal.epoch}-v{sum(journal.last.values())}"
    sightings, made = walk(1, 0.3) + walk(2, 0.5, 1050) if sightings is None else sightings, []

    def add(kind, body=b"", **fields):
        made.append(journal.add(kind, started, body, published=started - journal.booted + len(made) / 4, **fields))

    def report(phase, duration, objects, seen, earlier, **fields):
        objects = [{"id": each, "box": BOX, "zones": ["path"], "duration": duration, "peak": 0.5} for each in objects]
        message = {"id": id, "camera": journal.name, "phase": phase, "duration": duration, "zones": ["path"]}
        event = EventMessage(started=journal.status(started).time, objects=objects, boxes=[BOX], **message, **fields)
        made_under = None if phase == "update" else rules or Rules()
        add(records.EventHeader, event=event, rules=made_under, sightings=seen, earlier=earlier)

    add(records.StateHeader, event=id, states={"motion": True})
    report("start", 0, [1], sightings[:5], 0)
    add(records.SnapshotHeader, SNAPSHOT, event=id, offset=0, role="start")
    add(records.MaskHeader, MASK, event=id, offset=0)
    for object, direction in [(1, "in"), (2, "out")]:
        add(
            records.CrossingHeader,
            event=id,
            offset=object,
            line="gate",
            direction=direction,
            object=object,
            box=BOX,
            count=1,
        )
    for side in (0.3, 0.5, 0.4):
        add(records.CropHeader, SNAPSHOT, event=id, offset=side, object=1, box=(0, 0, side, side), region=(0, 0, 1, 1))
    report("update", 1, [2], sightings[5:], 5, loitering=["path"])
    report("end", 2, [1, 2], [], len(sightings), loitering=["path"], ending="quiet")
    for role in ("before", "after"):
        add(records.ChangePictureHeader, SNAPSHOT + role.encode(), event=id, offset=1, index=0, role=role)
    add(records.ChangeHeader, event=id, offset=1.5, index=0, change="left", box=PARCEL)
    return id, made


def growing_clip(journal, id, fragments=FRAGMENTS, *, sha256=None):
    """The pieces of each fragment, and last an empty one that closes the clip."""
    groups, position, whole = [], 0, b"".join(fragments)
    for fragment in fragments:
        groups.append([])
        for start in range(0, len(fragment), records.CLIP_PIECE):
            piece = fragment[start : start + records.CLIP_PIECE]
            fields = {"position": position, "playable": start + len(piece) == len(fragment)}
            groups[-1].append(journal.add(records.ClipHeader, 0, piece, event=id, offset=-1, **fields))
            position += len(piece)
    end = {"position": position, "total": position, "sha256": sha256 or hashlib.sha256(whole).hexdigest()}
    return [*groups, [journal.add(records.ClipHeader, 0, event=id, offset=-1, **end)]]


def label(store, id, *labels):
    """Label an event's objects, from the first."""
    key = store.events.get(id).key
    rows = [{"event": key, "object": object, "label": name} for object, name in enumerate(labels, 1)]
    with store.database.writing() as connection:
        connection.execute(insert(schema.labels).prefix_with("OR REPLACE").values(score=0.9, offset=1), rows)
