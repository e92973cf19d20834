import random
import wave
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from stillwatch.errors import SettingsError, SourceError
from stillwatch.video import open_video
from tests.shared.video.recordings import cut, mark_as_turned, record, red_quarter


def read(source, **options):
    with open_video(source, **options) as video:
        return list(video), video


def times(frames):
    return [frame.time for frame in frames]


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "size"),
    [
        ("h264.mp4", "libx264", "yuv420p", (96, 64)),
        ("h264.ts", "libx264", "yuv420p", (96, 64)),
        ("h264.avi", "libx264", "yuv420p", (96, 64)),
        ("raw.h264", "libx264", "yuv420p", (96, 64)),
        ("full-range.mkv", "libx264", "yuvj420p", (96, 64)),
        ("hevc.mov", "libx265", "yuv420p", (96, 64)),
        ("ten-bit.mkv", "libx264", "yuv420p10le", (96, 64)),
        ("mjpeg.avi", "mjpeg", "yuvj422p", (96, 64)),
        ("odd.avi", "mjpeg", "yuvj420p", (97, 63)),
        ("odd-444.mp4", "libx264", "yuv444p", (97, 63)),
        ("webcam.avi", "rawvideo", "yuyv422", (96, 64)),
        ("upside-down.avi", "rawvideo", "bgr24", (96, 64)),
        ("late-streams.flv", "libx264", "yuv420p", (96, 64)),
        ("screen.mov", "png", "rgb24", (96, 64)),
    ],
    ids=lambda value: value if "." in value else "",
)
def test_every_format_gives_the_same_frames(tmp_path, name, codec, pixels, size):
    frames, video = read(record(tmp_path / name, codec, pixels, size=size))
    assert times(frames) == pytest.approx(np.arange(20) / 10, abs=0.002)
    assert (frames[-1].width, frames[-1].height) == size
    assert frames[-1].chroma[0].shape == ((size[1] + 1) // 2, (size[0] + 1) // 2)
    assert red_quarter(frames[-1]) == "top left"
    assert (video.rate, video.live, video.damage) == (pytest.approx(10), False, None)


def test_grey_video_has_no_chroma(tmp_path):
    frames, _ = read(record(tmp_path / "grey.mkv", "ffv1", "gray", count=2))
    assert frames[0].chroma is None
    assert frames[0].to_rgb()[0, 0].tolist() == pytest.approx([88] * 3, abs=2)


@pytest.mark.parametrize(
    ("clockwise", "width", "red"), [(90, 64, "top right"), (180, 96, "bottom right"), (270, 64, "bottom left")]
)
def test_phone_video_stands_upright(tmp_path, clockwise, width, red):
    mark_as_turned(record(tmp_path / "phone.mp4", count=3), clockwise)
    frames, _ = read(tmp_path / "phone.mp4")
    assert [(frame.width, red_quarter(frame)) for frame in frames] == [(width, red)] * 3


def test_ten_bit_phone_video_is_converted_and_turned(tmp_path):
    mark_as_turned(record(tmp_path / "phone.mov", "libx265", "yuv420p10le", count=2), 90)
    assert [(frame.width, red_quarter(frame)) for frame in read(tmp_path / "phone.mov")[0]] == [(64, "top right")] * 2


def test_a_title_in_an_old_encoding_does_no_harm(tmp_path):
    path = record(tmp_path / "a.avi", count=2)
    path.write_bytes(path.read_bytes().replace(b"Lavf", "café".encode("latin-1")))
    assert len(read(path)[0]) == 2


def test_a_transport_streams_clock_may_wrap_round(tmp_path):
    frames, video = read(record(tmp_path / "a.ts", count=50, output_ts_offset=str(2**33 / 90_000 - 3)))
    assert times(frames) == pytest.approx(np.arange(50) / 10)
    assert video.damage is None


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_rate_keeps_its_times(tmp_path, name):
    frames, video = read(record(tmp_path / name, stamps=[500, 533, 566, 1500, 1510, 4500]))
    assert times(frames) == pytest.approx([0, 0.033, 0.066, 1, 1.01, 4])
    assert video.damage is None


def test_joined_recordings_may_change_size_and_restart_their_clock(tmp_path):
    parts = [record(tmp_path / f"{width}.ts", size=(width, 64)).read_bytes() for width in (96, 128)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    frames, video = read(tmp_path / "joined.ts")
    assert video.damage is None
    assert [frame.width for frame in frames] == [96] * 20 + [128] * 20
    assert times(frames) == pytest.approx(np.arange(40) / 10)


@pytest.mark.parametrize(("rate", "expected"), [(None, 30), (5, 5)])
def test_a_raw_stream_plays_at_the_given_rate_or_thirty(tmp_path, rate, expected):
    frames, _ = read(record(tmp_path / "a.mjpeg", "mjpeg", "yuvj420p", count=3), rate=rate)
    assert times(frames) == pytest.approx(np.arange(3) / expected)


def test_h264_that_states_no_rate_plays_at_thirty(tmp_path):
    path = record(tmp_path / "a.h264", count=5, tuning={"bf": "0"})
    untimed_header = bytes.fromhex("00000001 6764000aacb43120")  # x264's own, without the part on timing
    data = path.read_bytes()
    path.write_bytes(untimed_header + data[data.index(b"\0\0\0\1", 4) :])
    assert times(read(path)[0]) == pytest.approx(np.arange(5) / 30)


def test_one_frame_is_a_video(tmp_path):
    frames, video = read(record(tmp_path / "a.mp4", count=1))
    assert (times(frames), video.frame_count, video.damage) == ([0], 1, None)


@pytest.mark.parametrize("name", ["my drive.mp4", "entrée 日本.mp4", "12:30.mp4", "pipe:1.mp4", "100%d #1?.mp4"])
def test_any_file_name_is_just_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    record(Path(name), count=2)
    assert len(read(name)[0]) == 2


def test_frames_are_read_only_views_that_outlive_the_video(tmp_path):
    frames, _ = read(record(tmp_path / "a.mp4"))
    assert not frames[0].luma.flags.owndata
    assert not frames[0].luma.flags.writeable
    assert len({frame.luma.tobytes() for frame in frames}) == 20


def test_sound_that_outlasts_the_picture_is_not_damage(tmp_path):
    assert read(record(tmp_path / "a.mkv", sound=6))[1].damage is None


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.mp4", "libx264", "yuv420p"), ("a.mkv", "libx264", "yuv420p"), ("a.avi", "mjpeg", "yuvj420p")],
)
def test_a_cut_file_gives_what_is_left_and_says_so(tmp_path, name, codec, pixels):
    muxer = {"movflags": "faststart"} if name.endswith(".mp4") else {}
    frames, video = read(cut(record(tmp_path / name, codec, pixels, count=50, **muxer), 0.6))
    assert 15 < len(frames) < 35
    assert "cut short" in video.damage
    assert "of 5.0 s" in video.damage


@pytest.mark.parametrize("name", ["a.mp4", "a.ts", "a.mkv"])
def test_reading_goes_on_past_a_damaged_stretch(tmp_path, name):
    path = record(tmp_path / name, count=100, size=(192, 128))
    data = bytearray(path.read_bytes())
    middle = len(data) // 2
    data[middle : middle + 3000] = bytes(3000)
    path.write_bytes(data)
    frames, video = read(path)
    assert frames[-1].time == pytest.approx(9.9)
    assert "damaged" in video.damage


def test_frames_that_matroska_skips_silently_are_reported(tmp_path):
    path = record(tmp_path / "a.mkv", "mjpeg", "yuvj420p", count=50, sound=5, cluster_time_limit="500")
    data = path.read_bytes()
    cluster = data.index(bytes.fromhex("1f43b675"), len(data) // 2)
    path.write_bytes(data[:cluster] + bytes(4) + data[cluster + 4 :])
    frames, video = read(path)
    assert 40 < len(frames) < 50
    assert "damaged" in video.damage


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264"])
def test_scrambled_files_give_rising_times_or_one_clear_error(tmp_path, name):
    path, chance = record(tmp_path / name), random.Random(1)
    whole, readable = path.read_bytes(), 0
    for _ in range(20):
        data = bytearray(whole)
        for _ in range(chance.choice([3, 30, 300])):
            data[chance.randrange(len(data))] = chance.randrange(256)
        path.write_bytes(data)
        try:
            frames, _ = read(path)
        except SourceError:
            continue
        readable += 1
        assert all(earlier < later for earlier, later in pairwise(times(frames)))
    assert readable


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.mp4", None, "there is no file or folder"),
        ("empty.mp4", b"", "is empty"),
        ("page.mp4", b"<html>Not found</html>" * 20, "is not a video"),
        ("notes.txt", b"Buy a camera.\n" * 500, "holds no video"),
        ("text.h264", b"Buy a camera.\n" * 500, "is not a video|no frame could be read"),
        ("text.jpg", b"Buy a camera.\n", "no picture could be read"),
    ],
    ids=["absent", "empty", "web page", "text", "text as h264", "text as jpg"],
)
def test_what_is_not_a_video_is_named_with_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError, match=cause) as raised:
        read(tmp_path / name)
    assert name in str(raised.value)


