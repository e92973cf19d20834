"""From the scores of an object's crops to its label."""

from collections.abc import Sequence
from heapq import nlargest
from statistics import fmean

from stillwatch.protocol.labels import KINDS, Kind, ObjectLabel, Scores

MIN_SCORE = 0.7
MAYBE_PERSON = 0.5
CERTAIN, MIN_CROPS = 0.9, 2  # a person with this mean score, over this many crops, needs no more


def decide(object: int, crops: Sequence[Scores]) -> ObjectLabel:
    """A person comes first, so a cyclist is one.

    What looked like a person even once is never a vehicle or an animal, since that label would withhold an alert.
    """
    means = {kind: _score(kind, crops) for kind in KINDS}
    kind = "person" if any(scores["person"] >= MAYBE_PERSON for scores in crops) else max(means, key=means.__getitem__)
    return ObjectLabel(
        object=object, label=kind if means[kind] >= MIN_SCORE else "unknown", score=round(means[kind], 3)
    )


def _score(kind: Kind, crops: Sequence[Scores]) -> float:
    """The mean over the better half of the crops, since some show the object cut off or hidden.

    For a person it is over more than half. That costs no alert, since `unknown` sends one too.
    """
    count = len(crops) // 2 + 1 if kind == "person" else (len(crops) + 1) // 2
    return fmean(nlargest(count, (scores[kind] for scores in crops)))


def is_settled(crops: Sequence[Scores]) -> bool:
    """More runs would be wasted. A vehicle is never settled: someone may yet get out of it."""
    return len(crops) >= MIN_CROPS and fmean(scores["person"] for scores in crops) >= CERTAIN
