"""A stand-in for picamera2 and libcamera, with what libcamera's virtual camera lacks.

That is padded rows, sensor modes, controls, a hardware encoder and webcams. It follows the source of picamera2 0.3.38
and libcamera 0.8. tests/system runs the real ones.
"""

import time
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from enum import Enum
from io import BytesIO
from types import SimpleNamespace

import numpy as np
from PIL import Image

QUARTERS, U, V = [[50, 100], [150, 200]], 90, 170
PADDING = 255


def _mode(size, crop, fps, bit_depth=10):
    return {"size": size, "crop_limits": crop, "fps": fps, "bit_depth": bit_depth}


MODES = {
    "ov5647": [
        _mode((640, 480), (16, 0, 2560, 1920), 58.92),
        _mode((1296, 972), (0, 0, 2592, 1944), 46.34),
        _mode((1920, 1080), (348, 434, 1928, 1080), 32.81),
        _mode((2592, 1944), (0, 0, 2592, 1944), 15.63),
    ],
    "imx219": [
        _mode((640, 480), (1000, 752, 1280, 960), 103.33),
        _mode((1640, 1232), (0, 0, 3280, 2464), 41.85),
        _mode((1640, 1232), (0, 0, 3280, 2464), 83.7, bit_depth=8),
        _mode((1920, 1080), (680, 692, 1920, 1080), 47.57),
        _mode((3280, 2464), (0, 0, 3280, 2464), 21.19),
    ],
    "imx708": [
        _mode((1536, 864), (768, 432, 3072, 1728), 120.13),
        _mode((2304, 1296), (0, 0, 4608, 2592), 56.03),
        _mode((4608, 2592), (0, 0, 4608, 2592), 14.35),
    ],
}
MODULE_CONTROLS = {
    "FrameDurationLimits": (17_849, 112_000_000, None),
    "AeExposureMode": (0, 3, 0),
    "AeEnable": (False, True, True),
    "AfMode": (0, 2, 0),
    "AnalogueGain": (1.12, 16.0, 1.0),
    "ColourGains": (0.0, 32.0, None),
    "ExposureValue": (-8.0, 8.0, 0.0),
    "ScalerCrop": ((0, 0, 64, 64), (0, 0, 4608, 2592), (0, 0, 4608, 2592)),
    "ScalerCrops": ((0, 0, 4608, 2592), (0, 0, 4608, 2592), (0, 0, 4608, 2592)),
}
ENUMS = SimpleNamespace(
    SensorTimestamp="SensorTimestamp",
    FrameDuration="FrameDuration",
    AeExposureModeEnum=Enum("AeExposureModeEnum", "Normal Short Long Custom", start=0),
    AfModeEnum=Enum("AfModeEnum", "Manual Auto Continuous", start=0),
)


@dataclass
class Device:
    """A camera module if its model is in MODES, and otherwise a webcam with this one format."""

    model: str = "imx708"
    format: str = "YUV420"
    can_flip: bool = True
    busy: bool = False
    forbidden: bool = False
    encoder_fails: str | None = None
    frames: list = field(default_factory=lambda: list(range(6)))
    """The numbers of the frames to come, at 15 a second. After them, captures time out."""
    damaged: tuple = ()
    config: dict | None = None
    controls: dict | None = None
    held: int = 0
    calls: list = field(default_factory=list)

    def acquire(self):
        if self.busy:
            raise RuntimeError("Failed to acquire camera: Device or resource busy")

    def release(self):
        pass


class Request:
    def __init__(self, device, number):
        self._device = device
        self.request = SimpleNamespace(metadata={"SensorTimestamp": number * 66_667_000, "FrameDuration": 66_667})
        streams = {name: device.config[name] for name in ("main", "lores") if device.config[name]}
        self.buffers = {name: _draw(stream, device.config["transform"]) for name, stream in streams.items()}
        if number in device.damaged:
            self.buffers["main"][:] = 0
        self._references = 0
        self.acquire()

    def acquire(self):
        self._references += 1
        self._device.held += 1

    def release(self):
        self._references -= 1
        self._device.held -= 1
        assert self._references >= 0
        if not self._references:
            for buffer in self.buffers.values():
                buffer[:] = PADDING  # the camera writes its next frame there


