"""`fit_gaussians`."""

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from stillwatch.errors import ImageError, SettingsError
from stillwatch.models import Gaussians, fit_gaussians


def clouds(dimensions, apart=3.0):
    """Three skewed clouds of 500, 300 and 200 samples, `apart` along every axis."""
    random = np.random.default_rng(dimensions)
    skews = np.eye(dimensions) + random.normal(0, 0.3, (3, dimensions, dimensions))
    return np.concatenate(
        [random.normal(size=(count, dimensions)) @ skews[k] + k * apart for k, count in enumerate([500, 300, 200])]
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("dimensions", [1, 2, 3, 10])
def test_agrees_with_scikit_learn_from_the_same_start(dimensions):
    samples = clouds(dimensions)
    start = Gaussians(np.full(3, 1 / 3), samples[[0, 600, 900]], np.array([np.eye(dimensions)] * 3))
    ours = fit_gaussians(samples, 3, start=start, tolerance=0, iterations=25)
    same = {"weights_init": start.weights, "means_init": start.means, "precisions_init": start.covariances}
    theirs = GaussianMixture(3, tol=0, max_iter=25, **same).fit(samples)
    np.testing.assert_allclose(ours.weights, theirs.weights_, atol=1e-7)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-7)
    np.testing.assert_allclose(ours.covariances, theirs.covariances_, atol=1e-7)
    np.testing.assert_allclose(ours.responsibilities, theirs.predict_proba(samples), atol=1e-6)
    assert ours.log_likelihood == pytest.approx(theirs.score(samples))
    assert not ours.converged


@pytest.mark.parametrize("seed", range(5))
def test_finds_separate_clouds_from_its_own_start(seed):
    fit = fit_gaussians(clouds(2, apart=10), 3, seed=seed)
    order = np.argsort(fit.means[:, 0])
    assert fit.converged
    np.testing.assert_allclose(fit.weights[order], [0.5, 0.3, 0.2], atol=0.005)
    np.testing.assert_allclose(fit.means[order], [[0, 0], [10, 10], [20, 20]], atol=0.3)


@pytest.mark.parametrize("dimensions", [1, 3])
def test_the_log_likelihood_never_falls(dimensions):
    gains = np.diff(fit_gaussians(clouds(dimensions, apart=1.5), 4, tolerance=1e-7).log_likelihoods)
    assert len(gains) > 10
    assert gains.min() > -1e-9


def test_one_component_is_the_mean_and_the_covariance():
    samples = clouds(3)
    fit = fit_gaussians(samples.tolist(), 1)
    np.testing.assert_allclose(fit.means[0], samples.mean(axis=0))
    np.testing.assert_allclose(fit.covariances[0], np.cov(samples.T, bias=True), atol=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("samples", "weights"),
    [
        (np.full((50, 2), 7, np.uint8), [0, 0, 1]),
        ([5.0], [0, 0, 1]),
        ([[0, 0], [1, 1]], [0, 0.5, 0.5]),
        ([1] * 30 + [2] * 10, [0, 0.25, 0.75]),
        ([1e12, 1e12, 1e12, 1e12 + 1], [0, 0.25, 0.75]),
    ],
    ids=["constant", "one-sample", "two-samples", "duplicates", "far-from-zero"],
)
def test_spare_components_get_no_weight(samples, weights):
    fit = fit_gaussians(samples, 3)
    np.testing.assert_allclose(np.sort(fit.weights), weights)
    np.testing.assert_allclose(fit.responsibilities.sum(axis=1), 1)
    assert fit.converged
    assert all(np.isfinite(part).all() for part in (fit.means, fit.covariances, fit.log_likelihoods))


@pytest.mark.parametrize("scale", [1, 1e9])
def test_samples_on_a_line_can_be_fitted_at_any_scale(scale):
    fit = fit_gaussians(clouds(1, apart=20) * [scale, 2 * scale], 3)
    np.testing.assert_allclose(np.sort(fit.weights), [0.2, 0.3, 0.5], atol=0.005)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([1, np.nan], "NaN"),
        ([1, np.inf], "infinity"),
        ([], "at least one"),
        (np.zeros((2, 2, 2)), r"\(samples, dimensions\)"),
        ([[1, 2], [3]], "equal length"),
        (["a", "b"], "real numbers"),
        ([1j, 2], "real numbers"),
    ],
)
def test_wrong_samples_are_refused(samples, message):
    with pytest.raises(ImageError, match=message):
        fit_gaussians(samples, 2)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"components": 0}, "components is 0"),
        ({"iterations": 1.5}, "iterations is 1.5"),
        ({"tolerance": -1}, "tolerance is -1"),
        ({"added_variance": 0}, "added_variance is 0"),
        ({"start": Gaussians([1], [[0, 0]], [[[1]]])}, "does not fit"),
        ({"start": Gaussians([1], [[0]], [[[-1]]])}, "positive definite"),
    ],
)
def test_wrong_parameters_are_named(parameters, message):
    with pytest.raises(SettingsError, match=message):
        fit_gaussians([1, 2, 3], **{"components": 1} | parameters)
