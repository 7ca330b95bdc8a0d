"""Which rows are held out together, and which of them calibrate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Rows = NDArray[np.intp]
MOST_HELD = 8192  # rows whose held-out predictions are computed
FOLDS = 5


@dataclass(frozen=True)
class Plan:
    """Each row of `held` is predicted without itself, or, if there are `folds`, by a fit to other parts."""

    held: Rows
    parts: Rows  # a number for every row
    folds: list[tuple[list[int], int]]  # the parts to fit, and the part to predict

    @classmethod
    def of(cls, rows: int, groups: Any, time: Any, rng: np.random.Generator) -> "Plan":
        parts, folds = np.zeros(rows, dtype=np.intp), []
        if groups is not None:
            codes, levels = pd.factorize(groups, use_na_sentinel=False)
            if len(levels) < FOLDS:
                raise ValueError(f"groups must hold at least {FOLDS} different groups, and it has {len(levels)}")
            parts = rng.permutation(len(levels))[codes] % (FOLDS if time is None else 2)
            folds = _others(parts)
        if time is not None:  # the later half in five blocks, each predicted from all that came before it
            share = (pd.Series(time).rank(method="min").to_numpy() - 1) / rows
            parts = parts + 2 * np.maximum((2 * FOLDS * share).astype(np.intp) - FOLDS + 1, 0)
            present = np.unique(parts).tolist()
            earlier = {k: [j for j in present if j // 2 < k // 2 and (groups is None or (j - k) % 2)] for k in present}
            folds = [(fitted, k) for k, fitted in earlier.items() if fitted]
            if not folds:
                raise ValueError("time must tell earlier rows from later ones, but most of its values are the same")
        eligible = np.flatnonzero(np.isin(parts, [k for _, k in folds])) if folds else np.arange(rows)
        return cls(np.sort(rng.permutation(eligible)[:MOST_HELD]), parts, folds)

    def among(self, rows: Rows) -> "Plan":
        """For a model of just these rows, all of which are held out: singly, or else part by part."""
        parts = self.parts[rows]
        return Plan(np.arange(len(rows)), parts, _others(parts) if self.folds else [])


def _others(parts: Rows) -> list[tuple[list[int], int]]:
    present = np.unique(parts).tolist()
    return [([j for j in present if j != k], k) for k in present if len(present) > 1]


def without_copies(inputs: pd.DataFrame, y: Any) -> Rows:
    """The rows that remain when copies count once. A row that is left out must not be predicted from its twin.

    Equal rows are not copies where chance explains them, as with a few categories and a few target values. They are
    if the whole table is repeated, if their target's value is rare, or if equal inputs nearly always have one target.
    """
    x = pd.factorize(pd.util.hash_pandas_object(inputs, index=False))[0]
    value, values = pd.factorize(y)
    row = pd.factorize(x * len(values) + value)[0]
    _, first, counts = np.unique(row, return_index=True, return_counts=True)
    counts //= np.gcd.reduce(counts)
    shares, cells = np.bincount(value[first], counts) / counts.sum(), np.bincount(x[first], counts)
    pairs, agreeing = cells @ (cells - 1), counts @ (counts - 1)
    rare = shares[value[first]] * cells[x[first]] < 0.1 + counts * cells[x[first]] / counts.sum()
    alike = pairs - agreeing < 0.2 * pairs * (1 - shares @ shares)
    counts[(counts <= 10) & (rare & (cells[x[first]] <= 10) | alike)] = 1
    return np.flatnonzero(pd.Series(row).groupby(row).cumcount().to_numpy() < counts[row])
