"""K-fold ridge regression from one Gram matrix."""

from itertools import pairwise

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal, lapack

from coldpost.checks import Array
from coldpost.spectrum import RESOLUTION, is_wide


def contiguous(rows: int, folds: int) -> list[slice]:
    """The folds of scikit-learn's KFold without shuffling: the first rows % folds of them have one row more."""
    size, extra = divmod(rows, folds)
    return [slice(*ends) for ends in pairwise(k * size + min(k, extra) for k in range(folds + 1))]


def held_out_means(Z: Array, y: Array, gram: Array, fold: slice, alphas: Array) -> Array | None:
    """Predictions for `fold` from the other rows, of shape (alphas, fold, targets); None if `gram` cannot resolve them.

    The fold's Gram matrix is a block of the whole one where Z is wide, and a downdate of it where Z is tall.
    """
    floor = RESOLUTION * float(np.trace(gram))
    if is_wide(Z):
        others = np.delete(gram, fold, axis=1)
        system, right, readout = np.delete(others, fold, axis=0), np.delete(y, fold, axis=0), others[fold]
    else:
        readout = Z[fold]
        system = gram - readout.T @ readout
        right = Z[: fold.start].T @ y[: fold.start] + Z[fold.stop :].T @ y[fold.stop :]
    solutions = _shifted_solves(system, right, alphas, floor)
    if solutions is None:
        return None
    return (readout @ solutions).reshape(len(readout), len(alphas), -1).swapaxes(0, 1)


def _shifted_solves(system: Array, right: Array, alphas: Array, floor: float) -> Array | None:
    """(system + αI)⁻¹ right for each α, side by side; None where a shifted eigenvalue is under `floor`.

    Means need no eigenvectors. One reduction system = Q T Qᵀ leaves a tridiagonal solve for each α.
    """
    size = len(system)
    if size == 1:
        return np.hstack([right / (system + alpha) for alpha in alphas]) if system + alphas.min() > floor else None
    reflectors, diagonal, beside, tau, _ = lapack.dsytrd(system.T, lower=1, lwork=64 * size, overwrite_a=1)
    if alphas.min() <= floor:
        smallest = eigvalsh_tridiagonal(diagonal, beside, select="i", select_range=(0, 0))[0]
        if smallest + alphas.min() <= floor:
            return None
    reflectors = np.asfortranarray(reflectors[1:, :-1])

    def rotate(matrix: Array, transpose: str) -> Array:
        work = 64 * (matrix.shape[1] + 65)
        return np.vstack([matrix[:1], lapack.dormqr("L", transpose, reflectors, tau, matrix[1:], work)[0]])

    rotated = rotate(right, "T")
    return rotate(np.hstack([lapack.dptsv(diagonal + alpha, beside, rotated)[2] for alpha in alphas]), "N")
