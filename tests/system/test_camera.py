"""The real picamera2 on libcamera's virtual camera, inside the sandboxed service, through to the recorder."""

from io import BytesIO
from urllib.parse import quote

import av
import numpy as np
import pytest
from PIL import Image

from stillwatch.simulation import Scene, Walker, crossing
from tests.rigs.waiting import wait_until
from tests.system.machine import CLONE, EDGE, HOST, SETTINGS

PASSWORD = 'it\'s "$HOME" \\ #1'
MORE_SETTINGS = """
privacy: [[[0.75, 0], [1, 0], [1, 0.25], [0.75, 0.25]]]
quiet_time: 3
"""


@pytest.fixture(scope="module")
def porch(machine):
    machine.show_to_camera(Scene([Walker(crossing(7, 4))], width=640, height=360, wind=0), seconds=16)
    machine.run("systemctl start mosquitto")
    machine.run(f"{CLONE}/install.sh host --broker mqtt://me:{quote(PASSWORD, safe='')}@localhost")
    machine.run(f"{CLONE}/install.sh --name porch --broker mqtt://localhost")
    with machine.path(SETTINGS).open("a") as settings:
        settings.write(MORE_SETTINGS)
    return machine


def check_privacy(luma, black):
    hidden, shown = luma[:170, 970:], luma[:170, :310]
    assert hidden.max() <= black + 8 < shown.mean()


def test_a_visit_gives_an_event_two_snapshots_and_a_clip_with_its_lead_in(porch):
    porch.run(f"systemctl stop {EDGE}")
    earlier = {event["id"] for event in porch.events()}
    with porch.start("mosquitto_sub -t stillwatch/porch/snapshot -F %x -C 2") as snapshots:
        porch.run(f"systemctl start {EDGE}")
        assert snapshots.wait() == 0, porch.log(EDGE)
        pictures = [Image.open(BytesIO(bytes.fromhex(line))) for line in snapshots.stdout.split()]
    assert [(picture.format, picture.size) for picture in pictures] == [("JPEG", (1280, 720))] * 2
    for picture in pictures:
        check_privacy(np.asarray(picture.convert("L")), black=0)

    def with_clip():
        return [event for event in porch.events() if event["id"] not in earlier and event["clip_state"] == "whole"]

    event = wait_until(with_clip, lambda: porch.log(EDGE))[0]
    assert 2 < event["duration"] < 5
    assert -4.2 < event["clip_start"] <= -3
    [clip] = porch.path(f"/var/lib/{HOST}").rglob(f"{event['id']}.mp4")
    with av.open(str(clip)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        frames = [(frame.time, frame.to_ndarray()[:720].astype(int)) for frame in container.decode(video=0)]
    assert len(frames) / frames[-1][0] == pytest.approx(15, abs=3)
    for _, luma in frames:
        check_privacy(luma, black=16)
    visited = [seconds for seconds, luma in frames if (abs(luma - frames[0][1]) > 40).mean() > 0.002]
    assert visited[0] == pytest.approx(-event["clip_start"], abs=0.7)
    assert frames[-1][0] > visited[-1] + 1
    assert "in software" not in porch.log(EDGE)
    assert porch.peak_memory() < 280


def test_a_capture_that_times_out_is_reported_and_the_same_process_recovers(porch):
    porch.run(f"systemctl restart {EDGE}")
    pid = porch.pid(EDGE)
    descriptors = porch.path(f"/proc/{pid}/fd")
    with porch.start("mosquitto_sub -t stillwatch/porch/status -t stillwatch/porch/event") as heard:
        heard.wait_for_output('"health":"ok"')
        open_before = len(list(descriptors.iterdir()))
        porch.run(f"kill -USR1 {pid}")
        heard.wait_for_output("the camera has stopped sending frames")
        wait_until(lambda: '"phase":"start"' in heard.stdout.rpartition('"health":"stalled"')[2], "another event")
    assert porch.pid(EDGE) == pid
    assert len(list(descriptors.iterdir())) <= open_before + 4  # the journal's segments
    assert "Traceback" not in porch.log(EDGE)


def test_the_doctor_opens_the_camera_itself_when_the_service_is_stopped(porch):
    porch.run(f"systemctl stop {EDGE}")
    report = porch.run(f"{EDGE} doctor", check=False)
    assert f"FAIL service   it is stopped; run `sudo systemctl start {EDGE}`" in report
    assert "ok   camera    1280x720 at 1" in report


def test_systemd_reads_the_hosts_password_as_it_was_given(porch):
    assert f"STILLWATCH_BROKER_PASSWORD={PASSWORD}\0" in porch.path(f"/proc/{porch.pid(HOST)}/environ").read_text()


def test_a_control_that_the_camera_lacks_is_the_installers_last_line(porch):
    report = porch.run(f"echo 'controls: {{Shine: 1}}' >> {SETTINGS}; {EDGE} install", check=False)
    assert report.splitlines()[-1].startswith(f"error: {EDGE} did not start: this camera has no control 'Shine'")
    assert "Traceback" not in report + porch.log(EDGE)
