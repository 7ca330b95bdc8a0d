"""Each fast route against a slow, obvious one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate

from coldpost import Posterior
from coldpost.regressor import evidence, member
from coldpost.regressor.families import Boxes, Hinges, Waves
from coldpost.regressor.law import PredictiveLaw, Ranks
from coldpost.regressor.plan import Plan, without_copies

UNIFORM = Ranks(np.arange(1, 1000) / 1000, 999)


@given(st.floats(0.3, 3), st.floats(4, 50), st.sampled_from([0.05, 0.5, 0.95]))
def test_the_law_agrees_with_its_own_density(skew, freedom, level):
    y = 3 + 2 * np.sinh(np.linspace(-12, 12, 20_001))
    ones = np.ones(len(y))
    law = PredictiveLaw(3 * ones, 2 * ones, skew * ones, freedom, UNIFORM)
    density = np.exp(law.log_density(y))
    moments = [integrate.trapezoid(density * (y - 3) ** k, y) for k in range(3)]
    assert_allclose(moments, [1, 0, law.std[0] ** 2], rtol=1e-4, atol=1e-4)
    one = PredictiveLaw(3 * ones[:2], 2 * ones[:2], skew * ones[:2], freedom, UNIFORM)
    ends = one.interval(level)[0]
    below = np.interp(ends, y, integrate.cumulative_trapezoid(density, y, initial=0))
    assert_allclose([below, one.cdf(ends)], [[(1 - level) / 2, (1 + level) / 2]] * 2, atol=1e-4)
    assert_allclose(one.tails(ends), 1 - level, atol=1e-6)


@given(st.integers(19, 300), st.sampled_from([0.5, 0.8, 0.9, 0.95]))
def test_a_new_rank_is_covered_at_least_as_often_as_asked(rows, level):
    tail = Ranks(np.arange(1.0, rows + 1), rows).tail(level)
    chance = np.mean(np.arange(rows + 1) + 0.5 > tail)  # a new row falls in each gap equally often
    assert level - 1e-9 <= chance < level + 1 / (rows + 1)


def test_the_evidence_and_its_gradients():
    rng = np.random.default_rng(0)
    phases, y, step = rng.standard_normal((30, 8)), rng.standard_normal(30), rng.standard_normal((30, 8))

    def slow(phases, log_alpha):
        C = np.eye(30) + np.cos(phases) @ np.cos(phases).T / (8 * np.exp(log_alpha))
        return 15 * np.log(y @ np.linalg.solve(C, y)) + np.linalg.slogdet(C)[1] / 2

    value, slope, by_alpha = evidence.loss(phases, y, -1.0)
    along = (slow(phases + 1e-6 * step, -1) - slow(phases - 1e-6 * step, -1)) / 2e-6
    across = (slow(phases, -1 + 1e-6) - slow(phases, -1 - 1e-6)) / 2e-6
    assert_allclose([value, np.sum(slope * step), by_alpha], [slow(phases, -1), along, across], rtol=1e-4)


@pytest.mark.parametrize("features", [10, 150])
@pytest.mark.parametrize("scheme", ["rows", "groups", "time", "both"])
@pytest.mark.parametrize("kind", [Waves, Hinges, Boxes])
def test_a_member_equals_explicit_refits(monkeypatch, kind, scheme, features):
    monkeypatch.setattr("coldpost.regressor.plan.MOST_HELD", 12)
    monkeypatch.setattr(member, "BLOCK", 17)
    rng = np.random.default_rng(0)
    X, groups, time = rng.standard_normal((120, 3)).astype(np.float32), np.arange(120) % 12, rng.permutation(120)
    y = np.sin(X[:, 0]) + 0.3 * rng.standard_normal(120)
    family = kind.draw(*[X] * (kind is not Waves), np.ones(3), features, rng)
    plan = Plan.of(
        120, groups if scheme in ("groups", "both") else None, time if scheme in ("time", "both") else None, rng
    )
    fit, Z = member.fit(family, X, y, plan, least=1e-6), family(X).astype(float)
    for k, row in enumerate(plan.held):
        parts = {part: fitted for fitted, part in plan.folds}
        seen = np.isin(plan.parts, parts[plan.parts[row]]) if parts else np.arange(120) != row
        assert scheme not in ("groups", "both") or groups[row] not in groups[seen]
        assert scheme not in ("time", "both") or time[seen].max() < time[row]
        gain = np.linalg.solve(Z[seen].T @ Z[seen] + fit.alpha * np.eye(features), Z[row])
        assert_allclose(
            [fit.held_mean[k], fit.held_leverage[k]], [gain @ Z[seen].T @ y[seen], gain @ Z[row]], rtol=1e-5
        )
    whole = Posterior(Z, y).predict(family(X[:5] + 1), alpha=fit.alpha)
    assert_allclose(
        [fit.mean(X[:5] + 1), fit.noise * (1 + fit.leverage(X[:5] + 1))], [whole.mean, whole.variance], rtol=1e-5
    )


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3)), min_size=1, max_size=40), st.integers(2, 12))
def test_repeating_a_table_leaves_the_same_rows(rows, times):
    def kept(rows):
        x, y = np.array(rows).T
        return sorted(rows[k] for k in without_copies(pd.DataFrame({"x": x}), y))

    assert kept(rows * times) == kept(rows)
    assert set(kept(rows)) == set(rows)
