import numpy as np
from stillwatch.detection import evidence as ev
from stillwatch.detection.background import Background
from stillwatch.detection.blobs import Blobs
from stillwatch.detection.evidence import Evidence
from stillwatch.detection.light import Light
from stillwatch.detection.planes import Reducer
from stillwatch.detection.shake import Steadier
from stillwatch.detection.tracks import Tracker
from stillwatch.events import Sighting
from stillwatch.result import Result
from stillwatch.rules import EventMaker
from stillwatch.settings.detector import DetectorSettings

NOISE = 4.0
ADOPT = 0.1
WARM = 1.9
RESTART = 0.3


class Detector:
    def __init__(self, settings=None):
        self.settings = settings or DetectorSettings()
        self.maker = EventMaker(self.settings.rules)
        self.reducer = None

    def process(self, frame):
        t = frame.time
        if self.reducer is None:
            self.reducer = Reducer(*frame.luma.shape)
            s = self.shape = self.reducer.shape
            self.steadier, self.light, self.bg, self.ev, self.blobs, self.tracker = (
                Steadier(s),
                Light(s),
                Background(self.settings.model, s),
                Evidence(s),
                Blobs(s),
                Tracker(s),
            )
            self.stack, self.t0, self.learned, self.tended, self.noise = [], t, -1, t, NOISE
        planes = self.reducer.reduce(frame)
        bg = self.bg
        if self.stack is not None:
            if t - self.learned > 0.09:
                self.stack.append(planes.copy())
                self.learned = t
            if t - self.t0 >= WARM:
                bg.start(np.stack(self.stack), t - self.t0)
                self.stack = None
                self.steadier.choose_landmarks(bg.backdrop)
            return Result(t, np.zeros(self.shape, np.uint8), False, (), (), (), 0.0, (), None)
        planes = self.steadier.steady(planes)
        self.light.measure(planes, bg.backdrop, self.tracker.claims)
        relit = self.relit = self.light.remove(planes, bg.backdrop, self.noise)
        self.typical = self.ev.weigh(relit, bg.backdrop, bg.state, bg.unrest, ev.THRESHOLD)
        runs, blobs = self.blobs.find(self.ev.smooth, relit, bg.backdrop, bg.unrest)
        mask = self.tracker.follow(runs, blobs, t, self.settings.settle_time)
        down, right = self.steadier.shift
        if down or right:
            mask = np.roll(mask, (round(down), round(right)), (0, 1))
        if t - self.learned > 0.19:
            bg.learn(relit, self.ev.smooth, self.tracker.claims, t - self.learned)
            self.learned = t
            if t - self.tended > 0.95:
                bg.adopt_light(self.light.field, ADOPT)
                self.tended = t
                self.steadier.choose_landmarks(bg.backdrop)
        h, w = self.shape
        ms = round(t * 1000)
        S = [
            Sighting(ms, k[-4], k[0][1] / w, k[0][2] / h, k[0][3] / w, k[0][4] / h, k[0][0] / h / w, bool(k[-2]))
            for k in self.tracker.tracks[: self.tracker.count].tolist()
            if k[-1] >= 0
        ]
        events = self.maker.step(ms, S)
        return Result(
            t,
            mask,
            self.maker.motion,
            events,
            self.maker.boxes,
            self.maker.zones,
            0.0,
            (),
            None,
            self.maker.peaks_at(ms),
        )

    def finish(self):
        return self.maker.finish()

    def configure(self, settings):
        self.settings = settings
        return self.maker.change(settings.rules)

    def relearn(self):
        self.reducer = None


def prepare(settings):
    from stillwatch.frame import Frame

    detector = Detector(settings)
    picture = np.random.default_rng(0).integers(0, 255, (180, 160), np.uint8)
    for n in range(16):
        detector.process(Frame.from_yuv420(np.roll(picture, n > 12), n / 5))
