"""picamera2's H.264 encoder, which is hardware on a Pi 4 or older, fed with the camera's own buffers."""

import logging
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from stillwatch_edge.cameras.buffers import Layout
from stillwatch_edge.cameras.source import KEYFRAME_SECONDS, EncodedFrame, bit_rate

log = logging.getLogger(__name__)


class PiEncoder:
    """Starts with the first frame that somebody wants encoded."""

    def __init__(self, layout: Layout, rate: float) -> None:
        self.works = True
        """Once this is false, clips are encoded in software as for any other source."""
        self._layout = layout
        self._rate = round(rate)
        self._encoder: Any = None

    def encode(self, request: Any, on_packet: Callable[[EncodedFrame], None] | None) -> None:
        if on_packet is None or not self.works:
            return
        try:
            if self._encoder is None:
                self._encoder = self._prepare(on_packet)
                self._encoder.start()
            self._encoder.encode("main", request)
        except Exception as error:  # whatever the driver or FFmpeg raises, detection must go on
            log.warning("picamera2's encoder failed (%s); clips are encoded in software instead", error)
            self.works = False
            self.close()  # even after a failed start, it has a thread that polls and may hold the camera's buffers

    def close(self) -> None:
        encoder, self._encoder = self._encoder, None
        if encoder:
            with suppress(Exception):  # one that has failed also fails to stop, but only after ending its thread
                encoder.stop()

    def _prepare(self, on_packet: Callable[[EncodedFrame], None]) -> Any:
        pixel_format, width, height, stride = self._layout
        encoder = import_module("picamera2.encoders").H264Encoder(
            bitrate=bit_rate(width, height, self._rate),
            repeat=True,
            iperiod=round(KEYFRAME_SECONDS * self._rate),
            framerate=self._rate,
        )

        def deliver(data: bytes, keyframe: bool, microseconds: int, *_: object) -> None:
            on_packet(EncodedFrame((encoder.firsttimestamp + microseconds) / 1e6, bytes(data), bool(keyframe)))

        output = import_module("picamera2.outputs").Output()
        output.outputframe = deliver
        encoder.output, encoder.name = output, "main"
        encoder.size, encoder.format, encoder.stride = (width, height), pixel_format, stride
        encoder.threads = 1  # in software, each further thread holds frames of its own
        return encoder
