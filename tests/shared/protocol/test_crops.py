from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from stillwatch.events.rules import PART_MS
from stillwatch.imaging.frame import Frame
from stillwatch.protocol.crops import MAX_AT_ONCE, CropSchedule, cut

MIDDLE, AT_EDGE = (0.4, 0.4, 0.5, 0.6), (0.0, 0.4, 0.1, 0.6)


def moments(objects, seconds=30):
    schedule = CropSchedule()
    return [
        (tick / 10, [id for id, _ in due]) for tick in range(seconds * 10) if (due := schedule.take(tick / 10, objects))
    ]


def test_a_visit_of_30_s_gets_six_crops_the_first_at_once():
    assert [time for time, _ in moments([(1, MIDDLE)])] == [0, 0.5, 1.5, 4.5, 13.5, 22.5]


def test_crops_go_on_for_as_long_as_an_event_can_last():
    times = [time for time, _ in moments([(1, MIDDLE)], PART_MS // 1000)]
    assert np.diff([*times, PART_MS / 1000]).max() <= 9


def test_an_object_at_the_edge_is_given_a_moment_to_come_in():
    assert moments([(1, AT_EDGE)])[0] == (0.5, [1])


def test_in_a_crowd_everyone_gets_a_first_crop_before_anyone_gets_a_second():
    taken = moments([(id, MIDDLE) for id in range(12)])
    assert max(len(ids) for _, ids in taken) == MAX_AT_ONCE
    assert sorted(id for _, ids in taken[:3] for id in ids) == list(range(12))


@pytest.mark.parametrize("box", [MIDDLE, AT_EDGE, (0, 0, 1, 1), (0.9, 0.9, 1, 1), (0.5, 0.5, 0.5, 0.5)])
@pytest.mark.parametrize(("width", "height"), [(1920, 1080), (321, 241), (16, 16)])
def test_a_crop_shows_the_region_that_it_claims(box, width, height):
    ramp = np.broadcast_to(np.linspace(0, 255, width).astype(np.uint8), (height, width))
    chroma = np.full(((height + 1) // 2, (width + 1) // 2), 128, np.uint8)
    crop = cut(Frame(0, ramp, (chroma, chroma), full_range=True), box)
    picture = Image.open(BytesIO(crop.jpeg)).convert("L")
    left, _, right, _ = crop.region
    assert max(picture.size) <= 256
    assert left <= box[0] <= box[2] <= right + 1 / width
    assert np.asarray(picture).mean() == pytest.approx(255 * (left + right) / 2, abs=2)
