"""Follows the recorder's feed, and sends each recipient its alerts."""

import logging
import queue
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from typing import cast

from stillwatch.errors import SettingsError, StorageError
from stillwatch_host.notifications.recipients import Recipient
from stillwatch_host.notifications.selection import LABEL_SECONDS, STALE_SECONDS, Chosen, Selection
from stillwatch_host.recorder.feed import CameraSilence, EventChange, Feed, Update
from stillwatch_host.store import Store, StoredEvent

log = logging.getLogger(__name__)

SNAPSHOT_SECONDS = 2.0  # how long a notification waits for its picture
POLL_SECONDS = 0.05
MAX_WAITING = 100  # for one recipient


class Notifier:
    def __init__(
        self,
        recipients: Sequence[Recipient],
        cool_down: float,
        public_url: str | None = None,
        *,
        labelling: bool = False,
        snapshot_timeout: float = SNAPSHOT_SECONDS,
        label_timeout: float = LABEL_SECONDS,
    ) -> None:
        """Unless the host is `labelling`, no alert waits for a label."""
        self._senders = [
            _Sender(recipient, number, public_url, snapshot_timeout) for number, recipient in enumerate(recipients, 1)
        ]
        self._cool_down, self._label_timeout = cool_down, label_timeout if labelling else 0
        self._updates: queue.SimpleQueue[EventChange | CameraSilence | None] = queue.SimpleQueue()
        if not labelling and any(recipient.labels for recipient in recipients):
            log.warning("Without --labels nothing is labelled, so the notify file's `labels` limit nothing.")

    @contextmanager
    def following(self, feed: Feed, store: Store) -> Iterator[None]:
        self._check_names(store)
        for sender in self._senders:
            threading.Thread(target=sender.run, args=(store,), name="notification sender", daemon=True).start()
        threading.Thread(target=self._run, args=(store,), name="notifications", daemon=True).start()
        stop_listening = feed.listen(self._on_update)
        try:
            yield
        finally:
            stop_listening()
            self._updates.put(None)

    def _check_names(self, store: Store) -> None:
        """A mistyped name would silence its recipient. It is only a warning, since the camera may be yet to come."""
        if cameras := store.cameras.all():
            settings = [(camera.settings or {}).get("settings", {}) for camera in cameras]
            zones = {str(zone.get("name")).lower() for each in settings for zone in each.get("zones", ())}
            names = {camera.name.lower() for camera in cameras}
            for recipient in (sender.recipient for sender in self._senders):
                for name in sorted({*recipient.cameras} - names | {*recipient.zones} - zones):
                    log.warning("The notify file names %s, which is no known camera or zone.", name)

    def _on_update(self, update: Update) -> None:
        if isinstance(update, EventChange | CameraSilence):
            self._updates.put(update)

    def _run(self, store: Store) -> None:
        lack_scores = partial(_lack_scores, store)
        selections = [
            Selection(each.recipient, self._cool_down, self._label_timeout, lack_scores) for each in self._senders
        ]
        while True:
            update = None
            with suppress(queue.Empty):
                waiting = any(selection.waiting for selection in selections)
                if (update := self._updates.get(timeout=POLL_SECONDS if waiting else None)) is None:
                    break
            for sender, selection in zip(self._senders, selections, strict=True):
                try:
                    _select(update, selection, sender)
                except Exception:  # one event's fault must not end notifications
                    log.exception("Choosing a notification failed.")
        for sender in self._senders:
            sender.stop()


def _lack_scores(store: Store, event: StoredEvent, objects: Collection[int]) -> bool:
    try:
        return store.labels.lack_scores(event, objects)
    except StorageError:
        return True  # in doubt, the alert goes out


def _select(update: EventChange | CameraSilence | None, selection: Selection, sender: "_Sender") -> None:
    now, clock = time.monotonic(), datetime.now()
    if isinstance(update, EventChange):
        selection.update(update.event, now, new=update.new, late=update.late)
    elif update and selection.wants_silence(update.name, update.silent, clock):
        sender.submit(update)
    for chosen in selection.due(now, clock):
        sender.submit(chosen)


