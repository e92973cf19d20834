"""From raw foreground to objects: specks go, and so do flicker, patches of light and the ghosts of what has left."""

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
_LEAST_NEIGHBOURS = const(4)  # of the nine pixels around and including one
_SHARP = const(12)  # grey levels across an edge
_USUAL = const(24)  # grey levels from the background
_SMALL = const(48)  # pixels
# A byte of history: the lowest bit is the previous frame's verdict, and the rest scores how often it has changed.
_PER_CHANGE = const(24)
_PER_FRAME = const(6)
_RESTLESS = const(96)


class Blobs:
    """After `find`, `mask` is 255 on objects and 0 elsewhere, and `box` holds their left, top, right and bottom."""

    def __init__(self, model: bytearray, least_area: int) -> None:
        self.mask = bytearray(PIXELS)
        self.box = bytearray(4)
        self._model = model
        self._least_area = least_area
        self._history = bytearray(PIXELS)
        self._members = bytearray(2 * PIXELS)  # the pixels of one blob, which double as the queue of its flood fill

    def find(self, frame: bytearray, foreground: bytearray) -> int:
        """Returns how many pixels the objects cover."""
        self._despeckle(foreground)
        area, seed = 0, self._next_seed(0)
        while seed >= 0:
            size = self._fill(seed)
            solid = self._has_outline(frame, size)
            if not solid:
                self._blend_in(frame, size)
            if solid and size >= self._least_area and self._is_steady(size):
                self._paint(size, _OBJECT)
                area += size
            else:
                self._paint(size, 0)
            seed = self._next_seed(seed)
        self._remember(foreground)
        if area:
            self._enclose()
        return area

    @micropython.viper
    def _despeckle(self, foreground: object) -> int:
        """A vote among each pixel's neighbours. The picture's border has too few, and stays empty."""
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
                mask[pixel] = raw[pixel] if left + middle + right >= _LEAST_NEIGHBOURS else 0
        return 0

    @micropython.viper
    def _next_seed(self, start: int) -> int:
        mask = ptr8(self.mask)
        for pixel in range(start, int(PIXELS)):
            if mask[pixel] == _UNVISITED:
                return pixel
        return -1

    @micropython.viper
    def _fill(self, seed: int) -> int:
        """List the pixels that touch this one, even by a corner, and return their number."""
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
        """Whether much of the blob's rim is an edge that the background lacks.

        Light fades out, or keeps the ratio between neighbours. A ghost's edge is in the background, not in the frame.
        """
        mask = ptr8(self.mask)
        members = ptr16(self._members)
        width = int(WIDTH)
        model = ptr16(self._model)
        pixels = ptr8(frame)
        stride = int(STRIDE)
        offset = int(MEAN)
        rim = sharp = 0
        for member in range(size):
            inner = members[member]
            for side in range(4):
                reach = width if side & 2 else 1
                outer = inner + reach if side & 1 else inner - reach
                if mask[outer]:
                    continue
                rim += 1
                outside = pixels[outer]
                was_outside = model[outer * stride + offset] >> 8
                if outside > was_outside + _USUAL or outside < was_outside - _USUAL:
                    continue  # an edge tells nothing unless the usual background lies beyond it
                inside = pixels[inner]
                was_inside = model[inner * stride + offset] >> 8
                edge = inside - outside
                old_edge = was_inside - was_outside
                surprise = inside * was_outside - outside * was_inside
                limit = _SHARP * was_outside
                if edge * edge > old_edge * old_edge + _SHARP * _SHARP and (surprise > limit or surprise + limit < 0):
                    sharp += 1
        return 3 * sharp > rim

    @micropython.viper
    def _is_steady(self, size: int) -> bool:
        """Leaves and a shaking view flicker in one place. Rain and insects are small, and never in one place twice."""
        members = ptr16(self._members)
        history = ptr8(self._history)
        restless = lasting = 0
        for member in range(size):
            past = history[members[member]]
            lasting += past & 1
            if past >= _RESTLESS:
                restless += 1
        return 2 * restless < size and (size >= _SMALL or 4 * lasting >= size)

    @micropython.viper
    def _remember(self, foreground: object) -> int:
        raw = ptr8(foreground)
        history = ptr8(self._history)
        for pixel in range(int(PIXELS)):
            past = history[pixel]
            score = past & 254
            if past & 1 != raw[pixel]:
                if score < 2 * _RESTLESS:
                    score += _PER_CHANGE
            elif score:
                score -= _PER_FRAME
            history[pixel] = score | raw[pixel]
        return 0

    @micropython.viper
    def _blend_in(self, frame: object, size: int) -> int:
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
    def _paint(self, size: int, value: int) -> int:
        mask = ptr8(self.mask)
        members = ptr16(self._members)
        for member in range(size):
            mask[members[member]] = value
        return 0

    @micropython.viper
    def _enclose(self) -> int:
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
