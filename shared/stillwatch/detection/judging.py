"""Judges a track by how it looks and behaves: visitor, ghost, or something that the background does."""

import math

from stillwatch.detection.claims import ABSORB, FREE, HELD, SUSPECT
from stillwatch.detection.track import Track, travel
from stillwatch.jit import inlined

NOVEL = 0.1
GHOSTLY = -0.1
GHOST_SECONDS = 0.6
SOLID = 0.15
TRAVEL = 2.5
TRAVEL_DOUBT = 3.0
RARE = 2.0
STIRS = 4
UNREST_DOUBT = 20000.0
FAMILIAR_DOUBT = 20.0


@inlined
def doubt(track: Track) -> float:
    """How often the background itself makes such a blob here, on a log scale: 0 is never."""
    return math.log(
        1 + UNREST_DOUBT * track.unrest / track.blob.area + FAMILIAR_DOUBT * track.familiarity * track.familiarity
    )


@inlined
def judge(track: Track, time: float, settle_time: float) -> int:
    """The claim on its pixels. Marks it as moving once it has behaved like a visitor."""
    ghost = track.novelty < GHOSTLY and time - track.stirred > GHOST_SECONDS
    if ghost or time - track.moved > settle_time:
        track.moving = 0
        return ABSORB
    if track.moving:
        return HELD
    if track.novelty < NOVEL or track.opacity < SOLID:
        return FREE
    doubted = doubt(track)
    walks = track.strides >= 2 + doubted and travel(track) > TRAVEL + TRAVEL_DOUBT * doubted
    waves = doubted < 1 and track.stirs >= STIRS and track.strides >= STIRS
    if (walks or waves) and time - track.born > 0.25:
        track.moving = 1
    return HELD if track.moving or doubted < RARE else SUSPECT
