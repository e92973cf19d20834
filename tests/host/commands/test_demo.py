import re
import signal

import httpx
import psutil
import pytest

from tests.rigs.waiting import wait_until

FIRST_RUN = 200  # seconds: on a busy machine, with the kernels still to compile


@pytest.fixture
def demo(launch, tmp_path):
    (tmp_path / "scratch").mkdir()
    return lambda *source: launch("stillwatch", "demo", *source, "--port", 0, env={"TMPDIR": str(tmp_path / "scratch")})


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_shows_an_event_and_ctrl_c_stops_it_all(demo, tmp_path):
    process = demo()
    process.wait_for_output("Ctrl-C")
    [camera] = psutil.Process(process.pid).children()
    with httpx.Client(base_url=re.search(r"Dashboard: (\S+)", process.stdout)[1], trust_env=False, timeout=60) as page:
        assert "<title>" in page.get("/").text
        [event, *_] = wait_until(lambda: page.get("/api/events").json()["events"], lambda: process.output, FIRST_RUN)
    assert event["camera"] == "demo"
    assert {each.laddr.ip for each in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
    process.signal(signal.SIGINT)
    assert process.wait() == 0
    assert has_ended(camera)
    assert not list((tmp_path / "scratch").iterdir())
    assert not re.search("Traceback|ERROR", process.output)


def test_the_camera_does_not_outlive_a_killed_demo(demo):
    process = demo()
    process.wait_for_output("Ctrl-C")
    [camera] = psutil.Process(process.pid).children()
    process.kill()
    wait_until(lambda: has_ended(camera), "the camera to end", FIRST_RUN)


def test_a_file_that_is_no_video_gets_one_line(demo, tmp_path):
    (tmp_path / "simulated.mp4").write_text("not a video")
    process = demo("simulated.mp4")
    assert process.wait() == 1
    [line] = process.output.splitlines()
    assert "simulated.mp4" in line
