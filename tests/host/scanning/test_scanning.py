import shutil

import numpy as np
import pytest

import stillwatch
from stillwatch.errors import ImageError
from stillwatch.scanning import scan_frames
from stillwatch.simulation import Scene
from tests.shared.video.recordings import cut, record

EVERYTHING = [(0, 0), (1, 0), (1, 1), (0, 1)]


def test_each_frame_gets_one_result_and_the_last_ends_the_open_event(drive):
    results = list(stillwatch.scan(drive))
    assert [result.time for result in results] == pytest.approx([index / 10 for index in range(180)])
    ends = [event for result in results for event in result.events if event.phase == "end"]
    assert [event.started for event in ends] == pytest.approx([4.3, 15.4], abs=0.7)
    assert [event.ending for event in ends] == ["quiet", "stopped"]
    assert results[-1].events[-1] is ends[-1]


def test_privacy_polygons_are_hidden_from_the_detector_and_the_caller():
    settings = stillwatch.DetectorSettings(privacy=[EVERYTHING])
    pairs = list(scan_frames(Scene().frames(7, rate=10), settings))
    assert len(pairs) == 70
    assert not any(frame.luma.any() or result.mask.any() or result.events for frame, result in pairs)


def test_damage_is_logged(drive, tmp_path, caplog):
    results = list(stillwatch.scan(cut(shutil.copy(drive, tmp_path / "cut.mp4"), 0.7)))
    assert 0 < len(results) < 180
    assert "cut.mp4 is cut short" in caplog.text


def test_the_size_may_change_midway(tmp_path):
    parts = [record(tmp_path / f"{width}.ts", size=(width, 64), count=30).read_bytes() for width in (96, 128)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    results = list(stillwatch.scan(tmp_path / "joined.ts"))
    assert len(results) == 60
    assert not any(result.events for result in results[30:])


def test_bare_arrays_are_refused_with_the_cure():
    with pytest.raises(ImageError, match=r"not ndarray.*Frame\.from_rgb"):
        list(stillwatch.scan([np.zeros((64, 64, 3), np.uint8)]))
