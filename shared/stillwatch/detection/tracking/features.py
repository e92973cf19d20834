"""The features on which a track is classified: how it looks, how it has moved, and what else the scene shows."""

import math
from typing import Any, NamedTuple

from stillwatch.simd.jit import inlined

MIN_ELONGATION = 5.0  # a person's: the squared diagonal of the box, over the area
SPECK_AREA = 80.0  # pixels: about the largest raindrop or snowflake


class Feature(NamedTuple):
    name: str
    sign: int
    """1 if more of it can only raise the confidence, -1 if it can only lower it, and 0 if that depends."""
    reason: str
    """What to say of a track that was rejected chiefly for this."""


FEATURES = (
    Feature("edge_contrast", 0, "its outline is more in the background than in the picture, like a ghost's"),
    Feature("sharpness", 1, "its outline is blurred, like light or something at the lens"),
    Feature("elongation", -1, "it is long and thin, like a strand of web"),
    Feature("fill", 0, "it fills too little or too much of its box, like a strand or a screen"),
    Feature("texture_match", -1, "the background's texture shows through it"),
    Feature("texture_kept", -1, "the background's texture is still there, as under light or shade"),
    Feature("residual", 1, "other light explains most of it"),
    Feature("texture_gain", 0, "its texture is unlike an object's"),
    Feature("neighbour_match", -1, "it looks like the background beside it, as a branch does"),
    Feature("contrast", 0, "its contrast is unlike an object's"),
    Feature("polarity", 0, "it is all brighter or all darker, like light or shade"),
    Feature("strength", 1, "it is faint"),
    Feature("dynamics", -1, "the background there often stands out by itself"),
    Feature("activity", -1, "that place is always changing"),
    Feature("past_activity", -1, "that place was changing before it came"),
    Feature("change", 0, "it changes too little or too much from moment to moment"),
    Feature("size", 0, "its size is unlike an object's"),
    Feature("aspect", 0, "its shape is unlike an object's"),
    Feature("at_border", 0, "it is partly out of view"),
    Feature("age", 0, "it was seen too briefly, or for too long to have done so little"),
    Feature("moving_time", 1, "it changed in jumps, like a clock or a lamp, and never moved for long"),
    Feature("jump", -1, "much of it appeared at a stroke, like a light or damage to the picture"),
    Feature("coverage", 1, "it came and went"),
    Feature("travel", 1, "it did not go far"),
    Feature("deformation", 1, "its outline stayed where it was"),
    Feature("straightness", 1, "it went to and fro"),
    Feature("speed", 0, "it was too fast or too slow for its size"),
    Feature("fall", -1, "it is a speck that went straight down or up, like rain or snow"),
    Feature("jitter", -1, "its course was erratic, like an insect's"),
    Feature("area_jitter", -1, "its area flickered"),
    Feature("clutter", -1, "many other blobs were coming and going"),
    Feature("elsewhere", -1, "much else stood out in other parts of the view"),
    Feature("history", 0, "the view was too new to tell"),
    Feature("scene_activity", -1, "much of the view is always changing"),
    Feature("noise", -1, "the picture is noisy or restless all over"),
    Feature("mismatch", -1, "the camera was shaking, or the view was hard to recognise"),
)


class Conditions(NamedTuple):
    """The state of the whole view."""

    width: int
    height: int
    age: float
    """Seconds for which it has been watched."""
    activity: float
    """The mean of the activity map."""
    noise: float
    """Its standard deviation, over the contrast. Foliage all over the view raises it too."""
    mismatch: float
    """By what share the landmarks match less well than usual."""
    switched: bool
    """A light was switched a moment ago."""


@inlined
def at_border(blob: Any, conditions: Conditions) -> bool:
    return bool(min(blob.left, blob.top, conditions.width - blob.right, conditions.height - blob.bottom) < 1)


@inlined
def feature_values(track: Any, conditions: Conditions, clutter_area: float) -> tuple[float, ...]:
    """In the order of `FEATURES`. Logarithms even out the ranges, and caps keep rare values from counting for much."""
    look, age = track.look, track.seen - track.born
    size, speed = math.sqrt(track.area), math.hypot(track.vx, track.vy)
    appearance = (
        look.edge_contrast,
        look.sharpness,
        math.log(max((track.width**2 + track.height**2) / track.area, MIN_ELONGATION)),
        min(track.area / (track.width * track.height), 1.0),
        look.texture_match,
        look.texture_kept,
        math.log(0.05 + look.residual),
        look.texture_gain,
        look.neighbour_match,
        look.contrast,
        look.polarity,
        look.strength,
        math.log1p(300 * look.dynamics),
        math.log1p(20 * look.activity),
        math.log1p(50 * look.past_activity),
        look.change,
        math.log(size),
        math.log(track.height / track.width),
        float(track.at_border),
    )
    motion = (
        math.log(0.1 + min(age, 8.0)),
        math.log(0.2 + min(track.moving_time, 4.0)),
        math.log(10 + math.sqrt(track.jump)),
        (track.visible + 0.1) / (age + 0.1),
        math.log1p(min(math.hypot(track.consistent_x, track.consistent_y), 80.0)),
        math.log(0.1 + min(track.deformation, 2.0)),
        math.hypot(track.net_x, track.net_y) / (track.path + 1.0),
        math.log(0.1 + speed / size),
        abs(track.vy) / (speed + size) * SPECK_AREA / (SPECK_AREA + track.area),
        track.jitter,
        track.area_jitter,
    )
    own_activity = 3 * look.activity * track.area / (conditions.width * conditions.height)
    scene = (
        math.log1p(10 * clutter_area / track.area),
        math.log1p(5 * track.elsewhere / track.area),
        min(conditions.age, 6.0),
        math.log1p(200 * max(conditions.activity - own_activity, 0.0)),
        math.log(0.02 + conditions.noise),
        min(max(conditions.mismatch, 0.0), 0.6),
    )
    return appearance + motion + scene
