from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from coldpost import theory

RELU_STAR = 1 / 4 - 1 / (2 * np.pi)  # μ★²


@pytest.mark.parametrize(("activation", "nonlinear"), [("relu", 0.0), ("tanh", 0.0), ("erf", 0.4)])
def test_no_ridge_on_a_fine_grid_beats_the_optimal_one(activation, nonlinear):
    settings = product([0.01, 0.5, 1.5, 1.5 + 1e-9, 8, 1e6, np.inf], [0.02, 1.5, 200], [0, 1e-3, 0.3, 1e3])
    psi1, psi2, noise = np.array(list(settings)).T
    model = {"activation": activation, "linear": 2.0, "nonlinear": nonlinear}
    best = theory.optimal_ridge(psi1, psi2, noise, **model)
    rivals = np.vstack([np.outer([0, *np.logspace(-10, 10, 401)], np.ones(len(best))), best * 0.999, best * 1.001])
    risk = theory.limits(psi1, psi2, best, noise, **model).excess_risk
    assert (risk <= theory.limits(psi1, psi2, rivals, noise, **model).excess_risk.min(axis=0) * (1 + 1e-13)).all()


@pytest.mark.parametrize("psi2", [0.01, 1.5, 1e3])
def test_closed_form_at_infinite_width(psi2):
    rho, critical = np.array([1e-9, 0.2, 1.0, 2.75, 2.76, 10.0]), 0.25 / RELU_STAR
    expected = np.maximum(RELU_STAR * (critical / rho - 1) / psi2, 0)
    assert_allclose(theory.optimal_ridge(np.inf, psi2, 1 / rho), expected, rtol=1e-8)


def test_reference_values_at_which_the_evidence_is_calibrated():
    noise = np.array([5.0, 1.0])
    best = theory.optimal_ridge(np.inf, 1.5, noise)
    assert_allclose(best, [0.772770, 0.106103], atol=5e-7, rtol=0)
    limit = theory.limits(np.inf, 1.5, best, noise)
    assert_allclose(limit.evidence_variance, limit.excess_risk + noise, rtol=1e-10)


@pytest.mark.parametrize(("activation", "about"), [("relu", 2.75), ("erf", 10.6), ("tanh", 13.4)])
def test_a_small_ridge_helps_exactly_below_the_critical_snr(activation, about):
    critical = theory.critical_snr(activation)
    assert critical == pytest.approx(about, abs=0.05)
    for psi2 in (0.3, 4.0):
        noise = 1 / (critical * np.array([0.999, 1.001]))
        zero, small = theory.limits(np.inf, psi2, [[0.0], [1e-7]], noise, activation=activation).excess_risk
        assert (small < zero).tolist() == [True, False]


def test_where_nothing_can_be_learnt_the_ridge_is_infinite():
    assert theory.optimal_ridge(2, 1.5, 0.1, linear=0.0) == np.inf
    assert theory.optimal_ridge(2, 1.5, 0.1, activation=np.abs) == np.inf


@pytest.mark.parametrize("scale", [1e-290, 1e-30, 1e30, 1e290])
def test_the_targets_units_do_not_matter(scale):
    assert_allclose(theory.optimal_ridge(2, 1.5, 0.1 * scale, linear=scale), theory.optimal_ridge(2, 1.5, 0.1), 1e-10)
