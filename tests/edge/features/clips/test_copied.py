"""Clips and pictures from a source that sends compressed video, with B-frames and a keyframe every 5 s."""

from io import BytesIO

import av
import numpy as np
import pytest

from stillwatch.errors import SourceError
from tests.edge.features.clips.fake_daemon import FakeDaemon
from tests.edge.features.clips.stamps import RATE, lumas, play, stamp_of, tone, write_stamped
from tests.shared.video.recordings import mark_as_turned

LARGE = (128, 96)
TOP_RIGHT = [[[0.5, 0], [1, 0], [1, 0.5], [0.5, 0.5]]]


@pytest.fixture(params=["one stream", "two streams"])
def sources(request, tmp_path):
    """Gives the settings for recording a video."""
    if request.param == "one stream":
        return lambda video: {"source": str(video)}
    return lambda video: {"source": str(write_stamped(tmp_path / "small.mp4")), "clip_source": str(video)}


def record_visit(tmp_path, **settings):
    """The clip of an event that starts at 9 s and goes on to 16 s."""
    daemon = FakeDaemon(tmp_path, **settings)
    daemon.watch(8.8)
    daemon.watch(16, visitor=True)
    [clip] = daemon.stop()
    return clip


def assert_in_step(clip, stamp=stamp_of):
    """Masks are timed from the event's start, so each frame must be just where the clip's offset puts it."""
    times, shown = np.array([(seconds, stamp(luma)) for seconds, luma in lumas(clip.mp4)]).T
    assert 9 + clip.offset + times == pytest.approx(shown, abs=0.002)
    assert shown[0] <= 6
    assert np.diff(shown[shown <= 15]) == pytest.approx(1 / RATE)


def video_packets(file):
    with av.open(file) as container:
        return [bytes(packet) for packet in container.demux(video=0) if packet.size]


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_packets_are_copied_and_in_step(tmp_path, sources, codec):
    video = write_stamped(tmp_path / "large.mp4", codec=codec, size=LARGE)
    clip = record_visit(tmp_path, **sources(video))
    assert set(video_packets(BytesIO(clip.mp4))) < set(video_packets(str(video)))
    assert_in_step(clip)


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "libx264"), ("a.ts", "libx265"), ("a.mkv", "mpeg4")])
def test_other_containers_and_codecs_are_in_step(tmp_path, sources, name, codec):
    clip = record_visit(tmp_path, **sources(write_stamped(tmp_path / name, codec=codec, size=LARGE)))
    assert_in_step(clip)
    assert b"avcC" in clip.mp4 or b"hvcC" in clip.mp4


@pytest.mark.parametrize("settings", [{}, {"sound": True}, {"privacy": TOP_RIGHT}], ids=["copied", "sound", "encoded"])
def test_all_but_the_last_three_seconds_is_journalled_and_plays_while_the_event_goes_on(tmp_path, settings):
    daemon = FakeDaemon(tmp_path, source=str(write_stamped(tmp_path / "a.mov", sound="pcm_mulaw")), **settings)
    daemon.watch(8.8)
    for now in np.arange(10, 19, 0.6):
        daemon.watch(now, visitor=True)
        [clip] = daemon.clips
        assert play(clip.mp4[: clip.playable])[-1][1] >= now - 3
    daemon.stop()


def test_a_privacy_zone_is_black_in_every_frame_and_no_packet_is_copied(tmp_path, sources):
    video = write_stamped(tmp_path / "large.mp4", size=LARGE)
    clip = record_visit(tmp_path, privacy=TOP_RIGHT, **sources(video))
    assert {(luma.shape, luma[:40, 72:].max() < 20) for _, luma in lumas(clip.mp4)} == {((96, 128), True)}
    assert not any(packet in clip.mp4 for packet in video_packets(str(video)))
    assert_in_step(clip)


