"""Every benchmark in turn, then their headline figures in one table. This is `make bench`.

    python -m benchmarks.run [NAME...]
    python -m benchmarks.run mixture "chaos --form full"

A name may bring the benchmark's own arguments, in the same quotes. A benchmark is a script here that hands its figures
to `rows.row`. What each prints meanwhile goes to standard error. The exit status is 1 if one of them fails to run; an
aim that is missed only shows in the table.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.rows import COLLECTOR

FOLDER = Path(__file__).parent


def benchmarks_in(folder):
    sources = {path.stem: path.read_text() for path in sorted(folder.glob("*.py")) if path != Path(__file__)}
    return [name for name, source in sources.items() if "benchmarks.rows" in source and '"__main__"' in source]


def run(folder, name, arguments):
    """Its rows, and whether it ran to the end."""
    print(f"\n== {name}", file=sys.stderr, flush=True)
    began = time.monotonic()
    with tempfile.NamedTemporaryFile("r") as collector:
        command = [sys.executable, "-m", f"{folder.name}.{name}", *arguments]
        environment = os.environ | {COLLECTOR: collector.name}
        status = subprocess.run(command, cwd=folder.parent, env=environment, stdout=sys.__stderr__).returncode
        rows = [json.loads(line) for line in collector]
    print(f"== {name} took {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True)
    if status:
        rows.append([f"stopped with status {status}", "", "", "FAILED"])
    return rows, not status


def report(folder, commands):
    """Each command is a name and its arguments. Returns whether all ran to the end."""
    table, finished = Table("Benchmark", "What", "Measured", "Aim", "", box=box.MARKDOWN), []
    for name, *arguments in map(shlex.split, commands):
        rows, ran = run(folder, name, arguments)
        finished.append(ran)
        for row in rows:
            table.add_row(name, *row)
    Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 1000).print(table)
    return all(finished)


def main():
    known = benchmarks_in(FOLDER)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(known)}")
    names = parser.parse_args().names
    if unknown := {name.partition(" ")[0] for name in names} - set(known):
        parser.error(f"no benchmark is called {min(unknown)}; choose from {', '.join(known)}")
    sys.exit(0 if report(FOLDER, names or known) else 1)


if __name__ == "__main__":
    main()
