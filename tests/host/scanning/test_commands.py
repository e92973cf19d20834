import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from stillwatch import Frame
from stillwatch.errors import SettingsError, SourceError, StorageError
from stillwatch.simulation import Scene, Walker, crossing
from stillwatch.video import VideoWriter, open_video
from stillwatch.video.planes import to_picture
from stillwatch_host.scanning.progress import clock
from tests.rigs.processes import program
from tests.rigs.waiting import wait_until
from tests.shared.video.recordings import cut, record


def events(text):
    return [json.loads(line) for line in text.splitlines()]


def frames_of(path):
    with open_video(path) as video:
        return list(video)


def test_json_is_one_line_an_event_and_nothing_else(run, drive, tmp_path):
    finished = run("scan", drive, "--json")
    first, second = events(finished.stdout)
    assert (first["source"], first["number"], first["ending"], second["ending"]) == (str(drive), 1, "quiet", "stopped")
    assert (first["started"], first["duration"]) == pytest.approx((4.3, 2.5), abs=0.8)
    assert "2 events in 0:17.9 (180 frames)" in finished.stderr
    assert (finished.exit_code, list(tmp_path.iterdir())) == (0, [])


def test_a_bad_file_among_several_is_reported_and_the_rest_are_listed(run, drive, tmp_path):
    shutil.copy(drive, "[red]é.mp4")
    record(tmp_path / "tiny.mp4", size=(8, 8))
    finished = run("scan", "absent.mp4", "tiny.mp4", "[red]é.mp4")
    assert finished.exit_code == 1
    assert "error: there is no file or folder 'absent.mp4'" in finished.stderr
    assert "error: tiny.mp4: " in finished.stderr
    assert [row.split()[:2] for row in finished.stdout.splitlines()[2:]] == [["[red]é.mp4", "1"], ["[red]é.mp4", "2"]]


def test_pictures_named_one_by_one_are_sent_to_their_folder(run):
    with pytest.raises(SourceError, match="name their folder"):
        run("scan", "1.jpg", "2.jpg")


def test_a_rate_applies_to_pictures_and_not_to_timestamps(run, tmp_path):
    (tmp_path / "été 1").mkdir()
    for number, frame in enumerate(Scene([Walker(crossing(5, 6))], wind=0).frames(12, rate=4), 1):
        Image.fromarray(frame.to_rgb()).save(f"été 1/{number}.jpg")
    finished = run("scan", "été 1", record(tmp_path / "a.mp4"), "--rate", 4, "--json")
    assert [event["started"] for event in events(finished.stdout)] == pytest.approx([5.6], abs=0.8)
    assert finished.stderr.count("--rate does not apply") == 1


def test_narrow_pixels_stay_narrow_in_what_is_written(run, tmp_path):
    with VideoWriter("recorder.mp4", sample_aspect_ratio=Fraction(2)) as writer:
        writer.write(Scene().frame(0))
    run("scan", "recorder.mp4", "--annotated")
    with open_video("recorder-scan/annotated.mp4") as video:
        assert (len(list(video)), video.sample_aspect_ratio) == (1, 2)


def test_a_cut_file_gives_its_events_and_a_warning(run, drive, tmp_path):
    finished = run("scan", cut(shutil.copy(drive, tmp_path / "cut.mp4"), 0.7), "--json")
    assert (finished.exit_code, len(events(finished.stdout))) == (0, 1)
    assert "warning: " in finished.stderr
    assert "cut short" in finished.stderr


def test_a_video_too_short_to_learn_from_says_so(run, tmp_path):
    finished = run("scan", record(tmp_path / "one.mp4", count=1), "--clips")
    assert (finished.exit_code, finished.stdout) == (0, "")
    assert "no events in 0:00.0 (1 frame); that is too short" in finished.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["one.mp4"]


@pytest.mark.parametrize(("rate", "warned"), [(1, True), (2, False)])
def test_too_few_frames_a_second_are_pointed_out(run, tmp_path, rate, warned):
    finished = run("scan", record(tmp_path / "lapse.mp4", rate=rate))
    assert ("visits can be missed" in finished.stderr) == warned


def test_written_files_match_the_events_and_obey_the_settings_file(run, drive, tmp_path):
    (tmp_path / "porch.yaml").write_text(
        "name: porch\n"
        "privacy: [[[0, 0], [1, 0], [1, 0.2], [0, 0.2]]]\n"
        "zones: [{name: right, points: [[0.8, 0], [1, 0], [1, 1], [0.8, 1]]}]\n"
    )
    finished = run("scan", drive, "--config", "porch.yaml", "--json", "--clips", "--masks", "--annotated", "-o", "out")
    (event,) = events(finished.stdout)
    assert (event["zones"], event["clip"]) == (["right"], f"out/drive-scan/drive_0h00m{int(event['started']):02}s.mp4")

    clip, annotated = frames_of(event["clip"]), frames_of("out/drive-scan/annotated.mp4")
    assert clip[-1].time == pytest.approx(event["duration"] + 4, abs=0.21)
    assert len(annotated) == 180
    assert max(frame.to_rgb()[:40].max() for frame in clip + annotated[::10]) < 20
    masks = sorted((tmp_path / "out/drive-scan/masks").iterdir())
    assert (masks[0].name, masks[-1].name) == ("000001.png", "000180.png")
    assert [np.asarray(Image.open(masks[index])).any() for index in (30, 55)] == [False, True]


