"""The Mosquitto that `serve` runs, and the logins that `pair` makes on it."""

import shlex
import socket
import subprocess

import psutil
import pytest
import yaml

from stillwatch.errors import BrokerError, SettingsError, StorageError
from stillwatch.mqtt import MqttClient
from stillwatch.settings.broker import BrokerSettings
from stillwatch.settings.loading import load_settings
from stillwatch_host.addresses import Address
from stillwatch_host.broker import apparmor
from stillwatch_host.broker.certificates import make_authority
from stillwatch_host.broker.private import PrivateBroker
from stillwatch_host.broker.setup import DEFAULT_ADDRESS, SetupFile
from tests.host.cameras import Camera
from tests.rigs.waiting import wait_until

ANY_PORT = Address("127.0.0.1", 0)


class Client:
    """Listens to everything that it is allowed to."""

    def __init__(self, settings):
        self.topics, self.mqtt = [], MqttClient(settings)
        self.mqtt.subscribe("#", lambda message: self.topics.append(message.topic))

    def send(self, *topics):
        for topic in topics:
            self.mqtt.publish(topic, b"x")
        assert self.mqtt.flush(60)

    def heard_through(self, last):
        wait_until(lambda: last in self.topics, last)
        return self.topics


@pytest.fixture
def private(data, cleanup):
    return cleanup.enter_context(PrivateBroker(data, ANY_PORT, "stillwatch"))


@pytest.fixture
def connect(cleanup):
    def connect(settings):
        client = Client(settings)
        assert cleanup.enter_context(client.mqtt).wait_until_connected(60)
        return client

    return connect


def is_admitted(settings):
    try:
        with MqttClient(settings) as mqtt:
            return mqtt.wait_until_connected(60)
    except BrokerError:
        return False


def as_pasted(printed, folder):
    (file := folder / "edge.yaml").write_text(printed)
    return load_settings(file)


@pytest.fixture
def pair(run, private, tmp_path):
    """The broker settings of a new login, once it works."""

    def pair(name, *options):
        printed = run("pair", name, *options).stdout
        if "broker:" in printed:
            settings = as_pasted(printed, tmp_path).broker
        else:
            text, _, ca = printed.partition("\n\n")
            login = yaml.safe_load(text)
            settings = BrokerSettings.from_url(f"mqtts://{login.pop('host')}:{login.pop('port')}", ca=ca, **login)
        private.poll()
        wait_until(lambda: is_admitted(settings), "the new login to work")
        return settings

    return pair


def test_it_keeps_clear_of_the_systems_own_mosquitto():
    assert DEFAULT_ADDRESS.port not in (1883, 8883)


def test_only_a_right_password_over_verified_tls_gets_in(private, pair):
    porch = pair("porch")
    assert not is_admitted(BrokerSettings.from_url(porch.url, ca=porch.ca))
    assert not is_admitted(BrokerSettings.from_url(porch.url, ca=porch.ca, username="porch", password="wrong"))
    assert not is_admitted(porch.model_copy(update={"ca": make_authority()[0]}))
    with MqttClient(porch.model_copy(update={"url": f"mqtt://{private.address}", "ca": None})) as plain:
        assert "mqtts://" in wait_until(lambda: plain.trouble)


def test_each_login_is_confined_to_its_own_topics(private, pair, connect):
    logins = pair("porch"), pair("phone", "--subscriber"), pair("hub", "--control"), private.settings
    porch, phone, hub, host = map(connect, logins)
    own = ["stillwatch/porch/event", "homeassistant/device/stillwatch_porch/config"]
    others = ["stillwatch/yard/event", "stillwatch/porch-2/event", "homeassistant/device/stillwatch_yard/config"]
    commands = ["stillwatch/yard/command", "homeassistant/status"]
    for client in (porch, phone, hub):
        client.send(*own, *others, *commands, "lights/on")
    host.send(*others, "lights/on", last := "stillwatch/porch/last")
    assert host.heard_through(last) == [*own, *commands, *others, "lights/on", last]
    assert porch.heard_through(last) == [*own, "homeassistant/status", last]
    assert phone.heard_through(last) == [*own, *commands, *others, last]


@pytest.mark.parametrize("option", ["--renew", "--remove"])
def test_a_withdrawn_password_is_thrown_out_at_once(run, private, pair, connect, option):
    old = pair("porch")
    client = connect(old)
    run("pair", "porch", option)
    private.poll()
    wait_until(lambda: "refused" in (client.mqtt.trouble or ""), "the old password to be refused")


