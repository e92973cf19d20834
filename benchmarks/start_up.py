"""How long the commands take to start, by the clock, and how long a first run spends compiling.

    python -m benchmarks.start_up

Each figure but the first run is the best of three.
"""

import re
import tempfile
from pathlib import Path

from benchmarks.processes import STILLWATCH, timed
from benchmarks.rows import row
from benchmarks.store import fill
from stillwatch.simulation import Scene
from stillwatch.video import VideoWriter
from stillwatch_host.cli import COMMANDS

EDGE = STILLWATCH.with_name("stillwatch-edge")
RUNS = 3


def quickest(*command, **environment):
    return min(timed(*command, **environment).clock for _ in range(RUNS))


def imports_numba(command):
    return bool(re.search(r"\| +numba$", timed(*command, PYTHONPROFILEIMPORTTIME="1").stderr, re.MULTILINE))


def time_light_commands(data):
    fill(data, 1000)
    commands = {
        "`stillwatch --help`": (STILLWATCH, "--help"),
        "`stillwatch-edge --help`": (EDGE, "--help"),
        "`stillwatch events`, 1,000 stored": (STILLWATCH, "events", "--data", data),
    }
    for name, command in commands.items():
        row(name, quickest(*command), "s", at_most=0.4)
    seconds, slowest = max((quickest(STILLWATCH, name, "--help"), name) for name in COMMANDS)
    row(f"The slowest command's `--help` (`{slowest}`)", seconds, "s", at_most=0.4)
    every = [*commands.values(), *((STILLWATCH, name, "--help") for name in COMMANDS)]
    row("Of these, how many import Numba", sum(map(imports_numba, every)), at_most=0)


def time_first_run(folder):
    video, cache = folder / "visit.mp4", {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    with VideoWriter(video, rate=15) as writer:
        for frame in Scene().frames(10, rate=15):
            writer.write(frame)
    first = timed(STILLWATCH, "scan", video, **cache)
    row("`scan` of a 10 s video, with no kernel cache", first.clock, "s", at_most=15)
    row("Times that it says it is compiling", first.stderr.count("Compiling"), at_least=1)
    row("`scan` of a 10 s video, after that", quickest(STILLWATCH, "scan", video, **cache), "s")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        time_light_commands(Path(scratch, "data"))
        time_first_run(Path(scratch))


if __name__ == "__main__":
    main()
