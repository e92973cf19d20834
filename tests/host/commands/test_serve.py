"""`stillwatch serve` as a process: its start, its refusals and its end."""

import re
import signal
import socket
import time
from pathlib import Path

import httpx
import psutil
import pytest

from stillwatch.errors import StillwatchError
from stillwatch_host import serving
from stillwatch_host.store import Limits
from stillwatch_host.store.eviction import DAY


@pytest.fixture(autouse=True)
def _leave_our_signals_alone(monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)


def test_it_waits_for_an_absent_broker_behind_a_login_on_loopback(serve, broker):
    broker.stop()
    process = serve("--broker", broker.url)
    url = re.search(r"Dashboard: (\S+)", process.stdout)[1]
    assert [httpx.get(url + path, trust_env=False).status_code for path in ("/healthz", "/api/events")] == [200, 401]
    assert {each.laddr.ip for each in psutil.Process(process.pid).net_connections() if not each.raddr} == {"127.0.0.1"}
    assert "Password: " in process.stdout
    process.wait_for_output("cannot reach the broker")
    broker.start()
    process.wait_for_output("Connected to")
    process.signal(signal.SIGINT)
    assert process.wait() == 0


def test_a_clock_that_is_a_year_ahead_deletes_nothing(serve, broker, store, ingester, journal):
    id = ingester.add(journal)
    [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    wrong_clock = {"LD_PRELOAD": str(library), "FAKETIME": "+400d", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    serve("--broker", broker.url, env=wrong_clock).wait_for_output("if the clock is right")
    assert store.events.get(id)


def test_the_folder_remembers_its_limits_and_only_a_good_start_applies_them(
    serve, start_broker, broker, store, ingester, journal
):
    ids = [ingester.add(journal, time.time() - days * DAY) for days in (60, 40, 0)]
    store.limits.set(Limits(None, 10**9))
    with store.database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE retention SET run_time = run_time + {90 * DAY}")
    process = serve("--broker", broker.url, "--keep", "1d")
    process.wait_for_output("`stillwatch prune --keep 1d --keep-size 1GB`")
    assert "with --keep forever --keep-size 1GB" in process.stdout
    assert process.stop() == 0

    store.limits.set(Limits(50 * DAY, None))
    assert serve("--broker", start_broker(passwords={"me": "right"}).url, wait=False).wait() == 1
    assert [event.id for event in store.events.each()] == ids
    serve("--broker", broker.url).wait_for_output("Deleted 1 event")
    assert [event.id for event in store.events.each()] == ids[1:]


def test_a_wrong_password_gets_one_line_that_does_not_repeat_it(serve, start_broker):
    broker = start_broker(passwords={"me": "right"})
    process = serve("--broker", broker.url.replace("//", "//me:sesame@"), wait=False)
    assert process.wait() == 1
    [line] = process.stderr.splitlines()
    assert "check the username and password" in line
    assert "sesame" not in process.output
    assert process.stdout == ""


def test_mistakes_are_named_with_their_remedy(run, data, broker, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, serving.lock_data_folder(data):
        for options, cause in {
            ("--listen", taken.getsockname()[1]): "another program is using that port",
            (): "another Stillwatch is recording",
            ("--keep", "30"): "is not a duration",
            ("--keep", "6m"): "minutes or months",
            ("--keep", "0d"): "would delete everything",
            ("--keep-size", "lots"): "is not a size",
            ("--broker-listen", "0"): "leave out either",
            ("--public-url", "watch.example"): "begin it with http",
            ("--data", data / "stillwatch.db"): "name another folder",
        }.items():
            with pytest.raises(StillwatchError, match=cause):
                run("serve", "--listen", 0, "--broker", broker.url, *options)
