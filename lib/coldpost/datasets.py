"""Real data that needs no network. data/README.md has the credits."""

import pandas as pd

from coldpost.checks import Array, one_of
from coldpost.shipped import DATA

NAMES = ("concrete", "diabetes")


def load(name: str) -> tuple[Array, Array]:
    """The inputs and the target of a data set, in their own units."""
    if one_of("data set", name, NAMES) == "diabetes":
        from sklearn.datasets import load_diabetes  # here, since the import takes most of a second

        return load_diabetes(return_X_y=True, scaled=False)
    table = pd.read_csv(DATA / "concrete.csv").to_numpy(dtype=float)
    return table[:, :-1], table[:, -1]
