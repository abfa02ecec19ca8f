"""GLLiM against a dense, literal version of its equations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal as normal

from headpose_ros.errors import InputError
from headpose_ros.estimators.gllim import em
from headpose_ros.estimators.gllim.refine import gradients, narrowed, refine

EXACT = {"shrinkage": 0, "response_blur": 0}
noises = pytest.mark.parametrize("noise", em.NOISES)
seeds = given(st.integers(0, 10_000))


def curved(seed, count=300, dimension=9):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (count, 2))
    y = np.sin(x @ random.normal(0, 1.5, (2, dimension)) + random.normal(0, 1, dimension))
    return x, y + random.normal(0, 0.1, y.shape) + 3


def literal_maximise(x, y, r, noise):
    """(π, c, Γ, A, b, Σ) of each component."""
    parts = []
    for weights in r.T:
        design = np.column_stack([x, np.ones(len(x))])
        root = np.sqrt(weights)[:, None]
        solution = np.linalg.lstsq(design * root, y * root, rcond=None)[0]
        residuals = (y - design @ solution) * root
        sigma = residuals.T @ residuals / weights.sum()
        if noise == "diagonal":
            sigma = np.diag(np.diag(sigma))
        elif noise == "isotropic":
            sigma = np.eye(len(sigma)) * np.trace(sigma) / len(sigma)
        prior = (np.average(x, 0, weights), np.cov(x.T, aweights=weights, bias=True))
        parts.append([weights.mean(), *prior, solution[:-1].T, solution[-1], sigma])
    if noise == "shared":
        pooled = sum(part[0] * part[5] for part in parts)
        parts = [[*part[:5], pooled] for part in parts]
    return parts


def literal_log_joint(x, y, parts):
    return np.column_stack(
        [
            np.log(pi) + normal(c, gamma).logpdf(x) + normal(b, sigma).logpdf(y - x @ a.T)
            for pi, c, gamma, a, b, sigma in parts
        ]
    )


def literal_posterior(y, parts):
    logs, means, covariances = [], [], []
    for pi, c, gamma, a, b, sigma in parts:
        logs.append(np.log(pi) + normal(a @ c + b, sigma + a @ gamma @ a.T).logpdf(y))
        back = a.T @ np.linalg.inv(sigma)
        covariances.append(np.linalg.inv(np.linalg.inv(gamma) + back @ a))
        means.append(covariances[-1] @ (back @ y + np.linalg.inv(gamma) @ c - back @ b))
    weights = softmax(logs)
    mean = weights @ means
    moments = [s + np.outer(m, m) for m, s in zip(means, covariances, strict=True)]
    return mean, np.tensordot(weights, moments, 1) - np.outer(mean, mean)


@noises
@settings(max_examples=5)
@seeds
def test_em_and_both_predictions_follow_the_equations(noise, seed):
    x, y = curved(seed)
    start = em.initial_responsibilities(x, 3, seed)
    first = literal_maximise(x, y, start, noise)
    logs = literal_log_joint(x, y, first)
    parts = literal_maximise(x, y, softmax(logs, axis=1), noise)

    model = em.fit(x, y, 3, noise, iterations=2, start=start, **EXACT)
    assert model.objective == pytest.approx([logsumexp(logs, axis=1).mean()], abs=1e-4)
    gates = softmax([np.log(p[0]) + normal(p[1], p[2]).logpdf(x[0]) for p in parts])
    expected = gates @ [p[3] @ x[0] + p[4] for p in parts]
    np.testing.assert_allclose(model.forward(x[:1])[0], expected, atol=1e-5)
    for dtype, tolerance in ((np.float64, 1e-5), (np.float32, 3e-3)):
        means, covariances = model.invert(dtype).predict(y[:5].astype(dtype))
        for row, mean, covariance in zip(y[:5], means, covariances, strict=True):
            literal_mean, literal_covariance = literal_posterior(row, parts)
            np.testing.assert_allclose(mean, literal_mean, atol=tolerance)
            np.testing.assert_allclose(covariance, literal_covariance, atol=tolerance)


@noises
@pytest.mark.parametrize("blur", [EXACT, {}])
@settings(max_examples=5)
@seeds
def test_the_likelihood_never_falls(noise, blur, seed):
    model = em.fit(*curved(seed), 4, noise, iterations=15, tolerance=-np.inf, seed=seed, **blur)
    assert len(model.objective) == 14
    assert np.diff(model.objective).min() > -1e-7


@noises
def test_more_features_than_samples_and_a_constant_response(noise):
    x, y = curved(1, 120, 200)
    x = np.column_stack([x, np.zeros(len(x))])
    mapping = em.fit(x[:80], y[:80].astype(np.float16), 4, noise).invert()
    assert np.abs(mapping.mean(y[80:].astype(np.float32)) - x[80:]).mean() < 0.08


def test_tempering_flattens_the_weights_alone():
    x, y = curved(2)
    mapping = em.fit(x, y, 4, "diagonal").invert(np.float64)
    (weights, means), (flat, same_means) = mapping.mixture(y), mapping.tempered(3).mixture(y)
    np.testing.assert_allclose(flat, softmax(np.log(weights) / 3, axis=1), atol=1e-6)
    np.testing.assert_allclose(same_means, means)


def test_bad_problems_are_refused():
    x, y = curved(0, 10)
    with pytest.raises(InputError, match="fewer components"):
        em.fit(x, y, 11)
    with pytest.raises(InputError, match="NaN"):
        em.fit(x * np.nan, y, 2)


def narrow_problem():
    x, y = curved(3, 2000, 30)
    y = (y - y.mean(0)).astype(np.float32)
    mapping = narrowed(em.fit(x, y, 4).invert(), y, 8)
    return x, y, mapping, lambda rows, mean, *_: mean - x[rows]


def test_gradients_are_those_of_the_loss():
    x, y, mapping, loss = narrow_problem()
    y, rows = y.astype(float), np.arange(len(x))
    slopes = gradients(mapping, y, rows, loss)
    for name, slope in zip(("projection", "weights", "bias"), slopes, strict=True):
        way = np.random.default_rng(0).normal(0, 1e-6, slope.shape)
        moved = [replace(mapping, **{name: getattr(mapping, name) + s * way}) for s in (1, -1)]
        ahead, behind = (np.square(m.mean(y) - x).sum(1).mean() / 2 for m in moved)
        assert (ahead - behind) / 2 == pytest.approx(np.vdot(slope, way), rel=1e-3)


def test_refinement_lowers_the_error():
    x, y, mapping, loss = narrow_problem()
    refined = refine(mapping, y, loss, epochs=60, batch=100)
    before, after = (np.abs(m.mean(y) - x).mean() for m in (mapping, refined))
    assert after < 0.8 * before