@pytest.mark.parametrize(
    ("settings", "undo"),
    [({"rotation": 90}, np.rot90), ({"rotation": 180}, np.flip), ({"flip": "horizontal"}, np.fliplr)],
    ids=["a quarter", "a half", "mirrored"],
)
def test_a_turn_is_never_bypassed(tmp_path, sources, settings, undo):
    clip = record_visit(tmp_path, **settings, **sources(write_stamped(tmp_path / "large.mp4", size=LARGE)))
    assert_in_step(clip, lambda luma: stamp_of(undo(luma)))


def test_a_file_that_asks_to_be_turned_is_recorded_upright(tmp_path):
    mark_as_turned(video := write_stamped(tmp_path / "a.mp4"), 90)
    assert_in_step(record_visit(tmp_path, source=str(video)), lambda luma: stamp_of(np.rot90(luma)))


def test_a_clip_source_that_asks_to_be_turned_is_refused_since_privacy_zones_would_miss(tmp_path):
    mark_as_turned(large := write_stamped(tmp_path / "large.mp4", size=LARGE), 180)
    small = write_stamped(tmp_path / "small.mp4")
    daemon = FakeDaemon(tmp_path, source=str(small), clip_source=str(large), privacy=TOP_RIGHT)
    with pytest.raises(SourceError, match=r"large\.mp4 is stored rotated"):
        daemon.watch(1)
    assert not daemon.stop()


@pytest.mark.parametrize(
    ("name", "sound"), [("a.mp4", "aac"), ("a.ts", "aac"), ("a.mov", "pcm_alaw"), ("a.nut", "pcm_s16le")]
)
@pytest.mark.parametrize("settings", [{}, {"rotation": 180}], ids=["copied", "encoded"])
def test_sound_is_kept_in_step_as_aac(tmp_path, name, sound, settings):
    video = write_stamped(tmp_path / name, sound=sound)
    clip = record_visit(tmp_path, source=str(video), sound=True, **settings)
    assert np.add(tone(clip.mp4), clip.offset) == pytest.approx([0, 1], abs=0.03)
    assert b"mp4a" in clip.mp4


def test_sound_is_left_out_unless_it_is_asked_for(tmp_path, sources):
    clip = record_visit(tmp_path, **sources(write_stamped(tmp_path / "a.mp4", sound="aac")))
    with av.open(BytesIO(clip.mp4)) as container:
        assert not container.streams.audio


@pytest.mark.parametrize(("settings", "first"), [({}, 10), ({"privacy": TOP_RIGHT}, 8.2)], ids=["copied", "encoded"])
def test_nothing_from_a_disarmed_time_is_in_a_clip(tmp_path, sources, settings, first):
    daemon = FakeDaemon(tmp_path, **settings, **sources(write_stamped(tmp_path / "a.mp4")))
    daemon.arm(False)
    daemon.watch(8)
    daemon.arm(True)
    daemon.watch(12, visitor=True)
    assert play(daemon.stop()[0].mp4)[0] == (0, first)


def test_a_clip_goes_on_when_its_source_is_reopened(tmp_path, sources):
    daemon = FakeDaemon(tmp_path, loop=True, **sources(write_stamped(tmp_path / "a.mp4")))
    daemon.watch(15.8)
    daemon.watch(25, visitor=True)
    times, shown = np.array(play(daemon.stop()[0].mp4)).T
    assert shown[-1] < 10
    assert (np.round(10 + times, 1) % 20) == pytest.approx(shown)


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_large_picture_shows_its_frames_moment_however_late_it_is_loaded(tmp_path, codec):
    small, large = write_stamped(tmp_path / "a.mp4"), write_stamped(tmp_path / "b.mp4", codec=codec, size=LARGE)
    daemon = FakeDaemon(tmp_path, source=str(small), clip_source=str(large), privacy=TOP_RIGHT, lead_in=0)
    pictures = []
    for now in 0.2, 1.4, 3.8, 5, 5.2:
        daemon.watch(now)
        pictures.append(daemon.capture.largest_picture())
    daemon.watch(20)
    daemon.stop()
    for picture in pictures:
        luma = picture.load().luma
        assert (luma.shape, luma[:48, 64:].max(), stamp_of(luma)) == ((96, 128), 16, pytest.approx(picture.time))
