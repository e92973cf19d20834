"""The stages in their order, for one view: from a frame's planes to a mask and sightings."""

from stillwatch.detection.background import Background
from stillwatch.detection.canvas import Bytes, Floats
from stillwatch.detection.claims import NEAR
from stillwatch.detection.evidence import Evidence
from stillwatch.detection.light import Light
from stillwatch.detection.planes import UNSEEN
from stillwatch.detection.runs import FOREGROUND
from stillwatch.detection.shake import Steadier
from stillwatch.detection.tracker import Tracker
from stillwatch.events import Sighting
from stillwatch.settings.detector import DetectorSettings

LEARN_SECONDS = 0.19  # the background changes slowly, so five lessons a second are enough
TEND_SECONDS = 1.9
FOLLOW_LIGHT = 0.2  # the share of the light that the model takes on each time that it is tended
SUSPICIOUS = 0.25
NEARLY_CLIPPED = 225.0
SETTLING_SECONDS = 0.5
HIDDEN = 0.15
SURGE = 0.09  # a faster change of light than this is a switch
RECOGNISED = 0.6  # unless something hides the view
GREY, COLOURED = 1.0, 2.5
UNEXPLAINED = 0.04  # the share of the view that a switch may leave standing out before it is taken afresh


class Chain:
    def __init__(self, shape: tuple[int, int], background: Background, time: float, first_track: int) -> None:
        self.steadier = Steadier(shape)
        self.light = Light(shape)
        self.tracker = Tracker(shape, first_track)
        self.switched = False
        """The light on the whole view changed at a stroke in the latest frame."""
        self._background = background
        self._evidence = Evidence(shape)
        self._hidden = 0.0
        self._time = self._settled = self._learned = self._tended = time
        self._grey: bool | None = None
        self.steadier.landmarks.choose(background.backdrop)

    def step(self, planes: Floats, time: float, settings: DetectorSettings) -> tuple[Bytes, list[Sighting]]:
        seconds, self._time = time - self._time, time
        planes = self.steadier.steady(planes, seconds)
        relit, evidence = self._compare(planes, seconds, settings)
        self.switched = self._is_switch()
        if self.switched:
            self._settled = time + SETTLING_SECONDS
        settling = time < self._settled
        if settling and self._sees_the_view():
            self._retake(relit, evidence)
            evidence = self._evidence.weigh(relit, self._background, settings.sensitivity)
        sightings = self.tracker.follow(evidence, relit, self._background, time, settings.settle_time, settling)
        self._hidden = sum([sighting.size for sighting in sightings if sighting.moving])
        mask = self.tracker.draw(self.steadier.shift)
        if time - self._learned >= LEARN_SECONDS and not self.steadier.lost:
            self._learn(relit, evidence, time)
        return mask, sightings

    def _compare(self, planes: Floats, seconds: float, settings: DetectorSettings) -> tuple[Floats, Floats]:
        backdrop = self._background.backdrop
        if not self.steadier.lost:  # for then it is not the background that the light falls on
            self.light.measure(planes, backdrop, self.tracker.claims, seconds)
        relit = self.light.remove(planes, backdrop)
        return relit, self._evidence.weigh(relit, self._background, settings.sensitivity)

    def _sees_the_view(self) -> bool:
        return self.steadier.recognition >= RECOGNISED and self._hidden < HIDDEN

    def _is_switch(self) -> bool:
        if not self._sees_the_view():
            return False
        was_grey, colour = self._grey, self.light.measured.colour
        self._grey = colour < (COLOURED if was_grey else GREY)
        return self.light.surge > SURGE or (was_grey is not None and was_grey != self._grey)

    def _retake(self, relit: Floats, evidence: Floats) -> None:
        """A switch shows what was blown out, and can be more than a gain: infrared, or a lamp that casts shadows."""
        free = self.tracker.claims < NEAR
        pixels = free & (evidence > SUSPICIOUS)
        if ((evidence > FOREGROUND) & free).mean() < UNEXPLAINED:
            pixels &= self._background.backdrop[0] > NEARLY_CLIPPED
        self._background.retake(relit, pixels)

    def _learn(self, relit: Floats, evidence: Floats, time: float) -> None:
        self._background.learn(relit, evidence, self.tracker.claims, min(time - self._learned, 1.0))
        self._learned = time
        if time - self._tended >= TEND_SECONDS:
            self._tended = time
            self._follow_light(FOLLOW_LIGHT)
            self.steadier.landmarks.choose(self._background.backdrop)

    def _follow_light(self, share: float) -> None:
        self._background.follow_light(self.light.field, share)
        self.light.adopted(share)
