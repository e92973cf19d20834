"""A real camera, Mosquitto and recorder under overlapping faults. Exits with 1 unless every event is recorded once.

python -m benchmarks.chaos [--form short|each|full] [--seed N]

The seed fixes the faults and their order. Where they strike is up to the scheduler.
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

from benchmarks.chaos_rig import disks, faults
from benchmarks.chaos_rig.audit import audit
from benchmarks.chaos_rig.world import World
from benchmarks.rows import row

FULL_EVENTS, FULL_FAULTS = 1000, 100
SHORT = (
    (faults.recorder_killed_in_mid_write, faults.broker_loses_its_data, faults.camera_killed_in_mid_event),
    (faults.clock_at_1970, faults.host_disk_refuses_writes, faults.broker_frozen),
    (faults.broker_killed, faults.power_cut_loses_the_tail),
    (faults.card_refuses_writes,),
    (faults.journal_deleted,),
)


def every_fault(chance, own_disks):
    """Rounds of faults that strike together, with each fault at least once."""

    def shuffled(*kinds):
        possible = [fault for kind in kinds for fault in kind if own_disks or fault not in faults.NEED_OWN_DISKS]
        return chance.sample(possible, len(possible))

    rounds = [(fault,) for fault in shuffled(faults.ALONE, faults.DESTRUCTIVE)]
    cameras = shuffled(faults.SICK_CAMERA, faults.DYING_CAMERA)
    for camera, recorder, broker in zip_longest(cameras, shuffled(faults.RECORDER), shuffled(*[faults.BROKER] * 2)):
        together = (recorder, broker, camera) if camera in faults.DYING_CAMERA else (camera, recorder, broker)
        rounds.append(tuple(filter(None, together)))
    return chance.sample(rounds, len(rounds))


def strike(world, together):
    print(f"{len(world.ledger.events):5} events: {', '.join(fault.__name__ for fault in together)}", flush=True)
    with ExitStack() as struck:
        for fault in together:
            struck.enter_context(fault(world))
        world.let_events_pass()
    world.hear("event")
    return Counter(fault.__name__ for fault in together)


def torment(world, form, own_disks):
    """Faults that must cost nothing: records are destroyed only once the recorder has them."""
    planning = random.Random(world.random.random())
    world.camera.start()
    struck = strike(world, (faults.recorder_first_started_late,))
    while True:
        for together in SHORT if form == "short" else every_fault(planning, own_disks):
            if together[0] in faults.DESTRUCTIVE:
                world.settle()
            struck += strike(world, together)
        if form != "full" or (struck.total() >= FULL_FAULTS and len(world.ledger.events) >= FULL_EVENTS):
            return struck


def destroy_the_only_copy(world, form):
    """Faults that must cost records, each of which must then be reported."""
    world.recorder.stop()
    world.arm()
    destructive = (faults.journal_corrupt, faults.journal_full, faults.journal_deleted)
    for fault in destructive if form == "full" else destructive[:1]:
        world.let_events_pass(5)
        world.disarm()
        strike(world, (fault,))
        world.start_recorder()
        world.settle()
        world.recorder.stop()
        world.arm()
    world.start_recorder()


def final_audit(world):
    with suppress(TimeoutError):  # the audit then says what is wrong
        world.settle()
        world.wait(lambda: not audit(world).left_open, "events to be closed", timeout=20)
    found = audit(world)
    for name in ("missing", "doubled", "left_open", "misfiled"):
        for each in getattr(found, name)[:10]:
            print(f"{name}: {each}")
    return found


def run(world, form, own_disks):
    struck = torment(world, form, own_disks)
    first = final_audit(world)
    destroy_the_only_copy(world, form)
    second = final_audit(world)

    print(f"Faults: {dict(struck)}\nRecorded: {dict(first.recorded)}")
    print(f"Records that a kill or a power cut kept out of the journal: {first.cut_off}")
    row("chaos: faults", struck.total(), at_least=FULL_FAULTS if form == "full" else None)
    row("chaos: events recorded", first.recorded["event"], at_least=FULL_EVENTS if form == "full" else None)
    row("chaos: slowest exit after SIGTERM", world.slowest_exit, "s", at_most=3)
    row("chaos: only copies destroyed on purpose, and reported", second.reported, at_least=1)
    failures = {
        "lost": len(first.missing) + first.reported,
        "doubled": len(first.doubled + second.doubled),
        "left open": len(first.left_open + second.left_open),
        "filed at the wrong time": len(second.misfiled),
        "destroyed and not reported": len(second.missing),
        "tracebacks logged": sum(each.log.read_text().count("Traceback") for each in (world.camera, world.recorder)),
    }
    for what, count in failures.items():
        row(f"chaos: {what}", count, at_most=0)
    return second.reported and not any(failures.values())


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
        with World(folder, random.Random(options.seed), own_disks=own_disks) as world:
            passed = run(world, options.form, own_disks)
    print(f"{'Passed' if passed else 'FAILED'} in {time.monotonic() - began:.0f} s")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
