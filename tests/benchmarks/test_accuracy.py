import numpy as np
import pytest
from PIL import Image

from benchmarks.accuracy import Counts, report, score_video
from stillwatch import StillwatchError
from stillwatch.simulation import Scene, Walker, crossing


@pytest.fixture
def footage(tmp_path):
    """Someone crosses from frame 16 to 35. Only the later frames have labels."""
    folder, scene = tmp_path / "baseline" / "drive", Scene([Walker(crossing(3, 4), size=0.6)], wind=0)
    for name in ("input", "groundtruth"):
        (folder / name).mkdir(parents=True)
    for number, frame in enumerate(scene.frames(7, rate=5), 1):
        Image.fromarray(frame.to_rgb()).save(folder / f"input/in{number:06}.jpg")
        if number > 10:
            Image.fromarray(scene.mask(frame.time)).save(folder / f"groundtruth/gt{number:06}.png")
    return folder


def test_shadow_counts_as_still_and_unknown_pixels_not_at_all():
    counts = Counts()
    labels = np.array([255, 255, 255, 0, 50, 85, 170, 0], np.uint8)
    counts.add(np.array([1, 0, 0, 1, 1, 1, 1, 0], bool), labels)
    assert counts == Counts(hits=1, false_alarms=2, misses=2)
    assert counts.scores == pytest.approx([1 / 3] * 3)


def test_only_the_stated_frames_and_region_are_scored(footage):
    (footage / "temporalROI.txt").write_text("20 28\n")
    region = np.zeros((240, 320), np.uint8)
    region[:, :120] = 255
    Image.fromarray(region).save(footage / "ROI.bmp")
    labels = [np.asarray(Image.open(footage / f"groundtruth/gt{number:06}.png")) for number in range(20, 29)]
    counts = score_video(footage, rate=5)
    assert counts.hits + counts.misses == np.count_nonzero(labels & region)
    assert counts.scores[2] > 0.7


def test_the_report_finds_videos_at_any_depth(footage, tmp_path, capsys):
    report(tmp_path, rate=5)
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert [row[0] for row in rows] == ["drive", "baseline", "overall", "F-measure"]
    assert float(rows[-1][-1]) > 0.7


def test_a_folder_in_another_layout_is_refused(tmp_path):
    with pytest.raises(StillwatchError, match="groundtruth"):
        report(tmp_path, rate=5)
