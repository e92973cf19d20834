"""Labelling for `serve`: asks the cameras for crops, feeds the labeller, and publishes what it finds."""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from stillwatch.protocol.labels import KINDS, LabelsMessage, ObjectLabel
from stillwatch.protocol.messages import MAX_OBJECTS
from stillwatch.protocol.topics import Subtopic, Topics, on_off
from stillwatch_host.labels.labeller import Labeller
from stillwatch_host.recorder import Recorder
from stillwatch_host.recorder.feed import CameraGone, CameraState, CropStored, EventChange, Update
from stillwatch_host.store import StoredEvent

if TYPE_CHECKING:
    from stillwatch_host.labels.model import Model

MARKER = "labelling"  # a file in the data folder: this host has asked for crops, so it is the one to call them off
LATE_SECONDS = 30.0  # after an event's last motion, from when its labels are no news


@contextmanager
def labelling(recorder: Recorder, load_model: Callable[[], "Model"] | None) -> Iterator[Labeller | None]:
    """Without a model, this only tells the cameras to stop sending the crops that an earlier run asked for."""
    marker, labeller = recorder.store.folder / MARKER, None
    with ExitStack() as stack:
        if load_model or marker.exists():
            publisher = LabelPublisher(recorder, labelling=load_model is not None)
            stack.callback(publisher.close)
            stack.callback(recorder.feed.listen(publisher.follow))
            for state in recorder.cameras():
                publisher.follow(state)
        if load_model:
            marker.touch()
            labeller = Labeller(recorder.store, load_model, publisher.publish)
            stack.callback(recorder.feed.listen(lambda update: _submit(labeller, update)))
            recorder.trouble_sources.append(lambda: labeller.trouble)
            stack.enter_context(labeller)
        yield labeller


def _submit(labeller: Labeller, update: Update) -> None:
    if isinstance(update, CropStored):
        labeller.submit(update.event, update.object, late=update.late)


class LabelPublisher:
    """The topics that the host publishes under each camera: `labelling`, `labels` and `label/<kind>`."""

    def __init__(self, recorder: Recorder, *, labelling: bool) -> None:
        self._recorder, self._labelling = recorder, labelling
        self._lock = threading.Lock()
        self._greeted: set[str] = set()
        self._shown: dict[str, tuple[str, Collection[str]]] = {}  # each camera's event, and its kinds that are ON
        self._ended: dict[str, str] = {}  # each camera's event that ended last
        recorder.mqtt.on_connect(self._greeted.clear)  # the broker may have lost what it retained

    def follow(self, update: Update) -> None:
        with self._lock:
            match update:
                case CameraState(name=camera, online=True) if camera not in self._greeted:
                    self._greet(camera)
                case CameraState(name=camera, online=False) | CameraGone(name=camera):
                    self._greeted.discard(camera)
                case EventChange(event=event) if event.ending and event.kind == "motion":
                    self._ended[event.camera] = event.id
                    if event.id == self._shown.get(event.camera, (None,))[0]:
                        self._show(event.camera, event.id, ())

    def publish(self, event: StoredEvent) -> None:
        """An object of this event has a new label."""
        late = time.time() - event.started - event.duration > LATE_SECONDS and event.ending is not None
        objects = [
            ObjectLabel(object=id, label=label, score=score)
            for id, label, score, _ in self._recorder.store.labels.of(event)[:MAX_OBJECTS]
        ]
        message = LabelsMessage.of(event.id, event.camera, objects, late=late)
        self._recorder.mqtt.publish(self._topics(event.camera)[Subtopic.LABELS], message.encode())
        with self._lock:
            shown = self._shown.get(event.camera, (event.id, ()))
            if event.ending is None and self._ended.get(event.camera) != event.id:
                self._show(event.camera, event.id, message.labels)
            elif not late:  # the model lagged behind a short event, but an automation must still fire
                self._show(event.camera, event.id, {*shown[1], *message.labels})
                self._show(event.camera, *shown)
        self._recorder.event_changed(event)

    def close(self) -> None:
        with self._lock:
            for camera, (event, _) in self._shown.items():
                self._show(camera, event, ())

    def _greet(self, camera: str) -> None:
        topics, mqtt = self._topics(camera), self._recorder.mqtt
        _, shown = self._shown.get(camera, (None, ()))
        for kind in KINDS:
            mqtt.publish(topics.label(kind), on_off(kind in shown) if self._labelling else b"", retain=True)
        if mqtt.publish(topics[Subtopic.LABELLING], on_off(self._labelling), retain=True):
            self._greeted.add(camera)

    def _show(self, camera: str, event: str, kinds: Collection[str]) -> None:
        _, before = self._shown.get(camera, (None, ()))
        self._shown[camera] = event, kinds
        for kind in KINDS:
            if (kind in kinds) != (kind in before):
                self._recorder.mqtt.publish(self._topics(camera).label(kind), on_off(kind in kinds), retain=True)

    def _topics(self, camera: str) -> Topics:
        return Topics(self._recorder.prefix, camera)
