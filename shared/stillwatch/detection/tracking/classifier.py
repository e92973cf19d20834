"""Rule-based track classifier: confirms a track, or marks it as a ghost or as dynamic background.

No place is ruled out. The more a track is like foliage or rain, the further it has to travel.
"""

import math

from stillwatch.detection.tracking.track import FLAKE, Track, falls, note_move, travel
from stillwatch.detection.update_mask import Update
from stillwatch.simd.jit import inlined

# Ghosts and shadows
GHOSTLY = -0.1  # the edge contrast below which something has gone
GHOST_SECONDS = 0.6  # for which a ghost keeps still before it is absorbed
SOLID = 0.55  # this opacity is never a shadow's
SHADOW_EDGE = 8.0  # nor is a greater opaque area than this many times its size

# Clutter
DYNAMICS_CLUTTER = 20_000.0
MATCH_CLUTTER = 20.0
SPECK_AREA = 200.0  # pixels: below this area, raindrops and insects can line up by chance
RARE = 2.5  # with a lower clutter score than this, a blob is kept out of the background even before it moves

# Branches
FAINT, STRONG = 0.5, 0.72  # foliage gives scores between these
DYNAMIC, VERY_DYNAMIC = 0.01, 0.05  # the dynamics of a place with foliage
BRANCH_SWAY = 120.0  # pixels, for a blob that is wholly faint and familiar
TWIG_SWAY = 20.0  # and for a small one in a very restless place, however it looks
GUST_SWAY = 0.01  # and for each pixel of the view that is astir with no object there
BRANCH = 20.0  # with a larger sway radius than this, a blob is background until it has outrun it
BRANCH_SECONDS = 3.0  # and again, if it stays within it for this long

# Confirmation
MIN_AGE = 0.25  # seconds
FAINT_EDGE_CONTRAST = 0.25  # that a faint blob needs: a shifted edge or a new patch of sun has less
SURE = 0.62  # the strength that it needs to be believed when it waves; a flickering screen has less
ROOTED_SECONDS = 6.0  # the longest pause of one that never left its place
TRAVEL = 2.5  # pixels that any visitor must go,
TRAVEL_SIZES = 0.15  # or this share of its size, for a large blob's centre wanders with its edge,
RELIT_TRAVEL_SIZES = 0.5  # and more so just after a switch of light
TRAVEL_PER_CLUTTER = 2.0  # pixels more for each unit of clutter score
STEPS_PER_CLUTTER = 1.3
SMALL_MOVES = 4  # small moves that make a visitor of someone who waves,
WAVING_SECONDS = 0.9  # over this long,
WAVING = 2.2  # where there is a lower clutter score than this


@inlined
def _clutter_score(track: Track, speck: float) -> float:
    """How readily the background itself makes such a blob here, on a log scale: 0 is never."""
    matched = MATCH_CLUTTER * track.neighbour_match * track.neighbour_match
    return math.log(1 + (DYNAMICS_CLUTTER * track.dynamics + speck) / track.blob.area + matched)


@inlined
def _faintness(track: Track) -> float:
    return float(min(max((STRONG - track.strength) / (STRONG - FAINT), 0.0), 1.0))


@inlined
def _sway_radius(track: Track) -> float:
    """How far it might go and still be a branch: one that is faint, like its surroundings, and in a restless place."""
    return float(BRANCH_SWAY * _faintness(track) * track.neighbour_match * min(track.dynamics / DYNAMIC, 1.0))


@inlined
def _is_shadow(track: Track, size: float) -> bool:
    """The background shows through a shadow or a pool of light, everywhere but at its edge."""
    return bool(track.opacity < min(SOLID, SHADOW_EDGE / size))


@inlined
def _is_ghost(track: Track, time: float) -> bool:
    """What has gone leaves one. So does a switch of light, wherever it was more than a gain."""
    if track.after_switch and not track.confirmed:
        return bool(time - track.moved > GHOST_SECONDS)
    return bool(track.edge_contrast < GHOSTLY and time - track.shifted > GHOST_SECONDS)


@inlined
def _walks(track: Track, size: float, sway_radius: float, clutter_area: float) -> bool:
    twig = min(track.dynamics / VERY_DYNAMIC, 1.0) * min(SPECK_AREA / track.blob.area, 1.0)
    far = max(TRAVEL, (RELIT_TRAVEL_SIZES if track.after_switch else TRAVEL_SIZES) * size)
    far += (
        TRAVEL_PER_CLUTTER * _clutter_score(track, 0.0)
        + sway_radius
        + min(TWIG_SWAY * twig + GUST_SWAY * clutter_area, TWIG_SWAY)
    )
    consistent = (
        track.consistent_steps > 0.5 + STEPS_PER_CLUTTER * _clutter_score(track, SPECK_AREA + clutter_area)
        and track.small_moves > 1
    )
    return bool(consistent and travel(track) > far)


@inlined
def _waves(track: Track, clutter_area: float) -> bool:
    calm = track.dynamics < DYNAMIC and clutter_area < track.blob.area and _clutter_score(track, SPECK_AREA) < WAVING
    lasts = track.seen - track.born > WAVING_SECONDS and not track.after_switch
    small_moves = track.small_moves >= SMALL_MOVES and track.consistent_steps > _clutter_score(
        track, SPECK_AREA + clutter_area
    )
    return bool(calm and lasts and small_moves and track.strength > SURE)


@inlined
def _was_mistaken(track: Track, sway_radius: float, time: float) -> bool:
    """Only what is no branch, and came from somewhere, stays a visitor through a pause."""
    if sway_radius > BRANCH:
        return bool(time - track.moved > BRANCH_SECONDS)
    return bool(not track.arrived and time - track.shifted > ROOTED_SECONDS)


@inlined
def _start_over(track: Track) -> None:
    track.confirmed = track.small_moves = 0
    track.dx = track.dy = 0.0


@inlined
def classify(track: Track, time: float, settle_time: float, clutter_area: float, snowing: bool) -> int:
    """The update mode of its pixels. Confirms the track once it has behaved like an object.

    `clutter_area` is the area of the other blobs that were last classified as background, or uncertain.
    """
    if snowing and (falls(track) or (track.hits < 3 and track.blob.area < FLAKE)):
        _start_over(track)
        return Update.SLOW
    size, sway_radius = math.sqrt(track.blob.area), _sway_radius(track)
    note_move(track, max(TRAVEL, TRAVEL_SIZES * size) + (sway_radius if track.confirmed else 0.0), time)
    if _is_ghost(track, time) or time - track.moved > settle_time:
        track.confirmed = 0
        return Update.ABSORB
    if track.confirmed and _was_mistaken(track, sway_radius, time):
        _start_over(track)
    if track.confirmed:
        return Update.FREEZE
    if track.edge_contrast < 0 or _is_shadow(track, size):
        return Update.LEARN
    real = time - track.born > MIN_AGE and track.edge_contrast >= FAINT_EDGE_CONTRAST * _faintness(track)
    if real and (_walks(track, size, sway_radius, clutter_area) or _waves(track, clutter_area)):
        track.confirmed = 1
        return Update.FREEZE
    if sway_radius > BRANCH + size:
        return Update.LEARN
    rooted = not track.small_moves and time - track.born > GHOST_SECONDS  # a lamp or a sign, if it keeps coming back
    return Update.FREEZE if _clutter_score(track, 0.0) < RARE and not rooted else Update.SLOW