def test_an_mp4_that_lost_its_index_says_so(tmp_path):
    with pytest.raises(SourceError, match="lost its index"):
        read(cut(record(tmp_path / "a.mp4"), 0.5))


def test_sound_alone_holds_no_video(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    with pytest.raises(SourceError, match="holds no video"):
        read(tmp_path / "a.wav")


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf")])
def test_an_impossible_rate_is_refused(tmp_path, rate):
    with pytest.raises(SettingsError, match="frame rate"):
        open_video(tmp_path, rate=rate)


def test_a_file_of_zeros_is_refused_without_being_read(tmp_path):
    with (path := tmp_path / "a.h264").open("wb") as file:
        file.truncate(2 << 30)
    with pytest.raises(SourceError, match="nothing but zeros"):
        open_video(path)


@pytest.mark.parametrize("b_frames", ["0", "3"])
def test_a_video_is_thinned_to_the_wanted_rate(tmp_path, b_frames):
    path = record(tmp_path / "a.mp4", count=120, rate=30, tuning={"bf": b_frames, "b_strategy": "0"})
    with open_video(path, max_rate=5, threads=1) as video:
        times = [frame.time for frame in video]
    assert len(times) == pytest.approx(20, abs=1)
    assert np.diff(times).max() < 0.3


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_changing_the_decoders_threads_loses_no_frame(tmp_path, name):
    path = record(tmp_path / name, count=40, tuning={"g": "5"})
    frames = []
    with open_video(path, threads=1) as video:
        for frame in video:
            frames.append(frame)
            video.threads = 2 if 5 < len(frames) < 20 else 1
    expected, _ = read(path)
    assert times(frames) == times(expected)
    assert np.array_equal([frame.luma for frame in frames], [frame.luma for frame in expected])
