"""A card as it comes from a camera: nested folders of videos, photo bursts and other files."""

import json
import re
import shutil
from datetime import datetime, timedelta
from html import unescape
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from stillwatch.simulation import Scene, Walker, crossing
from stillwatch.video.planes import to_picture
from stillwatch_host.scanning.bursts import find_bursts, offsets
from stillwatch_host.scanning.dates import video_date
from tests.shared.video.recordings import cut, record

DAWN = datetime(2027, 5, 17, 5, 30)
VISIT = Scene([Walker(crossing(6, 3))], wind=0)
NOBODY = Scene([], wind=0)


def film(path, scene, seconds, *, video="libx264", audio=None, date=None):
    with av.open(str(path), "w") as container:
        container.metadata.update({"creation_time": date} if date else {})
        stream = container.add_stream(video, 10, width=320, height=240, options={"g": "10"})
        stream.codec_context.pix_fmt = "yuvj420p" if video == "mjpeg" else "yuv420p"
        sound = audio and container.add_stream(audio, 8000, layout="mono")
        for step, frame in enumerate(scene.frames(seconds, rate=10)):
            picture = to_picture(frame)
            picture.pts = step
            container.mux(stream.encode(picture))
            if sound:
                samples = av.AudioFrame.from_ndarray(np.full((1, 800), 1000, np.int16), "s16", "mono")
                samples.sample_rate, samples.pts = 8000, step * 800
                container.mux(sound.encode(samples))
        for each in filter(None, (stream, sound)):
            container.mux(each.encode(None))
    return path


def photograph(path, scene, seconds, taken):
    exif = Image.Exif()
    exif[0x8769] = {0x9003: f"{taken:%Y:%m:%d %H:%M:%S}"}
    Image.fromarray(scene.frame(seconds).to_rgb()).save(path, exif=exif)


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    card = tmp_path_factory.mktemp("media") / "card"
    (first := card / "DCIM/100MEDIA").mkdir(parents=True)
    (second := card / "DCIM/101MEDIA").mkdir()
    film(first / "VID_9.MP4", VISIT, 13, audio="aac", date="2027-05-17T04:00:00Z")
    film(first / "VID_10.MP4", NOBODY, 4)
    shutil.copy(first / "VID_10.MP4", second / "<b>odd.xyz")
    cut(shutil.copy(film(second / "whole.mkv", NOBODY, 6), second / "cut.mkv"), 0.8)
    record(second / "short.mp4", count=3)
    for number, seconds in enumerate([6.7, 7.5, 8.3]):
        photograph(first / f"IMG_{number}.JPG", VISIT, seconds, DAWN + timedelta(seconds=number))
        photograph(first / f"IMG_{number + 3}.JPG", NOBODY, seconds, DAWN + timedelta(hours=1, seconds=number))
    (second / "broken.MOV").write_bytes(b"not a video")
    (second / "._broken.MOV").write_bytes(b"attributes")
    (card / "log.txt").write_text("battery 80%\n")
    (card / "DCIM/loop").symlink_to(card)
    return card


def listed(page, section):
    (html,) = re.findall(rf'<section id="{section}">(.*?)</section>', page, re.S)
    return {unescape(name) for name in re.findall(r"card/(?:DCIM/\w+/)?([^\s<\"]+)[ <]", html)}


def test_every_file_is_accounted_for_and_nothing_doubtful_is_called_empty(run, card, tmp_path):
    finished = run("scan", card, "--json", "--clips", "-o", "found")
    assert finished.exit_code == 1
    assert (
        "15 files: 4 with motion, 1 could not be read, 5 could not be judged, 3 empty, 2 neither videos nor photos"
        in finished.stderr
    )
    page = (tmp_path / "found/card-scan.html").read_text()
    assert listed(page, "motion") == {"IMG_0.JPG", "VID_9.MP4"}
    assert listed(page, "empty") == {"VID_10.MP4", "<b>odd.xyz", "whole.mkv"}
    assert listed(page, "unjudged") == {"IMG_3.JPG", "cut.mkv", "short.mp4"}
    assert listed(page, "unreadable") == {"broken.MOV"}
    assert listed(page, "other") == {"._broken.MOV", "log.txt"}
    assert (page.count("<img"), "<b>" in page) == (5, False)

    burst, video = map(json.loads, finished.stdout.splitlines())
    assert (burst["time"], burst["duration"]) == ("2027-05-17T05:30:00.000", 2)
    started = datetime.fromisoformat(video["time"]) - datetime.fromisoformat("2027-05-17T04:00:00Z")
    assert started.total_seconds() == video["started"] == pytest.approx(6.3, abs=0.8)
    assert video["clip"] == f"found/DCIM/100MEDIA/VID_9-scan/VID_9_2027-05-17_04-00-{started.seconds:02}.mp4"
    assert f'href="{video["clip"].removeprefix("found/")}"' in page
    assert Path(burst["clip"]).name == "IMG_0_2027-05-17_05-30-00.mp4"


