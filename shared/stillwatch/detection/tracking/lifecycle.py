"""Track management: a track's confidence accumulates, it is established, and in the end it becomes background.

A track is *established* once its confidence has passed the default threshold, and *confirmed* once it has passed the
one that `sensitivity` sets. Only the first affects tracking and learning, so a higher sensitivity sees the very same
tracks, and confirms all that a lower one does.
"""

from typing import Any

from stillwatch.detection.tracking.classifier import THRESHOLD, threshold_for
from stillwatch.detection.tracking.track import MOVING, Track
from stillwatch.detection.update_mask import Update
from stillwatch.simd.jit import inlined

CONFIDENCE_SECONDS = 0.15  # the time constant with which the confidence follows the classifier
LIKELY, POSSIBLE = 0.0, -1.7  # log odds from which a blob is kept out of the background, and is in the mask
SALIENT_AREA, SALIENT_STRENGTH = 150.0, 0.65  # pixels, and a mean foreground score: foliage seldom has both
INELIGIBLE = -10.0  # the peak of a track that no sensitivity may confirm as yet
MIN_MOVING_TIME, MIN_TRANSLATION = 0.45, 1.5  # seconds of unbroken change, or pixels, that show that it has moved
SWITCH_MOVING_TIME = 1.0  # the seconds needed after a switch of light, since lamp and exposure take time to settle
MIN_DEFORMATION = 0.15  # sizes by which it must have reached beyond its first box during that change
REPORT_SECONDS = 1.0  # a track at rest is still reported for this long after it could first be confirmed
WITHDRAW_SECONDS = 3.0  # a track that goes on moving with a confidence below POSSIBLE for this long is withdrawn
GHOST_CONTRAST = -0.1  # a blob with less edge contrast is a ghost
GHOST_SECONDS = 1.5  # for which a ghost keeps still before it is absorbed
SWITCH_SECONDS = 0.6  # the same for a blob that a switch of light caused
DROPPED_SECONDS = 3.0  # the same for something that was put down, or that its driver has left
IN_PLACE_SECONDS = 6.0  # the same for something that never left its place, such as a door
MOTIONLESS = 0.03  # the share of a motionless object's pixels that may change
BOXLIKE, SLENDER = 0.68, 2.3  # what fills more of its box needs this ratio of height to width to be someone standing
FLAT, SPARSE = 3.0, 0.35  # a streak is this many times as wide as high, or fills less than this share of its box
DARKER = -0.5  # a shadow's polarity is below this
UPRIGHT = 1.5  # the least ratio of height to width of someone standing
REMNANT = 0.25  # with less than this share of its recent area, a still blob is what an object left behind
SWAY_ACTIVITY = 0.15  # a place with more past activity has something swaying in it
SWAY_HISTORY = 20.0  # seconds for which the view must have been watched to tell that


@inlined
def is_established(track: Track) -> bool:
    return bool(track.peak >= THRESHOLD)


@inlined
def is_ghost(track: Track) -> bool:
    return bool(track.look.edge_contrast < GHOST_CONTRAST)


@inlined
def is_cast_shadow(track: Track) -> bool:
    """A dark streak that has been beside an object. On a plain or blown-out ground, no texture gives it away."""
    flat = track.width > FLAT * track.height or track.area < SPARSE * track.width * track.height
    return bool(track.accompanied and flat and track.look.polarity < DARKER)


@inlined
def is_salient(track: Track) -> bool:
    """Large and strong enough to be in the mask at once, before there is evidence for any confidence."""
    return bool(track.blob.area > SALIENT_AREA and track.look.strength > SALIENT_STRENGTH)


@inlined
def has_moved(track: Track) -> Any:
    """A clock or a lamp changes at a stroke, and a screen keeps its outline. This also takes an array of tracks."""
    changing = (track.moving_time > MIN_MOVING_TIME) & (track.deformation > MIN_DEFORMATION)
    return changing | (track.translation > MIN_TRANSLATION)


@inlined
def is_upright(track: Track) -> bool:
    """Shaped like someone standing. A car seen end on is nearly as tall, but fills its box."""
    boxlike = track.area > BOXLIKE * track.width * track.height
    return bool(track.height > (SLENDER if boxlike else UPRIGHT) * track.width)


@inlined
def is_carried(track: Track) -> bool:
    """It split from something far larger, and has stayed there."""
    return bool(not track.arrived and 2 * track.area < track.parent_area)


@inlined
def is_remnant(track: Track) -> bool:
    """The track has stayed with something small, such as a parcel, while most of its object went on."""
    return bool(track.blob.area < REMNANT * track.recent_area)


@inlined
def is_inanimate(track: Track) -> bool:
    return bool(track.look.changed < MOTIONLESS and (is_carried(track) or not is_upright(track)))


@inlined
def accumulate(track: Track, odds: float, gap: float, time: float, watched: float) -> None:
    share = gap / (gap + CONFIDENCE_SECONDS) if track.steps > 1 else 1.0
    track.confidence += share * (odds - track.confidence)
    if track.confidence > POSSIBLE or (track.arrived and track.look.changed < MOTIONLESS):
        track.trusted = time
    withdrawn = time - track.trusted > WITHDRAW_SECONDS
    dynamic = watched > SWAY_HISTORY and track.look.past_activity > SWAY_ACTIVITY
    relit = track.after_switch and track.moving_time < SWITCH_MOVING_TIME
    eligible = (
        has_moved(track)
        and not is_cast_shadow(track)
        and (track.roamed or not (dynamic or relit or track.swaying or track.sudden))
    )
    peak = track.confidence if eligible else INELIGIBLE
    if withdrawn or track.steps == 1 or peak > track.peak:
        track.peaked = time if track.peak < threshold_for(0.0) else track.peaked
        track.peak = peak


@inlined
def is_reported(track: Track, time: float, threshold: float) -> bool:
    """Whether it is sighted. Only what has come from somewhere still counts while it is at rest."""
    if track.seen != time or track.update == Update.ABSORB.value:
        return False
    if track.peak < threshold:
        return bool(track.update != Update.LEARN.value)
    return bool(track.arrived or track.look.changed > MOVING / 2 or time - track.peaked < REPORT_SECONDS)


@inlined
def _longest_pause(track: Track, settle_time: float) -> float:
    """For how long it may keep still before it becomes background."""
    if track.after_switch and (is_ghost(track) or not is_established(track)):
        return SWITCH_SECONDS
    if is_ghost(track):
        return GHOST_SECONDS
    if (track.unloaded or is_remnant(track) or (track.parent and not track.arrived)) and is_inanimate(track):
        return DROPPED_SECONDS
    return settle_time if track.arrived and not is_remnant(track) else IN_PLACE_SECONDS


@inlined
def decide(track: Track, time: float, settle_time: float) -> int:
    """How the background is to learn its pixels. One that sways is no longer confirmed."""
    if time - track.shifted > min(_longest_pause(track, settle_time), settle_time):
        return Update.ABSORB.value
    if time - track.ranged > settle_time:
        if time - track.shifted > IN_PLACE_SECONDS:
            return Update.ABSORB.value
        track.swaying, track.roamed, track.peak = 1, 0, INELIGIBLE
        track.consistent_x = track.consistent_y = 0.0
    if track.swaying and not track.roamed:
        return Update.LEARN.value
    novel = time - track.born < SWITCH_SECONDS and track.look.past_activity < MOTIONLESS
    if is_established(track) or (track.confidence > LIKELY and (novel or has_moved(track))):
        return Update.FREEZE.value
    return Update.SLOW.value if track.confidence > POSSIBLE or is_salient(track) else Update.LEARN.value
