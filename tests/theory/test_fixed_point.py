"""The limits, against Mei and Montanari's polynomials in 150-digit arithmetic and against simulation."""

from functools import cache
from itertools import product

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from coldpost import theory

KINK = 0.3137  # on no panel's edge


def shifted_relu(z):
    return np.maximum(z - KINK, 0.0)


EXACT = {
    "relu": lambda z: max(z, 0),
    "erf": mp.erf,
    "tanh": mp.tanh,
    shifted_relu: lambda z: max(z - KINK, 0),
    np.abs: abs,
}


@cache
def moments(activation):
    """μ₁² and μ★², integrated between the kinks."""
    f = EXACT[activation]
    with mp.workdps(18):
        mu0, mu1, power = (
            mp.quad(lambda z, g=g: g(z) * mp.npdf(z), [-12, -3, 0, KINK, 3, 12], method="gauss-legendre")
            for g in (f, lambda z: z * f(z), lambda z: f(z) ** 2)
        )
        return mu1**2, power - mu0**2 - mu1**2


@mp.workdps(150)
def polynomial_limits(psi1, psi2, ridge, noise, linear, nonlinear, activation="relu"):
    """R, S² and L. An infinite width is taken as 1e40 and a zero ridge as 1e-70, where the limits have been reached."""
    p1, p2, ridge = mp.mpf(min(psi1, 1e40)), mp.mpf(psi2), mp.mpf(max(ridge, 1e-70))
    mu1_squared, star = moments(activation)
    z = mu1_squared / star

    def g(t):
        return t + z * t / (1 + z * t)

    low, high, least, slope = mp.mpf(0), min(p1, p2), min(p1, p2), p1 * p2 * ridge / star
    for _ in range(400):
        t = (low + high) / 2
        dof = g(t)
        low, high = (t, high) if dof < least and (p1 - dof) * (p2 - dof) > slope * t else (low, t)
    x = -t
    E0 = (
        -(x**5) * z**3
        + 3 * x**4 * z**2
        + (p1 * p2 - p1 - p2 + 1) * x**3 * z**3
        - 2 * x**3 * z**2
        - 3 * x**3 * z
        + (p1 + p2 - 3 * p1 * p2 + 1) * x**2 * z**2
        + 2 * x**2 * z
        + x**2
        + 3 * p1 * p2 * x * z
        - p1 * p2
    )
    E1 = p2 * x**3 * z**2 - p2 * x**2 * z + p1 * p2 * x * z - p1 * p2
    E2 = x**5 * z**3 - 3 * x**4 * z**2 + (p1 - 1) * x**3 * z**3 + 2 * x**3 * z**2 + 3 * x**3 * z
    E2 -= (p1 + 1) * x**2 * z**2 + 2 * x**2 * z + x**2
    risk = linear * E1 / E0 + (noise + nonlinear) * E2 / E0 + nonlinear
    return np.array([risk, linear / (1 - x * z) + nonlinear + noise, dof / (p2 - dof)], dtype=float)


def computed(psi1, psi2, ridge, noise, linear=1.0, nonlinear=0.0, activation="relu"):
    limit = theory.limits(psi1, psi2, ridge, noise, linear=linear, nonlinear=nonlinear, activation=activation)
    return np.array([limit.excess_risk, limit.evidence_variance, limit.leverage])


WIDTHS = [1e-3, 0.5, 1.5 * (1 - 1e-9), np.nextafter(1.5, 0), 1.5, np.nextafter(1.5, 2), 1.5 + 1e-6, 8.0, 1e6, np.inf]


@pytest.mark.parametrize("activation", EXACT)
def test_hard_corners_agree_with_the_polynomials(activation):
    for psi1, ridge in product(WIDTHS, [0.0, 1e-12, 1e-4, 1e6]):
        point = (psi1, 1.5, ridge, 0.1, 2.0, 0.3, activation)
        exact = polynomial_limits(*point)
        if ridge == 0:  # where a limit is infinite, the stand-in for ridge 0 gives 1e30 or more
            exact[exact > 1e30] = np.inf
        assert_allclose(computed(*point), exact, rtol=1e-8, err_msg=str(point))


def decades(low, high):
    return st.floats(low, high).map(lambda power: 10.0**power)


