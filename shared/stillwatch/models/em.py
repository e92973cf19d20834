"""Fit a mixture of Gaussians with full covariances to samples, by expectation-maximisation.

A. Dempster, N. Laird and D. Rubin, "Maximum likelihood from incomplete data via the EM algorithm", 1977.

Inside, samples are columns: `(dimensions, samples)`. NumPy's inner loops then run along the samples, and not along
two or three dimensions or components, which is where a row-wise fit spends its time.
"""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stillwatch.errors import ImageError, SettingsError

Array = NDArray[np.float64]

MAX_VALUE = 1e100  # Small enough that sums of squares do not overflow.
_K_MEANS_ROUNDS = 30
_JITTER = 1e-10  # Relative to a covariance's diagonal. Keeps it invertible for collinear samples, at any scale.


@dataclass(frozen=True, eq=False)
class Gaussians:
    weights: Array  # (components,)
    means: Array  # (components, dimensions)
    covariances: Array  # (components, dimensions, dimensions)


@dataclass(frozen=True, eq=False)
class GaussianFit(Gaussians):
    responsibilities: Array  # (samples, components); each row sums to one
    log_likelihoods: Array  # The mean for a sample: at the start, and after each iteration
    converged: bool

    @property
    def log_likelihood(self) -> float:
        return float(self.log_likelihoods[-1])


def fit_gaussians(
    samples: ArrayLike,
    components: int,
    *,
    start: Gaussians | None = None,
    tolerance: float = 1e-4,
    iterations: int = 200,
    added_variance: float = 1e-6,
    seed: int = 0,
) -> GaussianFit:
    """Fit `components` Gaussians to samples shaped `(samples, dimensions)` or `(samples,)`.

    It begins at `start`, or else at a k-means clustering drawn with `seed`, and stops once the log-likelihood gains
    less than `tolerance`. `added_variance` goes on every covariance's diagonal, so that none collapses to a point.
    If there are fewer distinct samples than components, the spare ones get weight 0.
    """
    columns = _as_columns(samples)
    _check_parameters(components, iterations, tolerance, added_variance)
    if start is None:
        gaussians = _maximise(columns, _k_means(columns, components, seed), added_variance)
    else:
        gaussians = _checked_start(start, components, len(columns))
    responsibilities, likelihood = _expect(columns, gaussians)
    likelihoods, converged = [likelihood], False
    while not converged and len(likelihoods) <= iterations:
        gaussians = _maximise(columns, responsibilities, added_variance)
        responsibilities, likelihood = _expect(columns, gaussians)
        converged = abs(likelihood - likelihoods[-1]) < tolerance
        likelihoods.append(likelihood)
    return GaussianFit(
        gaussians.weights, gaussians.means, gaussians.covariances, responsibilities.T, np.array(likelihoods), converged
    )


def _expect(columns: Array, gaussians: Gaussians) -> tuple[Array, float]:
    """The E step: the responsibilities, `(components, samples)`, and the mean log-likelihood."""
    cholesky = np.linalg.cholesky(gaussians.covariances)
    with np.errstate(divide="ignore"):
        log_peaks = np.log(gaussians.weights) - np.log(np.diagonal(cholesky, axis1=1, axis2=2)).sum(axis=1)
    logs = np.empty((len(cholesky), columns.shape[1]))
    for log, mean, whitening in zip(logs, gaussians.means, np.linalg.inv(cholesky), strict=True):
        whitened = np.dot(whitening, columns - mean[:, None])
        np.einsum("ds,ds->s", whitened, whitened, out=log)
    logs *= -0.5
    logs += log_peaks[:, None]
    greatest = logs.max(axis=0)
    logs -= greatest
    responsibilities = np.exp(logs, out=logs)
    totals = responsibilities.sum(axis=0)
    responsibilities /= totals
    return responsibilities, float(np.mean(np.log(totals) + greatest)) - len(columns) * math.log(2 * math.pi) / 2


