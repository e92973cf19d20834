"""MQTT client that reconnects with exponential back-off. It drops messages while offline, so none is sent stale."""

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

_MIN_BACKOFF = const(250)  # ms
_MAX_BACKOFF = const(8000)
_DNS_INTERVAL = const(60_000)
_MAX_IN_FLIGHT = const(12)  # unacknowledged packets


class MqttClient:
    def __init__(self, settings: Settings, wifi: Wifi | None) -> None:
        self.online = False
        self._settings = settings
        self._wifi = wifi
        self._tls_context = _make_tls_context(settings.ca) if settings.ca else None
        self._connection: Connection | None = None
        self._address: Any = None
        self._since_look_up: Stopwatch | None = None
        self._since_failure = Stopwatch()
        self._backoff = 0
        self._last_error = ""

    @property
    def has_capacity(self) -> bool:
        """Whether the connection can take optional messages, such as masks and updates."""
        return self.online and self._connection is not None and self._connection.unacknowledged < _MAX_IN_FLIGHT

    def poll(self) -> bool:
        """Call this often. True when a new connection has just been accepted."""
        try:
            if not self._connection and self._since_failure.read() >= self._backoff:
                self._connect()
            if self._connection:
                self._connection.exchange()
        except OSError as error:
            self._handle_failure(error)
        if self.online or not (self._connection and self._connection.accepted):
            return False
        print(f"Connected to {self._settings.host}:{self._settings.port}.")
        self.online, self._backoff, self._last_error, self._since_look_up = True, 0, "", None
        return True

    def publish(self, topic: str, payload: bytes, retain: bool = False) -> None:
        if self.online and self._connection:
            try:
                self._connection.publish(topic, payload, retain)
            except OSError as error:
                self._handle_failure(error)

    def close(self) -> None:
        """Waits until the broker has acknowledged everything, or has stopped answering."""
        try:
            while self.online and self._connection and self._connection.unacknowledged:
                self._connection.exchange()
                Stopwatch().sleep_until(10)
            if self.online and self._connection:
                self._connection.send_disconnect()
        except OSError as error:
            self._handle_failure(error)
        self._disconnect()

    def _connect(self) -> None:
        if self._wifi and not self._wifi.join():
            raise OSError("Wi-Fi is not connected")
        # The DNS look-up is the only blocking call, so it is repeated rarely during an outage.
        if not self._since_look_up or self._since_look_up.read() > _DNS_INTERVAL:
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

    def _handle_failure(self, error: OSError) -> None:
        self._disconnect()
        self._since_failure.restart()
        self._backoff = min(max(2 * self._backoff, _MIN_BACKOFF), _MAX_BACKOFF)
        if len(error.args) == 1 and isinstance(error.errno, int):
            error = OSError(abs(error.errno))  # TLS negates the number, and then it prints without its name
        if str(error) != self._last_error:
            self._last_error = str(error)
            print(f"No connection to the broker at {self._settings.host}:{self._settings.port}: {error}.")

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self.online = None, False


def _make_tls_context(authority: bytes) -> Any:
    import tls

    context = tls.SSLContext(tls.PROTOCOL_TLS_CLIENT)
    context.verify_mode = tls.CERT_REQUIRED
    context.load_verify_locations(authority)
    return context
