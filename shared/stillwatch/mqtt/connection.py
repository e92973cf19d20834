"""One connection to the broker. Each has a new paho client, since a reused one would resend its stale queue."""

import socket
import struct
import threading
import time
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from stillwatch.mqtt.paho_internals import PahoClient
from stillwatch.system.units import MIB

MAX_UNSENT_BYTES, MAX_UNSENT = 16 * MIB, 10_000


class Connection:
    def __init__(self, client_id: str, changed: threading.Condition) -> None:
        self.accepted = self.ready = False
        self.subscribed = 0  # filters that the broker has answered for
        self.ended = threading.Event()
        self.refusal: str | None = None
        self.unsent: dict[int, tuple[float, int]] = {}  # message id: time of publishing, and size in bytes
        self._unsent_bytes = 0
        self._sent_early: set[int] = set()  # ids acknowledged before `publish` had recorded them
        self._changed = changed
        self.client = client = PahoClient(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        client.max_inflight_messages = 200
        client.on_socket_open = _configure_socket
        client.on_publish = lambda _client, _data, mid, _reason, _more: self._on_published(mid)
        client.on_end = self._on_ended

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

    def disconnect(self) -> None:
        """Send DISCONNECT, so that the broker discards the will."""
        if isinstance(sock := self.client.socket(), socket.socket):
            with suppress(OSError):
                sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 0, 0))
        self.client.disconnect()

    def abort(self) -> None:
        """Shut the socket down without DISCONNECT."""
        if isinstance(sock := self.client.socket(), socket.socket):
            with suppress(OSError):
                socket.socket.shutdown(sock, socket.SHUT_RDWR)  # bypasses TLS, which another thread is using

    def close(self) -> None:
        """Abort, and break the callbacks' reference cycles: paho closes its sockets only when the client is freed."""
        self.abort()
        client = self.client
        client.on_end = client.on_publish = client.on_connect = client.on_subscribe = None

    def _on_published(self, mid: int) -> None:
        with self._changed:
            if mid in self.unsent:
                self._unsent_bytes -= self.unsent.pop(mid)[1]
                self._changed.notify_all()
            else:
                self._sent_early.add(mid)

    def _on_ended(self) -> None:
        with self._changed:
            self.ready = False
            self.ended.set()
            self._changed.notify_all()


def _configure_socket(_client: Client, _data: object, sock: Any) -> None:
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Discard unsent data on close, or the kernel would deliver stale messages when the network returns.
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
