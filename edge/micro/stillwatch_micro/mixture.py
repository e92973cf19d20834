"""Zivkovic's mixture with pruning, in integers that never need more than 32 bits.

Each pixel has three components, heaviest first, and each component is three 16-bit numbers: a weight in 32768ths, and
a mean and a variance in 256ths. A weight of zero marks a free slot.

At a slow rate most steps are smaller than one such unit, and plain rounding would stop all learning. So rounding is
dithered: its threshold follows a low-discrepancy sequence from frame to frame, which makes it unbiased over time.
"""

import micropython
from micropython import const

from .frame import PIXELS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from micropython import ptr8, ptr16

STRIDE = const(9)  # 16-bit numbers a pixel
MEAN = const(1)
_VARIANCE = const(2)
_SLOT = const(3)
_ONE = const(32768)
RATE_ONE = const(1 << 24)

_INITIAL_VARIANCE = const(15 * 256)
_MIN_VARIANCE = const(4 * 256)
_MAX_VARIANCE = const(75 * 256)
_MATCH_THRESHOLD = const(9)  # squared distance, in variances
_PRUNE = const(_ONE // 100)
_BACKGROUND_SHARE = const(_ONE * 9 // 10)


class Mixture:
    """The same model as `stillwatch.Mixture.zivkovic(components=3, background_threshold=threshold)`."""

    def __init__(self, threshold: int = 16) -> None:
        self.state = bytearray(2 * STRIDE * PIXELS)
        self._threshold = threshold
        self._rate_remainder = self._dither = self._second_dither = 0

    def apply(self, frame: bytearray, rate: int, mask: bytearray) -> None:
        """Set the mask to 1 for foreground and 0 for background, and learn. `rate` is `RATE_ONE // 2` at most."""
        rate += self._rate_remainder  # the kernel takes 16 bits of it, and the rest is carried over
        self._rate_remainder = rate & 255
        # Steps of about 0.755 and 0.570 fill the unit square evenly, so that two roundings in a row are independent.
        self._dither = (self._dither + 49471) & 0xFFFF
        self._second_dither = (self._second_dither + 37345) & 0xFFFF
        self._update(frame, rate >> 8, mask)

    @micropython.viper
    def _update(self, frame: object, rate: int, mask: object) -> int:
        """One function, because a call from viper code costs more than all the arithmetic of a pixel."""
        model = ptr16(self.state)
        pixels = ptr8(frame)
        foreground = ptr8(mask)
        threshold = int(self._threshold)
        dither = int(self._dither)
        second_dither = int(self._second_dither)
        gain = (rate * _ONE + dither) >> 16
        for pixel in range(int(PIXELS)):
            sample = pixels[pixel] << 8
            first = pixel * STRIDE
            end = first + STRIDE

            # Classify the sample, decay and prune the weights, and update the matching component.
            is_foreground = 1
            matched = False
            heavier = 0
            total = 0
            slot = first
            while slot < end and model[slot] > 0:
                weight = model[slot]
                variance = model[slot + _VARIANCE]
                difference = sample - model[slot + MEAN]
                distance = (difference + 8) >> 4
                distance *= distance
                if distance < threshold * variance and heavier <= _BACKGROUND_SHARE:
                    is_foreground = 0
                heavier += weight
                if not matched and distance < _MATCH_THRESHOLD * variance:
                    matched = True
                    step = rate
                    if weight < _ONE:  # a lone component keeps all the weight, and needs no division
                        weight += ((_ONE - weight - _PRUNE) * rate + dither) >> 16
                        step = 65536 if 2 * weight <= rate else (rate * _ONE + (weight >> 1)) // weight
                    model[slot + MEAN] += (difference * step + dither) >> 16
                    variance += (((distance - variance + 16) >> 5) * step + (dither >> 5)) >> 11
                    if variance < _MIN_VARIANCE:
                        variance = _MIN_VARIANCE
                    elif variance > _MAX_VARIANCE:
                        variance = _MAX_VARIANCE
                    model[slot + _VARIANCE] = variance
                else:
                    weight -= ((weight + _PRUNE) * rate + dither) >> 16
                    if weight < 0:
                        weight = 0
                model[slot] = weight
                total += weight
                slot += _SLOT
            foreground[pixel] = is_foreground
            if matched and slot == first + _SLOT:
                continue

            # An unmatched sample starts a component, in a free slot or in place of the lightest.
            if not matched:
                if slot == end:
                    slot -= _SLOT
                    total -= model[slot]
                model[slot] = gain if gain > 0 else 1
                model[slot + MEAN] = sample
                model[slot + _VARIANCE] = _INITIAL_VARIANCE
                total += model[slot]

            # Sort by weight.
            slot = first + _SLOT
            while slot < end:
                if slot > first and model[slot] > model[slot - _SLOT]:
                    for field in range(slot, slot + _SLOT):
                        moved = model[field]
                        model[field] = model[field - _SLOT]
                        model[field - _SLOT] = moved
                    slot -= _SLOT
                else:
                    slot += _SLOT

            # Normalise. The heaviest takes what is left, so that the sum is exact.
            left = _ONE
            slot = first + _SLOT
            while slot < end and model[slot] > 0:
                model[slot] = (model[slot] * _ONE + ((second_dither * (total >> 1)) >> 15)) // total
                left -= model[slot]
                slot += _SLOT
            model[first] = left
        return 0
