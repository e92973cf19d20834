"""The update mask: how the background model may learn each pixel. Stages read the previous frame's."""

from enum import IntEnum


class Update(IntEnum):
    """Where two regions overlap, the higher value wins."""

    LEARN = 0  # background, static or dynamic: learn at the full rate
    MARGIN = 1  # beside an object, and perhaps a faint part of it
    SLOW = 2  # perhaps an object: learn slowly
    FREEZE = 3  # an object: do not learn
    ABSORB = 4  # a ghost, or an object that has settled: background at once
