# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # How large is large?
#
# The theory gives limits, and [Mukherjee and Berchuck (2025)](references.ipynb#mukherjee2025), or MB, leave open how
# far one data set lies from them. We measure it from $d = 25$ to 1,000, for a linear teacher, isotropic inputs and
# fitted noise. Our setting has twice as many features as rows, and a moderate ridge.
#
# - **At our setting, the risk, the variance and the calibrating temperatures scatter roughly as $1/\sqrt d$.** The
#   leave-one-out temperature, which tests on every row, scatters least of the three temperatures that we try.
# - **MB's selectors aim true in a large problem**, once the one for calibration is repaired. Each settles on the limit
#   for the rows that it was fitted to. A lasting offset appears only if the model is then refitted to all the rows,
#   which is our step and not theirs. With only tens of inputs, the selector for accuracy tends to choose too low.
# - **The scatter of the risk and of the variance approaches a Gaussian** at our setting, as
#   [Baek et al. (2023)](references.ipynb#baek2023) conjecture.
# - **A formula gives the scatter of the leave-one-out temperature.**
#
# The last two need some distance from the interpolation threshold $N = n$. With almost no ridge, both fail there.

# %% tags=["parameters"]
d_grid = [25, 50, 100, 200]  # the sizes that are computed here; larger ones are read from the long run
psi1 = 4.0  # features per input
psi2 = 2.0  # training rows per input
noise = 0.1  # τ², where the signal has variance 1
ridge = 0.01  # λ
activation = "relu"  # "relu", "erf", "tanh" or "module:function"
trials = 60
seed = 0
results = ""  # a folder of long runs' tables; by default, the stored ones

# %%
import numpy as np
import pandas as pd
from scipy import stats

from coldpost import Posterior, metrics, record, selectors
from coldpost.experiments.fluctuations import QUANTITIES, SELECTORS, TEST_ROWS, risk_temperature, scatter
from coldpost.experiments.sphere import REPAIRED, Experiment
from coldpost.experiments.summary import agrees, average, rate, root_mean_square
from coldpost.features import sphere, stream
from coldpost.paper.judging import conclude
from coldpost.paper.parameters import require_counts, validate
from coldpost.paper.plotting import guide, panels, points, shades, show
from coldpost.paper.prose import estimate, estimates, number, say, tabulate
from coldpost.results import combine

validate(globals())
require_counts(globals())

# %% [markdown]
# ## Five things that scatter
#
# Each trial draws a new teacher, new features and new data. We measure the excess risk $R$ and the mean predictive
# variance $S^2$ on $5d$ new rows, so the scatter of $R$ includes that of its measurement. We also find three
# temperatures.
#
# - The *leave-one-out temperature* is that of [notebook 10](10_when_is_it_cold.ipynb).
# - $T_\text{cal}$ is MB's choice for calibration. It fits four fifths of the rows, and matches variance to error on the
#   rest. We use the repaired form, which scales the predictive variance and counts the noise once.
# - $T_\text{risk}$ is MB's choice for accuracy: the likelihood temperature with the least error over five folds.
#
# We take the logarithm of each value over its limit, so 0.1 means about 10%. What should we expect? A mean of $m$
# squared Gaussian errors has the relative standard deviation $\sqrt{2/m}$. For $T_\text{cal}$, with $m = n/5$, that is
# $\sqrt{10/n}$, which falls as $d^{-1/2}$.

# %%
values = {"psi1": psi1, "psi2": psi2, "noise": noise, "ridge": ridge, "activation": activation}
model = Experiment(**values, trials=trials, seed=seed)
fresh = pd.concat(scatter(model.but(d=d)).assign(d=d) for d in d_grid)
runs, source, _ = combine(fresh, "scatter", results, by="d", **values, trials=trials, seed=seed)

# %% [markdown]
# MB's selectors see models that were fitted to four fifths of the rows. In fairness we compare them with the limits
# for $0.8\,\psi_2$.

