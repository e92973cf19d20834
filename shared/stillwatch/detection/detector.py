"""Frames in, results out."""

import math
from collections.abc import Callable

import numpy as np

from stillwatch.detection.buffers import Floats
from stillwatch.detection.downscale import Downscaler
from stillwatch.detection.pipeline import Pipeline
from stillwatch.detection.segmentation.bootstrap import Bootstrap
from stillwatch.detection.tamper import TamperDetector
from stillwatch.detection.tracking.track import Tracks
from stillwatch.errors import ImageError
from stillwatch.events.result import Result
from stillwatch.events.rules import EventBuilder
from stillwatch.events.types import Change, Event, Notice
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pixels import Pixels
from stillwatch.settings.detector import DetectorSettings

Observer = Callable[[float, Tracks, tuple[int, ...], tuple[int, ...], DetectorSettings], None]
"""Takes a frame's time, the live tracks, the mask's shape, the tracks that count as motion, and the settings."""

ONE_SWITCH_SECONDS = 2.0  # a lamp flickers as it starts, and the exposure follows it
RELEARN_GAIN = 5.0  # above this gain, the model was learned in the dark and holds little but noise


class Detector:
    """Finds motion in the frames of one camera. One detector serves one thread at a time."""

    def __init__(self, settings: DetectorSettings | None = None, *, observer: Observer | None = None) -> None:
        """An `observer`, such as an `Explainer`, is shown the tracks after each frame."""
        self.undecided = False
        """Something in the latest frame may yet be confirmed, so that more frames a second would help."""
        self._observer = observer
        self.settings = settings or DetectorSettings()
        self._builder = EventBuilder(self.settings.rules)
        self._tamper = TamperDetector()
        self._downscaler: Downscaler | None = None
        self._view: Bootstrap | Pipeline | None = None
        self._time = self._switched = -math.inf
        self._next_track = 1
        self._events: tuple[Event, ...] = ()
        self._changes: tuple[Change, ...] = ()
        self._notices: tuple[Notice, ...] = ()

    def process(self, frame: Frame) -> Result:
        """Take the next frame. One of another size, or from an earlier time, begins a new view."""
        time, builder = float(frame.time), self._builder
        if not math.isfinite(time):
            raise ImageError(f"a frame's time is a number of seconds, not {time}")
        if self._downscaler is None or self._downscaler.frame_shape != frame.luma.shape or time < self._time:
            self._downscaler = Downscaler(frame.height, frame.width, self.settings.privacy)
            self._begin_view(time)
        self._time = time
        planes = self._downscaler.downscale(frame)
        self._check_tampering(planes, time)
        mask, level = self._look(planes, self._downscaler.shape, time)
        events, notices, self._events, self._notices = self._events, self._notices, (), ()
        changes, self._changes = self._changes, ()
        best = builder.peaks_at(round(time * 1000))
        return Result(
            time=time,
            mask=mask,
            motion=builder.motion,
            events=events,
            boxes=builder.boxes,
            zones=builder.zones,
            level=level,
            notices=notices,
            tamper=self._tamper.state,
            best=best,
            objects=builder.objects,
            changes=changes,
            crossings=builder.crossings,
            loitering=builder.loitering,
        )

    def trigger(self, seconds: float) -> None:
        """Start an event at the next frame, or prolong the open one, whether or not anything moves."""
        self._builder.trigger(seconds)

    def finish(self) -> tuple[Event, ...]:
        """End the open event, if there is one. Call it after the last frame."""
        if isinstance(self._view, Bootstrap):
            self._search_bootstrap(self._view)
        events, self._events = self._events + self._builder.finish(), ()
        return events

    def configure(self, settings: DetectorSettings) -> tuple[Event, ...]:
        """Follow other settings from now on. Returns the end of the open event, if its rules have changed."""
        if (settings.model, settings.privacy) != (self.settings.model, self.settings.privacy):
            self._downscaler = None
        self.settings = settings
        return self._builder.change(settings.rules)

    def relearn(self) -> None:
        """Forget the background, and take the view as it now is."""
        self._forget_view()
        self._tamper = TamperDetector()

    def _begin_view(self, time: float) -> None:
        if time < self._time:
            self._events, self._switched = self.finish(), -math.inf
        self.relearn()

    def _forget_view(self) -> None:
        if isinstance(self._view, Pipeline):
            self._next_track = self._view.tracker.next_number
        self._view = None

    def _look(self, planes: Floats, shape: tuple[int, int], time: float) -> tuple[Pixels, float]:
        """The mask, and the share of it that is foreground."""
        if self._view is None:
            self._view = Bootstrap(shape)
        if isinstance(self._view, Bootstrap) and self._view.add(planes, time):
            self._search_bootstrap(self._view)
        if not isinstance(pipeline := self._view, Pipeline):
            self._events += self._builder.step(round(time * 1000), ())
            return np.zeros(shape, np.uint8), 0.0
        mask = self._step(pipeline, planes, time)
        self._check_illumination(pipeline, time)
        return mask, pipeline.level

    def _search_bootstrap(self, bootstrap: Bootstrap) -> None:
        background, (began, first) = bootstrap.background(self.settings.model), bootstrap.frames[0]
        self._view = Pipeline(bootstrap.shape, background, first, began, self._next_track)
        for time, planes in bootstrap.frames:
            self._step(self._view, planes, time)

    def _step(self, pipeline: Pipeline, planes: Floats, time: float) -> Pixels:
        mask, sightings = pipeline.step(planes, time, self.settings)
        self._events += self._builder.step(round(time * 1000), sightings)
        self.undecided = not all(sighting.confirmed for sighting in sightings)
        if pipeline.changes:
            self._changes += self._builder.attribute(pipeline.changes)
        if self._observer:
            self._observer(time, pipeline.tracker.tracks, mask.shape, self._builder.objects, self.settings)
        return mask

    def _check_illumination(self, pipeline: Pipeline, time: float) -> None:
        if pipeline.switched:
            if time - self._switched > ONE_SWITCH_SECONDS:
                self._notices += (Notice("light", time),)
            self._switched = time
        if pipeline.illumination.measured.gain > RELEARN_GAIN and not pipeline.stabiliser.lost:
            self._forget_view()

    def _check_tampering(self, planes: Floats, time: float) -> None:
        pipeline, before = self._view if isinstance(self._view, Pipeline) else None, self._tamper.state
        lost = pipeline.background.image[0] if pipeline and pipeline.stabiliser.lost else None
        if self._tamper.observe(planes[0], time, lost, pipeline.hidden if pipeline else 0.0):
            if pipeline and not (before or self._tamper.state):  # no tampering: the landmarks were on a removed object
                self._changes += self._builder.attribute(pipeline.change_detector.pending())
            self._forget_view()
        if self._tamper.state and self._tamper.state != before:
            self._notices += (Notice(self._tamper.state, time),)


def prepare(settings: DetectorSettings) -> None:
    """Load or compile every kernel that these settings need, so that no frame has to wait for one."""
    detector = Detector(settings)
    view = np.random.default_rng(0).integers(0, 200, (64, 64), np.uint8)
    visited = np.roll(view, 1, axis=1)
    visited[:12, :12] = 240
    for time, picture in enumerate((view, view, view, visited)):
        detector.process(Frame.from_grey(picture, time))
