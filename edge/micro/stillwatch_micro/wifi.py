"""Non-blocking Wi-Fi connection, with retries."""

from micropython import const

from .clock import Stopwatch

_JOIN_TIMEOUT = const(20_000)  # ms


class Wifi:
    def __init__(self, name: str, password: str) -> None:
        import network

        self._login = name, password
        self._radio = network.WLAN(network.STA_IF)
        if type(self._radio).__name__ == "WINC":
            raise ValueError("the WINC1500 shield cannot poll a socket; docs/micropython.md lists boards that can")
        self._radio.active(True)
        self._attempt: Stopwatch | None = None

    def join(self) -> bool:
        """Returns whether it is connected, and starts an attempt if one is due."""
        if self._radio.isconnected():
            self._attempt = None
            return True
        if not self._attempt or self._attempt.read() > _JOIN_TIMEOUT:
            self._attempt = Stopwatch()
            self._radio.disconnect()  # an ESP32 refuses to connect while it is still trying
            self._radio.connect(*self._login)
        return False
