"""Event notifications, sent through Apprise."""

import logging
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from stillwatch.errors import SettingsError
from stillwatch_host.recorder import EventChange, Feed, Update
from stillwatch_host.store import Store, StoredEvent

log = logging.getLogger(__name__)

SNAPSHOT_SECONDS = 2.0  # how long a notification waits for its picture
STALE_SECONDS = 120.0
_MAX_WAITING = 100
_TITLES = {"motion": "Motion at {}", "covered": "{} is covered", "blinded": "{} is blinded", "turned": "{} was turned"}


def read_urls(file: Path) -> list[str]:
    try:
        lines = [line.strip() for line in file.read_text("utf-8-sig").splitlines()]
    except OSError as error:
        raise SettingsError(f"cannot read {file}: {error.strerror}; check --notify-file") from None
    except UnicodeError:
        raise SettingsError(f"{file} is not UTF-8 text; save it as that") from None
    if not (urls := [line for line in lines if line and not line.startswith("#")]):
        raise SettingsError(f"{file} is empty; write an Apprise URL on each line")
    return urls


class Notifier:
    """Sends one notification when an event starts or a camera is tampered with. Backfilled events get none."""

    def __init__(
        self,
        urls: list[str],
        cool_down: float,
        public_url: str | None = None,
        *,
        snapshot_timeout: float = SNAPSHOT_SECONDS,
    ) -> None:
        try:
            from apprise import Apprise
        except ModuleNotFoundError:
            remedy = "in Stillwatch's folder, run: pip install '.[notify]'"
            raise SettingsError(f"notifications need the `notify` extra, which is not installed; {remedy}") from None
        logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)  # it quotes the URLs
        self._services = Apprise()
        for number, url in enumerate(urls, 1):
            if not self._services.add(url):
                raise SettingsError(f"Apprise does not understand notification URL {number}; see its documentation")
        self._cool_down = cool_down
        self._snapshot_timeout = snapshot_timeout
        self._public_url = public_url and public_url.rstrip("/")
        self._notified: dict[tuple[str, bool], float] = {}
        self._waiting: queue.Queue[tuple[StoredEvent, float] | None] = queue.Queue()

    @contextmanager
    def following(self, feed: Feed, store: Store) -> Iterator[None]:
        threading.Thread(target=self._send_all, args=(store,), name="notifications", daemon=True).start()
        stop_listening = feed.listen(self._on_update)
        try:
            yield
        finally:
            stop_listening()
            self._waiting.put(None)

    def _on_update(self, update: Update) -> None:
        if not isinstance(update, EventChange) or not update.new or update.late:
            return
        event, now = update.event, time.monotonic()
        if event.kind not in _TITLES or event.part > 1 or self._waiting.qsize() >= _MAX_WAITING:
            return
        if time.time() - event.started - event.duration > STALE_SECONDS:  # held up in a broker that was frozen
            return
        # Tampering usually follows motion at once, so it has a separate cool-down.
        topic = event.camera, event.kind == "motion"
        if topic not in self._notified or now - self._notified[topic] >= self._cool_down:
            self._notified[topic] = now
            self._waiting.put((event, now))

    def _send_all(self, store: Store) -> None:
        for event, received in iter(self._waiting.get, None):
            try:
                if time.monotonic() - received < STALE_SECONDS:
                    self._send(event, _await_snapshot(store, event, received + self._snapshot_timeout))
            except Exception as error:  # a service's fault must not end notifications, nor its message leak a URL
                log.warning("A notification failed with %s.", type(error).__name__)

    def _send(self, event: StoredEvent, snapshot: bytes | None) -> None:
        from apprise.attachment.memory import AttachMemory

        body = f"At {datetime.fromtimestamp(event.started):%H:%M:%S}"
        body += f" in {', '.join(event.zones)}." if event.zones else "."
        body += f"\n{self._public_url}/events/{event.id}" if self._public_url else ""
        picture = AttachMemory(snapshot, f"{event.camera}.jpg", "image/jpeg") if snapshot else None
        if not self._services.notify(body, _TITLES[event.kind].format(event.camera), attach=picture):
            log.warning("A notification about %s was not delivered; check the URLs and the network.", event.camera)


def _await_snapshot(store: Store, event: StoredEvent, deadline: float) -> bytes | None:
    while event.kind == "motion":
        if snapshot := store.pictures.snapshot(event, "start"):
            return snapshot.data
        if time.monotonic() >= deadline:
            break
        time.sleep(0.05)
    return None