def test_a_privacy_zone_is_drawn_on_the_picture_as_the_camera_turns_it(run, tmp_path):
    with VideoWriter("a.mp4") as writer:
        writer.write(Frame.from_grey(np.tile(np.repeat(np.uint8([100, 200]), 48), (64, 1)), 0))
    (tmp_path / "a.yaml").write_text("rotation: 180\nprivacy: [[[0, 0], [0.5, 0], [0.5, 1], [0, 1]]]\n")
    run("scan", "a.mp4", "--config", "a.yaml", "--annotated")
    (frame,) = frames_of("a-scan/annotated.mp4")
    assert frame.to_rgb()[32, [20, 76], 0] == pytest.approx([0, 100], abs=4)


def test_a_gap_of_ten_hours_is_no_low_frame_rate_and_is_cut_from_the_annotated_video(run, tmp_path):
    with av.open("gap.mkv", "w") as container:
        stream = container.add_stream("libx264", 10, width=96, height=64)
        for step in range(60):
            picture = to_picture(Frame.from_grey(np.full((64, 96), 90, np.uint8), 0))
            picture.pts = step + 360_000 * (step >= 30)
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    finished = run("scan", "gap.mkv", "--annotated")
    assert "no events in 10:00:05.9 (60 frames); files" in finished.stderr
    frames = frames_of("gap-scan/annotated.mp4")
    assert (len(frames), frames[-1].time) == (60, pytest.approx(65.8, abs=0.01))


def test_an_earlier_scans_files_are_never_overwritten(run, tmp_path):
    video = record(tmp_path / "a.mp4", count=2)
    run("scan", video, video, "--masks")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-scan", "a-scan-2", "a.mp4"]


def test_an_output_folder_that_cannot_be_made_is_named(run, drive):
    with pytest.raises(StorageError, match="name another with --output"):
        run("scan", drive, "--masks", "--output", drive)


def test_a_wrong_setting_stops_the_scan(run, drive, tmp_path):
    (tmp_path / "a.yaml").write_text("sensitivty: 0.7\n")
    with pytest.raises(SettingsError, match="sensitivity"):
        run("scan", drive, "--config", "a.yaml")


def test_ctrl_c_finishes_the_files_and_prints_what_was_found(launch, drive, tmp_path):
    process = launch("stillwatch", "scan", *[drive] * 500, "--annotated")
    wait_until((tmp_path / "drive-scan-4/annotated.mp4").exists)
    process.signal(signal.SIGINT)
    assert process.wait() == 130
    assert "0:15." in process.stdout
    assert "Traceback" not in process.stderr
    assert frames_of(tmp_path / "drive-scan-2/annotated.mp4")


def test_a_terminal_gets_a_progress_bar_while_a_pipe_gets_clean_json(drive):
    screen, terminal = pty.openpty()
    command, shown = [program("stillwatch"), "scan", drive, "--json"], b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as scan:
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):  # a terminal's end is an error
            while piece := output.read(4096):
                shown += piece
        assert len(events(scan.stdout.read())) == 2
    assert b"Scanning" in shown


def test_a_pipe_is_scanned_with_nothing_from_the_host_extra(drive):
    code = "import sys; from stillwatch_host import cli; sys.modules |= dict.fromkeys(cli._EXTRA_OF_MODULE); cli.main()"
    finished = subprocess.run([sys.executable, "-c", code, "scan", "-"], input=drive.read_bytes(), capture_output=True)
    assert finished.returncode == 0, finished.stderr
    assert b"2 events" in finished.stderr


def test_compare_shows_the_visitor_in_every_models_tile(run, drive):
    finished = run("compare", drive, "--size", 160)
    speeds = {row.rsplit(maxsplit=3)[0].strip(): float(row.split()[-3]) for row in finished.stdout.splitlines()[2:]}
    assert {"zivkovic", "stauffer-grimson", "stauffer-grimson-per-channel", "single-gaussian"} < speeds.keys()
    assert min(speeds.values()) > 0
    frames = frames_of("drive-compare.mp4")
    assert len(frames) == 180
    empty, visited = (
        (frames[index].luma.reshape(2, 138, 3, 162)[:, 18:] > 128).mean(axis=(1, 3)).ravel()[1:] for index in (35, 55)
    )
    assert (visited - empty).min() > 0.005


def test_compare_overwrites_nothing(run, drive):
    with pytest.raises(StorageError, match="exists already"):
        run("compare", drive, "--output", drive)


@pytest.mark.parametrize(("seconds", "shown"), [(5.04, "0:05.0"), (59.97, "1:00.0"), (7265.3, "2:01:05.3")])
def test_times_read_as_in_a_player(seconds, shown):
    assert clock(seconds) == shown


def test_explain_lists_and_draws_a_track_that_made_no_event(run, drive, tmp_path):
    (tmp_path / "large.yaml").write_text("least_size: 20%\n")
    lines = events(run("scan", drive, "--config", "large.yaml", "--explain", "--json", "--annotated").stdout)
    walker = max(lines, key=lambda line: line["duration"] * (line["started"] < 10))
    assert "least_size" in walker["rejected"]
    assert (walker["started"], walker["duration"]) == pytest.approx((4.3, 2.5), abs=0.8)
    assert walker["features"]
    assert walker["rejected"] in run("scan", drive, "--config", "large.yaml", "--explain").stdout

    run("scan", drive, "--config", "large.yaml", "--annotated")
    marked, plain = (frames_of(f"{folder}/annotated.mp4") for folder in ("drive-scan", "drive-scan-2"))
    changed = [(abs(marked[index].luma - plain[index].luma.astype(int)) > 60).sum() for index in (10, 55)]
    assert changed[0] == 0 < 100 < changed[1]
