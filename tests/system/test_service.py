"""install.sh and both services under a real systemd. The tests follow one installation's life, in order."""

import re

import pytest

from stillwatch.simulation import Scene, Walker, crossing
from tests.rigs.waiting import wait_until
from tests.system.machine import CLONE, EDGE, HOST, SETTINGS

SHORT_WATCHDOG = 15  # longer than the slowest pause between attempts to open a camera


def wait_for_new_process(machine, old, unit=EDGE):
    def running():
        return (
            machine.property(unit, "MainPID") not in ("0", str(old)) and machine.property(unit, "SubState") == "running"
        )

    wait_until(running, lambda: machine.log(unit))


def test_the_installer_starts_the_service_even_with_no_camera_and_says_what_is_missing(machine):
    machine.run("systemctl stop mosquitto")
    report = machine.run(f"{CLONE}/install.sh")
    assert "FAIL camera    no camera found; check its cable" in report
    assert "FAIL broker    cannot reach the broker" in report
    assert "ok   speed" in report
    assert [machine.property(EDGE, name) for name in ("SubState", "UnitFileState")] == ["running", "enabled"]
    assert machine.run(f"stat -c '%a %U:%G' {SETTINGS}") == f"640 root:{EDGE}"
    assert list(machine.path(f"/var/cache/{EDGE}").rglob("*.nbc")), "no kernel was cached"
    assert "Compiling" not in machine.log(EDGE)
    numpy = machine.run("/opt/stillwatch/bin/python -c 'import numpy; print(numpy.__file__)'")
    assert numpy.startswith("/usr/lib/python3/dist-packages/")


def test_the_watchdog_spares_a_daemon_that_has_no_camera(machine):
    drop_in = machine.path(f"/etc/systemd/system/{EDGE}.service.d")
    drop_in.mkdir()
    (drop_in / "test.conf").write_text(f"[Service]\nWatchdogSec={SHORT_WATCHDOG}\n")
    machine.run(f"systemctl daemon-reload && systemctl restart {EDGE}")
    pid, began = machine.pid(EDGE), int(machine.property(EDGE, "ActiveEnterTimestampMonotonic"))
    wait_until(lambda: int(machine.property(EDGE, "WatchdogTimestampMonotonic")) > began + 1.5e6 * SHORT_WATCHDOG)
    assert machine.pid(EDGE) == pid


def test_a_camera_that_comes_late_is_found_without_a_restart(machine):
    pid = machine.pid(EDGE)
    machine.show_to_camera(Scene([Walker(crossing(4, 3))], width=640, height=360, wind=0), seconds=14)
    wait_until(lambda: machine.property(EDGE, "StatusText").startswith("Watching"), lambda: machine.log(EDGE))
    assert machine.pid(EDGE) == pid


def test_the_host_installs_and_a_paired_camera_is_recorded(machine):
    report = machine.run(f"{CLONE}/install.sh host")
    assert "Dashboard: http://127.0.0.1:8480" in report
    assert re.search(r"Password: (\S+)", report)[1] not in machine.log(HOST)
    machine.run(f"stillwatch pair porch --host localhost >> {SETTINGS} && systemctl restart {EDGE}")
    assert "FAIL" not in machine.run(f"{EDGE} doctor")
    assert wait_until(machine.events, lambda: machine.log(EDGE))[0]["camera"] == "porch"
    assert machine.run(f"find /var/lib/{HOST} ! -user {HOST}") == ""


@pytest.mark.parametrize("unit", [EDGE, HOST])
def test_it_is_unprivileged_and_sandboxed(machine, unit):
    machine.run(f"systemd-analyze verify --recursive-errors=no {unit}.service")
    machine.run(f"systemd-analyze security --threshold=30 {unit}")
    assert machine.run(f"stat -c %U /proc/{machine.pid(unit)}") == unit


@pytest.mark.parametrize(("signal", "cause"), [("KILL", "signal"), ("STOP", "watchdog")])
def test_it_comes_back_after_a_kill_and_after_a_freeze(machine, signal, cause):
    pid = machine.pid(EDGE)
    machine.run(f"kill -{signal} {pid}")
    wait_for_new_process(machine, pid)
    assert f"Failed with result '{cause}'" in machine.log(EDGE)
    assert machine.property(EDGE, "StatusText").startswith("Watching")


@pytest.mark.parametrize("unit", [EDGE, HOST])
def test_it_comes_back_after_a_sigterm_from_elsewhere(machine, unit):
    pid = machine.pid(unit)
    machine.run(f"kill -TERM {pid}")
    wait_for_new_process(machine, pid, unit)


def test_installing_again_upgrades_and_keeps_the_settings_and_the_journal(machine):
    settings, pid = machine.path(SETTINGS).read_text(), machine.pid(EDGE)
    journal = {path for path in machine.path(f"/var/lib/{EDGE}").rglob("*") if path.is_file()}
    machine.run(f"sed -i 's/^WATCHING = .*/WATCHING = \"Newer\"/' {CLONE}/edge/stillwatch_edge/features/watchdog.py")
    assert "Stillwatch is running" in machine.run(f"{CLONE}/install.sh --name porch")
    wait_for_new_process(machine, pid)
    assert machine.property(EDGE, "StatusText").startswith("Newer")
    assert machine.path(SETTINGS).read_text() == settings
    assert journal
    assert all(path.exists() for path in journal)
    assert machine.property(HOST, "SubState") == "running"


def test_a_flag_that_would_be_ignored_and_a_broken_file_are_refused(machine):
    assert machine.run(f"{EDGE} install --name shed", check=False).startswith("error: --name differs")
    assert machine.run("stillwatch install --listen 9000", check=False).startswith("error: the flags differ")
    machine.run(f"echo 'sensitivty: 1' >> {SETTINGS}")
    assert re.fullmatch(f"error: {SETTINGS}, line .*sensitivity.*", machine.run(f"{EDGE} install", check=False))


def test_uninstalling_keeps_the_data_unless_it_is_purged(machine):
    machine.run("stillwatch uninstall")
    assert machine.path(f"/var/lib/{HOST}").exists()
    machine.run(f"{EDGE} --help && /opt/stillwatch/bin/stillwatch uninstall --purge")
    machine.run(f"rm -r /etc/systemd/system/{EDGE}.service.d && {EDGE} uninstall --purge")
    assert (
        machine.run(
            "find /etc /opt /var/lib /var/cache /usr/local -maxdepth 4 -name 'stillwatch*' ! -path '/opt/clone/*'"
        )
        == ""
    )
    assert "stillwatch" not in machine.run("cat /etc/passwd /etc/group; systemctl list-units --state=active")
