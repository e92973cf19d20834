"""Joining a wireless network, and joining it again, without waiting for it."""

from micropython import const

from .clock import Stopwatch

_TIME_TO_JOIN = const(20_000)  # ms


class Wifi:
    def __init__(self, name: str, password: str) -> None:
        import network

        self._login = name, password
        self._radio = network.WLAN(network.STA_IF)
        self._radio.active(True)
        self._attempt: Stopwatch | None = None

    def join(self) -> bool:
        """Whether it is connected. If not, it is trying."""
        if self._radio.isconnected():
            self._attempt = None
            return True
        if not self._attempt or self._attempt.read() > _TIME_TO_JOIN:
            self._attempt = Stopwatch()
            self._radio.disconnect()  # an ESP32 refuses to connect while it is still trying
            self._radio.connect(*self._login)
        return False
