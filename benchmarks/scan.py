"""`stillwatch scan` against DVR-Scan and against decoding alone, each as a whole process, by the clock.

    python -m benchmarks.scan [VIDEO...] [--seconds 60 600] [--dvr-scan PROGRAM]

With no video it films the simulated scene as 720p and 1080p H.264, at a network camera's bit rates. DVR-Scan brings
its own OpenCV, so `make bench` installs it in an environment of its own; it is left out if it is not found, and it
runs once, on the first length alone. The other figures are the best of several runs, taken in turn, with the kernels
already cached.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import av

from benchmarks.processes import STILLWATCH, timed
from benchmarks.rows import row
from stillwatch.simulation import Scene
from stillwatch.video.planes import to_picture

RATE = 30
BIT_RATES = {720: 2_000_000, 1080: 4_000_000}
FILMED = 12
"""Seconds, half of them with someone in view. They are repeated to make up the length."""
DECODE = """
import os, sys, av
with av.open(sys.argv[1]) as container:
    decoder = container.streams.video[0].codec_context
    decoder.thread_type, decoder.thread_count = "AUTO", os.cpu_count()
    for _ in container.decode(video=0):
        pass
"""
DECODE_CARD = """
import multiprocessing, pathlib, sys, av
def decode(path):
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for _ in container.decode(video=0):
            pass
multiprocessing.get_context("fork").Pool().map(decode, list(pathlib.Path(sys.argv[1]).iterdir()), 1)
"""


def film(path, height):
    """As a camera encodes: at a set bit rate, with no B-frames and a keyframe every two seconds."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE, options={"preset": "veryfast", "bf": "0", "g": str(2 * RATE)})
        codec = stream.codec_context
        codec.width, codec.height = height * 16 // 9, height
        codec.bit_rate, codec.thread_type = BIT_RATES[height], "FRAME"
        for index, frame in enumerate(Scene(width=960, height=540).frames(FILMED, RATE)):
            picture = to_picture(frame)
            picture.pts = index
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))


def repeat(once, seconds, path):
    with av.open(str(once)) as original, av.open(str(path), "w") as copy:
        source = original.streams.video[0]
        stream = copy.add_stream_from_template(source)
        for start in range(0, seconds, FILMED):
            original.seek(0)
            shift = round(start / source.time_base)
            for packet in original.demux(source):
                if packet.size:
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    copy.mux(packet)


def simulated_videos(folder, seconds):
    for height in BIT_RATES:
        once, repeated = folder / f"{height}p.mp4", folder / f"{height}p-{seconds}s.mp4"
        if not once.exists():
            film(once, height)
        repeat(once, seconds, repeated)
        yield repeated


def compare(video, dvr_scan, runs):
    with av.open(str(video)) as container:
        what = f"{container.streams.video[0].codec_context.height}p, {container.duration / av.time_base:.0f} s"
        print(f"{video.name}: {container.bit_rate / 1e6:.1f} Mbit/s")
    rounds = [(timed(STILLWATCH, "scan", video), timed(sys.executable, "-c", DECODE, video)) for _ in range(runs)]
    scan, decoding = map(min, zip(*rounds, strict=True))
    peer = dvr_scan and timed(dvr_scan, "--input", video, "--scan-only", "--ignore-user-config")
    for name, timing in {"stillwatch scan": scan, "decoding alone": decoding, "DVR-Scan": peer}.items():
        if timing:
            print(f"  {name:16}{timing.clock:7.2f} s, {timing.processor:7.2f} s of processor time")
    row(f"`scan` on {what}: time", scan.clock, "s")
    row(f"`scan` on {what}: time over decoding alone", scan.clock / decoding.clock, "x", at_most=1.5)
    if peer:
        row(f"`scan` on {what}: speed over DVR-Scan", peer.clock / scan.clock, "x", at_least=8)


def compare_card(video, count, folder):
    """A card of copies of one short video, against decoding them with one process on each core."""
    (card := folder / "card/DCIM").mkdir(parents=True, exist_ok=True)
    for number in range(count):
        shutil.copy(video, card / f"{number}.mp4")
    scan, decoding = timed(STILLWATCH, "scan", card.parent), timed(sys.executable, "-c", DECODE_CARD, card)
    row(f"`scan` on a card of {count} videos: time", scan.clock, "s")
    row(f"`scan` on a card of {count} videos: time over decoding", scan.clock / decoding.clock, "x", at_most=1.3)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="*", type=Path, metavar="VIDEO")
    parser.add_argument("--dvr-scan", default=shutil.which("dvr-scan"), metavar="PROGRAM")
    parser.add_argument("--seconds", type=int, nargs="+", default=[60, 600], help="the lengths of the simulated videos")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the simulated videos here, for the next run")
    parser.add_argument("--card", type=int, default=500, metavar="VIDEOS", help="the size of the card, or 0 for none")
    options = parser.parse_args()
    if not options.dvr_scan:
        print("DVR-Scan is left out: name it with --dvr-scan")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        usual, *others = options.seconds
        for video in options.videos or simulated_videos(folder, usual):
            compare(video, options.dvr_scan, options.runs)
        for seconds in [] if options.videos else others:
            for video in simulated_videos(folder, seconds):
                compare(video, None, options.runs)
        if options.card and not options.videos:
            compare_card(folder / "720p.mp4", options.card, folder)


if __name__ == "__main__":
    main()
