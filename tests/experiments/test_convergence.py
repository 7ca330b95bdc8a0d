import numpy as np
import pytest

from coldpost import theory
from coldpost.experiments import convergence
from coldpost.experiments.gaussian import Grid


@pytest.mark.parametrize("psi1", [0.5, 2, 4])
def test_eigenvalues_include_the_zeros(psi1):
    sample = next(Grid(8, [psi1], [2], test_points=1).samples(0))
    expected = np.linalg.eigvalsh(sample.Z.T @ sample.Z / (8 * psi1))
    np.testing.assert_allclose(convergence.eigenvalues(sample), expected, atol=1e-12)


@pytest.mark.parametrize("psi1", [1, 4])
def test_the_gaps_equal_a_dense_recomputation_and_shrink_with_d(dense, psi1):
    grid = Grid(10, [psi1], [2], [0.1], ["linear"], trials=4, test_points=1000)
    gaps = convergence.gaps(grid, [10, 100], 0.05, 0.5)
    _, _, _, Z, y, Z_test, y_test = next(grid.samples(0))
    mean, variance = dense.predict(Z, y[:, 0], Z_test, 10 * psi1 * 2 * 0.05, 0.1, 0.5)
    limit = theory.limits(psi1, 2, 0.025 * np.array([1, 1 - 1e-5, 1 + 1e-5]), 0.1)
    dof = 2 * limit.leverage / (1 + limit.leverage)
    trace = (1 - dof / psi1) / (0.05 * np.array([1, 1 - 1e-5, 1 + 1e-5]))
    resolvent = np.linalg.inv(Z.T @ Z / Z.shape[1] + 0.05 * np.eye(Z.shape[1]))
    ratios = {
        "first trace": np.diag(resolvent).mean() / trace[0],
        "second trace": np.diag(resolvent @ resolvent).mean() / ((trace[1] - trace[2]) / 1e-6),
        "risk": np.mean((mean - y_test[:, 0]) ** 2) / (limit.excess_risk[0] + 0.1),
        "variance": variance.mean() / (0.1 * (1 + 0.5 * limit.leverage[0])),
    }
    assert (1 + gaps.loc[0, list(ratios)]).to_dict() == pytest.approx(ratios, rel=1e-7)
    size = (gaps.drop(columns=["d", "trial"]) ** 2).groupby(gaps.d).mean()
    assert (size.loc[100] < size.loc[10]).all()
