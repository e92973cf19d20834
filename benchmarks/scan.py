"""`stillwatch scan` against DVR-Scan and against decoding alone, each as a whole process.

    python -m benchmarks.scan [VIDEO...] [--dvr-scan PROGRAM]

With no video it films the simulated scene as 720p and 1080p H.264. DVR-Scan brings its own OpenCV, so install it in a
virtual environment of its own; it is left out if it is not found. Each figure is the best of several runs, taken in
turn, with the kernels already cached.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av

from stillwatch.simulation import Scene
from stillwatch.video.planes import to_picture

RATE = 30
BIT_RATES = {720: 2_000_000, 1080: 4_000_000}
"""As network cameras are usually set, by height."""
FILMED = 15
"""Seconds: one visit and some quiet. They are repeated to make up the length."""
DECODE = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for _ in container.decode(video=0):
        pass
"""


def encode(scene: Scene, bit_rate: int, path: Path) -> None:
    """As a camera does: at a set bit rate, with no B-frames and a keyframe every two seconds."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE, options={"preset": "veryfast", "bf": "0", "g": str(2 * RATE)})
        stream.width, stream.height, stream.bit_rate, stream.thread_type = scene.width, scene.height, bit_rate, "FRAME"
        for index, frame in enumerate(scene.frames(FILMED, RATE)):
            picture = to_picture(frame)
            picture.pts = index
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))


def film(folder: Path, height: int, seconds: int) -> Path:
    once, repeated = folder / f"{height}p-once.mp4", folder / f"{height}p-{seconds}s.mp4"
    if not once.exists():
        encode(Scene(width=height * 16 // 9, height=height), BIT_RATES[height], once)
    with av.open(str(once)) as original, av.open(str(repeated), "w") as copy:
        source = original.streams.video[0]
        stream = copy.add_stream_from_template(source)
        for start in range(0, seconds, FILMED):
            original.seek(0)
            shift = round(start / source.time_base)
            for packet in original.demux(source):
                if packet.size:
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    copy.mux(packet)
    return repeated


def timed(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and on the processor."""

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, before = time.perf_counter(), used()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start, used() - before


def compare(video: Path, dvr_scan: str | None, runs: int) -> None:
    commands = {
        "stillwatch scan": [str(Path(sys.executable).with_name("stillwatch")), "scan", str(video)],
        "decoding alone": [sys.executable, "-c", DECODE, str(video)],
    }
    timed(commands["stillwatch scan"])
    if dvr_scan:
        commands["DVR-Scan"] = [dvr_scan, "--input", str(video), "--scan-only"]
    rounds = [{name: timed(command) for name, command in commands.items()} for _ in range(runs)]
    best = {name: [min(times) for times in zip(*(each[name] for each in rounds), strict=True)] for name in commands}
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        print(f"\n{video.name}: {stream.width}x{stream.height}, {container.duration / av.time_base:.0f} s, ", end="")
        print(f"{container.bit_rate / 1e6:.1f} Mbit/s")
    our_clock, our_processor = best["stillwatch scan"]
    print(f"  {'':16}{'clock':>9}{'processor':>11}   scan's time over this: clock, processor")
    for name, (clock, processor) in best.items():
        print(f"  {name:16}{clock:7.2f} s{processor:9.2f} s   {our_clock / clock:.3f}, {our_processor / processor:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="*", type=Path, metavar="VIDEO")
    parser.add_argument("--dvr-scan", default=shutil.which("dvr-scan"), metavar="PROGRAM")
    parser.add_argument("--seconds", type=int, default=120, help="the length of the simulated videos")
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the simulated videos here, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for video in options.videos or (film(folder, height, options.seconds) for height in BIT_RATES):
            compare(video, options.dvr_scan, options.runs)


if __name__ == "__main__":
    main()
