import gc
from pathlib import Path

import pytest

from stillwatch.errors import BrokerError, SettingsError
from stillwatch.link import Link
from stillwatch.link.session import MOST_RECEIVED_BYTES, MOST_UNSENT_BYTES
from stillwatch.settings.broker import BrokerSettings
from tests.rigs.certificates import Certificates
from tests.rigs.waiting import PATIENCE, wait_until


@pytest.fixture
def make_link(cleanup):
    def make_link(url, will=None, patient=False, **settings):
        link = Link(BrokerSettings.from_url(url, **settings), will=will, patient=patient)
        cleanup.callback(link.stop, 0.1)
        return link

    return make_link


def connected(link):
    link.start()
    assert link.wait_until_connected(PATIENCE)
    return link


def test_an_absent_broker_is_reported_once_and_retried(make_link, broker, caplog):
    broker.stop()
    link = make_link(broker.url)
    link.start()

    assert f"cannot reach the broker at {broker.url}" in wait_until(lambda: link.trouble)
    assert not link.wait_until_connected(0.5)
    broker.start()
    assert link.wait_until_connected(PATIENCE)
    assert (link.trouble, caplog.text.count("cannot reach")) == (None, 1)


def test_subscriptions_return_after_a_reconnection_and_nothing_stale_does(make_link, broker):
    link, heard = make_link(broker.url), []
    link.subscribe("a/+", lambda delivery: heard.append(delivery.payload))
    link.on_connect(lambda: link.publish("a/b", b"hello"))
    connected(link)
    wait_until(lambda: heard)

    broker.freeze()
    assert link.publish("a/b", b"unacknowledged")
    broker.stop()
    wait_until(lambda: not link.connected)
    assert not link.publish("a/b", b"while away")
    broker.start()
    wait_until(lambda: len(heard) == 2)
    link.publish("a/b", b"last")
    wait_until(lambda: b"last" in heard)
    assert heard == [b"hello", b"hello", b"last"]


def test_a_handler_that_fails_does_not_stop_later_messages(make_link, broker, subscriber):
    link, heard = make_link(broker.url), []
    link.subscribe("a", lambda delivery: heard.append(int(delivery.payload)))
    connected(link)

    subscriber.publish("a", b"x")
    subscriber.publish("a", b"7")
    assert wait_until(lambda: heard) == [7]


def test_a_frozen_broker_costs_bounded_memory_and_is_given_up(make_link, broker, monkeypatch):
    monkeypatch.setattr("stillwatch.link.link.KEEPALIVE", 1)
    link = connected(make_link(broker.url))
    broker.freeze()

    taken = sum(link.publish("a", bytes(1 << 20)) for _ in range(100))
    assert 0 < taken <= (MOST_UNSENT_BYTES >> 20) + 1
    assert not link.flush(0.05)
    assert "the broker at" in wait_until(lambda: link.trouble)
    broker.thaw()
    assert link.wait_until_connected(PATIENCE)
    assert link.publish("a", b"again")
    assert link.flush(PATIENCE)


def test_stopping_sends_what_is_waiting_and_not_the_will(make_link, broker, subscriber):
    link = connected(make_link(broker.url, will=("a", b"will")))
    for number in range(500):
        link.publish("a", b"%d" % number)
    link.stop(PATIENCE)
    wait_until(lambda: "disconnected" in broker.process.output)

    subscriber.publish("a", b"end")
    subscriber.wait_for("a", b"end")
    assert subscriber.payloads("a") == [*(b"%d" % number for number in range(500)), b"end"]


def test_a_wrong_password_is_final_at_first_but_not_once_it_has_worked(make_link, start_broker):
    broker = start_broker(passwords={"me": "right"})
    with pytest.raises(BrokerError, match=r"refused the login of 'me'; check the username and password$"):
        connected(make_link(broker.url, username="me", password="wrong"))

    link = connected(make_link(broker.url, username="me", password="right"))
    passwords = broker.folder / "passwords"
    entries = passwords.read_text()
    passwords.write_text("")
    broker.restart()
    wait_until(lambda: "refused the login" in (link.trouble or ""))
    passwords.write_text(entries)
    broker.restart()
    assert link.wait_until_connected(PATIENCE)


def test_a_patient_link_outlasts_a_refused_login(make_link, start_broker):
    broker = start_broker(passwords={"me": "right"})
    passwords = broker.folder / "passwords"
    entries = passwords.read_text()
    passwords.write_text("")
    broker.restart()
    link = make_link(broker.url, patient=True, username="me", password="right")
    link.start()

    wait_until(lambda: "refused the login" in (link.trouble or ""))
    passwords.write_text(entries)
    broker.restart()
    assert link.wait_until_connected(PATIENCE)


def test_a_huge_message_is_cut_short_and_the_next_is_whole(make_link, broker, subscriber):
    link, heard = make_link(broker.url), []
    link.subscribe("a", lambda delivery: heard.append(delivery.payload))
    connected(link)

    subscriber.publish("a", bytes(4 * MOST_RECEIVED_BYTES))
    subscriber.publish("a", b"next")
    wait_until(lambda: len(heard) == 2)
    assert MOST_RECEIVED_BYTES - 10 < len(heard[0]) < 1.1 * MOST_RECEIVED_BYTES
    assert heard[1] == b"next"


def test_reconnecting_leaves_no_sockets_for_the_garbage_collector(make_link, broker, cleanup, monkeypatch):
    monkeypatch.setattr("stillwatch.link.link.LONGEST_RETRY", 0.01)
    link = connected(make_link(broker.url))
    gc.disable()
    cleanup.callback(gc.enable)
    before = len(list(Path("/dev/fd").iterdir()))

    for _ in range(5):
        broker.stop()
        wait_until(lambda: not link.connected)
        broker.start()
        assert link.wait_until_connected(PATIENCE)
    assert len(list(Path("/dev/fd").iterdir())) < before + 5


def test_tls_trusts_a_file_or_a_pasted_certificate_and_nothing_else(make_link, start_broker, tmp_path):
    broker = start_broker(tls=True)
    connected(make_link(broker.url, ca=str(broker.certificates.ca)))
    connected(make_link(broker.url, ca=broker.certificates.ca.read_text()))
    connected(make_link(broker.url, ca=str(broker.certificates.server)))

    for url, ca in [
        (broker.url, None),
        (broker.url, str(Certificates(tmp_path / "other").ca)),
        (f"mqtts://localhost:{broker.port}", str(broker.certificates.ca)),
    ]:
        with pytest.raises(BrokerError, match="cannot trust the broker"):
            connected(make_link(url, ca=ca))


def test_a_client_certificate_is_presented_and_its_absence_explained(make_link, start_broker):
    broker = start_broker(tls=True, client_certificates=True)
    made = broker.certificates
    connected(make_link(broker.url, ca=str(made.ca), certificate=made.client, key=made.client_key))

    for link, hint in [
        (make_link(broker.url, ca=str(made.ca)), "client certificate"),
        (make_link(broker.url.replace("mqtts", "mqtt")), "write mqtts://"),
    ]:
        link.start()
        wait_until(lambda: hint in (link.trouble or ""), lambda: link.trouble)  # noqa: B023


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"ca": "absent.crt"}, "No such file or directory; check broker.ca"),
        ({"ca": "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"}, "the pasted certificate"),
        ({"certificate": __file__}, "not valid PEM"),
    ],
    ids=["missing", "cut short", "not a certificate"],
)
def test_an_unusable_certificate_is_named(make_link, settings, words):
    with pytest.raises(SettingsError, match=words):
        make_link("mqtts://127.0.0.1", **settings)
