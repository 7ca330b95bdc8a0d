"""Cold posteriors in Bayesian random-feature regression: the library behind the notebooks."""

from coldpost import theory
from coldpost.posterior import Posterior
from coldpost.recording import record

__all__ = ["Posterior", "record", "theory"]