@given(decades(-4, 8), decades(-4, 6), decades(-16, 10), st.sampled_from([0.0, 1e-6, 1.0]), st.sampled_from([0.0, 0.5]))
def test_any_point_agrees_with_the_polynomials(psi1, psi2, ridge, noise, nonlinear):
    point = (psi1, psi2, ridge, noise, 1.0, nonlinear)
    assert_allclose(computed(*point), polynomial_limits(*point), rtol=1e-8)


@pytest.mark.parametrize(
    ("psi1", "risk", "variance", "leverage"),
    [
        (0.25, 1.011584, 0.926374, 0.2000),
        (0.5, 1.062132, 0.775059, 0.4998),
        (1, 1.534111, 0.548430, 1.9912),
        (2, 1.385783, 0.410855, 283.8897),
        (4, 0.432331, 0.410198, 702.2428),
        (8, 0.281699, 0.410096, 912.2289),
    ],
)
def test_reference_values_in_the_first_papers_setting(psi1, risk, variance, leverage):
    assert (np.abs(computed(psi1, 1.5, 1e-4, 0.1) - [risk, variance, leverage]) <= [5e-7, 5e-7, 5e-5]).all()


@pytest.mark.parametrize(("rho", "ratio"), [(0.2, 0.71100), (2.751938393884109, 1.0), (5, 1.17535), (10, 1.42694)])
def test_reference_ratios_at_infinite_width(rho, ratio):
    risk, variance, _ = computed(np.inf, 1.5, 0.0, 1 / rho)
    assert variance / (risk + 1 / rho) == pytest.approx(ratio, abs=5e-6)


@pytest.mark.parametrize(("psi1", "ridge", "activation"), [(0.5, 1e-3, "relu"), (3, 1e-2, "relu"), (3, 0.05, "tanh")])
def test_a_simulation_lies_near_the_limits(dense, psi1, ridge, activation):
    """Within four standard errors, and a bias of the order of 1/d, allowed as 5/d."""
    d, n, N, noise, rng = 100, 150, int(100 * psi1), 0.1, np.random.default_rng(0)
    sigma, runs = {"relu": lambda z: np.maximum(z, 0), "tanh": np.tanh}[activation], []
    for _ in range(20):
        points = rng.standard_normal((n + 400 + N, d))
        X, X_new, W = np.split(points * np.sqrt(d) / np.linalg.norm(points, axis=1, keepdims=True), [n, n + 400])
        Z, Z_new, y = sigma(X @ W.T / 10), sigma(X_new @ W.T / 10), X[:, 0] + rng.normal(0, np.sqrt(noise), n)
        alpha = N * n / d * ridge
        mean, spread = dense.predict(Z, y, Z_new, alpha, 1.0)
        variance = dense.evidence_noise(Z, y, alpha) * spread.mean()
        runs.append([np.mean((mean - X_new[:, 0]) ** 2), variance, spread.mean() - 1])
    limit = computed(psi1, 1.5, ridge, noise, activation=activation)
    error = np.std(runs, axis=0, ddof=1) / np.sqrt(len(runs))
    assert (np.abs(np.mean(runs, axis=0) - limit) <= 4 * error + 5 / d * limit).all()


def test_nothing_to_fit_has_no_risk_even_at_the_threshold():
    assert computed(1.5, 1.5, 0.0, 0.0, linear=0.0).tolist() == [0.0, 0.0, np.inf]


def test_arguments_broadcast_across_blocks():
    psi1, ridge = np.geomspace(0.1, 100, 3001), np.array([0.0, 1e-3, 1.0])
    together = computed(psi1[:, None], 1.5, ridge, 0.1)
    assert together.shape == (3, 3001, 3)
    for i, j in [(0, 0), (2730, 1), (2730, 2), (3000, 2)]:  # the middle two lie on either side of a block's end
        assert_allclose(together[:, i, j], computed(psi1[i], 1.5, ridge[j], 0.1), rtol=1e-13)
    assert computed([], 1.5, 0.1, 0.1).shape == (3, 0)
    assert isinstance(theory.limits(1, 2, 0, 1).excess_risk, float)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *product(["psi1", "psi2", "ridge", "noise", "linear", "nonlinear"], [-1.0, np.nan, "1", None]),
        *[("psi1", 0.0), ("psi2", 0.0), ("psi2", np.inf), ("ridge", np.inf), ("activation", "rleu")],
        ("ridge", [1.0, 2.0, 3.0]),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        theory.limits(**{"psi1": [1.0, 2.0], "psi2": [1.5, 2.5], "ridge": 0.1, "noise": 0.1, name: value})
