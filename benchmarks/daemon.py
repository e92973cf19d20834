"""The daemon against a real Mosquitto: time to be ready, processor time, delay to a subscriber, and memory.

python -m benchmarks.daemon [--frames 1000000] [ready] [processor] [delay] [memory]
"""

import argparse
import json
import re
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.rows import row
from tests.rigs.mosquitto import Mosquitto
from tests.rigs.processes import Process, program
from tests.rigs.subscriber import Subscriber
from tests.rigs.visits import write_visits
from tests.rigs.waiting import TIMEOUT, wait_until


class Bench:
    def __init__(self, folder, broker):
        self.folder, self.broker = folder, broker
        self.video = write_visits(folder / "visits.mp4", visits=5, width=320)

    def settings(self, name, **values):
        path = self.folder / f"{name}.yaml"
        path.write_text(json.dumps({"name": name, "broker": self.broker.url, "state": name, **values}))
        return path

    def command(self, name, env=None, **values):
        settings = self.settings(name, source=str(self.video), loop=True, **values)
        return Process(program("stillwatch-edge"), "run", "--config", settings, env=env)

    def probe(self, name, script, **values):
        """The report of `daemon_probe`."""
        with Process(sys.executable, "-m", "benchmarks.daemon_probe", self.settings(name, **values), script) as probe:
            assert probe.wait(10 * TIMEOUT) == 0, probe.output
            return json.loads(probe.stdout)


def ready(bench, _):
    """From the start of the process until it tells systemd that it has analysed a frame."""
    times = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(bench.folder / "notify"))
        systemd.settimeout(5 * TIMEOUT)
        for _ in range(4):  # the first may have to compile
            began = time.monotonic()
            with bench.command("ready", env={"NOTIFY_SOCKET": systemd.getsockname()}):
                while b"READY=1" not in systemd.recv(4096):
                    pass
                times.append(time.monotonic() - began)
    row("daemon ready, warm cache", statistics.median(times[1:]), "s", at_most=2)


def processor(bench, _):
    """All threads against the time inside `Detector.process`, in one run at 15 frames a second."""
    for scene, spent in bench.probe("processor", "processor", pictures=False).items():
        print(f"{scene}, microseconds a frame: " + ", ".join(f"{who} {cost:.0f}" for who, cost in spent.items()))
        ratio = (spent["process"] - spent["capture"]) / spent["detector"]
        row(f"daemon time / detector time, {scene}", ratio, "x", at_most=2)


def delay(bench, _):
    """From a frame's arrival until a subscriber has the event message or mask made of it, with clips on."""
    with Subscriber(bench.broker, "stillwatch/delay/#") as subscriber:
        taken = bench.probe("delay", "visits", quiet_time=1, speed=4)
        subscriber.wait_for("stillwatch/delay/availability", b"offline")
    delays = [
        1000 * (message.at - at)
        for leaf in ("event", "mask")
        for message, at in zip(subscriber.on(f"stillwatch/delay/{leaf}"), taken[leaf], strict=True)
    ]
    print(f"{len(delays)} messages: median {statistics.median(delays):.1f} ms, slowest {max(delays):.1f} ms")
    row("frame to subscriber, 99th percentile", statistics.quantiles(delays, n=100)[-1], "ms", at_most=20)


def memory(bench, frames):
    """The real command with masks only, as fast as it can go, with an event every six seconds of footage."""
    topic, samples = "stillwatch/memory/status", {}
    with (
        Subscriber(bench.broker, topic) as subscriber,
        bench.command("memory", pictures=False, quiet_time=1, speed=10_000) as daemon,
    ):
        while max(samples, default=0) < frames:
            status = wait_until(lambda: subscriber.received, lambda: daemon.output).pop(0).json
            samples[status["frames"]] = status["memory"] / 2**20
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())[1]) / 2**10
    early = statistics.median(size for count, size in samples.items() if 0.1 * frames < count < 0.4 * frames)
    late = statistics.median(size for count, size in samples.items() if count > 0.7 * frames)
    row(f"daemon peak memory, masks only, {frames:,} frames", peak, "MiB", at_most=200)
    row("daemon memory growth, early to late in that run", late - early, "MiB", at_most=2)


def main():
    measurements = {each.__name__: each for each in (ready, processor, delay, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("only", nargs="*", help=f"any of: {', '.join(measurements)}")
    parser.add_argument("--frames", type=int, default=25_000, help="for memory")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Mosquitto(Path(folder, "broker")) as broker:
        bench = Bench(Path(folder), broker)
        for name in options.only or measurements:
            measurements[name](bench, options.frames)


if __name__ == "__main__":
    main()
