"""Every background model on the same frames: their masks in a grid, and the time that each takes."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from PIL import Image, ImageDraw

from stillwatch.detection.detector import Detector, prepare
from stillwatch.imaging.encoding import to_image
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pixels import Pixels
from stillwatch.models import Mixture
from stillwatch.settings.detector import DetectorSettings

_COLUMNS, _ROWS = 3, 2
_CAPTION, _GAP = 18, 2  # pixels
_BATCH = 30  # frames that a model takes in a row, so that it is not timed on caches that the others have emptied


@dataclass
class _TimedModel:
    name: str
    find_mask: Callable[[Pixels, float], Pixels]
    seconds: float = 0.0
    foreground: float = 0.0

    def run(self, batch: list[tuple[Pixels, float]]) -> list[Pixels]:
        start = time.thread_time()
        masks = [self.find_mask(rgb, seconds) for rgb, seconds in batch]
        self.seconds += time.thread_time() - start
        self.foreground += sum(float(np.count_nonzero(mask) / mask.size) for mask in masks)
        return masks


class Comparison:
    """The models run bare, at their defaults. The whole detector is shown beside them, for what its stages add."""

    def __init__(self, longest_side: int) -> None:
        self.frames = 0
        self._longest_side = longest_side
        self._size: tuple[int, int] | None = None
        prepare(DetectorSettings())
        for model in _models():  # so that loading kernels is not timed
            model.find_mask(np.zeros((64, 64, 3), np.uint8), 0.0)
        self._models = _models()

    def grids(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        small = ((self._downscale(frame), frame.time) for frame in frames)
        while batch := list(islice(small, _BATCH)):
            self.frames += len(batch)
            masks = {model.name: model.run(batch) for model in self._models}
            for index, (rgb, seconds) in enumerate(batch):
                grid = _grid({"video": rgb} | {name: each[index] for name, each in masks.items()})
                yield Frame.from_rgb(np.asarray(grid), seconds)

    def speeds(self) -> list[dict[str, str]]:
        return [
            {
                "Model": model.name,
                "ms a frame": f"{1000 * model.seconds / self.frames:.3f}",
                "Frames a second": f"{self.frames / model.seconds:,.0f}" if model.seconds else "",
                "Foreground": f"{model.foreground / self.frames:.1%}",
            }
            for model in self._models
        ]

    def _downscale(self, frame: Frame) -> Pixels:
        picture = to_image(frame, self._longest_side).convert("RGB")
        self._size = self._size or picture.size  # the models cannot follow a change of size
        return np.array(picture.resize(self._size))


def _models() -> list[_TimedModel]:
    def bare(mixture: Mixture) -> Callable[[Pixels, float], Pixels]:
        return lambda rgb, _: mixture.apply(rgb)

    detector = Detector()
    return [
        _TimedModel("zivkovic", bare(Mixture.zivkovic())),
        _TimedModel("whole detector", lambda rgb, seconds: detector.process(Frame.from_rgb(rgb, seconds)).mask),
        _TimedModel("stauffer-grimson", bare(Mixture.stauffer_grimson("best-match"))),
        _TimedModel("stauffer-grimson-per-channel", bare(Mixture.stauffer_grimson("per-channel"))),
        _TimedModel("single-gaussian", bare(Mixture.single_gaussian())),
    ]


def _grid(tiles: dict[str, Pixels]) -> Image.Image:
    height, width = tiles["video"].shape[:2]
    cell_width, cell_height = width + _GAP, height + _CAPTION
    grid = Image.new("RGB", (_COLUMNS * cell_width, _ROWS * cell_height), (56, 60, 66))
    pen = ImageDraw.Draw(grid)
    for index, (name, tile) in enumerate(tiles.items()):
        left, top = index % _COLUMNS * cell_width + _GAP // 2, index // _COLUMNS * cell_height
        pen.text((left + 4, top + 3), name, "white")
        grid.paste(Image.fromarray(tile).resize((width, height), Image.Resampling.NEAREST), (left, top + _CAPTION))
    return grid
