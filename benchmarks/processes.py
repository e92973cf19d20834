"""Timing whole programs, as a user would run them."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

STILLWATCH = Path(sys.executable).with_name("stillwatch")


class Timing(NamedTuple):
    clock: float
    processor: float
    stderr: str


def timed(*command, **environment):
    """Run a program once. Python may keep its bytecode, as pip does for an installed package."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment
    start, before = time.perf_counter(), _processor_time_of_children()
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if finished.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{finished.stderr}")
    return Timing(time.perf_counter() - start, _processor_time_of_children() - before, finished.stderr)


def _processor_time_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
