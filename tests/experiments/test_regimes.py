import numpy as np
import pytest

from coldpost import theory
from coldpost.experiments import regimes
from coldpost.experiments.gaussian import Grid

GRID = Grid(psi1=[0.5, 8.0], psi2=[2.0], noise=[0.01, 1.0])


def test_cooling_the_priors_ridge_gives_the_reference_risks():
    ridge = regimes.base_ridge("prior", 8, 2, 0.01)
    assert theory.limits(8, 2, [ridge, ridge / 10], 0.01).excess_risk == pytest.approx([0.210, 0.161], abs=5e-4)
    assert regimes.base_ridge("prior", 8, 2, 0.01, prior_scale=4) == pytest.approx(0.01)


def test_the_best_temperatures_equal_a_plain_search():
    T = np.logspace(-2, 2, 401)
    for row in regimes.best_temperatures(GRID, "prior").itertuples():
        limit = theory.limits(row.psi1, row.psi2, T * row.noise * row.psi1 / row.psi2, row.noise)
        error, variance = limit.excess_risk + row.noise, row.noise * (1 + T * limit.leverage)
        losses = [error, abs(variance - error - row.noise), abs(variance - error), variance]
        assert [row.t_risk, row.t_cal, row.t_cal_once, row.t_variance] == T[np.argmin(losses, axis=1)].tolist()
        shares = np.array([variance[200], error.min(), error[(T > 0.0999) & (T < 1.001)].min()]) / error[200]
        assert [row.ratio, 1 - row.gain, 1 - row.cold_gain] == pytest.approx(shares, rel=1e-12)


def test_a_tuned_ridge_leaves_nothing_to_gain_unless_it_is_at_the_edge():
    table = regimes.best_temperatures(GRID, "tuned")
    inside = table.ridge > 1e-5
    assert inside.tolist() == [True, True, False, True]
    assert table.t_risk.tolist() == [1, 1, 0.01, 1]
    assert (table.gain[inside] == 0).all()


def test_a_tempering_that_leaves_the_mean_alone_keeps_temperature_one():
    assert (regimes.best_temperatures(GRID, "prior", tempering="posterior").t_risk == 1).all()


def test_a_peak_must_be_near_the_threshold_and_stand_out():
    widths = np.array([0.5, 1, 2, 4, 8])
    assert regimes.peak(widths, np.array([2, 1, 3, 1, 1]), 1.5) == (2, 3)
    for values in ([2, 1, 1.005, 1, 1], [2, 1, 1, 3, 1], [5, 4, 3, 2, 1]):
        assert np.isnan(regimes.peak(widths, np.array(values), 1.5)).all()
