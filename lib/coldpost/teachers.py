"""The functions that generate the targets."""

import numpy as np

from coldpost.activations import Function
from coldpost.checks import Array
from coldpost.features import sphere


def polynomial_teacher(d: int, rng: np.random.Generator, *, nonlinear: float = 0.0) -> Function:
    """⟨x, β⟩ for a random unit β, plus a pure quadratic whose variance on the sphere is `nonlinear` (for d > 2)."""
    beta = sphere(1, d, rng)[0] / np.sqrt(d)
    weight = np.sqrt(nonlinear * (d + 2)) / d

    def teacher(X: Array) -> Array:
        return X @ beta + weight * np.einsum("ij,ij->i", X, np.roll(X, 1, axis=1))

    return teacher
