"""Judges a track by how it looks and behaves: visitor, ghost, or something that the background does."""

import math

from stillwatch.detection.claims import ABSORB, FREE, HELD, SUSPECT
from stillwatch.detection.track import Track, travel
from stillwatch.jit import inlined

NOVEL = 0.0  # the novelty above which something has come,
GHOSTLY = -0.1  # and below which something has gone
GHOST_SECONDS = 0.6  # for which a ghost keeps still before it is absorbed
SHADOW_EDGE = 8.0
SPECK_DOUBT = 200.0
REMNANT = 0.15
SOLID = 0.55  # this opacity is never a shadow's
LEAST_AGE = 0.25  # seconds
TRAVEL = 2.5  # pixels that any visitor must go
TRAVEL_SIZES = 0.15  # or this share of its size, for a large blob's centre wanders with its edge
TRAVEL_DOUBT = 2.0  # and pixels more for each unit of doubt
STRIDES_DOUBT = 1.3
WAVING = 1.7
STIRS = 4  # small moves that make someone who waves a visitor
UNREST_DOUBT = 20_000.0
FAMILIAR_DOUBT = 20.0
RARE = 2.5  # with less doubt than this, a blob is kept out of the background even before it moves
STRONG = 0.72  # foliage seldom gives this much evidence
RESTLESS = 0.01
TETHER = 120.0  # pixels
BRANCH = 20.0  # with a longer tether than this, a blob is background until it has outrun it


@inlined
def _doubt(track: Track) -> float:
    """How readily the background itself makes such a blob here, on a log scale: 0 is never."""
    return math.log(1 + UNREST_DOUBT * track.unrest / track.blob.area + FAMILIAR_DOUBT * track.familiarity**2)


@inlined
def _tether(track: Track) -> float:
    """How far it might go and still be a branch: one that is faint, like its surroundings, and in a restless place."""
    faintness = min(max((STRONG - track.strength) / (STRONG - 0.5), 0.0), 1.0)
    return float(TETHER * faintness * track.familiarity * min(track.unrest / RESTLESS, 1.0))


@inlined
def _is_shadow(track: Track) -> bool:
    """The background shows through a shadow or a pool of light, everywhere but at its edge."""
    return bool(track.opacity < min(SOLID, SHADOW_EDGE / math.sqrt(track.blob.area)))


@inlined
def _is_ghost(track: Track, time: float) -> bool:
    """What has gone leaves one. So does a switch of light, wherever it was more than a gain."""
    if track.born_of_light and not track.moving:
        return bool(time - track.moved > GHOST_SECONDS)
    gone = track.novelty < GHOSTLY or (track.moving and track.blob.area < REMNANT * track.bulk)
    return bool(gone and time - track.stirred > GHOST_SECONDS)


@inlined
def judge(track: Track, time: float, settle_time: float) -> int:
    """The claim on its pixels. Marks it as moving once it has behaved like a visitor."""
    if _is_ghost(track, time) or time - track.moved > settle_time:
        track.moving = 0
        return ABSORB
    if track.moving:
        return HELD
    if track.novelty < NOVEL or _is_shadow(track):
        return FREE
    doubt, tether = _doubt(track), _tether(track)
    far = (
        max(TRAVEL, (0.5 if track.born_of_light else TRAVEL_SIZES) * math.sqrt(track.blob.area))
        + TRAVEL_DOUBT * doubt
        + tether
    )
    chance = math.log(math.exp(doubt) + SPECK_DOUBT / track.blob.area)
    walks = track.strides > 0.5 + STRIDES_DOUBT * chance and track.stirs >= 2 and travel(track) > far
    waves = chance < WAVING and not track.born_of_light and min(track.stirs, track.strides) >= STIRS
    if (walks or waves) and time - track.born > LEAST_AGE:
        track.moving = 1
        return HELD
    return FREE if tether > BRANCH + math.sqrt(track.blob.area) else HELD if doubt < RARE else SUSPECT
