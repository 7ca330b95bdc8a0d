"""Scores of predictive laws on test rows. Rows lie on the last axis, so a scan of temperatures is scored at once."""

import numpy as np
from scipy.special import ndtri

from coldpost.checks import Array
from coldpost.posterior import Law


def mse(law: Law, y: Array) -> Array:
    return np.mean((y - law.mean) ** 2, axis=-1)


def coverage(law: Law, y: Array, *, level: float = 0.95) -> Array:
    """The share of y inside the central intervals."""
    return np.mean((y - law.mean) ** 2 <= _quantile(level) ** 2 * law.variance, axis=-1)


def width(law: Law, *, level: float = 0.95) -> Array:
    """The mean length of the central intervals."""
    return 2 * _quantile(level) * np.mean(np.sqrt(law.variance), axis=-1)


def nlpd(law: Law, y: Array) -> Array:
    """The mean negative log predictive density."""
    return np.mean(np.log(2 * np.pi * law.variance) + (y - law.mean) ** 2 / law.variance, axis=-1) / 2


def scores(law: Law, y: Array) -> dict[str, Array]:
    """All of the above at the level 0.95, and the mean variance."""
    variance = law.variance.mean(axis=-1)
    return {
        "mse": mse(law, y),
        "variance": variance,
        "coverage": coverage(law, y),
        "width": width(law),
        "nlpd": nlpd(law, y),
    }


def _quantile(level: float) -> float:
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, got {level}")
    return float(ndtri((1 + level) / 2))
