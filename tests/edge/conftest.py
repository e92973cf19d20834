import shutil
import sys
from types import SimpleNamespace

import pytest

from stillwatch.errors import ServiceError
from stillwatch.settings.schema import Settings
from stillwatch.system import services
from tests.edge.running_daemon import RunningDaemon
from tests.rigs.paths import CHECKOUT
from tests.rigs.visits import write_visits


@pytest.fixture
def start_daemon(cleanup, broker, tmp_path):
    """Starts the camera `porch` in this process. Takes settings."""

    def start(**given):
        usual = {"name": "porch", "broker": broker.url, "state": tmp_path / "state", "quiet_time": 1, "speed": 20}
        lean = {"clips": False, "home_assistant": False}
        return cleanup.enter_context(RunningDaemon(Settings.model_validate(usual | lean | given)))

    return start


@pytest.fixture
def porch(start_daemon, subscriber):
    daemon = start_daemon()
    subscriber.wait_for("stillwatch/porch/status")
    return daemon


@pytest.fixture(scope="session")
def one_visit(tmp_path_factory):
    return write_visits(tmp_path_factory.mktemp("footage") / "one visit.mp4")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A fake machine in a folder, whose systemd only records commands. tests/system has the real one."""

    class Service(services.Service):
        state = property(lambda self: tmp_path / "lib" / self.name)
        cache = property(lambda self: tmp_path / "cache" / self.user)
        command = property(lambda self: tmp_path / "bin" / self.program)

    def run(*command):
        line = " ".join(map(str, command))
        machine.commands.append(line)
        answer = next((answer for part, answer in machine.answers.items() if part in line), "")
        if isinstance(answer, ServiceError):
            raise answer
        return answer

    edge, host = (
        Service(real.name, real.program, tmp_path / "etc" / real.settings.name)
        for real in (services.EDGE, services.HOST)
    )
    answers = {"ActiveState": "active", "journalctl": "Dashboard: http://127.0.0.1:8480"}
    machine = SimpleNamespace(edge=edge, host=host, venv=tmp_path / "venv", commands=[], answers=answers)
    for folder in "lib", "bin", "units":
        (tmp_path / folder).mkdir()
    shutil.copytree(CHECKOUT / "systemd", machine.venv / "share/stillwatch/systemd")
    python = SimpleNamespace(prefix=str(machine.venv), executable=str(machine.venv / "bin/python"))
    stand_ins = {"EDGE": edge, "HOST": host, "_UNITS": tmp_path / "units", "_run": run, "sys": python}
    for name, value in (stand_ins | {"_HIDDEN_FROM_SERVICES": [tmp_path / "home"], "check_permission": bool}).items():
        monkeypatch.setattr(services, name, value)
    monkeypatch.setattr("stillwatch_edge.service.install.check_services", lambda cameras: True)
    monkeypatch.setattr("stillwatch_host.commands.install.HOST", host)
    monkeypatch.setattr(shutil, "chown", lambda *arguments: run("chown", *arguments))
    monkeypatch.setattr(sys.stdin, "isatty", bool)
    monkeypatch.delenv("STILLWATCH_BROKER_PASSWORD", raising=False)
    return machine
