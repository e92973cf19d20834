"""A real camera, Mosquitto and recorder under overlapping faults. Exits with 1 unless every event is recorded once.

python -m benchmarks.chaos [--form short|each|full] [--seed N]

The seed fixes the faults and their order. Their timing is up to the scheduler.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import zip_longest
from pathlib import Path

from benchmarks.chaos_rig import disks, faults, incidents
from benchmarks.chaos_rig.audit import audit
from benchmarks.chaos_rig.testbed import Testbed
from benchmarks.rows import row

FULL_EVENTS, FULL_FAULTS = 1000, 100
MAX_UNSENT, MAX_OFFLINE = 3, 30  # seconds
SHORT = (
    (faults.recorder_killed_in_mid_write, faults.broker_loses_its_data, faults.camera_killed_in_mid_event),
    (faults.clock_at_1970, faults.host_disk_refuses_writes, faults.broker_frozen),
    (faults.broker_killed, faults.power_cut_loses_the_tail),
    (
        faults.card_refuses_writes,
        incidents.host_clock_35_days_behind,
        incidents.events_deleted_while_the_broker_is_away,
    ),
    (incidents.camera_renamed,),
    (faults.journal_deleted,),
)


def every_fault(rng, own_disks):
    """Rounds of simultaneous faults, with each fault at least once."""

    def shuffled(*kinds):
        possible = [fault for kind in kinds for fault in kind if own_disks or fault not in faults.NEED_OWN_DISKS]
        return rng.sample(possible, len(possible))

    rounds = [(fault,) for fault in shuffled(faults.ALONE, faults.DESTRUCTIVE, incidents.ALL)]
    cameras = shuffled(faults.CAMERA_DEGRADED, faults.CAMERA_STOPPED)
    for camera, recorder, broker in zip_longest(cameras, shuffled(faults.RECORDER), shuffled(*[faults.BROKER] * 2)):
        together = (recorder, broker, camera) if camera in faults.CAMERA_STOPPED else (camera, recorder, broker)
        rounds.append(tuple(filter(None, together)))
    return rng.sample(rounds, len(rounds))


def inject(testbed, together):
    print(f"{len(testbed.ground_truth.events):5} events: {', '.join(fault.__name__ for fault in together)}", flush=True)
    with ExitStack() as active:
        for fault in together:
            active.enter_context(fault(testbed))
        testbed.let_events_pass()
    testbed.wait_for_message("event")
    return Counter(fault.__name__ for fault in together)


def inject_recoverable_faults(testbed, form, own_disks):
    """Faults that must cost nothing: records are destroyed only once the recorder has them."""
    planning = random.Random(testbed.random.random())
    testbed.camera.start()
    injected = inject(testbed, (faults.recorder_first_started_late,))
    while True:
        for together in SHORT if form == "short" else every_fault(planning, own_disks):
            if together[0] in faults.DESTRUCTIVE:
                testbed.settle()
            injected += inject(testbed, together)
        if form != "full" or (injected.total() >= FULL_FAULTS and len(testbed.ground_truth.events) >= FULL_EVENTS):
            return injected


def destroy_the_only_copy(testbed, form):
    """Faults that must cost records, each of which must then be reported."""
    testbed.recorder.stop()
    testbed.arm()
    destructive = (faults.journal_corrupt, faults.journal_full, faults.journal_deleted)
    for fault in destructive if form == "full" else destructive[:1]:
        testbed.let_events_pass(5)
        testbed.disarm()
        inject(testbed, (fault,))
        testbed.start_recorder()
        testbed.settle()
        testbed.recorder.stop()
        testbed.arm()
    testbed.start_recorder()


def final_audit(testbed):
    with suppress(TimeoutError):  # the audit then says what is wrong
        testbed.settle()
        testbed.wait(lambda: _is_at_rest(audit(testbed)), "events to be closed, redated and erased", timeout=20)
    found = audit(testbed)
    for name in ("missing", "doubled", "left_open", "misfiled", "not_erased"):
        for each in getattr(found, name)[:10]:
            print(f"{name}: {each}")
    return found


def _is_at_rest(found):
    return not (found.left_open or found.misfiled or found.not_erased)


def run(testbed, form, own_disks):
    injected = inject_recoverable_faults(testbed, form, own_disks)
    first = final_audit(testbed)
    destroy_the_only_copy(testbed, form)
    second = final_audit(testbed)

    print(f"Faults: {dict(injected)}\nRecorded: {dict(first.recorded)}")
    print(f"Records that a kill or a power cut kept out of the journal: {first.cut_off}")
    row("chaos: faults", injected.total(), at_least=FULL_FAULTS if form == "full" else None)
    row("chaos: events recorded", first.recorded["event"], at_least=FULL_EVENTS if form == "full" else None)
    row("chaos: slowest exit after SIGTERM", testbed.slowest_exit, "s", at_most=3)
    if form != "short":
        row("chaos: video that a stolen camera had not sent", testbed.longest_unsent, "s", at_most=MAX_UNSENT)
        row("chaos: power cut to `offline`, with no will", testbed.slowest_offline, "s", at_most=MAX_OFFLINE)
    row("chaos: only copies destroyed on purpose, and reported", second.reported, at_least=1)
    failures = {
        "lost": len(first.missing) + first.reported,
        "doubled": len(first.doubled + second.doubled),
        "left open": len(first.left_open + second.left_open),
        "filed at the wrong time": len(second.misfiled),
        "deleted and still on the card": len(first.not_erased),
        "destroyed and not reported": len(second.missing),
        "tracebacks logged": sum(
            each.log.read_text().count("Traceback") for each in (testbed.camera, testbed.recorder)
        ),
    }
    for what, count in failures.items():
        row(f"chaos: {what}", count, at_most=0)
    prompt = testbed.longest_unsent <= MAX_UNSENT and testbed.slowest_offline <= MAX_OFFLINE
    return prompt and second.reported and not any(failures.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--form", choices=("short", "each", "full"), default="short", help="each: every fault once")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave the logs there")
    options = parser.parse_args()
    own_disks = options.form != "short" and disks.get_own_mounts()
    if options.form != "short" and not own_disks:
        print("This system gives no mount namespace, so disks only refuse writes: none is filled or made read-only.")
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch, "chaos")).absolute()
        folder.mkdir()
        with Testbed(folder, random.Random(options.seed), own_disks=own_disks) as testbed:
            passed = run(testbed, options.form, own_disks)
    print(f"{'Passed' if passed else 'FAILED'} in {time.monotonic() - began:.0f} s")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
