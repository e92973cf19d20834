"""Decides whether each camera is online. Only a live status proves it: a broker may never send a camera's will."""

import logging
from collections.abc import Callable

from stillwatch.protocol.messages import Status
from stillwatch_host.recorder.feed import CameraSilence, CameraState, Feed
from stillwatch_host.recorder.registry import CameraRegistry

log = logging.getLogger(__name__)

SILENCE_SECONDS = 20.0  # a camera sends a status every five
RECONNECT_SECONDS = 10.0  # that cameras get to return to a broker which has just come back
MAX_STEP = 5.0  # of a longer pause between checks, the rest was this host's silence and not the cameras'


class Presence:
    def __init__(self, registry: CameraRegistry, feed: Feed, publish: Callable[[str, bool], bool], now: float) -> None:
        """`publish` sets a camera's retained `availability`, and returns whether it could."""
        self._registry, self._feed, self._publish = registry, feed, publish
        self._checked_at = now
        self._elapsed = self._connected_at = 0.0  # on a clock that stops while the recorder does
        self._heard_at = {state.name: 0.0 for state in registry.all()}
        self._live: set[str] = set()
        self._retained_offline: set[str] = set()
        self._corrected: set[str] = set()  # cameras whose `offline` is ours
        self._renamed: set[str] = set()  # former names, whose silence is no outage

    def is_live(self, camera: str) -> bool:
        """Whether the status in the registry was heard live, and is not an old one that the broker kept."""
        return camera in self._live

    def has_been_silent(self, camera: str) -> bool:
        """For `SILENCE_SECONDS`, during all of which it could have been heard."""
        return self._elapsed - max(self._heard_at.get(camera, 0), self._connected_at) > SILENCE_SECONDS

    def read_availability(self, camera: str, *, online: bool, retained: bool) -> None:
        if online:
            self._retained_offline.discard(camera)
            self._corrected.discard(camera)
        else:
            self._retained_offline.add(camera)
        if online and not retained:
            self._heard_at[camera] = self._elapsed
        if online and not (retained and self._is_silent(camera)):
            self._registry.change(camera, online=True)
        else:
            self._registry.change(camera, online=False, motion=False)

    def read_status(self, status: Status, arrived: float, *, retained: bool) -> None:
        camera, before = status.camera, self._registry.get(status.camera)
        if retained:
            self._live.discard(camera)
            self._registry.change(camera, status=status)
            return
        self._live.add(camera)
        self._heard_at[camera] = self._elapsed
        self._renamed.discard(camera)
        self._retained_offline.discard(camera)
        if status.formerly and self._ran_since(status.formerly, arrived - status.running):
            self._renamed.discard(status.formerly)  # this card is only a copy
        elif status.formerly:
            self._renamed.add(status.formerly)
        if camera in self._corrected and self._publish(camera, True):
            self._corrected.discard(camera)
        self._registry.change(camera, status=status, last_seen=arrived, online=True, silent=False)
        if before and before.silent:
            self._announce(before, silent=False)

    def forget(self, camera: str) -> None:
        self._heard_at.pop(camera, None)
        for cameras in (self._live, self._retained_offline, self._corrected, self._renamed):
            cameras.discard(camera)
        self._registry.remove(camera)

    def reconnected(self) -> None:
        self._connected_at = self._elapsed
        self._retained_offline.clear()

    def check(self, now: float, *, connected: bool) -> None:
        self._elapsed += min(now - self._checked_at, MAX_STEP)
        self._checked_at = now
        if not connected:
            self._connected_at = self._elapsed
        for state in self._registry.all():
            silent = self._is_silent(state.name)
            if state.online and (silent or not connected):
                self._registry.change(state.name, online=False, motion=False)
            if silent:
                self._on_silence(state)

    def _on_silence(self, state: CameraState) -> None:
        camera = state.name
        if not state.silent:
            self._registry.change(camera, silent=True)
            if camera not in self._renamed:
                self._announce(state, silent=True)
        settled = self._elapsed - self._connected_at > RECONNECT_SECONDS
        # Even if the broker retains nothing: Home Assistant remembers the last `online`.
        if settled and camera not in self._retained_offline and self._publish(camera, False):
            self._retained_offline.add(camera)
            self._corrected.add(camera)

    def _ran_since(self, camera: str, since: float) -> bool:
        """Its retained status counts too, since the recorder may have been away."""
        state = self._registry.get(camera) or CameraState(camera)
        return max(state.last_seen or 0, state.status.time.timestamp() if state.status else 0) > since

    def _is_silent(self, camera: str) -> bool:
        return self._elapsed - self._heard_at.setdefault(camera, self._elapsed) > SILENCE_SECONDS

    def _announce(self, before: CameraState, *, silent: bool) -> None:
        if before.status and before.status.health == "ended":  # a file that played to its end
            return
        if silent:
            log.warning("%s is offline: it has sent nothing for %d s.", before.name, SILENCE_SECONDS)
        else:
            log.info("%s is back.", before.name)
        self._feed.announce(CameraSilence(before.name, silent, before.last_seen))
