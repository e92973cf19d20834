"""The detection pipeline: illumination, mixture, blobs, events. It reads no clock and allocates nothing."""

from micropython import const

from .blobs import Blobs
from .events import Events
from .frame import PIXELS
from .illumination import GainCompensation
from .mixture import RATE_ONE, Mixture

_TIME_CONSTANT = const(100_000)  # ms. What stops moving becomes background after about a tenth of this.
_WARM_UP = const(2000)  # ms of learning before any detection


class Detector:
    """Fill `frame`, call `process`, and read `area`, `blobs` and `events`."""

    def __init__(
        self, sensitivity: float = 0.5, least_size: float = 0.002, least_duration: float = 0.4, quiet_time: float = 5.0
    ) -> None:
        self._mixture = Mixture(round(32 / 4**sensitivity))
        self._gain = GainCompensation(self._mixture.state)
        self._foreground = bytearray(PIXELS)
        self._learnt_for = 0
        self.frame = bytearray(PIXELS)
        self.area = 0
        self.blobs = Blobs(self._mixture.state, round(least_size * PIXELS))
        self.events = Events(round(least_duration * 1000), round(quiet_time * 1000))

    def relearn(self) -> None:
        """Restart the warm-up, because a camera that has just been opened is still adjusting its exposure."""
        self._learnt_for = self.area = 0

    def process(self, elapsed: int) -> str | None:
        """`elapsed` is the milliseconds since the previous frame. Returns the phase of an event to report, if any."""
        step = min(max(elapsed, 1), 1000)  # one frame after a long gap must not outweigh all before it
        self._learnt_for = min(self._learnt_for + step, _TIME_CONSTANT)
        time_constant = min(2 * self._learnt_for, _TIME_CONSTANT)  # short at first, to learn quickly
        self._gain.apply(self.frame)
        self._mixture.apply(self.frame, RATE_ONE // time_constant * step, self._foreground)
        if self._learnt_for <= _WARM_UP:
            return None
        self.area = self.blobs.find(self.frame, self._foreground)
        return self.events.advance(elapsed, self.area, self.blobs.box)
