from dataclasses import replace
from functools import partial
from statistics import NormalDist, mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from coldpost import Posterior, selectors
from coldpost.posterior import Law
from coldpost.selectors import EdgeWarning, Scan, Split

T = np.array([0.2, 0.5, 1.0, 1.5, 3.0])


def made(risk, variance, temperatures=T, y=(1.0, -1.0)):
    """A scan whose means are zero. With the default targets the error is 1, and the gap is the variance less 1."""
    shape = (len(temperatures), len(y))
    law = Law(np.zeros(shape), np.broadcast_to(np.reshape(variance, (-1, 1)), shape).astype(float))
    return Scan(temperatures, np.broadcast_to(risk, shape[:1]).astype(float), law, np.array(y), warn=False)


def test_each_selector_by_hand():
    scan = made(risk=[1.0, 1.04, 1.2, 1.3, 2.0], variance=[0.1, 0.5, 0.8, 1.05, 1.9])
    assert selectors.risk(scan) == 0.2
    assert selectors.calibration(scan) == 1.5
    assert selectors.calibration(replace(scan, surplus=1.0)) == 3.0
    assert selectors.calibration_near_risk(scan) == 0.2
    assert selectors.calibration_near_risk(scan, factor=2.5) == 0.5
    assert selectors.smoothed(scan) == 1.0
    assert [selectors.weighted(scan, gamma=gamma) for gamma in (0, 0.5, 1, 10)] == [0.2, 0.5, 1.0, 1.5]
    assert selectors.heuristic(scan) == pytest.approx(0.3**0.5)
    assert selectors.constrained(scan) == 0.5
    assert selectors.constrained(scan, gap=0.25, tolerance=0.5) == 1.0
    assert selectors.repeated([scan, made(1, [1.1, 1.5, 1.8, 2.05, 2.9])]) == 0.5


@given(st.integers(0, 2**32), st.sampled_from([0.0, 0.3]))
def test_each_selector_against_a_loop(seed, surplus):
    rng, grid, rows = np.random.default_rng(seed), [k / 10 for k in range(1, 21)], 21
    law = Law(rng.normal(0, 0.2, (20, rows)), rng.uniform(0.5, 1.5, (20, 1)) * rng.uniform(0.8, 1.2, (20, rows)))
    scan = Scan(np.array(grid), rng.uniform(1, 1.2, 20), law, rng.standard_normal(rows), surplus, warn=False)
    risk, error, gap, sigmas = dict(zip(grid, scan.risk, strict=True)), {}, {}, {}
    for t, centre, variance in zip(grid, law.mean, law.variance, strict=True):
        error[t], sigmas[t] = np.mean((scan.y - centre) ** 2), np.abs(scan.y - centre) / variance**0.5
        gap[t] = np.mean(variance) - error[t] - surplus

    def best(loss, among=grid):
        return min(among, key=lambda t: (round(loss(t), 12), abs(np.log(t))))

    def miss(t, level):
        return abs(np.mean(sigmas[t] <= NormalDist().inv_cdf((1 + level) / 2)) - level)

    t_risk, t_cal = best(risk.get), best(lambda t: abs(gap[t]))
    near = [t for t in grid if t_risk / 2 <= t <= 2 * t_risk]
    calibrated = [t for t in grid if abs(gap[t]) <= 0.1 * (error[t] + surplus)]
    accurate = [t for t in grid if risk[t] <= 1.05 * risk[t_risk]]
    acceptable = t_risk in calibrated and miss(t_risk, 0.95) <= 0.02
    expected = {
        selectors.risk: t_risk,
        selectors.calibration: t_cal,
        selectors.heuristic: pytest.approx((t_risk * t_cal) ** 0.5),
        selectors.calibration_near_risk: best(lambda t: abs(gap[t]), near),
        selectors.smoothed: best(lambda t: np.mean([gap[s] ** 2 for s in grid if abs(s - t) < 0.15])),
        selectors.by_coverage: best(lambda t: miss(t, 0.95)),
        partial(selectors.by_coverage, levels=(0.5, 0.9)): best(lambda t: mean([miss(t, 0.5), miss(t, 0.9)])),
        partial(selectors.weighted, gamma=3): best(lambda t: risk[t] + 3 * gap[t] ** 2),
        selectors.two_stage: t_risk if acceptable else best(lambda t: risk[t] + gap[t] ** 2, near),
        selectors.constrained: min({*calibrated} & {*accurate}, default=best(lambda t: abs(gap[t]), accurate)),
        selectors.residual_noise: pytest.approx(error[2.0]),
    }
    assert {selector: selector(scan) for selector in expected} == expected


