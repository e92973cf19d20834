"""The clips from which training examples are drawn, with what is known of each frame."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from benchmarks.events import read_truth
from stillwatch import Frame
from stillwatch.detection.downscale import ANALYSIS_PIXELS
from stillwatch.simulation import Scene
from stillwatch.video import open_video

NOTHING, UNKNOWN, OBJECT = 0, 128, 255
SLACK = 0.7  # seconds around a visit in which its visitor may be in view


@dataclass
class Source:
    name: str
    frames: list
    """In full range, and at no more than twice the analysis size."""
    labels: list
    """For each frame, NOTHING or UNKNOWN for all of it, or a picture of such labels."""
    visits: list = field(default_factory=list)

    @property
    def quiet_stretches(self):
        """The first and last index of each run of 3 s or more in which nobody is known to be in view."""
        quiet = np.array([np.max(label) < OBJECT and np.min(label) == NOTHING for label in self.labels])
        edges = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
        return [(a, b - 1) for a, b in edges if self.frames[b - 1].time - self.frames[a].time >= 3]


def resized(frame, width, height, window=(0, 0, 1, 1)):
    """A part of a frame, given in fractions, at another size."""

    def cut(plane, scale):
        left, top, right, bottom = (np.array(window) * (plane.shape[::-1] * 2)).round().astype(int)
        return cv2.resize(
            plane[top:bottom, left:right], (width // scale, height // scale), interpolation=cv2.INTER_AREA
        )

    chroma = frame.chroma and tuple(cut(plane, 2) for plane in frame.chroma)
    return Frame(frame.time, cut(frame.luma, 1), chroma, frame.full_range)


def _read(path):
    with open_video(path) as video:
        for frame in video:
            scale = min(2 / max(round(math.sqrt(frame.luma.size / ANALYSIS_PIXELS)), 1), 1)
            yield resized(
                frame, round(frame.width * scale / 2) * 2, round(frame.height * scale / 2) * 2
            ).in_full_range()


def clips_with_visits(truth_file):
    """The clips of a file of visit times, as `benchmarks.events` reads it."""
    for clip in read_truth(truth_file):
        frames, spans = list(_read(clip.video)), clip.visits + clip.unsure
        busy = [any(span.first - SLACK <= frame.time <= span.last + SLACK for span in spans) for frame in frames]
        yield Source(clip.name, frames, [UNKNOWN if each else NOTHING for each in busy], clip.visits)


def clips_with_masks(folder):
    """Each subfolder's input.mkv, from the first frame on that its truth.mkv labels as changedetection.net does."""
    for truth in sorted(folder.glob("*/truth.mkv")):
        frames, labels = [], []
        for frame, mask in zip(_read(truth.with_name("input.mkv")), _read(truth), strict=True):
            label = np.select([mask.luma > 220, mask.luma > 65], [OBJECT, UNKNOWN], NOTHING).astype(np.uint8)
            if labels or label.min() == NOTHING:
                frames.append(frame)
                labels.append(label)
        yield Source(truth.parent.name, frames, labels)


def simulated_clips():
    for seed, wind in enumerate((1, 4)):
        frames = list(Scene([], seed=seed, wind=wind).frames(24, 15))
        yield Source(f"simulated-wind-{wind}", frames, [NOTHING] * len(frames))
