# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Choosing a temperature from data
#
# A user has one data set and no limits. [Mukherjee and Berchuck (2025)](references.ipynb#mukherjee2025), or MB, offer
# about a dozen ways to choose a temperature from it, in their §6. Which is best?
#
# We try them all under the paper's own protocol, on a linear teacher with 100 isotropic inputs and a tuned ridge, at
# three widths and three noise levels. **The authors' idea, to match the variance to the validation error, works when
# the temperature is a power of the whole posterior**, their (19), and may take any value. It then removes most of the
# error in coverage. With a power of the likelihood, their (20), every selector stays far from 95% coverage on average,
# and so does the best temperature of their grid in hindsight. Held to that grid, a power of the posterior does little
# better. So here *what the temperature multiplies, and how far it may range*, matter far more than the rule that
# chooses it. And at this size, once the noise is fitted, plain $T = 1$ is about as good as any selector.

# %% tags=["parameters"]
d = 100  # inputs
psi1 = 8.0  # the width of the worked example; the comparison adds N = n/2 and N = n
psi2 = 2.0  # training rows per input
noise = 0.1  # τ² of the worked example; the comparison adds the paper's three
activation = "relu"  # "relu", "erf", "tanh" or "module:function"
trials = 20
test_points = 2000
seed = 0

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

from coldpost import metrics, record, selectors
from coldpost.experiments.gaussian import Grid, near
from coldpost.experiments.selection import VARIANTS, compare, split_of
from coldpost.features import stream
from coldpost.paper.judging import conclude, judge, survey
from coldpost.paper.parameters import validate
from coldpost.paper.plotting import guide, panels, show
from coldpost.paper.prose import estimate, listed, number, say, tabulate
from coldpost.selectors import TEMPERATURES

validate(globals())
grid = Grid(d, [psi2 / 2, psi2], [psi2], activation=activation, trials=trials, test_points=test_points, seed=seed)
grid = grid.but(teachers=["linear"]).including(psi1, psi2, noise)

# %% [markdown]
# ## One data set
#
# We follow §7.1 and §7.2. Five-fold cross-validation at $T = 1$ first tunes the ridge. Then, for
# $T = 0.1, 0.2, \dots, 2$, a `Scan` holds two measurements. One is the cross-validated error $\hat R(T)$. The other is
# the predictive law on $n/5$ further validation rows, which gives the *gap*
#
# $$\Delta(T) = \text{mean variance} - \tau^2 - \text{mean squared error}.$$
#
# MB's calibration error (41) is $\Delta^2$. The model that was validated is the one that is tested, with no refit.
#
# The error on real targets holds the noise already. So $\Delta = 0$ asks for a variance that is too large by $\tau^2$.
# The library calls that term the `surplus`. To *count the noise once* is to set it to zero.

# %%
sample = next(grid.but(psi1=[psi1], noise=[noise]).samples(0))
split = split_of(sample, 0)
alpha = split.best_alpha(sample.alphas)
likelihood = split.scan(alpha=alpha, noise=noise, surplus=noise)
posterior = split.scan(alpha=alpha, noise=noise, surplus=noise, tempering="posterior")
fitted = split.scan(alpha=alpha, noise="evidence", tempering="predictive")

# %%
titles = ["Cross-validated error", "Gap: likelihood power", "Gap: posterior power", "Gap: fitted noise"]
figure, (first, *rest) = panels(*titles, columns=2)
first.plot(TEMPERATURES, likelihood.risk, "o-", markersize=3, label="cross-validated error")
guide(first, x=selectors.risk(likelihood), name="T_risk")
first.set(xlabel="temperature T", ylabel="error", ymargin=0.15)
for ax, scan in zip(rest, (likelihood, posterior, fitted), strict=True):
    if scan.surplus:
        ax.plot(TEMPERATURES, scan.gap, "o-", markersize=3, color="C1", label="as printed")
    ax.plot(TEMPERATURES, replace(scan, surplus=0.0).gap, "o-", markersize=3, color="C2", label="noise counted once")
    guide(ax, x=selectors.calibration(scan), name="T_cal")
    guide(ax, y=0)
    ax.set(xlabel="temperature T", ylabel="gap Δ", ymargin=0.15)
caption = (
    f"What the selectors see in one data set, at ψ₁ = {psi1:g}, ψ₂ = {psi2:g} and τ² = {noise:g}. A dotted line marks "
    "the chosen temperature, which with known noise follows the gap as printed."
)
show(figure, "mb_one_scan", caption)