# %%
smaller = model.but(psi2=0.8 * psi2, ridge=ridge / 0.8)  # the same penalty α, on fewer rows
offsets = {
    "T_cal": smaller.calibrating_temperature(REPAIRED) / model.calibrating_temperature(REPAIRED),
    "T_risk": risk_temperature(smaller) / risk_temperature(model),
}
runs = runs.assign(**{name: runs[name] - np.log(offset) for name, offset in offsets.items()})
centred = runs[QUANTITIES] - runs.groupby("d")[QUANTITIES].transform("mean")
spreads = {name: root_mean_square(centred[name], runs.d) for name in QUANTITIES}
biases = {name: average(runs, name, "d") for name in QUANTITIES}
sizes = np.unique(runs.d)

# %%
figure, (left, right) = panels("Scatter", "Bias")
for k, name in enumerate(QUANTITIES):
    style = {"color": f"C{k}", "marker": "osD^v"[k], "linestyle": ":"}
    points(left, spreads[name], label=name, **style)
    points(right, biases[name].set_axis(sizes * 1.05 ** (k - 2)), **style)  # side by side, so that none is hidden
left.plot(sizes, np.sqrt(10 / (psi2 * sizes)), color="black", linewidth=0.8, label="√(10/n)")
guide(right, y=0)
left.set(xscale="log", yscale="log", xlabel="inputs d", ylabel="standard deviation of log(value)")
right.set(xscale="log", xlabel="inputs d", ylabel="mean of log(value / limit)")
show(
    figure,
    "fluctuations",
    "How far single data sets lie from their limits, with one standard error. The biases at each d are side by side.",
)
say(source)

# %% [markdown]
# We fit a power law to each scatter. The last column carries that law to the $d$ at which the scatter is 5%.

# %%
rates = {name: rate(spreads[name]) for name in QUANTITIES}
rows = {}
for name, (exponent, se) in rates.items():
    table = spreads[name].where(spreads[name] > 1e-9)  # a choice that sits at its bound does not scatter
    needed = np.exp(np.log(sizes).mean() + (np.log(0.05) - np.log(table.simulated).mean()) / min(exponent, -0.05))
    rows[name] = {
        "exponent": estimate(exponent, se),
        f"scatter at d = {sizes[-1]}": estimate(*table.iloc[-1]),
        "bias there": estimate(*biases[name].iloc[-1]),
        "d for 5%": number(needed, 1),
    }
tabulate(pd.DataFrame(rows).T.rename_axis("quantity"))

# %%
factor = {name: (spreads[name].simulated / spreads[SELECTORS[0]].simulated).median() for name in SELECTORS}
say(
    f"T_cal scatters {number(factor['T_cal'], 2)} times as much as the leave-one-out temperature, and T_risk "
    f"{number(factor['T_risk'], 2)} times. If the model is refitted to all its rows, then in the limit T_cal is "
    f"{number(offsets['T_cal'])} times the temperature that it needs."
)
conclude(
    "The scatters of R, S² and both calibrating temperatures fall with an exponent within 0.15 of −½.",
    [abs(rates[name][0] + 0.5) < 0.15 for name in QUANTITIES if name != "T_risk"],
)
conclude("Leave-one-out scatters least, and T_risk most.", 1 < factor["T_cal"] < factor["T_risk"])
conclude(
    "At the largest size, T_cal and T_risk lie within three standard errors of their own limits.",
    [agrees(biases[name].assign(limit=0.0), 0.0).iloc[-1] for name in offsets],
)
for name, (exponent, se) in rates.items():
    record(quantity=name, exponent=exponent, exponent_se=se)

