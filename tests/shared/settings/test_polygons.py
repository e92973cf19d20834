"""Polygons cover what was meant, in whatever order their corners were typed."""

from itertools import permutations

import numpy as np
import pytest
from pydantic import ValidationError

from stillwatch.imaging.frame import Frame
from stillwatch.privacy import Blackout
from stillwatch.settings.detector import DetectorSettings
from stillwatch.settings.fields import NEW_INPUT
from stillwatch.settings.loading import load_settings
from stillwatch.settings.rules import Rules

CLOCKWISE = (0.2, 0.2), (0.8, 0.2), (0.8, 0.6), (0.2, 0.6)
READING_ORDER = (0.2, 0.2), (0.8, 0.2), (0.2, 0.6), (0.8, 0.6)
REFUSED = {
    "on one line": ([(0.1, 0.1), (0.2, 0.2), (0.7, 0.7)], "no area"),
    "one corner thrice": ([(0.5, 0.5)] * 3, "no area"),
    "there and back": ([(0, 0), (1, 0), (1, 1), (1, 0)], "no area"),
    "an L in reading order": ([(0, 0), (0.4, 0), (0.4, 0.6), (1, 0.6), (0, 1), (1, 1)], "edges cross"),
}
KEPT = {
    "anticlockwise": CLOCKWISE[::-1],
    "closed": (*CLOCKWISE, CLOCKWISE[0]),
    "an L": ((0, 0), (0.4, 0), (0.4, 0.6), (1, 0.6), (1, 1), (0, 1)),
    "with a hole": ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0), (0.2, 0.2), *CLOCKWISE[::-1]),
}


def hidden(corners):
    white = Frame.from_yuv420(np.full((150, 100), 255, np.uint8), 0.0)
    return Blackout(DetectorSettings(privacy=[corners]).privacy).apply(white).luma < 255


def zone(corners):
    return {"zones": [{"name": "a", "points": corners}]}


def test_a_privacy_rectangle_is_hidden_whole_in_any_order_of_corners():
    expected = hidden(CLOCKWISE)
    assert expected[20:60, 20:80].all()
    for corners in permutations(CLOCKWISE):
        assert np.array_equal(hidden(corners), expected), corners
    assert np.array_equal(hidden([(x, y) for y in (0.2, 0.6) for x in (0.2, 0.5, 0.8)]), expected)


def test_a_file_in_reading_order_gives_the_rectangle_and_says_so(tmp_path, caplog):
    corners = [[0, 0], [1, 0], [0, 0.3], [1, 0.3]]
    (tmp_path / "edge.yaml").write_text(f"privacy: [{corners}]\nzones: [{{name: a, points: {corners}}}]")

    settings = load_settings(tmp_path / "edge.yaml")

    assert settings.privacy[0] == settings.zones[0].points == ((0, 0), (1, 0), (1, 0.3), (0, 0.3))
    assert caplog.text.count("so it is taken as [[0, 0], [1, 0], [1, 0.3], [0, 0.3]]") == 1


@pytest.mark.parametrize(("corners", "words"), REFUSED.values(), ids=REFUSED)
def test_a_polygon_whose_meaning_is_unclear_is_refused(corners, words):
    with pytest.raises(ValidationError, match=words):
        DetectorSettings(privacy=[corners])
    with pytest.raises(ValidationError, match=words):
        Rules.model_validate(zone(corners), context=NEW_INPUT)


@pytest.mark.parametrize("corners", KEPT.values(), ids=KEPT)
def test_a_sound_polygon_stays_as_it_was_typed(corners):
    assert DetectorSettings(privacy=[corners]).privacy == (corners,)


@pytest.mark.parametrize("corners", [READING_ORDER, *(corners for corners, _ in REFUSED.values())])
def test_stored_zones_open_unchanged_so_that_their_events_replay(corners):
    assert Rules.model_validate(zone(corners)).zones[0].points == tuple(corners)
