"""Cold posteriors in Bayesian random-feature regression: the library behind the notebooks."""

from typing import TYPE_CHECKING, Any

from coldpost import theory
from coldpost.posterior import Posterior
from coldpost.recording import record, record_table

if TYPE_CHECKING:
    from coldpost.regressor import TemperedRegressor

__all__ = ["Posterior", "TemperedRegressor", "record", "record_table", "theory"]


def __getattr__(name: str) -> Any:
    if name != "TemperedRegressor":
        raise AttributeError(f"module 'coldpost' has no attribute {name!r}")
    from coldpost.regressor import TemperedRegressor  # on first use, since scikit-learn takes a second to import

    return TemperedRegressor
