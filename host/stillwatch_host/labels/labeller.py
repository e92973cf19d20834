"""The thread that labels objects while the host records."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Self

from stillwatch.errors import StillwatchError
from stillwatch_host.labels.stored import score_next
from stillwatch_host.store import Store, StoredEvent

if TYPE_CHECKING:
    from stillwatch_host.labels.model import Model

log = logging.getLogger(__name__)

MAX_WAITING = 256
IDLE_SECONDS = 10.0  # between searches of the store for crops that were never queued
MIN_RETRY_SECONDS, MAX_RETRY_SECONDS = 10.0, 3600.0
STOP_SECONDS = 1.0


class Priority(NamedTuple):
    """The greatest goes first."""

    live: bool
    unlabelled: bool
    time: float


class Labeller:
    """Crops wait in the store. The queue only orders the most urgent objects, so what it drops is labelled later."""

    def __init__(
        self, store: Store, load_model: Callable[[], "Model"], on_label: Callable[[StoredEvent], object]
    ) -> None:
        """Both functions are called on the labeller's thread."""
        self._store, self._load_model, self._on_label = store, load_model, on_label
        self.trouble: str | None = None
        """Why nothing is being labelled, as a sentence."""
        self._queue: dict[tuple[str, int], Priority] = {}
        self._lock, self._wake, self._stopping = threading.Lock(), threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="labeller", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._wake.set()
        self._thread.join(STOP_SECONDS)  # a download is not waited for

    @property
    def waiting(self) -> int:
        return len(self._queue)

    def submit(self, event: StoredEvent, object: int, *, late: bool) -> None:
        """An object has a new crop in the store. Never blocks."""
        unlabelled = not any(each.id == object and each.label for each in event.objects)
        self._put(event.id, object, Priority(not late, unlabelled, event.started if late else time.time()))
        self._wake.set()

    def _put(self, event: str, object: int, priority: Priority) -> None:
        with self._lock:
            self._queue[event, object] = max(priority, self._queue.get((event, object), priority))
            if len(self._queue) > MAX_WAITING:
                del self._queue[min(self._queue, key=self._queue.__getitem__)]

    def _run(self) -> None:
        model, delay = None, MIN_RETRY_SECONDS
        while not self._stopping.is_set():
            try:
                if model is None:
                    model = self._load_model()
                    log.info("Labelling objects.")
                self._step(model)
                delay = MIN_RETRY_SECONDS
            except Exception as error:
                self.trouble = f"Nothing is labelled, so alerts go out unlabelled: {error}"
                log.error(
                    "%s. Trying again in %d s.", self.trouble, delay, exc_info=not isinstance(error, StillwatchError)
                )
                self._stopping.wait(delay)
                delay = min(2 * delay, MAX_RETRY_SECONDS)

    def _step(self, model: "Model") -> None:
        self.trouble = None
        self._wake.clear()
        if not self._queue:
            for id, object, started in self._store.labels.unscored(MAX_WAITING):
                self._put(id, object, Priority(live=False, unlabelled=True, time=started))
        if not self._queue:
            self._wake.wait(0 if self._stopping.is_set() else IDLE_SECONDS)
            return
        with self._lock:
            id, object = max(self._queue, key=self._queue.__getitem__)
            priority = self._queue.pop((id, object))
        if event := self._store.events.get(id):
            changed, more = score_next(self._store, model, event, object)
            if more:
                self._put(id, object, priority._replace(unlabelled=False))
            if changed and (event := self._store.events.get(id)):
                self._on_label(event)
