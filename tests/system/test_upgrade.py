"""An installation of the first release is upgraded in place, and is then given more cameras. In order."""

import subprocess

import pytest

from tests.rigs.waiting import wait_until
from tests.system import pictures, trees
from tests.system.machine import CLONE, EDGE, HOST, SETTINGS

FIRST_RELEASE = "9d2a7ab"
GATE, SHED = f"{EDGE}@gate", f"{EDGE}@shed"


@pytest.fixture(scope="module")
def machine(machine):
    machine.path("/opt/released").mkdir()
    release = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=trees.CHECKOUT)
    subprocess.run(["tar", "--extract", "--directory", machine.path("/opt/released")], input=release, check=True)
    pictures.write_pictures(machine.path("/opt/pictures"))
    machine.run(f"systemd-run python3 {CLONE}/tests/system/guest/network_camera.py /opt/pictures {pictures.PORT}")
    return machine


def ids_of(machine, camera):
    return {event["id"] for event in machine.events() if event["camera"] == camera}


def test_an_upgrade_keeps_the_settings_and_history_and_fetches_what_waited_in_the_journal(machine):
    machine.run(f"/opt/released/install.sh host && /opt/released/install.sh --source {pictures.URL}")
    machine.run(f"stillwatch pair porch --host localhost >> {SETTINGS}")
    machine.run(f"echo 'privacy: [[[0.8, 0], [1, 0], [0.8, 0.2], [1, 0.2]]]' >> {SETTINGS}; systemctl restart {EDGE}")
    recorded = wait_until(lambda: ids_of(machine, "porch"), lambda: machine.log(EDGE))
    machine.run(f"systemctl stop {HOST}")

    def journalled():
        return set(machine.run(f"""grep -rhoaP '"(id|event)":"\\K[^"]+' /var/lib/{EDGE}/journal/events""").split())

    waiting = wait_until(lambda: journalled() - ids_of(machine, "porch"), "an event that the host has missed")
    settings = machine.path(SETTINGS).read_text()

    machine.run(f"{CLONE}/install.sh host")
    report = machine.run(f"{CLONE}/install.sh")

    assert "Stillwatch is running" in report
    assert "so it is taken as [[0.8, 0], [1, 0], [1, 0.2], [0.8, 0.2]]" in report
    assert machine.path(SETTINGS).read_text() == settings
    wait_until(lambda: recorded | waiting <= ids_of(machine, "porch"), lambda: machine.log(HOST))


def test_one_command_adds_a_camera_that_is_recorded_and_disturbs_no_other(machine):
    pids = machine.pid(EDGE), machine.pid(HOST)
    for name in "gate", "shed":
        assert "Stillwatch is running" in machine.run(f"{EDGE} add {name} --source {pictures.URL}")
    wait_until(lambda: ids_of(machine, "gate") and ids_of(machine, "shed"), lambda: machine.log(GATE))
    assert (machine.pid(EDGE), machine.pid(HOST)) == pids
    assert machine.property(GATE, "UnitFileState") == "enabled"
    assert machine.run("stat -c '%a %U:%G' /etc/stillwatch/edge@gate.yaml") == f"640 root:{EDGE}"
    assert machine.run(f"stat -c '%a %U' /var/lib/{GATE}") == f"700 {EDGE}"
    machine.run(f"systemd-analyze verify --recursive-errors=no {GATE}.service")
    machine.run(f"systemd-analyze security --threshold=30 {GATE}")
    assert "Compiling" not in machine.log(GATE)


def test_the_doctor_knows_each_camera(machine):
    machine.run(f"systemctl stop {GATE}")
    report = machine.run(f"{EDGE} doctor 2>&1 || echo failed")
    porch, gate, shed = report.split("\n\n")[1:]
    assert "FAIL" not in porch + shed
    assert f"FAIL service   it is stopped; run `sudo systemctl start {GATE}`" in gate
    assert "ok   camera    640x360" in gate
    assert report.endswith("failed")
    assert "gate" not in machine.run(f"{EDGE} doctor shed")
    machine.run(f"systemctl start {GATE}")


def test_an_upgrade_restarts_every_camera(machine):
    before = [machine.pid(unit) for unit in (EDGE, GATE, SHED)]
    assert "Stillwatch is running" in machine.run(f"{CLONE}/install.sh")
    assert not {machine.pid(unit) for unit in (EDGE, GATE, SHED)} & set(before)


def test_one_command_removes_a_camera_and_the_rest_go_on(machine):
    pid = machine.pid(SHED)
    machine.run(f"{EDGE} remove gate --purge && {EDGE} remove porch")
    assert machine.run("find /etc /var/lib -name '*@gate*'") == ""
    assert machine.pid(SHED) == pid
    assert "FAIL" not in machine.run(f"{EDGE} doctor")
    assert ids_of(machine, "gate")


def test_uninstalling_removes_every_camera(machine):
    machine.run(f"{EDGE} uninstall --purge && stillwatch uninstall --purge")
    leftovers = "find /etc /opt /var/lib /var/cache /usr/local -maxdepth 4 -name 'stillwatch*'"
    assert machine.run(f"{leftovers} ! -path '{CLONE}/*' ! -path '/opt/released/*'") == ""
    assert "stillwatch" not in machine.run("cat /etc/passwd; systemctl list-units --state=active")
