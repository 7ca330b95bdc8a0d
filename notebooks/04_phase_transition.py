# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What happens at the threshold?
#
# Theorem 3 of [Li, Bai and Zheng (2024)](references.ipynb#li2024), or LBZ, describes two phases. With a weak signal,
# $\rho < \rho_\star$, some positive ridge is best, and the model with that ridge needs no tempering. With a strong
# signal, the best ridge is zero, and the model must be cooled.
#
# For the model behind the paper's formulas, which is infinitely wide, has isotropic inputs and fits its noise, this is
# exactly right. The two phases of the risk are due to [Mei and Montanari (2022)](references.ipynb#mei2022), and their
# effect on the variance to [Baek et al. (2023)](references.ipynb#baek2023). In the cold phase the best ridge would be
# *negative*. At the paper's $\rho = 5$ and $d = 200$, such a ridge calibrates a ReLU model and also lowers its error a
# little, while scaling the variance only calibrates it. With a signal four times as strong it overshoots, and the model
# is far too confident.
#
# The paper's Figure 2 keeps the ridge tiny and the width moderate. None of our five readings gives all that the text
# reports of it, although each part appears in some of them.
#
# We use the mended prior of [notebook 02](02_overdispersion.ipynb) and the readings of
# [notebook 03](03_optimal_temperature.ipynb). The defaults below are the paper's own.

# %% tags=["parameters"]
d = 200  # inputs
psi1 = 8.0  # the width at which results are recorded
psi1_grid = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0]  # the widths N/d in the figures
psi2 = 1.5  # training rows per input
noise = 0.1  # τ² of the worked example, where the signal has variance 1
high_snr = 5.0  # the two values of ρ in Figure 2
low_snr = 0.2
ridge = 1e-4  # λ
activation = "relu"  # "relu", "erf", "tanh" or "module:function"
trials = 20
test_points = 5000
seed = 0

# %%
import numpy as np
import pandas as pd

from coldpost import record, theory
from coldpost.activations import hermite
from coldpost.experiments.networks import relu_kernel
from coldpost.experiments.sphere import GRID, PLOTTED, POWER, REPAIRED, STATED, Experiment, around
from coldpost.experiments.summary import agrees, average, rises
from coldpost.paper.judging import conclude, judge
from coldpost.paper.parameters import validate
from coldpost.paper.plotting import guide, panels, points, shades, show
from coldpost.paper.prose import each, estimates, listed, number, say, tabulate

validate(globals())
widths = pd.Index(around([*psi1_grid, psi1], psi2), name="psi1")  # with some on each side of N = n
wide = widths[widths > psi2]
paper = Experiment(d, widths, psi2, noise, ridge, activation, trials=trials, test_points=test_points, seed=seed)

# %% [markdown]
# ## The best ridge
#
# Take $\psi_1 = \infty$. By [notebook 01](01_background.ipynb), the features then act as a linear model with signal
# $\mu_1^2$ and noise $\mu_\star^2 + \psi_2\lambda$. That model is Bayes-optimal for a linear teacher when it assumes
# the true signal-to-noise ratio:
#
# $$\frac{\mu_1^2}{\mu_\star^2 + \psi_2\lambda} = \rho \qquad\Longleftrightarrow\qquad
#   \lambda_\text{opt} = \frac{\mu_\star^2}{\psi_2}\Big(\frac{\zeta^2}{\rho} - 1\Big).$$
#
# A model with the right prior is also calibrated, which is the first half of the theorem. But $\lambda_\text{opt}$ is
# negative once $\rho > \zeta^2 = \rho_\star$. The best that we can do then is $\lambda = 0$, and the model still
# assumes more noise than there is. That is the second half.

# %%
moments = hermite(activation)
rho_star = theory.critical_snr(activation)
if rho_star == 0:
    say("This activation has no linear part, so it learns nothing and has no threshold. We look around ρ = 1 instead.")
centre = rho_star or 1.0
below = pd.Index(centre * np.array([0.1, 0.3, 0.9]), name="rho")
above = pd.Index(centre * np.array([1.1, 3, 10]), name="rho")
infinite = paper.but(psi1=np.inf, ridge="best")

formula = moments.mu_star**2 / psi2 * (rho_star / below - 1)
if rho_star > 0:
    np.testing.assert_allclose(theory.optimal_ridge(np.inf, psi2, 1 / below, activation=activation), formula, rtol=1e-6)

