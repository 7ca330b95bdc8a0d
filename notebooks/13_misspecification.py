# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # When the assumptions fail
#
# The theory assumes isotropic inputs, even Gaussian noise, and test rows like the training rows. Real data often have
# none of these. When is one temperature still enough? We break one assumption at a time, with a linear teacher.
#
# - **Skewed or mildly anisotropic inputs, and a sparse teacher, change little.** Our model is somewhat hot with them or
#   without. One temperature is enough, and leave-one-out finds it.
# - **Strongly uneven noise** defeats every temperature, unless the noise is a small part of the error.
# - **Heavy tails** are milder. At our usual noise the best temperature comes close, but leave-one-out does not find it,
#   since it matches the variance and not the coverage. Even the best misses once the noise is nearly all of the error.
# - **When the test rows come from elsewhere**, one temperature may do for each data set, but the training rows do not
#   tell which.

# %% tags=["parameters"]
d = 40  # inputs
psi1 = 40.0  # features per input
psi2 = 8.0  # training rows per input
noise = 0.25  # τ², where the signal has variance 1
ridge = 0.001  # λ
activation = "relu"  # "relu", "erf", "tanh" or "module:function"
trials = 16
test_points = 1500
seed = 0

# %%
import numpy as np
import pandas as pd

from coldpost import Posterior, TemperedRegressor, metrics, record, selectors
from coldpost.experiments.misspecified import ACTIVE, LEVELS, WORLDS, coverages, draw
from coldpost.experiments.sphere import REPAIRED, Experiment
from coldpost.experiments.summary import average
from coldpost.paper.judging import conclude
from coldpost.paper.parameters import validate
from coldpost.paper.plotting import guide, panels, show
from coldpost.paper.prose import estimate, estimates, number, say, tabulate
from coldpost.posterior import Law

validate(globals())
rows_per_input = max(psi2, 25 / d)  # a 95% interval from held-out rows needs about twenty of them
model = Experiment(d, psi1, rows_per_input, noise, ridge, activation, trials=trials, test_points=test_points, seed=seed)

# %% [markdown]
# ## Eight worlds
#
# Each has a linear teacher of variance 1, and changes one thing.
#
# | World | What changes |
# |:--|:--|
# | as assumed | nothing: standard normal inputs and even Gaussian noise |
# | skewed inputs | each input is a centred exponential |
# | anisotropic inputs | input $k$ has a variance proportional to $1/k$ |
# | sparse teacher | three inputs carry all the signal |
# | sparse, structured prior | the same, and the features put 90% of their variance on those three |
# | heavy tails | the noise is Student-t with three degrees of freedom |
# | uneven noise | the noise's deviation is proportional to $e^{0.75 x_1}$ |
# | covariate shift | on the test rows, every input is one deviation higher |
#
# The sparse teacher is a second control. Isotropic features have no favoured direction, so they cannot tell it from a
# dense one. Only the structured prior, and the regressor at the end, can make use of its sparsity.
#
# A temperature is one number, so it can match one coverage. We therefore look at three. The 95% intervals test the
# law's size, and the 50% intervals its shape. The 95% intervals in the third of the rows with the highest $x_1$ test
# its evenness. A method's *miss* is the greatest gap between one of these coverages and its level.
#
# The model has fitted noise, and the temperature scales its predictive variance. We compare $T = 1$, the leave-one-out
# temperature, and the *best* temperature, which has the least miss on the test rows themselves. Nobody could know that
# one in advance. If even it misses, then no temperature is enough.

# %% tags=["hide-input"]
STRUCTURED = "sparse, structured prior"
CASES = [*WORLDS[:4], STRUCTURED, *WORLDS[4:]]
CANDIDATES = np.geomspace(1 / 3, 3, 61)  # the best temperature is sought among these multiples of error / variance


def scores(law, data, **labels):
    return {**labels, **coverages(law.interval, data), "nlpd": metrics.nlpd(law, data.y_test)}


def temper(setting, world, trial):
    """The scores of the three temperatures on one data set."""
    data = draw("sparse teacher" if world == STRUCTURED else world, setting, trial)
    prior = np.ones(d)
    if world == STRUCTURED:
        prior = np.sqrt(d * np.where(np.arange(d) < ACTIVE, 0.9 / ACTIVE, 0.1 / (d - ACTIVE)))
    Z, Z_test = setting.features(trial, data.X * prior, data.X_test * prior)
    posterior = Posterior(Z, data.y)
    law = posterior.predict(Z_test, alpha=setting.alpha())

    error = metrics.mse(law, data.y_test)
    tried = CANDIDATES * error / law.variance.mean()
    covered = coverages(Law(law.mean, tried[:, None] * law.variance).interval, data)
    misses = np.max([np.abs(covered[check] - level) for check, level in LEVELS.items()], axis=0)
    chosen = {
        "T = 1": 1.0,
        "leave-one-out T": selectors.leave_one_out(posterior, setting.alpha()),
        "best T": selectors.best(tried, misses),
    }
    labels = {"world": world, "trial": trial, "error": error}
    return [scores(Law(law.mean, T * law.variance), data, method=name, T=T, **labels) for name, T in chosen.items()]


