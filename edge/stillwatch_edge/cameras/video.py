"""A video file, a folder of pictures, or an RTSP or HTTP stream."""

import logging
import time
from collections.abc import Generator
from dataclasses import replace

from stillwatch.errors import SourceError
from stillwatch.settings.camera import CameraSettings
from stillwatch.video import open_video
from stillwatch_edge.cameras.source import Capture, Source
from stillwatch_edge.cameras.view import View

log = logging.getLogger(__name__)


class VideoSource(Source):
    def __init__(self, settings: CameraSettings, view: View) -> None:
        self._settings = settings
        self._view = view
        self._latest: tuple[float, float] | None = None  # the last frame's time, and when it was read

    def captures(self) -> Generator[Capture, None, None]:
        damage = yield from self._play()
        if self.live:
            raise SourceError("the stream has ended; check the camera and the network")
        if damage:
            log.warning("%s", damage)
        while self._settings.loop:
            yield from self._play()

    def _play(self) -> Generator[Capture, None, str | None]:
        with open_video(self._settings.source) as video:
            self.live = video.live
            shift = None
            for frame in video:
                if shift is None:
                    shift = self._resume_at(1 / (video.rate or self._settings.rate)) - frame.time
                self._latest = frame.time + shift, time.monotonic()
                yield self._view.capture(replace(frame, time=frame.time + shift))
            if shift is None:
                raise SourceError("the source holds no frames; check that it plays")
            return video.damage

    def _resume_at(self, step: float) -> float:
        """The time of the first frame after reopening, so that frame times stay monotonic and include any outage."""
        if self._latest is None:
            return 0.0
        seconds, read = self._latest
        return seconds + (max(step, time.monotonic() - read) if self.live else step)
