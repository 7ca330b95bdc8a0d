from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from coldpost import results
from coldpost.experiments import spectra


def exhaustive(dense, Z, y, n, alpha):
    """T★ over every training set of n rows."""
    errors, variances = [], []
    for train in map(list, combinations(range(len(y)), n)):
        mean, variance = dense.predict(Z[train], y[train], np.delete(Z, train, axis=0), alpha, "evidence")
        errors.append(np.mean((mean - np.delete(y, train)) ** 2))
        variances.append(variance.mean())
    return np.mean(errors) / np.mean(variances)


def test_the_measurement_tends_to_the_mean_over_all_training_sets(dense):
    rng = np.random.default_rng(0)
    Z, y = rng.standard_normal((7, 20)), rng.standard_normal(7)
    found = spectra.measure(Z, y, 3, 400, rng)
    expected = [exhaustive(dense, Z, y, 3, alpha) for alpha in spectra.ALPHAS]
    assert (np.abs(found.t_star - expected) < 3 * found.se).all()
    assert (found.se < 0.1 * found.t_star).all()


def test_the_spectrum_accounts_for_the_whole_target():
    values, power, noise = spectra.spectrum_of(np.array([[2.0, 2.0], [0.0, 0.0]]), np.array([3.0, 1.0]))
    assert_allclose([*values, *power, noise], [4, 4.5, 0.5])


def test_the_pair_term_is_exact_for_two_rows():
    """With no other rows, the mean over the four fates less the effects of single rows is all that there is."""
    kernel, y, alpha, chance = np.array([[1.0, 0.9], [0.9, 2.0]]), np.array([1.0, -2.0]), 0.1, 0.3
    blur = np.array([0.7, 1.5])

    def misfit(first, second):
        return y @ np.linalg.solve(kernel + np.diag([first, second]), y)

    fates = [(chance, alpha), (1 - chance, 1e12)]
    expected = misfit(*blur) + sum(
        p * q * (misfit(i, j) - misfit(i, blur[1]) - misfit(blur[0], j)) for p, i in fates for q, j in fates
    )
    inverse = np.linalg.inv(kernel + np.diag(blur))
    assert spectra._pairs(inverse, y, blur - alpha, chance) == pytest.approx(expected)


def test_uneven_rows_with_a_few_repeats_need_the_pairs():
    rng = np.random.default_rng(0)
    Z = rng.standard_normal((200, 150)) * rng.lognormal(0, 0.7, (200, 1)) / 12
    Z[:15] = Z[15:30]
    y = Z @ rng.standard_normal(150) + rng.standard_normal(200)
    predicted = pd.DataFrame(spectra.row_by_row(Z, y, 50))
    measured = spectra.measure(Z, y, 50, 400, rng).t_star
    assert_allclose(predicted.with_pairs, measured, rtol=0.25)  # the errors of repeated rows are overstated
    assert predicted.row_by_row.iloc[-1] > 2 * measured[-1]


def test_a_study_draws_at_most_half_of_a_half():
    table = spectra.study("diabetes", trials=2, seed=0)
    assert sorted(set(table.rows)) == [25, 50, 100]
    assert len(table) == 3 * 3 * len(spectra.ALPHAS)
    assert (table.drop(columns="features") > 0).all(axis=None)


def test_the_stored_rows_of_concrete_are_those_of_the_code():
    table, made = results.load("spectra")
    stored = table[table.table == "concrete"]
    fresh = spectra.study("concrete", trials=made["fixed"]["trials"], seed=made["fixed"]["seed"])
    columns = ["rows", "alpha", "spectrum", "row_by_row", "with_pairs", "measured", "t_nll"]
    assert_allclose(stored[columns], fresh[columns], rtol=1e-3)  # four digits are stored
