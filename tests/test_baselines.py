import numpy as np
import pytest
from numpy.testing import assert_allclose

from coldpost import baselines


@pytest.mark.parametrize("N", [4, 16, 40])
def test_the_bootstrap_equals_fits_to_repeated_rows(dense, N):
    rng = np.random.default_rng(0)
    Z, y, Z_new = rng.standard_normal((20, N)), rng.standard_normal(20), rng.standard_normal((6, N))
    expected = [
        Z_new @ dense.weights(Z[rows], y[rows], 0.3) for rows in np.random.default_rng(1).integers(20, size=(4, 20))
    ]
    assert_allclose(baselines.bootstrap(Z, y, Z_new, 0.3, np.random.default_rng(1), fits=4), expected, atol=1e-11)


def test_each_member_of_the_ensemble_tunes_its_own_ridge(dense):
    rng, alphas = np.random.default_rng(0), np.logspace(-3, 3, 7)
    Z, Z_new = rng.standard_normal((20, 4)), rng.standard_normal((6, 4))
    y, members = Z[:, 0] + rng.standard_normal(20), [(scale * Z, scale * Z_new) for scale in (0.1, 1, 10)]
    best = [min(alphas, key=lambda alpha, Z=Z: dense.cross_validate(Z, y, alpha)) for Z, _ in members]
    assert len(set(best)) == 3
    expected = [new @ dense.weights(old, y, alpha) for (old, new), alpha in zip(members, best, strict=True)]
    assert_allclose(baselines.ensemble(iter(members), y, alphas), expected, atol=1e-11)


def test_summaries_by_hand():
    predictions = np.array([[0.0, 5], [2, 5], [4, 5]])
    law = baselines.dispersion(predictions, 0.5)
    assert_allclose([law.mean, law.variance], [[2, 5], [4.5, 0.5]])
    assert_allclose(baselines.quantile_interval(predictions, level=0.5), [[1, 5], [3, 5]])


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("predictions", lambda: baselines.dispersion(np.ones((1, 3)))),
        ("noise", lambda: baselines.dispersion(np.ones((2, 3)), -1.0)),
        ("level", lambda: baselines.quantile_interval(np.eye(3), level=-0.5)),
        ("level", lambda: baselines.quantile_interval(np.eye(3), level=95)),
        ("fits", lambda: baselines.bootstrap(np.eye(3), np.ones(3), np.eye(3), 1.0, None, fits=0)),
        ("y has 2", lambda: baselines.bootstrap(np.eye(3), np.ones(2), np.eye(3), 1.0, np.random.default_rng(0))),
        ("y must", lambda: baselines.bootstrap(np.eye(3), np.ones((3, 1)), np.eye(3), 1.0, np.random.default_rng(0))),
        ("y must", lambda: baselines.ensemble([(np.eye(6), np.eye(6))], np.ones((6, 2)), np.array([1.0, 2.0]))),
    ],
)
def test_a_bad_argument_is_named(name, call):
    with pytest.raises(ValueError, match=name):
        call()
