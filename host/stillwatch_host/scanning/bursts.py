"""Photos as sources: bursts, grouped by capture time."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import groupby, pairwise
from pathlib import Path

from stillwatch.imaging.frame import Frame
from stillwatch.video.source import Video

MAX_PAUSE = 5.0
"""Seconds between two photos of one burst."""

Burst = list[tuple[datetime, Path]]

_RATE = 5  # of a slide show, in frames a second
_LEARNING_FRAMES, _FRAMES_A_PHOTO = 3 * _RATE, 2 * _RATE
_MAX_LEARNING_PHOTOS = 5


def find_bursts(photos: Burst) -> list[Burst]:
    """Photos of the same second keep the order in which they are given."""
    bursts: list[Burst] = []
    for time, path in sorted(photos, key=lambda photo: photo[0].timestamp()):
        if not bursts or time.timestamp() - bursts[-1][-1][0].timestamp() > MAX_PAUSE:
            bursts.append([])
        bursts[-1].append((time, path))
    return bursts


def offsets(burst: Burst) -> list[float]:
    """Seconds from the first photo. Many cameras give whole seconds, so photos that share one are spread over it."""
    seconds = [time.timestamp() - burst[0][0].timestamp() for time, _ in burst]
    runs = [(value, len(list(equal))) for value, equal in groupby(seconds)]
    ends = [min(value + 1, later) for (value, _), (later, _) in pairwise(runs)] + [seconds[-1] + 1]
    return [
        value + (end - value) * step / count
        for (value, count), end in zip(runs, ends, strict=True)
        for step in range(count)
    ]


class SlideShow(Video):
    """A burst too short or too slow to track anything in, played so that the detector can still compare its photos.

    The first photos take turns while the background is learned, as their median. Then each is held for a while.
    """

    def __init__(self, photos: Video) -> None:
        self.name, self.rate, self._photos = photos.name, _RATE, photos

    def __iter__(self) -> Iterator[Frame]:
        for number, frame in enumerate(self._slides()):
            yield replace(frame, time=number / _RATE)
        self.damage = self._photos.damage

    def _slides(self) -> Iterator[Frame]:
        photos = iter(self._photos)
        first = [photo for _, photo in zip(range(_MAX_LEARNING_PHOTOS), photos, strict=False)]
        yield from (first[number % len(first)] for number in range(_LEARNING_FRAMES))
        for group in first, photos:
            for photo in group:
                yield from [photo] * _FRAMES_A_PHOTO
