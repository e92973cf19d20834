"""Raspberry Pi camera modules and USB webcams, through picamera2.

None of our code runs in picamera2's callbacks: an exception there would kill its event thread for good, and slow
work, such as a Pi 5's software encoder, would hold up every frame.
"""

import logging
import os
import threading
from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from stillwatch.errors import SourceError, StillwatchError
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.throttle import Throttle
from stillwatch.settings.camera import CameraSettings
from stillwatch_edge.cameras import sensor
from stillwatch_edge.cameras.buffers import Layout
from stillwatch_edge.cameras.controls import choose_controls
from stillwatch_edge.cameras.pi_encoder import PiEncoder
from stillwatch_edge.cameras.source import Capture, Source, StalledError
from stillwatch_edge.cameras.view import Flips, View

FIRST_FRAME_TIMEOUT, FRAME_TIMEOUT = 8.0, 2.0  # seconds, besides the time that the frames themselves take
DISCARDED_FRAMES = 10  # libcamera delivers none of the first 7 or 8, while the exposure settles
VIDEO_DEVICES, DEVICE_FILES = Path("/sys/class/video4linux"), Path("/dev")
BUFFERS = 8  # up to three are with the reader, two with the encoder and one in picamera2's queue

log = logging.getLogger(__name__)


class PiCamera(Source):
    live = True

    def __init__(self, settings: CameraSettings, view: View) -> None:
        os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")
        logging.getLogger("picamera2").setLevel(logging.WARNING)
        self._had_pi_5_isp = _has_pi_5_isp()
        try:
            self._picamera2: Any = import_module("picamera2")
            self._libcamera: Any = import_module("libcamera")
        except (ImportError, ValueError) as error:  # ValueError: it was built for another numpy
            raise SourceError(
                f"picamera2 cannot be loaded ({error}); on a Pi run install.sh, elsewhere try --source simulated"
            ) from None
        self._settings = settings
        self._view = view
        self._longest_frame = 1 / settings.rate  # seconds
        self._held: set[Any] = set()
        self._held_lock = threading.Lock()

    def captures(self) -> Generator[Capture, None, None]:
        try:
            with ExitStack() as stack:
                camera = self._open()
                stack.callback(camera.close)
                stack.callback(camera.cancel_all_and_flush)  # a capture that timed out would make closing hang
                stack.callback(self._release_all)
                config = self._configure(camera)
                camera.start()
                flipped = config["transform"].hflip, config["transform"].vflip
                if config["lores"] and flipped == self._view.flips:
                    yield from self._from_both_streams(camera, Layout.of(config["main"]), Layout.of(config["lores"]))
                else:
                    yield from self._from_main_stream(camera, Layout.of(config["main"]), flipped)
        except TimeoutError:
            raise StalledError("the camera has stopped sending frames; check its cable and the power supply") from None
        except PermissionError as error:
            raise SourceError(f"no permission to use {error.filename}; that takes the group video") from None
        except (OSError, RuntimeError) as error:
            raise SourceError(f"the camera failed ({error}); check that `rpicam-hello` works") from error

    def _open(self) -> Any:
        if _has_pi_5_isp() and not self._had_pi_5_isp:  # no SourceError, which would only be tried again
            raise StillwatchError("the camera's driver came after picamera2 had loaded; Stillwatch must start again")
        cameras = self._picamera2.Picamera2.global_camera_info()
        try:
            number = sensor.choose_camera(cameras, self._settings.device)
        except SourceError:
            # Our only use of a private picamera2 name. Without it, a camera whose driver loads late is never seen.
            self._picamera2.Picamera2._cm.reset()
            raise
        # Ask libcamera first: picamera2 does not say why it failed, and leaks a pipe each time.
        device = self._libcamera.CameraManager.singleton().cameras[cameras[number]["Num"]]
        try:
            device.acquire()
        except RuntimeError:
            raise SourceError("another program is using the camera; stop it, or choose another device") from None
        device.release()
        # Left to picamera2, this would fail after it has taken the camera, which it then never gives back.
        allocator = self._picamera2.allocators.DmaAllocator()
        return self._picamera2.Picamera2(number, allocator=allocator)

    def _configure(self, camera: Any) -> dict[str, Any]:
        settings = self._settings
        is_module = "ColorFilterArrangement" in camera.camera_properties  # as picamera2 itself tells
        mode = sensor.choose_mode(camera.sensor_modes, settings.width, settings.rate) if is_module else None
        size = sensor.picture_size(mode["size"] if mode else camera.sensor_resolution, settings.width)
        streams: dict[str, Any] = {"main": {"size": size, "format": "MJPEG"}}
        if len(camera.camera.streams) > 1:  # a webcam has one, and libcamera picks its format if it has no MJPEG
            streams = {
                "main": {"size": size, "format": "YUV420"},
                "lores": {"size": sensor.picture_size(size, sensor.ANALYSIS_WIDTH), "format": "YUV420"},
            }
        if mode:
            streams["sensor"] = {"output_size": mode["size"], "bit_depth": mode["bit_depth"]}
        across, down = self._view.flips
        camera.configure(
            camera.create_video_configuration(
                **streams,
                raw=None,
                transform=self._libcamera.Transform(hflip=across, vflip=down),
                colour_space=self._libcamera.ColorSpace.Smpte170m(),
                buffer_count=BUFFERS,
                display=None,
            )
        )
        camera.set_controls(controls := choose_controls(settings, camera, self._libcamera.controls))
        self._longest_frame = max(controls.get("FrameDurationLimits", [1e6 / settings.rate])) / 1e6
        self.max_silence = Source.max_silence + 2 * self._longest_frame
        config: dict[str, Any] = camera.camera_configuration()
        model = camera.camera_properties.get("Model", "unknown")
        log.info("Camera %s: %dx%d %s", model, *config["main"]["size"], config["main"]["format"])
        return config

    def _requests(self, camera: Any) -> Generator[tuple[Any, float, int], None, None]:
        """Each request, with its time and the number of frames lost before it. It is released at the next."""
        names, throttle, previous = self._libcamera.controls, Throttle(self._settings.rate), None
        missed = 0
        while True:
            timeout, frames = (FIRST_FRAME_TIMEOUT, DISCARDED_FRAMES) if previous is None else (FRAME_TIMEOUT, 2)
            with camera.captured_request(wait=timeout + frames * self._longest_frame) as request:
                metadata = request.request.metadata  # get_metadata() would convert every entry, tables and all
                seconds = metadata[names.SensorTimestamp] / 1e9
                if previous is not None and (duration := metadata.get(names.FrameDuration)):
                    # Rounded down, because the duration changes from frame to frame at dusk.
                    missed += max(0, int((seconds - previous) * 1e6 / duration + 0.1) - 1)
                previous = seconds
                if throttle.admits(seconds):  # a webcam cannot be slowed down
                    yield request, seconds, missed
                    missed = 0

    def _from_both_streams(self, camera: Any, main: Layout, lores: Layout) -> Generator[Capture, None, None]:
        """Analyse the small stream. The large one stays in its buffer, unless somebody asks for a picture."""
        with closing(PiEncoder(main, self._settings.rate)) as encoder, closing(self._requests(camera)) as requests:
            for request, seconds, missed in requests:
                frame = self._copy(request, "lores", lores, seconds)
                if blackout := self._view.blackout:
                    blackout.paint(frame)
                    with self._picamera2.MappedArray(request, "main", reshape=False) as mapped:
                        blackout.paint(main.view(mapped.array, seconds))
                self._hold(request)
                picture, release = partial(self._picture, request, main, frame), partial(self._release_request, request)
                yield Capture(frame, picture, missed=missed, encoded=encoder.works, release=release)
                encoder.encode(request, self.on_packet)

    def _from_main_stream(self, camera: Any, main: Layout, flipped: Flips) -> Generator[Capture, None, None]:
        """For a webcam, which has one stream, and for a sensor that cannot flip its picture."""
        damaged = 0
        with closing(self._requests(camera)) as requests:
            for request, seconds, missed in requests:
                try:
                    capture = self._view.capture(self._copy(request, "main", main, seconds), flipped)
                except OSError:
                    damaged += 1
                    if damaged > FRAME_TIMEOUT * self._settings.rate:
                        raise SourceError("the camera sends only damaged frames; check its cable") from None
                    continue
                capture.missed, damaged = missed + damaged, 0
                yield capture

    def _copy(self, request: Any, stream: str, layout: Layout, seconds: float) -> Frame:
        with self._picamera2.MappedArray(request, stream, reshape=False, write=False) as mapped:
            return layout.copy(mapped.array, seconds)

    def _picture(self, request: Any, main: Layout, small: Frame) -> Frame:
        with self._held_lock:
            return self._copy(request, "main", main, small.time) if request in self._held else small

    def _hold(self, request: Any) -> None:
        with self._held_lock:
            request.acquire()
            self._held.add(request)

    def _release_request(self, request: Any) -> None:
        with self._held_lock:
            if request in self._held:
                self._held.remove(request)
                request.release()

    def _release_all(self) -> None:
        with self._held_lock:
            while self._held:
                self._held.pop().release()


def _has_pi_5_isp() -> bool:
    """picamera2 looks for this device once, when it is imported, and without it takes the board for an older Pi."""
    for name in VIDEO_DEVICES.glob("video*/name"):
        with suppress(OSError):
            if name.read_text().startswith("pispbe") and os.access(DEVICE_FILES / name.parent.name, os.R_OK | os.W_OK):
                return True
    return False
