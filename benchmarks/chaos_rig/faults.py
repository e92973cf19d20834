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
def broker_killed(testbed):
    """It comes back with what it last saved, which is out of date."""
    testbed.broker.stop()
    yield
    testbed.broker.start()


@contextmanager
def broker_loses_its_data(testbed):
    with broker_killed(testbed):
        testbed.saved_by_broker.unlink(missing_ok=True)
        yield


@contextmanager
def broker_frozen(testbed):
    testbed.broker.freeze()
    yield
    testbed.broker.thaw()


@contextmanager
def broker_frozen_until_given_up(testbed):
    losses = testbed.camera.log.read_text().count("lost the broker")
    with broker_frozen(testbed):
        testbed.wait(lambda: testbed.camera.log.read_text().count("lost the broker") > losses, "the camera to hang up")
        yield


@contextmanager
def broker_absent_at_start(testbed):
    with broker_killed(testbed):
        testbed.stop_camera()
        testbed.recorder.stop()
        testbed.camera.start()
        testbed.start_recorder()
        yield


@contextmanager
def recorder_first_started_late(testbed):
    yield
    testbed.start_recorder()


@contextmanager
def recorder_killed_in_mid_write(testbed):
    def caught_writing():
        testbed.recorder.process.signal(signal.SIGSTOP)
        with closing(sqlite3.connect(testbed.data / "stillwatch.db", timeout=0)) as database:
            try:
                database.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True
        testbed.recorder.process.signal(signal.SIGCONT)
        return False

    testbed.wait(caught_writing, "the recorder to write")
    testbed.recorder.kill()
    yield
    testbed.start_recorder()


@contextmanager
def recorder_away_for_over_1000_messages(testbed):
    testbed.recorder.stop()
    _let_records_pass(testbed, 1100)
    yield
    testbed.start_recorder()


@contextmanager
def recorder_frozen_for_over_1000_messages(testbed):
    testbed.recorder.process.signal(signal.SIGSTOP)
    _let_records_pass(testbed, 1100)
    yield
    testbed.recorder.process.signal(signal.SIGCONT)


@contextmanager
def host_disk_refuses_writes(testbed):
    with _writes_refused(testbed.recorder):
        _wait_for_write_error(testbed)
        yield


@contextmanager
def host_disk_full(testbed):
    disks.take_free_space(testbed.data)
    _wait_for_write_error(testbed)
    yield
    disks.give_space(testbed.data)


@contextmanager
def host_disk_read_only(testbed):
    """The kernel makes a disk read-only only while no file on it is open for writing."""
    testbed.recorder.stop()
    disks.set_writable(testbed.data, False)
    testbed.recorder.start()
    refused, testbed.recorder.process = testbed.recorder.process, None  # it may rightly exit
    with refused:
        _wait_for_write_error(testbed)
        yield
    disks.set_writable(testbed.data, True)
    testbed.start_recorder()


@contextmanager
def camera_killed_in_mid_event(testbed):
    testbed.kill_camera()
    testbed.camera.start()
    yield


@contextmanager
def camera_terminated(testbed):
    testbed.stop_camera()
    testbed.camera.start()
    yield


@contextmanager
def power_cut_loses_the_tail(testbed):
    def tear():
        for path in sorted([*testbed.journal.glob("events/*.open"), *testbed.journal.glob("clips/*.open")]):
            content = path.read_bytes()
            kept = max(0, len(content) - testbed.random.randint(1, 5000))
            path.write_bytes(content[:kept].ljust(testbed.random.choice((kept, len(content))), b"\0"))

    testbed.kill_camera(tear)
    testbed.reboot()
    testbed.camera.start()
    yield


@contextmanager
def clock_at_1970(testbed):
    testbed.stop_camera()
    testbed.reboot()
    testbed.set_clock(error := 30 - time.time())
    testbed.camera.start()
    with _clock_wrong_by(testbed, error):
        yield


def clock_jumps_ahead(testbed):
    return _clock_wrong_by(testbed, testbed.random.choice((1, 24, 24 * 365)) * HOUR)


def clock_jumps_back(testbed):
    return _clock_wrong_by(testbed, -testbed.random.choice((1, 24, 24 * 365)) * HOUR)


