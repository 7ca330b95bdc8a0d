"""How single data sets scatter around the limits."""

from functools import partial

import numpy as np
import pandas as pd

from coldpost import metrics, selectors
from coldpost.experiments.sphere import REPAIRED, Experiment

SELECTORS = ["T, leave-one-out", "T_cal", "T_risk"]
QUANTITIES = ["R", "S²", *SELECTORS]


def scatter(model: Experiment) -> pd.DataFrame:
    """For each trial, the logarithm of each of QUANTITIES over its limit, with evidence noise and 5d test points.

    The first two temperatures are predictive, and aim at T★. T_risk is a likelihood temperature, and aims at λ_opt/λ.
    """
    d = model.d
    model = model.but(psi1=round(float(np.max(model.psi1)) * d) / d, psi2=round(model.psi2 * d) / d, test_points=5 * d)
    alpha, limit = d * model.psi1 * model.psi2 * model.numeric_ridge(), model.limits()  # type: ignore[operator]
    t_star = model.calibrating_temperature(REPAIRED)
    limits = [limit.excess_risk, limit.evidence_variance, t_star, t_star, risk_temperature(model)]
    rows = []
    for trial in range(model.trials):
        data = model.draw(trial)
        Z, Z_test = model.features(trial, data.X, data.X_test)
        split = selectors.Split(Z, data.y)
        law = split.posterior.predict(Z_test, alpha=alpha)
        found = [
            metrics.mse(law, data.truth),
            law.variance.mean(),
            selectors.leave_one_out(split.posterior, alpha),
            selectors.solved(split.scan(alpha=alpha, tempering="predictive")),
            selectors.continuous(partial(split.scan, alpha=alpha), selectors.risk, bounds=(0.01, 100)),
        ]
        rows.append(np.log(np.array(found) / np.array(limits)))
    return pd.DataFrame(rows, columns=QUANTITIES).rename_axis("trial").reset_index()


def risk_temperature(model: Experiment) -> float:
    """The limit of T_risk, within the range that is searched."""
    return float(np.clip(model.but(ridge="best").numeric_ridge() / model.numeric_ridge(), 0.01, 100))
