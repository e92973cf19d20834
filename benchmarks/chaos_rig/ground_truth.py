"""What the camera really made, read from the traced camera's output."""

import json
from collections import Counter


class GroundTruth:
    def __init__(self, path):
        self._path, self._read_to = path, 0
        self._records, self._events = [], []
        self.deleted = set()
        """The ids of the events that a user has deleted."""
        self._journalled = {}  # for epochs that were cut off: the last number on the disk

    @property
    def records(self):
        """The header of every record, oldest first."""
        self._catch_up()
        return self._records

    @property
    def events(self):
        """The ids of the events that have started."""
        self._catch_up()
        return self._events

    def cut_off(self, epoch, lane, last):
        self._journalled[epoch, lane] = last

    def reached_the_journal(self, record):
        return record["number"] <= self._journalled.get((record["epoch"], record["lane"]), record["number"])

    def lasts(self):
        """The last number in the journal, for each epoch and lane."""
        return Counter((each["epoch"], each["lane"]) for each in self.records if self.reached_the_journal(each))

    def is_complete(self, event_id):
        """Whether the event's last snapshot and the whole of its clip have been made."""
        own = [each for each in self.records[-1000:] if each.get("event") == event_id]
        return any(each.get("role") == "best" for each in own) and any(map(ends_a_clip, own))

    def _catch_up(self):
        with self._path.open("rb") as file:
            file.seek(self._read_to)
            lines = file.read().split(b"\n")[:-1]
        self._read_to += sum(len(line) + 1 for line in lines)
        new = list(map(json.loads, lines))
        self._records += new
        self._events += [each["event"]["id"] for each in new if is_report(each, "start")]


def is_report(record, phase):
    return record["kind"] == "event" and record["event"]["phase"] == phase


def ends_a_clip(record):
    return record["kind"] == "clip" and record["position"] + record["length"] == record.get("total")


def event_id(record):
    """None for a notice."""
    return record["event"]["id"] if record["kind"] == "event" else record.get("event")
