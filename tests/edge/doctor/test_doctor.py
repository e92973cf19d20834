from types import SimpleNamespace

import pytest
from PIL import Image

from stillwatch.errors import ServiceError, SourceError, StillwatchError, StorageError
from stillwatch.settings.schema import Settings
from stillwatch_edge.cameras import timing
from stillwatch_edge.doctor import checks, run_checks
from stillwatch_edge.doctor.checks import CheckWarningError
from tests.rigs.processes import free_port

SUBJECTS = ["system", "clock", "settings", "camera", "broker", "disk", "speed"]


def findings(report):
    lines = (line.split(maxsplit=2) for line in report.splitlines())
    return {subject: f"{outcome} {finding}" for outcome, subject, finding in lines}


def test_a_healthy_camera_passes_every_check(launch, broker, tmp_path):
    (tmp_path / "edge.yaml").write_text("source: simulated\nwidth: 320\nrate: 2\nspeed: 10\n")
    doctor = launch("stillwatch-edge", "doctor", "--config", "edge.yaml", "--broker", broker.url)
    assert doctor.wait(200) == 0, doctor.output
    found = findings(doctor.stdout)
    assert list(found) == SUBJECTS
    assert found["camera"] == "ok 320x180 at 2 frames a second"
    assert found["broker"] == f"ok {broker.url} lets us in"
    assert not (tmp_path / "xdg-state").exists()


def test_one_failure_does_not_hide_the_next(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(checks, "prepare_detector", lambda _: SimpleNamespace(process=id))
    monkeypatch.setattr(checks, "Scene", lambda: SimpleNamespace(frames=lambda *_, **__: range(9)))
    assert not run_checks(source=str(tmp_path / "gone.mp4"), broker=f"mqtt://127.0.0.1:{free_port()}", state=tmp_path)
    found = findings(capsys.readouterr().out)
    assert list(found) == SUBJECTS
    assert found["camera"].startswith("FAIL there is no file or folder")
    assert found["broker"].startswith("FAIL cannot reach the broker")


def test_a_mistake_in_the_settings_is_named_with_its_line(tmp_path, capsys):
    (tmp_path / "edge.yaml").write_text("name: porch\nsensitivty: 1\n")
    assert not run_checks(tmp_path / "edge.yaml")
    found = findings(capsys.readouterr().out)["settings"]
    assert found.startswith(f"FAIL {tmp_path}/edge.yaml, line 2")
    assert "sensitivity" in found


def test_a_wrong_password_is_named_but_not_repeated(start_broker):
    broker = start_broker(passwords={"porch": "right"})
    with pytest.raises(StillwatchError, match="password") as caught:
        checks.broker(Settings(broker=broker.url.replace("//", "//porch:hunter2@")))
    assert "hunter2" not in str(caught.value)


def test_a_login_that_may_not_publish_under_the_name_fails(start_broker, tmp_path):
    rules = tmp_path / "acl"
    rules.write_text("user porch\ntopic readwrite stillwatch/porch/#\n")
    broker = start_broker(passwords={"porch": "right"}, config=f"acl_file {rules}")
    login = broker.url.replace("//", "//porch:right@")
    assert checks.broker(Settings(name="porch", broker=login)).endswith("lets us in")
    with pytest.raises(StillwatchError, match="'porch' may not publish under the name 'gate'"):
        checks.broker(Settings(name="gate", broker=login))


def test_a_stream_is_decoded_against_the_clock(one_visit):
    found = checks.decoding(Settings(source=str(one_visit)))
    assert found.startswith("h264 160x120 at 10 frames a second; this machine decodes ")


def test_a_stream_that_is_too_large_to_decode_is_found(monkeypatch):
    monkeypatch.setattr(timing, "time_decoding", lambda *_: timing.Decoding("hevc", 3840, 2160, 25, 20))
    streams = {"source": "rtsp://camera/small", "clip_source": "rtsp://camera/large"}
    with pytest.raises(SourceError, match="decodes 20, which is too slow; use the camera's small stream"):
        checks.decoding(Settings(**streams))
    assert checks.clips(Settings(**streams)).startswith("hevc 3840x2160")
    with pytest.raises(CheckWarningError, match="must also encode it"):
        checks.clips(Settings(**streams, rotation=90))


def test_a_covered_lens_is_noted(tmp_path):
    for index in range(3):
        Image.new("L", (64, 48)).save(tmp_path / f"{index}.png")
    with pytest.raises(CheckWarningError, match="all black"):
        checks.camera(Settings(source=str(tmp_path), speed=100))


def test_a_weak_power_supply_and_heat_are_found(tmp_path):
    (tmp_path / "hwmon1").mkdir()
    (tmp_path / "hwmon1/name").write_text("rpi_volt\n")
    for alarm, message in (0, "at 83 °C it slows down"), (1, "voltage is too low"):
        (tmp_path / "hwmon1/in0_lcrit_alarm").write_text(f"{alarm}\n")
        with pytest.raises(StillwatchError, match=message):
            checks.system(tmp_path, temperature=lambda: 83.0)


def test_a_clock_in_the_past_fails():
    with pytest.raises(StillwatchError, match="1970-01-01 00:01 UTC is in the past"):
        checks.clock(lambda: 60)


@pytest.mark.parametrize(
    ("free", "error", "message"),
    [(1 << 20, StorageError, "delete something"), (1 << 30, CheckWarningError, "may take")],
)
def test_a_disk_without_room_is_found(tmp_path, monkeypatch, free, error, message):
    monkeypatch.setattr(checks.shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    with pytest.raises(error, match=message):
        checks.disk(Settings(state=tmp_path / "not/yet"))


def test_a_state_folder_that_cannot_be_written_is_found(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="cannot write in"):
        checks.disk(Settings(state=tmp_path / "file"))


@pytest.mark.parametrize(
    ("seconds", "message"), [(0.1, "10 frames a second, .* lower rate"), (0.05, "little to spare")]
)
def test_a_slow_board_is_found(monkeypatch, seconds, message):
    clock = []
    monkeypatch.setattr(checks, "prepare_detector", lambda _: SimpleNamespace(process=clock.append))
    monkeypatch.setattr(checks, "Scene", lambda: SimpleNamespace(frames=lambda *_, **__: range(9)))
    with pytest.raises(StillwatchError, match=message):
        checks.speed(Settings(), timer=lambda: seconds * len(clock))


@pytest.mark.parametrize(
    ("state", "message"),
    [("dead", "systemctl start"), ("start", "still starting"), ("auto-restart", "did not start: no such control")],
)
def test_a_service_that_is_not_running_is_explained(machine, state, message):
    machine.answers |= {"SubState": state, "journalctl": "error: no such control"}
    with pytest.raises(ServiceError, match=message):
        checks.service(machine.edge)


def test_a_running_service_reports_its_cameras_state():
    assert "disarmed" in checks.camera_of_service("Watching, but disarmed")
    with pytest.raises(SourceError, match="no camera found"):
        checks.camera_of_service("no camera found; check its cable")
