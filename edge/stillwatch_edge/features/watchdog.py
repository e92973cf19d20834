"""systemd's notify protocol: readiness, status text and watchdog keep-alives."""

import socket
from contextlib import suppress

from stillwatch.events.result import Result
from stillwatch.system.text import printable
from stillwatch_edge.cameras import Capture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.feature import Feature

KEEPALIVE_INTERVAL = 2.0
WATCHING = "Watching"


class Watchdog(Feature):
    """Sends a keep-alive only if frames were analysed since the last, armed or not.

    While the camera is missing, attempts to open it count instead: a restart would not bring it back, and the recorder
    still needs the journal. A hung camera makes no attempts, so systemd restarts the daemon.
    """

    def __init__(self, context: Context, address: str) -> None:
        self._context = context
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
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
            self._notify("READY=1", "WATCHDOG=1", f"STATUS={self._describe()}")

    def stop(self) -> None:
        self._notify("STOPPING=1")
        self._socket.close()

    def _describe(self) -> str:
        context = self._context
        seeing = context.camera.trouble or (WATCHING if context.armed else f"{WATCHING}, but disarmed")
        return printable("; ".join(filter(None, (seeing, context.mqtt.trouble))), 500)

    def _notify(self, *lines: str) -> None:
        with suppress(OSError):  # systemd is busy or being upgraded, and the next message will do
            self._socket.sendto("\n".join(lines).encode(), self._address)