def _maximise(columns: Array, responsibilities: Array, added_variance: float) -> Gaussians:
    """The M step: the weighted mean and covariance of the samples, for each component."""
    support = responsibilities.sum(axis=1)
    divisors = np.where(support > 0, support, 1.0)
    means = responsibilities @ columns.T / divisors[:, None]
    covariances = np.empty((len(responsibilities), len(columns), len(columns)))
    for covariance, share, mean in zip(covariances, responsibilities, means, strict=True):
        offsets = columns - mean[:, None]
        np.dot(offsets * share, offsets.T, out=covariance)
    covariances /= divisors[:, None, None]
    covariances += np.eye(len(columns)) * (added_variance + _JITTER * covariances)
    return Gaussians(support / support.sum(), means, covariances)


def _k_means(columns: Array, components: int, seed: int) -> Array:
    """Lloyd's algorithm. Returns responsibilities of 0 or 1."""
    centres = _k_means_plus_plus(columns, components, np.random.default_rng(seed))
    responsibilities = np.zeros((components, columns.shape[1]))
    settled = 1e-4 * columns.var(axis=1).mean()
    for _ in range(_K_MEANS_ROUNDS):
        distances = np.array([_squared_distances(columns, centre) for centre in centres])
        least, taken = distances.min(axis=0), np.zeros(columns.shape[1], bool)
        for share, distance in zip(responsibilities, distances, strict=False):
            nearest = distance == least
            share[:] = nearest & ~taken
            taken |= nearest
        members = responsibilities[: len(centres)]
        counts = members.sum(axis=1, keepdims=True)
        before, centres = centres, np.divide(members @ columns.T, counts, out=centres.copy(), where=counts > 0)
        if np.sum((centres - before) ** 2) <= settled:
            break
    return responsibilities


def _k_means_plus_plus(columns: Array, components: int, random: np.random.Generator) -> Array:
    """Greedy k-means++: each centre is the best of a few samples drawn far from those before it."""
    centres = [columns[:, random.integers(columns.shape[1])]]
    distances = _squared_distances(columns, centres[0])
    while len(centres) < components and distances.any():
        cumulative = np.cumsum(distances)
        drawn = np.searchsorted(cumulative, (1 - random.random(2 + int(math.log(components)))) * cumulative[-1])
        outcomes = [np.minimum(distances, _squared_distances(columns, columns[:, index])) for index in drawn]
        best = int(np.argmin([outcome.sum() for outcome in outcomes]))
        centres.append(columns[:, drawn[best]])
        distances = outcomes[best]
    return np.array(centres)


def _squared_distances(columns: Array, point: Array) -> Array:
    offsets = columns - point[:, None]
    return np.asarray(np.einsum("ds,ds->s", offsets, offsets))


def _as_columns(samples: ArrayLike) -> Array:
    try:
        rows = np.asarray(samples).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise ImageError("The samples are not a table of real numbers: give rows of equal length.") from None
    if rows.ndim not in (1, 2) or not rows.size:
        raise ImageError(f"The samples have shape {rows.shape}: give (samples, dimensions), with at least one of each.")
    if not np.abs(rows).max() <= MAX_VALUE:
        raise ImageError(f"The samples hold NaN, infinity or values beyond {MAX_VALUE:g}: leave those rows out.")
    return np.ascontiguousarray(rows.reshape(len(rows), -1).T)


def _check_parameters(components: object, iterations: object, tolerance: float, added_variance: float) -> None:
    for name, count in ("components", components), ("iterations", iterations):
        if not isinstance(count, Integral) or int(count) < 1:
            raise SettingsError(f"{name} is {count!r}: give a whole number, 1 or more.")
    if not tolerance >= 0:
        raise SettingsError(f"tolerance is {tolerance!r}: give a number, 0 or more.")
    if not 0 < added_variance < math.inf:
        raise SettingsError(f"added_variance is {added_variance!r}: give a small number above 0.")


def _checked_start(start: Gaussians, components: int, dimensions: int) -> Gaussians:
    parts = [np.asarray(part, np.float64) for part in (start.weights, start.means, start.covariances)]
    shapes = [(components,), (components, dimensions), (components, dimensions, dimensions)]
    if [part.shape for part in parts] != shapes or not all(np.isfinite(part).all() for part in parts):
        raise SettingsError(f"The start does not fit: give finite weights, means and covariances of shapes {shapes}.")
    weights, means, covariances = parts
    if weights.min() < 0 or not weights.any() or np.linalg.eigvalsh(covariances).min() <= 0:
        raise SettingsError("The start is no mixture: give positive weights and positive definite covariances.")
    return Gaussians(weights / weights.sum(), means, covariances)
