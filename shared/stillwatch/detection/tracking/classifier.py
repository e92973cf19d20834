"""The track classifier: a small monotonic perceptron from a track's features to the log odds that it is an object.

`benchmarks/fit_classifier.py` fits its weights. Everything here also runs as plain Python.
"""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from stillwatch.detection.buffers import Floats
from stillwatch.detection.tracking.features import FEATURES
from stillwatch.simd.jit import inlined

THRESHOLD = 3.0  # the log odds at which a track is confirmed, at the default sensitivity
THRESHOLD_RANGE = 6.0  # by how much that falls from sensitivity 0 to sensitivity 1


class Weights(NamedTuple):
    typical: Floats
    """The features of a typical object. Inputs are taken relative to these."""
    inputs: Floats
    """A row for each hidden unit, and a column for each feature."""
    biases: Floats
    outputs: Floats
    offset: float


@cache
def fitted_weights() -> Weights:
    fitted = json.loads(files(__package__).joinpath("weights.json").read_text())
    typical, inputs = ([fitted[part][feature.name] for feature in FEATURES] for part in ("typical", "inputs"))
    arrays = typical, np.transpose(inputs), fitted["biases"], fitted["outputs"]
    typical_array, input_array, biases, outputs = (np.ascontiguousarray(array, np.float32) for array in arrays)
    return Weights(typical_array, input_array, biases, outputs, float(fitted["offset"]))


@inlined
def threshold_for(sensitivity: float) -> float:
    return THRESHOLD + THRESHOLD_RANGE * (0.5 - sensitivity)


@inlined
def log_odds(features: Floats, weights: Weights) -> float:
    odds = weights.offset
    for unit in range(len(weights.biases)):
        activation = weights.biases[unit]
        for n in range(len(features)):
            activation += weights.inputs[unit, n] * (features[n] - weights.typical[n])
        odds += weights.outputs[unit] * max(activation, np.float32(0))
    return float(odds)