def test_logins_are_listed_and_mistakes_are_named(run, pair):
    pair("Porch"), pair("007"), pair("phone", "--subscriber")
    assert run("pair").stdout.split() == ["007", "camera", "phone", "subscriber", "porch", "camera"]
    for arguments, cause in {
        ("porch",): "add --renew",
        ("yard", "--remove"): "there is no login",
        ("a\nuser b",): "cannot be a name",
        ("#",): "cannot be a name",
        ("yard", "--host", "a..b"): "not a host's name",
    }.items():
        with pytest.raises(SettingsError, match=cause):
            run("pair", *arguments)
    assert len(run("pair").stdout.splitlines()) == 3


def test_the_certificate_comes_to_cover_the_name_that_was_handed_out(run, private, tmp_path):
    settings = as_pasted(run("pair", "porch", "--host", "NAS.example").stdout, tmp_path).broker
    assert settings.url == f"mqtts://nas.example:{private.address.port}"
    private.poll()
    (tmp_path / "ca.crt").write_text(settings.ca)
    verify = ["openssl", "s_client", "-connect", str(private.address), "-CAfile", tmp_path / "ca.crt", "-x509_strict"]
    verify += ["-verify_hostname", "nas.example", "-verify_return_error", "-attime", "1"]
    wait_until(lambda: subprocess.run(verify, input=b"", capture_output=True).returncode == 0, "a handshake in 1970")


def test_its_files_are_private_and_hold_no_cameras_password(data, pair):
    password = pair("porch").password.get_secret_value()
    files = list((data / "broker").iterdir())
    assert {path.stat().st_mode & 0o077 for path in [data / "broker", *files]} == {0}
    assert not [path for path in files if password in path.read_text()]


def test_a_damaged_setup_file_stops_no_running_broker(data, private, pair, caplog):
    porch = pair("porch")
    SetupFile(data).path.write_text("{")
    private.poll(), private.poll()
    assert caplog.text.count("is damaged") == 1
    assert is_admitted(porch)
    with pytest.raises(StorageError, match="is damaged"):
        PrivateBroker(data, ANY_PORT, "stillwatch")


def test_a_port_in_use_is_named(data):
    with socket.create_server(ANY_PORT) as taken, pytest.raises(SettingsError, match=r"another program.*broker-listen"):
        PrivateBroker(data, Address(*taken.getsockname()), "stillwatch")


def test_pairing_with_no_private_broker_is_explained(run):
    with pytest.raises(SettingsError, match="run `stillwatch serve` without --broker first"):
        run("pair", "porch")


def test_a_paired_camera_is_recorded_through_crashes_of_the_broker_and_the_host(serve, run, store, tmp_path, cleanup):
    def record_an_event():
        id, _ = camera.event()
        wait_until(lambda: camera.report() or store.events.get(id), "the event")

    process = serve("--broker-listen", ANY_PORT)
    settings = as_pasted(run("pair", "porch").stdout, tmp_path).broker
    wait_until(lambda: is_admitted(settings))
    camera = cleanup.enter_context(Camera(settings))
    record_an_event()

    [mosquitto] = psutil.Process(process.pid).children()
    mosquitto.kill()
    record_an_event()
    assert "Replaying" in run("replay", "--speed", "max").stderr

    [mosquitto] = psutil.Process(process.pid).children()
    process.kill()
    wait_until(lambda: not camera.mqtt.connected, "Mosquitto to end with its parent")
    process = serve()  # it listens where it did before
    record_an_event()
    [mosquitto] = psutil.Process(process.pid).children()
    assert process.stop() == 0
    assert not mosquitto.is_running()


def test_a_configuration_that_apparmor_hides_is_not_blamed_on_the_version(data, tmp_path, monkeypatch):
    (profiles := tmp_path / "apparmor.d").mkdir()
    (profiles / "mosquitto").touch()
    monkeypatch.setattr(apparmor, "PROFILES", profiles)
    monkeypatch.setattr(SetupFile, "write", lambda *_: None)  # Mosquitto reports a missing file as it does a denied one
    monkeypatch.setattr(PrivateBroker, "_refresh_files", bool)

    with pytest.raises(BrokerError, match="AppArmor") as refusal, PrivateBroker(data, ANY_PORT, "stillwatch"):
        pass
    words = shlex.split(str(refusal.value).partition("run: ")[2])
    assert words[2] == f'"{data.resolve()}/broker/*" r,'.replace("?", "\\?")
    assert words[-1] == str(profiles / "mosquitto")
