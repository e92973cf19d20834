"""The MicroPython node on a video: its events, and how well its raw foreground agrees with the Numba model's.

    python -m benchmarks.micro [VIDEO ...] [--rate 10] [--quiet-time 5]

Without a video, it films the simulated drive. It needs the MicroPython that `make test` installs.
"""

import argparse
import resource
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.rows import row
from stillwatch import Mixture
from stillwatch.video import open_video
from tests.micro.rig import RATE, detect, film, overlap, shrink, subtract

LEARNING_RATE = 0.001  # the node's own, at 10 frames a second


def sampled(video, rate):
    """The frames that a camera at this rate would have taken."""
    taken = 0
    for frame in video:
        while frame.time + 0.002 >= taken / rate:
            taken += 1
            yield frame


def report(name, frames, rate, quiet_time):
    with tempfile.TemporaryDirectory() as folder:
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        events = detect(frames, Path(folder), rate, quiet_time=quiet_time)
        seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
        masks, _ = subtract(frames, Path(folder), LEARNING_RATE)
    print(f"{name}: {len(frames) / rate:.1f} s")
    for event in events:
        print(f"  event from {event['start']:.1f} to {event['end']:.1f} s ({event['ending']})")
    reference = Mixture.zivkovic(components=3, learning_rate=LEARNING_RATE)
    expected = np.array([reference.apply(frame) > 0 for frame in frames])
    row(f"node, {name}: overlap with the Numba model", overlap(masks[1:], expected[1:]), at_least=0.85)
    row(f"node, {name}: a frame on the unix port", 1000 * seconds / len(frames), "ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="*", metavar="VIDEO")
    parser.add_argument("--rate", type=float, default=RATE)
    parser.add_argument("--quiet-time", type=float, default=5)
    options = parser.parse_args()
    for path in options.videos:
        with open_video(path) as video:
            report(path, shrink(sampled(video, options.rate)), options.rate, options.quiet_time)
    if not options.videos:
        report("simulated drive", film(None, 54, options.rate), options.rate, options.quiet_time)


if __name__ == "__main__":
    main()
