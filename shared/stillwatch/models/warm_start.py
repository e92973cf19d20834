"""Initialises a model from a stack of frames, by k-means and then EM, so that moving objects leave no ghost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillwatch.models.kernels import fit_kernel, learn_kernel
from stillwatch.models.kinds import Rule, kind_of
from stillwatch.models.zivkovic import Zivkovic
from stillwatch.simd.layout import LANES, WEIGHT, State, empty_state

_MIN_SLOTS = 3  # A smaller model keeps the best of three, so that passing objects get components of their own.
_BAND = 64 * LANES  # The pixels fitted at a time: the stack is never held whole as floats.


def fit_state(stack: NDArray[Any], rule: Rule, components: int) -> State:
    """Fit a state to a stack shaped `(frames, channels, pixels)`, of any type and strides."""
    _, channels, pixels = stack.shape
    slots = max(components, _MIN_SLOTS)
    state = empty_state(pixels, components, channels, rule.initial_variance)
    scratch = empty_state(2 * LANES, slots, channels, 0.0)
    fit = fit_kernel(kind_of(rule), slots, channels)
    for first in range(0, pixels, _BAND):
        band = np.require(stack[:, :, first : first + _BAND], np.float32, ["C", "A"])
        fitted = _cluster(band, rule, slots)
        fit(fitted, band, scratch, rule.least_variance, rule.most_variance)
        state[first // LANES :][: len(fitted)] = fitted[:, :components]
    weights = state[:, :, WEIGHT]
    np.divide(weights, weights.sum(axis=1, keepdims=True), out=weights, where=weights > 0)
    return state


def _cluster(band: NDArray[np.float32], rule: Rule, slots: int) -> State:
    """Sequential k-means, which opens a cluster only for a sample that is far from the others.

    Plain k-means would cut a still background into as many pieces as there are slots. This is Zivkovic's update,
    unpruned, at a rate of 1/n.
    """
    _, channels, pixels = band.shape
    variances = rule.initial_variance, rule.least_variance, rule.most_variance
    clustering = Zivkovic(
        *variances, ownership_threshold=9.0, background_threshold=9.0, foreground_share=0.0, prune=0.0
    )
    state = empty_state(pixels, slots, channels, rule.initial_variance)
    learn = learn_kernel(kind_of(clustering), slots, channels)
    for count, planes in enumerate(band, 1):
        learn(state, planes[:, None], np.full((1, pixels), 1 / count, np.float32), tuple(clustering))
    return state
