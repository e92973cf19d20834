"""Frame sources: OpenMV, ESP32 and raw files."""

import micropython

from .clock import Stopwatch
from .frame import HEIGHT, PIXELS, WIDTH
from .settings import number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from micropython import ptr8


class Camera:
    """Subclasses implement `open` and `capture`. If either raises OSError or RuntimeError, it is reopened later."""

    def __init__(self, rate: float = 10) -> None:
        self.interval = round(1000 / number("rate", rate, 1, 100))
        self._since_frame = Stopwatch()

    def open(self) -> None:
        raise NotImplementedError

    def capture(self, frame: bytearray) -> None:
        """Fill the frame, or raise EOFError if there will be no more."""
        raise NotImplementedError

    def elapsed(self) -> int:
        """Milliseconds from the previous frame to this one."""
        return self._since_frame.lap()


class OpenMV(Camera):
    def open(self) -> None:
        import sensor

        sensor.reset()
        sensor.set_pixformat(sensor.GRAYSCALE)
        sensor.set_framesize(sensor.QQVGA)
        self._sensor = sensor

    def capture(self, frame: bytearray) -> None:
        halve(self._sensor.snapshot().bytearray(), frame)


class Esp32(Camera):
    """For firmware with micropython-camera-API. `options` are passed to its `camera.Camera`."""

    def __init__(self, rate: float = 10, **options: object) -> None:
        super().__init__(rate)
        self._options = options
        self._driver: Any = None

    def open(self) -> None:
        from camera import Camera as Driver
        from camera import FrameSize, PixelFormat

        failed, self._driver = self._driver, None
        if failed:
            failed.deinit()
        self._driver = Driver(pixel_format=PixelFormat.GRAYSCALE, frame_size=FrameSize.QQVGA, **self._options)

    def capture(self, frame: bytearray) -> None:
        halve(self._driver.capture(), frame)


class RawFile(Camera):
    """Frames of 80x60 grey bytes, one after another, filmed at `rate` and played `speed` times as fast."""

    def __init__(self, path: str, rate: float = 10, speed: float = 1) -> None:
        super().__init__(rate)
        self._file = open(path, "rb")
        self._filmed_interval = self.interval
        self.interval = round(self.interval / number("speed", speed, 0.1, 1000))

    def open(self) -> None:
        pass

    def capture(self, frame: bytearray) -> None:
        count = self._file.readinto(frame)
        if count < PIXELS:
            self._file.close()
            if count:
                raise ValueError(f"the file ends within a frame; each must be {WIDTH}x{HEIGHT} grey bytes")
            raise EOFError

    def elapsed(self) -> int:
        return self._filmed_interval


def halve(picture: Any, frame: bytearray) -> None:
    """Average a grey picture of 160x120 down to the frame, which also halves its noise."""
    if not picture or len(picture) != 4 * PIXELS:
        raise OSError("it gave no grey picture of 160x120")
    _halve(picture, frame)


@micropython.viper
def _halve(picture: object, frame: object) -> int:
    large = ptr8(picture)
    small = ptr8(frame)
    width = int(WIDTH)
    for row in range(int(HEIGHT)):
        for column in range(width):
            upper = 4 * row * width + 2 * column
            lower = upper + 2 * width
            small[row * width + column] = (large[upper] + large[upper + 1] + large[lower] + large[lower + 1] + 2) >> 2
    return 0
