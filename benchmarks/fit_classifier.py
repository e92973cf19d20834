"""Fit the track classifier's weights, and score them on clips left out of the fit.

    python -m benchmarks.fit_classifier TRUTH.json [--masks FOLDER] [--same A,B ...] [--folds 4] [--write]

TRUTH.json is as `benchmarks.events` reads it. FOLDER has subfolders with input.mkv and truth.mkv, labelled frame by
frame as on changedetection.net. Examples are drawn from these and from the simulated camera, and the detector is run
over them. Since what it learns as background depends on the weights that it has, fit again after a large change.
"""

import argparse
from importlib.resources import files
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from benchmarks.training import perceptron, sources
from benchmarks.training.examples import examples
from benchmarks.training.observations import Recorder
from stillwatch import Detector
from stillwatch.detection.tracking.classifier import THRESHOLD


def observe(example):
    recorder, labels = Recorder(), {}
    detector = Detector(observer=recorder)
    for frame, label in example.frames:
        mask = detector.process(frame).mask
        labels[frame.time] = cv2.resize(label, mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return recorder.observations(example.source, example.name, labels, example.visits)


def outcomes(example, weights):
    """Whether each visit would be caught, and whether there would be a false track."""
    odds = perceptron.log_odds(example.features, weights)

    def passes(bag):
        return np.sort(odds[bag])[-perceptron.BEST_ROWS :].mean() >= THRESHOLD

    return [passes(bag) for bag in example.visits], any(map(passes, example.false_tracks))


def report(title, results):
    visits, false = zip(*results, strict=True)
    caught = np.mean(list(chain(*visits)))
    print(f"{title}: {caught:.1%} of visits caught, and a false track in {np.mean(false):.1%} of examples")


def cross_validate(observed, folds, same):
    """Each source is scored by weights fitted without it, and without any that shows the same view."""
    group = {name: names[0] for names in same for name in names}
    groups = [group.get(example.source, example.source) for example in observed]
    places = np.unique(groups, return_inverse=True)[1] % folds
    for fold in range(folds):
        weights = perceptron.fit([example for example, place in zip(observed, places, strict=True) if place != fold])
        yield from (
            outcomes(example, weights) for example, place in zip(observed, places, strict=True) if place == fold
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--masks", type=Path)
    parser.add_argument("--same", nargs="*", default=[], type=lambda names: names.split(","), help="clips of one view")
    parser.add_argument("--folds", type=int, default=4)
    parser.add_argument("--write", action="store_true", help="replace the detector's weights")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    masked = sources.clips_with_masks(arguments.masks) if arguments.masks else ()
    clips = chain(sources.simulated_clips(), sources.clips_with_visits(arguments.truth), masked)
    observed = [observe(example) for clip in clips for example in examples(clip)]
    report("Left out of the fit", cross_validate(observed, arguments.folds, arguments.same))
    weights = perceptron.fit(observed)
    report("In the fit", [outcomes(example, weights) for example in observed])
    if arguments.write:
        Path(str(files("stillwatch.detection.tracking")), "weights.json").write_text(perceptron.as_json(weights))


if __name__ == "__main__":
    main()
