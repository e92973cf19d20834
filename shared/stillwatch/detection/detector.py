"""Frames in, results out."""

import math

import numpy as np

from stillwatch.detection.canvas import Floats
from stillwatch.detection.chain import Chain
from stillwatch.detection.opening import Opening
from stillwatch.detection.planes import Reducer
from stillwatch.detection.tamper import TamperWatch
from stillwatch.errors import ImageError
from stillwatch.events.result import Result
from stillwatch.events.rules import EventBuilder
from stillwatch.events.types import Event, Notice
from stillwatch.imaging.frame import Frame, Pixels
from stillwatch.settings.detector import DetectorSettings

ONE_SWITCH_SECONDS = 2.0  # a lamp flickers as it starts, and the exposure follows it
OUT_OF_THE_DARK = 5.0  # a model that was learned in this many times less light holds little but noise


class Detector:
    """Finds motion in the frames of one camera. One detector serves one thread at a time."""

    def __init__(self, settings: DetectorSettings | None = None) -> None:
        self.settings = settings or DetectorSettings()
        self._maker = EventBuilder(self.settings.rules)
        self._tamper = TamperWatch()
        self._reducer: Reducer | None = None
        self._view: Opening | Chain | None = None
        self._time = self._switched = -math.inf
        self._next_track = 1
        self._events: tuple[Event, ...] = ()
        self._notices: tuple[Notice, ...] = ()

    def process(self, frame: Frame) -> Result:
        """Take the next frame. One of another size, or from an earlier time, begins a new view."""
        time, maker = float(frame.time), self._maker
        if not math.isfinite(time):
            raise ImageError(f"a frame's time is a number of seconds, not {time}")
        if self._reducer is None or self._reducer.frame_shape != frame.luma.shape or time < self._time:
            self._reducer = Reducer(frame.height, frame.width, self.settings.privacy)
            self._begin_view(time)
        self._time = time
        planes = self._reducer.reduce(frame)
        self._mind_tampering(planes, time)
        mask, level = self._look(planes, self._reducer.shape, time)
        events, notices, self._events, self._notices = self._events, self._notices, (), ()
        best = maker.peaks_at(round(time * 1000))
        return Result(
            time, mask, maker.motion, events, maker.boxes, maker.zones, level, notices, self._tamper.state, best
        )

    def finish(self) -> tuple[Event, ...]:
        """End the open event, if there is one. Call it after the last frame."""
        if isinstance(self._view, Opening):
            self._search_opening(self._view)
        events, self._events = self._events + self._maker.finish(), ()
        return events

    def configure(self, settings: DetectorSettings) -> tuple[Event, ...]:
        """Follow other settings from now on. Returns the end of the open event, if its rules have changed."""
        if (settings.model, settings.privacy) != (self.settings.model, self.settings.privacy):
            self._reducer = None
        self.settings = settings
        return self._maker.change(settings.rules)

    def relearn(self) -> None:
        """Forget the background, and take the view as it now is."""
        self._forget_view()
        self._tamper = TamperWatch()

    def _begin_view(self, time: float) -> None:
        if time < self._time:
            self._events, self._switched = self.finish(), -math.inf
        self.relearn()

    def _forget_view(self) -> None:
        if isinstance(self._view, Chain):
            self._next_track = self._view.tracker.next_number
        self._view = None

    def _look(self, planes: Floats, shape: tuple[int, int], time: float) -> tuple[Pixels, float]:
        """The mask, and the share of it that is foreground."""
        if self._view is None:
            self._view = Opening(shape)
        if isinstance(self._view, Opening) and self._view.add(planes, time):
            self._search_opening(self._view)
        if not isinstance(chain := self._view, Chain):
            self._events += self._maker.step(round(time * 1000), ())
            return np.zeros(shape, np.uint8), 0.0
        mask = self._step(chain, planes, time)
        self._mind_the_light(chain, time)
        return mask, chain.level

    def _search_opening(self, opening: Opening) -> None:
        background, (began, first) = opening.background(self.settings.model), opening.moments[0]
        self._view = Chain(opening.shape, background, first, began, self._next_track)
        for time, planes in opening.moments:
            self._step(self._view, planes, time)

    def _step(self, chain: Chain, planes: Floats, time: float) -> Pixels:
        mask, sightings = chain.step(planes, time, self.settings)
        self._events += self._maker.step(round(time * 1000), sightings)
        return mask

    def _mind_the_light(self, chain: Chain, time: float) -> None:
        if chain.switched:
            if time - self._switched > ONE_SWITCH_SECONDS:
                self._notices += (Notice("light", time),)
            self._switched = time
        if chain.light.measured.gain > OUT_OF_THE_DARK and not chain.steadier.lost:
            self._forget_view()

    def _mind_tampering(self, planes: Floats, time: float) -> None:
        lost, before = isinstance(self._view, Chain) and self._view.steadier.lost, self._tamper.state
        if self._tamper.observe(planes, time, lost, bool(self._maker.boxes)):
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