class Picamera2:
    def __init__(self, device):
        self._device, self._is_module = device, device.model in MODES
        self.camera = SimpleNamespace(streams=range(3 if self._is_module else 1))
        self.camera_properties = {"Model": device.model} | ({"ColorFilterArrangement": 0} if self._is_module else {})
        self.camera_controls = MODULE_CONTROLS if self._is_module else {"Brightness": (-1.0, 1.0, 0.0)}
        self.camera_ctrl_info = {name: (_identity(name), None) for name in self.camera_controls}
        self.sensor_modes = MODES.get(device.model)
        self.sensor_resolution = self.sensor_modes[-1]["size"] if self._is_module else (1920, 1080)

    def create_video_configuration(self, lores=None, sensor=None, **others):
        return {"lores": lores, "sensor": sensor, **others}

    def configure(self, config):
        assert self._is_module or not (config["lores"] or config["sensor"])
        for stream in filter(None, (config["main"], config["lores"])):
            stream["format"] = self._device.format
            stream["stride"] = (stream["size"][0] * (1 + (stream["format"] == "YUYV")) // 128 + 1) * 128
        if not (self._is_module and self._device.can_flip):
            config["transform"] = SimpleNamespace(hflip=False, vflip=False)
        self._device.config = config

    def camera_configuration(self):
        return self._device.config

    def set_controls(self, controls):
        assert set(controls) <= set(self.camera_controls)
        self._device.controls = controls

    def start(self):
        self._device.calls.append("start")
        self._awaited = 9

    def cancel_all_and_flush(self):
        self._device.calls.append("cancel")

    def close(self):
        self._device.calls.append("close")

    @contextmanager
    def captured_request(self, wait):
        # libcamera discards the first 8 frames, and each may last as long as the controls allow.
        frames, self._awaited = self._awaited, 1
        longest = self._device.controls.get("FrameDurationLimits", (0, 0))[1] / 1e6
        if not self._device.frames or wait < frames * longest:
            time.sleep(0.01)
            raise TimeoutError
        request = Request(self._device, self._device.frames.pop(0))
        try:
            yield request
        finally:
            request.release()


class H264Encoder:
    """Like the real ones, it holds on to the last request until it is stopped. Its packets are the top left pixel."""

    def __init__(self, device, **options):
        self._device, self._request, self.firsttimestamp = device, None, None

    def start(self):
        self._device.calls.append("start encoder")
        if self._device.encoder_fails == "start":
            raise OSError(22, "Invalid argument")

    def encode(self, stream, request):
        self._release()
        self._request = request
        request.acquire()
        if self._device.encoder_fails == "encode":
            raise ValueError("no such pixel format")
        microseconds = request.request.metadata["SensorTimestamp"] // 1000
        self.firsttimestamp = microseconds if self.firsttimestamp is None else self.firsttimestamp
        self.output.outputframe(request.buffers[stream][:1], True, microseconds - self.firsttimestamp, None, False)

    def stop(self):
        self._device.calls.append("stop encoder")
        self._release()
        if self._device.encoder_fails:
            raise OSError(22, "Invalid argument")

    def _release(self):
        if self._request:
            self._request.release()


def modules(devices):
    """What to put in `sys.modules`."""

    def open_camera(number, allocator):
        return Picamera2(devices[number])

    def allocator():
        if devices[0].forbidden:
            raise PermissionError(13, "Permission denied", "/dev/dma_heap/linux,cma")

    open_camera._cm = SimpleNamespace(reset=object)
    open_camera.global_camera_info = lambda: [
        {"Model": device.model, "Id": f"/base/i2c@{number}", "Num": number} for number, device in enumerate(devices)
    ]
    return {
        "picamera2": SimpleNamespace(
            Picamera2=open_camera,
            allocators=SimpleNamespace(DmaAllocator=allocator),
            MappedArray=lambda request, stream, **_: nullcontext(SimpleNamespace(array=request.buffers[stream])),
        ),
        "picamera2.encoders": SimpleNamespace(H264Encoder=lambda **options: H264Encoder(devices[0], **options)),
        "picamera2.outputs": SimpleNamespace(Output=SimpleNamespace),
        "libcamera": SimpleNamespace(
            CameraManager=SimpleNamespace(singleton=lambda: SimpleNamespace(cameras=devices)),
            Transform=SimpleNamespace,
            ColorSpace=SimpleNamespace(Smpte170m=object),
            controls=ENUMS,
        ),
    }


def _identity(control):
    size = {"FrameDurationLimits": 2, "ColourGains": 2, "ScalerCrops": 2**64 - 1}.get(control, 0)
    kind = SimpleNamespace(name="Rectangle" if control.startswith("ScalerCrop") else "Number")
    return SimpleNamespace(type=kind, isArray=bool(size), size=size)


def _draw(stream, transform):
    (width, height), stride = stream["size"], stream["stride"]
    luma = np.array(QUARTERS, np.uint8).repeat(height // 2, axis=0).repeat(width // 2, axis=1)
    luma = luma[:: -1 if transform.vflip else 1, :: -1 if transform.hflip else 1]
    u, v = (np.full((height // 2, width // 2), level, np.uint8) for level in (U, V))
    if stream["format"] == "MJPEG":
        jpeg, planes = BytesIO(), [Image.fromarray(plane).resize((width, height)) for plane in (luma, u, v)]
        Image.merge("YCbCr", planes).save(jpeg, "JPEG", quality=100)
        return np.frombuffer(bytearray(jpeg.getvalue() + bytes(1000)), np.uint8)
    pairs = np.dstack([u, v]).reshape(height // 2, width)
    planes = {
        "YUV420": [(luma, stride), (u, stride // 2), (v, stride // 2)],
        "NV12": [(luma, stride), (pairs, stride)],
        "YUYV": [(np.dstack([luma, pairs.repeat(2, axis=0)]).reshape(height, -1), stride)],
    }[stream["format"]]
    return np.concatenate(
        [np.pad(rows, ((0, 0), (0, to - rows.shape[1])), constant_values=PADDING).ravel() for rows, to in planes]
    )