# %% [markdown]
# Read the vertical scales. A selector can calibrate only if its gap crosses zero. A power of the posterior scales the
# weights' share of the variance, and predictive tempering scales all of it. So their gaps are straight lines, which
# cross zero somewhere, though perhaps not on the grid.
#
# ## The selectors
#
# Each is a function of a scan, in `coldpost.selectors`. Where the paper gives no threshold, the table gives ours.
#
# | Name below | Function | It chooses |
# |:--|:--|:--|
# | risk | `risk` | $T_\text{risk}$: the least $\hat R$, (37), with five folds or three |
# | calibration | `calibration` | $T_\text{cal}$: the least $\Delta^2$, (42) |
# | near risk | `calibration_near_risk` | the same, within a factor of two of $T_\text{risk}$ |
# | smoothed | `smoothed` | the same, with $\Delta^2$ averaged over each $T$'s neighbours |
# | repeated splits | `repeated` | the same, with $\Delta$ averaged over four splits |
# | coverage | `by_coverage` | coverage nearest to 95%, or to 50, 80, 90 and 95% on average |
# | two-stage | `two_stage` | $T_\text{risk}$ if its gap is within 10% and its coverage within 0.02, or else (44) |
# | weighted | `weighted` | the least $\hat R + \gamma \Delta^2$, (44) |
# | risk-constrained | `constrained` | the lowest $T$ with a gap within 10% and $\hat R$ within 5% of its least |
# | geometric mean | `heuristic` | $T_\text{heur} = \sqrt{T_\text{risk} T_\text{cal}}$ |
# | continuous | `continuous` | the least $\Delta^2$ anywhere from $10^{-6}$ to $10^3$, as §6 allows |
#
# We run them all on the same data. Two *hindsight* rows pick the grid's best temperature on the test rows, which no
# user could do. *Regret* is the test error over the least that any temperature of the grid reaches, less 1. *NLPD* is
# the negative log predictive density. Each selector runs in four variants, of which the first two are the paper's:
#
# | Variant | Noise | Tempering | Surplus |
# |:--|:--|:--|:--|
# | likelihood power | known | likelihood, (20) | $\tau^2$ |
# | posterior power | known | posterior, (19) | $\tau^2$ |
# | posterior power, noise once | known | posterior, (19) | 0 |
# | fitted noise | fitted | predictive | 0 |

# %% tags=["hide-input"]
runs = compare(grid)
runs["log_t"] = np.log(runs.temperature)
METHOD = ["variant", "selector"]
SETTING = ["psi1", "psi2", "noise"]

settings = runs.groupby([*METHOD, *SETTING], sort=False)
coverage = settings.coverage.agg(["mean", "sem"]).fillna(0.0)
miss = (coverage["mean"] - 0.95).abs().groupby(METHOD, sort=False).mean()
spread = settings.log_t.std().fillna(0.0).groupby(METHOD, sort=False).mean()
by_trial = runs.groupby([*METHOD, "trial"], sort=False)[["regret", "nlpd"]].mean()
overall = by_trial.groupby(METHOD, sort=False).agg(["mean", "sem"])

# %%
figure, axes = panels("Miss in coverage", "Spread of log T over trials", sharey=True)
figure.set_figheight(6.4)
names = runs.selector.unique()
for ax, scores in zip(axes, (miss, spread), strict=True):
    for k, variant in enumerate(VARIANTS):
        ax.plot(scores[variant], np.arange(len(names)) + 0.17 * (k - 1.5), "os^D"[k], markersize=4, label=variant)
    ax.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.4, -0.6), xlabel="lower is better")
    ax.grid(axis="y", color="0.92")
caption = (
    "Every selector in four variants, averaged over the settings. The miss is the mean coverage's distance from 0.95, "
    "and the spread is a standard deviation."
)
show(figure, "mb_selectors", caption)

# %% [markdown]
# In the first panel, the variant matters far more than the selector, except for the continuous search. A power of the
# posterior needs temperatures far off the paper's grid, hot ones in narrow models and cold ones in wide, and only the
# continuous search reaches them. The table has the mean NLPD, and the regret under a power of the likelihood. The
# other variants leave the mean alone, so they have no regret.

# %%
nlpd = overall["nlpd"]
table = nlpd["mean"].combine(nlpd["sem"], estimate).unstack("variant").loc[names, list(VARIANTS)]
tabulate(table.assign(**{"regret (%)": (100 * overall["regret", "mean"]["likelihood power"]).round(1)}))

