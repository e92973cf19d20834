"""The stages in their order, for one view: from a frame's planes to a mask and sightings."""

import numpy as np

from stillwatch.detection.background import Background
from stillwatch.detection.blobs import measure
from stillwatch.detection.canvas import Bytes, Floats, canvas
from stillwatch.detection.claims import NEAR, paint
from stillwatch.detection.evidence import Evidence
from stillwatch.detection.light import Light
from stillwatch.detection.planes import UNSEEN
from stillwatch.detection.runs import Tracer
from stillwatch.detection.shake import Steadier
from stillwatch.detection.tracker import Tracker
from stillwatch.events.types import Sighting
from stillwatch.settings.detector import DetectorSettings

LEARN_SECONDS = 0.19  # the background changes slowly, so five lessons a second are enough
TEND_SECONDS = 1.9
FOLLOW_LIGHT = 0.2  # the share of the light that the model takes on each time that it is tended
SURGE = 0.09  # a faster change of light than this is a switch,
RECOLOURED = 2.0  # and so is colour that grows or shrinks this many times: the infrared filter
RECOGNISED = 0.6  # but not if fewer of the landmarks are in sight,
HIDDEN = 0.15  # or if visitors hide more of the view
SETTLING_SECONDS = 0.5  # what appears this soon after a switch may be its doing


class Chain:
    def __init__(
        self, shape: tuple[int, int], background: Background, planes: Floats, time: float, first_track: int
    ) -> None:
        self.steadier = Steadier(shape)
        self.light = Light(shape)
        self.tracker = Tracker(shape, first_track)
        self.level = 0.0
        """The share of the latest mask that is foreground."""
        self.switched = False
        """The light on the whole view changed at a stroke in the latest frame."""
        self._shape, self._background = shape, background
        self._evidence, self._tracer = Evidence(shape), Tracer(shape)
        self._claims: Bytes = canvas(*shape, dtype=np.uint8)
        self._hidden = 0.0
        self._time = self._settled = self._learned = self._tended = time
        self.steadier.landmarks.choose(background.backdrop, planes)

    def step(self, planes: Floats, time: float, settings: DetectorSettings) -> tuple[Bytes, list[Sighting]]:
        seconds, self._time = time - self._time, time
        planes = self.steadier.steady(planes, seconds)
        relit = self._relight(planes, seconds)
        evidence = self._evidence.weigh(relit, self._background, settings.sensitivity)
        runs, count = self._tracer.trace(evidence)
        blobs = measure(runs, count, evidence, relit, self._background)
        sightings = self.tracker.follow(blobs, time, settings.settle_time, switched=time < self._settled)
        mask = np.zeros(self._shape, np.uint8)
        self.level = paint(runs, self.tracker.verdicts, self.steadier.shift, self._claims, mask) / mask.size
        self._hidden = sum([sighting.size for sighting in sightings if sighting.confirmed])
        if time - self._learned >= LEARN_SECONDS and not self.steadier.lost:
            self._learn(planes, relit, evidence, time)
        return mask, sightings

    def _relight(self, planes: Floats, seconds: float) -> Floats:
        light, background, claims = self.light, self._background, self._claims
        if not self.steadier.lost:  # for then it is not the background that the light falls on
            light.measure(planes, background.backdrop, claims, seconds)
        in_sight = self.steadier.recognition >= RECOGNISED and self._hidden < HIDDEN
        recoloured = in_sight and light.measured.recolouring > RECOLOURED
        self.switched = recoloured or (in_sight and light.surge > SURGE)
        if recoloured:  # every surface changes its tone, so no gain can explain it
            self._follow_light(1.0)
            background.retake(planes, (claims < NEAR) & (planes[0] > UNSEEN))
            light.measure(planes, background.backdrop, claims, 0.0)
        relit = light.remove(planes, background.backdrop)
        if self.switched:
            self._settled = self._time + SETTLING_SECONDS
            background.retake_highlights(relit, claims)
        return relit

    def _learn(self, planes: Floats, relit: Floats, evidence: Floats, time: float) -> None:
        self._background.learn(relit, evidence, self._claims, min(time - self._learned, 1.0))
        self._learned = time
        if time - self._tended >= TEND_SECONDS:
            self._tended = time
            self._follow_light(FOLLOW_LIGHT)
            self.steadier.landmarks.choose(self._background.backdrop, planes)

    def _follow_light(self, share: float) -> None:
        self._background.follow_light(self.light.field, share)
        self.light.adopted(share)
