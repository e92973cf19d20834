"""Many cameras at once: does `stillwatch serve` record all that they send, and how far behind is it?

    python -m benchmarks.load [--cameras 200] [--rate 1010] [--seconds 30]

Each camera has its own connection to a Mosquitto with its default queue; beyond 200, they share connections. The rate
counts only what the recorder subscribes to: event records with their tracks, masks, 50 kB snapshots and statuses. The
cameras, the broker and the host share this machine.
"""

import argparse
import statistics
import tempfile
import threading
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.rows import row
from stillwatch.protocol.records import SnapshotHeader
from stillwatch.protocol.topics import Subtopic
from stillwatch_host.store import Store
from tests.host.cameras import SNAPSHOT, Camera
from tests.rigs.mosquitto import Mosquitto
from tests.rigs.processes import Process, program
from tests.rigs.waiting import wait_until

EVENT_SECONDS = 10
LARGE_SNAPSHOT = SNAPSHOT.ljust(50_000, b"\0")
STATUS_SECONDS = 5
MAX_CONNECTIONS = 200  # each takes three file descriptors, and paho cannot wait on one above 1,023


class BusyCamera(Camera):
    """Its events are made beforehand, so that making them takes no processor from the host."""

    def share(self, mqtt):
        self.mqtt = mqtt
        mqtt.subscribe(self.topics[Subtopic.COMMAND], self._obey)
        mqtt.on_connect(self._greet)

    def prepare(self, messages):
        self.ids, self._script = [], deque()
        while len(self._script) < messages:
            id, records = self.event(seconds=EVENT_SECONDS)
            records.insert(1, self.add(SnapshotHeader, time.time(), LARGE_SNAPSHOT, event=id, offset=0, role="start"))
            self._script += [(id, record.header) for record in records]
            self.ids.append(id)
        self.last = {}

    def step(self):
        """Send one message. Returns the id of the event that it ends, if it does."""
        id, header = self._script.popleft()
        stream, ends = (header.epoch, header.lane), header.kind == "event" and header.event.phase == "end"
        self.last[stream], self.open_event = header.number, None if ends else id
        self.publish(Subtopic.RECORD, self.held[stream][header.number])
        return id if ends else None

    @property
    def is_recorded(self):
        return self.status().held in self.confirmed

    @property
    def finished(self):
        return not self._script


class Statuses:
    """Every camera sends one each `STATUS_SECONDS`, busy or not, and they take turns."""

    def __init__(self, cameras):
        self.sent, self._cameras, self._began = 0, cameras, time.monotonic()

    def send_due(self):
        due = int((time.monotonic() - self._began) * len(self._cameras) / STATUS_SECONDS)
        for turn in range(self.sent, due):
            self._cameras[turn % len(self._cameras)].report()
        self.sent = due


class Stopwatch(threading.Thread):
    """Times how long the end of one event after another takes to reach the database."""

    def __init__(self, store):
        super().__init__(daemon=True)
        self.latest, self.delays, self._store = deque(maxlen=1), [], store

    def run(self):
        while True:
            wait_until(lambda: self.latest, timeout=float("inf"))
            id, sent = self.latest.pop()
            if id is None:
                return
            while not ((event := self._store.events.get(id)) and event.ending):
                time.sleep(0.02)
            self.delays.append(time.monotonic() - sent)


def send(cameras, rate, statuses, stopwatch):
    """Cameras start one after another, as their events would. Returns how many messages went, in how many seconds."""
    began, sent = time.monotonic(), 0
    while busy := [camera for camera in cameras if not camera.finished]:
        for camera in busy[: 1 + sent // 4]:
            time.sleep(max(began + (sent + statuses.sent) / rate - time.monotonic(), 0))
            statuses.send_due()
            if ended := camera.step():
                stopwatch.latest.append((ended, time.monotonic()))
            sent += 1
    return sent + statuses.sent, time.monotonic() - began


def count_whole(store):
    return sum(
        event.ending == "quiet"
        and event.has_snapshot
        and len(store.pictures.masks(event)) == EVENT_SECONDS
        and store.tracks.of(event).complete
        for event in store.events.each()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cameras", type=int, default=200)
    parser.add_argument("--rate", type=int, default=1010, help="messages a second")
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Mosquitto(folder / "broker"))
        flags = "--data", folder / "data", "--broker", broker.url, "--listen", "0"
        serve = stack.enter_context(Process(program("stillwatch"), "serve", *flags))
        cameras = [BusyCamera(broker.url, f"camera-{number}") for number in range(options.cameras)]
        for number, camera in enumerate(cameras):
            camera.prepare(options.rate * options.seconds // options.cameras)
            if number >= MAX_CONNECTIONS:
                camera.share(cameras[number % MAX_CONNECTIONS].mqtt)
        serve.wait_for_output("Dashboard:")
        for camera in cameras[:MAX_CONNECTIONS]:
            stack.enter_context(camera)
        store, host = stack.enter_context(Store(folder / "data")), psutil.Process(serve.pid)
        (stopwatch := Stopwatch(store)).start()

        used = sum(host.cpu_times()[:2])
        statuses = Statuses(cameras)
        sent, seconds = send(cameras, options.rate, statuses, stopwatch)
        wait_until(lambda: statuses.send_due() or all(camera.is_recorded for camera in cameras), "the recorder", 300)
        used = sum(host.cpu_times()[:2]) - used
        stopwatch.latest.append((None, 0))
        stopwatch.join()

        made, what = sum(len(camera.ids) for camera in cameras), f"{options.cameras} cameras"
        print(f"{sent:,} messages and {made:,} events in {seconds:.1f} s")
        row(f"{what}: messages a second", sent / seconds, at_least=1000)
        row(f"{what}: events lost, doubled or incomplete", abs(made - count_whole(store)), at_most=0)
        row(f"{what}: wrongly reported offline", serve.output.count(" is offline"), at_most=0)
        row(f"{what}: requests to send again", sum(len(camera.asked) for camera in cameras))
        row(f"{what}: sent to stored, median", 1000 * statistics.median(stopwatch.delays), "ms")
        row(f"{what}: sent to stored, worst", 1000 * max(stopwatch.delays), "ms")
        row(f"{what}: serve's share of one core", 100 * used / seconds, "%")
        row(f"{what}: serve's processor time for a message", 1000 * used / sent, "ms")
        row(f"{what}: serve's memory", host.memory_info().rss / 2**20, "MiB")


if __name__ == "__main__":
    main()
