import socket
import subprocess
import traceback
from contextlib import closing
from itertools import islice

import av
import numpy as np
import pytest

from stillwatch.errors import SourceError
from stillwatch.imaging.encoding import encode_jpeg
from stillwatch.imaging.frame import Frame
from stillwatch.system.urls import redact
from stillwatch.video import open_video
from stillwatch.video.factory import open_source
from tests.rigs.certificates import Certificates
from tests.shared.video.network_camera import NetworkCamera
from tests.shared.video.recordings import card, record, red_quarter


@pytest.fixture
def camera(tmp_path):
    h264 = record(tmp_path / "a.h264", count=60, tuning={"bf": "0", "slices": "1", "threads": "1"})
    mp4 = record(tmp_path / "a.mp4", movflags="faststart")
    with NetworkCamera(encode_jpeg(Frame.from_rgb(card(), 0)), h264.read_bytes(), mp4.read_bytes()) as camera:
        yield camera


def test_rtsp_is_live_and_keeps_the_cameras_clock(camera):
    with open_video(camera.url("rtsp", "/stream")) as video:
        frames = list(video)
    assert video.live
    assert [frame.time for frame in frames] == pytest.approx(np.arange(60) / 10)
    assert red_quarter(frames[-1]) == "top left"
    assert "hunter2" not in video.name


def test_a_camera_that_offers_only_udp_is_opened(camera):
    camera.stalls = True
    with closing(open_source(camera.url("rtsp", "/udp"))) as demuxer:
        assert (demuxer.live, demuxer.lossless, len(list(islice(demuxer.packets(), 30)))) == (True, False, 30)


def self_signed(path):
    """As a camera makes its own, with a name that is not its address."""
    key, curve = path.with_suffix(".key"), "ec_paramgen_curve:P-256"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", curve, "-nodes", "-subj", "/CN=IPCamera"]
    subprocess.run([*command, "-out", path, "-keyout", key], check=True, capture_output=True)
    return path, key


@pytest.mark.parametrize(("scheme", "path"), [("rtsps", "/stream"), ("https", "/clip.mp4")])
def test_a_self_signed_certificate_is_named_and_can_be_trusted(camera, cleanup, tmp_path, scheme, path):
    own, other = self_signed(tmp_path / "own.crt"), self_signed(tmp_path / "other.crt")
    url = cleanup.enter_context(NetworkCamera(camera.jpeg, camera.h264, camera.mp4, tls=own)).url(scheme, path)
    verifies_by_default = av.library_versions["libavformat"] >= (63,)
    for trusted in [None, other[0]] if verifies_by_default else [other[0]]:
        with pytest.raises(SourceError, match=r"not trusted \(self.signed.*source_certificate") as raised:
            open_source(url, certificate=trusted)
        assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    with pytest.raises(SourceError, match="holds no certificate"):
        open_source(url, certificate=own[1])
    with closing(open_source(url, certificate=own[0])) as demuxer:
        assert next(demuxer.packets()).is_keyframe


def test_a_certificate_from_a_trusted_authority_must_name_the_camera(camera, cleanup, tmp_path):
    made = Certificates(tmp_path)
    named, unnamed = (
        cleanup.enter_context(NetworkCamera(camera.jpeg, camera.h264, camera.mp4, tls=tls)).url("rtsps", "/stream")
        for tls in ((made.server, made.server_key), (made.client, made.client_key))
    )
    open_source(named, certificate=made.ca).close()
    with pytest.raises(SourceError, match="mismatch"):
        open_source(unnamed, certificate=made.ca)


def test_a_stream_of_bytes_that_make_no_frames_ends_and_says_so(camera):
    with open_video(camera.url("http", "/garbled"), timeout=0.5) as video:
        assert len(list(video)) == 1
    assert "cannot be decoded" in video.damage


def test_a_stream_whose_sound_outlasts_its_video_ends_and_says_so(camera, tmp_path):
    camera.transport_stream = record(tmp_path / "a.ts", sound=600).read_bytes()
    with open_video(camera.url("http", "/slow.ts"), timeout=1) as video:
        assert list(video)
    assert "sound but no video" in video.damage


def test_mjpeg_is_live_and_timed_by_arrival(camera):
    with open_video(camera.url("http", "/mjpeg")) as video:
        frames = list(video)
    assert (video.live, len(frames), red_quarter(frames[-1])) == (True, 10, "top left")
    assert [frame.time for frame in frames] != pytest.approx(np.arange(10) / 25)  # as FFmpeg would stamp them


def test_a_file_on_a_web_server_is_not_live(camera):
    with open_video(camera.url("http", "/clip.mp4")) as video:
        assert (video.live, video.duration, len(list(video)), video.damage) == (False, 2, 20, None)


@pytest.mark.parametrize(("scheme", "path"), [("rtsp", "/stream"), ("http", "/mjpeg")])
def test_a_stream_that_stalls_ends_and_says_so(camera, scheme, path):
    camera.stalls = True
    with open_video(camera.url(scheme, path), timeout=2) as video:
        assert list(video)
    assert "no answer in time" in video.damage
    assert "hunter2" not in video.damage


@pytest.mark.parametrize(
    ("scheme", "path", "login", "cause"),
    [
        ("rtsp", "/stream", "admin:hunter3", "refused the login"),
        ("http", "/mjpeg", "admin:hunter3", "refused the login"),
        ("http", "/other?token=hunter4", "admin:hunter2", "404"),
        ("http", "/index", "admin:hunter2", "did not send video"),
        ("rtsp", "/silent", "admin:hunter2", "no answer in time"),
        ("http", "/silent", "admin:hunter2", "no answer in time"),
        ("rstp", "/stream", "admin:hunter2", "Protocol not found"),
    ],
)
def test_failures_name_the_cause_but_no_secret(camera, capfd, caplog, scheme, path, login, cause):
    url = camera.url(scheme, path, login)
    with pytest.raises(SourceError, match=cause) as raised:
        open_video(url, timeout=0.3 if path == "/silent" else 30)
    assert "hunter" not in "".join([*traceback.format_exception(raised.value), *capfd.readouterr(), caplog.text])


def test_a_closed_port_is_reported():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(SourceError, match="Connection refused"):
            open_video(f"rtsp://127.0.0.1:{unused.getsockname()[1]}/stream")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("mqtt://broker.local:1883", "mqtt://broker.local:1883"),
        ("rtsp://admin:secret@camera:554/main", "rtsp://***@camera:554/***"),
        ("rtsp://admin:se@cr et#@camera/", "rtsp://***@camera"),
        ("rtsp://admin:se/cret@camera/main", "rtsp://***"),
        ("rtsp://admin:secret", "rtsp://***"),
        ("rtsp:/admin:secret@camera", "rtsp:/***@camera"),
        ("rtsps://[fe80::1]:7441/secret", "rtsps://[fe80::1]:7441/***"),
        ("HTTP://camera/video?password=secret", "HTTP://camera/***"),
        ("http://camera?password=se@cret", "http://***"),
        ("videos/me@home 12:30.mp4", "videos/me@home 12:30.mp4"),
    ],
)
def test_redaction_keeps_only_the_host(url, shown):
    assert redact(url) == shown
