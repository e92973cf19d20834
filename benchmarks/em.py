"""`fit_gaussians` against scikit-learn's `GaussianMixture`: processor time on one thread, the best of three runs.

    python -m benchmarks.em

From the same start both make 20 iterations. From their own starts both stop at the same tolerance, and the
log-likelihoods that they reach are shown. A row gives the worst of three sample counts and both starts.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks.rows import row
from stillwatch.models import Gaussians, fit_gaussians

COMPONENTS = 4


def timed(fit: Callable[[], Any]) -> tuple[float, Any]:
    runs = []
    for _ in range(3):
        start, result = time.process_time(), fit()
        runs.append(time.process_time() - start)
    return min(runs) * 1000, result


def compare(count: int, dimensions: int) -> Iterator[float]:
    """How many times as fast it is, from each start."""
    random = np.random.default_rng(0)
    centres = random.normal(0, 4, (COMPONENTS, dimensions))
    samples = centres[random.integers(COMPONENTS, size=count)] + random.normal(size=(count, dimensions))
    start = Gaussians(np.full(COMPONENTS, 1 / COMPONENTS), centres + 0.5, np.array([np.eye(dimensions)] * COMPONENTS))
    same = {"weights_init": start.weights, "means_init": start.means, "precisions_init": start.covariances}
    contests = {
        "same start": (
            {"start": start, "tolerance": 0, "iterations": 20},
            {"tol": 0, "max_iter": 20, "init_params": "random_from_data", **same},
        ),
        "own start": ({"tolerance": 1e-3}, {"tol": 1e-3, "random_state": 0}),
    }
    for label, (our_options, their_options) in contests.items():
        our_ms, ours = timed(partial(fit_gaussians, samples, COMPONENTS, **our_options))
        their_ms, theirs = timed(partial(GaussianMixture(COMPONENTS, **their_options).fit, samples))
        print(
            f"{count:7,} x {dimensions:2}, {label:10} {our_ms:8.2f} ms  scikit-learn {their_ms:8.2f} ms "
            f"{their_ms / our_ms:5.1f}x  log-likelihood {ours.log_likelihood:.4f}, {theirs.score(samples):.4f}",
            flush=True,
        )
        yield their_ms / our_ms


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        for dimensions in 1, 2, 3, 10:
            least = min(ratio for count in (200, 10_000, 300_000) for ratio in compare(count, dimensions))
            aim = 2 if dimensions <= 3 else None
            row(f"Speed over scikit-learn, {dimensions}-dimensional samples", least, "x", at_least=aim)


if __name__ == "__main__":
    main()