@pytest.mark.parametrize("loss", [1.0, 0.0, -1.0, np.inf])
def test_a_tie_goes_to_the_allowed_temperature_nearest_to_one(loss):
    scan, losses = made(1, 1), loss * np.array([1 - 1e-15, 1, 1, 1, 1 + 1e-15])
    assert scan.best(losses) == 1.0
    assert scan.best(losses, T < 1) == 0.5


def test_a_negative_loss_can_be_least():
    assert made(1, 1).best(np.array([-1.0, -2.0, 0.0, 1.0, 2.0])) == 0.5


def test_an_infinite_variance_spoils_only_its_own_temperature():
    scan = made(risk=[1, 2, 3, 4, 5], variance=[np.inf, 3, 2, 1.1, 1])
    assert selectors.smoothed(scan) == 3.0
    assert selectors.weighted(scan, gamma=0) == 0.2


def test_a_loss_that_is_not_a_number_is_refused():
    with pytest.raises(ValueError, match="loss"):
        selectors.risk(made([1, np.nan, 1, 1, 1], 1))


@pytest.mark.parametrize(("covered", "choice"), [(92, 0.5), (93, 1.0), (97, 1.0), (98, 0.5)])
def test_two_stage_accepts_a_coverage_at_either_end_of_its_band(covered, choice):
    y = np.where(np.arange(100) < covered, 0.0, 1.0)
    scan = made([2, 1 + 1e-9, 1, 2, 2], np.mean(y**2) * np.array([1, 1, 1.05, 1, 1]), y=y)
    assert selectors.two_stage(scan) == choice


@pytest.mark.parametrize("root", [3e-6, 0.0123, 1.0, 1.0004, 777.0])
def test_the_continuous_and_the_solved_choice_find_the_root(root):
    def scanner(temperatures):
        return made(1, temperatures / root, temperatures)

    assert selectors.continuous(scanner) == pytest.approx(root, rel=1e-3)
    assert selectors.solved(scanner(T)) == pytest.approx(root, rel=1e-9)
    assert selectors.continuous(scanner, selectors.risk) == 1.0
    assert selectors.continuous(scanner, bounds=(0.1, 10)) == pytest.approx(np.clip(root, 0.1, 10), rel=1e-3)


def test_the_solved_choice_without_a_root():
    assert selectors.solved(made(1, 2 + T), least=1e-4) == 1e-4
    assert selectors.solved(made(1, 2)) == 1.0
    assert selectors.solved(made(1, np.inf)) == 1.0


@pytest.mark.parametrize("tempering", ["likelihood", "posterior", "predictive"])
@pytest.mark.parametrize("apart", [False, True])
def test_a_split_equals_dense_refits(dense, tempering, apart):
    rng, alphas = np.random.default_rng(0), np.logspace(-2, 3, 11)
    Z = rng.standard_normal((30, 8))
    y = Z[:, 0] + rng.standard_normal(30)
    fit, held = (slice(23), slice(23, 30)) if apart else (slice(19), slice(19, 23))
    split = Split(Z[:23], y[:23], folds=3, validation=(Z[held], y[held]) if apart else None, warn=False)
    error = partial(dense.cross_validate, Z[:23], y[:23], folds=3)
    assert split.best_alpha(alphas) == min(alphas, key=error)
    scan = split.scan([*T[::-1], 1.0], alpha=2.0, tempering=tempering, surplus=0.25)
    assert scan.temperatures.tolist() == T.tolist()
    for k, t in enumerate(T):
        centre, variance = dense.predict(Z[fit], y[fit], Z[held], 2.0, "evidence", t, tempering)
        assert_allclose(scan.gap[k], variance.mean() - 0.25 - np.mean((centre - y[held]) ** 2), rtol=1e-10)
        assert_allclose(scan.risk[k], error(2.0 * t if tempering == "likelihood" else 2.0), rtol=1e-10)


