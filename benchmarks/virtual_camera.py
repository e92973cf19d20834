"""The whole daemon's memory, processor time and start, as a service on the real picamera2 and a virtual camera.

It needs root and the tree that `make test-system` builds, so `make bench` leaves it out:

    sudo .venv/bin/python -B -m benchmarks.virtual_camera

The virtual camera lives in the daemon's process. Its copying of each frame is counted, but not the decoded scene that
it holds, which a real camera has no need of. Clips are encoded in software, as on a Pi 5.
"""

import os
import statistics
import tempfile
import time

from stillwatch.simulation import Scene, Walker, crossing
from tests.system.machine import CLONE, EDGE, SETTINGS, Machine

SCENE_SECONDS = 16
VARIANTS = {"clips on": "", "clips off": "clips: off", "pictures off": "pictures: off"}


def processor_seconds(machine):
    fields = machine.path(f"/proc/{machine.pid(EDGE)}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def seconds_to_ready(machine):
    began, ready = (
        int(machine.property(EDGE, f"{name}TimestampMonotonic")) for name in ("ExecMainStart", "ActiveEnter")
    )
    return (ready - began) / 1e6


def measure(machine):
    """Over one round of the scene, in which somebody walks past."""
    starts = []
    for _ in range(3):
        machine.run(f"systemctl restart {EDGE}")
        starts.append(seconds_to_ready(machine))
    used, began = processor_seconds(machine), time.monotonic()
    with machine.start("mosquitto_sub -t stillwatch/porch/event") as heard:
        heard.wait_for_output('"phase":"end"')
        time.sleep(max(1, began + SCENE_SECONDS - time.monotonic()))
    share = (processor_seconds(machine) - used) / (time.monotonic() - began)
    return machine.peak_memory(), share, statistics.median(starts)


def main():
    with tempfile.TemporaryDirectory() as folder, Machine(folder) as machine:
        machine.show_to_camera(Scene([Walker(crossing(5, 4))], width=640, height=360, wind=0), SCENE_SECONDS)
        machine.run(f"{CLONE}/install.sh --name porch --broker mqtt://localhost")
        usual = machine.path(SETTINGS).read_text()
        print(f"Left out of the memory: {machine.scene_bytes / 2**20:.0f} MiB of scene")
        print("1280x720 at 15 frames a second     peak memory    of one core    ready after")
        for name, setting in VARIANTS.items():
            machine.path(SETTINGS).write_text(f"{usual}{setting}\n")
            memory, share, start = measure(machine)
            print(f"{name:34}{memory:8.0f} MiB{share:15.1%}{start:13.2f} s", flush=True)


if __name__ == "__main__":
    main()
