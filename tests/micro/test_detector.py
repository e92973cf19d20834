"""Every frame here is processed with the heap locked, so that any allocation fails the test."""

import numpy as np
import pytest

from stillwatch.simulation import Dusk, Exposure, Infrared, Insects, Scene, Walker, crossing
from tests.micro.rig import HEIGHT, WIDTH, detect, film

CONDITIONS = {
    "wind alone": [],
    "brighter and back": [Exposure(3, 5)],
    "blown out and back": [Exposure(3, 5, gain=2.5)],
    "darker": [Exposure(3, gain=0.5, fade=1)],
    "dusk": [Dusk(2, fade=5)],
    "night mode": [Infrared(3)],
    "insects": [Insects(3)],
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_only_the_visitor_makes_an_event(condition, tmp_path):
    frames = film([*CONDITIONS[condition], Walker(crossing(8, 3))], 12.5)
    (event,) = detect(frames, tmp_path, quiet_time=1)
    assert (event["start"], event["end"]) == pytest.approx((8.2, 10.8), abs=0.4)
    assert event["ending"] == "quiet"


@pytest.mark.parametrize("rate", [3, 25])
def test_the_frame_rate_does_not_matter(rate, tmp_path):
    (event,) = detect(film([Walker(crossing(3, 4))], 7.5, rate), tmp_path, rate)
    assert (event["start"], event["end"]) == pytest.approx((3.4, 6.6), abs=0.4)


def test_the_box_is_where_the_visitor_is(tmp_path):
    script = [Walker(crossing(3, 3))]
    (event,) = detect(film(script, 6), tmp_path)
    rows, columns = np.nonzero(Scene(script, width=WIDTH, height=HEIGHT).mask(event["start"] + event["peak"]))
    assert event["box"] == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=2)


def test_someone_who_was_there_at_the_start_leaves_no_ghost(tmp_path):
    (event,) = detect(film([Walker([(0, 0.5, 0.88), (4, 0.5, 0.88), (6, 1.1, 0.88)])], 9), tmp_path, quiet_time=2)
    assert event["end"] < 6.2


def test_specks_make_no_event(footage, tmp_path):
    frames = np.concatenate([footage[0]] * 2)
    frames[30:, ::3, ::3] = 255
    assert detect(frames, tmp_path, least_size=0, least_duration=0) == []


@pytest.mark.parametrize(
    ("settings", "count"),
    [({}, 1), ({"quiet_time": 2}, 2), ({"least_duration": 3}, 0), ({"least_size": 0.2}, 0)],
    ids=str,
)
def test_the_settings_decide_what_two_visits_make(settings, count, footage, tmp_path):
    assert len(detect(np.concatenate(footage * 2), tmp_path, **settings)) == count


def test_sensitivity_decides_about_a_faint_object(tmp_path):
    frames = np.full((60, HEIGHT, WIDTH), 120, np.uint8)
    frames[1::2] += 3
    frames[:, :, ::2] = frames[::-1, :, ::2]  # a flicker that is no change of brightness
    for step in range(15):
        frames[45 + step, 20:40, 3 * step : 3 * step + 15] = 136
    assert [len(detect(frames, tmp_path, sensitivity=each)) for each in (0, 1)] == [0, 1]


def test_endless_motion_goes_on_in_parts(footage, tmp_path):
    first, second = detect(np.concatenate([footage[0]] + [footage[1]] * 33), tmp_path, rate=3)
    assert (first["ending"], first["end"]) == ("continued", second["start"])
    assert first["end"] - first["start"] == pytest.approx(300, abs=3)