runs = pd.DataFrame(row for world in CASES for trial in range(trials) for row in temper(model, world, trial))
METHODS = list(runs.method.unique())

# %%
figure, axes = panels(*LEVELS, sharey=True)
figure.set_size_inches(8.7, 4.8)  # the width of the book's text
for ax, (check, level) in zip(axes, LEVELS.items(), strict=True):
    for k, method in enumerate(METHODS):
        table = average(runs, check, "world", method=method).loc[CASES]
        places = np.arange(len(CASES)) + 0.2 * (k - 1)
        ax.errorbar(table.simulated, places, xerr=table.se.fillna(0), fmt="os^"[k], markersize=4, label=method)
    guide(ax, x=level)
    ax.set(yticks=range(len(CASES)), yticklabels=CASES, ylim=(len(CASES) - 0.4, -0.6), xlabel="coverage")
    ax.grid(axis="y", color="0.92")
caption = "Three coverages in each world, with one standard error. The dotted lines are their nominal levels."
show(figure, "misspecification", caption)

# %% [markdown]
# ## Where is one temperature enough?
#
# Here are the misses, from the coverages averaged over the trials. We take a miss of up to 0.025 as calibrated. The
# tempered columns of the first row show how much chance alone gives.

# %%
TOLERANCE = 0.025


def miss(rows):
    """The greatest gap between a mean coverage and its level, with that coverage's standard error."""
    gaps = (rows[list(LEVELS)].mean() - pd.Series(LEVELS)).abs()
    return pd.Series({"simulated": gaps.max(), "se": rows[gaps.idxmax()].sem()})


missed = runs.groupby(["world", "method"])[list(LEVELS)].apply(miss)
tabulate(estimates(missed, decimals=3).unstack().loc[CASES, METHODS])

# %% [markdown]
# The temperatures themselves show whether leave-one-out can see the change. The limit under the table is only a rough
# guide. It assumes $n \ll d^2$, so that no quadratic term can be fitted, and these worlds have many rows for their few
# inputs. Leave-one-out needs no such assumption.

# %%
chosen = average(runs, "T", ["world", "method"])
tabulate(estimates(chosen).unstack().loc[CASES, METHODS[1:]])
say(f"As d → ∞, the assumed world has T★ = {number(model.calibrating_temperature(REPAIRED))}.")

# %%
gap = missed.simulated.unstack()
allowed = np.maximum(TOLERANCE, 3 * missed.se.fillna(0.0)).unstack()
conclude(
    "In the first five worlds T = 1 is not calibrated. The leave-one-out temperature is, or misses by less than three "
    "standard errors.",
    [gap["T = 1"][CASES[:5]] > TOLERANCE, (gap <= allowed)["leave-one-out T"][CASES[:5]]],
)
conclude(
    "With uneven noise the best temperature misses by over 0.05. With heavy tails its miss is under half as big.",
    gap["best T"]["uneven noise"] > max(0.05, 2 * gap["best T"]["heavy tails"]),
)
conclude(
    "With heavy tails, leave-one-out misses by over 0.025, and by more than the best temperature does.",
    gap["leave-one-out T"]["heavy tails"] > max(TOLERANCE, gap["best T"]["heavy tails"]),
)

# %% [markdown]
# A mean coverage hides data sets that err in opposite directions. That is how $T = 1$ passes under covariate shift,
# where the error depends on how the shift happens to lie against the teacher. So we also take each data set's own miss,
# and average afterwards.

# %%
runs["own miss"] = (runs[list(LEVELS)] - pd.Series(LEVELS)).abs().max(axis=1)
own = average(runs, "own miss", ["world", "method"])
tabulate(estimates(own, decimals=3).unstack().loc[CASES, METHODS])

# %%
own_gap = own.simulated.unstack()
usual = own_gap["leave-one-out T"]["as assumed"]
conclude(
    "On single data sets, leave-one-out misses by less than twice as much in each of the first five worlds as in the "
    "assumed one.",
    own_gap["leave-one-out T"][CASES[1:5]] < 2 * usual,
)
conclude(
    "Under covariate shift each data set's best temperature is calibrated. T = 1 is not, and leave-one-out misses by "
    "over twice as much as in the assumed world.",
    [
        own_gap["best T"]["covariate shift"] <= TOLERANCE < own_gap["T = 1"]["covariate shift"],
        own_gap["leave-one-out T"]["covariate shift"] > 2 * usual,
    ],
)

