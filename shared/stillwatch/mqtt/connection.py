"""One connection, with a client of its own: paho would send an old client's queue after the next greeting."""

import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from stillwatch.protocol.wire import KIB, MIB

MAX_UNSENT_BYTES, MAX_UNSENT = 16 * MIB, 10_000
MAX_RECEIVED_BYTES = 5 * MIB  # above every message's own limit
_READ = 256 * KIB


class Session:
    def __init__(self, client_id: str, changed: threading.Condition) -> None:
        self.accepted = self.ready = False
        self.over = threading.Event()
        self.refusal: str | None = None
        self.unsent: dict[int, tuple[float, int]] = {}  # message id: since when, and how many bytes
        self._unsent_bytes = 0
        self._sent_early: set[int] = set()
        self._changed = changed
        self.client = client = _Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        client.max_inflight_messages = 200
        client.on_socket_open = _send_at_once
        client.on_publish = lambda _client, _data, mid, _reason, _more: self._sent(mid)
        client.on_end = self._ended

    def publish(self, topic: str, payload: bytes, qos: int, retain: bool) -> bool:
        if self._unsent_bytes > MAX_UNSENT_BYTES or len(self.unsent) > MAX_UNSENT:
            return False
        # Not under our lock: paho holds one of its own while it reports an acknowledgement.
        info = self.client.publish(topic, payload, qos, retain)
        if info.rc != MQTTErrorCode.MQTT_ERR_SUCCESS:
            return False
        with self._changed:
            if info.mid in self._sent_early:
                self._sent_early.remove(info.mid)
            else:
                self.unsent[info.mid] = time.monotonic(), len(payload)
                self._unsent_bytes += len(payload)
        return True

    def say_goodbye(self) -> None:
        if isinstance(connection := self.client.socket(), socket.socket):
            with suppress(OSError):
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 0, 0))
        self.client.disconnect()

    def hang_up(self) -> None:
        if isinstance(connection := self.client.socket(), socket.socket):
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)  # beneath TLS, which another thread is using

    def close(self) -> None:
        """paho closes its sockets only when the client is freed, which its ways back to us would put off for long."""
        self.hang_up()
        client = self.client
        client.on_end = client.on_publish = client.on_connect = client.on_subscribe = None

    def _sent(self, mid: int) -> None:
        with self._changed:
            if mid in self.unsent:
                self._unsent_bytes -= self.unsent.pop(mid)[1]
                self._changed.notify_all()
            else:
                self._sent_early.add(mid)

    def _ended(self) -> None:
        with self._changed:
            self.ready = False
            self.over.set()
            self._changed.notify_all()


class _Client(Client):
    on_end: Callable[[], None] | None = None
    """Called when the network's thread ends, whatever the reason."""

    def loop_forever(self, timeout: float = 1.0, retry_first_connection: bool = False) -> MQTTErrorCode:
        try:
            return super().loop_forever(timeout, retry_first_connection)
        finally:
            if on_end := self.on_end:
                on_end()

    def _sock_recv(self, bufsize: int) -> bytes:
        """Keep only the start of a huge message, which its handler then refuses for its size.

        MQTT 3.1.1 lets anyone send 256 MiB, and paho would hold that in memory several times over.
        """
        packet = self._in_packet
        while packet["to_process"] > 1 and len(packet["packet"]) > MAX_RECEIVED_BYTES:
            if not (surplus := super()._sock_recv(min(packet["to_process"] - 1, _READ))):
                return surplus
            packet["to_process"] -= len(surplus)
        return super()._sock_recv(min(packet["to_process"] or bufsize, _READ))


def _send_at_once(_client: Client, _data: object, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Else the kernel would go on sending after we gave up, and deliver old motion when the network returns.
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
