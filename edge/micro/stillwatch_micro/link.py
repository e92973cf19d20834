"""Staying connected to the broker. While there is no connection, messages are dropped: nothing stale goes out later."""

import gc
import socket

from micropython import const

from .clock import Stopwatch
from .connection import Connection
from .settings import Settings
from .wifi import Wifi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FIRST_PAUSE = const(250)  # ms
_LONGEST_PAUSE = const(8000)
_LOOK_UP_AGAIN = const(60_000)
_BUSY = const(12)  # unanswered packets


class Link:
    def __init__(self, settings: Settings, wifi: Wifi | None) -> None:
        self.online = False
        self._settings = settings
        self._wifi = wifi
        self._tls_context = _trusting(settings.ca) if settings.ca else None
        self._connection: Connection | None = None
        self._address: Any = None
        self._since_look_up: Stopwatch | None = None
        self._since_failure = Stopwatch()
        self._pause = 0
        self._trouble = ""

    @property
    def has_room(self) -> bool:
        """Whether to send what is merely nice to have."""
        return self.online and self._connection is not None and self._connection.unanswered < _BUSY

    def tend(self) -> bool:
        """Call this often. True when a new connection has just been accepted."""
        try:
            if not self._connection and self._since_failure.read() >= self._pause:
                self._connect()
            if self._connection:
                self._connection.exchange()
        except OSError as error:
            self._give_up(error)
        if self.online or not (self._connection and self._connection.accepted):
            return False
        print(f"Connected to {self._settings.host}:{self._settings.port}.")
        self.online, self._pause, self._trouble, self._since_look_up = True, 0, "", None
        return True

    def publish(self, topic: str, payload: bytes, retain: bool = False) -> None:
        if self.online and self._connection:
            try:
                self._connection.publish(topic, payload, retain)
            except OSError as error:
                self._give_up(error)

    def close(self) -> None:
        """Waits until the broker has taken everything, or has stopped answering."""
        try:
            while self.online and self._connection and self._connection.unanswered:
                self._connection.exchange()
                Stopwatch().sleep_until(10)
            if self.online and self._connection:
                self._connection.say_goodbye()
        except OSError as error:
            self._give_up(error)
        self._disconnect()

    def _connect(self) -> None:
        if self._wifi and not self._wifi.join():
            raise OSError("Wi-Fi is not connected")
        # Looking up a name is the one call that waits, so an outage repeats it rarely.
        if not self._since_look_up or self._since_look_up.read() > _LOOK_UP_AGAIN:
            self._since_look_up = Stopwatch()
            self._look_up()
        if not self._address:
            raise OSError("its name is unknown; try its IP address")
        gc.collect()  # a TLS session needs large blocks
        self._connection = Connection(self._settings, self._address, self._tls_context)

    def _look_up(self) -> None:
        try:
            found = socket.getaddrinfo(self._settings.host, self._settings.port, socket.AF_INET, socket.SOCK_STREAM)
            self._address = found[0][-1]
        except OSError:
            pass  # the last known address may still be right

    def _give_up(self, error: OSError) -> None:
        self._disconnect()
        self._since_failure.restart()
        self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        if len(error.args) == 1 and isinstance(error.errno, int):
            error = OSError(abs(error.errno))  # TLS negates the number, and then it prints without its name
        if str(error) != self._trouble:
            self._trouble = str(error)
            print(f"No connection to the broker at {self._settings.host}:{self._settings.port}: {error}.")

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self.online = None, False


def _trusting(authority: bytes) -> Any:
    import tls

    context = tls.SSLContext(tls.PROTOCOL_TLS_CLIENT)
    context.verify_mode = tls.CERT_REQUIRED
    context.load_verify_locations(authority)
    return context
