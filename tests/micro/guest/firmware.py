"""MicroPython: stand-ins for a board's own modules. The cameras play large.raw: 160x120, or 320x200 on an AE3."""

import sys


class Film:
    GRAYSCALE, QQVGA, QVGA = "grey", (160, 120), (320, 200)
    SMALLEST = QVGA if "AE3" in sys.argv else QQVGA

    def __init__(self, pixel_format=None, frame_size=None):
        self.mode = [pixel_format, frame_size]
        self.file = open("large.raw", "rb")
        self.picture = bytearray(self.SMALLEST[0] * self.SMALLEST[1])

    def capture(self):
        assert self.mode == [self.GRAYSCALE, self.SMALLEST]
        if not self.file.readinto(self.picture):
            self.file.seek(0)
            self.file.readinto(self.picture)
        return self.picture


class Esp32Module:
    Camera = FrameSize = PixelFormat = Film


class OpenMVModule(Film):
    def reset(self):
        self.mode = [None, None]

    def set_pixformat(self, pixel_format):
        self.mode[0] = pixel_format

    def set_framesize(self, frame_size):
        if frame_size < self.SMALLEST:
            raise RuntimeError("Sensor control failed.")
        self.mode[1] = frame_size

    def width(self):
        return self.mode[1][0]

    def height(self):
        return self.mode[1][1]

    def snapshot(self):
        return self

    def bytearray(self):
        return self.capture()


class Network:
    """A radio that is connected from the second time it is asked after `connect`."""

    STA_IF = 0

    def __init__(self, interface=None):
        self.WLAN = Network
        self.on, self.joined, self.joining = False, False, False

    def active(self, on):
        self.on = on

    def connect(self, name, password):
        self.joining = self.on and (name, password) == ("NETWORK", "WIFI PASSWORD")

    def disconnect(self):
        self.joined = self.joining = False

    def isconnected(self):
        joined, self.joined = self.joined, self.joining
        return joined


sys.modules.update(camera=Esp32Module, network=Network())
sys.modules["sensor"] = OpenMVModule() if "OpenMV" in sys.argv else None
