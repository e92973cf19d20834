"""Every use of paho's private API. Check this file when raising the ceiling on paho's version."""

from collections.abc import Callable

from paho.mqtt.client import Client
from paho.mqtt.enums import MQTTErrorCode

from stillwatch.system.units import KIB, MIB

MAX_RECEIVED_BYTES = 5 * MIB  # above every message's own limit
_READ_SIZE = 256 * KIB


class PahoClient(Client):
    """paho's client, with a limit on the size of incoming messages and a callback for the end of its thread."""

    on_end: Callable[[], None] | None = None
    """Called when the network thread ends, whatever the reason."""

    def loop_forever(self, timeout: float = 1.0, retry_first_connection: bool = False) -> MQTTErrorCode:
        try:
            return super().loop_forever(timeout, retry_first_connection)
        finally:
            if on_end := self.on_end:
                on_end()

    def _sock_recv(self, bufsize: int) -> bytes:
        """Truncate an oversized message as it is read. Its handler then refuses it for its size.

        MQTT 3.1.1 lets anyone send 256 MiB, and paho would hold that in memory several times over.
        """
        packet = self._in_packet
        while packet["to_process"] > 1 and len(packet["packet"]) > MAX_RECEIVED_BYTES:
            if not (surplus := super()._sock_recv(min(packet["to_process"] - 1, _READ_SIZE))):
                return surplus
            packet["to_process"] -= len(surplus)
        return super()._sock_recv(min(packet["to_process"] or bufsize, _READ_SIZE))
