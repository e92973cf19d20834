"""A camera, a Mosquitto and a recorder, each a real process, and ways to wait on them."""

import json
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from operator import itemgetter
from pathlib import Path
from secrets import token_hex

from benchmarks.chaos_rig import disks
from benchmarks.chaos_rig.ground_truth import GroundTruth
from stillwatch.protocol.wire import LANES
from stillwatch_edge.journal.segment import Segment
from tests.rigs.mosquitto import Mosquitto
from tests.rigs.processes import Process, free_port
from tests.rigs.subscriber import Subscriber
from tests.rigs.visits import write_visits
from tests.rigs.waiting import TIMEOUT, wait_until

TOPICS = "stillwatch/porch"
SPEED = 30  # five events a second


class Program:
    """Its output goes through pipes to files, so that no fault of its own disk silences it."""

    def __init__(self, name, folder, *command):
        self.name, self.process, self._log_start = name, None, 0
        self.out, self.log = folder / f"{name}.out", folder / f"{name}.log"
        self.out.touch()
        self.log.touch()
        self._command = ("bash", "-c", f'exec "$@" > >(cat >> "{self.out}") 2> >(cat >> "{self.log}")', "-", *command)

    def start(self):
        self._log_start = self.log.stat().st_size
        self.process = Process(*self._command, cwd=Path(__file__).parents[2])

    @property
    def log_of_this_run(self):
        return self.log.read_bytes()[self._log_start :].decode()

    def kill(self):
        if self.process:
            self.process.__exit__()
            self.process = None

    def stop(self):
        """Returns the seconds that SIGTERM took."""
        began = time.monotonic()
        assert self.process.stop() == 0, self.log.read_text()[-2000:]
        self.kill()
        return time.monotonic() - began

    @contextmanager
    def frozen(self):
        self.process.signal(signal.SIGSTOP)
        yield
        if self.process:
            self.process.signal(signal.SIGCONT)

    def check(self):
        assert not self.process or self.process.running, f"the {self.name} died:\n{self.log.read_text()[-2000:]}"


class Testbed(ExitStack):
    def __init__(self, folder, random, *, own_disks):
        super().__init__()
        self.folder, self.random = folder, random
        self.card, self.data = folder / "card", folder / "data"
        self.journal = self.card / "journal"
        for disk in (self.card, self.data):
            disk.mkdir()
            if own_disks:
                self.enter_context(disks.mounted(disk))
        self.saved_by_broker = folder / "broker/mosquitto.db"
        saving = f"persistence true\npersistence_location {folder}/broker/\nautosave_interval 1"
        self.broker = self.enter_context(Mosquitto(folder / "broker", config=f"{saving}\nmax_packet_size 131072"))
        heard = [(f"{TOPICS}/{leaf}", 1) for leaf in ("status", "event", "command", "reply", "availability")]
        self.listener = self.enter_context(Subscriber(self.broker, heard))
        traced_camera = (sys.executable, "-m", "benchmarks.chaos_rig.traced_camera", folder)
        self.camera = Program("camera", folder, *traced_camera, "run", "--config", folder / "edge.yaml")
        serve = ("serve", "--data", self.data, "--broker", self.broker.url, "--listen", f"127.0.0.1:{free_port()}")
        clocked_host = (sys.executable, "-m", "benchmarks.chaos_rig.clocked_host", folder)
        self.recorder = Program("recorder", folder, *clocked_host, *serve)
        self.callback(self.camera.kill)
        self.callback(self.recorder.kill)
        self.ground_truth = GroundTruth(self.camera.out)
        self.slowest_exit = self.slowest_offline = self.longest_unsent = 0.0
        write_visits(folder / "visits.mp4", visits=10)
        self.configure()
        self.set_clock(0)
        self.set_clock(0, "host-clock")
        self.reboot()

    def configure(self, **settings):
        """For the camera's next start."""
        usual = {"name": "porch", "broker": self.broker.url, "state": "card", "source": "visits.mp4", "loop": True}
        (self.folder / "edge.yaml").write_text(json.dumps(usual | {"speed": SPEED, "quiet_time": 1} | settings))

    def set_clock(self, error, which="clock"):
        (draft := self.folder / "clock.new").write_text(str(error))
        draft.replace(self.folder / which)

    def reboot(self):
        (self.folder / "boot").write_text(token_hex(6))

    def wait(self, condition, what, timeout=2 * TIMEOUT):
        def holds():
            self.camera.check()
            self.recorder.check()
            return condition()

        return wait_until(holds, what, timeout)

    def let_events_pass(self, count=None, meanwhile=lambda: None):
        enough = len(self.ground_truth.events) + (count or self.random.randint(2, 6))
        self.wait(lambda: meanwhile() or len(self.ground_truth.events) >= enough, "more events")

    def wait_for_message(self, leaf, fits=lambda message: True):
        """Wait for a new message."""
        topic, old = f"{TOPICS}/{leaf}", len(self.listener.received)

        def heard():
            new = (each for each in self.listener.received[old:] if each.topic == topic and not each.retained)
            return next(filter(fits, new), None)

        return self.wait(heard, lambda: f"a match on {leaf}, last {self.listener.latest(topic)}")

    def wait_for_trouble(self, words):
        """The camera must show it, and go on publishing."""
        self.wait_for_message("status", lambda status: any(words in trouble for trouble in status.json["troubles"]))
        self.wait_for_message("event")

    def start_recorder(self):
        starts = self.recorder.out.read_text().count("Dashboard:")
        self.recorder.start()
        self.wait(lambda: self.recorder.out.read_text().count("Dashboard:") > starts, "the recorder to start")

    def stop_camera(self):
        self.slowest_exit = max(self.slowest_exit, self.camera.stop())

    def restart_camera(self, **settings):
        self.stop_camera()
        self.configure(**settings)
        self.camera.start()

    def kill_camera(self, damage=lambda: None):
        """In mid-event."""
        self.let_events_pass(1)
        time.sleep(self.random.uniform(0, 3 / SPEED))
        self.cut_power(damage)

    def cut_power(self, damage=lambda: None):
        """Kill the camera now, and note in the ground truth how far its journal got."""
        self.camera.kill()
        damage()
        epoch = self.ground_truth.records[-1]["epoch"]
        for lane in LANES:
            segments = [Segment(path, 0, epoch, 0, 0) for path in self.journal.glob(f"{lane}/*-{epoch}-*")]
            self.ground_truth.cut_off(
                epoch, lane, max((number for each in segments for number, _ in each.read()), default=0)
            )

    def disarm(self):
        """Return once the camera has made its last record."""
        self.wait_for_message("event")
        assert self.listener.ask("porch", "disarm")["ok"]
        self.wait(lambda: self.ground_truth.is_complete(self.ground_truth.events[-1]), "the last clip")

    def arm(self):
        assert self.listener.ask("porch", "arm")["ok"]

    def settle(self):
        """Disarm, and wait until the recorder says that it lacks nothing."""

        def is_confirmed():
            time.sleep(0.2)  # this is slow to work out, and the recorder needs the processor
            commands = (each.json for each in self.listener.on(f"{TOPICS}/command"))
            spans = [span for command in commands if command["command"] == "recorded" for span in command["held"]]
            return not made - _furthest(spans)

        self.disarm()
        made = self.ground_truth.lasts()
        self.wait(is_confirmed, "the recorder to catch up")


def _furthest(spans):
    return Counter({(span["epoch"], span["lane"]): span["last"] for span in sorted(spans, key=itemgetter("last"))})