def test_later_changes_to_the_callers_targets_do_not_reach_a_split():
    y = np.arange(10.0)
    split = Split(np.ones((10, 1)), y)
    y[:] = 0
    assert split.scan(alpha=1.0).y.tolist() == [8, 9]


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("y must", lambda: Split(np.eye(4), np.ones(4))),
        ("y must", lambda: Split(np.eye(6), np.ones((6, 2)))),
        ("validation", lambda: Split(np.eye(6), np.ones(6), validation=(np.eye(6), np.ones(5)))),
        ("alphas", lambda: Split(np.eye(6), np.ones(6)).best_alpha([])),
        ("temperatures", lambda: Split(np.eye(6), np.ones(6)).scan([], alpha=1.0)),
        ("scans", lambda: selectors.repeated([made(1, 1), made(1, 1, 2 * T)])),
        ("levels", lambda: selectors.by_coverage(made(1, 1), levels=[])),
        ("gamma", lambda: selectors.weighted(made(1, 1), gamma=-1)),
        ("factor", lambda: selectors.calibration_near_risk(made(1, 1), factor=0.5)),
        ("coverage", lambda: selectors.two_stage(made(1, 1), coverage=-0.02)),
        ("bounds", lambda: selectors.continuous(partial(made, 1, 1), bounds=(10, 0.1))),
        ("mean alone", lambda: selectors.solved(Split(np.ones((6, 1)), np.ones(6)).scan(alpha=1.0))),
    ],
)
def test_a_bad_argument_is_named(name, call):
    with pytest.raises(ValueError, match=name):
        call()


@pytest.mark.parametrize(
    "selector",
    [
        *[selectors.risk, selectors.calibration, selectors.calibration_near_risk, selectors.smoothed],
        *[selectors.by_coverage, selectors.weighted, selectors.two_stage, selectors.constrained, selectors.heuristic],
        lambda scan: selectors.repeated([scan]),
    ],
)
def test_a_choice_at_the_edge_says_so(selector):
    scan = replace(made(risk=5 / T, variance=T / 7), warn=True)
    with pytest.warns(EdgeWarning, match="temperature, 3, is at the edge of those tried, 0.2 to 3"):
        assert selector(scan) == 3


def test_the_edges_of_bounds_and_of_penalties_say_so_too():
    split = Split(np.ones((5, 1)), [1, 3, 1, 3, 5])
    with pytest.warns(EdgeWarning, match="temperature, 5, is"):
        selectors.continuous(partial(split.scan, alpha=0, tempering="predictive"), bounds=(0.1, 5))
    with pytest.warns(EdgeWarning, match="temperature, 10, is"):
        selectors.solved(split.scan(alpha=0, tempering="predictive"), least=10)
    with pytest.warns(EdgeWarning, match="alpha, 5, is"):
        split.best_alpha([50, 5, 10])


@pytest.mark.filterwarnings("error")
def test_a_choice_inside_or_among_equals_is_quiet():
    split = Split(np.ones((5, 1)), [1, 3, 1, 3, 5])
    assert selectors.calibration(split.scan([1, 7, 20], alpha=0, tempering="predictive")) == 7
    assert selectors.risk(split.scan([1, 7, 20], alpha=0, tempering="predictive")) == 1
    assert selectors.continuous(partial(split.scan, alpha=0, tempering="predictive")) == pytest.approx(7.2, rel=1e-3)
    assert split.best_alpha([0, 100]) == 0


@pytest.mark.parametrize("targets", [2, 6])
def test_leave_one_out_gives_a_temperature_for_each_alpha_and_target(dense, targets):
    rng = np.random.default_rng(0)
    Z, Y, alphas = rng.standard_normal((6, 4)), rng.standard_normal((6, targets)), [0.5, 2.0]
    found = selectors.leave_one_out(Posterior(Z, Y), alphas)
    assert found.shape == (2, targets)
    for (j, k), temperature in np.ndenumerate(found):
        y, alpha = Y[:, k], alphas[j]
        laws = np.array([dense.predict(np.delete(Z, i, 0), np.delete(y, i), Z[[i]], alpha, 1.0) for i in range(6)])
        expected = np.mean((y - laws[:, 0, 0]) ** 2) / (dense.evidence_noise(Z, y, alpha) * laws[:, 1].mean())
        assert temperature == pytest.approx(expected)
        assert selectors.leave_one_out(Posterior(Z, y), alpha) == pytest.approx(expected)


def test_leave_one_out_refuses_a_target_of_zeros():
    with pytest.raises(ValueError, match="zero in every row"):
        selectors.leave_one_out(Posterior([[1.0], [2.0]], [[1.0, 0.0], [3.0, 0.0]]), alpha=1.0)
