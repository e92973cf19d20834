"""One frame's way through: brightness, mixture, blobs, events. It reads no clock and allocates nothing."""

from micropython import const

from .blobs import Blobs
from .brightness import Brightness
from .events import Events
from .frame import PIXELS
from .mixture import RATE_ONE, Mixture

_MEMORY = const(100_000)  # ms. What stops moving becomes background after about a tenth of this.
_SETTLING = const(2000)  # ms in which it only learns


class Detector:
    """Fill `frame`, call `process`, and read `area`, `blobs` and `events`."""

    def __init__(
        self, sensitivity: float = 0.5, least_size: float = 0.002, least_duration: float = 0.4, quiet_time: float = 5.0
    ) -> None:
        self._mixture = Mixture(round(32 / 4**sensitivity))
        self._brightness = Brightness(self._mixture.state)
        self._foreground = bytearray(PIXELS)
        self._learnt_for = 0
        self.frame = bytearray(PIXELS)
        self.area = 0
        self.blobs = Blobs(self._mixture.state, round(least_size * PIXELS))
        self.events = Events(round(least_duration * 1000), round(quiet_time * 1000))

    def relearn(self) -> None:
        """Settle again, as after the start: a camera that has just been opened is still finding its exposure."""
        self._learnt_for = self.area = 0

    def process(self, elapsed: int) -> str | None:
        """`elapsed` is the milliseconds since the previous frame. Returns the phase of an event to report, if any."""
        step = min(max(elapsed, 1), 1000)  # one frame after a long gap must not outweigh all before it
        self._learnt_for = min(self._learnt_for + step, _MEMORY)
        memory = min(2 * self._learnt_for, _MEMORY)  # short at first, while there is little to remember
        self._brightness.follow(self.frame)
        self._mixture.apply(self.frame, RATE_ONE // memory * step, self._foreground)
        if self._learnt_for <= _SETTLING:
            return None
        self.area = self.blobs.find(self.frame, self._foreground)
        return self.events.advance(elapsed, self.area, self.blobs.box)
