import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import cumulative_trapezoid

from coldpost import theory
from coldpost.activations import hermite, resolve

REGIMES = [(0.5, 2, "relu"), (2, 2, "relu"), (4, 1.5, "relu"), (0.8, 0.4, "tanh"), (2, 3, "erf"), (1, 2, np.abs)]


def simulated(psi1, psi2, activation, d=200):
    rng, N = np.random.default_rng(0), round(psi1 * d)
    X, W = (rng.standard_normal((count, d)) for count in (round(psi2 * d), N))
    X, W = (points / np.linalg.norm(points, axis=1, keepdims=True) for points in (X, W))
    values = np.linalg.svd(resolve(activation)(np.sqrt(d) * X @ W.T), compute_uv=False) ** 2 / N
    return np.sort(np.pad(values, (0, N - len(values))))


@pytest.mark.parametrize(("psi1", "psi2", "activation"), REGIMES)
def test_the_density_has_the_right_mass_and_mean_and_fits_simulated_eigenvalues(psi1, psi2, activation):
    x, moments = np.geomspace(1e-10, 100, 4000), hermite(activation)
    density = theory.spectral_density(x, psi1, psi2, activation=activation)
    below = max(1 - psi2 / psi1, 0) + cumulative_trapezoid(density * x, np.log(x), initial=0)
    assert below[-1] == pytest.approx(1, abs=1e-3)
    mean = psi2 / psi1 * (moments.mu1**2 + moments.mu_star**2)
    assert np.trapezoid(density * x**2, np.log(x)) == pytest.approx(mean, rel=1e-3)
    e = simulated(psi1, psi2, activation)
    assert np.abs(np.searchsorted(e, x) / len(e) - below).max() < 5 / min(len(e), 200)  # a few eigenvalues, or O(1/d)
    z = mean * np.array([-0.5 + 0.1j, 0.5 + 0.5j, 2 + 1j, -100 + 1j])
    expected = np.mean(1 / (e[:, None] - z), axis=0)
    assert_allclose(theory.stieltjes(z, psi1, psi2, activation=activation), expected, rtol=0.05)


@pytest.mark.parametrize(("psi1", "psi2"), [(0.5, 2), (2, 2), (6, 2), (1e3, 0.1), (0.01, 50)])
def test_an_even_activation_gives_the_marchenko_pastur_law(psi1, psi2):
    scale = 1 - 2 / np.pi
    low, high = (scale * (1 + sign * np.sqrt(psi2 / psi1)) ** 2 for sign in (-1, 1))
    x = low + (high - low) * np.linspace(0.001, 0.999, 50)
    expected = np.sqrt((high - x) * (x - low)) / (2 * np.pi * scale * x)
    assert_allclose(theory.spectral_density(x, psi1, psi2, activation=np.abs), expected, rtol=1e-5)


@pytest.mark.parametrize(("psi1", "psi2"), [(0.5, 2), (2, 2), (6, 2), (1e4, 1e-2), (1e-2, 1e4)])
def test_beside_the_negative_axis_it_is_the_real_fixed_point(psi1, psi2):
    """The fit's degrees of freedom g give both the leverage and the trace. 1 − g/ψ₁ is taken without subtracting."""
    ridge, moments = np.logspace(-14, 4, 10), hermite("relu")
    limit = theory.limits(psi1, psi2, ridge, 0.0)
    t = (1 / limit.evidence_variance - 1) / moments.zeta_squared
    a = ridge * t / moments.mu_star**2 * (1 + limit.leverage)
    assert_allclose(theory.stieltjes(psi2 * ridge * (-1 + 1e-9j), psi1, psi2).real, a / (psi2 * ridge), rtol=1e-7)


@pytest.mark.parametrize(("psi1", "psi2"), [(4, 1), (1, 4)])
def test_the_zero_eigenvalues_do_not_leak_into_the_gap(psi1, psi2):
    assert theory.spectral_density(np.logspace(-14, -3, 12), psi1, psi2).max() < 1e-9


@pytest.mark.parametrize("z", [1.0, 1 - 1j, complex(np.nan, 1), complex(np.inf, 1)])
def test_a_point_that_is_not_above_the_axis_is_refused(z):
    with pytest.raises(ValueError, match="of z"):
        theory.stieltjes(z, 1, 2)


@pytest.mark.parametrize("function", [theory.stieltjes, theory.spectral_density])
@pytest.mark.parametrize("sizes", [([1, 2], 2), (1, [1, 2])])
def test_several_sizes_are_refused(function, sizes):
    with pytest.raises(ValueError, match="psi1 and psi2 must be one number each"):
        function(1j if function is theory.stieltjes else 1.0, *sizes)
