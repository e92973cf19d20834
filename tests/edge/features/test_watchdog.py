import socket
from contextlib import suppress
from secrets import token_hex
from types import SimpleNamespace

import pytest

from stillwatch_edge.features.watchdog import KEEPALIVE_INTERVAL, Watchdog, keep_alives


class Rig:
    def __init__(self, listener, address):
        self.camera = SimpleNamespace(attempts=1, trouble=None)
        self.context = SimpleNamespace(
            camera=self.camera, armed=True, mqtt=SimpleNamespace(trouble=None), access_trouble=None
        )
        self.watchdog = Watchdog(self.context, address)
        self._listener, self._now = listener, 0

    def later(self, frames=0):
        """What systemd has been told after one more interval."""
        for _ in range(frames):
            self.watchdog.frame(None, None)
        self._now += KEEPALIVE_INTERVAL
        self.watchdog.tick(self._now)
        with suppress(BlockingIOError):
            return self._listener.recv(4096).decode().splitlines()


@pytest.fixture
def rig(cleanup):
    listener = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK))
    name = f"stillwatch-test-{token_hex(8)}"
    listener.bind(f"\0{name}")
    rig = Rig(listener, f"@{name}")
    cleanup.callback(rig.watchdog.stop)
    return rig


def test_it_is_ready_with_the_first_frame_and_only_frames_send_keepalives(rig):
    assert rig.later() is None
    assert rig.later(frames=1) == ["READY=1", "WATCHDOG=1", "STATUS=Watching"]
    assert rig.later() is None
    rig.context.armed, rig.context.mqtt.trouble = False, "no broker"
    assert rig.later(frames=1)[1:] == ["WATCHDOG=1", "STATUS=Watching, but disarmed; no broker"]


def test_without_a_camera_attempts_to_open_it_send_keepalives(rig):
    rig.camera.trouble = "no camera\nMAINPID=1"
    _, keepalive, status = rig.later()
    assert (keepalive, status[:16]) == ("WATCHDOG=1", "STATUS=no camera")
    assert rig.later() is None
    rig.camera.attempts += 1
    assert "WATCHDOG=1" in rig.later()


def test_in_a_container_the_status_goes_to_a_file(tmp_path, monkeypatch):
    monkeypatch.delenv("NOTIFY_SOCKET", raising=False)
    monkeypatch.setenv("STILLWATCH_HEALTH_FILE", str(tmp_path / "health"))
    camera, mqtt = SimpleNamespace(attempts=1, trouble=None), SimpleNamespace(trouble="no broker")
    [keep_alive] = keep_alives(SimpleNamespace(camera=camera, armed=True, mqtt=mqtt, access_trouble=None))
    keep_alive.frame(None, None)
    keep_alive.tick(0)
    assert (tmp_path / "health").read_text() == "Watching; no broker\n"
