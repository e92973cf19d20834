"""A million stored events: their migration, a page, a view and a search, and how the commands' costs grow.

    python -m benchmarks.store [--events 1000000]

The events are copies of one that the first release filed, spread over 200 cameras. Each has a mask and 21 sightings,
and one in fifty has a small clip. Growth compares ten times the rows, in processor time after start-up: 10x is linear.
"""

import argparse
import itertools
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.rows import row
from stillwatch_host.store import EventFilter, Store
from tests.host.web.browsing import chromium
from tests.host.web.sites import Site
from tests.rigs.mosquitto import Mosquitto
from tests.rigs.paths import FIXTURES

SPACING = 2  # seconds between events
CLIP_EVERY = 50
SEARCHED = 100_000
FILL = """
PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON; PRAGMA cache_size = -1000000; BEGIN;
DELETE FROM events WHERE key > 1;
UPDATE events SET started = {first}, received = {first}, starred = 0, mark = NULL;
UPDATE event_zones SET started = {first};
WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
INSERT INTO events (key, id, camera, started, notice, mark, starred, zones, clip_start, clip_bytes, {copied})
SELECT n, epoch || '-copy-' || n, 'camera-' || (n % 200), started + (n - 1) * {spacing},
       iif(n % 23 = 0, 'light', NULL), iif(n % 41 = 0, 'false', iif(n % 43 = 0, 'real', NULL)), n % 997 = 0,
       iif(n % 3 = 0, '["gate"]', iif(n % 9973 = 0, '["shed"]', '[]')),
       iif(n % {clip_every}, NULL, clip_start), iif(n % {clip_every}, 0, clip_bytes), {copied}
FROM numbers, events WHERE key = 1;
INSERT INTO event_zones SELECT key, zones ->> 0, camera, started FROM events WHERE key > 1 AND zones != '[]';
INSERT INTO masks SELECT key, masks.number, offset, png FROM events, masks WHERE key > 1 AND event = 1 AND offset = 1;
INSERT INTO sightings SELECT key, earlier, packed FROM events, sightings WHERE key > 1 AND event = 1;
COMMIT; PRAGMA wal_checkpoint(TRUNCATE);
"""
COPIED = "epoch, received, duration, ending, size, peak, boxes, rules, sighting_count, number, footprint"
FILTERS = {
    "camera": (None, "camera-7", "porch"),  # the last has one event, the oldest
    "zone": (None, "gate", "shed"),
    "kind": (None, "motion", "light"),
    "mark": (None, "false", "unmarked"),
    "starred": (None, True),
}
VIEWS = (
    *("/", "/cameras/camera-7", "/settings/camera-7", "/health", "/activity?days=90"),
    *("/events", "/events?zone=gate&mark=unmarked", "/events/{id}"),
)
DRAWN = """async () => {
  while (!document.querySelector("h1")) await new Promise(requestAnimationFrame);
  return performance.now() / 1000;
}"""
# Each child reports its own cost. Its peak memory as the parent sees it would include the parent's.
MEASURED = """
import atexit, re, sys, time
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(time.process_time(), peak(), file=sys.stderr))
"""
COMMAND = "from stillwatch_host.cli import main; main()"
RETENTION = """
from pathlib import Path
from stillwatch_host.store import Limits, Store
from stillwatch_host.store.retention import Retention
store = Store(Path(sys.argv[1]))
Retention(store).prune(Limits(age=0, size=None), float(sys.argv[2]))
"""


