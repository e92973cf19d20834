"""The live feed: in-process publish/subscribe for the dashboard and notifications."""

import logging
from collections.abc import Callable
from typing import Literal, NamedTuple

from stillwatch.protocol.messages import SettingsMessage, Status
from stillwatch_host.store import StoredEvent

log = logging.getLogger(__name__)

PictureKind = Literal["preview", "preview/mask", "preview/boxes"]


class CameraState(NamedTuple):
    name: str
    online: bool = False
    motion: bool = False
    last_seen: float | None = None
    status: Status | None = None
    settings: SettingsMessage | None = None
    pending: int = 0
    """Records that the camera has made and the recorder has yet to fetch."""
    silent: bool = False
    """It has sent no status for `SILENCE_SECONDS`. A camera that says `offline` is offline before it is silent."""


class EventChange(NamedTuple):
    """An event or notice is new or has changed, or been marked, labelled or given a picture. It is in the store."""

    event: StoredEvent
    new: bool
    late: bool
    """It was backfilled by gap repair, not received live."""


class LivePicture(NamedTuple):
    camera: str
    kind: PictureKind
    data: bytes
    """A JPEG, a PNG or a `BoxesMessage`, whose format and size have been checked."""


class CameraGone(NamedTuple):
    """The camera was removed from the registry."""

    name: str


class CameraSilence(NamedTuple):
    """Once when a camera has sent no status for `SILENCE_SECONDS`, whatever the cause, and once when it is back."""

    name: str
    silent: bool
    last_seen: float | None


class CropStored(NamedTuple):
    event: StoredEvent
    object: int
    late: bool


class EventsDeleted(NamedTuple):
    """By a user, or by retention."""

    ids: tuple[str, ...]


class StoreChanged(NamedTuple):
    """A camera was renamed or removed, or took events back from its clone, so any event may have changed or gone."""


Update = (
    CameraState | CameraGone | CameraSilence | EventChange | EventsDeleted | CropStored | LivePicture | StoreChanged
)


class Feed:
    def __init__(self) -> None:
        self._listeners: list[Callable[[Update], object]] = []

    def listen(self, listener: Callable[[Update], object]) -> Callable[[], None]:
        """The listener runs on the announcer's thread, so it must not block. Returns a function that removes it."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def announce(self, update: Update) -> None:
        for listener in self._listeners.copy():
            try:
                listener(update)
            except Exception:  # a listener's fault must not stop the recording
                log.exception("A listener failed.")
