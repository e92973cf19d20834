"""Short footage of one person who crosses the view, drawn once."""

from dataclasses import replace
from functools import cache

from stillwatch.simulation import Scene, Walker, crossing
from stillwatch.video import VideoWriter

RATE = 10
EMPTY_SECONDS, VISIT_SECONDS = 3, 3


@cache
def footage(width=160, rate=RATE):
    """The frames of an empty view, and those of a crossing."""
    scene = Scene(
        [Walker(crossing(EMPTY_SECONDS, VISIT_SECONDS), size=0.5)], width=width, height=width * 3 // 4, wind=0
    )
    frames = list(scene.frames(EMPTY_SECONDS + VISIT_SECONDS, rate))
    return frames[: EMPTY_SECONDS * rate], frames[EMPTY_SECONDS * rate :]


def write_visits(path, visits=1, width=160):
    """A video that is empty before each visit and after the last. With a quiet time under 3 s, each is one event."""
    empty, visit = footage(width)
    with VideoWriter(path, RATE) as writer:
        for index, frame in enumerate((empty + visit) * visits + empty):
            writer.write(replace(frame, time=index / RATE))
    return path