def fill_as_first_release(folder, count):
    """Returns when the first event started."""
    shutil.copytree(FIXTURES / "recordings-1", folder, ignore=shutil.ignore_patterns("broker"))
    first = int(time.time()) - count * SPACING
    with closing(sqlite3.connect(folder / "stillwatch.db")) as connection:
        connection.executescript(
            FILL.format(count=count, first=first, spacing=SPACING, clip_every=CLIP_EVERY, copied=COPIED)
        )
    for key in range(CLIP_EVERY, count + 1, CLIP_EVERY):
        (folder / "clips" / str(key // 1000)).mkdir(exist_ok=True)
        shutil.copyfile(folder / "clips/0/1.mp4", folder / "clips" / str(key // 1000) / f"{key}.mp4")
    return first


def fill(folder, count):
    fill_as_first_release(folder, count)
    Store(folder).close()


def time_search(store, since):
    """Processor time for a page of events at a place where none has been, which has to test them all."""
    began = time.process_time()
    assert not store.events.page(EventFilter(since=since, region=((0.8, 0.1), (0.9, 0.1), (0.9, 0.3)))).events
    return time.process_time() - began


def time_pages(store, cursors):
    """Processor time, the best of three, for each combination of filters, at each cursor. Slowest last."""
    times = []
    for *values, before in itertools.product(*FILTERS.values(), cursors):
        chosen = {name: value for name, value in zip(FILTERS, values, strict=True) if value}
        runs = []
        for _ in range(3):
            began = time.process_time()
            store.events.page(EventFilter(**chosen), before=before)
            runs.append(time.process_time() - began)
        times.append((1000 * min(runs), str(chosen)))
    return sorted(times)


def time_views(folder):
    """Seconds on the clock until Chromium has drawn each view, the best of three. Slowest last."""
    with Site(folder) as site, chromium() as browser:
        site.add_camera("camera-7")
        newest = site.get("/api/events", kind="motion", limit=1)["events"][0]["id"]
        page = browser.new_page(base_url=site.url)
        page.context.add_cookies([site.cookie])

        def draw(view):
            page.goto(view)
            return page.evaluate(DRAWN)

        views = [view.format(id=newest) for view in VIEWS]
        return sorted((min(draw(view) for _ in range(3)), view) for view in views)


def measure(code, *arguments, output=subprocess.DEVNULL):
    """Seconds of processor time, and peak MiB."""
    command = [sys.executable, "-c", MEASURED + code, *map(str, arguments)]
    ended = subprocess.run(command, check=True, stdout=output, stderr=subprocess.PIPE, text=True)
    seconds, kib = ended.stderr.split()[-2:]
    return float(seconds), int(kib) / 1024


def report_growth(what, rows, run):
    (start_up, _), (few, small), (many, large) = run(1), run(rows), run(10 * rows)
    row(f"{what}: time for {10 * rows:,} events", many, "s")
    row(f"{what}: time for 10x the events", (many - start_up) / (few - start_up), "x", at_most=13)
    row(f"{what}: memory for 10x the events", large / small, "x", at_most=1.1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--events", type=int, default=1_000_000)
    count = parser.parse_args().events
    with tempfile.TemporaryDirectory() as scratch, Mosquitto(Path(scratch, "replays")) as broker:
        data = Path(scratch, "data")
        first = fill_as_first_release(data, count)
        fill_as_first_release(Path(scratch, "tenth"), count // 10)
        (few, small), (many, large) = (
            measure(COMMAND, "events", "--data", Path(scratch, name)) for name in ("tenth", "data")
        )
        row(f"Migration of {count:,} events, processor time", many, "s")
        row("Migration: time for 10x the events", many / few, "x", at_most=13)
        row("Migration: memory for 10x the events", large / small, "x", at_most=1.1)
        (few, small), (many, large) = (
            measure(COMMAND, "backup", Path(scratch, f"{name} copy"), "--data", Path(scratch, name))
            for name in ("tenth", "data")
        )
        shutil.rmtree(Path(scratch, "data copy"))
        row(f"Backup of {count:,} events, processor time", many, "s")
        row("Backup: time for 10x the events", many / few, "x", at_most=13)
        row("Backup: memory for 10x the events", large / small, "x", at_most=1.1)
        with Store(data) as store:
            print(f"{count:,} events in {store.used_bytes() / 1e6:,.0f} MB")
            times = time_pages(store, [None, f"{first + count * SPACING / 2}_0"])
            search = time_search(store, first + (count - SEARCHED) * SPACING)
        row(f"Search by place in {min(count, SEARCHED):,} events", search, "s", at_most=1)
        print(f"The slowest of {len(times)} pages: {times[-1][1]}")
        row(f"A page of {count:,} events, median filter", times[len(times) // 2][0], "ms", at_most=50)
        row(f"A page of {count:,} events, slowest filter", times[-1][0], "ms", at_most=50)
        views = time_views(Path(scratch))
        print(", ".join(f"{view} {taken:.2f} s" for taken, view in views))
        row(f"A dashboard view of {count:,} events, median", views[len(views) // 2][0], "s")
        row(f"A dashboard view of {count:,} events, slowest", views[-1][0], "s")
        listing = min(measure(COMMAND, "events", "--data", data)[0] for _ in range(3))
        row(f"`events` with {count:,} stored, processor time", listing, "s", at_most=0.4)

        def newest(*command):
            def run(rows):
                since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(first + (count - rows) * SPACING))
                return measure(COMMAND, *command, "--data", data, "--kind", "all", "--since", since)

            return run

        def delete_oldest(rows):
            nonlocal first
            first += rows * SPACING
            return measure(RETENTION, data, first)

        report_growth("export as CSV", count // 50, newest("export"))
        report_growth("export as MP4", 8, newest("export", Path(scratch, "events.mp4"), "--overwrite"))
        report_growth("replay", count // 2500, newest("replay", "--broker", broker.url, "--speed", "max"))
        report_growth("retention", count // 200, delete_oldest)


if __name__ == "__main__":
    main()
