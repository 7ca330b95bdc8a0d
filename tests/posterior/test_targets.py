import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.linear_model import BayesianRidge

from coldpost import Posterior


def problem(n, N, seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    Z = rng.standard_normal((n, N)) / np.arange(1, N + 1)
    return Z, Z @ rng.standard_normal(N) + noise * rng.standard_normal(n)


@pytest.mark.parametrize("N", [1, 11, 12, 13, 40])
@pytest.mark.parametrize("noise", [0.3, "evidence"])
def test_the_evidence_is_the_density_of_y(dense, N, noise):
    Z, y = problem(12, N)
    alphas = [1e-3, 1.0, 1e4]
    for alpha, found in zip(alphas, Posterior(Z, y).log_evidence(alphas, noise), strict=True):
        s2 = dense.evidence_noise(Z, y, alpha) if noise == "evidence" else noise
        assert_allclose(found, multivariate_normal.logpdf(y, cov=s2 * (np.eye(12) + Z @ Z.T / alpha)), rtol=1e-9)


def test_the_noise_of_many_rows_is_right_without_holding_all_their_residuals(dense):
    rng = np.random.default_rng(0)
    Z, Y, alphas = rng.standard_normal((10_001, 3)), rng.standard_normal((10_001, 4)), np.logspace(-1, 6, 30)
    posterior = Posterior(Z, Y)
    tracemalloc.start()
    found = posterior.evidence_noise(alphas.reshape(5, 6)).reshape(30, 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    expected = [np.mean(Y * (Y - Z @ dense.weights(Z, Y, alpha)), axis=0) for alpha in alphas]
    assert_allclose(found, expected, rtol=1e-12)
    assert peak < Y.nbytes * len(alphas) / 2


def test_the_evidence_at_no_ridge_is_its_limit():
    wide, tall = Posterior(*problem(5, 9)), Posterior(*problem(9, 5))
    assert_allclose(wide.log_evidence(0), wide.log_evidence(1e-14), rtol=1e-9)
    assert wide.log_evidence(0, noise=1) == tall.log_evidence(0) == tall.log_evidence(0, noise=1) == -np.inf
    exact = Posterior(*problem(9, 5, noise=0))
    assert exact.log_evidence(0) == np.inf
    assert exact.evidence_alpha() == 0


def test_features_of_zero_leave_only_noise():
    posterior = Posterior(np.zeros((2, 3)), [1, -1])
    assert_allclose(posterior.log_evidence([0, posterior.evidence_alpha()]), -np.log(2 * np.pi) - 1)


@given(st.integers(1, 15), st.integers(1, 15), st.integers(0, 2**32), st.integers(-7, 2))
def test_no_penalty_has_more_evidence_than_the_best(n, N, seed, power):
    posterior = Posterior(*problem(n, N, seed, noise=10.0**power))
    others = posterior.log_evidence(np.logspace(-20, 6, 300))
    assert posterior.log_evidence(posterior.evidence_alpha()) >= others.max() - 1e-6


def test_the_best_penalty_is_that_of_mackays_iteration():
    Z, y = problem(200, 10)
    peer = BayesianRidge(fit_intercept=False, tol=1e-13, alpha_1=0, alpha_2=0, lambda_1=0, lambda_2=0).fit(Z, y)
    assert_allclose(Posterior(Z, y).evidence_alpha(), peer.lambda_ / peer.alpha_, rtol=1e-8)


def test_a_peak_below_the_gram_matrixs_rounding_is_found():
    Z, y = problem(100, 4, noise=0.01)
    posterior = Posterior(np.column_stack([Z, 1e8 * problem(100, 1, seed=1)[0]]), y)
    assert_allclose(posterior.weights(posterior.evidence_alpha())[:4], Posterior(Z, y).weights(0), atol=0.01)


@pytest.mark.parametrize("exact", [True, False])
def test_dead_and_repeated_features_do_not_move_the_best_penalty(exact):
    Z, y = problem(60, 8)
    padded = np.column_stack([Z, Z, np.zeros(60)]) / np.sqrt(2)
    assert_allclose(Posterior(padded, y, exact=exact).evidence_alpha(), Posterior(Z, y).evidence_alpha(), rtol=1e-6)


@pytest.mark.parametrize("N", [4, 30])
def test_each_target_has_its_own_evidence(N):
    Z, y = problem(20, N)
    Y = np.column_stack([y, problem(20, N, noise=0.1)[1], np.zeros(20)])
    together = Posterior(Z, Y)
    for k, noise in enumerate([1, 2, 3]):
        alone = Posterior(Z, Y[:, k])
        assert_allclose(together.evidence_alpha()[k], alone.evidence_alpha())
        assert_allclose(together.log_evidence([1, 2], [1, 2, 3])[:, k], alone.log_evidence([1, 2], noise))


@pytest.mark.parametrize("noise", [0, -1, "refit", [1, 2], None])
def test_a_bad_noise_is_named(noise):
    with pytest.raises(ValueError, match="noise"):
        Posterior(np.eye(2), [1, 2]).log_evidence(noise=noise)