# %%
untempered = miss["likelihood power", "T = 1"]
free = miss[:, "continuous"][["posterior power", "posterior power, noise once"]]
say(
    f"With known noise, the mean miss at T = 1 is {number(untempered, 2)}. A free power of the posterior brings it to "
    f"{number(free.iloc[0], 2)}, or to {number(free.iloc[1], 2)} with the noise counted once. The best that any "
    f"selector does with a power of the likelihood is {number(miss['likelihood power'].min(), 2)}."
)
conclude("A free power of the posterior removes over three quarters of the miss in coverage.", free < untempered / 4)
conclude("With a power of the likelihood, every selector misses by over 0.1.", miss["likelihood power"] > 0.1)
on_grid = miss["posterior power"].drop("continuous")
conclude("On the paper's grid, a power of the posterior leaves over half of the miss.", on_grid > untempered / 2)
with_fit = nlpd["mean"]["fitted noise"]
conclude("With fitted noise, no selector's NLPD is 0.02 below that at T = 1.", with_fit > with_fit["T = 1"] - 0.02)

# %% [markdown]
# ## The verdicts
#
# **Does the least gap calibrate?** We ask for coverage within 0.02 of 95%, beyond two standard errors. As printed, the
# gap counts the noise twice, so even where it reaches zero the intervals are too wide once the noise is large.

# %%
size = f"ψ₁ = {listed(grid.psi1)}; ψ₂ = {psi2:g}; τ² = {listed(grid.noise)}; d = {d}, {trials} trials"
size = f"known noise, tuned ridge, no refit; {activation}; {size}, {test_points} test points, seed {seed}"
for key, variant, selector in (
    ("M12/likelihood", "likelihood power", "calibration"),
    ("M12/posterior", "posterior power", "continuous"),
    ("M12/noise-once", "posterior power, noise once", "continuous"),
):
    rows = coverage.xs(variant).xs(selector).reset_index()
    found = f"Coverage runs from {number(rows['mean'].min())} to {number(rows['mean'].max())}."
    survey(
        key,
        (rows["mean"] - 0.95).abs() <= 0.02 + 2 * rows["sem"],
        found,
        setting=size,
        by=rows.noise.map("τ² = {:g}".format),
    )

# %% [markdown]
# **Do smoothing and repeated splits steady the choice?** The gap is already smooth in $T$, and its chance error comes
# from the validation rows. So only new splits can help.

# %%
steadiness = spread["likelihood power"]
steadier = steadiness < 0.95 * steadiness["calibration"]
safeguards = ["smoothed", "repeated splits"]
judge(
    "M38/printed",
    steadier[safeguards],
    f"The plain choice has a spread of {number(steadiness['calibration'], 2)}.",
    setting=size,
    table=steadiness[safeguards].round(2).to_frame("spread of log T"),
    control=steadier["continuous"],
)

# %% [markdown]
# **Does staying near $T_\text{risk}$ protect the accuracy?** §6.2 advises it, lest calibration be bought with a poor
# fit. Only a power of the likelihood can change the fit, and on the paper's grid there is little to lose.

# %%
lost = 100 * by_trial.regret["likelihood power"].unstack("selector")
spared = lost.rsub(lost["calibration"], axis=0)
protects = spared.mean() > 2 * spared.sem()
judge(
    "M39/printed",
    protects["near risk"],
    f"The plain choice has a regret of {number(lost['calibration'].mean(), 2)}%. Staying near T_risk lowers it by "
    f"{estimate(spared['near risk'].mean(), spared['near risk'].sem())} percentage points.",
    setting=size,
    control=protects["smoothed"],
)

# %% [markdown]
# **Is $T_\text{risk}$ stable?** The ridge was tuned by the same five folds, so five-fold $T_\text{risk}$ only refines
# that choice. Three folds give a second opinion. A choice at an end of the grid shows a direction but no place, so it
# does not count as stable.


# %% tags=["hide-input"]
def steady(rows):
    """The share of trials in which the temperature is inside the grid, and near the median of its setting."""
    inside = rows.temperature.between(TEMPERATURES[0], TEMPERATURES[-1], inclusive="neither")
    median = np.exp(np.log(rows.temperature).groupby([rows[name] for name in SETTING]).transform("median"))
    return (inside & near(rows.temperature / median)).mean()


paper = runs[runs.variant == "likelihood power"]
shares = pd.Series({f"{k} folds": steady(paper[paper.selector == f"risk, {k} folds"]) for k in (3, 5)})
any_rows = paper[paper.selector == "T = 1"]
at_random = any_rows.assign(temperature=stream(seed, 0, "control").choice(TEMPERATURES, len(any_rows)))

# %%
at_an_end = paper.temperature[paper.selector == "risk, 5 folds"].isin(TEMPERATURES[[0, -1]]).mean()
found = (
    f"With three and five folds, the shares of stable trials are {listed(shares, 2)}. "
    f"Five folds choose an end of the grid in {number(100 * at_an_end, 2)}% of the trials."
)
enough = 0.8 - 2 * np.sqrt(0.8 * 0.2 / len(any_rows))
judge("M13/printed", shares >= enough, found, setting=size, control=steady(at_random) >= enough)