# %% [markdown]
# To test the theorem without that formula, we scan the risk over eight decades of $\lambda$ and look for its minima.

# %%
ridges = moments.mu_star**2 / psi2 * np.logspace(-4, 4, 401)
rhos = below.append(above)
scan = infinite.but(ridge=ridges[:, None], noise=1 / rhos.to_numpy())
risk = pd.DataFrame(scan.limits().excess_risk, ridges, rhos)
ratio = pd.DataFrame(scan.tempered(PLOTTED).ratio, ridges, rhos)
minima = ((risk < risk.shift(1)) & (risk < risk.shift(-1))).sum()

# %%
figure, (left, right) = panels("Risk at infinite width", "Calibration, with fitted noise")
for rho, colour in zip(rhos, shades(len(rhos)), strict=True):
    best = risk[rho].idxmin()
    for ax, curve in ((left, risk[rho]), (right, ratio[rho])):
        ax.plot(curve.iloc[::4], color=colour, linestyle="-" if rho < centre else "--", label=f"ρ = {number(rho, 2)}")
        ax.plot(best, curve[best], "D", color=colour)
guide(right, y=1)
left.set(xscale="log", yscale="log", xlabel="ridge λ", ylabel="excess risk R")
right.set(xscale="log", xlabel="ridge λ", ylabel="variance / error")
for ax in (left, right):
    ax.set_xticks([0.0001, 0.01, 1, 100])
show(
    figure,
    "lbz_theorem_3",
    "Risk and calibration against the ridge, at infinite width. Solid curves have ρ < ρ★ and dashed ones ρ > ρ★. A "
    "diamond marks each curve's ridge of least risk.",
)

# %% [markdown]
# In the second panel, the theorem puts the solid curves' diamonds on the line at 1. Those of the dashed curves should
# be at the smallest ridge, and above that line. The argument needs the noise to be fitted, so we show the paper's
# stated model, with known noise, as well.

# %% tags=["hide-input"]
vanishing = 1e-9  # with known noise, a ridge of exactly 0 has an infinite variance
at_best_ridge = infinite.but(noise=1 / rhos.to_numpy())
at_best_ridge = at_best_ridge.but(ridge=np.maximum(at_best_ridge.numeric_ridge(), vanishing))
no_ridge = at_best_ridge.but(ridge=vanishing)
readings = {"formulas": PLOTTED, "known-noise": STATED}

# %%
for name, reading in readings.items():
    best = pd.Series(at_best_ridge.best_temperature(reading), rhos)
    passed = (minima == 1) & ((best - 1).abs() < 0.001)
    control = passed[above] if reading == PLOTTED else None
    setting = infinite.but(noise=1 / below).setting(reading)
    judge(
        f"L8/{name}", passed[below], f"At the best ridge, T★ is {each(best[below])}.", control=control, setting=setting
    )

# %%
for name, reading in readings.items():
    best = pd.Series(no_ridge.best_temperature(reading), rhos)
    passed = (risk.diff().dropna() > 0).all() & (best < 1)
    setting = no_ridge.but(noise=1 / above).setting(reading)
    judge(f"L9/{name}", passed[above], f"T★ is {each(best[above])}.", control=passed[below], setting=setting)

# %% [markdown]
# With known noise, a $T^\star$ of 0.1 is the edge of the paper's search. It shows that colder is better, and not that
# any temperature calibrates.
#
# ## A negative ridge
#
# Above the threshold, the formula for $\lambda_\text{opt}$ asks for a negative ridge. No prior has one. But in the
# limit the fit only needs the sum of the ridge and the activation's built-in one to stay positive.
# [Kobak et al. (2020)](references.ipynb#kobak2020) found that in linear regression, too, such a built-in ridge can make
# the best one negative. So we can try it, on the kernel matrix $K$ of infinitely many ReLU features, whose diagonal is
# $\tfrac12$. With $r = \psi_2\lambda$ and $A = K + rI$, a new row with kernel values $k$ has
#
# $$\text{mean} = k^\top A^{-1}y, \qquad
#   \text{variance} = \frac{y^\top A^{-1}y}{n}\,\big(\tfrac12 + r - k^\top A^{-1}k\big).$$