class _Sender:
    """Each recipient has a thread of its own, so that a slow service delays no other."""

    def __init__(self, recipient: Recipient, number: int, public_url: str | None, snapshot_timeout: float) -> None:
        try:
            from apprise import Apprise
        except ModuleNotFoundError:
            remedy = "in Stillwatch's folder, run: pip install '.[notify]'"
            raise SettingsError(f"notifications need the `notify` extra, which is not installed; {remedy}") from None
        logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)  # it quotes the URLs
        self.recipient, self._number, self._service = recipient, number, Apprise()
        if not self._service.add(recipient.url):
            raise SettingsError(f"Apprise does not understand notification URL {number}; see its documentation")
        self._public_url, self._snapshot_timeout = public_url and public_url.rstrip("/"), snapshot_timeout
        self._waiting: queue.SimpleQueue[tuple[Chosen | CameraSilence, float] | None] = queue.SimpleQueue()

    def submit(self, news: Chosen | CameraSilence) -> None:
        if self._waiting.qsize() < MAX_WAITING:
            self._waiting.put((news, time.monotonic()))

    def stop(self) -> None:
        self._waiting.put(None)

    def run(self, store: Store) -> None:
        for news, submitted in iter(self._waiting.get, None):
            try:
                if isinstance(news, CameraSilence):
                    self._send_silence(news)
                elif time.monotonic() - submitted < STALE_SECONDS:
                    self._send_alert(news, _await_picture(store, news, submitted + self._snapshot_timeout))
            except Exception as error:  # a service's fault must not end notifications, nor its message leak a URL
                log.warning("A notification failed with %s.", type(error).__name__)

    def _send_silence(self, silence: CameraSilence) -> None:
        if not silence.silent:
            self._send(silence.name, f"{silence.name} is back", f"At {datetime.now():%H:%M:%S}.")
        elif silence.last_seen:
            body = f"Last heard at {datetime.fromtimestamp(silence.last_seen):%H:%M:%S on %Y-%m-%d}."
            self._send(silence.name, f"{silence.name} is offline", body)
        else:
            self._send(silence.name, f"{silence.name} is offline", "Not heard since the host started.")

    def _send_alert(self, chosen: Chosen, jpeg: bytes | None) -> None:
        event, alert, label = chosen
        body = f"At {datetime.fromtimestamp(event.started + alert.offset):%H:%M:%S}"
        body += f" in {', '.join(alert.zones)}." if alert.zones else "."
        body += f"\n{self._public_url}/events/{event.id}" if self._public_url else ""
        self._send(event.camera, alert.titled(label), body, jpeg)

    def _send(self, camera: str, title: str, body: str, jpeg: bytes | None = None) -> None:
        from apprise.attachment.memory import AttachMemory

        picture = AttachMemory(jpeg, f"{camera}.jpg", "image/jpeg") if jpeg else None
        if not self._service.notify(body, title, attach=picture):
            log.warning(
                "A notification about %s was not delivered; check URL %d and the network.", camera, self._number
            )


def _await_picture(store: Store, chosen: Chosen, deadline: float) -> bytes | None:
    event, alert, _ = chosen
    with suppress(StorageError):  # the alert matters more than its picture
        while alert.kind != "tamper":
            if alert.kind in ("left", "taken"):
                picture = store.pictures.change(
                    event, cast(int, alert.key), "after" if alert.kind == "left" else "before"
                )
            elif alert.offset > SNAPSHOT_SECONDS and len(alert.objects) == 1:  # the first snapshot may not show it
                picture = store.pictures.crop(event, alert.objects[0].id) or store.pictures.snapshot(event, "start")
            else:
                picture = store.pictures.snapshot(event, "start")
            if picture:
                return picture.data
            if time.monotonic() >= deadline:
                break
            time.sleep(POLL_SECONDS)
    return None
