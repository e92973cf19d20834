"""Global illumination compensation: scales the model's means by the median ratio of frame to background."""

import micropython
from micropython import const

from .frame import PIXELS
from .mixture import MEAN, STRIDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from micropython import ptr8, ptr16

_UNIT_GAIN = const(128)  # gains are in 128ths
_BINS = const(640)
_SPACING = const(13)  # between sampled pixels; coprime with the width, so that every column is sampled
_MIN_SAMPLES = const(24)
_DARK = const(8)
_BRIGHT = const(200)
_CLIPPED = const(248)


class GainCompensation:
    def __init__(self, model: bytearray) -> None:
        self._model = model
        self._histogram = bytearray(2 * _BINS)

    def apply(self, frame: bytearray) -> None:
        gain = self._median_gain(frame)
        if abs(gain - _UNIT_GAIN) > 1:
            self._scale(frame, gain)

    @micropython.viper
    def _median_gain(self, frame: object) -> int:
        """The median is robust to objects that cover less than half of the frame."""
        model = ptr16(self._model)
        pixels = ptr8(frame)
        histogram = ptr16(self._histogram)
        stride = int(STRIDE)
        offset = int(MEAN)
        for gain in range(_BINS):
            histogram[gain] = 0
        count = 0
        for pixel in range(0, int(PIXELS), _SPACING):
            sample = pixels[pixel]
            mean = model[pixel * stride + offset]
            if sample >= _DARK and sample < _CLIPPED and mean >= _DARK << 8 and mean < _CLIPPED << 8:
                gain = ((sample << 8) * _UNIT_GAIN + (mean >> 1)) // mean
                histogram[gain if gain < _BINS else _BINS - 1] += 1
                count += 1
        if count < _MIN_SAMPLES:
            return _UNIT_GAIN
        gain = 0
        below = histogram[0]
        while 2 * below < count:
            gain += 1
            below += histogram[gain]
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
                scaled = (mean * gain + _UNIT_GAIN // 2) >> 7
                # A bright pixel may be partly saturated, and so change by less than the gain.
                lower = mean if mean < scaled else scaled
                higher = mean + scaled - lower
                if higher >= _BRIGHT << 8 and sample >= lower and sample <= higher:
                    scaled = sample
                model[slot + offset] = scaled if scaled < 255 << 8 else 255 << 8
        return 0
