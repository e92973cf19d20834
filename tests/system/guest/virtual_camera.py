"""Lets the real picamera2 drive libcamera's virtual camera, on a machine with no DMA heap and no sensor.

The test package of picamera2 imports this last. SIGUSR1 makes the open camera keep every buffer, so that its
captures time out as they do when a cable comes loose.
"""

import mmap
import os
import signal
import threading
from contextlib import nullcontext
from pathlib import Path

import libcamera
from picamera2 import allocators, encoders, picamera2
from picamera2.allocators.allocator import Allocator

SENSOR_SIZE = 1280, 720
SCENE = Path("/opt/scene")


class PlainMemory(Allocator):
    def __init__(self):
        self._memory, self._buffers = {}, {}

    def allocate(self, libcamera_config, use_case):
        self._buffers = {
            config.stream: [self._new_buffer(config) for _ in range(config.buffer_count)] for config in libcamera_config
        }

    def buffers(self, stream):
        return self._buffers[stream]

    def sync(self, allocator, buffer, write):
        return Mapping(self._memory[buffer])

    def _new_buffer(self, config):
        descriptor = os.memfd_create("virtual-camera")
        os.ftruncate(descriptor, config.frame_size)
        quarter = config.stride * config.size.height // 4
        planes = []
        for offset, length in (0, 4), (4, 1), (5, 1):
            planes.append(libcamera.FrameBuffer.Plane(descriptor, 0, length * quarter))
            planes[-1].offset = offset * quarter
        buffer = libcamera.FrameBuffer(planes)
        self._memory[buffer] = mmap.mmap(descriptor, config.frame_size)
        os.close(descriptor)
        return buffer


class Mapping(nullcontext):
    def __exit__(self, *exception):
        """picamera2 calls this without arguments too."""


def find_cameras(singleton=libcamera.CameraManager.singleton):
    """Keep the virtual pipeline out until its scene is there: once it has failed, a process never tries it again."""
    os.environ["LIBCAMERA_PIPELINES_MATCH_LIST"] = "virtual" if SCENE.exists() else "uvcvideo"
    return singleton()


def keep_every_buffer(*_):
    for camera in picamera2.Picamera2._cm.cameras.values():
        camera.post_callback = lambda request: request.acquire()


libcamera.CameraManager.singleton = find_cameras
encoders.H264Encoder = encoders.LibavH264Encoder  # as on a Pi 5; with no video device, picamera2 assumes a Pi 4
allocators.DmaAllocator = picamera2.DmaAllocator = PlainMemory
picamera2.Picamera2._get_raw_modes = lambda self: [{"format": "YUV420", "size": SENSOR_SIZE}]
if threading.current_thread() is threading.main_thread():
    signal.signal(signal.SIGUSR1, keep_every_buffer)
