"""The data-driven choices of MB §6, for a posterior with one target."""

import numpy as np

from coldpost.checks import Array
from coldpost.metrics import mse
from coldpost.posterior import Law, Posterior

TEMPERATURES = np.arange(1, 21) / 10  # MB's grid


def cross_validated_ridge(posterior: Posterior, alphas: Array, *, folds: int = 5) -> float:
    """The alpha with the least cross-validated error at temperature 1."""
    return float(alphas[np.argmin(posterior.cross_validate(alphas, folds=folds))])


def risk_temperature(
    posterior: Posterior, alpha: float, temperatures: Array = TEMPERATURES, *, folds: int = 5
) -> float:
    """T_risk, MB (37): the temperature whose ridge T·alpha has the least cross-validated error."""
    return float(temperatures[np.argmin(posterior.cross_validate(alpha * temperatures, folds=folds))])


def calibration_temperature(scan: Law, y: Array, temperatures: Array = TEMPERATURES, *, surplus: float = 0.0) -> float:
    """T_cal: the temperature at which the mean variance comes nearest to the validation error plus `surplus`.

    `scan` holds the laws of the validation targets y at each temperature. MB (41) has the noise variance as the
    surplus, which counts the noise twice, since the validation error holds it already.
    """
    return float(temperatures[np.argmin(np.abs(scan.variance.mean(axis=-1) - surplus - mse(scan, y)))])


def residual_noise(
    posterior: Posterior, Z_held: Array, y_held: Array, alpha: float, temperatures: Array = TEMPERATURES
) -> float:
    """MB §6.2's noise estimate: the held-out mean squared error of the most regularised model on the grid."""
    return float(np.mean((y_held - Z_held @ posterior.weights(alpha * temperatures.max())) ** 2))
