import re
import subprocess
from urllib.parse import quote

import pytest

from stillwatch.errors import ServiceError, SettingsError
from stillwatch.settings.loading import load_settings
from stillwatch.settings.schema import Settings
from stillwatch.system import services
from stillwatch_edge.service.install import install
from stillwatch_edge.service.settings_file import SHOWN, commented_settings
from stillwatch_host.commands.install import install as install_host

AWKWARD_PASSWORDS = ["!bang", "#hash: & more", "0123", "null", 'it\'s "$HOME" \\ `x`', "pâté"]


def test_the_camera_is_set_up_and_started(machine, capsys):
    install(name="porch", broker="mqtt://me:secret@nas")
    edge = machine.edge
    settings = load_settings(edge.settings)
    assert (settings.name, settings.broker.url, settings.broker.username) == ("porch", "mqtt://nas", "me")
    assert edge.settings.stat().st_mode & 0o777 == 0o640
    assert f"ExecStart={machine.venv}/bin/stillwatch-edge run" in edge.unit.read_text()
    assert edge.command.readlink() == machine.venv / "bin/stillwatch-edge"
    assert machine.commands[-2:] == ["systemctl enable stillwatch-edge", "systemctl restart stillwatch-edge"]
    assert "secret" not in capsys.readouterr().out + edge.unit.read_text() + "".join(machine.commands)


@pytest.mark.parametrize("password", AWKWARD_PASSWORDS)
def test_any_password_survives_both_settings_files(machine, password):
    broker = f"mqtt://me:{quote(password, safe='')}@nas"
    install(broker=broker)
    assert load_settings(machine.edge.settings).broker.read_password() == password.encode()
    machine.host.state.mkdir()
    install_host(broker)
    show = f'. {machine.host.settings}; printf %s "$STILLWATCH_BROKER $STILLWATCH_BROKER_PASSWORD"'
    assert subprocess.check_output(["sh", "-c", show], text=True) == f"mqtt://me@nas {password}"


def test_the_written_settings_are_the_defaults_and_each_example_is_valid(tmp_path):
    file, text = tmp_path / "edge.yaml", commented_settings({})
    file.write_text(text)
    assert load_settings(file) == Settings()
    file.write_text(re.sub(r"(?m)^#(?! \S)", "", text))
    assert load_settings(file).model_fields_set == set(SHOWN)


def test_installing_again_keeps_the_settings_and_restarts_both_services(machine):
    install(name="porch")
    install_host()
    machine.edge.settings.write_text("name: porch\nsensitivity: 0.7  # mine\n")
    machine.commands.clear()
    install(name="porch", broker=None)
    assert machine.edge.settings.read_text().endswith("# mine\n")
    stopped = machine.commands.index("systemctl stop stillwatch-edge")
    assert "stillwatch_edge.daemon.warm_up" in machine.commands[stopped + 2]
    assert "systemctl try-restart stillwatch-host" in machine.commands


def test_a_flag_that_would_be_ignored_is_refused(machine):
    install(name="porch")
    install_host(listen="0.0.0.0:8480")
    install_host(listen="0.0.0.0:8480")
    with pytest.raises(SettingsError, match="--name differs"):
        install(name="shed")
    for flags in {"listen": "0.0.0.0:848"}, {"broker": "mqtt://nas"}:
        with pytest.raises(SettingsError, match="the flags differ"):
            install_host(**flags)


def test_a_new_password_that_would_be_ignored_is_refused(machine):
    install(broker="mqtt://me:old@nas")
    install_host("mqtt://me:old@nas")
    install(broker="mqtt://me@nas")
    install_host("mqtt://me@nas")
    with pytest.raises(SettingsError, match="--broker differs"):
        install(broker="mqtt://me:new@nas")
    with pytest.raises(SettingsError, match="the flags differ"):
        install_host("mqtt://me:new@nas")


def test_a_bad_flag_leaves_nothing_behind(machine, tmp_path):
    (tmp_path / "home").mkdir()
    with pytest.raises(SettingsError, match="cannot reach"):
        install(source=str(tmp_path / "home"))
    with pytest.raises(SettingsError, match="write the address as"):
        install(broker="http://nas")
    with pytest.raises(SettingsError, match="write the address as"):
        install_host("http://nas")
    assert not machine.commands
    assert not (tmp_path / "etc").exists()


def test_a_program_that_the_sandbox_would_hide_is_refused(machine, tmp_path):
    services.sys.executable = str(tmp_path / "home/.venv/bin/python")
    with pytest.raises(ServiceError, match=r"run `sudo \./install\.sh`"):
        install()


def test_a_service_that_does_not_start_shows_its_last_log_lines(machine):
    machine.answers |= {"systemctl restart": ServiceError("failed"), "journalctl": "Watching\nerror: no such control"}
    with pytest.raises(ServiceError, match="did not start: no such control"):
        install()


def test_the_dashboards_password_is_shown_once(machine, capsys):
    install_host()
    assert re.search(r"Password: \S+ .*Dashboard: http.*stillwatch pair", capsys.readouterr().out, re.S)
    install_host()
    assert "Password" not in capsys.readouterr().out


def test_uninstalling_keeps_what_was_recorded_unless_purged(machine, monkeypatch):
    edge, host = machine.edge, machine.host
    install()
    install_host()
    monkeypatch.setattr(services, "VENV", machine.venv)
    edge.state.mkdir()
    services.uninstall([edge], purge=False)
    assert [path.exists() for path in (edge.unit, edge.settings, edge.state, machine.venv)] == [False, True, True, True]
    edge.remove(purge=True)
    assert [path.exists() for path in (edge.settings, edge.state, host.settings)] == [False, False, True]
    with pytest.raises(ServiceError, match="nothing to remove"):
        edge.remove(purge=False)
    services.uninstall([host], purge=False)
    assert not edge.command.is_symlink()
    assert (machine.venv.exists(), host.state.exists()) == (False, True)
