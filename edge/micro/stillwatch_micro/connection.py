"""One non-blocking connection to the broker, so that a slow or dead broker costs the detector no frames."""

import errno
import select
import socket

from micropython import const

from . import packets
from .clock import Stopwatch
from .settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_REPLY_TIMEOUT = const(10_000)  # ms
_MAX_QUEUED = const(64)


class Connection:
    """Its methods raise OSError once the connection has failed."""

    def __init__(self, settings: Settings, address: Any, tls_context: Any) -> None:
        self.accepted = False
        self.unacknowledged = 1  # packets, sent or not
        self._host = settings.host
        self._tls_context = tls_context
        self._queue: list[tuple[str, bytes, bool]] = []  # made into packets one at a time, to save memory
        self._sending = memoryview(packets.connect(settings))
        self._packet_id = 0
        self._reply = bytearray()
        self._byte = bytearray(1)
        self._since_reply = Stopwatch()
        self._socket: Any = socket.socket(socket.AF_INET, socket.SOCK_STREAM)
        self._stream: Any = None
        try:
            self._socket.setblocking(False)
            self._socket.connect(address)
        except OSError as error:
            if error.errno != errno.EINPROGRESS:
                self._socket.close()
                raise

    def publish(self, topic: str, payload: bytes, retain: bool) -> None:
        if len(self._queue) >= _MAX_QUEUED:
            raise OSError("it is too slow")
        if not self.unacknowledged:
            self._since_reply.restart()
        self.unacknowledged += 1
        self._queue.append((topic, payload, retain))

    def exchange(self) -> None:
        """Write and read as much as the socket allows without blocking."""
        try:
            if self._stream or self._finish_connecting():
                self._write()
                self._read()
        except ValueError as error:  # how MicroPython reports a bad certificate
            raise OSError(" ".join(str(error).split()))  # noqa: B904 (it cannot chain exceptions)
        if self.unacknowledged and self._since_reply.read() > _REPLY_TIMEOUT:
            raise OSError("it does not answer")

    def send_disconnect(self) -> None:
        """Disconnect cleanly, so that the broker discards the last will."""
        self._stream.write(packets.DISCONNECT)

    def close(self) -> None:
        (self._stream or self._socket).close()

    def _finish_connecting(self) -> bool:
        poller = select.poll()
        poller.register(self._socket, select.POLLOUT)
        if not poller.poll(0):
            return False
        self._stream = self._socket
        if self._tls_context:  # the handshake goes on within each write and read
            wrap = self._tls_context.wrap_socket
            self._stream = wrap(self._socket, server_hostname=self._host, do_handshake_on_connect=False)
        return True

    def _write(self) -> None:
        while self._sending or self._queue:
            if not self._sending:
                self._packet_id = self._packet_id % 65535 + 1
                topic, payload, retain = self._queue.pop(0)
                self._sending = memoryview(packets.publish(topic, payload, retain, self._packet_id))
            written = self._stream.write(self._sending)
            if not written:
                return
            self._sending = self._sending[written:]

    def _read(self) -> None:
        while (count := self._stream.readinto(self._byte)) is not None:
            if not count:
                raise OSError("it closed the connection")
            self._reply.append(self._byte[0])
            if len(self._reply) == packets.REPLY_SIZE:
                self._handle_reply(self._reply[0], self._reply[3])
                self._reply = bytearray()

    def _handle_reply(self, kind: int, code: int) -> None:
        if kind != (packets.PUBACK if self.accepted else packets.CONNACK) or not self.unacknowledged:
            raise OSError("it is not an MQTT broker")
        if not self.accepted and code:
            raise OSError("it refuses the username or password" if code in (4, 5) else f"it refuses with code {code}")
        self.accepted = True
        self.unacknowledged -= 1
        self._since_reply.restart()
