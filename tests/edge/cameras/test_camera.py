import itertools
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from stillwatch.errors import SettingsError, SourceError
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.throttle import Throttle
from stillwatch.settings.camera import CameraSettings
from stillwatch_edge.cameras import Camera, Capture, Source, open_camera
from tests.edge.cameras.reading import read
from tests.rigs.waiting import wait_until


class Counting(Source):
    """Gives ten frames, and records which are released."""

    def __init__(self, live, step=0.001):
        self.live, self.step = live, step
        self.released, self.done = [], threading.Event()

    def captures(self):
        for index in range(10):
            frame = Frame.from_grey(np.full((2, 2), index, np.uint8), index * self.step)
            yield Capture(frame, lambda frame=frame: frame, release=lambda index=index: self.released.append(index))
        self.done.set()


def indices(captures):
    return [int(capture.frame.luma[0, 0]) for capture in captures]


def test_a_live_source_that_runs_ahead_drops_its_oldest_frames_and_counts_them():
    source = Counting(live=True)
    with Camera(source) as camera:
        assert source.done.wait(30)
        assert indices(read(camera)) == [8, 9]
    assert camera.dropped == 8
    assert source.released == list(range(10))


def test_a_recording_waits_for_a_slow_reader():
    source = Counting(live=False)
    with Camera(source) as camera:
        assert not source.done.wait(0.1)
        assert indices(read(camera)) == list(range(10))
    assert (camera.dropped, camera.ended) == (0, True)


def test_a_recording_is_paced_by_its_own_times_and_the_speed():
    began = time.monotonic()
    with Camera(Counting(live=False, step=100), speed=5000) as camera:
        captures = read(camera)
    assert captures[-1].taken - began >= 900 / 5000


def test_a_buffer_is_kept_until_the_next_read():
    source = Counting(live=False)
    with Camera(source) as camera:
        read(camera, 2)
        assert source.released == [0]


def test_closing_does_not_wait_for_the_next_frame():
    with Camera(Counting(live=False, step=1000)) as camera:
        read(camera, 1)
        assert camera.read(0.01) is None
    wait_until(lambda: not camera._thread.is_alive())


def test_a_live_source_that_gives_no_frames_is_stalled_until_they_come_again():
    class Pausing(Counting):
        max_silence = 0.05

        def captures(self):
            for capture in itertools.islice(super().captures(), 2):
                yield capture
                self.done.wait()

    with Camera(source := Pausing(live=True)) as camera:
        read(camera, 1)
        wait_until(lambda: camera.read(0.01) is None and camera.health == "stalled")
        assert "stopped sending frames" in camera.trouble
        source.done.set()
        read(camera, 1)
        assert (camera.health, camera.troubles) == ("ok", [])


@pytest.mark.parametrize(("missed", "reported"), [(1, False), (5, True)])
def test_a_camera_that_drops_many_frames_says_that_it_cannot_keep_up(missed, reported):
    class Dropping(Counting):
        def captures(self):
            yield from (replace(capture, missed=missed) for capture in super().captures())

    with Camera(Dropping(live=False)) as camera:
        read(camera)
    assert (camera.dropped, ["cannot keep up" in each for each in camera.troubles]) == (10 * missed, [True] * reported)


def test_a_bug_in_a_source_reaches_the_reader():
    class Broken(Source):
        def captures(self):
            yield 1 / 0

    with Camera(Broken(), retry_forever=True) as camera, pytest.raises(ZeroDivisionError):
        read(camera)


def test_a_source_that_never_opens_is_an_error(tmp_path):
    with open_camera(CameraSettings(source=str(tmp_path / "gone.mp4"))) as camera:  # noqa: SIM117
        with pytest.raises(SourceError, match=r"no file or folder .*gone\.mp4"):
            read(camera)


def test_with_retry_forever_a_camera_reports_a_missing_source_and_keeps_trying(tmp_path):
    with open_camera(
        CameraSettings(source=str(tmp_path / "gone.mp4")), retry_forever=True, retry_delay=0.005
    ) as camera:
        wait_until(lambda: camera.attempts > 2)
        assert camera.read(0) is None
        assert (camera.health, camera.ended) == ("missing", False)
        assert "gone.mp4" in camera.trouble


@pytest.mark.parametrize(("fault", "health", "attempts"), [("stall", "stalled", 2), ("vanish", "missing", 4)])
def test_a_misbehaving_camera_is_reported_and_reopened(fault, health, attempts):
    seen = set()
    camera = open_camera(CameraSettings(source=f"simulated:{fault}", width=320, rate=1, speed=1000), retry_delay=0.005)
    captures = camera.source.captures
    camera.source.captures = lambda: seen.add((camera.health, bool(camera.trouble))) or captures()
    with camera:
        times = [capture.frame.time for capture in read(camera, 9)]
        assert (camera.health, camera.trouble, camera.attempts) == ("ok", None, attempts)
    assert seen == {("starting", False), (health, True)}
    assert times == [0, 1, 2, 3, 4, 5, 6, 7, 10]


def test_an_unknown_fault_is_refused():
    with pytest.raises(SettingsError, match="simulated:stall"):
        open_camera(CameraSettings(source="simulated:explode"))


@pytest.mark.parametrize(("given", "wanted", "passed"), [(30, 15, 15), (25, 15, 15), (15, 15, 15), (8, 15, 8)])
def test_the_throttle_passes_the_wanted_rate_in_spite_of_jitter(given, wanted, passed):
    throttle, jitter = Throttle(wanted), itertools.cycle([0.004, -0.004, 0])
    count = sum(throttle.admits(index / given + next(jitter)) for index in range(100 * given))
    assert count == pytest.approx(100 * passed, abs=2)
