"""Runs the commands in docs/host.md and every `serve`, with brokers and hooks on loopback in place of the page's."""

import re
import shlex
import time

import httpx

from stillwatch_host.addresses import Address
from stillwatch_host.broker.private import PrivateBroker
from tests.host.store.visits import label, visit
from tests.rigs.manual import examples
from tests.rigs.paths import FIXTURES
from tests.rigs.processes import free_port


def commands(page):
    return [shlex.split(line)[1:] for line in "".join(examples(page, "sh")).splitlines()]


def test_the_examples_of_serve_start(launch, start_broker, tmp_path):
    broker = start_broker(passwords={"stillwatch": "correct horse"})
    (tmp_path / "password.txt").write_text("correct horse\n")
    (tmp_path / "notify.txt").write_text(f"json://127.0.0.1:{free_port()}\n")
    processes = []
    starts = [example for example in commands("host.md") + commands("security.md") if example[0] == "serve"]
    for number, example in enumerate(starts):
        local = [word.replace("homeassistant.local:1883", f"{broker.host}:{broker.port}") for word in example]
        local += [] if "--broker" in example else ["--broker-listen", "127.0.0.1:0"]
        processes.append(launch("stillwatch", *local, "--listen", 0, "--data", number))
    assert processes
    for process, example in zip(processes, starts, strict=True):
        process.wait_for_output("Dashboard:")
        process.wait_for_output("Connected to")
        login = re.search(r"Dashboard: (\S+)", process.stdout)[1] + "/login"
        answered = httpx.get(login, headers={"Host": "watch.example.org"}, trust_env=False, timeout=60).is_success
        assert answered == ("watch.example.org" in example[-1])
        assert process.stop() == 0


def test_the_other_examples_run(run, data, store, ingester, journal, tmp_path, monkeypatch):
    clip = (FIXTURES / "recordings-1/clips/0/1.mp4").read_bytes()
    store.events.star(ingester.add(journal, time.time() - 60, zones=["gate"], seconds=1, clip=clip), True)
    id, records = visit(journal, time.time() - 50)
    ingester.write(records)
    label(store, id, "person")
    monkeypatch.chdir(tmp_path)
    with PrivateBroker(data, Address("127.0.0.1", 0), "stillwatch"):
        printed = "".join(run(*example).output for example in commands("host.md") if example[0] != "serve")
    assert "No events match" not in printed
    assert "No crossings match" not in printed
    assert printed.count("Wrote ") == 6
    assert "Replaying" in printed
