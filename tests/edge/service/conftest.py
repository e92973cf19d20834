"""A machine in a folder, whose systemd only takes notes. tests/system has the real one."""

import shutil
import sys
from types import SimpleNamespace

import pytest

from stillwatch.errors import ServiceError
from stillwatch.system import services
from tests.rigs.paths import CHECKOUT


@pytest.fixture
def machine(tmp_path, monkeypatch):
    class Service(services.Service):
        state = property(lambda self: tmp_path / "lib" / self.name)
        cache = property(lambda self: tmp_path / "cache" / self.name)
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
    for name, value in (stand_ins | {"_HIDDEN_FROM_SERVICES": [tmp_path / "home"], "_check_authority": bool}).items():
        monkeypatch.setattr(services, name, value)
    monkeypatch.setattr("stillwatch_edge.service.installing.EDGE", edge)
    monkeypatch.setattr("stillwatch_edge.service.installing.examine", lambda: True)
    monkeypatch.setattr("stillwatch_host.commands.install.HOST", host)
    monkeypatch.setattr(shutil, "chown", lambda *arguments: run("chown", *arguments))
    monkeypatch.setattr(sys.stdin, "isatty", bool)
    monkeypatch.delenv("STILLWATCH_BROKER_PASSWORD", raising=False)
    return machine
