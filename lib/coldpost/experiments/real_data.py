"""MB §7.4: tempered random features on a table of real data, as printed and with its calibration repaired."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from coldpost import metrics, selectors
from coldpost.activations import Activation, resolve
from coldpost.checks import Array, positive, whole
from coldpost.features import random_features, stream
from coldpost.posterior import Posterior

RIDGES = np.logspace(-6, 2, 25)  # the candidates for alpha; the features are scaled so that ZZᵀ has entries near 1


def split(rows: int, rng: np.random.Generator) -> list[Any]:
    """Random training, validation and test rows, in the proportions 60/20/20."""
    return np.split(rng.permutation(rows), [round(0.6 * rows), round(0.8 * rows)])


def standardise(values: Array, train: Any) -> Array:
    """Each column with mean 0 and variance 1 on the training rows. A constant column becomes zero."""
    varies = np.ptp(values[train], axis=0) > 0
    return (values - values[train].mean(axis=0)) * varies / np.where(varies, values[train].std(axis=0), 1.0)


def benchmark(
    X: Array, y: Array, *, psi1: float = 10.0, activation: Activation = "relu", trials: int = 20, seed: int = 0
) -> pd.DataFrame:
    """One row for each trial and method: its choices, and its test scores in units of the target's deviation.

    A trial draws a split and psi1 · d Gaussian directions, tunes the ridge at T = 1, and holds both fixed.
    """
    N = max(round(float(positive("psi1", psi1)) * X.shape[1]), 1)
    rows = []
    for trial in range(whole("trials", trials)):
        parts = split(len(y), stream(seed, trial, "split"))
        directions = stream(seed, trial, "directions").standard_normal((N, X.shape[1]))
        Z = random_features(standardise(X, parts[0]), directions, resolve(activation)) / np.sqrt(N)
        target = standardise(y, parts[0])
        rows += [{"trial": trial, **row} for row in _methods(*((Z[part], target[part]) for part in parts))]
    return pd.DataFrame(rows)


def _methods(
    train: tuple[Array, Array], validation: tuple[Array, Array], test: tuple[Array, Array]
) -> Iterator[dict[str, Any]]:
    posterior, (Z_held, y_held), (Z_test, y_test) = Posterior(*train), validation, test
    alpha = selectors.cross_validated_ridge(posterior, RIDGES)
    noise = selectors.residual_noise(posterior, Z_held, y_held, alpha)
    printed: dict[str, Any] = {"alpha": alpha, "noise": noise}
    repaired: dict[str, Any] = {"alpha": alpha, "noise": "evidence", "tempering": "predictive"}
    held, new = posterior.at(Z_held), posterior.at(Z_test)

    def calibrated(model: dict[str, Any], surplus: float = 0.0) -> float:
        scan = held.predict(temperature=selectors.TEMPERATURES, **model)
        return selectors.calibration_temperature(scan, y_held, surplus=surplus)

    choices = {
        "T = 1": (printed, 1.0),
        "T_risk": (printed, selectors.risk_temperature(posterior, alpha)),
        "T_cal": (printed, calibrated(printed, surplus=noise)),
        "T_cal, noise counted once": (printed, calibrated(printed)),
        "T_cal, evidence and predictive": (repaired, calibrated(repaired)),
    }
    for method, (model, temperature) in choices.items():
        law = new.predict(temperature=temperature, **model)
        yield {
            "method": method,
            "alpha": alpha,
            "temperature": temperature,
            "mse": metrics.mse(law, y_test),
            "nlpd": metrics.nlpd(law, y_test),
            "coverage": metrics.coverage(law, y_test),
            "width": metrics.width(law),
            "ratio": law.variance.mean() / metrics.mse(law, y_test),
        }
