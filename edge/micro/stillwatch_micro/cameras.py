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
        try:
            sensor.set_framesize(sensor.QQVGA)
        except (RuntimeError, ValueError):
            sensor.set_framesize(sensor.QVGA)  # the smallest of the AE3's sensor, where it is 320x200
        self._sensor = sensor

    def capture(self, frame: bytearray) -> None:
        image = self._sensor.snapshot()
        downscale(image.bytearray(), image.width(), image.height(), frame)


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
        downscale(self._driver.capture(), 160, 120, frame)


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


def downscale(picture: Any, width: int, height: int, frame: bytearray) -> None:
    """Average a grey picture down to the frame, which also reduces its noise."""
    if not picture or len(picture) != width * height or width < WIDTH or height < HEIGHT:
        raise OSError(f"it gave no grey picture of {width}x{height}")
    _downscale(picture, width, height, frame)


@micropython.viper
def _downscale(picture: object, width: int, height: int, frame: object) -> int:
    large = ptr8(picture)
    small = ptr8(frame)
    columns = int(WIDTH)
    rows = int(HEIGHT)
    across = width // columns
    for row in range(rows):
        top = row * height // rows
        bottom = (row + 1) * height // rows
        count = across * (bottom - top)
        for column in range(columns):
            total = count >> 1
            for y in range(top, bottom):
                for x in range(across):
                    total += large[y * width + column * across + x]
            small[row * columns + column] = total // count
    return 0