# %% [markdown]
# Where the error is flat the choice wanders, but then it costs little, so regret is the better test of stability. From
# a tuned ridge, doing nothing has little regret either. So we start from five times that ridge, and the selector has
# something to find. The same pass measures the noise estimate of §6.2, and follows the weighted choice of §6.3.

# %% tags=["hide-input"]
GAMMAS = [0.0, *np.logspace(-3, 6, 10), 1e30]


def regrets(sample, k, splits, alpha):
    test_errors = metrics.mse(
        splits[5].posterior.predict(sample.test.Z, alpha=alpha, temperature=TEMPERATURES), sample.test.y[:, k]
    )
    regret = pd.Series(test_errors / test_errors.min() - 1, index=TEMPERATURES)
    chosen = {f"{folds} folds": selectors.risk(split.scan(alpha=alpha)) for folds, split in splits.items()}
    return {name: regret[T] for name, T in (chosen | {"T = 1": 1.0}).items()}


def leads_to_calibration(scan, gammas):
    path = [selectors.weighted(scan, gamma=gamma) for gamma in gammas]
    gaps = np.abs(scan.gap[np.searchsorted(TEMPERATURES, path)])
    ends = path[0] == selectors.risk(scan) and path[-1] == selectors.calibration(scan)
    return ends and bool((gaps[1:] <= gaps[:-1] * (1 + 1e-9)).all())


def examine(sample, k, noise):
    splits = {folds: split_of(sample, k, folds=folds) for folds in (3, 5)}
    alpha = splits[5].best_alpha(sample.alphas)
    scan = splits[5].scan(alpha=alpha, noise=noise, surplus=noise)
    hottest = splits[5].posterior.predict(sample.training.Z, alpha=alpha, temperature=TEMPERATURES[-1])
    return regrets(sample, k, splits, 5 * alpha) | {
        "noise": noise,
        "held out": selectors.residual_noise(scan) / noise,
        "in sample": metrics.mse(hottest, sample.training.y[:, k]) / noise,
        "rising": leads_to_calibration(scan, GAMMAS),
        "falling": leads_to_calibration(scan, GAMMAS[::-1]),
    }


samples = (sample for trial in range(trials) for sample in grid.samples(trial))
examined = pd.DataFrame(examine(sample, k, level) for sample in samples for k, level in enumerate(grid.noise))

# %%
regret = examined[["3 folds", "5 folds"]].mean()
percent = (100 * examined[["3 folds", "5 folds", "T = 1"]].mean()).map(lambda value: number(value, 2))
found = "The regret is {}% with three folds, {}% with five, and {}% with no selection.".format(*percent)
judge("M13/low-regret", regret < 0.02, found, setting=size, control=examined["T = 1"].mean() < 0.02)

# %% [markdown]
# **Is the noise estimate conservative?** For real data, §6.2 takes $\hat\tau^2$ to be the held-out error of the hottest
# model. That estimates the noise *plus* the excess risk. So it is safe, as the paper says, but it can be many times the
# noise.

# %%
safe = (examined[["held out", "in sample"]] >= 1).groupby(examined.noise).mean()
table = {
    "share of safe trials": safe["held out"],
    "median estimate / τ²": examined.groupby("noise")["held out"].median(),
}
judge(
    "M14/printed",
    safe["held out"] >= 0.9,
    "A trial is safe if its estimate is at least the true noise.",
    setting=size,
    table=pd.DataFrame(table),
    control=safe["in sample"] >= 0.9,
)

# %% [markdown]
# **Does $\gamma$ lead from one temperature to the other?** It does for any weighted sum. Compare the objective at two
# minimisers, and you find that $\Delta^2$ cannot rise with $\gamma$.

# %%
found = f"That is so in {examined.rising.sum()} of {len(examined)} trials."
judge("M15/printed", examined.rising.all(), found, setting=size, control=examined.falling.all())

# %%
worked = runs[(runs.psi1 == psi1) & (runs.noise == noise) & runs.selector.isin(["T = 1", "calibration"])]
for (variant, selector), rows in worked.groupby(METHOD, sort=False):
    record(variant=variant, selector=selector, coverage=rows.coverage.mean(), nlpd=rows.nlpd.mean())

# %% [markdown]
# ## Things to try
#
# 1. The validation set has $n/5$ rows, so its mean squared error is off by about $\sqrt{10/n}$ of itself. Compare that
#    with the spread of $\log T$ under fitted noise. Then set `d = 200`.
# 2. Why does the continuous search spread most under a power of the likelihood? Look at the gap in the first figure.
#
# [Next](07_linear_teacher.ipynb): the paper's whole grid.