# %% [markdown]
# $T_\text{risk}$ wanders because it is the minimum of a flat curve, and for the same reason a modest miss costs little
# error. A miss in a calibrating temperature costs more: 20% off in $T$ is 10% off in every interval's width.
#
# ## The variance of the leave-one-out temperature
#
# Write $G = (ZZ^\top + \alpha I)^{-1}$, and let $D$ be its diagonal part. Notebook 10 shows that the left-out errors
# are $D^{-1}Gy$, and that their variances are proportional to $y^\top G y$. So the temperature is a ratio of two
# quadratic forms:
#
# $$T = \frac{n}{\operatorname{tr} D^{-1}}\;\frac{y^\top B y}{y^\top G y}, \qquad B = G D^{-2} G.$$
#
# Hold the *design* fixed, which means the inputs $X$ and the features. Over teachers and noise, $y$ has the covariance
# $\Sigma = K + \tau^2 I$, where $K = XX^\top/d$. Each quadratic form is near its mean, so to first order $\log T$
# moves by $y^\top A y$, with
#
# $$A = \frac{B}{\operatorname{tr} B\Sigma} - \frac{G}{\operatorname{tr} G\Sigma}.$$
#
# For a Gaussian $y$, that has the variance $2\operatorname{tr}(A\Sigma A\Sigma)$. Our teacher has length exactly 1,
# which removes the part that its length would add:
#
# $$\operatorname{Var}\log T \approx 2\operatorname{tr}(A\Sigma A\Sigma) - \frac2d\,(\operatorname{tr} AK)^2.$$
#
# This is of order $1/n$. A new design moves only traces, which average over $n$ terms and vary much less, so we neglect
# that. One special case is easy to read. If the leverages are equal and the model's own prior drew $y$, then
# $B \propto G^2$ and $\Sigma \propto G^{-1}$. The first term is then $2/n$ times the variance of $G$'s eigenvalues over
# their squared mean. So leave-one-out is precise unless a few of them dominate.


# %%
def predicted_scatter(X, Z, alpha, noise):
    """The standard deviation of log T, from the design alone."""
    G = np.linalg.inv(Z @ Z.T + alpha * np.eye(len(Z)))
    B = (G / np.diag(G) ** 2) @ G
    K = X @ X.T / X.shape[1]
    covariance = K + noise * np.eye(len(Z))
    A = B / np.sum(B * covariance) - G / np.sum(G * covariance)
    product = A @ covariance
    return np.sqrt(2 * np.sum(product * product.T) - 2 * np.sum(A * K) ** 2 / X.shape[1])


# %% [markdown]
# To test this, and the shape of the scatter, takes thousands of data sets. They come cheaply, because one
# decomposition of a design serves any number of teachers and noise draws. Data sets that share a design are not
# independent, so our standard errors come from leaving out one design at a time.

