import gc
from pathlib import Path

import pytest

from stillwatch.errors import BrokerError, SettingsError
from stillwatch.mqtt import MqttClient
from stillwatch.mqtt.connection import MAX_UNSENT_BYTES
from stillwatch.mqtt.paho_internals import MAX_RECEIVED_BYTES, PahoClient
from stillwatch.settings.broker import BrokerSettings
from tests.rigs.certificates import Certificates
from tests.rigs.waiting import TIMEOUT, wait_until


@pytest.fixture
def make_client(cleanup):
    def make_client(url, **settings):
        options = {name: settings.pop(name) for name in list(settings) if name not in BrokerSettings.model_fields}
        mqtt = MqttClient(BrokerSettings.from_url(url, **settings), **options)
        cleanup.callback(mqtt.stop, 0.1)
        return mqtt

    return make_client


def connected(mqtt):
    mqtt.start()
    assert mqtt.wait_until_connected(TIMEOUT)
    return mqtt


def test_an_absent_broker_is_reported_once_and_retried(make_client, broker, caplog):
    broker.stop()
    mqtt = make_client(broker.url)
    mqtt.start()

    assert f"cannot reach the broker at {broker.url}" in wait_until(lambda: mqtt.trouble)
    assert not mqtt.wait_until_connected(0.5)
    broker.start()
    assert mqtt.wait_until_connected(TIMEOUT)
    assert (mqtt.trouble, caplog.text.count("cannot reach")) == (None, 1)


def test_subscriptions_return_after_a_reconnection_and_nothing_stale_does(make_client, broker):
    mqtt, received = make_client(broker.url), []
    mqtt.subscribe("a/+", lambda message: received.append(message.payload))
    mqtt.on_connect(lambda: mqtt.publish("a/b", b"hello"))
    connected(mqtt)
    wait_until(lambda: received)

    broker.freeze()
    assert mqtt.publish("a/b", b"unacknowledged")
    broker.stop()
    wait_until(lambda: not mqtt.connected)
    assert not mqtt.publish("a/b", b"while away")
    broker.start()
    wait_until(lambda: len(received) == 2)
    mqtt.publish("a/b", b"last")
    wait_until(lambda: b"last" in received)
    assert received == [b"hello", b"hello", b"last"]


def test_a_handler_that_fails_does_not_stop_later_messages(make_client, broker, subscriber):
    mqtt, received = make_client(broker.url), []
    mqtt.subscribe("a", lambda message: received.append(int(message.payload)))
    connected(mqtt)

    subscriber.publish("a", b"x")
    subscriber.publish("a", b"7")
    assert wait_until(lambda: received) == [7]


def test_a_frozen_broker_costs_bounded_memory_and_is_given_up(make_client, broker):
    mqtt = connected(make_client(broker.url, keepalive=1))
    broker.freeze()

    taken = sum(mqtt.publish("a", bytes(1 << 20)) for _ in range(100))
    assert 0 < taken <= (MAX_UNSENT_BYTES >> 20) + 1
    assert not mqtt.flush(0.05)
    assert "the broker at" in wait_until(lambda: mqtt.trouble)
    broker.thaw()
    assert mqtt.wait_until_connected(TIMEOUT)
    assert mqtt.publish("a", b"again")
    assert mqtt.flush(TIMEOUT)


def test_stopping_sends_what_is_waiting_and_not_the_will(make_client, broker, subscriber):
    mqtt = connected(make_client(broker.url, will=("a", b"will")))
    for number in range(500):
        mqtt.publish("a", b"%d" % number)
    mqtt.stop(TIMEOUT)
    wait_until(lambda: "disconnected" in broker.process.output)

    subscriber.publish("a", b"end")
    subscriber.wait_for("a", b"end")
    assert subscriber.payloads("a") == [*(b"%d" % number for number in range(500)), b"end"]


def test_a_wrong_password_is_fatal_at_first_but_not_once_it_has_worked(make_client, start_broker):
    broker = start_broker(passwords={"me": "right"})
    with pytest.raises(BrokerError, match=r"refused the login of 'me'; check the username and password$"):
        connected(make_client(broker.url, username="me", password="wrong"))

    mqtt = connected(make_client(broker.url, username="me", password="right"))
    passwords = broker.folder / "passwords"
    entries = passwords.read_text()
    passwords.write_text("")
    broker.restart()
    wait_until(lambda: "refused the login" in (mqtt.trouble or ""))
    passwords.write_text(entries)
    broker.restart()
    assert mqtt.wait_until_connected(TIMEOUT)