# %% [markdown]
# Under covariate shift the leave-one-out and the best temperature have no reason to agree. Left-out rows are like the
# training rows, and no method that calibrates on those can promise more. What happens elsewhere depends on how the
# model's variance grows with distance, which is an assumption and not a measurement.
#
# ## How much of the error is noise?
#
# A prediction's error is the noise plus the fit's own error, and the second is nearly Gaussian and even. It dilutes
# whatever is odd about the noise. So the verdicts on heavy tails and uneven noise may depend on our setting. We try a
# quiet one, and a loud one with the ridge that has the least risk, where the error is nearly all noise.

# %% tags=["hide-input"]
settings = {"quiet": model.but(noise=0.001), "loud": model.but(noise=16.0, ridge="best")}
ODD = ["heavy tails", "uneven noise"]
more = pd.DataFrame(
    {"setting": name, "noise": setting.noise, **row}
    for name, setting in settings.items()
    for world in ODD
    for trial in range(trials)
    for row in temper(setting, world, trial)
)
best = pd.concat([more, runs[runs.world.isin(ODD)].assign(setting="ours", noise=noise)]).query("method == 'best T'")
diluted = best.groupby(["setting", "world"])[list(LEVELS)].apply(miss)

# %%
table = estimates(diluted, decimals=3).unstack().add_prefix("least miss, ")
table.insert(0, "noise / error", best.groupby("setting").noise.mean() / best.groupby("setting").error.mean())
tabulate(table.loc[["quiet", "ours", "loud"]], digits=2)
conclude(
    "When the noise is a small part of the error, one temperature serves both worlds. When it is nearly all of it, no "
    "temperature serves either.",
    [diluted.simulated["quiet"] <= TOLERANCE, diluted.simulated["loud"] > TOLERANCE],
)

# %% [markdown]
# [Grünwald and van Ommen (2017)](references.ipynb#grunwald2017) show that heating can rescue the *fit* under uneven
# noise. That is another question: one temperature still cannot give each row its own width.
#
# ## A law with more than a temperature
#
# The regressor of [notebook 12](12_a_recipe_that_calibrates.ipynb) learns its prior, the shape of its errors and how
# their size varies. It is told nothing about the world. Coverage can be bought with width, so we also compare the
# negative log predictive density (NLPD), which charges for both. Lower is better. The regressor is slower, so this
# comparison uses a quarter of the trials.

# %% tags=["hide-input"]
fewer = max(trials // 4, 1)
rows = []
for world in ["as assumed", "sparse teacher", *ODD]:
    for trial in range(fewer):
        data = draw(world, model, trial)
        law = TemperedRegressor(random_state=trial).fit(data.X, data.y).predict_law(data.X_test)
        nlpd = -law.log_density(data.y_test).mean()
        rows.append({"world": world, "trial": trial, "nlpd": nlpd, **coverages(law.interval, data)})
learnt = pd.DataFrame(rows)
tempered = runs[runs.method == "leave-one-out T"]
paired = tempered[tempered.trial < fewer]

# %%
table = {
    "NLPD, leave-one-out T": estimates(average(paired, "nlpd", "world"), decimals=2),
    "NLPD, regressor": estimates(average(learnt, "nlpd", "world"), decimals=2),
    "the regressor's miss": estimates(learnt.groupby("world")[list(LEVELS)].apply(miss), decimals=2),
}
tabulate(pd.DataFrame(table).loc[learnt.world.unique()])
structured = average(paired, "nlpd", "world").loc[STRUCTURED]
say(f"With the structured prior, the sparse teacher's NLPD is {estimate(*structured, decimals=2)}.")
for world, rows in tempered.groupby("world", sort=False):
    record(world=world, method="leave-one-out T", coverage=rows["95% intervals"].mean(), nlpd=rows.nlpd.mean())

# %% [markdown]
# A better prior lowers the error itself, which scaling the variance cannot do. The regressor also has other features
# and tunes its own ridge, so the first row shows how much of its difference has nothing to do with misspecification.
# Under uneven noise it reduces the miss, but with these few rows it is not yet calibrated.
#
# ## Things to try
#
# 1. Set `ridge = 0.1`. The fit's own error shrinks. Is one temperature still enough for heavy tails?
# 2. Set `psi2 = 24`. The regressor needs rows to learn where the noise is loud. What happens to its miss?