@contextmanager
def card_refuses_writes(testbed):
    with _writes_refused(testbed.camera):
        testbed.wait_for_trouble("cannot write the journal")
        yield
    _wait_for_the_card(testbed)


@contextmanager
def card_read_only(testbed):
    testbed.stop_camera()
    disks.set_writable(testbed.card, False)
    testbed.camera.start()
    testbed.wait_for_trouble("Read-only file system")
    yield
    disks.set_writable(testbed.card, True)
    _wait_for_the_card(testbed)


@contextmanager
def card_full(testbed):
    """The camera gives up old pictures to make room, and that room is taken too."""
    disks.take_free_space(testbed.card)
    testbed.arm()
    testbed.let_events_pass(meanwhile=lambda: disks.take_free_space(testbed.card))
    testbed.wait_for_trouble("full")
    yield
    disks.give_space(testbed.card)
    _wait_for_the_card(testbed)


@contextmanager
def journal_full(testbed):
    testbed.restart_camera(journal={"events": "400 kB", "snapshots": "400 kB", "clips": "1 MB"})
    epoch = testbed.wait_for_message("status", lambda status: status.json["health"] == "ok").json["epoch"]
    testbed.arm()
    testbed.wait_for_message(
        "status", lambda s: any(span["first"] > 1 and span["epoch"] == epoch for span in s.json["held"])
    )
    yield
    testbed.restart_camera()


@contextmanager
def journal_corrupt(testbed):
    for path in sorted(testbed.journal.glob("*/*")):
        with path.open("r+b") as file:
            for _ in range(path.stat().st_size // 5000):
                file.seek(testbed.random.randrange(path.stat().st_size - 100))
                file.write(testbed.random.randbytes(100))
    testbed.stop_camera()
    testbed.camera.start()
    testbed.wait_for_message("status", lambda status: status.json["health"] == "ok")
    testbed.arm()
    yield


@contextmanager
def journal_deleted(testbed):
    shutil.rmtree(testbed.journal)
    testbed.arm()
    testbed.wait_for_trouble("was deleted")
    yield


def _let_records_pass(testbed, count):
    enough = len(testbed.ground_truth.records) + count
    testbed.wait(lambda: len(testbed.ground_truth.records) > enough, "more records")


def _wait_for_the_card(testbed):
    testbed.wait_for_message(
        "status", lambda status: not any(each.startswith("cannot") for each in status.json["troubles"])
    )


@contextmanager
def _clock_wrong_by(testbed, error):
    testbed.set_clock(error)
    testbed.let_events_pass()
    yield
    testbed.set_clock(0)
    testbed.let_events_pass(2)


@contextmanager
def _writes_refused(program):
    """A limit of zero on the size of files, which needs no privilege."""
    limits = resource.prlimit(program.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(program.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    yield
    resource.prlimit(program.process.pid, resource.RLIMIT_FSIZE, limits)


def _wait_for_write_error(testbed):
    """The recorder must log that it cannot write, and not have recovered since."""

    def error_is_logged():
        recent = testbed.recorder.log_of_this_run.split("Recording again")[-1]
        return re.search("cannot (write|use|read)|Read-only", recent)

    testbed.wait(error_is_logged, "the recorder to complain")


# These overlap. They begin in this order, so that a symptom can be heard before the broker goes, and a camera dies
# while its records have nowhere else to go.
CAMERA_DEGRADED = (clock_at_1970, clock_jumps_ahead, clock_jumps_back, card_refuses_writes, card_read_only)
RECORDER = (
    recorder_killed_in_mid_write,
    recorder_away_for_over_1000_messages,
    recorder_frozen_for_over_1000_messages,
    host_disk_refuses_writes,
    host_disk_full,
    host_disk_read_only,
)
BROKER = (broker_killed, broker_loses_its_data, broker_frozen)
CAMERA_STOPPED = (camera_killed_in_mid_event, power_cut_loses_the_tail, camera_terminated)

ALONE = (broker_absent_at_start, broker_frozen_until_given_up)
DESTRUCTIVE = (journal_full, journal_corrupt, journal_deleted, card_full)
"""These destroy records. They begin with the camera disarmed, and arm it."""
NEED_OWN_DISKS = (card_full, card_read_only, host_disk_full, host_disk_read_only)
