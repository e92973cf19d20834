"""What the recorder has, against what the camera made."""

import time
from collections import Counter
from dataclasses import dataclass

from benchmarks.chaos_rig.ledger import ends_a_clip, is_report
from benchmarks.chaos_rig.witness import digest
from stillwatch_host.store import EventFilter, Store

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


def audit(world):
    ledger = world.ledger
    with Store(world.data) as store:
        events = list(store.events.each(EventFilter(kind="motion")))
        stored = Counter(fact for event in events for fact in _stored_facts(store, event))
        losses = store.cameras.losses(limit=10**6)
    lost = {
        (loss.epoch, loss.lane, n) for loss in losses for first, last in loss.ranges for n in range(first, last + 1)
    }
    journalled = [record for record in ledger.records if ledger.reached_the_journal(record)]
    reported = [record for record in journalled if _place(record) in lost]
    due = _still_of_use([record for record in journalled if _place(record) not in lost], reported)

    origin = time.time() - time.monotonic()
    began = {each["event"]["id"]: origin + each["uptime"] for each in ledger.records if is_report(each, "start")}
    return Audit(
        recorded=Counter(fact[0] for fact in stored.elements()),
        missing=list(_facts(due) - stored),
        reported=len(reported),
        cut_off=len(ledger.records) - len(journalled),
        doubled=list(stored - _facts(ledger.records)),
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
        yield record["kind"], event, record["offset"], record["body"]
    elif ends_a_clip(record):
        yield "clip", event, record["sha256"]


def _stored_facts(store, event):
    yield "event", event.id
    if event.ending not in (None, "interrupted"):
        yield "ending", event.id, event.ending, event.duration
    for mask in store.pictures.masks(event):
        yield "mask", event.id, mask.offset, digest(mask.data)
    for snapshot in {store.pictures.snapshot(event, role) for role in ("start", "best")} - {None}:
        yield "snapshot", event.id, snapshot.offset, digest(snapshot.data)
    if clip := store.pictures.clip(event):
        yield "clip", event.id, digest(clip.read_bytes())
