"""How well the crossings of a line are counted, at the default settings.

    python -m benchmarks.line_counts [FOLDER] [--truth FILE] [--slit-scans FOLDER]

With no FOLDER it counts simulated people, who are far easier than real ones. Otherwise the truth file names videos in
FOLDER, each with a line and its true counts. A clip's error is that of `in` plus that of `out`, over its true total.

`--slit-scans` writes the pictures from which to label the truth. Each shows the pixels along the line against time,
with a tick every second. Below it is the same for a parallel line on the `in` side, which what goes `in` reaches later.
"""

import argparse
import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.rows import row
from stillwatch import DetectorSettings, Line, scan
from stillwatch.simulation import Scene, Walker
from stillwatch.video import open_video

AIM = 5  # percent
TRUTH = Path(__file__).with_suffix(".json")
SLIT_PIXELS, SLIT_GAP, STRIP_PIXELS = 200, 0.06, 1500


def count(source, points):
    settings = DetectorSettings(lines=[Line(name="line", points=points)])
    ends = [event for result in scan(source, settings) for event in result.events if event.phase == "end"]
    return Counter(crossing.direction for event in ends for crossing in event.crossings)


def report(name, found, truth):
    """Returns the miscounts and the true total."""
    wrong, total = sum(abs(found[way] - truth[way]) for way in ("in", "out")), truth["in"] + truth["out"]
    counts = ", ".join(f"{found[way]} {way} of {truth[way]}" for way in ("in", "out"))
    row(f"line count error, {name} ({counts})", 100 * wrong / total, "%", at_most=AIM)
    return wrong, total


def slit_scan(path, points):
    (x0, y0), (x1, y1) = points
    inwards = np.array([y1 - y0, x0 - x1]) / math.dist(*points)
    slit = np.linspace(*points, SLIT_PIXELS)
    places = np.concatenate([slit, slit + SLIT_GAP * inwards]).clip(0, 0.999)
    columns, times = [], []
    with open_video(path) as video:
        for frame in video:
            x, y = (places * (frame.width, frame.height)).astype(int).T
            columns.append(frame.to_rgb()[y, x])
            times.append(frame.time)
    zoom = 2
    whole = Image.fromarray(np.stack(columns, axis=1).repeat(zoom, axis=1))
    draw = ImageDraw.Draw(whole)
    for second in range(math.ceil(times[-1])):
        x = zoom * int(np.searchsorted(times, second))
        draw.line((x, SLIT_PIXELS - 3, x, SLIT_PIXELS + 3), "red")
        if second % 5 == 0:
            draw.text((x + 2, SLIT_PIXELS), str(second), "red")
    starts = range(0, whole.width, STRIP_PIXELS)
    sheet = Image.new("RGB", (min(whole.width, STRIP_PIXELS), len(starts) * (whole.height + 10)))
    for index, start in enumerate(starts):
        sheet.paste(whole, (-start, index * (whole.height + 10)))
    return sheet


def simulated():
    ends = [(-0.1, 1.1), (1.1, -0.1), (-0.1, 1.1)] * 2
    walkers = [Walker([(3 + 4 * n, a, 0.85), (7 + 4 * n, b, 0.85)]) for n, (a, b) in enumerate(ends)]
    report("simulated", count(Scene(walkers).frames(30, 15), [(0.4, 0), (0.4, 1)]), {"in": 4, "out": 2})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--truth", type=Path, default=TRUTH)
    parser.add_argument("--slit-scans", type=Path)
    options = parser.parse_args()
    if options.folder is None:
        simulated()
        return
    clips = json.loads(options.truth.read_text())["clips"]
    if options.slit_scans:
        options.slit_scans.mkdir(parents=True, exist_ok=True)
        for name, clip in clips.items():
            slit_scan(options.folder / clip["video"], clip["line"]).save(options.slit_scans / f"{name}.png")
        return
    scores = [report(name, count(options.folder / clip["video"], clip["line"]), clip) for name, clip in clips.items()]
    wrong, total = np.sum(scores, axis=0)
    row(f"line count error, all {total} crossings", 100 * wrong / total, "%", at_most=AIM)


if __name__ == "__main__":
    main()
