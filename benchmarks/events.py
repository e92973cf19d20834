"""Visits caught and false alarms on your own clips, beside the usual OpenCV recipe.

    python -m benchmarks.events TRUTH.json [--config FILE] [--rate 5]

TRUTH.json lies beside the clips, and gives the seconds during which someone is in each. A visit may add the region
(left, top, right, bottom, in fractions of the frame) in which its visitor is:

    {"porch": {"visits": [[4.0, 9.5], [31, 40, [0.5, 0, 1, 1]]], "unsure": [[9.5, 12]]}, "rain": {"visits": []}}

A visit is caught if an object is reported during it, give or take a second, with its centre in the region. A false
alarm is any tamper notice, or an event that starts outside every visit and every `unsure` span.
"""

import argparse
import json
import math
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from stillwatch import DetectorSettings, StillwatchError, scan
from stillwatch.settings.loading import load_settings
from stillwatch.video import open_video

SLACK = 1.0  # seconds


class Span(NamedTuple):
    first: float
    last: float
    region: tuple = (0, 0, 1, 1)

    def holds(self, time, x, y):
        """Takes numbers, or arrays of them."""
        left, top, right, bottom = self.region
        during = (time >= self.first - SLACK) & (time <= self.last + SLACK)
        return during & (x >= left) & (x <= right) & (y >= top) & (y <= bottom)


class Clip(NamedTuple):
    name: str
    video: Path
    visits: list
    unsure: list


@dataclass
class Findings:
    objects: list = field(default_factory=list)
    """The time and the centre of each."""
    starts: list = field(default_factory=list)
    """When each event began, and when that was announced."""
    tampers: int = 0

    def missed(self, clip):
        return [visit for visit in clip.visits if not any(visit.holds(*place) for place in self.objects)]

    def false_alarms(self, clip):
        spans = clip.visits + clip.unsure
        return self.tampers + sum(
            not any(announced >= span.first - SLACK and began <= span.last + SLACK for span in spans)
            for began, announced in self.starts
        )


def read_truth(path):
    for name, truth in json.loads(path.read_text()).items():
        videos = [video for video in path.parent.iterdir() if name in (video.name, video.stem) and video != path]
        if len(videos) != 1:
            raise StillwatchError(f"{path} names the clip {name!r}, and {len(videos)} files beside it are called that")
        yield Clip(name, videos[0], *([Span(*span) for span in truth.get(key, [])] for key in ("visits", "unsure")))


def thinned(frames, rate):
    due = -math.inf
    for frame in frames:
        if frame.time >= due:
            due = frame.time + 0.99 / rate
            yield frame


def with_stillwatch(frames, settings):
    found = Findings()
    for result in scan(frames, settings):
        started = [event for event in result.events if event.phase == "start"]
        found.starts += [(event.started, result.time) for event in started]
        for time, boxes in [(result.time, result.boxes), *((event.started, event.boxes) for event in started)]:
            found.objects += [(time, (left + right) / 2, (top + bottom) / 2) for left, top, right, bottom in boxes]
        found.tampers += sum(notice.kind != "light" for notice in result.notices)
    return found


def with_opencv(frames, settings):
    """Grey MOG2 at 320 pixels wide, an opening, and blobs above 0.06% of the frame in two frames running, after 2 s."""
    model, found = cv2.createBackgroundSubtractorMOG2(500, 16, False), Findings()
    moved, moving = -math.inf, False
    for frame in frames:
        width, height = 320, round(320 * frame.height / frame.width)
        mask = model.apply(cv2.resize(frame.luma, (width, height), interpolation=cv2.INTER_AREA))
        blobs = cv2.connectedComponentsWithStats(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))[2]
        blobs = [blob for blob in blobs[1:].tolist() if blob[cv2.CC_STAT_AREA] > 0.0006 * mask.size]
        if blobs and moving and frame.time > 2:
            if frame.time - moved > settings.quiet_time:
                found.starts.append((frame.time, frame.time))
            found.objects += [(frame.time, (x + w / 2) / width, (y + h / 2) / height) for x, y, w, h, _ in blobs]
            moved = frame.time
        moving = bool(blobs)
    return found


def score(clips, detect, settings, rate=math.inf):
    """Print each clip that has a fault. Returns the visits caught and the false alarms."""
    caught = alarms = 0
    for clip in clips:
        with open_video(clip.video) as video:
            found = detect(thinned(video, rate), settings)
        missed, false = found.missed(clip), found.false_alarms(clip)
        faults = [f"missed {visit.first:g} to {visit.last:g} s" for visit in missed] + [f"{false} false"] * bool(false)
        if faults:
            print(f"  {clip.name}: {', '.join(faults)}", flush=True)
        caught, alarms = caught + len(clip.visits) - len(missed), alarms + false
    return caught, alarms


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--config", type=Path, help="a camera's settings file")
    parser.add_argument("--rate", type=float, default=math.inf, help="analyse at most this many frames a second")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    try:
        settings = load_settings(arguments.config).detector if arguments.config else DetectorSettings()
        clips = list(read_truth(arguments.truth))
        for name, detect in ("Stillwatch", with_stillwatch), ("OpenCV recipe", with_opencv):
            caught, alarms = score(clips, detect, settings, arguments.rate)
            print(f"{name}: {caught} of {sum(len(clip.visits) for clip in clips)} visits caught, {alarms} false alarms")
    except (StillwatchError, OSError, json.JSONDecodeError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
