"""The faults. Each is a context manager: the fault begins on entry and is mended on exit."""

import re
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing, contextmanager

from benchmarks.chaos_rig import disks

HOUR = 3600


@contextmanager
def broker_killed(world):
    """It comes back with what it last saved, which is out of date."""
    world.broker.stop()
    yield
    world.broker.start()


@contextmanager
def broker_loses_its_data(world):
    with broker_killed(world):
        world.saved_by_broker.unlink(missing_ok=True)
        yield


@contextmanager
def broker_frozen(world):
    world.broker.freeze()
    yield
    world.broker.thaw()


@contextmanager
def broker_frozen_until_given_up(world):
    losses = world.camera.log.read_text().count("lost the broker")
    with broker_frozen(world):
        world.wait(lambda: world.camera.log.read_text().count("lost the broker") > losses, "the camera to hang up")
        yield


@contextmanager
def broker_absent_at_start(world):
    with broker_killed(world):
        world.stop_camera()
        world.recorder.stop()
        world.camera.start()
        world.start_recorder()
        yield


@contextmanager
def recorder_first_started_late(world):
    yield
    world.start_recorder()


@contextmanager
def recorder_killed_in_mid_write(world):
    def caught_writing():
        world.recorder.process.signal(signal.SIGSTOP)
        with closing(sqlite3.connect(world.data / "stillwatch.db", timeout=0)) as database:
            try:
                database.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True
        world.recorder.process.signal(signal.SIGCONT)
        return False

    world.wait(caught_writing, "the recorder to write")
    world.recorder.kill()
    yield
    world.start_recorder()


@contextmanager
def recorder_away_for_over_1000_messages(world):
    world.recorder.stop()
    _let_records_pass(world, 1100)
    yield
    world.start_recorder()


@contextmanager
def recorder_frozen_for_over_1000_messages(world):
    world.recorder.process.signal(signal.SIGSTOP)
    _let_records_pass(world, 1100)
    yield
    world.recorder.process.signal(signal.SIGCONT)


@contextmanager
def host_disk_refuses_writes(world):
    with _writes_refused(world.recorder):
        _wait_for_a_complaint(world)
        yield


@contextmanager
def host_disk_full(world):
    disks.take_free_space(world.data)
    _wait_for_a_complaint(world)
    yield
    disks.give_space(world.data)


@contextmanager
def host_disk_read_only(world):
    """The kernel makes a disk read-only only while no file on it is open for writing."""
    world.recorder.stop()
    disks.set_writable(world.data, False)
    world.recorder.start()
    refused, world.recorder.process = world.recorder.process, None  # it may rightly exit
    with refused:
        _wait_for_a_complaint(world)
        yield
    disks.set_writable(world.data, True)
    world.start_recorder()


@contextmanager
def camera_killed_in_mid_event(world):
    world.kill_camera()
    world.camera.start()
    yield


@contextmanager
def camera_terminated(world):
    world.stop_camera()
    world.camera.start()
    yield


@contextmanager
def power_cut_loses_the_tail(world):
    def tear():
        for path in world.journal.glob("events/*.open"):
            content = path.read_bytes()
            kept = max(0, len(content) - world.random.randint(1, 5000))
            path.write_bytes(content[:kept].ljust(world.random.choice((kept, len(content))), b"\0"))

    world.kill_camera(tear)
    world.reboot()
    world.camera.start()
    yield


@contextmanager
def clock_at_1970(world):
    world.stop_camera()
    world.reboot()
    world.set_clock(error := 30 - time.time())
    world.camera.start()
    with _clock_wrong_by(world, error):
        yield


def clock_jumps_ahead(world):
    return _clock_wrong_by(world, world.random.choice((1, 24, 24 * 365)) * HOUR)


def clock_jumps_back(world):
    return _clock_wrong_by(world, -world.random.choice((1, 24, 24 * 365)) * HOUR)


