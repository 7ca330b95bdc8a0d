import numpy as np
import pytest
from numpy.testing import assert_allclose

from coldpost.features import sphere
from coldpost.teachers import TEACHERS, named_teacher, polynomial_teacher, powers


def measured_powers(X, y):
    """The power of the best linear fit, and of what it leaves."""
    weights, squares = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y)[:2]
    return weights[:-1] @ weights[:-1], squares[0] / len(X)


@pytest.mark.parametrize(("d", "nonlinear"), [(3, 0.5), (10, 2.0), (10, 0.0)])
def test_the_polynomial_teacher_has_the_stated_powers(d, nonlinear):
    rng = np.random.default_rng(0)
    X = sphere(100_000, d, rng)
    y = polynomial_teacher(d, rng, nonlinear=nonlinear)(X)
    assert_allclose(measured_powers(X, y), [1, nonlinear], rtol=0.04, atol=1e-20)  # four standard errors or more


@pytest.mark.parametrize("name", TEACHERS)
def test_a_named_teacher_has_its_expected_powers(name):
    """Within four standard errors, and 0.03 for the O(1/d) spread of the hidden units' lengths and the fit's bias."""
    d, rng = 25, np.random.default_rng(0)
    X = rng.standard_normal((3000, d))
    runs = [measured_powers(X, named_teacher(name, d, rng)(X)) for _ in range(30)]
    assert (np.abs(np.mean(runs, axis=0) - powers(name, d)) < 4 * np.std(runs, axis=0) / np.sqrt(30) + 0.03).all()


def test_the_wave_by_hand():
    assert_allclose(named_teacher("sine", 2, None)(np.array([[0, 9], [0.75, 9], [0.125, 9]])), [0.5, -1.5, 0.5**0.5])
    linear, nonlinear = powers("sine", 100)
    assert linear == pytest.approx((2 * np.pi * np.exp(-2 * np.pi**2)) ** 2, rel=1e-4, abs=0)
    assert nonlinear == pytest.approx(0.625, rel=1e-12)


def test_a_saturated_tanh_unit_is_a_sign():
    assert_allclose(powers("tanh", 10**12), [2 / np.pi, 1 - 2 / np.pi], rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("teacher", lambda rng: named_teacher("sin", 5, rng)),
        ("hidden", lambda rng: named_teacher("tanh", 5, rng, hidden=0)),
        ("nonlinear", lambda rng: polynomial_teacher(5, rng, nonlinear=-1.0)),
    ],
)
def test_a_bad_argument_is_named(name, make):
    with pytest.raises(ValueError, match=name):
        make(np.random.default_rng(0))
