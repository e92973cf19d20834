"""How well the detector's masks match labelled footage, at the default settings.

    python -m benchmarks.accuracy [FOLDER] [--rate 30] [--config FILE]

With no FOLDER it scores the simulated drive, which is far easier than real footage. FOLDER is one video in the
changedetection.net layout, or holds any number of them at any depth:

    input/in000001.jpg ...        the frames
    groundtruth/gt000001.png ...  255 moving; 0 still; 50 shadow, which counts as still; 85 and 170 not scored
    temporalROI.txt               the first and last frame to score (optional)
    ROI.bmp                       white where to score (optional)

Masks are enlarged to the labels' size, not the other way round. As on changedetection.net, pixels are counted over a
whole video, videos are averaged within their category (the folder above), and categories are averaged in turn.
"""

import argparse
import re
import sys
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import mean

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.rows import row
from stillwatch import DetectorSettings, StillwatchError, scan
from stillwatch.settings.loading import load_settings
from stillwatch.simulation import Scene
from stillwatch.video import open_video
from stillwatch.video.stills import is_picture, pictures_in

MOVING, SHADOW = 255, 50


@dataclass
class Counts:
    hits: int = 0
    false_alarms: int = 0
    misses: int = 0

    def add(self, found: NDArray[np.bool_], labels: NDArray[np.uint8], region: NDArray[np.bool_] | bool = True) -> None:
        moving, still = region & (labels == MOVING), region & (labels <= SHADOW)
        self.hits += np.count_nonzero(found & moving)
        self.false_alarms += np.count_nonzero(found & still)
        self.misses += np.count_nonzero(~found & moving)

    @property
    def scores(self) -> tuple[float, float, float]:
        """Recall, precision and F-measure."""
        recall = self.hits / max(1, self.hits + self.misses)
        precision = self.hits / max(1, self.hits + self.false_alarms)
        return recall, precision, 2 * self.hits / max(1, 2 * self.hits + self.false_alarms + self.misses)


def score_video(folder: Path, rate: float, settings: DetectorSettings | None = None) -> Counts:
    labelled = {_number(path): path for path in pictures_in(folder / "groundtruth")}
    if (span := folder / "temporalROI.txt").exists():
        first, last = map(int, span.read_text().split())
        labelled = {number: path for number, path in labelled.items() if first <= number <= last}
    numbers = [_number(path) for path in pictures_in(folder / "input")]
    if labelled.keys().isdisjoint(numbers):
        raise StillwatchError(f"no frame of {folder} has a label to score; check the numbers in the file names")
    regions = sorted(filter(is_picture, folder.glob("ROI.*")))  # ROI.bmp before ROI.jpg, which is only an illustration
    region = Image.open(regions[0]).convert("L") if regions else None
    counts = Counts()
    with open_video(folder / "input", rate=rate) as video:
        for result in scan(video, settings):
            if path := labelled.get(numbers[round(result.time * rate)]):
                labels = Image.open(path).convert("L")
                found = _white(Image.fromarray(result.mask), labels.size)
                counts.add(found, np.asarray(labels), _white(region, labels.size) if region else True)
    if video.damage:
        raise StillwatchError(video.damage)
    return counts


def score_simulation(rate: float, settings: DetectorSettings) -> Counts:
    scene, counts = Scene(), Counts()
    for result in scan(scene.frames(scene.period, rate), settings):
        counts.add(_white(Image.fromarray(result.mask), (scene.width, scene.height)), scene.mask(result.time))
    return counts


def _number(path: Path) -> int:
    return int(re.findall(r"\d+", path.stem)[-1])


def _white(picture: Image.Image, size: tuple[int, int]) -> NDArray[np.bool_]:
    return np.asarray(picture.resize(size, Image.Resampling.NEAREST)) > 127


def report(root: Path, rate: float, settings: DetectorSettings | None = None) -> None:
    def line(name: object, rows: list[tuple[float, ...]]) -> tuple[float, ...]:
        means = tuple(mean(column) for column in zip(*rows, strict=True))
        print(f"{name!s:40}" + "".join(f"{value:11.3f}" for value in means), flush=True)
        return means

    found = (path.parent for path in root.glob("**/groundtruth") if (path.parent / "input").is_dir())
    if not (videos := sorted(found, key=lambda video: (video.parent, video))):
        raise StillwatchError(f"{root} holds no folder with input/ and groundtruth/ in it")
    print(f"{'':40}{'recall':>11}{'precision':>11}{'F-measure':>11}")
    categories = []
    for category, members in groupby(videos, lambda video: video.parent):
        rows = [line(f"  {video.name}", [score_video(video, rate, settings).scores]) for video in members]
        categories.append(line(category.name, rows))
    row(f"F-measure of the masks on {root.name}", line("overall", categories)[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER")
    parser.add_argument("--rate", type=float, default=30.0, help="frames a second, which the layout does not record")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a settings file, instead of the defaults")
    options = parser.parse_args()
    try:
        settings = load_settings(options.config).detector
        if options.folder:
            report(options.folder.resolve(), options.rate, settings)
        else:
            row("F-measure of the masks on the simulated drive", score_simulation(options.rate, settings).scores[-1])
    except StillwatchError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
