"""The camera registry: each camera's current state."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from stillwatch.protocol.messages import SettingsMessage, Status
from stillwatch_host.recorder.feed import CameraGone, CameraState, Feed
from stillwatch_host.store.cameras import Cameras, StoredCamera


class CameraRegistry:
    """Changed on the recorder's thread only; read from any."""

    def __init__(self, stored: Cameras, feed: Feed) -> None:
        self._stored = stored
        self._feed = feed
        self._states = {camera.name: _restore(camera) for camera in stored.all()}
        self._unsaved: set[str] = set()
        self.urgent = False
        """A camera is new, or has fallen silent or come back. Other processes and the next start need to know."""

    def all(self) -> list[CameraState]:
        return sorted(self._states.copy().values(), key=lambda state: state.name)

    def get(self, name: str) -> CameraState | None:
        return self._states.get(name)

    def change(self, name: str, **fields: Any) -> None:
        before = self._states.get(name)
        state = (before or CameraState(name))._replace(**fields)
        if state != before:
            self._states[name] = state
            self._unsaved.add(name)
            self.urgent |= before is None or before.silent != state.silent
            self._feed.announce(state)

    def remove(self, name: str) -> None:
        self._unsaved.discard(name)
        if self._states.pop(name, None):
            self._feed.announce(CameraGone(name))
            self._stored.forget(name)

    def save(self) -> None:
        if self._unsaved:
            self._stored.save([_to_store(self._states[name]) for name in self._unsaved])
            self._unsaved.clear()
        self.urgent = False


def _to_store(state: CameraState) -> StoredCamera:
    status, settings = (each.model_dump(mode="json") if each else None for each in (state.status, state.settings))
    return StoredCamera(state.name, state.last_seen, status, settings, state.silent)


def _restore(camera: StoredCamera) -> CameraState:
    status = settings = None
    with suppress(ValidationError):  # saved by another version; the camera will soon say it again
        status = Status.model_validate(camera.status) if camera.status else None
        settings = SettingsMessage.model_validate(camera.settings) if camera.settings else None
    return CameraState(camera.name, last_seen=camera.last_seen, status=status, settings=settings, silent=camera.silent)
