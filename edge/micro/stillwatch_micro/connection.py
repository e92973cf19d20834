"""One connection to the broker. It never waits, so a slow or dead broker costs the detector no frames."""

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

_PATIENCE = const(10_000)  # ms without an answer
_MOST_WAITING = const(64)


class Connection:
    """Its methods raise OSError once the connection is of no more use."""

    def __init__(self, settings: Settings, address: Any, tls_context: Any) -> None:
        self.accepted = False
        self.unanswered = 1  # packets, sent or not
        self._host = settings.host
        self._tls_context = tls_context
        self._waiting: list[tuple[str, bytes, bool]] = []  # made into packets one at a time, to save memory
        self._sending = memoryview(packets.connect(settings))
        self._packet_id = 0
        self._reply = bytearray()
        self._byte = bytearray(1)
        self._silence = Stopwatch()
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
        if len(self._waiting) >= _MOST_WAITING:
            raise OSError("it is too slow")
        if not self.unanswered:
            self._silence.restart()
        self.unanswered += 1
        self._waiting.append((topic, payload, retain))

    def exchange(self) -> None:
        """Write and read whatever can be, now."""
        try:
            if self._stream or self._finish_opening():
                self._write()
                self._read()
        except ValueError as error:  # how MicroPython reports a bad certificate
            raise OSError(" ".join(str(error).split()))  # noqa: B904 (it cannot chain exceptions)
        if self.unanswered and self._silence.read() > _PATIENCE:
            raise OSError("it does not answer")

    def say_goodbye(self) -> None:
        """So that the broker drops the will."""
        self._stream.write(packets.DISCONNECT)

    def close(self) -> None:
        (self._stream or self._socket).close()

    def _finish_opening(self) -> bool:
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
        while self._sending or self._waiting:
            if not self._sending:
                self._packet_id = self._packet_id % 65535 + 1
                topic, payload, retain = self._waiting.pop(0)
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
                self._take_reply(self._reply[0], self._reply[3])
                self._reply = bytearray()

    def _take_reply(self, kind: int, code: int) -> None:
        if kind != (packets.PUBACK if self.accepted else packets.CONNACK) or not self.unanswered:
            raise OSError("it is not an MQTT broker")
        if not self.accepted and code:
            raise OSError("it refuses the username or password" if code in (4, 5) else f"it refuses with code {code}")
        self.accepted = True
        self.unanswered -= 1
        self._silence.restart()