# %% tags=["hide-input"]
TARGETS = 250
designs = max(trials // 5, 3)


def one_design(setting, design):
    data = setting.draw(design)
    Z, Z_test = setting.features(design, data.X, data.X_test)
    rng = stream(seed, design, "targets")
    teachers = sphere(TARGETS, setting.d, rng).T / np.sqrt(setting.d)
    posterior = Posterior(Z, data.X @ teachers + np.sqrt(setting.noise) * rng.standard_normal((len(Z), TARGETS)))
    alpha = setting.alpha()
    law = posterior.predict(Z_test, alpha=alpha)
    found = {
        "R": metrics.mse(law, data.X_test @ teachers),
        "S²": law.variance.mean(axis=0),
        "log T": np.log(selectors.leave_one_out(posterior, alpha)),
        "predicted": predicted_scatter(data.X, Z, alpha, setting.noise),
    }
    return pd.DataFrame(found).assign(design=design)


def sample(setting):
    setting = setting.but(test_points=TEST_ROWS * setting.d)
    return pd.concat([one_design(setting, design) for design in range(designs)], ignore_index=True)


def jackknife(statistic, samples, name):
    """A statistic of one column in each of several samples, with its standard error."""
    rows = {}
    for label, one in samples.items():
        without = [statistic(one[name][one.design != design].to_numpy()) for design in range(designs)]
        rows[label] = {"simulated": statistic(one[name].to_numpy()), "se": np.std(without) * np.sqrt(designs - 1)}
    return pd.DataFrame(rows).T


# %% [markdown]
# We try the formula at our own setting, at four others, and at the threshold, where it ought to fail.

# %% tags=["hide-input"]
by_size = {d: sample(model.but(d=d)) for d in sorted(d_grid)}
middle = model.but(d=sorted(d_grid)[len(d_grid) // 2])
THRESHOLD = "N = n, almost no ridge"
others = {
    "narrow": middle.but(psi1=psi2 / 4),
    "wide and quiet": middle.but(psi1=8 * psi2, noise=0.01, ridge=1e-4),
    "noisy": middle.but(noise=4.0),
    "few rows": middle.but(psi2=psi2 / 4),
    THRESHOLD: middle.but(psi1=psi2, ridge=1e-9),
}
by_setting = {"ours": by_size[middle.d]} | {name: sample(setting) for name, setting in others.items()}
check = jackknife(np.std, by_setting, "log T").assign(limit=[one.predicted.mean() for one in by_setting.values()])

# %%
say(f"The standard deviation of log T at d = {middle.d}, over {designs * TARGETS:,} data sets:")
tabulate(pd.DataFrame({"simulated": estimates(check), "formula": check.limit}).rename_axis("setting"))

# %% [markdown]
# ## Is the scatter Gaussian?
#
# Given the design, $R$ and $S^2$ are quadratic forms in the teacher and the noise. Such a form is a weighted sum of
# squares, and it tends to a Gaussian if no few weights dominate. Its skewness should then fall as $d^{-1/2}$. At the
# interpolation threshold the smallest eigenvalue of $ZZ^\top$ dominates the risk, so that is our control.

# %% tags=["hide-input"]
SHAPED = ["R", "S²"]


def distance(values):
    """The greatest gap between the sample's distribution function and the Gaussian's with its mean and variance."""
    return stats.ks_1samp(stats.zscore(values), stats.norm.cdf, method="asymp").statistic


skews = {name: jackknife(stats.skew, by_size, name) for name in SHAPED}
largest = by_size[max(d_grid)]
distances = {name: distance(largest[name]) for name in SHAPED}
control = distance(by_setting[THRESHOLD].R)

# %%
figure, (left, right) = panels("The risk against a Gaussian", "Skewness")
chances = stats.norm.cdf(np.linspace(-2.8, 2.8, 29))
for (d, one), colour in zip(by_size.items(), shades(len(by_size)), strict=True):
    left.plot(stats.norm.ppf(chances), np.quantile(stats.zscore(one.R), chances), color=colour, label=f"d = {d}")
left.plot([-2.8, 2.8], [-2.8, 2.8], color="black", linestyle="--", linewidth=0.8, label="Gaussian")
for k, (name, table) in enumerate(skews.items()):
    points(right, table, color=f"C{k}", marker="os"[k], label=name)
    right.plot(table.index, np.mean(table.simulated * table.index**0.5) / table.index**0.5, ":", color=f"C{k}")
guide(right, y=0)
left.set(xlabel="Gaussian quantile", ylabel="quantile of the standardised risk")
right.set(xscale="log", xlabel="inputs d", ylabel="skewness")
show(
    figure,
    "gaussian_fluctuations",
    "R and S² have a long upper tail at small d, and come nearer to a Gaussian as d grows. Dotted lines fall as 1/√d.",
)

# %%
say(
    f"At d = {max(d_grid)}, the distribution functions of R and S² are within {number(distances['R'], 2)} and "
    f"{number(distances['S²'], 2)} of a Gaussian's. At the threshold the gap for R is {number(control, 2)}."
)
conclude(
    "Away from the threshold, the formula gives the scatter of log T to within three standard errors, plus 10%. At the "
    "threshold it does not.",
    agrees(check, 0.1) == (check.index != THRESHOLD),
)
conclude(
    "The skewness of R and of S² falls as d grows, and at the largest size their distribution functions are within "
    "0.04 of a Gaussian's. For the risk at the threshold, that gap is over 0.1.",
    [*(rate(table)[0] < -0.2 for table in skews.values()), max(distances.values()) < 0.04, control > 0.1],
)

# %% [markdown]
# This supports the conjecture at one setting, and is no proof. The control does not refute it either, since at any
# fixed positive ridge a large enough $d$ hides the smallest eigenvalue. It shows that "large enough" can be very large.
#
# ## Things to try
#
# 1. Set `psi1 = 2` and `ridge = 1e-6`, which is the interpolation threshold. Which scatter stops shrinking?
# 2. Set `psi1 = 32`. Dropping a fifth of the rows matters less far from the threshold. What does a refit cost now?
#
# In both exercises, ignore $T_\text{risk}$, whose limit lies beyond the range that we search.