def test_retry_forever_retries_a_refused_login(make_client, start_broker):
    broker = start_broker(passwords={"me": "right"})
    passwords = broker.folder / "passwords"
    entries = passwords.read_text()
    passwords.write_text("")
    broker.restart()
    mqtt = make_client(broker.url, retry_forever=True, username="me", password="right")
    mqtt.start()

    wait_until(lambda: "refused the login" in (mqtt.trouble or ""))
    passwords.write_text(entries)
    broker.restart()
    assert mqtt.wait_until_connected(TIMEOUT)


def test_a_huge_message_is_truncated_and_the_next_is_whole(make_client, broker, subscriber):
    mqtt, received = make_client(broker.url), []
    mqtt.subscribe("a", lambda message: received.append(message.payload))
    connected(mqtt)

    subscriber.publish("a", bytes(4 * MAX_RECEIVED_BYTES))
    subscriber.publish("a", b"next")
    wait_until(lambda: len(received) == 2)
    assert MAX_RECEIVED_BYTES - 10 < len(received[0]) < 1.1 * MAX_RECEIVED_BYTES
    assert received[1] == b"next"


def test_reconnecting_leaves_no_sockets_for_the_garbage_collector(make_client, broker, cleanup):
    mqtt = connected(make_client(broker.url, max_retry_delay=0.01))
    gc.disable()
    cleanup.callback(gc.enable)
    before = len(list(Path("/dev/fd").iterdir()))

    for _ in range(5):
        broker.stop()
        wait_until(lambda: not mqtt.connected)
        broker.start()
        assert mqtt.wait_until_connected(TIMEOUT)
    assert len(list(Path("/dev/fd").iterdir())) < before + 5


def test_tls_trusts_a_file_or_a_pasted_certificate_and_nothing_else(make_client, start_broker, tmp_path):
    broker = start_broker(tls=True)
    connected(make_client(broker.url, ca=str(broker.certificates.ca)))
    connected(make_client(broker.url, ca=broker.certificates.ca.read_text()))
    connected(make_client(broker.url, ca=str(broker.certificates.server)))

    for url, ca in [
        (broker.url, None),
        (broker.url, str(Certificates(tmp_path / "other").ca)),
        (f"mqtts://localhost:{broker.port}", str(broker.certificates.ca)),
    ]:
        with pytest.raises(BrokerError, match="cannot trust the broker"):
            connected(make_client(url, ca=ca))


def test_a_client_certificate_is_presented_and_its_absence_explained(make_client, start_broker):
    broker = start_broker(tls=True, client_certificates=True)
    made = broker.certificates
    connected(make_client(broker.url, ca=str(made.ca), certificate=made.client, key=made.client_key))

    for mqtt, hint in [
        (make_client(broker.url, ca=str(made.ca)), "client certificate"),
        (make_client(broker.url.replace("mqtts", "mqtt")), "write mqtts://"),
    ]:
        mqtt.start()
        wait_until(lambda: hint in (mqtt.trouble or ""), lambda: mqtt.trouble)  # noqa: B023


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"ca": "absent.crt"}, "No such file or directory; check broker.ca"),
        ({"ca": "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"}, "the pasted certificate"),
        ({"certificate": __file__}, "not valid PEM"),
    ],
    ids=["missing", "cut short", "not a certificate"],
)
def test_an_unusable_certificate_is_named(make_client, settings, words):
    with pytest.raises(SettingsError, match=words):
        make_client("mqtts://127.0.0.1", **settings)


def test_many_filters_are_subscribed_eight_at_a_time(make_client, broker, subscriber, monkeypatch):
    sizes, subscribe, mqtt, received = [], PahoClient.subscribe, make_client(broker.url), []
    monkeypatch.setattr(
        PahoClient, "subscribe", lambda self, filters: sizes.append(len(filters)) or subscribe(self, filters)
    )
    for number in [*range(17), 16]:
        mqtt.subscribe(f"a/{number}", received.append)
    connected(mqtt)

    subscriber.publish("a/16", b"for both of its handlers")
    wait_until(lambda: len(received) == 2)
    assert sizes == [8, 8, 1]
