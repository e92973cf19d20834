"""From the scores of an object's crops to its label."""

from collections.abc import Sequence
from statistics import fmean

from stillwatch.protocol.labels import KINDS, ObjectLabel, Scores

MIN_SCORE = 0.7
MAYBE_PERSON = 0.5
CERTAIN, MIN_CROPS = 0.9, 2  # a person with this mean score, over this many crops, needs no more


def decide(object: int, crops: Sequence[Scores]) -> ObjectLabel:
    """A kind scores the mean of its better half of the crops, since some show the object cut off or hidden.

    A person comes first, so a cyclist is one. What looked like a person even once is never a vehicle or an animal,
    since that label would withhold an alert.
    """
    means = {kind: fmean(sorted(scores[kind] for scores in crops)[len(crops) // 2 :]) for kind in KINDS}
    kind = "person" if any(scores["person"] >= MAYBE_PERSON for scores in crops) else max(means, key=means.__getitem__)
    return ObjectLabel(
        object=object, label=kind if means[kind] >= MIN_SCORE else "unknown", score=round(means[kind], 3)
    )


def is_settled(crops: Sequence[Scores]) -> bool:
    """More runs would be wasted. A vehicle is never settled: someone may yet get out of it."""
    return len(crops) >= MIN_CROPS and fmean(scores["person"] for scores in crops) >= CERTAIN
