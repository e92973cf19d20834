"""The summary video, read back frame by frame."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from stillwatch import Frame
from stillwatch.errors import StillwatchError
from stillwatch.video import VideoWriter, open_video
from stillwatch_host.export.summary import RATE, write_summary
from stillwatch_host.export.summary.schedule import schedule
from stillwatch_host.export.summary.tubes import MAX_FRAMES, Tube
from stillwatch_host.store import EventFilter
from tests.host.cameras import BOX, Ingester, Journal

NOON = 1_800_000_000
VIEW, DECOY = 60, 120


def clip(path, shade, seconds=6, *, gap=(), width=320):
    """A second of lead-in, then an object at BOX, and a decoy outside the mask."""
    with VideoWriter(path, 10) as writer:
        for step in sorted({*range(10 * (seconds + 1))} - {*gap}):
            grey = np.full((240, 320), VIEW, np.uint8)
            if step >= 10:
                grey[60:180, 80:160], grey[20:100, 240:300] = shade, DECOY
            writer.write(Frame.from_grey(grey[:, :: 320 // width], step / 10))
    return path.read_bytes()


def pictures(path):
    with open_video(path) as video:
        return [frame.to_rgb()[..., 1] for frame in video]


def shade_at(picture, x, y):
    return int(picture[round(y * picture.shape[0]), round(x * picture.shape[1])])


def test_each_object_is_cut_out_by_its_mask_and_the_index_names_its_event(store, tmp_path):
    ingester, camera, shares = Ingester(store), Journal(), []
    shades = {
        ingester.add(camera, NOON + 3600 * hour, seconds=6, clip=clip(tmp_path / "clip.mp4", shade)): shade
        for hour, shade in enumerate([160, 180, 200, 220, 240, 255])
    }
    summary = write_summary(store, EventFilter(), tmp_path / "day.mp4", shares.append)
    frames = pictures(tmp_path / "day.mp4")
    assert len(frames) == round(summary.duration * RATE) < 6 * 6
    assert {appearance.event for appearance in summary.appearances} == set(shades)
    assert (summary.events, shares[-1], shares) == (6, 1, sorted(shares))
    for number, picture in enumerate(frames):
        shown = [each for each in summary.appearances if 0 <= number - round(each.start * RATE) < len(each.boxes)]
        assert all(each.boxes[0] == BOX for each in shown)
        assert min(abs(shade_at(picture, 0.37, 0.6) - shades[each.event]) for each in shown) <= 6
        assert abs(shade_at(picture, 0.85, 0.25) - VIEW) <= 4


def test_it_follows_the_filter_and_plays_cameras_in_turn(store, tmp_path):
    ingester = Ingester(store)
    porch, yard = ingester.add(Journal("porch"), NOON + 60), ingester.add(Journal("yard"), NOON)
    both = write_summary(store, EventFilter(), tmp_path / "both.mp4").appearances
    assert [(each.event, each.start) for each in both] == [(porch, 0), (yard, 2 / RATE)]
    (alone,) = write_summary(store, EventFilter(camera="yard"), tmp_path / "yard.mp4").appearances
    assert alone.event == yard
    with pytest.raises(StillwatchError, match="nothing to summarise"):
        write_summary(store, EventFilter(camera="shed"), tmp_path / "shed.mp4")


@pytest.mark.parametrize("video", [None, b"not a video"])
def test_without_a_clip_an_object_is_a_silhouette(store, tmp_path, video):
    Ingester(store).add(Journal(), NOON, clip=video)
    write_summary(store, EventFilter(), tmp_path / "day.mp4")
    first = pictures(tmp_path / "day.mp4")[0]
    assert shade_at(first, 0.37, 0.6) > 200 > 60 > shade_at(first, 0.85, 0.25)


def test_in_a_gap_of_its_clip_an_object_is_a_silhouette(store, tmp_path):
    Ingester(store).add(Journal(), NOON, seconds=4, clip=clip(tmp_path / "clip.mp4", 160, gap=range(15, 38)))
    write_summary(store, EventFilter(), tmp_path / "day.mp4")
    assert [shade_at(each, 0.37, 0.6) > 200 for each in pictures(tmp_path / "day.mp4")] == [False, True, True, False]


def test_an_upright_camera_keeps_its_shape_and_its_boxes_follow(store, tmp_path):
    for name, width in ("porch", 320), ("yard", 160):
        Ingester(store).add(Journal(name), NOON, clip=clip(tmp_path / "clip.mp4", 200, width=width))
    left, top, right, bottom = write_summary(store, EventFilter(), tmp_path / "day.mp4").appearances[-1].boxes[-1]
    last = pictures(tmp_path / "day.mp4")[-1]
    assert (left, right) == pytest.approx((0.25 + BOX[0] / 2, 0.25 + BOX[2] / 2))
    assert shade_at(last, (left + right) / 2, (top + bottom) / 2) == pytest.approx(200, abs=6)
    assert [shade_at(last, x, 0.9) for x in (0.2, 0.3, 0.7, 0.8)] == pytest.approx([0, VIEW, VIEW, 0], abs=4)


def test_an_event_that_is_deleted_meanwhile_is_never_handed_over(store, tmp_path):
    id = Ingester(store).add(Journal(), NOON)
    with pytest.raises(StillwatchError, match="was deleted"):
        write_summary(store, EventFilter(), tmp_path / "day.mp4", lambda _: store.deletions.delete(id))


def crossing(row):
    boxes = [(step / 44, row, step / 44 + 0.05, row + 0.15) for step in range(MAX_FRAMES)]
    return Tube(SimpleNamespace(), list(range(MAX_FRAMES)), boxes)


def test_a_busy_day_takes_a_minute_in_order_of_time_and_nobody_is_covered():
    tubes = [crossing(row) for row in np.random.default_rng(1).choice([0.05, 0.3, 0.55, 0.8], 300)]
    assert 55 * RATE < schedule(tubes) <= 60 * RATE
    assert np.corrcoef(range(300), [tube.start for tube in tubes])[0, 1] > 0.98
    assert all(abs(a.start - b.start) >= 3 for a, b in combinations(tubes, 2) if a.boxes == b.boxes)