def decoded(path):
    with av.open(str(path)) as container:
        frames = list(container.decode(container.streams.video[0], *container.streams.audio))
    pictures = [frame.to_ndarray(format="gray").tobytes() for frame in frames if isinstance(frame, av.VideoFrame)]
    return pictures, sum(frame.samples for frame in frames if isinstance(frame, av.AudioFrame)) / 8000


@pytest.mark.parametrize(
    ("name", "video", "audio", "suffix"),
    [
        ("a.mp4", "libx264", "aac", ".mp4"),
        ("a.ts", "libx264", "aac", ".mp4"),
        ("a.mov", "libx264", "pcm_s16le", ".mkv"),
        ("a.avi", "mjpeg", "pcm_s16le", ".avi"),
    ],
)
def test_a_clip_holds_the_sources_own_pictures_and_its_sound(run, tmp_path, name, video, audio, suffix):
    source = film(tmp_path / name, VISIT, 13, video=video, audio=audio)
    event = json.loads(run("scan", source, "--json", "--clips").stdout)
    (pictures, seconds_of_sound), (originals, _) = decoded(event["clip"]), decoded(source)
    places = [originals.index(picture) / 10 for picture in pictures]
    assert event["started"] - 3.3 <= places[0] <= event["started"] - 2
    assert places[-1] == pytest.approx(event["started"] + event["duration"] + 2, abs=0.5)
    assert seconds_of_sound == pytest.approx(len(pictures) / 10, abs=0.7)
    assert Path(event["clip"]).suffix == suffix


def test_a_long_quick_burst_is_scanned_at_its_own_times(run, tmp_path):
    (tmp_path / "photos").mkdir()
    for number in range(48):
        photograph(f"photos/{number}.jpg", VISIT, number / 4, DAWN + timedelta(seconds=number // 4))
    event = json.loads(run("scan", "photos", "--json").stdout)
    assert event["source"] == "photos/0.jpg to 47.jpg"
    assert (datetime.fromisoformat(event["time"]) - DAWN).total_seconds() == pytest.approx(6.4, abs=0.8)


def test_photos_are_grouped_by_capture_time_and_spread_over_their_second():
    photos = [
        (DAWN + timedelta(seconds=seconds), name) for seconds, name in zip([60, 0, 0, 1, 3], "eabcd", strict=True)
    ]
    first, second = find_bursts(photos)
    assert ([name for _, name in first], offsets(first), offsets(second)) == ([*"abcd"], [0, 0.5, 1, 3], [0])


@pytest.mark.parametrize(
    ("tags", "date"),
    [
        ({"creation_time": "2027-05-17 05:30:00"}, "2027-05-17T05:30:00"),
        ({"creation_time": "1970-01-01T00:00:00Z"}, None),
        ({"date": "2027-05-17"}, None),
        (
            {"creation_time": "2027-05-17T03:30:00Z", "com.apple.quicktime.creationdate": "2027-05-17T05:30:00+0200"},
            "2027-05-17T05:30:00+02:00",
        ),
    ],
)
def test_a_videos_date_is_taken_as_stated(tags, date):
    assert (found.isoformat() if (found := video_date(tags)) else None) == date


def test_a_bad_link_hides_nothing_beside_it(run, card, tmp_path):
    (tmp_path / "folder").mkdir()
    shutil.copy(card / "DCIM/100MEDIA/VID_9.MP4", "folder")
    Path("folder/loop").symlink_to("loop")
    assert "2 files: 1 with motion, 1 could not be read" in run("scan", "folder").stderr


def test_what_may_hide_a_visit_is_not_called_empty(run, tmp_path):
    (tmp_path / "folder/untimed").mkdir(parents=True)
    for number in range(70):
        Image.fromarray(NOBODY.frame(0).to_rgb()).save(f"folder/untimed/{number}.jpg")
    film("folder/ends.mp4", Scene([Walker([(3.75, 0.4, 0.9), (5, 0.6, 0.9)])], wind=0), 4)
    with av.open("folder/dashcam.mkv", "w") as container:
        streams = [container.add_stream("libx264", 10, width=320, height=240) for _ in range(2)]
        for picture in [*map(to_picture, NOBODY.frames(3, rate=10)), None]:
            container.mux([packet for stream in streams for packet in stream.encode(picture)])
    told = run("scan", "folder").stderr
    assert "72 files: 72 could not be judged" in told
    assert all(reason in told for reason in ("give their --rate", "moving as it ended", "more than one video"))
