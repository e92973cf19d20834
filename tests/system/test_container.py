"""The image, and the three services of compose.yaml, from a network camera to the recordings. In order."""

import json
import signal
import sys
from types import SimpleNamespace

import pytest

from tests.rigs.waiting import wait_until
from tests.system import pictures, trees
from tests.system.containers import Containers, program_of, read_compose

VARIABLES = {"BROKER_PASSWORD": "correct horse $1", "CAMERA_SOURCE": pictures.URL}
COMPILE_TIMEOUT = 600


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("containers")
    with Containers(folder, VARIABLES) as containers:
        labelled = read_compose(VARIABLES | {"LABELS": "on"})["host"]["build"]["args"]
        image = containers.build(**labelled)
        camera = trees.GUEST / "network_camera.py", pictures.write_pictures(folder / "pictures"), pictures.PORT
        stream = containers.start_beside(sys.executable, *camera)
        running = {name: containers.start(name) for name in containers.services}
        yield SimpleNamespace(containers=containers, image=image, stream=stream, running=running)


def health(site, name):
    _, *command = site.containers.services[name].get("healthcheck", {}).get("test") or site.image["Healthcheck"]["Test"]
    return site.containers.run(name, *command)


def events(site):
    listing = site.containers.run("host", "stillwatch", "events", "--json")
    assert listing.returncode == 0, listing.stderr
    return [json.loads(line) for line in listing.stdout.splitlines()]


@pytest.mark.parametrize("name", ["broker", "host", "camera"])
def test_each_service_becomes_healthy_and_is_not_root(site, name):
    process = site.running[name]
    wait_until(
        lambda: not process.running or not health(site, name).returncode, lambda: process.output, COMPILE_TIMEOUT
    )
    assert process.running, process.output
    assert program_of(process).uids().real == 1000


def test_a_visit_is_recorded_with_its_clip_in_the_volume(site):
    assert site.image["Volumes"] == {"/data": {}}
    wait_until(
        lambda: any(event["clip_state"] == "whole" for event in events(site)),
        lambda: f"{events(site)}\n{site.running['camera'].output}",
    )
    assert list(site.containers.volume("recordings").rglob("*.mp4"))
    assert list(site.containers.volume("camera").rglob("*.nbc")), "the kernels would be compiled at every start"
    report = site.containers.run("camera", "stillwatch-edge", "doctor")
    assert report.returncode == 0, report.stdout
    assert VARIABLES["BROKER_PASSWORD"] not in "".join(process.output for process in site.running.values())


def test_the_broker_refuses_a_client_without_the_password(site):
    report = site.containers.run("camera", "env", "STILLWATCH_BROKER_PASSWORD=guess", "stillwatch-edge", "doctor")
    assert "FAIL broker" in report.stdout


def test_the_labels_extra_is_there_when_asked_for(site):
    assert site.containers.run("host", "python3", "-c", "import onnxruntime").returncode == 0
    assert "--labels" in site.containers.run("host", "stillwatch", "serve", "--help").stdout


def test_a_frozen_camera_and_one_without_its_stream_are_unhealthy(site):
    camera = program_of(site.running["camera"])
    camera.suspend()
    wait_until(lambda: "no frame has been analysed" in health(site, "camera").stdout)
    camera.resume()
    wait_until(lambda: health(site, "camera").returncode == 0)
    site.stream.kill()
    wait_until(lambda: health(site, "camera").returncode == 1)
    assert site.running["camera"].running


def test_the_host_stops_cleanly_and_a_new_one_has_its_history(site):
    before = {event["id"] for event in events(site)}
    program_of(site.running["host"]).send_signal(signal.SIGTERM)
    assert site.running["host"].wait() == 0, site.running["host"].output
    assert health(site, "host").returncode == 1
    site.containers.start("host").wait_for_output("Dashboard: ")
    assert before
    assert before <= {event["id"] for event in events(site)}
