"""What the recorder has, against what the camera made."""

import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import select

from benchmarks.chaos_rig.ground_truth import ends_a_clip, event_id, is_report
from benchmarks.chaos_rig.traced_camera import digest
from stillwatch_host.store import EventFilter, Store
from stillwatch_host.store.schema import snapshots

CLOCK_TOLERANCE = 3.0


@dataclass
class Audit:
    recorded: Counter
    """How many events, masks, snapshots and pieces of clips."""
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
    not_erased: list
    """Deleted events that are still on the card."""


def audit(testbed):
    ground_truth = testbed.ground_truth
    made = [record for record in ground_truth.records if event_id(record) not in ground_truth.deleted]
    pieces = _pieces_by_event(made)
    with Store(testbed.data) as store:
        events = list(store.events.each(EventFilter(kind="motion")))
        stored = Counter(fact for event in events for fact in _stored_facts(store, event, pieces[event.id]))
        losses = store.cameras.losses(limit=10**6)
    lost = {
        (loss.epoch, loss.lane, n) for loss in losses for first, last in loss.ranges for n in range(first, last + 1)
    }
    journalled = [record for record in made if ground_truth.reached_the_journal(record)]
    reported = [record for record in journalled if _place(record) in lost]
    due = _still_of_use([record for record in journalled if _place(record) not in lost])

    origin = time.time() - time.monotonic()
    began = {each["event"]["id"]: origin + each["uptime"] for each in ground_truth.records if is_report(each, "start")}
    return Audit(
        recorded=Counter(fact[0] for fact in stored.elements()),
        missing=list(_facts(due) - stored),
        reported=len(reported),
        cut_off=len(made) - len(journalled),
        doubled=list(stored - _facts(made)),
        left_open=[event.id for event in events if event.ending is None],
        misfiled=[event.id for event in events if abs(event.started - began[event.id]) > CLOCK_TOLERANCE],
        not_erased=_on_card(testbed, ground_truth.deleted),
    )


def _still_of_use(surviving):
    """A picture needs some report of its event. A clip needs that too, and is kept as far as it plays."""
    known = {event_id(record) for record in surviving if record["kind"] == "event"}
    playing = [piece for pieces in _pieces_by_event(surviving).values() for piece in _playable_prefix(pieces)]
    return [
        each for each in [*(each for each in surviving if each["kind"] != "clip"), *playing] if event_id(each) in known
    ]


def _pieces_by_event(records):
    pieces = defaultdict(list)
    for record in records:
        if record["kind"] == "clip":
            pieces[record["event"]].append(record)
    return pieces


def _playable_prefix(pieces):
    position = playing = 0
    for count, piece in enumerate(pieces, 1):
        if piece["position"] != position:
            break
        position += piece["length"]
        if piece["playable"] or ends_a_clip(piece):
            playing = count
    return pieces[:playing]


def _on_card(testbed, ids):
    found = set()
    for path in testbed.journal.glob("*/*"):
        with suppress(FileNotFoundError):  # sealed meanwhile
            content = path.read_bytes()
            found |= {id for id in ids if f'"{id}"'.encode() in content}
    return sorted(found)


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
    elif record["kind"] == "clip" and record["length"]:
        yield "clip", event, record["position"], record["body"]


def _stored_facts(store, event, pieces):
    yield "event", event.id
    if event.ending not in (None, "interrupted"):
        yield "ending", event.id, event.ending, event.duration
    for mask in store.pictures.masks(event):
        yield "mask", event.id, None, mask.offset, digest(mask.data)
    with store.database.reading() as connection:  # `store.pictures` would let one snapshot stand in for the other
        for row in connection.execute(select(snapshots).filter_by(event=event.key)):
            yield "snapshot", event.id, row.role, row.offset, digest(row.jpeg)
    if clip := store.pictures.clip(event):
        video, lengths = clip.read_bytes(), {piece["position"]: piece["length"] for piece in pieces if piece["length"]}
        position = 0
        while position < len(video):
            end = position + lengths.get(position, len(video))
            yield "clip", event.id, position, digest(video[position:end])
            position = end
