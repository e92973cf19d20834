"""Network cameras behind a real RTSP server, at their own pace."""

import signal
import time
from datetime import datetime

import av
import pytest

from stillwatch.video.planes import to_picture
from tests.edge.features.clips.fake_daemon import FakeDaemon
from tests.edge.features.clips.stamps import RATE, lumas, play, stamp_of, tone, write_stamped
from tests.edge.running_daemon import records
from tests.rigs.mediamtx import MediaMtx
from tests.rigs.processes import free_port
from tests.rigs.visits import footage

LARGE = (128, 96)
NO_B_FRAMES = {"preset": "veryfast", "x264-params": "keyint=20:scenecut=0:bframes=0:qp=10"}


@pytest.fixture
def server(tmp_path, cleanup):
    return cleanup.enter_context(MediaMtx(tmp_path))


def record_visit(daemon, start=9, end=13):
    """The clip of an event from the frame that shows `start`, that frame's largest picture, and the errors.

    An error is a frame's time in the clip, less the time at which it was analysed, which its mask has.
    """
    while not daemon.capture or stamp_of(daemon.capture.frame.luma) < start - 1.5 / RATE:
        daemon.watch(0)
    daemon.watch(0, visitor=True)
    started, analysed = daemon.capture.frame.time, {}
    assert stamp_of(daemon.capture.frame.luma) == start
    picture = daemon.capture.largest_picture()
    while (frame := daemon.capture.frame).time < started + end - start:
        analysed[stamp_of(frame.luma)] = frame.time - started
        daemon.watch(0, visitor=True)
    luma = picture.load().luma
    [clip] = daemon.stop()
    in_clip = {shown: clip.offset + seconds for seconds, shown in play(clip.mp4)}
    return clip, luma, {shown: in_clip[shown] - seconds for shown, seconds in analysed.items() if shown in in_clip}


@pytest.mark.parametrize(
    ("codec", "options", "sound"),
    [("libx264", NO_B_FRAMES, "pcm_mulaw"), ("libx264", None, "aac"), ("libx265", None, None)],
    ids=["H.264 and G.711", "B-frames and AAC", "H.265 with B-frames"],
)
@pytest.mark.parametrize("streams", [1, 2])
def test_a_clip_is_in_step_with_the_analysed_frames(tmp_path, server, codec, options, sound, streams):
    large = write_stamped(tmp_path / "large.mov", 40, codec, LARGE, sound, options)
    small = write_stamped(tmp_path / "small.mov", 40, codec, options=options)
    server.publish(small=small, large=large)
    sources = [server.url("small"), server.url("large")][-streams:]
    settings = dict(zip(("source", "clip_source"), sources, strict=False))
    clip, picture, errors = record_visit(daemon := FakeDaemon(tmp_path, sound=True, **settings))

    # Two streams are lined up by their arrival, and FFmpeg holds a frame back to interleave it with sound.
    error = 0.05 + bool(sound) / RATE if streams == 2 else 0.002
    # The server's first RTCP report, after 10 s, may move a stream with sound. One stream's masks move with it,
    # once the frames that were being reordered have passed.
    compared = [each for shown, each in errors.items() if not sound or shown < 10 or (streams == 1 and shown > 12)]
    assert len(compared) >= 5
    assert compared == pytest.approx([0] * len(compared), abs=error)
    assert stamp_of(picture) == pytest.approx(9, abs=error)
    assert picture.shape == lumas(clip.mp4)[0][1].shape == (96, 128), daemon.camera.troubles
    assert not sound or tone(clip.mp4)[0] == pytest.approx(9 - play(clip.mp4)[0][1], abs=0.05 + 1 / RATE)


def test_a_server_that_offers_only_udp(tmp_path, cleanup):
    port = free_port() & ~1
    addresses = {"rtpAddress": f"127.0.0.1:{port}", "rtcpAddress": f"127.0.0.1:{port + 1}"}
    server = cleanup.enter_context(MediaMtx(tmp_path, rtspTransports=["udp"], **addresses))
    server.publish(only=write_stamped(tmp_path / "a.mp4", options=NO_B_FRAMES))
    clip, _, _ = record_visit(FakeDaemon(tmp_path, source=server.url("only")), end=10)
    assert play(clip.mp4)[0][1] == pytest.approx(9 + clip.offset)


def test_without_the_large_stream_clips_come_from_the_small_one_until_it_is_back(tmp_path, server):
    server.publish(small=write_stamped(tmp_path / "small.mp4", 40, options=NO_B_FRAMES))
    daemon = FakeDaemon(tmp_path, source=server.url("small"), clip_source=server.url("large"), quiet_time=1)
    daemon.watch(2, visitor=True)
    assert "clip_source" in daemon.camera.troubles[0]
    server.publish(large=write_stamped(tmp_path / "large.mp4", 40, size=LARGE, options=NO_B_FRAMES))
    daemon.watch(4)
    while not daemon.capture.copied:
        daemon.watch(0)
    daemon.watch(daemon.capture.frame.time + 2, visitor=True)
    assert not daemon.camera.troubles
    assert [lumas(clip.mp4)[0][1].shape for clip in daemon.stop()] == [(48, 64), (96, 128)]


def write_long_visit(path):
    """Somebody paces up and down from 8 s on, with a keyframe every 6 s."""
    empty, visit = footage()
    frames = (empty * 3)[:80] + visit[:5] + (visit[5:-5] + visit[-5:5:-1]) * 12
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10, options={"x264-params": "keyint=60:scenecut=0"})
        stream.codec_context.width, stream.codec_context.height = frames[0].width, frames[0].height
        for index, frame in enumerate(frames):
            picture = to_picture(frame)
            picture.pts = index
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return path


@pytest.fixture
def porch(tmp_path, server, broker, subscriber, launch):
    """A recorder, a network camera and its daemon, at the moment when an event starts."""
    listen = f"127.0.0.1:{free_port()}"
    launch("stillwatch", "serve", "--broker", broker.url, "--data", tmp_path / "host", "--listen", listen)
    camera = server.publish(only=write_long_visit(tmp_path / "visit.mp4"))
    options = "--name", "porch", "--broker", broker.url, "--state", tmp_path / "state"
    daemon = launch("stillwatch-edge", "run", "--source", server.url("only"), *options)
    subscriber.wait_for("stillwatch/porch/motion", b"ON")
    return camera, daemon


def test_a_daemon_that_is_killed_during_a_visit_has_sent_all_but_three_seconds(tmp_path, porch, subscriber):
    time.sleep(9)
    porch[1].kill()
    killed = time.time()
    started = datetime.fromisoformat(subscriber.on("stillwatch/porch/event")[0].json["started"]).timestamp()
    [offset] = {record.header.offset for record in records(subscriber) if record.header.kind == "clip"}
    time.sleep(1)
    [clip] = (tmp_path / "host/clips").rglob("*.mp4")
    assert killed - (started + offset + lumas(clip.read_bytes())[-1][0]) < 3


def test_a_camera_that_freezes_is_stalled_and_motion_goes_off(porch, subscriber):
    subscriber.clear()
    porch[0].signal(signal.SIGSTOP)
    subscriber.wait_for("stillwatch/porch/status", lambda status: status.json["health"] == "stalled", timeout=8)
    subscriber.wait_for("stillwatch/porch/motion", b"OFF", timeout=2)
