"""Runs the detector over an example, and keeps each track's features at each of its steps, with their label."""

from dataclasses import dataclass

import numpy as np

from benchmarks.training.sources import NOTHING, OBJECT, UNKNOWN
from stillwatch import DetectorSettings
from stillwatch.detection.tracking.features import FEATURES
from stillwatch.detection.tracking.lifecycle import has_moved

MIN_COVER = 0.2  # the share of its box that objects must fill, for a blob to be one
MIN_STEPS, PROMPT_STEPS = 4, 10  # a track with so many steps on an object should be confirmed within so many


@dataclass
class Observations:
    """Rows are steps of tracks. A bag is an array of rows, of which the one with the highest confidence counts."""

    source: str
    name: str
    features: np.ndarray
    labels: np.ndarray
    tracks: np.ndarray
    visits: list
    """Bags that must reach the threshold."""
    true_tracks: list
    """Bags that should."""
    false_tracks: list
    """Bags that must not."""

    @property
    def simulated(self):
        return "overlay" in self.name


class Recorder:
    """An observer for a Detector."""

    def __init__(self):
        self._steps, self._moved, self._features, self._shape = [], [], [], (1, 1)

    def __call__(self, time, tracks, shape, objects, settings):
        self._shape = shape
        if len(tracks) and len(stepped := np.flatnonzero((tracks["stepped"] == time) & (tracks["parts"] > 0))):
            numbers, born, blobs = (tracks[name][stepped].tolist() for name in ("number", "born", "blob"))
            self._steps += [(time, n, time - since, *blob) for n, since, blob in zip(numbers, born, blobs, strict=True)]
            self._moved += has_moved(tracks[stepped].view(np.recarray)).tolist()
            self._features.append(tracks["features"][stepped])

    def observations(self, source, name, labels, visits):
        """`labels` maps each frame's time to its labels, at the analysis size."""
        rules, (height, width) = DetectorSettings(), self._shape
        time, track, age, area, *box, x, y = np.reshape(self._steps, (-1, 10)).T
        boxes = np.transpose(box).astype(int).tolist()
        label = np.array([_label(labels[t], *box) for t, box in zip(time.tolist(), boxes, strict=True)], np.uint8)
        # The rules drop what is too small or too brief, whatever its confidence.
        counts = (age >= rules.least_duration - 0.01) & (area >= rules.least_size * height * width)
        moved = np.array(self._moved, bool)
        counts &= moved
        bags = [np.flatnonzero(counts & visit.holds(time, x / width, y / height)) for visit in visits]
        features = np.concatenate(self._features or [np.zeros((0, len(FEATURES)), np.float32)])
        for bag in bags:
            label[np.isin(track, track[bag[_plainly_travels(features[bag])]]) & (label == UNKNOWN)] = OBJECT
        objects = np.flatnonzero(counts & (label == OBJECT))
        touched = set(track[label == OBJECT].tolist())  # it may leave its object for a ghost or a shadow
        label[(label == NOTHING) & np.isin(track, list(touched))] = UNKNOWN
        false = [
            np.flatnonzero((track == n) & (label == NOTHING) & moved) for n in set(track[counts & (label == NOTHING)])
        ]
        # A track that follows an object for long enough to matter should be confirmed in its own right.
        lasting = [n for n in set(track[objects]) if np.count_nonzero(track[objects] == n) >= MIN_STEPS]
        true_tracks = [objects[track[objects] == n][:PROMPT_STEPS] for n in lasting]
        return Observations(
            source, name, features, label, track, [bag for bag in bags or [objects] if len(bag)], true_tracks, false
        )


def _plainly_travels(features):
    """In a visit, what has gone straight for a second and three times its size is taken to be a visitor."""
    named = dict(zip((feature.name for feature in FEATURES), features.T, strict=True))
    far = np.expm1(named["travel"]) > np.maximum(3 * np.exp(named["size"]), 15)
    return far & (named["age"] > 0) & (named["straightness"] > 0.75)


def _label(labels, left, top, right, bottom):
    if labels[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2].max() == NOTHING:
        return NOTHING
    return OBJECT if (labels[top:bottom, left:right] == OBJECT).mean() >= MIN_COVER else UNKNOWN
