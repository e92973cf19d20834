"""Notifications through the real Apprise, to a web hook on loopback."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stillwatch.errors import SettingsError
from stillwatch_host.notifications import Notifier, Recipient, read_recipients
from stillwatch_host.recorder.feed import CameraSilence
from tests.host.cameras import SNAPSHOT, Journal
from tests.rigs.waiting import wait_until


class Hook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"json://me:sesame@127.0.0.1:{self.server_port}/sesame?rto=60"
        self.status, self.received = 200, []

    def titles(self, count):
        wait_until(lambda: len(self.received) >= count, "notifications")
        return [notification["title"] for notification in self.received]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(self.server.status)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append(json.loads(body) if "json" in self.headers["Content-Type"] else body)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook(cleanup):
    hook = cleanup.enter_context(Hook())
    threading.Thread(target=hook.serve_forever, args=(0.01,), daemon=True).start()
    cleanup.callback(hook.shutdown)
    return hook


@pytest.fixture
def notify(hook, ingester, store, cleanup):
    def notify(cool_down=0, urls=None, snapshot_seconds=0, **limits):
        recipients = [Recipient(url, **limits) for url in urls or [hook.url]]
        notifier = Notifier(recipients, cool_down, labelling=True, snapshot_timeout=snapshot_seconds, label_timeout=0.1)
        cleanup.enter_context(notifier.following(ingester.feed, store))

    return notify


def test_serve_tells_of_an_event_with_a_link(serve, broker, camera, catch_up, hook, tmp_path):
    (file := tmp_path / "notify.txt").write_bytes(f"\ufeff# phone\r\n\r\n {hook.url}\r\n".encode())
    process = serve("--broker", broker.url, "--notify-file", file, "--public-url", "https://watch.example/")
    catch_up()
    id, records = camera.event(zones=["gate"], snapshot=True)
    camera.send(records)
    assert hook.titles(1) == ["Motion at porch"]
    assert hook.received[0]["message"].endswith(f" in gate.\nhttps://watch.example/events/{id}")
    assert process.stop() == 0
    assert "sesame" not in process.output


def test_every_service_gets_the_snapshot_that_follows_the_start(notify, hook, ingester, journal):
    notify(urls=[hook.url, hook.url.replace("/sesame", "/other")], snapshot_seconds=60)
    *records, snapshot = journal.event(snapshot=True)[1]
    ingester.write(records)
    ingester.write([snapshot])
    hook.titles(2)
    assert [base64.b64decode(each["attachments"][0]["base64"]) for each in hook.received] == [SNAPSHOT] * 2


def test_the_snapshot_is_uploaded_to_services_that_take_a_multipart_form(notify, hook, ingester, journal):
    form = hook.url.replace("json://", "form://")
    notify(urls=[form, form.replace("/sesame", "/other")], snapshot_seconds=60)
    ingester.write(journal.event(snapshot=True)[1])
    wait_until(lambda: len(hook.received) == 2, "uploads")
    assert all(SNAPSHOT in body for body in hook.received)


def test_each_camera_cools_down_alone_and_tampering_is_told_regardless(notify, hook, ingester, journal):
    notify(cool_down=3600)
    ingester.add(journal), ingester.add(journal), ingester.add(Journal("yard"))
    ingester.write(journal.notice("covered"))
    assert hook.titles(3) == ["Motion at porch", "Motion at yard", "porch is covered"]


def test_only_recent_live_events_are_notified(notify, hook, ingester, journal):
    notify()
    ingester.write(journal.event()[1], late=True)
    ingester.add(journal, time.time() - 600)
    ingester.add(journal, part=2)
    ingester.write(journal.notice("light"))
    for record in Journal("yard").event()[1]:
        ingester.write([record], "yard")
    ingester.add(Journal("last"))
    assert hook.titles(2) == ["Motion at yard", "Motion at last"]


def test_a_silent_camera_is_told_and_so_is_its_return(notify, hook, ingester):
    notify(cool_down=3600, labels=["person"], zones=["gate"])
    for silent in (True, False, True):
        ingester.feed.announce(CameraSilence("porch", silent, time.time()))
    assert hook.titles(3) == ["porch is offline", "porch is back", "porch is offline"]


def test_an_alert_whose_label_never_comes_goes_out_unlabelled(notify, hook, ingester, journal):
    notify(labels=["person"])
    ingester.add(journal)
    assert hook.titles(1) == ["Motion at porch"]


def test_a_failing_service_is_logged_without_its_secret_and_tried_next_time(notify, hook, ingester, journal, caplog):
    notify()
    hook.status = 500
    ingester.add(journal)
    wait_until(lambda: "was not delivered" in caplog.text)
    hook.status = 200
    ingester.add(Journal("yard"))
    assert hook.titles(2)[-1] == "Motion at yard"
    assert "sesame" not in caplog.text


def test_a_wrong_url_is_named_by_its_number_alone(hook):
    with pytest.raises(SettingsError, match="URL 2") as refusal:
        Notifier([Recipient(hook.url), Recipient("nonsense://sesame")], 0)
    assert "sesame" not in str(refusal.value)


@pytest.mark.parametrize(("content", "cause"), [(b"# none\n", "is empty"), ("json://a".encode("utf-16"), "not UTF-8")])
def test_a_useless_file_is_named(tmp_path, content, cause):
    (file := tmp_path / "notify.txt").write_bytes(content)
    with pytest.raises(SettingsError, match=cause):
        read_recipients(file)


def test_a_missing_file_of_urls_is_named(tmp_path):
    with pytest.raises(SettingsError, match="check --notify-file"):
        read_recipients(tmp_path / "absent.txt")
