import threading
from contextlib import closing, nullcontext
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from stillwatch.errors import SourceError
from stillwatch.imaging.frame import Frame
from stillwatch.settings.camera import CameraSettings
from stillwatch.video import VideoWriter
from stillwatch_edge.cameras import open_camera
from tests.edge.cameras.reading import TOP_LEFT, corners, read
from tests.shared.video.network_camera import NetworkCamera
from tests.shared.video.recordings import record


def quarters():
    return np.kron(np.array([[50, 100], [150, 200]], np.uint8), np.ones((24, 32), np.uint8))


@pytest.fixture
def folder(tmp_path):
    for index in range(3):
        Image.fromarray(quarters()).save(tmp_path / f"{index}.png")
    return str(tmp_path)


def test_a_file_gives_every_frame_and_ends(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 10) as writer:
        for index in range(12):
            writer.write(Frame.from_grey(quarters(), index / 10))
    with open_camera(CameraSettings(source=str(tmp_path / "a.mp4"), speed=100)) as camera:
        assert [capture.frame.time for capture in read(camera)] == pytest.approx(np.arange(12) / 10)
        assert camera.ended


def test_time_keeps_rising_evenly_in_a_loop(folder):
    with open_camera(CameraSettings(source=folder, loop=True, speed=100)) as camera:
        times = [capture.frame.time for capture in read(camera, 10)]
    assert np.diff(times) == pytest.approx(times[1])
    assert times[1] > 0


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [50, 100, 150, 200]),
        ({"rotation": 180}, [200, 150, 100, 50]),
        ({"flip": "horizontal"}, [100, 50, 200, 150]),
        ({"flip": "vertical"}, [150, 200, 50, 100]),
        ({"rotation": 90}, [150, 50, 200, 100]),
        ({"rotation": 180, "flip": "vertical"}, [100, 50, 200, 150]),
    ],
    ids=str,
)
def test_frames_are_turned_and_then_blacked_out(folder, settings, expected):
    with open_camera(CameraSettings(source=folder, **settings), privacy=[TOP_LEFT]) as camera:
        [capture] = read(camera, 1)
        assert corners(capture.frame) == corners(capture.picture()) == [0, *expected[1:]]


@pytest.fixture
def stream():
    """An MJPEG camera that hangs up after each few frames."""
    jpeg = BytesIO()
    Image.fromarray(quarters()).convert("RGB").save(jpeg, "JPEG")
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (jpeg.tell(), jpeg.getvalue())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            self.wfile.write(part * 5)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://me:hunter2@127.0.0.1:{server.server_port}/video"
        server.shutdown()


def test_a_stream_that_hangs_up_is_reopened_and_its_time_goes_on(stream, caplog):
    with open_camera(CameraSettings(source=stream), retry_delay=0.005) as camera:
        times = [capture.frame.time for capture in read(camera, 8)]
        assert camera.attempts > 1
        assert camera.source.live
    assert np.diff(times).min() > 0
    assert "stream has ended" in caplog.text
    assert "hunter2" not in caplog.text


def test_a_stream_gives_five_frames_a_second_until_its_reader_wants_all(tmp_path):
    h264 = record(tmp_path / "a.h264", count=60, tuning={"bf": "0", "slices": "1", "threads": "1"}).read_bytes()
    with NetworkCamera(b"", h264, b"") as camera:
        source = open_camera(CameraSettings(source=camera.url("rtsp", "/stream"))).source
        with closing(source.captures()) as captures:
            calm = [capture.frame.time for capture in islice(captures, 5)]
            source.urgent = True
            urgent = [capture.frame.time for capture in islice(captures, 5)]
    assert (np.diff(calm[1:]), np.diff(urgent)) == (pytest.approx(0.2), pytest.approx(0.1))


@pytest.mark.parametrize("live", [True, False])
def test_hls_that_breaks_off_is_an_error_unless_its_playlist_has_ended(tmp_path, live):
    flags = {"hls_flags": "omit_endlist"} if live else {}
    record(tmp_path / "index.m3u8", count=30, hls_time="1", **flags)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        source = open_camera(CameraSettings(source=f"http://127.0.0.1:{server.server_port}/index.m3u8")).source
        captures = source.captures()
        next(captures)
        assert source.live == live
        (tmp_path / "index.m3u8").unlink()
        with pytest.raises(SourceError, match="stream has ended") if live else nullcontext():
            list(captures)
        server.shutdown()
