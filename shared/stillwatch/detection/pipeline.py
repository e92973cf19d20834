"""The stages in their order, for one view: from a frame's planes to a mask and sightings."""

import math

import numpy as np

from stillwatch.detection.buffers import Bytes, Floats, aligned_zeros
from stillwatch.detection.downscale import UNSEEN
from stillwatch.detection.illumination.field import Illumination
from stillwatch.detection.segmentation.activity import Activity
from stillwatch.detection.segmentation.appearance import Images
from stillwatch.detection.segmentation.background import Background
from stillwatch.detection.segmentation.components import ComponentLabeller
from stillwatch.detection.segmentation.foreground import ForegroundScorer
from stillwatch.detection.segmentation.masks import paint
from stillwatch.detection.stabilisation.stabiliser import Stabiliser
from stillwatch.detection.tracking.changes import ChangeDetector
from stillwatch.detection.tracking.features import Conditions
from stillwatch.detection.tracking.tracker import Tracker
from stillwatch.detection.update_mask import Update
from stillwatch.events.types import Change, Sighting
from stillwatch.settings.detector import DetectorSettings

LEARN_SECONDS = 0.19  # the background changes slowly, so five updates a second are enough
MAINTENANCE_SECONDS = 1.9
ADOPTED_SHARE = 0.2  # the share of the light that the model takes on at each maintenance
SWITCH_STEP = 0.09  # a larger relative step in gain is a light being switched
RECOLOURED = 2.0  # saturation that changes by this factor is the infrared filter switching
MIN_MATCH = 0.6  # no switch is reported while the landmarks match less well than this
HIDDEN = 0.15  # no switch is reported while confirmed tracks cover more of the view than this
MOSTLY_HIDDEN = 0.5  # light is not measured while the landmarks are lost and more than this is hidden
SETTLING_SECONDS = 0.5  # what appears this soon after a switch may be its doing


class Pipeline:
    def __init__(
        self, shape: tuple[int, int], background: Background, planes: Floats, time: float, first_track: int
    ) -> None:
        self.stabiliser = Stabiliser(shape)
        self.illumination = Illumination(shape)
        self.tracker = Tracker(shape, first_track)
        self.changes: tuple[Change, ...] = ()
        """What the latest frame has shown to be left or taken."""
        self.level = 0.0
        """The share of the latest mask that is foreground."""
        self.switched = False
        """The light on the whole view changed at a stroke in the latest frame."""
        self.hidden = 0.0
        """The share of the view that established tracks cover."""
        self._shape, self.background = shape, background
        self._scorer, self._labeller = ForegroundScorer(shape), ComponentLabeller(shape)
        self._update_mask: Bytes = aligned_zeros(*shape, dtype=np.uint8)
        self._activity = Activity(shape, planes[0], time)
        self.change_detector = ChangeDetector(shape, time)
        self._began = self._time = self._settled = self._learned = self._maintained = time
        self.stabiliser.landmarks.choose(background.image, planes, background.levels.contrast)

    def step(self, planes: Floats, time: float, settings: DetectorSettings) -> tuple[Bytes, list[Sighting]]:
        seconds, self._time = time - self._time, time
        planes = self.stabiliser.stabilise(planes, seconds)
        compensated = self._compensate(planes, seconds)
        scores = self._scorer.score(compensated, self.background, self.stabiliser.shaking)
        runs, count = self._labeller.label(scores)
        sightings = self.tracker.follow(
            runs, count, self._images(compensated, scores), self._conditions(), time, settings
        )
        self.changes = self.change_detector.observe(self.tracker.tracks, self.tracker.absorbed > 0, time)
        self._activity.update(compensated, time)
        mask = np.zeros(self._shape, np.uint8)
        self.level = (
            paint(runs, self.tracker.updates, scores, self.stabiliser.shift, self._update_mask, mask) / mask.size
        )
        self.hidden = self.tracker.established_area / mask.size
        if time - self._learned >= LEARN_SECONDS and not self.stabiliser.lost:
            self._learn(planes, compensated, scores, time)
        elif self.stabiliser.lost and self.hidden < HIDDEN:  # sudden darkness brings noise, and nothing to learn
            self.background.levels.measure_noise(compensated, self.background.image)
        return mask, sightings

    def _images(self, compensated: Floats, scores: Floats) -> Images:
        background, activity, levels = self.background, self._activity, self.background.levels
        earlier = activity.earlier(self._time)
        return Images(
            compensated,
            background.image,
            scores,
            background.dynamics,
            activity.map,
            activity.past,
            earlier,
            levels.black,
            levels.contrast,
        )

    def _conditions(self) -> Conditions:
        (height, width), levels = self._shape, self.background.levels
        return Conditions(
            width=width,
            height=height,
            age=self._time - self._began,
            activity=self._activity.mean,
            noise=math.sqrt(levels.noise) / levels.contrast,
            mismatch=1 - self.stabiliser.match,
            switched=self._time < self._settled,
        )

    def _compensate(self, planes: Floats, seconds: float) -> Floats:
        illumination, background, update_mask = self.illumination, self.background, self._update_mask
        if not self.stabiliser.lost or self.hidden < MOSTLY_HIDDEN:
            illumination.measure(planes, background.image, update_mask, background.levels, seconds)
        in_sight = self.stabiliser.match >= MIN_MATCH and self.hidden < HIDDEN
        recoloured = in_sight and illumination.measured.recolouring > RECOLOURED
        self.switched = recoloured or (in_sight and illumination.gain_step > SWITCH_STEP)
        if recoloured:  # every surface changes its tone, so no gain can explain it
            self._adopt_illumination(1.0)
            background.reinitialise(planes, (update_mask < Update.MARGIN) & (planes[0] > UNSEEN))
            illumination.measure(planes, background.image, update_mask, background.levels, 0.0)
        compensated = illumination.remove(planes, background.image, background.levels)
        if self.switched or (self.hidden < HIDDEN and illumination.gain_step > SWITCH_STEP):
            self._settled = self._time + SETTLING_SECONDS
        if self.switched:
            background.reinitialise_highlights(compensated, update_mask)
        return compensated

    def _learn(self, planes: Floats, compensated: Floats, scores: Floats, time: float) -> None:
        self.background.learn(
            compensated, scores, self._activity.changed, self._update_mask, min(time - self._learned, 1.0)
        )
        self.background.levels.measure_noise(compensated, self.background.image)
        self._learned = time
        if time - self._maintained >= MAINTENANCE_SECONDS:
            self._maintained = time
            self._adopt_illumination(ADOPTED_SHARE)
            self.stabiliser.landmarks.choose(self.background.image, planes, self.background.levels.contrast)

    def _adopt_illumination(self, share: float) -> None:
        self.background.adopt_illumination(self.illumination.field, share)
        self.illumination.adopted(share)