# %%
strong = pd.Index(high_snr * np.array([1, 2, 4]), name="rho")
relu = hermite("relu")


def kernel_scores(trial, rho):
    data = paper.but(noise=1 / rho, test_points=min(test_points, 1000)).draw(trial)
    K = relu_kernel(np.clip(data.X @ data.X.T / d, -1, 1))
    k = relu_kernel(np.clip(data.X @ data.X_test.T / d, -1, 1))
    negative = relu.mu1**2 / rho - relu.mu_star**2  # ψ₂ λ_opt
    for name, r in (("none", 0.0), ("negative", negative)):
        inverse = np.linalg.inv(K + r * np.eye(len(K)))
        error = np.mean((k.T @ inverse @ data.y - data.truth) ** 2) + 1 / rho
        variance = data.y @ inverse @ data.y / len(K) * np.mean(0.5 + r - np.sum(k * (inverse @ k), axis=0))
        yield {"trial": trial, "rho": rho, "fit": name, "error": error, "ratio": variance / error}


repeats = range(3 * trials)  # the gain is a few per cent, which takes more runs to tell from chance
fits = pd.DataFrame(row for trial in repeats for rho in strong for row in kernel_scores(trial, rho))
plain, negative = (average(fits, "ratio", "rho", fit=name) for name in ("none", "negative"))
errors = fits.pivot_table("error", ["trial", "rho"], "fit").reset_index()
saved = average(errors.assign(saved=100 * (1 - errors["negative"] / errors["none"])), "saved", "rho")

# %%
columns = {"variance / error, no ridge": plain, "with the negative ridge": negative, "error that it saves (%)": saved}
tabulate(pd.DataFrame({name: estimates(table) for name, table in columns.items()}))

# %% [markdown]
# The stronger the signal, the more of the built-in ridge the formula takes away. At a finite $d$ the kernel's least
# eigenvalue lies somewhat under $\mu_\star^2$, so $A$ comes close to singular before the formula expects it to.

# %%
before, after = (agrees(table.assign(limit=1.0), 10 / d)[high_snr] for table in (plain, negative))
gains = (saved.simulated > 2 * saved.se)[high_snr]
conclude(
    "At the paper's high ρ, a negative ridge calibrates the kernel model, and lowers its error.",
    [high_snr > relu.zeta_squared, after, not before, gains],
)
conclude(
    "At four times that ρ, it leaves a variance under two thirds of the error.", negative.simulated.iloc[-1] < 2 / 3
)

# %% [markdown]
# ## How sharp is the transition?
#
# The proof speaks of a sharp change in $T^\star$ at $\rho_\star$. That could be a jump or a kink, and we accept either.

# %% tags=["hide-input"]
tuned = infinite
fixed = infinite.but(ridge=ridge)

# %%
figure, (ax,) = panels("An infinitely wide model with fitted noise")
fine = centre * np.geomspace(0.05, 20, 301)
ax.plot(fine, tuned.but(noise=1 / fine).calibrating_temperature(PLOTTED), linewidth=3, label="the best ridge at each ρ")
ax.plot(fine, fixed.but(noise=1 / fine).calibrating_temperature(PLOTTED), "--", label=f"λ = {number(ridge)}")
guide(ax, x=centre, name="ρ★")
guide(ax, y=1)
ax.set(xscale="log", xlabel="signal-to-noise ratio ρ", ylabel="calibrating temperature T★")
show(
    figure,
    "lbz_transition",
    "The calibrating temperature against the signal. Only with the best ridge does it have a kink at ρ★.",
)

# %%
step = 1e-4  # in log ρ
for key, model in (("L10/best-ridge", tuned), ("L10/fixed-ridge", fixed)):
    model = model.but(noise=np.exp([step, 0, -step]) / centre)
    before, after = np.diff(model.calibrating_temperature(PLOTTED)) / step
    found = f"The slope is {number(round(before, 3))} before ρ★, and {number(round(after, 3))} after."
    judge(key, abs(after - before) > 0.01, found, setting=model.setting(PLOTTED))

