"""Tuning by replay, on 10,000 logged events and on ten times as many: `python -m benchmarks.tuning`."""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from benchmarks.rows import row
from benchmarks.store import COMMAND, measure
from benchmarks.tuning_log import log_tracked_events
from stillwatch.settings.rules import Line, Rules, Zone
from stillwatch_host.store import EventFilter, Store
from stillwatch_host.tuning import preview, suggest

AIM_SECONDS = 2
PORCH = EventFilter(camera="porch")
LAWN = Zone(name="lawn", points=[(0.3, 0.5), (0.5, 0.45), (0.7, 0.5), (0.75, 0.9), (0.5, 0.95), (0.25, 0.9)])
CHANGES = {
    "least size": Rules(least_size=0.01),
    "least duration": Rules(least_duration=8),
    "a watch zone": Rules(zones=[LAWN]),
    "a line": Rules(lines=[Line(name="gate", points=[(0.5, 0), (0.5, 1)])]),
    "loitering": Rules(zones=[LAWN.model_copy(update={"loiter_time": 20})]),
    "all three": Rules(least_size=0.01, least_duration=4, zones=[LAWN]),
}


def seconds(work, *arguments):
    """The least of two runs, in processor time."""
    times = []
    for _ in range(2):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def run_command(data):
    """The processor seconds and the peak MiB of a whole `stillwatch tune`."""
    with TemporaryFile() as output:
        cost = measure(COMMAND, "tune", "--data", data, "--json", output=output)
        output.seek(0)
        found = json.load(output)
    assert found["changes"]
    assert all(event["mark"] != "real" for event in found["dropped"])
    return cost


def main():
    for count, marked in ((10_000, 0.02), (10_000, 1), (100_000, 0.02)):
        with TemporaryDirectory() as folder, Store(Path(folder), create=True) as store:
            log_tracked_events(store, "porch", count, marked=marked)
            log = f"{count:,} events, {marked:.0%} marked"
            aim = AIM_SECONDS if count == 10_000 else None
            if marked < 1:
                previews = {name: seconds(preview, store, PORCH, Rules(), rules) for name, rules in CHANGES.items()}
                print(", ".join(f"{name} {taken:.2f} s" for name, taken in previews.items()))
                row(f"tuning preview, slowest change, {log}", max(previews.values()), "s", at_most=aim)
            row(f"tuning search with its preview, {log}", seconds(suggest, store, PORCH, Rules()), "s", at_most=aim)
            taken, memory = run_command(folder)
            row(f"stillwatch tune, whole process, {log}", taken, "s")
            row(f"stillwatch tune, peak memory, {log}", memory, "MiB")


if __name__ == "__main__":
    main()
