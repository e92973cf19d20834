"""Connected components of the foreground mask, filtered to reject noise, flicker, patches of light and ghosts."""

import micropython
from micropython import const

from .frame import HEIGHT, PIXELS, WIDTH
from .mixture import MEAN, STRIDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from micropython import ptr8, ptr16

_UNVISITED = const(1)
_VISITED = const(2)
_OBJECT = const(255)
_MIN_NEIGHBOURS = const(4)  # of the nine pixels around and including one
_EDGE_CONTRAST = const(12)  # grey levels across an edge
_BACKGROUND_TOLERANCE = const(24)  # grey levels from the background
_SMALL_AREA = const(48)  # pixels
# A byte of history: bit 0 is the pixel's previous foreground value; the other bits score how often it flips.
_FLICKER_GAIN = const(24)
_FLICKER_DECAY = const(6)
_FLICKER_THRESHOLD = const(96)


class Blobs:
    """After `find`, `mask` is 255 on objects and 0 elsewhere, and `box` holds their left, top, right and bottom."""

    def __init__(self, model: bytearray, min_area: int) -> None:
        self.mask = bytearray(PIXELS)
        self.box = bytearray(4)
        self._model = model
        self._min_area = min_area
        self._history = bytearray(PIXELS)
        self._members = bytearray(2 * PIXELS)  # the pixels of one blob, which double as the queue of its flood fill

    def find(self, frame: bytearray, foreground: bytearray) -> int:
        """Returns how many pixels the objects cover."""
        self._majority_filter(foreground)
        area, seed = 0, self._next_seed(0)
        while seed >= 0:
            size = self._flood_fill(seed)
            outlined = self._has_outline(frame, size)
            if not outlined:
                self._absorb(frame, size)
            if outlined and size >= self._min_area and self._is_steady(size):
                self._label(size, _OBJECT)
                area += size
            else:
                self._label(size, 0)
            seed = self._next_seed(seed)
        self._update_history(foreground)
        if area:
            self._find_bounding_box()
        return area

    @micropython.viper
    def _majority_filter(self, foreground: object) -> int:
        """Remove foreground pixels with too few foreground neighbours. The image's border stays empty."""
        raw = ptr8(foreground)
        mask = ptr8(self.mask)
        width = int(WIDTH)
        for row in range(1, int(HEIGHT) - 1):
            at = row * width
            middle = raw[at - width] + raw[at] + raw[at + width]
            right = raw[at + 1 - width] + raw[at + 1] + raw[at + 1 + width]
            for pixel in range(at + 1, at + width - 1):
                left = middle
                middle = right
                right = raw[pixel + 1 - width] + raw[pixel + 1] + raw[pixel + 1 + width]
                mask[pixel] = raw[pixel] if left + middle + right >= _MIN_NEIGHBOURS else 0
        return 0

    @micropython.viper
    def _next_seed(self, start: int) -> int:
        mask = ptr8(self.mask)
        for pixel in range(start, int(PIXELS)):
            if mask[pixel] == _UNVISITED:
                return pixel
        return -1

    @micropython.viper
    def _flood_fill(self, seed: int) -> int:
        """Collect the seed's 8-connected component in `_members`, and return its size."""
        mask = ptr8(self.mask)
        members = ptr16(self._members)
        width = int(WIDTH)
        mask[seed] = _VISITED
        members[0] = seed
        done = 0
        size = 1
        while done < size:
            corner = members[done] - width - 1
            done += 1
            for row in range(3):
                for neighbour in range(corner + row * width, corner + row * width + 3):
                    if mask[neighbour] == _UNVISITED:
                        mask[neighbour] = _VISITED
                        members[size] = neighbour
                        size += 1
        return size

    @micropython.viper
    def _has_outline(self, frame: object, size: int) -> bool:
        """Whether over a third of the blob's boundary is an edge that the background lacks.

        A patch of light has soft edges, or preserves the ratio between neighbouring pixels.
        A ghost, left where an object used to be, has its edges in the background and not in the frame.
        """
        mask = ptr8(self.mask)
        members = ptr16(self._members)
        width = int(WIDTH)
        model = ptr16(self._model)
        pixels = ptr8(frame)
        stride = int(STRIDE)
        offset = int(MEAN)
        boundary = sharp = 0
        for member in range(size):
            inner = members[member]
            for side in range(4):
                step = width if side & 2 else 1
                outer = inner + step if side & 1 else inner - step
                if mask[outer]:
                    continue
                boundary += 1
                outside = pixels[outer]
                was_outside = model[outer * stride + offset] >> 8
                if outside > was_outside + _BACKGROUND_TOLERANCE or outside < was_outside - _BACKGROUND_TOLERANCE:
                    continue  # an edge only counts if the pixel outside it matches the background
                inside = pixels[inner]
                was_inside = model[inner * stride + offset] >> 8
                edge = inside - outside
                old_edge = was_inside - was_outside
                ratio_change = inside * was_outside - outside * was_inside
                limit = _EDGE_CONTRAST * was_outside
                stronger = edge * edge > old_edge * old_edge + _EDGE_CONTRAST * _EDGE_CONTRAST
                if stronger and (ratio_change > limit or ratio_change + limit < 0):
                    sharp += 1
        return 3 * sharp > boundary

    @micropython.viper
    def _is_steady(self, size: int) -> bool:
        """False for blobs that flicker in place (leaves, shake), or are small and transient (rain, insects)."""
        members = ptr16(self._members)
        history = ptr8(self._history)
        flickering = persistent = 0
        for member in range(size):
            past = history[members[member]]
            persistent += past & 1
            if past >= _FLICKER_THRESHOLD:
                flickering += 1
        return 2 * flickering < size and (size >= _SMALL_AREA or 4 * persistent >= size)

    @micropython.viper
    def _update_history(self, foreground: object) -> int:
        raw = ptr8(foreground)
        history = ptr8(self._history)
        for pixel in range(int(PIXELS)):
            past = history[pixel]
            score = past & 254
            if past & 1 != raw[pixel]:
                if score < 2 * _FLICKER_THRESHOLD:
                    score += _FLICKER_GAIN
            elif score:
                score -= _FLICKER_DECAY
            history[pixel] = score | raw[pixel]
        return 0

    @micropython.viper
    def _absorb(self, frame: object, size: int) -> int:
        """Move the background a quarter of the way to the frame."""
        members = ptr16(self._members)
        model = ptr16(self._model)
        pixels = ptr8(frame)
        stride = int(STRIDE)
        offset = int(MEAN)
        for member in range(size):
            pixel = members[member]
            mean = pixel * stride + offset
            model[mean] += ((pixels[pixel] << 8) - model[mean]) >> 2
        return 0

    @micropython.viper
    def _label(self, size: int, value: int) -> int:
        mask = ptr8(self.mask)
        members = ptr16(self._members)
        for member in range(size):
            mask[members[member]] = value
        return 0

    @micropython.viper
    def _find_bounding_box(self) -> int:
        mask = ptr8(self.mask)
        box = ptr8(self.box)
        width = int(WIDTH)
        left = width
        top = 0
        right = 0
        bottom = 0
        for row in range(int(HEIGHT)):
            for column in range(width):
                if mask[row * width + column]:
                    left = column if column < left else left
                    right = column + 1 if column >= right else right
                    top = top if bottom else row
                    bottom = row + 1
        box[0] = left
        box[1] = top
        box[2] = right
        box[3] = bottom
        return 0
