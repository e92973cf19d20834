"""When the whole picture grows brighter or darker, the model is scaled to match, so that nothing seems to move."""

import micropython
from micropython import const

from .frame import PIXELS
from .mixture import MEAN, STRIDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from micropython import ptr8, ptr16

_UNCHANGED = const(128)  # gains are in 128ths
_BINS = const(640)
_SPACING = const(13)  # between the pixels that vote; it shares no factor with the width, so they cover every column
_LEAST_VOTES = const(24)
_DARK = const(8)
_BRIGHT = const(200)
_CLIPPED = const(248)


class Brightness:
    def __init__(self, model: bytearray) -> None:
        self._model = model
        self._votes = bytearray(2 * _BINS)

    def follow(self, frame: bytearray) -> None:
        gain = self._median_gain(frame)
        if abs(gain - _UNCHANGED) > 1:
            self._scale(frame, gain)

    @micropython.viper
    def _median_gain(self, frame: object) -> int:
        """A median, so that a visitor who fills less than half of the picture has no say."""
        model = ptr16(self._model)
        pixels = ptr8(frame)
        votes = ptr16(self._votes)
        stride = int(STRIDE)
        offset = int(MEAN)
        for gain in range(_BINS):
            votes[gain] = 0
        count = 0
        for pixel in range(0, int(PIXELS), _SPACING):
            sample = pixels[pixel]
            mean = model[pixel * stride + offset]
            if sample >= _DARK and sample < _CLIPPED and mean >= _DARK << 8 and mean < _CLIPPED << 8:
                gain = ((sample << 8) * _UNCHANGED + (mean >> 1)) // mean
                votes[gain if gain < _BINS else _BINS - 1] += 1
                count += 1
        if count < _LEAST_VOTES:
            return _UNCHANGED
        gain = 0
        below = votes[0]
        while 2 * below < count:
            gain += 1
            below += votes[gain]
        return gain

    @micropython.viper
    def _scale(self, frame: object, gain: int) -> int:
        model = ptr16(self._model)
        pixels = ptr8(frame)
        stride = int(STRIDE)
        offset = int(MEAN)
        for pixel in range(int(PIXELS)):
            sample = pixels[pixel] << 8
            for slot in range(pixel * stride, (pixel + 1) * stride, 3):
                mean = model[slot + offset]
                scaled = (mean * gain + _UNCHANGED // 2) >> 7
                # Part of a bright pixel may be beyond the sensor's range, so that it changes less than the rest.
                lower = mean if mean < scaled else scaled
                higher = mean + scaled - lower
                if higher >= _BRIGHT << 8 and sample >= lower and sample <= higher:
                    scaled = sample
                model[slot + offset] = scaled if scaled < 255 << 8 else 255 << 8
        return 0
