"""The recorder's thread: drains the inbox, stores records, tracks camera state and repairs gaps."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Self, cast

from stillwatch.errors import MessageError, StorageError
from stillwatch.mqtt import MqttClient
from stillwatch.protocol.chunks import Reassembler
from stillwatch.protocol.commands import Reply, Request, Resend
from stillwatch.protocol.messages import BoxesMessage, SettingsMessage, Status
from stillwatch.protocol.records import Record
from stillwatch.protocol.topics import OFF, OFFLINE, ON, ONLINE, Subtopic, Topics
from stillwatch.settings.broker import PREFIX, BrokerSettings
from stillwatch_host.recorder.archive import Archive, Incoming
from stillwatch_host.recorder.commands import Commands
from stillwatch_host.recorder.eraser import Eraser
from stillwatch_host.recorder.feed import (
    CameraState,
    EventChange,
    EventsDeleted,
    Feed,
    LivePicture,
    PictureKind,
    StoreChanged,
)
from stillwatch_host.recorder.holdings import Holdings
from stillwatch_host.recorder.inbox import Arrival, Inbox
from stillwatch_host.recorder.ownership import Ownership
from stillwatch_host.recorder.pictures import check_mask, check_snapshot
from stillwatch_host.recorder.presence import Presence
from stillwatch_host.recorder.refusals import Refusals
from stillwatch_host.recorder.registry import CameraRegistry
from stillwatch_host.recorder.repair import Repair, batch_size
from stillwatch_host.recorder.retained import clear_retained
from stillwatch_host.store import Store, StoredEvent, ranges
from stillwatch_host.store.erasures import Erasures
from stillwatch_host.store.open_events import OpenEvent
from stillwatch_host.store.retention import Retention

log = logging.getLogger(__name__)

BATCH_SECONDS = 0.02  # between transactions, so that each carries many records when there are many
TICK_SECONDS = 0.5
SAVE_SECONDS = 60.0  # for the cameras' last status: a host may live on an SD card too
RETRY_SECONDS = 2.0

_PICTURES: dict[str, Callable[[bytes], object]] = {
    Subtopic.PREVIEW: check_snapshot,
    Subtopic.PREVIEW_MASK: check_mask,
    Subtopic.PREVIEW_BOXES: BoxesMessage.decode,
}
_RETAINED = (Subtopic.AVAILABILITY, Subtopic.MOTION, Subtopic.SETTINGS, Subtopic.STATUS)


class Recorder:
    """Records every camera under a prefix, from entering to leaving. Its public members are safe in any thread."""

    def __init__(
        self,
        store: Store,
        broker: BrokerSettings,
        *,
        prefix: str = PREFIX,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._clock = clock
        self.store = store
        self.prefix = prefix
        self.mqtt = MqttClient(broker)
        self.feed = Feed()
        self.commands = Commands(self.mqtt, prefix)
        self.refusals = Refusals()
        self.retention = Retention(store)
        """Idle until it is entered."""
        self.trouble_sources: list[Callable[[], str | None]] = []
        """Other parts of the host, whose faults `troubles` should include."""
        self._inbox = Inbox(prefix, self.refusals)
        self._reassembler = Reassembler()
        self._registry = CameraRegistry(store.cameras, self.feed)
        self._archive = Archive(store, self.feed, self.refusals)
        self._presence = Presence(self._registry, self.feed, self._publish_availability, clock())
        self._ownership = Ownership(
            self._archive.receipts,
            store.history,
            self.feed,
            is_listed=lambda name: self._registry.get(name) is not None,
            is_silent=self._presence.has_been_silent,
        )
        self._holdings = Holdings(self._archive.receipts)
        self._repair = Repair(self._archive.receipts, self._holdings, self._send)
        self._eraser = Eraser(Erasures(store.database), self._send)
        store.deletions.on_delete = lambda ids: self.feed.announce(EventsDeleted(tuple(ids)))
        store.deletions.on_clips_deleted = self._archive.announce
        self._storage_trouble: str | None = None
        self._queue: dict[str, None] = {}  # cameras waiting for gap repair, in order
        self._ticked_at = self._saved_at = self._retry_at = self._clock()
        self._reconnected, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        for subtopic in (*_RETAINED, Subtopic.RECORD, Subtopic.BACKLOG, Subtopic.REPLY, *map(Subtopic, _PICTURES)):
            self.mqtt.subscribe(Topics(prefix, "+")[subtopic], self._inbox.put, qos=0 if subtopic in _PICTURES else 1)
        self.mqtt.on_connect(self._reconnected.set)

    def __enter__(self) -> Self:
        self._thread.start()
        self.mqtt.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.mqtt.stop()
        self._stopping.set()
        self._thread.join()

    def cameras(self) -> list[CameraState]:
        return self._registry.all()

    def camera(self, name: str) -> CameraState | None:
        return self._registry.get(name)

    @property
    def recorded(self) -> int:
        """Records stored since the start."""
        return self._archive.recorded

    @property
    def troubles(self) -> list[str]:
        """What is wrong on the host now, as sentences."""
        others = [source() for source in self.trouble_sources]
        return list(filter(None, (self.mqtt.trouble, self._storage_trouble, self.retention.trouble, *others)))

    def event_changed(self, event: StoredEvent) -> StoredEvent:
        """Tell the listeners of a change that was made in the store, such as a mark or a label."""
        self.feed.announce(EventChange(event, new=False, late=True))
        return event

    def forget(self, camera: str) -> None:
        """Take a camera that is gone off the list, by clearing what the broker retains of it. Its events stay."""
        clear_retained(self.mqtt.broker, Topics(self.prefix, camera))

    def _run(self) -> None:
        while not self._stopping.wait(BATCH_SECONDS):
            self._process(self._inbox.take(TICK_SECONDS / 2))
        self._saved_at = self._ticked_at = -SAVE_SECONDS
        self._process(self._inbox.take(0))

    def _process(self, arrivals: list[Arrival]) -> None:
        try:
            if self._reconnected.is_set():  # before anything is asked on the new connection, or it is asked twice
                self._reconnected.clear()
                self._presence.reconnected()
                for state in self._registry.all():
                    self._reset_requests(state.name)
            records = [record for arrival in arrivals if (record := self._read_record(arrival))]
            self._write(records)
            for arrival in arrivals:  # after the records, which a status or a reply may be about
                self._read_state(arrival)
            self._write([])  # saves what the statuses and replies changed in the receipts
            now = self._clock()
            if now - self._ticked_at >= TICK_SECONDS:
                self._ticked_at = now
                self._run_periodic_tasks(now)
            self._repair_gaps(now)
        except StorageError as error:
            self._note_trouble(error)
        except Exception:  # a record that was not stored has no receipt, so it is fetched again
            log.exception("The recorder failed on some messages.")

    def _read_record(self, arrival: Arrival) -> Incoming | None:
        if arrival.subtopic not in (Subtopic.RECORD, Subtopic.BACKLOG):
            return None
        late, incoming, readable = arrival.subtopic == Subtopic.BACKLOG or arrival.retained, None, True
        try:
            if (payload := self._reassembler.add(f"{arrival.camera}/{arrival.subtopic}", arrival.payload)) is not None:
                incoming = Incoming(arrival.camera, Record.decode(payload), late)
        except MessageError as error:
            readable = False
            self.refusals.count_error(arrival.camera, error)
        if late:
            self._repair.saw_backlog(arrival.camera, self._clock(), readable=readable)
        return incoming

    def _write(self, records: list[Incoming]) -> None:
        if self._clock() < self._retry_at:
            return
        recorded = self.recorded
        try:
            self._archive.write(records)
        except StorageError as error:
            self._note_trouble(error)
        if self._storage_trouble and self.recorded > recorded:
            self._storage_trouble = None
            log.info("Recording again.")

    def _note_trouble(self, error: StorageError) -> None:
        if not self._storage_trouble:
            log.error("%s. The cameras keep their records meanwhile.", error)
        self._storage_trouble, self._retry_at = str(error), self._clock() + RETRY_SECONDS
        self.store.close()  # a connection that was opened read-only stays so

    def _read_state(self, arrival: Arrival) -> None:
        camera, subtopic, payload = arrival[:3]
        try:
            if not payload:  # a retained message is being cleared
                if subtopic == Subtopic.STATUS:
                    self._drop(camera)
            elif subtopic == Subtopic.STATUS:
                self._read_status(arrival, Status.decode(payload))
            elif subtopic == Subtopic.REPLY:
                reply = Reply.decode(payload)
                self._repair.read_reply(camera, reply, self._clock())
                self._queue[camera] = None
                self.commands.resolve(camera, reply)
                self._eraser.read_reply(camera, reply)
            elif subtopic == Subtopic.AVAILABILITY:
                self._reset_requests(camera)
                online = _parse_switch(payload, ONLINE, OFFLINE)
                self._presence.read_availability(camera, online=online, retained=arrival.retained)
            elif subtopic == Subtopic.MOTION:
                stale = arrival.retained and not ((state := self._registry.get(camera)) and state.online)
                self._registry.change(camera, motion=_parse_switch(payload, ON, OFF) and not stale)
            elif subtopic == Subtopic.SETTINGS:
                self._registry.change(camera, settings=SettingsMessage.decode(payload))
            elif subtopic in _PICTURES:
                _PICTURES[subtopic](payload)
                self.feed.announce(LivePicture(camera, cast(PictureKind, subtopic), payload))
        except MessageError as error:
            self.refusals.count_error(camera, error)

    def _read_status(self, arrival: Arrival, status: Status) -> None:
        camera = arrival.camera
        if status.camera != camera:
            raise MessageError("the status names another camera")
        self._presence.read_status(status, arrival.time, retained=arrival.retained)
        self._queue[camera] = None
        if not arrival.retained:
            self._archive.clocks.observe_status(camera, status, arrival.time)
        self._eraser.read_status(status)
        self._ownership.read_status(status, retained=arrival.retained)
        self._holdings.read_status(status)

    def _reset_requests(self, camera: str) -> None:
        self._repair.reset(camera)
        self._eraser.reset(camera)

    def _drop(self, camera: str) -> None:
        self._repair.reset(camera)
        self._holdings.forget(camera)
        self._eraser.forget(camera)
        self._presence.forget(camera)

    def _run_periodic_tasks(self, now: float) -> None:
        """Refresh camera states, then keep the store and the cameras' journals in step with them."""
        self._presence.check(now, connected=self.mqtt.connected)
        for state in self._registry.all():
            pending = sum(map(ranges.count, self._archive.receipts.gaps(state.name).values()))
            if pending != state.pending:
                self._registry.change(state.name, pending=pending)
            self._queue[state.name] = None
        if now < self._retry_at:
            return
        for change in self._archive.take_camera_changes():
            self._drop(change.old)
            self.feed.announce(StoreChanged())
        self._eraser.find_deletions()
        for state in self._registry.all():
            if state.online and state.status and "delete" in state.status.can:
                self._eraser.poll(state.name, now)
        self._archive.correct_times()
        self._archive.interrupt(self._is_abandoned)
        if now - self._saved_at >= SAVE_SECONDS or self._registry.urgent:
            self._registry.save()
            self._saved_at = now

    def _is_abandoned(self, event: OpenEvent) -> bool:
        if self._presence.has_been_silent(event.camera):
            return True
        state = self._registry.get(event.camera)
        if state is None or state.status is None or not self._presence.is_live(event.camera):
            return False
        awaited = any(stream.lane == "events" for stream in self._archive.receipts.gaps(event.camera))
        return not awaited and event.is_over_by(state.status)

    def _repair_gaps(self, now: float) -> None:
        if now < self._retry_at:
            return
        for camera in list(self._queue):
            state = self._registry.get(camera)
            if state and state.online and state.status and not self._repair.poll(camera, state.status, now):
                return  # it stays first in line
            del self._queue[camera]

    def _publish_availability(self, camera: str, online: bool) -> bool:
        topic = Topics(self.prefix, camera)[Subtopic.AVAILABILITY]
        return self.mqtt.publish(topic, ONLINE if online else OFFLINE, retain=True)

    def _send(self, camera: str, command: Request) -> bool:
        if isinstance(command, Resend):
            self._inbox.expect(camera, batch_size(command) + 1)
        return self.commands.send(camera, command)


def _parse_switch(payload: bytes, on: bytes, off: bytes) -> bool:
    if payload not in (on, off):
        raise MessageError(f"it is neither {on.decode()} nor {off.decode()}")
    return payload == on
