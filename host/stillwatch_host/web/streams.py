"""Fans the recorder's feed out to live viewers. A camera sends previews only while it has a viewer."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Collection, Hashable

from stillwatch.protocol.commands import Preview
from stillwatch_host.recorder import (
    CameraGone,
    CameraState,
    EventChange,
    EventsDeleted,
    LivePicture,
    Recorder,
    StoreChanged,
    Update,
)

MAX_STREAMS = 64
MAX_WAITING = 1000
PREVIEW_SECONDS = 15  # how long a camera goes on if this host dies
RENEWAL_SECONDS = 5
HEARTBEAT_SECONDS = 1.0
_PARTS_OF_A_FRAME = ("preview", "preview/mask", "preview/boxes")  # in the order in which a camera sends them


class _UpdateQueue:
    """A conflating queue: it keeps the newest update on each subject, so a slow viewer skips frames."""

    def __init__(self, cameras: Collection[str]) -> None:
        self.overflowed = False
        self._cameras = cameras
        self._loop = asyncio.get_running_loop()
        self._filled = asyncio.Event()
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, Update] = {}

    def put(self, update: Update) -> None:
        if (subject := self._subject(update)) is None:
            return
        with self._lock:
            if not self._waiting:
                self.wake()
            self._drop_superseded(subject, update)
            if len(self._waiting) < MAX_WAITING:
                self._waiting[subject] = update
            else:
                self.overflowed = True

    def wake(self) -> None:
        self._loop.call_soon_threadsafe(self._filled.set)

    async def take(self) -> list[Update]:
        heartbeat = self._loop.call_later(HEARTBEAT_SECONDS, self._filled.set)
        await self._filled.wait()
        heartbeat.cancel()
        with self._lock:
            self._filled.clear()
            updates, self._waiting = list(self._waiting.values()), {}
        return updates

    def _drop_superseded(self, subject: Hashable, update: Update) -> None:
        """A new frame replaces every waiting part of the old, or a picture would go out with another frame's mask."""
        self._waiting.pop(subject, None)
        if isinstance(update, LivePicture):
            for later in _PARTS_OF_A_FRAME[_PARTS_OF_A_FRAME.index(update.kind) :]:
                self._waiting.pop((later, update.camera), None)

    def _subject(self, update: Update) -> Hashable | None:
        match update:
            case LivePicture(camera, kind) if camera in self._cameras:
                return kind, camera
            case EventChange(event):
                return "event", event.id
            case EventsDeleted(ids):
                return "deleted", *ids
            case StoreChanged():
                return "changed"
            case CameraState() | CameraGone():
                return "camera", update.name
        return None


class Streams:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._queues: list[_UpdateQueue] = []
        self._viewers: Counter[str] = Counter()
        self._asked: dict[str, tuple[str, float]] = {}  # camera: which epoch was asked to preview, and when
        self._closed = False

    def __len__(self) -> int:
        return len(self._queues)

    async def follow(
        self, cameras: Collection[str], admitted: Callable[[], bool]
    ) -> AsyncGenerator[list[Update], None]:
        """Batches of updates, with these cameras' live pictures. A batch comes every second, even if it is empty.

        It starts with the state of every camera, and ends if the viewer falls too far behind to be told everything.
        """
        queue = _UpdateQueue(cameras)
        stop_listening = self._recorder.feed.listen(queue.put)
        self._queues.append(queue)
        self._viewers.update(cameras)
        try:
            updates: list[Update] = [*self._recorder.cameras()]
            while not self._closed and not queue.overflowed and admitted():
                for camera in filter(None, map(self._recorder.camera, cameras)):
                    self._keep_previewing(camera)
                yield updates
                updates = await queue.take()
        finally:
            stop_listening()
            self._queues.remove(queue)
            self._viewers -= Counter(cameras)
            for name in cameras:
                if not self._viewers[name] and name in self._asked:
                    del self._asked[name]
                    self._recorder.commands.send(name, Preview(seconds=0))

    def close(self) -> None:
        """End every stream. Safe in any thread."""
        self._closed = True
        for queue in self._queues.copy():
            queue.wake()

    def _keep_previewing(self, camera: CameraState) -> None:
        if not (camera.online and camera.status and "preview" in camera.status.can):
            return
        epoch, when = self._asked.get(camera.name, ("", 0.0))
        if epoch != camera.status.epoch or time.monotonic() - when >= RENEWAL_SECONDS:
            self._asked[camera.name] = camera.status.epoch, time.monotonic()
            self._recorder.commands.send(camera.name, Preview(seconds=PREVIEW_SECONDS))
