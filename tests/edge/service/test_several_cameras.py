import pytest

from stillwatch.errors import ServiceError, SettingsError
from stillwatch.settings.loading import load_settings
from stillwatch.system import services
from stillwatch_edge.service.cameras import find_camera
from stillwatch_edge.service.install import add, install
from stillwatch_host.commands.install import install as install_host

STREAM = "rtsp://me:secret@gate/small"
AUTHORITY = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"


def pairing(name):
    authority = "".join(f"    {line}\n" for line in AUTHORITY.splitlines())
    login = f'  url: mqtts://nas:8483\n  username: "{name}"\n  password: 0123\n  ca: |\n{authority}'
    return f'name: "{name}"\nbroker:\n{login}'


def test_an_added_camera_has_its_own_service_and_the_first_ones_broker(machine, capsys):
    install(name="porch", broker="mqtt://me:%21bang@nas")
    with machine.edge.settings.open("a") as file:
        file.write("prefix: home/cameras\nsensitivity: 0.9\n")
    machine.commands.clear()

    add("Gate", source=STREAM, clip_source="rtsp://me:secret@gate/large")

    porch, gate = services.cameras()
    first, added = load_settings(porch.settings), load_settings(gate.settings)
    assert (added.name, added.source, added.clip_source) == ("gate", STREAM, "rtsp://me:secret@gate/large")
    assert (added.broker, added.prefix, added.sensitivity) == (first.broker, "home/cameras", 0.5)
    assert f"--config {gate.settings} " in gate.unit.read_text()
    assert (gate.state.name, gate.cache) == ("stillwatch-edge@gate", porch.cache)
    assert {line.split()[-1] for line in machine.commands if "start" in line or "stop" in line} == {gate.name}
    assert "secret" not in capsys.readouterr().out + gate.unit.read_text() + "".join(machine.commands)


def test_beside_a_private_broker_it_is_paired(machine):
    install_host()
    machine.answers |= {"pair gate": pairing("gate"), "pair shed": pairing("shed")}
    for name in "gate", "shed":
        add(name, source=STREAM)
        broker = load_settings(find_camera(name).settings).broker
        assert (broker.username, broker.read_password(), broker.ca) == (name, b"0123", AUTHORITY)


def test_a_login_that_is_for_one_name_is_not_copied(machine, capsys):
    install()
    machine.edge.settings.write_text(pairing("porch"))
    add("gate", source=STREAM)
    assert load_settings(find_camera("gate").settings).broker.username is None
    assert "stillwatch pair gate" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "flags", "words"),
    [
        ("porch", {"source": STREAM}, "already has a camera called porch"),
        ("gate", {}, "porch already uses device 0"),
        ("../gate", {"source": STREAM}, "up to 40 letters"),
        ("gate", {"source": "192.168.1.9/small"}, "begins with rtsp://"),
        ("gate", {"clip_source": STREAM, "device": "1"}, "^--clip-source: source and clip_source must"),
    ],
)
def test_a_camera_that_could_not_work_is_refused_and_leaves_nothing(machine, name, flags, words):
    install(name="porch")
    with pytest.raises(SettingsError, match=words):
        add(name, **flags)
    assert services.cameras(removed=True) == [machine.edge]


def test_a_removed_camera_comes_back_with_its_settings_unless_it_was_purged(machine):
    install(name="porch")
    add("gate", source=STREAM)
    gate = find_camera("gate")
    gate.settings.write_text(f"name: lane\nsource: {STREAM}\n")
    assert find_camera("lane") == gate
    gate.settings.write_text("sensitivty: 1\n")
    assert find_camera("gate") == gate
    gate.settings.write_text(f"name: gate\nsource: {STREAM}\n")

    gate.remove(purge=False)
    assert services.cameras() == [machine.edge]
    add("gate")
    assert load_settings(gate.settings).source == STREAM

    gate.remove(purge=True)
    assert not any("userdel" in line for line in machine.commands)
    with pytest.raises(ServiceError, match=r"no camera 'gate' here; the cameras are: porch$"):
        find_camera("gate")


def test_an_upgrade_reaches_every_camera_and_brings_back_none_that_was_removed(machine):
    install(name="porch")
    for name in "gate", "shed":
        add(name, source=STREAM)
    find_camera("porch").remove(purge=True)
    for camera in services.cameras():
        camera.unit.write_text("old")
    machine.commands.clear()

    install(name=None)

    assert [camera.instance for camera in services.cameras()] == ["gate", "shed"]
    for camera in services.cameras():
        assert "ExecStart" in camera.unit.read_text()
        assert any(line.endswith(f"restart {camera.name}") for line in machine.commands)


def test_labels_can_be_turned_on_for_a_host_that_is_installed(machine):
    install_host(listen="0.0.0.0:8480")
    for _ in range(2):
        install_host(listen="0.0.0.0:8480", labels=True)
        assert "\nOPTIONS='--listen 0.0.0.0:8480 --labels'\n" in machine.host.settings.read_text()