# %% [markdown]
# The kink is where the best ridge hits zero and can fall no further. At any fixed ridge, such as that of the paper's
# experiments, $T^\star$ is smooth in $\rho$.
#
# ## Figure 2, redrawn
#
# For each width, LBZ take the temperature in $[0.1, 2]$ that brings the simulated variance nearest to the simulated
# error. For high $\rho$ they report a $T^\star$ that is below 1 at every width and falls as the width grows. For low
# $\rho$ they report $T^\star \approx 1$. We follow that recipe for their stated model, run by run. Beside it stand
# their formulas, and the model with fitted noise against its own error. Those two are tried at the experiments' ridge,
# and at the best one, which the theorem assumes.

# %% tags=["hide-input"]
both = paper.but(noise=np.unique([1 / high_snr, 1 / low_snr]))
stated = both.simulate(STATED, temperature=GRID)
stated["gap"] = (stated.variance - stated.excess_risk - stated.noise).abs()
stated = stated.loc[stated.groupby(["trial", "psi1", "noise"]).gap.idxmin()].eval("best = temperature")
repaired = both.simulate(REPAIRED).eval("best = 1 / ratio")
retuned = both.but(ridge="best").simulate(REPAIRED).eval("best = 1 / ratio")


def limits_at(rho, widths):
    """T★ at each width, under each reading."""
    model = paper.but(psi1=widths, noise=1 / rho)
    best_when_wide = model.but(psi1=np.inf, ridge="best").numeric_ridge()
    columns = {
        "known-noise": model.best_on_grid(STATED),
        "formulas": model.best_temperature(PLOTTED),
        "formulas-best-ridge": model.but(ridge=best_when_wide).best_temperature(PLOTTED),
        "own-error": model.best_temperature(REPAIRED),
        "own-error-best-ridge": model.but(ridge="best").best_temperature(REPAIRED),
    }
    return pd.DataFrame(columns, pd.Index(widths, name="psi1"))


# %%
drawn = {
    "The stated model, on the grid": ("known-noise", stated),
    "The paper's formulas, best ridge": ("formulas-best-ridge", None),
    f"Fitted noise, own error, λ = {number(ridge)}": ("own-error", repaired),
    "Fitted noise, own error, best ridge": ("own-error-best-ridge", retuned),
}
figure, axes = panels(*drawn, columns=2)
for rho, colour in ((high_snr, "C0"), (low_snr, "C1")):
    lines = limits_at(rho, np.geomspace(widths[0] / 1.2, widths[-1] * 8, 200))
    for ax, (name, simulated) in zip(axes, drawn.values(), strict=True):
        ax.plot(lines[name], color=colour, label=f"ρ = {number(rho)}")
        if simulated is not None:
            points(ax, average(simulated, "best", noise=1 / rho), color=colour)
for ax, scale in zip(axes, ("linear", "linear", "log", "linear"), strict=True):
    ax.set(xscale="log", yscale=scale, xlabel="width ψ₁ = N/d", ylabel="T★")
    guide(ax, y=1)
    guide(ax, x=psi2, name="N = n")
    ax.margins(y=0.12)
show(
    figure,
    "lbz_figure_2",
    "LBZ's Figure 2 under four of our five readings: the best temperature against the width, for a strong and a weak "
    "signal. Lines are limits, and points are simulations with one standard error.",
)

# %% [markdown]
# Mind the last panel's scale. The effect there is as small as the simulation's chance error, and since all widths share
# their data, the points stray from the line together. So we judge the paper's own recipe by its simulation, and the
# other readings by their limits, which can tell 0.99 from 1.01. In the first panel a point at 0.1 or 2 has run into
# the end of the search, which counts as cold or hot, and never as near 1.


# %% tags=["hide-input"]
def parts(high, low, high_se=0.0, low_se=0.0):
    """The caption's three statements, given T★ at each width for the two signals."""
    return {
        "cooling at the high ρ": (high - 3 * high_se < 1 - 1e-9).all(),
        "its fall with the width": rises(1 / high[wide]),
        "staying near 1 at the low ρ": ((low - 1).abs() - 3 * low_se <= 0.1).all(),
    }


high = limits_at(high_snr, widths.to_numpy())
low = limits_at(low_snr, widths.to_numpy())
passed = {name: parts(high[name], low[name]) for name in high}

high_runs = average(stated, "best", noise=1 / high_snr).fillna(0)
low_runs = average(stated, "best", noise=1 / low_snr).fillna(0)
high["known-noise"] = high_runs.simulated
low["known-noise"] = low_runs.simulated
passed["known-noise"] = parts(high_runs.simulated, low_runs.simulated, high_runs.se, low_runs.se)

