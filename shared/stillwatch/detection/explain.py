"""Explains why tracks did not count as motion. Give an `Explainer` to a `Detector` as its observer."""

import math
from dataclasses import dataclass, field

import numpy as np

from stillwatch.detection.buffers import Floats
from stillwatch.detection.tracking.classifier import fitted_weights, log_odds, threshold_for
from stillwatch.detection.tracking.features import FEATURES
from stillwatch.detection.tracking.track import Tracks
from stillwatch.events.types import Box
from stillwatch.settings.detector import DetectorSettings

MIN_SECONDS = 0.3  # briefer tracks are not reported, for rain makes thousands
DROPPED = "it was confirmed, but dropped by the rules: zones, least_size or least_duration"
MAX_BOXES = 1000  # a longer track keeps only every other box of its past


@dataclass(frozen=True, slots=True)
class Candidate:
    """A track that has not counted as motion, as seen in one frame."""

    track: int
    box: Box
    confidence: float
    """From 0 to 1."""


@dataclass(frozen=True, slots=True)
class RejectedTrack:
    """A track that ended without ever counting as motion."""

    track: int
    started: float
    ended: float
    boxes: tuple[tuple[float, Box], ...]
    """Where it was, and when."""
    confidence: float
    """Its best, from 0 to 1."""
    needed: float
    """The confidence that would have confirmed it."""
    features: dict[str, float]
    """At its best moment."""
    reason: str
    """From the feature that cost it most."""


@dataclass(slots=True)
class _History:
    features: Floats
    best: float = -math.inf
    threshold: float = math.inf
    confirmed: bool = False
    counted: bool = False
    boxes: list[tuple[float, Box]] = field(default_factory=list)


def main_reason(features: Floats) -> str:
    """Occlusion analysis: finds the feature that would raise the confidence most, were it a typical object's."""
    weights = fitted_weights()
    trials = np.where(np.eye(len(FEATURES), dtype=bool), weights.typical, features)
    return FEATURES[int(np.argmax([log_odds(trial, weights) for trial in trials]))].reason


def _probability(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)


class Explainer:
    def __init__(self) -> None:
        self.current: tuple[Candidate, ...] = ()
        """The tracks in the latest frame that have not counted as motion."""
        self._histories: dict[int, _History] = {}
        self._rejected: list[RejectedTrack] = []

    def __call__(
        self, time: float, tracks: Tracks, shape: tuple[int, ...], objects: tuple[int, ...], settings: DetectorSettings
    ) -> None:
        (height, width), threshold, current = shape, threshold_for(settings.sensitivity), []
        for track in tracks[tracks["seen"] == time]:
            number, confidence, blob = int(track["number"]), float(track["confidence"]), track["blob"]
            history = self._histories.setdefault(number, _History(track["features"].copy()))
            history.confirmed |= bool(track["peak"] >= threshold)
            history.counted |= number in objects
            if history.counted:
                continue
            left, top, right, bottom = (float(blob[side]) for side in ("left", "top", "right", "bottom"))
            box = left / width, top / height, right / width, bottom / height
            current.append(Candidate(number, box, _probability(confidence)))
            if len(history.boxes) >= MAX_BOXES:
                del history.boxes[1::2]
            history.boxes.append((time, box))
            if confidence > history.best:
                history.best, history.threshold, history.features = confidence, threshold, track["features"].copy()
        self.current = tuple(current)
        self._close(self._histories.keys() - set(tracks["number"].tolist()))

    def take(self) -> list[RejectedTrack]:
        """The tracks that have been rejected since the last call."""
        rejected, self._rejected = self._rejected, []
        return rejected

    def finish(self) -> list[RejectedTrack]:
        """The same, and those still alive. Call it after the detector's `finish`."""
        self._close(set(self._histories))
        self.current = ()
        return self.take()

    def _close(self, numbers: set[int]) -> None:
        for number in sorted(numbers):
            history = self._histories.pop(number)
            if not history.counted and history.boxes[-1][0] - history.boxes[0][0] >= MIN_SECONDS:
                values = history.features.tolist()
                self._rejected.append(
                    RejectedTrack(
                        track=number,
                        started=history.boxes[0][0],
                        ended=history.boxes[-1][0],
                        boxes=tuple(history.boxes),
                        confidence=_probability(history.best),
                        needed=_probability(history.threshold),
                        features={each.name: round(value, 3) for each, value in zip(FEATURES, values, strict=True)},
                        reason=DROPPED if history.confirmed else main_reason(history.features),
                    )
                )
