"""A camera that films the simulated scene. `simulated:stall` and `simulated:vanish` misbehave as real ones do."""

import time
from collections.abc import Generator

from stillwatch.errors import SettingsError, SourceError
from stillwatch.settings.camera import CameraSettings
from stillwatch.simulation import Scene
from stillwatch_edge.cameras.source import Capture, Source, StalledError
from stillwatch_edge.cameras.view import View

MAX_WIDTH = 640  # drawing the scene costs far more than detecting in it
SECONDS_BETWEEN_FAULTS = 8.0
STALL_SECONDS = 2.0
FAILED_OPENS = 2


class SimulatedCamera(Source):
    def __init__(self, settings: CameraSettings, view: View, fault: str = "") -> None:
        if fault not in ("", "stall", "vanish"):
            raise SettingsError(f"there is no source simulated:{fault}; use simulated:stall or simulated:vanish")
        width = min(settings.width, MAX_WIDTH) // 32 * 32
        self._scene = Scene(width=width, height=width * 9 // 16)
        self._settings = settings
        self._view = view
        self._fault = fault
        self._index = 0
        self._failures_left = 0

    def captures(self) -> Generator[Capture, None, None]:
        if self._failures_left:
            self._failures_left -= 1
            raise SourceError("no simulated camera found; it will be back soon")
        rate = self._settings.rate
        fails_at = self._index + SECONDS_BETWEEN_FAULTS * rate
        while not self._fault or self._index < fails_at:
            yield self._view.capture(self._scene.frame(self._index / rate))
            self._index += 1
        self._index += round(STALL_SECONDS * rate)  # the scene goes on unseen
        if self._fault == "stall":
            time.sleep(STALL_SECONDS / self._settings.speed)
            raise StalledError("the simulated camera has stopped sending frames; it will be back soon")
        self._failures_left = FAILED_OPENS
        raise SourceError("the simulated camera is unplugged; it will be back soon")