# %%
settings = {
    "known-noise": both.setting(STATED, simulated=True),
    "formulas": both.setting(PLOTTED),
    "formulas-best-ridge": both.but(ridge="best").setting(f"{PLOTTED}, and the ridge that is best there"),
    "own-error": both.setting(REPAIRED),
    "own-error-best-ridge": both.but(ridge="best").setting(REPAIRED),
}
ends = [widths[0], wide[0], wide[-1]]
for name, setting in settings.items():
    found = f"For the high ρ, T★ is {each(high.loc[ends, name])}. For the low ρ it is {listed(low.loc[ends, name])}."
    judge(f"L14/{name}", passed[name], found, setting=setting)

# %%
outcomes = pd.DataFrame(passed)
conclude(
    "No reading gives all three statements about Figure 2, and each statement holds in some reading.",
    [not outcomes.all().any(), outcomes.any(axis=1).all()],
)

# %% [markdown]
# ## Does more noise mean a higher temperature?
#
# The paper's discussion says so. With fitted noise the reason is now plain: at a fixed ridge the evidence assumes a
# fixed signal-to-noise ratio, so the noisier the data really are, the more overconfident it becomes. With the best
# ridge, $T^\star$ rises to about 1 and stays there. With known noise the trend reverses, because the prior's variance
# grows with $\tau^2$.

# %% tags=["hide-input"]
noises = pd.Index([0.01, 0.03, 0.1, 0.3, 1.0, 3.0], name="noise")
noisier = paper.but(psi1=wide.to_numpy(), noise=noises.to_numpy()[:, None])
cases = {
    "L17/formulas": (noisier, PLOTTED),
    "L17/power": (noisier, POWER),
    "L17/own-error": (noisier, REPAIRED),
    "L17/own-error-best-ridge": (noisier.but(ridge="best"), REPAIRED),
}

# %%
for key, (model, reading) in cases.items():
    best = pd.DataFrame(model.best_temperature(reading), noises, wide)
    found = f"At ψ₁ = {number(wide[-1])}, T★ is {each(best[wide[-1]].iloc[[0, 2, -1]])}."
    judge(key, best.apply(rises), found, setting=model.setting(reading))

# %% [markdown]
# ## What holds
#
# At infinite width, a positive best ridge leaves the model with fitted noise exactly calibrated. At a finite width it
# does so only roughly, as the last panel of the redrawn Figure 2 shows. Where the best ridge is zero, the infinitely
# wide model is overdispersed, and cooling calibrates it. We try both halves for three activations, and for sample
# sizes from a tenth of $d$ to ten times $d$.

# %%
multiples = np.array([0.01, 0.5, 0.99, 1.01, 2, 100])  # of ρ★
sample_sizes = np.array([[0.1], [0.5], [1], [3], [10]])
temperatures = np.array(
    [
        infinite.but(
            psi2=sample_sizes, noise=1 / (multiples * theory.critical_snr(name)), activation=name
        ).best_temperature(PLOTTED)
        for name in ("relu", "erf", "tanh")
    ]
)
conclude(
    "At infinite width, with fitted noise and the best ridge, T★ is 1 below ρ★ and less than 1 above it.",
    np.where(multiples < 1, np.abs(temperatures - 1) < 1e-6, temperatures < 1 - 1e-6),
)

# %%
best_ridge = theory.optimal_ridge(psi1, psi2, noise, activation=activation)
best = paper.but(psi1=psi1, ridge="best").calibrating_temperature(REPAIRED)
say(f"At ψ₁ = {number(psi1)} and ρ = {number(1 / noise)}, λ_opt = {number(best_ridge)}, and there T★ = {number(best)}.")
record(rho_star=rho_star, optimal_ridge=best_ridge, t_star=best)

# %% [markdown]
# ## Things to try
#
# 1. Set `psi2 = 4`. Does $\rho_\star$ move? Does the depth of the cold phase?
# 2. Set `activation = "erf"`. Which phase is the paper's "high" $\rho = 5$ in now?
# 3. In the last panel of the redrawn Figure 2, find the width at which the high-$\rho$ line has a kink. Compare it
#    with the width at which `theory.optimal_ridge` reaches zero.
#
# [Next](05_risk_and_calibration.ipynb): the second paper's two best temperatures.
