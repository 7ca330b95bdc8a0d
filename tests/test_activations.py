import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from coldpost.activations import hermite, resolve


def assert_moments(activation, mu0, mu1, power):
    got = hermite(activation)
    assert_allclose([got.mu0, got.mu1, got.mu_star**2], [mu0, mu1, power - mu0**2 - mu1**2], rtol=1e-10)


def test_closed_forms():
    assert_moments("relu", 1 / np.sqrt(2 * np.pi), 0.5, 0.5)
    assert_moments("erf", 0.0, 2 / np.sqrt(3 * np.pi), 2 / np.pi * np.arcsin(2 / 3))
    assert_moments(np.abs, np.sqrt(2 / np.pi), 0.0, 1.0)
    assert_moments(np.exp, np.exp(0.5), np.exp(0.5), np.exp(2))
    assert_moments(lambda z: z**3, 0.0, 3.0, 15.0)
    assert hermite("relu").zeta_squared == pytest.approx(2.751938393884109, rel=1e-12)


@pytest.mark.parametrize("place", [-2.5, -0.009, -1e-3, 1e-7, 1e-3, 0.3137, 40 / 1020 + 1e-5, 4.0])
def test_a_kink_or_a_jump_may_lie_anywhere(place):
    tail, density = norm.sf(place), norm.pdf(place)
    assert_moments(lambda z: z > place, tail, density, tail)
    power = (1 + place**2) * tail - place * density
    assert_moments(lambda z: np.maximum(z - place, 0), density - place * tail, tail, power)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_units_cancel_from_zeta(scale):
    assert hermite(lambda z: scale * np.maximum(z, 0)).zeta_squared == pytest.approx(2.751938393884109, rel=1e-10)


@pytest.mark.parametrize("activation", ["tanh", "numpy:tanh", "math:tanh", math.tanh, lambda z: np.tanh(z, out=z)])
def test_every_way_to_name_a_function(activation):
    z = np.linspace(-2, 2, 6).reshape(2, 3)
    assert_allclose(resolve(activation)(z.copy()), np.tanh(z), rtol=1e-14)
    assert hermite(activation).zeta_squared == pytest.approx(hermite("tanh").zeta_squared, rel=1e-10)


@pytest.mark.parametrize(
    ("activation", "message"),
    [
        ("rleu", "Did you mean 'relu'"),
        ("math:nothing", "cannot be imported"),
        ("math:pi", "not a function"),
        (lambda z: 2 * z + 1, "linear or constant"),
        (lambda z: 0 * z, "linear or constant"),
        (lambda z: 1 / np.maximum(z + 5, 0), "must be finite"),
        (lambda z: np.exp(z**2 / 4), "grows too fast"),
        (lambda z: np.tanh(z.astype(np.float32)), "too rough"),
    ],
)
def test_a_function_outside_the_theory_is_refused(activation, message):
    with pytest.raises(ValueError, match=message):
        hermite(activation)


@pytest.mark.parametrize("function", [np.sqrt, np.log, math.sqrt, math.log])
def test_a_function_of_positive_numbers_only_is_refused_by_name(function):
    with pytest.raises(ValueError, match="activation must be finite"):
        hermite(function)
