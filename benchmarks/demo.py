"""How long `stillwatch demo` takes to show its first event, with no kernel cache and with one, and to stop.

python -m benchmarks.demo
"""

import re
import signal
import tempfile
import time

import httpx

from benchmarks.rows import row
from tests.rigs.processes import Process, program


def time_demo(cache):
    """Seconds to the first event in the dashboard, and from Ctrl-C to the exit."""
    began = time.monotonic()
    with Process(program("stillwatch"), "demo", "--port", "0", env={"NUMBA_CACHE_DIR": cache}) as demo:
        demo.wait_for_output("Ctrl-C")
        with httpx.Client(base_url=re.search(r"Dashboard: (\S+)", demo.stdout)[1], trust_env=False) as dashboard:
            while not dashboard.get("/api/events").json()["events"]:
                time.sleep(0.2)
        shown = time.monotonic()
        demo.signal(signal.SIGINT)
        demo.wait()
        return shown - began, time.monotonic() - shown


def main():
    with tempfile.TemporaryDirectory() as cache:
        (first_run, _), (later_run, stopping) = time_demo(cache), time_demo(cache)
    row("demo: first event, no kernel cache", first_run, "s", at_most=15)
    row("demo: first event, kernels cached", later_run, "s", at_most=15)
    row("demo: Ctrl-C to exit", stopping, "s", at_most=3)


if __name__ == "__main__":
    main()