@contextmanager
def card_refuses_writes(world):
    with _writes_refused(world.camera):
        world.hear_of_trouble("cannot write the journal")
        yield
    _wait_for_the_card(world)


@contextmanager
def card_read_only(world):
    world.stop_camera()
    disks.set_writable(world.card, False)
    world.camera.start()
    world.hear_of_trouble("Read-only file system")
    yield
    disks.set_writable(world.card, True)
    _wait_for_the_card(world)


@contextmanager
def card_full(world):
    """The camera gives up old pictures to make room, and that room is taken too."""
    disks.take_free_space(world.card)
    world.arm()
    world.let_events_pass(meanwhile=lambda: disks.take_free_space(world.card))
    world.hear_of_trouble("full")
    yield
    disks.give_space(world.card)
    _wait_for_the_card(world)


@contextmanager
def journal_full(world):
    world.stop_camera()
    world.configure(journal={"events": "400 kB", "snapshots": "400 kB", "clips": "1 MB"})
    world.camera.start()
    epoch = world.hear("status", lambda status: status.json["health"] == "ok").json["epoch"]
    world.arm()
    world.hear("status", lambda s: any(span["first"] > 1 and span["epoch"] == epoch for span in s.json["held"]))
    yield
    world.stop_camera()
    world.configure()
    world.camera.start()


@contextmanager
def journal_corrupt(world):
    for path in sorted(world.journal.glob("*/*")):
        with path.open("r+b") as file:
            for _ in range(path.stat().st_size // 5000):
                file.seek(world.random.randrange(path.stat().st_size - 100))
                file.write(world.random.randbytes(100))
    world.stop_camera()
    world.camera.start()
    world.hear("status", lambda status: status.json["health"] == "ok")
    world.arm()
    yield


@contextmanager
def journal_deleted(world):
    shutil.rmtree(world.journal)
    world.arm()
    world.hear_of_trouble("was deleted")
    yield


def _let_records_pass(world, count):
    enough = len(world.ledger.records) + count
    world.wait(lambda: len(world.ledger.records) > enough, "more records")


def _wait_for_the_card(world):
    world.hear("status", lambda status: not any(each.startswith("cannot") for each in status.json["troubles"]))


@contextmanager
def _clock_wrong_by(world, error):
    world.set_clock(error)
    world.let_events_pass()
    yield
    world.set_clock(0)
    world.let_events_pass(2)


@contextmanager
def _writes_refused(program):
    """A limit of zero on the size of files, which needs no privilege."""
    limits = resource.prlimit(program.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(program.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    yield
    resource.prlimit(program.process.pid, resource.RLIMIT_FSIZE, limits)


def _wait_for_a_complaint(world):
    """The recorder must log that it cannot write, and not have recovered since."""

    def complains():
        recent = re.split("Recording again|Connected to", world.recorder.log.read_text())[-1]
        return re.search("cannot (write|use|read)|Read-only", recent)

    world.wait(complains, "the recorder to complain")


# These overlap. They begin in this order, so that a symptom can be heard before the broker goes, and a camera dies
# while its records have nowhere else to go.
SICK_CAMERA = (clock_at_1970, clock_jumps_ahead, clock_jumps_back, card_refuses_writes, card_read_only)
RECORDER = (
    recorder_killed_in_mid_write,
    recorder_away_for_over_1000_messages,
    recorder_frozen_for_over_1000_messages,
    host_disk_refuses_writes,
    host_disk_full,
    host_disk_read_only,
)
BROKER = (broker_killed, broker_loses_its_data, broker_frozen)
DYING_CAMERA = (camera_killed_in_mid_event, power_cut_loses_the_tail, camera_terminated)

ALONE = (broker_absent_at_start, broker_frozen_until_given_up)
DESTRUCTIVE = (journal_full, journal_corrupt, journal_deleted, card_full)
"""These destroy records. They begin with the camera disarmed, and arm it."""
NEED_OWN_DISKS = (card_full, card_read_only, host_disk_full, host_disk_read_only)
