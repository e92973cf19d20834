"""Keep-alives with a status text: for systemd's watchdog, or for a container's health check."""

import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stillwatch.events.result import Result
from stillwatch.system.files import write_atomically
from stillwatch.system.text import printable
from stillwatch_edge.cameras import Capture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.feature import Feature

KEEPALIVE_INTERVAL = 2.0
WATCHING = "Watching"
_SOCKET_VARIABLE, _FILE_VARIABLE = "NOTIFY_SOCKET", "STILLWATCH_HEALTH_FILE"


def is_supervised() -> bool:
    """Whether the daemon is a service or a container, which nobody watches at a terminal."""
    return bool(os.environ.get(_SOCKET_VARIABLE) or os.environ.get(_FILE_VARIABLE))


def keep_alives(context: Context) -> Iterator[Feature]:
    """Those that the environment asks for."""
    if address := os.environ.get(_SOCKET_VARIABLE):
        yield Watchdog(context, address)
    if path := os.environ.get(_FILE_VARIABLE):
        yield HealthFile(context, Path(path))


class KeepAlive(Feature):
    """Sends a keep-alive only if frames were analysed since the last, armed or not.

    While the camera is missing, attempts to open it count instead: a restart would not bring it back, and the recorder
    still needs the journal. A hung camera makes no attempts, so systemd restarts the daemon.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._frames = 0
        self._work_reported = 0, 0
        self._due = 0.0

    def frame(self, capture: Capture, result: Result) -> None:
        self._frames += 1

    def tick(self, now: float) -> None:
        camera = self._context.camera
        work = self._frames, camera.attempts
        if now >= self._due and work != self._work_reported and (self._frames or camera.trouble):
            self._due, self._work_reported = now + KEEPALIVE_INTERVAL, work
            self._send(self._describe())

    def _send(self, status: str) -> None:
        raise NotImplementedError

    def _describe(self) -> str:
        context = self._context
        seeing = context.camera.trouble or (WATCHING if context.armed else f"{WATCHING}, but disarmed")
        return printable("; ".join(filter(None, (seeing, context.mqtt.trouble, context.access_trouble))), 500)


class HealthFile(KeepAlive):
    """Rewrites a file with the status. The main loop does that, so the file belongs in memory, as in /dev/shm."""

    def __init__(self, context: Context, path: Path) -> None:
        super().__init__(context)
        self._path = path

    def _send(self, status: str) -> None:
        with suppress(OSError):  # the health check then fails, as it should
            write_atomically(self._path, f"{status}\n".encode())


class Watchdog(KeepAlive):
    """systemd's notify protocol."""

    def __init__(self, context: Context, address: str) -> None:
        super().__init__(context)
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)

    def stop(self) -> None:
        self._notify("STOPPING=1")
        self._socket.close()

    def _send(self, status: str) -> None:
        self._notify("READY=1", "WATCHDOG=1", f"STATUS={status}")

    def _notify(self, *lines: str) -> None:
        with suppress(OSError):  # systemd is busy or being upgraded, and the next message will do
            self._socket.sendto("\n".join(lines).encode(), self._address)
