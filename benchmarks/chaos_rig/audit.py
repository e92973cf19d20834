"""What the recorder has, against what the camera made."""

import time
from collections import Counter
from dataclasses import dataclass

from sqlalchemy import select

from benchmarks.chaos_rig.ground_truth import ends_a_clip, is_report
from benchmarks.chaos_rig.traced_camera import digest
from stillwatch_host.store import EventFilter, Store
from stillwatch_host.store.schema import snapshots

CLOCK_TOLERANCE = 3.0


@dataclass
class Audit:
    recorded: Counter
    """How many events, masks, snapshots and clips."""
    missing: list
    """What reached the journal, is not in the store, and is not reported as lost."""
    reported: int
    """Records that reached the journal and are reported as lost."""
    cut_off: int
    """Records that a kill or a power cut took before they were on the disk. Some were heard live."""
    doubled: list
    """What is in the store more often than it was made."""
    left_open: list
    misfiled: list


def audit(testbed):
    ground_truth = testbed.ground_truth
    with Store(testbed.data) as store:
        events = list(store.events.each(EventFilter(kind="motion")))
        stored = Counter(fact for event in events for fact in _stored_facts(store, event))
        losses = store.cameras.losses(limit=10**6)
    lost = {
        (loss.epoch, loss.lane, n) for loss in losses for first, last in loss.ranges for n in range(first, last + 1)
    }
    journalled = [record for record in ground_truth.records if ground_truth.reached_the_journal(record)]
    reported = [record for record in journalled if _place(record) in lost]
    due = _still_of_use([record for record in journalled if _place(record) not in lost], reported)

    origin = time.time() - time.monotonic()
    began = {each["event"]["id"]: origin + each["uptime"] for each in ground_truth.records if is_report(each, "start")}
    return Audit(
        recorded=Counter(fact[0] for fact in stored.elements()),
        missing=list(_facts(due) - stored),
        reported=len(reported),
        cut_off=len(ground_truth.records) - len(journalled),
        doubled=list(stored - _facts(ground_truth.records)),
        left_open=[event.id for event in events if event.ending is None],
        misfiled=[event.id for event in events if abs(event.started - began[event.id]) > CLOCK_TOLERANCE],
    )


def _still_of_use(surviving, reported):
    """A picture needs some report of its event, and a clip all of its pieces."""
    known = {record["event"]["id"] for record in surviving if record["kind"] == "event"}
    holed = {record["event"] for record in reported if record["kind"] == "clip"}
    return [
        each
        for each in surviving
        if each["kind"] == "event"
        or (each.get("event") in known and not (ends_a_clip(each) and each["event"] in holed))
    ]


def _place(record):
    return record["epoch"], record["lane"], record["number"]


def _facts(records):
    return Counter({fact for record in records for fact in _made_facts(record)})


def _made_facts(record):
    event = record.get("event")
    if record["kind"] == "event":
        yield "event", event["id"]
        if event.get("ending") not in (None, "interrupted"):
            yield "ending", event["id"], event["ending"], event["duration"]
    elif record["kind"] in ("mask", "snapshot"):
        yield record["kind"], event, record.get("role"), record["offset"], record["body"]
    elif ends_a_clip(record):
        yield "clip", event, record["sha256"]


def _stored_facts(store, event):
    yield "event", event.id
    if event.ending not in (None, "interrupted"):
        yield "ending", event.id, event.ending, event.duration
    for mask in store.pictures.masks(event):
        yield "mask", event.id, None, mask.offset, digest(mask.data)
    with store.database.reading() as connection:  # `store.pictures` would let one snapshot stand in for the other
        for row in connection.execute(select(snapshots).filter_by(event=event.key)):
            yield "snapshot", event.id, row.role, row.offset, digest(row.jpeg)
    if clip := store.pictures.clip(event):
        yield "clip", event.id, digest(clip.read_bytes())
