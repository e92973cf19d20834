"""The classifier and a track's life, as plain Python."""

import numpy as np
import pytest

from stillwatch import Detector, DetectorSettings
from stillwatch.detection.explain import DROPPED, Explainer, main_reason
from stillwatch.detection.tracking import lifecycle
from stillwatch.detection.tracking.classifier import THRESHOLD, fitted_weights, log_odds
from stillwatch.detection.tracking.features import FEATURES
from stillwatch.detection.tracking.track import TRACK
from stillwatch.detection.update_mask import Update
from stillwatch.simulation import Scene, Walker, Web, crossing

WEIGHTS = fitted_weights()
NAMES = [feature.name for feature in FEATURES]


def changed(features, **changes):
    features = features.copy()
    for name, change in changes.items():
        features[NAMES.index(name)] += change
    return features


def test_a_typical_object_is_likely():
    assert log_odds(WEIGHTS.typical, WEIGHTS) > lifecycle.LIKELY


@pytest.mark.parametrize("feature", FEATURES, ids=NAMES)
def test_each_feature_moves_the_confidence_and_only_in_its_own_direction(feature):
    tracks = WEIGHTS.typical + np.random.default_rng(0).normal(0, 0.8, (8, len(FEATURES))).astype(np.float32)
    effects = np.array([log_odds(changed(t, **{feature.name: 0.5}), WEIGHTS) - log_odds(t, WEIGHTS) for t in tracks])
    assert abs(effects).max() > 0.02
    assert (effects * feature.sign >= -1e-5).all()


def test_the_reason_names_the_feature_that_cost_most():
    assert "faint" in main_reason(changed(WEIGHTS.typical, strength=-0.3, jitter=0.1))


def a_track(*, edge_contrast=0.5, change=0.0, **fields):
    """An established track of a square that came from somewhere, and stopped at time 0."""
    track = np.zeros(1, TRACK).view(np.recarray)[0]
    track.blob.area = track.area = 100
    track.width = track.height = 10
    track.look.edge_contrast, track.look.changed = edge_contrast, change
    for name, value in (
        {"peak": THRESHOLD, "arrived": 1, "steps": 9, "moving_time": 1, "deformation": 1} | fields
    ).items():
        track[name] = value
    return track


@pytest.mark.parametrize(
    ("track", "seconds"),
    [
        (a_track(), 45),
        (a_track(edge_contrast=-0.5), 1.5),
        (a_track(arrived=0), 6),
        (a_track(recent_area=900, change=0.2), 6),
        (a_track(recent_area=900), 3),
        (a_track(arrived=0, parent=7, parent_area=900, height=20), 3),
        (a_track(arrived=0, parent=7, parent_area=900, change=0.2), 6),
        (a_track(unloaded=1), 3),
        (a_track(unloaded=1, height=30), 45),
        (a_track(unloaded=1, height=20, area=190), 3),
        (a_track(after_switch=1, peak=0), 0.6),
        (a_track(after_switch=1), 45),
    ],
    ids=[
        "visitor",
        "ghost",
        "door",
        "remnant",
        "still remnant",
        "parcel",
        "pet",
        "car",
        "companion",
        "van",
        "lit patch",
        "lit visitor",
    ],
)
def test_how_long_something_may_keep_still_before_it_is_background(track, seconds):
    before, after = (lifecycle.decide(track, seconds + step, settle_time=45) for step in (-0.1, 0.1))
    assert before != Update.ABSORB == after


@pytest.mark.parametrize(("ranged", "update"), [(0, Update.LEARN), (40, Update.FREEZE)], ids=["swaying", "roaming"])
def test_what_goes_nowhere_new_is_learned_although_it_moves(ranged, update):
    assert lifecycle.decide(a_track(shifted=50, ranged=ranged), 50, settle_time=45) == update


@pytest.mark.parametrize("roamed", [False, True])
def test_where_something_always_sways_a_track_must_go_further_than_that(roamed):
    track = a_track(peak=0, confidence=9, roamed=roamed)
    track.look.past_activity = 0.3
    lifecycle.accumulate(track, 9, 0.1, 0.1, watched=60)
    assert lifecycle.is_established(track) == roamed


@pytest.mark.parametrize(("change", "established"), [(0.5, False), (0.0, True)], ids=["moving", "pausing"])
def test_lasting_doubt_withdraws_a_track_unless_it_is_pausing(change, established):
    track = a_track(change=change)
    for time in np.arange(0, 5, 0.1):
        lifecycle.accumulate(track, -5, 0.1, time, watched=9)
    assert lifecycle.is_established(track) == established


@pytest.mark.parametrize(("moving_time", "translation"), [(0.3, 0), (0.6, 0), (0.3, 3)])
def test_what_has_only_appeared_is_not_confirmed_however_it_looks(moving_time, translation):
    track = a_track(peak=0, confidence=9, moving_time=moving_time, translation=translation)
    lifecycle.accumulate(track, 9, 0.1, 0.1, watched=9)
    assert lifecycle.is_established(track) == (moving_time > 0.5 or translation > 2)


def test_what_changes_only_within_a_fixed_outline_is_not_confirmed():
    assert not lifecycle.has_moved(a_track(moving_time=9, deformation=0.05))


@pytest.mark.parametrize(("area", "update"), [(100, Update.LEARN), (400, Update.SLOW)])
def test_a_large_strong_blob_is_in_the_mask_before_it_is_trusted(area, update):
    track = a_track(peak=-5, confidence=-5)
    track.blob.area, track.look.strength = area, 0.8
    assert lifecycle.decide(track, 0.1, settle_time=45) == update


@pytest.mark.parametrize(("accompanied", "width", "shadow"), [(1, 40, True), (0, 40, False), (1, 10, False)])
def test_a_dark_streak_beside_an_object_is_its_shadow(accompanied, width, shadow):
    track = a_track(peak=0, confidence=9, accompanied=accompanied, width=width)
    track.look.polarity = -1
    lifecycle.accumulate(track, 9, 0.1, 0.1, watched=9)
    assert lifecycle.is_established(track) != shadow


def test_one_good_step_confirms_nothing():
    track = a_track(peak=0)
    lifecycle.accumulate(track, THRESHOLD + 1, 0.1, 0.1, watched=9)
    assert 0 < track.peak < THRESHOLD


def explained(script, **settings):
    explainer = Explainer()
    detector, drawn = Detector(DetectorSettings(**settings), observer=explainer), set()
    for frame in Scene(script, wind=0).frames(8, 10):
        detector.process(frame)
        drawn |= {candidate.track for candidate in explainer.current}
    rejected = explainer.finish()
    assert {track.track for track in rejected} <= drawn
    return rejected


def test_a_rejected_track_is_explained():
    track = max(explained([Web(3)]), key=lambda track: len(track.boxes))
    assert 3 <= track.started < track.ended
    assert track.confidence < track.needed
    assert list(track.features) == NAMES
    assert track.reason in {feature.reason for feature in FEATURES}


def test_a_visitor_is_listed_only_if_the_rules_dropped_it():
    visit = [Walker(crossing(3, 4))]
    assert explained(visit) == []
    assert [track.reason for track in explained(visit, least_size=0.5)] == [DROPPED]
