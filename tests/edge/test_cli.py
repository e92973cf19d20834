"""`stillwatch-edge run` as a process."""

import signal
import sys

import pytest

from tests.edge.running_daemon import phase, records
from tests.rigs.processes import free_port


@pytest.fixture
def run(launch, broker, tmp_path):
    (tmp_path / "edge.yaml").write_text(f"name: Porch\nbroker: {broker.url}\nwidth: 320\nquiet_time: 120\n")
    return lambda *flags, env=None: launch("stillwatch-edge", "run", "--config", "edge.yaml", *flags, env=env)


def the_error(process):
    assert process.wait() == 1
    assert "Traceback" not in process.output
    [line] = [line for line in process.stderr.splitlines() if " INFO " not in line]
    return line


def test_a_file_is_played_to_its_end_and_waits_for_a_late_broker(run, broker, subscribe, one_visit):
    broker.stop()
    daemon = run("--source", one_visit, "--speed", 100)
    daemon.wait_for_output("Waiting up to 60 s for the broker")
    broker.start()
    subscriber = subscribe(broker)

    status = subscriber.wait_for("stillwatch/porch/status").json
    assert (status["health"], {span["lane"] for span in status["held"]}) == ("ended", {"events", "snapshots", "clips"})
    assert subscriber.ask("porch", "resend", **status["held"][-1])["missing"] == []
    assert daemon.running
    subscriber.publish("stillwatch/porch/command", {"command": "recorded", "held": status["held"]})
    assert daemon.wait() == 0
    assert "stay in the journal" not in daemon.stderr
    subscriber.wait_for("stillwatch/porch/availability", b"offline")


def test_a_file_needs_no_recorder_and_a_damaged_one_gives_what_can_be_read(run, subscriber, one_visit, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(one_visit.read_bytes()[:-1500])
    daemon = run("--source", "cut.mp4", "--speed", 100)

    assert daemon.wait() == 0
    subscriber.wait_for("stillwatch/porch/event", phase("end"))
    assert "No recorder is listening" in daemon.stderr
    assert "WARNING" in daemon.stderr


def test_a_kill_is_repaired_by_the_next_start_and_sigterm_leaves_nothing_open(run, subscriber, one_visit):
    killed = run("--source", one_visit, "--loop", "--speed", 10)
    event = subscriber.wait_for("stillwatch/porch/event", lambda message: message.json["duration"] > 5).json
    killed.kill()
    subscriber.wait_for("stillwatch/porch/availability", b"offline")
    assert subscriber.latest("stillwatch/porch/motion") == b"ON"
    subscriber.clear()

    daemon = run("--source", one_visit, "--loop", "--speed", 10)
    subscriber.wait_for("stillwatch/porch/motion", b"ON")
    assert subscriber.payloads("stillwatch/porch/motion") == [b"OFF", b"ON"]
    subscriber.ask("porch", "resend", epoch=records(subscriber)[0].header.epoch, lane="events", first=1, last=1)
    closing = records(subscriber, "backlog")[0].header.event
    assert (closing.id, closing.ending) == (event["id"], "interrupted")

    assert daemon.stop() == 0
    subscriber.wait_for("stillwatch/porch/availability", b"offline")
    events = [message.json for message in subscriber.on("stillwatch/porch/event")]
    assert event["id"] not in {each["id"] for each in events}
    assert (events[-1]["ending"], subscriber.latest("stillwatch/porch/motion")) == ("stopped", b"OFF")


def test_ctrl_c_works_while_the_broker_is_frozen(run, broker, subscriber):
    daemon = run("--source", "simulated")
    subscriber.wait_for("stillwatch/porch/status")
    broker.freeze()
    daemon.signal(signal.SIGINT)

    assert daemon.wait() == 0
    assert "Traceback" not in daemon.output
    broker.thaw()
    subscriber.wait_for("stillwatch/porch/availability", b"offline")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--source", "absent.mp4"], "absent.mp4"),
        (["--source", "edge.yaml"], "not a video"),
        ([], "picamera2"),
        (["--config", "absent.yaml"], "cannot read absent.yaml"),
        (["--name", "a/b"], "--name cannot be 'a/b'"),
    ],
    ids=["missing file", "not video", "no camera", "missing settings", "bad name"],
)
def test_bad_input_gets_one_line_and_leaves_nothing_on_the_broker(run, subscriber, flags, words):
    assert words in the_error(run(*flags))
    assert [message for message in subscriber.on("stillwatch/#") if message.payload] == []


def test_a_wrong_password_gets_one_line(run, start_broker):
    broker = start_broker(passwords={"me": "right"})
    daemon = run("--source", "simulated", "--broker", broker.url.replace("//", "//me:hunter2@"))

    assert "refused the login of 'me'" in the_error(daemon)
    assert "hunter2" not in daemon.output


def test_secrets_reach_no_log_topic_or_file(run, start_broker, subscribe, tmp_path):
    broker = start_broker(passwords={"me": "hunter2"})
    subscriber = subscribe(broker, username="me", password="hunter2")
    stream = f"rtsp://admin:hunter2@127.0.0.1:{free_port()}/live?token=hunter2"
    service = {"STILLWATCH_BROKER_PASSWORD": "hunter2", "NOTIFY_SOCKET": str(tmp_path / "notify")}
    daemon = run("--source", stream, "--broker", broker.url.replace("//", "//me@"), env=service)

    status = subscriber.wait_for("stillwatch/porch/status").json
    assert status["health"] == "missing"
    assert "127.0.0.1" in status["troubles"][0]
    assert subscriber.ask("porch", "set", settings={"sensitivity": 1})["ok"]
    assert daemon.stop() == 0
    stored = [path.read_bytes() for path in (tmp_path / "xdg-state").rglob("*") if path.is_file()]
    for data in [daemon.output.encode(), *stored, *(message.payload for message in subscriber.received)]:
        assert b"hunter2" not in data


def test_help_imports_nothing_heavy(launch):
    process = launch(sys.executable, "-X", "importtime", "-m", "stillwatch_edge", "run", "--help")

    assert process.wait() == 0
    assert "--source" in process.stdout
    assert not {"numba", "numpy", "av"} & {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
