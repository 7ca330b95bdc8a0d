import numpy as np
import pytest

from coldpost import metrics
from coldpost.posterior import Law


def test_a_scan_is_scored_row_by_row(dense):
    rng = np.random.default_rng(0)
    law, y = Law(rng.standard_normal((3, 50)), rng.exponential(size=(3, 50))), rng.standard_normal(50)
    scores = metrics.scores(law, y)
    for k in range(3):
        expected = dense.scores(law.mean[k], law.variance[k], y)
        assert {name: values[k] for name, values in scores.items()} == pytest.approx(expected, rel=1e-12)


def test_another_level_by_hand():
    law, one_sigma = Law(np.zeros(4), np.full(4, 4.0)), 0.6826894921370859
    assert metrics.coverage(law, np.array([-2.01, -1.99, 1.99, 0.0]), level=one_sigma) == 0.75
    assert metrics.width(law, level=one_sigma) == pytest.approx(4)


@pytest.mark.parametrize(
    ("variance", "y", "coverage", "nlpd"),
    [
        (np.inf, [5, 0], 1.0, np.inf),
        (0.0, [0, 0], 1.0, -np.inf),
        (0.0, [1, 1], 0.0, np.inf),
        (0.0, [0, 1], 0.5, np.inf),
    ],
)
def test_degenerate_laws_have_their_limiting_scores(variance, y, coverage, nlpd):
    scores = metrics.scores(Law(np.zeros(2), np.full(2, variance)), np.array(y))
    assert (scores["coverage"], scores["nlpd"]) == (coverage, nlpd)


@pytest.mark.parametrize("score", [metrics.mse, metrics.coverage, metrics.nlpd])
@pytest.mark.parametrize("shape", [(4, 1), (1,), (3,)])
def test_targets_that_do_not_match_the_rows_are_refused(score, shape):
    with pytest.raises(ValueError, match=r"^y must"):
        score(Law(np.zeros(4), np.ones(4)), np.zeros(shape))


@pytest.mark.parametrize("level", [0, 1, 95, np.nan])
def test_a_bad_level_is_named(level):
    with pytest.raises(ValueError, match="level"):
        metrics.width(Law(np.zeros(1), np.ones(1)), level=level)
