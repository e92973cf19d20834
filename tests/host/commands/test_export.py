import csv
import io
import time
from dataclasses import replace

import av
import numpy as np
import pytest

from stillwatch.errors import StillwatchError
from stillwatch.imaging.frame import Frame
from stillwatch.video import VideoWriter
from stillwatch_host.export.tables import write_csv


def frames(path):
    with av.open(str(path)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in container.decode(video=0)]


def is_drawn_on(frame):
    """Whether the middle of the test cameras' box has colour, which nothing in their pictures has."""
    return np.ptp(frame[len(frame) // 2, frame.shape[1] * 3 // 8]) > 30


@pytest.fixture
def clip(tmp_path):
    """Four seconds of plain grey."""
    with VideoWriter(tmp_path / "clip.mp4", 10) as writer:
        for index in range(40):
            writer.write(Frame.from_grey(np.full((96, 128), 120, np.uint8), index / 10))
    return (tmp_path / "clip.mp4").read_bytes()


def test_csv_has_a_row_for_each_event(run, ingester, journal, tmp_path):
    id = ingester.add(journal, 1_780_000_000, zones=["gate", "path"])
    run("export", tmp_path / "my events é.CSV")
    [row] = csv.DictReader((tmp_path / "my events é.CSV").read_text().splitlines())
    assert row.items() >= {"id": id, "started": "2026-05-28T20:26:40.000Z", "zones": "gate path", "mark": ""}.items()
    assert [row] == list(csv.DictReader(run("export").stdout.splitlines()))


def test_a_spreadsheet_finds_no_formula(store, ingester, journal):
    event, file = store.events.get(ingester.add(journal)), io.StringIO()
    write_csv([replace(event, camera="-a1", zones=["=1+1"])], file)
    [row] = csv.DictReader(file.getvalue().splitlines())
    assert (row["camera"], row["zones"]) == ("'-a1", "'=1+1")


def test_the_overlay_keeps_step_with_the_clip(run, ingester, journal, clip, tmp_path):
    ingester.add(journal, clip=clip)  # it starts a second before the event, whose masks come at 0 and 1 s
    run("export", tmp_path / "out.mp4")
    video = frames(tmp_path / "out.mp4")
    assert (len(video), video[0].shape) == (40, (96, 128, 3))
    assert [index for index, frame in enumerate(video) if is_drawn_on(frame)] == [*range(10, 16), *range(20, 26)]


def test_without_a_usable_clip_the_masks_play_alone(run, ingester, journal, tmp_path):
    ingester.add(journal, time.time() - 30, snapshot=True)
    ingester.add(journal, time.time() - 20)
    ingester.add(journal, time.time() - 10, clip=b"\0\0\0\x18ftypisom and no more")
    run("export", tmp_path / "out.mp4")
    video = frames(tmp_path / "out.mp4")
    assert (len(video), video[0].shape) == (63, (240, 320, 3))
    assert all(map(is_drawn_on, video[::21]))


def test_a_clean_clip_is_the_cameras_own_and_several_are_joined(run, ingester, journal, clip, tmp_path):
    first, without, _ = (ingester.add(journal, clip=video) for video in (clip, None, clip))
    run("export", "--clean", "--id", first, tmp_path / "one.mp4")
    assert f"{without} has no clip" in run("export", "--clean", f"{tmp_path}/all/").stderr
    assert [path.read_bytes() for path in (tmp_path / "one.mp4", *(tmp_path / "all").iterdir())] == [clip] * 3
    run("export", "--clean", tmp_path / "joined.mp4")
    assert list(map(is_drawn_on, frames(tmp_path / "joined.mp4"))) == [False] * 80
    with pytest.raises(StillwatchError, match="none of these events has a clip"):
        run("export", "--clean", "--id", without, tmp_path / "none.mp4")


def test_a_summary_covers_the_last_day(run, ingester, journal, clip, tmp_path):
    ingester.add(journal, time.time() - 90_000, clip=clip, snapshot=True)
    with pytest.raises(AssertionError, match="1"):  # its exit status, as nothing matches
        run("export", "--summary", tmp_path / "day.mp4")
    ingester.add(journal, clip=clip, snapshot=True)
    run("export", "--summary", tmp_path / "day.mp4")
    assert frames(tmp_path / "day.mp4")


def test_a_folder_gets_only_the_events_that_it_lacks(run, ingester, journal, tmp_path):
    first, folder = ingester.add(journal, time.time() - 30, seconds=1), tmp_path / "videos"
    run("export", f"{folder}/")
    second = ingester.add(journal, seconds=1)
    assert first not in run("export", folder).stderr
    assert [path.stem.rpartition("_")[2] for path in sorted(folder.iterdir())] == [first, second]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["kept.csv"], "add --overwrite"),
        (["events.xlsx"], "cannot tell a format"),
        (["nowhere/events.csv"], "there is no folder"),
        (["--summary"], "makes one video"),
        (["--clean"], "is for video"),
        (["--format", "mp4"], "cannot go to standard output"),
        ([".", "--format", "csv"], "is a folder"),
    ],
)
def test_a_wrong_output_is_named_and_nothing_is_touched(
    run, ingester, journal, tmp_path, monkeypatch, arguments, cause
):
    ingester.add(journal)
    (folder := tmp_path / "here").mkdir()
    (folder / "kept.csv").write_text("precious")
    monkeypatch.chdir(folder)
    with pytest.raises(StillwatchError, match=cause):
        run("export", *arguments)
    assert [path.read_text() for path in folder.iterdir()] == ["precious"]


def test_a_folder_that_cannot_be_written_is_named(run, ingester, journal):
    ingester.add(journal)
    with pytest.raises(StillwatchError, match="cannot write in /proc"):
        run("export", "/proc/events.csv")
