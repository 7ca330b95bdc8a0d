from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from coldpost import theory

READINGS = list(product(["likelihood", "posterior", "predictive"], ["known", "evidence", "refit"], ["finite", "wide"]))
SETTINGS = np.array(list(product([0.5, 1.5, 8.0, np.inf], [1.5, 4.0], [1e-4, 0.05, 3.0], [0.01, 1.0]))).T


@pytest.mark.parametrize(("tempering", "rule", "risk"), READINGS)
def test_tempered_limits_follow_from_the_untempered_ones(tempering, rule, risk):
    (psi1, psi2, ridge, noise), T = SETTINGS, np.array([[0.1], [1.0], [7.0]])
    model = {"linear": 2.0, "nonlinear": 0.2, "activation": "erf"}
    base = theory.limits(psi1, psi2, ridge, noise, **model)
    moved = theory.limits(psi1, psi2, ridge * T ** (tempering == "likelihood"), noise, **model)
    fitted = moved if rule == "refit" else base
    s2 = noise if rule == "known" else fitted.evidence_variance / (1 + fitted.leverage)
    variance = s2 * (T * (1 + moved.leverage) if tempering == "predictive" else 1 + T * moved.leverage)
    excess = (theory.limits(np.inf, psi2, ridge, noise, **model) if risk == "wide" else moved).excess_risk
    got = theory.tempered(*SETTINGS, temperature=T, tempering=tempering, noise_rule=rule, risk=risk, **model)
    assert_allclose(got.variance, variance, rtol=1e-12)
    assert_allclose(got.excess_risk, np.broadcast_to(excess, variance.shape), rtol=1e-12)
    assert_allclose(got.ratio, variance / (excess + noise), rtol=1e-12)


@pytest.mark.parametrize(("tempering", "rule", "risk"), [one for one in READINGS if one[1] != "known"])
def test_evidence_noise_is_continuous_at_ridge_zero(tempering, rule, risk):
    options = {"temperature": 0.3, "tempering": tempering, "noise_rule": rule, "risk": risk}
    zero, small = (theory.tempered([0.5, 1.5, 8, np.inf], 1.5, ridge, 0.1, **options) for ridge in (0.0, 1e-24))
    assert_allclose(zero.variance, small.variance, rtol=1e-8)
    assert_allclose(zero.ratio, small.ratio, rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize(("tempering", "rule", "risk"), READINGS)
def test_the_calibrating_temperature_is_the_crossing_nearest_to_one(tempering, rule, risk):
    options = {"tempering": tempering, "noise_rule": rule, "risk": risk}
    found, log_t = theory.calibrating_temperature(*SETTINGS, **options), np.linspace(-12, 12, 1201)
    miss = theory.tempered(*SETTINGS, temperature=10 ** log_t[:, None], **options).ratio - 1
    for point, T, column in zip(SETTINGS.T, found, miss.T, strict=True):
        crossings = (log_t[:-1] + 0.01)[column[:-1] * column[1:] < 0]
        if crossings.size:
            assert abs(np.log10(T)) == pytest.approx(np.abs(crossings).min(), abs=0.0101), point
        else:
            assert np.isnan(T), point
    real = np.isfinite(found)
    assert real.any()
    assert_allclose(theory.tempered(*SETTINGS[:, real], temperature=found[real], **options).ratio, 1.0, rtol=1e-10)


def test_reference_temperatures():
    options = {"tempering": "predictive", "noise_rule": "evidence"}
    finite = theory.calibrating_temperature([2, 4, 8, 16, 64], 1.5, 1e-4, 0.2, **options)
    assert_allclose(finite, [3.764, 1.447, 1.081, 0.954, 0.874], atol=5e-4, rtol=0)
    wide = theory.calibrating_temperature([2, 4, 8], 1.5, 1e-4, 0.2, risk="wide", **options)
    assert_allclose(wide, 0.85, atol=5e-3, rtol=0)


def test_reference_ratios():
    psi1 = [0.25, 0.5, 1, 2, 4, 8]
    evidence, known = (theory.tempered(psi1, 1.5, 1e-4, 0.1, noise_rule=rule).ratio for rule in ("evidence", "known"))
    assert_allclose(evidence, [0.8334, 0.6669, 0.3356, 0.2765, 0.7706, 1.0744], atol=5e-5, rtol=0)
    assert_allclose(known, [0.108, 0.129, 0.183, 19.174, 132.106, 239.254], atol=5e-4, rtol=0)


@pytest.mark.parametrize("tempering", ["likelihood", "posterior", "predictive"])
def test_an_infinite_variance_has_no_calibrating_temperature(tempering):
    assert np.isnan(theory.calibrating_temperature([1.5, 4.0], 1.5, 0.0, 0.1, tempering=tempering)).all()


@pytest.mark.parametrize("tempering", ["likelihood", "posterior", "predictive"])
def test_a_calibrated_model_stays_at_temperature_one(tempering):
    ridge = theory.optimal_ridge(np.inf, 1.5, 1.0)
    T = theory.calibrating_temperature(np.inf, 1.5, ridge, 1.0, tempering=tempering, noise_rule="evidence")
    assert abs(T - 1) < 1e-10


@pytest.mark.parametrize(
    ("name", "value"),
    [("temperature", 0.0), ("temperature", [1, 2, 3]), ("tempering", "cold"), ("noise_rule", "x"), ("risk", "x")],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        theory.tempered([1, 2], 1.5, 0.1, 0.1, **{name: value})
