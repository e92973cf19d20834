"""Judges a track by how it looks and behaves: visitor, ghost, or something that the background does.

Nothing is ruled out for being in a bad place. The more a track is like foliage or rain, the further it has to go.
"""

import math

from stillwatch.detection.claims import ABSORB, FREE, HELD, SUSPECT
from stillwatch.detection.track import FLAKE, Track, falls, note_move, travel
from stillwatch.simd.jit import inlined

# Ghosts and shadows
GHOSTLY = -0.1  # the novelty below which something has gone
GHOST_SECONDS = 0.6  # for which a ghost keeps still before it is absorbed
SOLID = 0.55  # this opacity is never a shadow's
SHADOW_EDGE = 8.0  # nor is a greater opaque area than this many times its size

# Doubt
UNREST_DOUBT = 20_000.0
FAMILIAR_DOUBT = 20.0
SPECK_DOUBT = 200.0  # pixels: below this area, raindrops and insects can line up by chance
RARE = 2.5  # with less doubt than this, a blob is kept out of the background even before it moves

# Branches
FAINT, STRONG = 0.5, 0.72  # foliage gives evidence between these
RESTLESS, VERY_RESTLESS = 0.01, 0.05  # the unrest of a place with foliage
BRANCH_TETHER = 120.0  # pixels, for a blob that is wholly faint and familiar
TWIG_TETHER = 20.0  # and for a small one in a very restless place, however it looks
GUST_TETHER = 0.01  # and for each pixel of the view that is astir with no object there
BRANCH = 20.0  # with a longer tether than this, a blob is background until it has outrun it
BRANCH_SECONDS = 3.0  # and again, if it stays within it for this long

# Visitors
MIN_AGE = 0.25  # seconds
FAINT_NOVELTY = 0.25  # that a faint blob needs: a shifted edge or a new patch of sun has less
SURE = 0.62  # the strength that it needs to be believed when it waves; a flickering screen has less
ROOTED_SECONDS = 6.0  # the longest pause of one that never left its place
TRAVEL = 2.5  # pixels that any visitor must go,
TRAVEL_SIZES = 0.15  # or this share of its size, for a large blob's centre wanders with its edge,
RELIT_TRAVEL_SIZES = 0.5  # and more so just after a switch of light
TRAVEL_DOUBT = 2.0  # pixels more for each unit of doubt
STRIDES_DOUBT = 1.3
STIRS = 4  # small moves that make a visitor of someone who waves,
WAVING_SECONDS = 0.9  # over this long,
WAVING = 2.2  # where there is less doubt than this


@inlined
def _doubt(track: Track, speck: float) -> float:
    """How readily the background itself makes such a blob here, on a log scale: 0 is never."""
    familiar = FAMILIAR_DOUBT * track.familiarity * track.familiarity
    return math.log(1 + (UNREST_DOUBT * track.unrest + speck) / track.blob.area + familiar)


@inlined
def _faintness(track: Track) -> float:
    return float(min(max((STRONG - track.strength) / (STRONG - FAINT), 0.0), 1.0))


@inlined
def _tether(track: Track) -> float:
    """How far it might go and still be a branch: one that is faint, like its surroundings, and in a restless place."""
    return float(BRANCH_TETHER * _faintness(track) * track.familiarity * min(track.unrest / RESTLESS, 1.0))


@inlined
def _is_shadow(track: Track, size: float) -> bool:
    """The background shows through a shadow or a pool of light, everywhere but at its edge."""
    return bool(track.opacity < min(SOLID, SHADOW_EDGE / size))


@inlined
def _is_ghost(track: Track, time: float) -> bool:
    """What has gone leaves one. So does a switch of light, wherever it was more than a gain."""
    if track.relit and not track.moving:
        return bool(time - track.moved > GHOST_SECONDS)
    return bool(track.novelty < GHOSTLY and time - track.stirred > GHOST_SECONDS)


@inlined
def _walks(track: Track, size: float, tether: float, commotion: float) -> bool:
    twig = min(track.unrest / VERY_RESTLESS, 1.0) * min(SPECK_DOUBT / track.blob.area, 1.0)
    far = max(TRAVEL, (RELIT_TRAVEL_SIZES if track.relit else TRAVEL_SIZES) * size)
    far += TRAVEL_DOUBT * _doubt(track, 0.0) + tether + min(TWIG_TETHER * twig + GUST_TETHER * commotion, TWIG_TETHER)
    steady = track.strides > 0.5 + STRIDES_DOUBT * _doubt(track, SPECK_DOUBT + commotion) and track.stirs > 1
    return bool(steady and travel(track) > far)


@inlined
def _waves(track: Track, commotion: float) -> bool:
    calm = track.unrest < RESTLESS and commotion < track.blob.area and _doubt(track, SPECK_DOUBT) < WAVING
    lasts = track.seen - track.born > WAVING_SECONDS and not track.relit
    stirs = track.stirs >= STIRS and track.strides > _doubt(track, SPECK_DOUBT + commotion)
    return bool(calm and lasts and stirs and track.strength > SURE)


@inlined
def _was_mistaken(track: Track, tether: float, time: float) -> bool:
    """Only what is no branch, and came from somewhere, stays a visitor through a pause."""
    if tether > BRANCH:
        return bool(time - track.moved > BRANCH_SECONDS)
    return bool(not track.arrived and time - track.stirred > ROOTED_SECONDS)


@inlined
def _start_over(track: Track) -> None:
    track.moving = track.stirs = 0
    track.dx = track.dy = 0.0


@inlined
def judge(track: Track, time: float, settle_time: float, commotion: float, snowing: bool) -> int:
    """The claim on its pixels. Marks it as moving once it has behaved like a visitor.

    `commotion` is the area of the other blobs that were last judged to be no object, or doubtful.
    """
    if snowing and (falls(track) or (track.hits < 3 and track.blob.area < FLAKE)):
        _start_over(track)
        return SUSPECT
    size, tether = math.sqrt(track.blob.area), _tether(track)
    note_move(track, max(TRAVEL, TRAVEL_SIZES * size) + (tether if track.moving else 0.0), time)
    if _is_ghost(track, time) or time - track.moved > settle_time:
        track.moving = 0
        return ABSORB
    if track.moving and _was_mistaken(track, tether, time):
        _start_over(track)
    if track.moving:
        return HELD
    if track.novelty < 0 or _is_shadow(track, size):
        return FREE
    real = time - track.born > MIN_AGE and track.novelty >= FAINT_NOVELTY * _faintness(track)
    if real and (_walks(track, size, tether, commotion) or _waves(track, commotion)):
        track.moving = 1
        return HELD
    if tether > BRANCH + size:
        return FREE
    rooted = not track.stirs and time - track.born > GHOST_SECONDS  # a lamp or a sign, if it keeps coming back
    return HELD if _doubt(track, 0.0) < RARE and not rooted else SUSPECT
