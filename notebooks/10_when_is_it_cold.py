# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # When is the posterior cold?
#
# We call a posterior *cold* if it is too wide, so that the temperature $T^\star$ which calibrates it is below 1, and
# *hot* if it is too narrow. [Li et al. (2024)](references.ipynb#li2024), or LBZ, and
# [Mukherjee and Berchuck (2025)](references.ipynb#mukherjee2025), or MB, say that wide models with a strong signal are
# cold. This notebook maps where that is so, for a linear teacher.
#
# - **With the noise known and a small ridge, wide models are cold.** At LBZ's ridge, and signal-to-noise ratios up to
#   100, that is true of nearly every model with more features than rows. The power of the whole posterior that
#   calibrates them is mostly below 0.1, where both papers stop searching. A larger ridge makes the strong signals hot.
# - **With the noise fitted, there are two ways to be cold.** A large enough ridge makes any model cold, if only just.
#   To be cold with no ridge at all, it needs more features than rows and a strong signal. Such a model can be clearly
#   cold even at the ridge with the least risk.
# - **The evidence tells which side a model is on**, provided that the noise is fitted and the rows have about equal
#   leverage. The model is then cold where the evidence would rise with a smaller ridge. On the one real table that we
#   try, a small ridge makes the leverages far from equal, and the evidence's estimate of $T^\star$ is far too high.
# - **The maps are for isotropic inputs.** If the inputs' variances fall quickly, a cold model can turn hot.
#
# From the training rows alone, leave-one-out finds $T^\star$ in all our tests here, those two failures included. Its
# mean over twelve data sets is within 10% and three standard errors. Single data sets stray further.

# %% tags=["parameters"]
d = 100  # inputs
psi1 = 32.0  # the width of the worked example
psi2 = 1.5  # training rows per input
noise = 0.1  # τ² of the worked example, where the signal has variance 1
ridge = 1e-4  # λ
activation = "relu"  # "relu", "erf", "tanh" or "module:function"
trials = 12
test_points = 1000
seed = 0

# %%
import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm
from numpy.testing import assert_allclose

from coldpost import Posterior, datasets, metrics, record, selectors, theory
from coldpost._tempering import TEMPERINGS
from coldpost.activations import relu
from coldpost.experiments import misspecified
from coldpost.experiments.sphere import POWER, REPAIRED, STATED, Experiment, Reading
from coldpost.experiments.summary import agrees, average
from coldpost.features import stream
from coldpost.paper.explorer import explore
from coldpost.paper.judging import conclude
from coldpost.paper.parameters import validate
from coldpost.paper.plotting import guide, panels, points, shades, show
from coldpost.paper.prose import estimate, estimates, number, say, tabulate

validate(globals())
model = Experiment(d, psi1, psi2, noise, ridge, activation, trials=trials, test_points=test_points, seed=seed)

# %% [markdown]
# ## The calibrating temperature in closed form
#
# We use the limits of the excess risk $R$ from [Mei and Montanari (2022)](references.ipynb#mei2022) and of the variance
# $S^2$ from [Baek et al. (2023)](references.ipynb#baek2023), with the mean leverage $L$ of
# [notebook 01](01_background.ipynb). They assume *isotropic* inputs, which vary equally in every direction.
#
# Call the error $E = R + \tau^2$, and let $s^2$ be the model's noise variance. It is $\tau^2$ if the noise is known,
# and $S^2/(1 + L)$ if it is fitted by the evidence. Two of the three temperings leave the mean alone, so "variance
# equals error" is a linear equation in $T$. For a power of the whole posterior, and for a scaled predictive variance,
#
# $$T^\star_\text{posterior} = \frac{E - s^2}{s^2 L},$$
#
# $$T^\star_\text{predictive} = \frac{E}{s^2(1 + L)}.$$
#
# Each is below 1 exactly when $s^2(1 + L) > E$, so they share one boundary between cold and hot. Likelihood tempering
# moves both sides of $s^2[1 + T L(T\lambda)] = R(T\lambda) + \tau^2$, which often has no solution.

# %%
limit = model.limits()
E = limit.excess_risk + noise
L = limit.leverage
for rule, s2 in (("known", noise), ("evidence", limit.evidence_variance / (1 + L))):
    found = [model.calibrating_temperature(Reading(rule, tempering)) for tempering in ("posterior", "predictive")]
    assert_allclose(found, [(E - s2) / (s2 * L) if s2 < E else np.nan, E / (s2 * (1 + L))], rtol=1e-6)

# %% [markdown]
# ## The authors' best case
#
# A power of the whole posterior is what [Wenzel et al. (2020)](references.ipynb#wenzel2020) mean by tempering, and it
# is how MB define it in their (19). Here is its $T^\star$ over width and signal-to-noise ratio, with the noise known
# and with it fitted, at our ridge and at one that is a thousand times larger.

# %% tags=["hide-input"]
widths = np.geomspace(0.25, 256, 90)
rhos = np.geomspace(0.1, 100, 50)
plane = model.but(psi1=widths, noise=1 / rhos[:, None])
NOISES = {"known": "known", "evidence": "fitted"}
ridges = [ridge, 1000 * ridge]
maps = {
    f"{name.capitalize()} noise, λ = {value:g}": plane.but(ridge=value).calibrating_temperature(
        Reading(rule, "posterior")
    )
    for rule, name in NOISES.items()
    for value in ridges
}

# %%
NEAR = [0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 3, 10]  # the edges of the colours' bands
FAR = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.85, 1, 1.2, 1.4, 2, 3, 10, 30, 100, 300, 1000]


def palette(bands):
    return {"cmap": colormaps["RdBu_r"], "norm": BoundaryNorm(bands, 256, extend="both")}


def phase(ax, x, temperature, label, bands):
    """A map of T★ over `x` and ρ. It is grey where there is none, and has a black line where it is 1."""
    ax.contourf(x, rhos, temperature, bands, extend="both", **palette(bands))
    if (temperature < 1).any() and (temperature > 1).any():
        ax.contour(x, rhos, temperature, [1.0], colors="black", linewidths=1.2)
    ax.set(xscale="log", yscale="log", facecolor="0.75", xlabel=label, ylabel="signal-to-noise ratio ρ")


def key(figure, axes, bands):
    bar = figure.colorbar(ScalarMappable(**palette(bands)), ax=axes, label="cold  ←  T★  →  hot", aspect=40, pad=0.02)
    bar.set_ticks(bands, labels=[f"{edge:g}" for edge in bands])


figure, axes = panels(*maps, columns=2, sharex=True, sharey=True)
for ax, temperature in zip(axes, maps.values(), strict=True):
    phase(ax, widths, temperature, "width ψ₁", FAR)
    ax.axvline(psi2, color="0.3", linewidth=0.8, linestyle=":")
key(figure, axes, FAR)
show(
    figure,
    "phase_diagram_all",
    "The power of the whole posterior that calibrates, in the limit. Blue is cold and red is hot. On the black line "
    "the untempered model is calibrated, and to the right of the dotted line there are more features than rows.",
)

# %% [markdown]
# With known noise the prior's variance is $\tau^2/\alpha$, so a small ridge means a very wide prior. The directions
# that the data never reach keep that variance, and they appear as soon as $N > n$. A power of the posterior shrinks
# them, and so it works. But its $T^\star$ mostly undoes the choice of $\lambda$, as the first two maps show.
# Less noise makes that prior narrower. With known noise it is therefore the *strong* signals that turn hot at a larger
# ridge, which is the reverse of what both papers expect.
#
# Likelihood tempering leaves the prior alone, and cannot shrink those directions. The table gives all three temperings
# at the small ridge, as shares of the part of the map where $N$ exceeds $n$ by at least 5%.

# %%
wide = plane.but(psi1=np.geomspace(1.05 * psi2, 170 * psi2, 60))


def shares(setting, reading):
    T = setting.calibrating_temperature(reading)
    return {"cold": np.mean(T < 1), "hot": np.mean(T > 1), "no T calibrates": np.mean(np.isnan(T))}


table = {(NOISES[rule], one): shares(wide, Reading(rule, one)) for rule in NOISES for one in TEMPERINGS}
tabulate(pd.DataFrame(table).T.rename_axis(["the noise is", "tempering"]).map("{:.1%}".format))

# %%
small, large = (shares(wide.but(ridge=value), POWER)["cold"] for value in ridges)
say(f"With known noise, the cold share falls from {small:.0%} to {large:.0%} at the larger ridge.")
conclude(
    "With known noise and the small ridge, a power of the whole posterior is cold over more than nine tenths of the "
    "map where N > n, and likelihood tempering calibrates less than a tenth. At the larger ridge, over a third is hot.",
    [small > 0.9, shares(wide, STATED)["no T calibrates"] > 0.9, large < 2 / 3],
)
at_large_ridge = wide.but(ridge=ridges[1]).calibrating_temperature(POWER)
conclude(
    "At the small ridge, that power is below 0.1 over more than nine tenths of the map. At the larger ridge, every "
    "width is cold at the weakest signal and hot at the strongest.",
    [np.mean(wide.calibrating_temperature(POWER) < 0.1) > 0.9, *(at_large_ridge[0] < 1), *(at_large_ridge[-1] > 1)],
)

# %% [markdown]
# One row of the table misleads. With fitted noise, likelihood tempering is almost always "hot", even where the model is
# too wide. There it reaches a ratio of 1 only at a huge temperature, by spoiling the fit until the error catches up.
#
# ## With the noise fitted
#
# Fitting the noise also fits the prior's scale, since the two are tied by the ridge. What is left is a property of the
# model and the data. From here on, $T^\star$ is the factor on the whole predictive variance, as in LBZ's (22). We map
# it against the width, the ridge and the number of rows, and simulate some points of each map.

# %% tags=["hide-input"]
cuts = {"psi1": widths, "ridge": np.geomspace(1e-5, 10, 60), "psi2": np.geomspace(0.25, 8, 60)}
spots = {"psi1": [0.5, 4.0, 16.0], "ridge": [1e-4, 0.01, 1.0], "psi2": [0.5, 4.0]}
sampled = model.but(noise=[4.0, 0.7, 0.125, 0.02])
runs = pd.concat(
    sampled.but(**{name: x}).simulate(REPAIRED).assign(cut=name, x=x) for name, places in spots.items() for x in places
)
runs = runs.assign(rho=1 / runs.noise, T=1 / runs.ratio, limit_T=1 / runs.limit_ratio)
dots = average(runs, "T", ["cut", "x", "rho"])

# %%
AXES = {"psi1": "width ψ₁", "ridge": "ridge λ", "psi2": "rows per input ψ₂"}
fixed = {"psi1": f"ψ₁ = {psi1:g}", "psi2": f"ψ₂ = {psi2:g}", "ridge": f"λ = {ridge:g}"}
titles = [", ".join(text for other, text in fixed.items() if other != name) for name in cuts]
figure, (*axes, last) = panels(*titles, "Simulation against limit", columns=2)
for ax, (name, values) in zip(axes, cuts.items(), strict=True):
    cut = model.but(noise=1 / rhos[:, None], **{name: values})
    phase(ax, values, cut.calibrating_temperature(REPAIRED), AXES[name], NEAR)
    here = dots.loc[name].reset_index()
    for marker, side, chosen in (("v", "cold", here.simulated < 1), ("^", "hot", here.simulated >= 1)):
        ax.plot(here.x[chosen], here.rho[chosen], marker, color="white", mec="black", label=f"{side} in simulation")
axes[1].set(xticks=[1e-4, 0.01, 1])
points(last, dots.set_index("limit"), color="black", markersize=3)
last.plot(*[[dots.limit.min(), dots.limit.max()]] * 2, color="0.6", linewidth=0.8, zorder=0)
last.set(xscale="log", yscale="log", xlabel="T★ in the limit", ylabel="T★ in simulation")
key(figure, [*axes, last], NEAR)
show(
    figure,
    "phase_diagram",
    "The factor T★ on the predictive variance that calibrates, with fitted noise and isotropic inputs. Colours are the "
    "limit. Triangles are simulations, which the last panel compares with the limit, with bars of one standard error.",
)

# %% [markdown]
# The cold region grows with the ridge. So width and signal do not say where a model is cold. They say where it *stays*
# cold after the ridge has been removed, which is where only a temperature can help. We try to refute that on a much
# larger range of settings than the maps show, and for three activations. The threshold $\rho_\star$ is that of
# [notebook 04](04_phase_transition.ipynb).

# %% tags=["hide-input"]
any_width, any_rows, any_rho = np.ix_(*(np.geomspace(0.11, most, 30) for most in (1e4, 30, 1e3)))
any_width = 1.01 * any_width  # off the threshold N = n, where no ridge means no finite error
ridge_cools, only_there = [], []
for name in ("relu", "erf", "tanh"):
    everywhere = Experiment(psi1=any_width, psi2=any_rows, noise=1 / any_rho, activation=name)
    ridge_cools.append((everywhere.but(ridge=1e4).calibrating_temperature(REPAIRED) < 1).all())
    cold = everywhere.but(ridge=0.0).calibrating_temperature(REPAIRED) < 1
    allowed = (any_width > any_rows) & (any_rho > theory.critical_snr(name))
    only_there.append(cold.any() and not (cold & ~allowed).any())

# %%
gap = (dots.simulated / dots.limit - 1).abs().median()
say(f"Over the {len(dots)} simulated settings, the median gap to the limit is {number(100 * gap, 2)}%.")
conclude("Every simulation lies within three standard errors, plus 5%, of its limit.", agrees(dots, 0.05))
conclude(
    "With fitted noise, every setting is cold at a very large ridge. With no ridge, every cold setting has N > n and "
    "ρ > ρ★.",
    ridge_cools + only_there,
)

# %% [markdown]
# ## Explore it
#
# The first plot shows what each temperature does to the ratio of variance to error. The second shows how the
# untempered ratio depends on the signal, and there the two lines for known noise coincide. A model is calibrated on
# the dark line.

# %%
explore(activation)

# %% [markdown]
# ## Is the ridge with the least risk calibrated?
#
# At infinite width, a positive risk-optimal ridge gives $T^\star = 1$ exactly, as notebook 04 confirms. It is natural
# to conjecture the same at every width. We test that with our number of rows, and with three times as many.

# %% tags=["hide-input"]
fine = np.geomspace(0.25, 1000, 400)
levels = [0.3, 1.0, 3.0, 10.0, 30.0]
at_best = {}
some = {}
for rows_per_input in (psi2, 3 * psi2):
    tuned = model.but(psi1=fine, psi2=rows_per_input, noise=1 / np.array(levels)[:, None], ridge="best")
    at_best[rows_per_input] = np.where(tuned.numeric_ridge() > 0, tuned.calibrating_temperature(REPAIRED), np.nan)
    tried = rows_per_input * np.array([1 / 3, 4 / 3, 3])
    simulated = tuned.but(psi1=tried, noise=[0.1], trials=2 * trials).simulate(REPAIRED)
    some[rows_per_input] = average(simulated.assign(T=1 / simulated.ratio), "T")

# %%
figure, axes = panels(*(f"ψ₂ = {rows_per_input:g}" for rows_per_input in at_best), sharey=True)
colours = dict(zip(levels, shades(len(levels)), strict=True))
for ax, rows_per_input in zip(axes, at_best, strict=True):
    for rho, curve in zip(levels, at_best[rows_per_input], strict=True):
        ax.plot(fine[::3], curve[::3], color=colours[rho], label=f"ρ = {rho:g}")
    points(ax, some[rows_per_input], color=colours[10.0], label="simulated, ρ = 10")
    guide(ax, y=1)
    ax.set(xscale="log", xlabel="width ψ₁")
axes[0].set(ylabel="calibrating temperature T★")
show(
    figure,
    "best_ridge_temperature",
    "T★ at the ridge with the least risk, with fitted noise. A curve ends where that ridge reaches zero. Weak signals "
    "are nearly calibrated. Strong ones are cold in a wide model, and more so with more rows.",
)

# %%
few_rows, many_rows = at_best.values()
say(f"The least T★ is {number(np.nanmin(few_rows))} with fewer rows, and {number(np.nanmin(many_rows))} with more.")
coldest = some[3 * psi2].iloc[-1]
conclude(
    "The conjecture is false. At finite width the ridge with the least risk can be cold, in the limit and in "
    "simulation, and with the greater number of rows T★ falls below 0.7.",
    [np.nanmin(few_rows) < 0.95, np.nanmin(many_rows) < 0.7, coldest.simulated + 3 * coldest.se < 1],
)

# %% [markdown]
# At infinite width the features act as the linear inputs plus an extra ridge. That is the teacher's own form, so one
# ridge is best for every purpose. At finite width the features also distort the linear part, and the ridge with the
# least risk is no longer the one that calibrates. This is a good case for the authors: tuning the ridge for accuracy
# does not remove the need to cool. [Clarté et al. (2023)](references.ipynb#clarte2023) found a similar split in
# classification, where the evidence chose a calibrated model and the least error did not. In regression we can see why.
#
# ## What the evidence knows
#
# Let $\ell(\alpha)$ be the log evidence at the penalty $\alpha$. Leave out row $i$, and predict it from the others with
# the same $s^2$. Call its leverage $h_i$, and let $u_i$ be its squared error over its predictive variance
# $s^2(1 + h_i)$. In a calibrated model $u_i$ is 1 on average.
#
# **Proposition.** Take any features $Z$, any targets $y \ne 0$ and any $\alpha > 0$, and fit $s^2$ by the evidence.
# Then, with the weights $w_i = 1/(1 + h_i)$,
#
# $$\frac{d\ell}{d\log\alpha} = \tfrac12 \sum_i w_i\,(u_i - 1).$$
#
# So the evidence rises with a smaller ridge exactly when $T_\text{ev} = \sum w_i u_i / \sum w_i$ is below 1.
#
# *Proof.* Write $G = (ZZ^\top + \alpha I)^{-1}$. The fitted noise is $s^2 = \alpha\, y^\top G y/n$, and up to a
# constant $\ell = -\tfrac n2 \log y^\top G y + \tfrac12\log\det G$. Since $dG/d\alpha = -G^2$,
#
# $$\frac{d\ell}{d\log\alpha} = \frac{\alpha^2\, y^\top G^2 y}{2 s^2} - \frac{\alpha}{2}\operatorname{tr} G.$$
#
# The left-out row has the error $(Gy)_i/G_{ii}$, and $w_i = \alpha G_{ii}$. So $w_i u_i = \alpha^2 (Gy)_i^2/s^2$, and
# the two terms are the sums of $w_i u_i/2$ and of $w_i/2$. ∎
#
# That is exact for every data set. To reach $T^\star$ takes two assumptions.
#
# 1. *New rows are like left-out rows.* They come from the same law, and the features were fixed before the targets were
#    seen. Then $T^\star$ is estimated by the mean left-out error over the mean left-out variance. This is the
#    *leave-one-out temperature* $T_\text{loo} = \sum w_i^{-1} u_i / \sum w_i^{-1}$.
# 2. *The leverages are equal.* $T_\text{ev}$ and $T_\text{loo}$ average the same $u_i$ with opposite weights, so they
#    then agree. Generalised cross-validation ([Golub et al., 1979](references.ipynb#golub1979)) takes the same step. It
#    is safe for many isotropic inputs, where one row is much like another, except near $N = n$ with almost no ridge.
#
# **Corollary.** Under both, the posterior is cold where the evidence wants a smaller ridge, and it is calibrated where
# the evidence has a maximum at a positive ridge.
#
# The idea has close relatives. [Adlam et al. (2020)](references.ipynb#adlam2020) liken tuning a temperature to
# empirical Bayes, [Zhang et al. (2024)](references.ipynb#zhang2024) show that cooling the likelihood improves the
# log loss only of a model that underfits, and [Bachoc (2013)](references.ipynb#bachoc2013) scales a Gaussian process's
# variance by leave-one-out.


# %%
def temperatures(posterior, alpha, Z_test, y_test):
    """T★ on new rows, and its two estimates from the training rows."""
    w = 1 / (1 + posterior.leave_one_out_leverage(alpha))
    u = w * posterior.leave_one_out(alpha) ** 2 / posterior.evidence_noise(alpha)
    law = posterior.predict(Z_test, alpha=alpha)
    return {
        "new rows": metrics.mse(law, y_test) / law.variance.mean(),
        "leave-one-out": np.average(u, weights=1 / w),
        "evidence": np.average(u, weights=w),
        "slope": np.sum(w * (u - 1)) / 2,
        "unevenness": w.std() / w.mean(),
    }


# %% [markdown]
# We try both estimates on single data sets. We also let the evidence choose the ridge, and see what $T^\star$ is then.


# %% tags=["hide-input"]
def one_data_set(setting, trial):
    data = setting.draw(trial)
    Z, Z_test = setting.features(trial, data.X, data.X_test)
    posterior = Posterior(Z, data.y)
    best = posterior.evidence_alpha()
    law = posterior.predict(Z_test, alpha=best)
    tuned = {"tuned": metrics.mse(law, data.y_test) / law.variance.mean(), "at zero": best == 0}
    return temperatures(posterior, setting.alpha(), Z_test, data.y_test) | tuned


cases = {(width, rho): model.but(psi1=width, noise=1 / rho) for width in (0.5, 4.0, psi1) for rho in (0.5, 1 / noise)}
single = pd.DataFrame(
    {"psi1": width, "rho": rho, "trial": trial, **one_data_set(setting, trial)}
    for (width, rho), setting in cases.items()
    for trial in range(trials)
)

# %%
ESTIMATES = ["new rows", "leave-one-out", "evidence"]
table = pd.DataFrame({name: estimates(average(single, name, ["psi1", "rho"])) for name in ESTIMATES})
table["new rows, at the evidence's ridge"] = estimates(average(single, "tuned", ["psi1", "rho"]))
table["share in which that ridge is 0"] = single.groupby(["psi1", "rho"])["at zero"].mean()
tabulate(table, digits=2)


# %%
def finds(rows, name, by):
    """Whether an estimate is within three standard errors, plus 10%, of T★ on new rows, in each setting."""
    gaps = average(rows.assign(gap=np.log(rows[name] / rows["new rows"])), "gap", by)
    return gaps.simulated.abs() <= 0.1 + 3 * gaps.se.fillna(0.0)


interior = single.tuned[~single["at zero"]]
say(f"Where the evidence chose a positive ridge, new rows needed T★ = {estimate(interior.mean(), interior.sem())}.")
conclude(
    "With isotropic inputs, both estimates are within 10% and three standard errors of T★ in every setting. A positive "
    "ridge chosen by the evidence calibrates to 10% on average.",
    [
        *finds(single, "leave-one-out", ["psi1", "rho"]),
        *finds(single, "evidence", ["psi1", "rho"]),
        abs(interior.mean() - 1) < 0.1,
    ],
)

# %% [markdown]
# ## Two counter-examples
#
# **Unequal leverages.** The bundled concrete table has eight inputs, and its mixes come in families of near copies. We
# fit 800 ReLU features, scaled by $1/\sqrt N$, to 400 of its rows, and test on the others. Some mixes appear more than
# once, so we also try it with one row for each.

# %% tags=["hide-input"]
ROWS, FEATURES = 400, 800
alphas = np.geomspace(1e-5, 10, 7)
X, y = datasets.load("concrete")
versions = {"all rows": np.arange(len(y)), "no repeats": np.unique(X, axis=0, return_index=True)[1]}


def concrete(version, trial):
    rng = stream(seed, trial, "concrete")
    train, test = np.split(rng.permutation(versions[version]), [ROWS])
    inputs = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
    Z = relu(inputs @ rng.standard_normal((X.shape[1], FEATURES))) / np.sqrt(FEATURES)
    targets = y - y[train].mean()
    return Posterior(Z[train], targets[train]), Z[test], targets[test]


rows = []
for version in versions:
    for trial in range(trials):
        posterior, *test = concrete(version, trial)
        rows += [{"version": version, "trial": trial, "alpha": a, **temperatures(posterior, a, *test)} for a in alphas]
real = pd.DataFrame(rows)

# %% [markdown]
# The proposition itself assumes nothing, so it must hold here too. We check it against a numerical derivative.

# %%
STEP = 0.001
slopes = (posterior.log_evidence(alphas * np.exp(STEP)) - posterior.log_evidence(alphas / np.exp(STEP))) / (2 * STEP)
assert_allclose(real.slope[-len(alphas) :], slopes, rtol=1e-3, atol=1e-3)
assert_allclose(real["leave-one-out"].iloc[-1], selectors.leave_one_out(posterior, alphas[-1]))

# %% [markdown]
# **Anisotropic inputs.** We return to the worked example, and give input $k$ a variance proportional to $k^{-a}$. The
# teacher is still linear, with a random direction and variance 1. The limits know nothing of $a$.

# %% tags=["hide-input"]
rows = []
for decay in (0.0, 1.0, 2.0):
    for trial in range(trials):
        data = misspecified.draw("anisotropic inputs", model, trial, decay=decay)
        Z, Z_test = model.features(trial, data.X, data.X_test)
        found = temperatures(Posterior(Z, data.y), model.alpha(), Z_test, data.y_test)
        rows.append({"decay": decay, "trial": trial, **found})
uneven = pd.DataFrame(rows)
t_star = model.calibrating_temperature(REPAIRED)

# %%
figure, (left, right) = panels("Concrete, all rows", "Anisotropic inputs")
for k, name in enumerate(ESTIMATES):
    style = {"color": f"C{k}", "marker": "osD"[k], "markersize": 8 - 2 * k, "linestyle": ":"}
    points(left, average(real, name, "alpha", version="all rows"), label=name, **style)
    points(right, average(uneven, name, "decay"), **style)
right.axhline(t_star, color="black", linestyle="--", linewidth=1, label="limit for isotropic inputs")
guide(left, y=1)
guide(right, y=1)
left.set(xscale="log", yscale="log", xticks=[1e-4, 0.01, 1], xlabel="penalty α", ylabel="temperature")
right.set(xticks=[0, 1, 2], xlabel="decay a of the inputs' variances", ylabel="temperature")
show(
    figure,
    "counter_examples",
    "T★ on new rows and its two estimates, with one standard error. On concrete the evidence's estimate goes wrong as "
    "the penalty falls. With anisotropic inputs the limit goes wrong. Leave-one-out follows the new rows in both.",
)

# %%
least = real[real.alpha == alphas[0]]
table = pd.DataFrame({name: estimates(average(least, name, "version")) for name in [*ESTIMATES, "unevenness"]})
steepest = average(uneven, "new rows", "decay").iloc[-1]
say(f"Concrete at α = {alphas[0]:.5f}. The last column is the weights' standard deviation over their mean:")
tabulate(table)
say(
    f"In the isotropic data sets above, that unevenness is at most {number(single.unevenness.max(), 2)}. With a = 2 "
    f"the worked example needs T★ = {estimate(*steepest)}, where the limit says {number(t_star)}."
)

# %%
means = least.groupby("version")[ESTIMATES].mean()
lowest = steepest.simulated - 3 * steepest.se
conclude(
    "On concrete at the smallest penalty, the evidence's estimate is over twice T★, with or without repeats.",
    means.evidence > 2 * means["new rows"],
)
conclude("With a = 2 the worked example is hot, although its isotropic limit is cold.", t_star < 1 < lowest)
conclude(
    "Leave-one-out is within 10% and three standard errors of T★ at every penalty and every decay.",
    [*finds(real, "leave-one-out", ["version", "alpha"]), *finds(uneven, "leave-one-out", "decay")],
)

# %% [markdown]
# So on concrete the evidence is wrong about the size of $T^\star$. It need not be wrong about the side: without repeats
# both are hot, and with them $T^\star$ is too uncertain to say.
#
# The evidence gives most weight to the rows with a near copy, whose variances are tiny and whose errors are not. The
# mean variance on new rows comes mostly from the isolated ones. No one temperature suits both kinds, so $T^\star$ is
# itself only a summary here. For anisotropic inputs the remedy is a limit that knows their spectrum, as in
# [Hastie et al. (2022)](references.ipynb#hastie2022) and [notebook 15](15_any_features.ipynb).
#
# ## What to do
#
# 1. Fit the noise. With known noise and a small ridge, a wide model's variance is mostly its prior's.
# 2. If you may choose the ridge, let the evidence choose it. Then compute the leave-one-out temperature, since the
#    ridge may be zero or the leverages unequal.
# 3. Multiply the predictive variance by that temperature, which may be hot. If the features were learnt from the same
#    rows, use held-out rows instead, as [notebook 14](14_beyond_random_features.ipynb) explains.

# %%
worked = single[(single.psi1 == psi1) & (single.rho == 1 / noise)]
record(
    limit_t_star=t_star,
    t_star=worked["new rows"].mean(),
    leave_one_out=worked["leave-one-out"].mean(),
    rho_star=theory.critical_snr(activation),
)

# %% [markdown]
# ## Things to try
#
# 1. Set `ridge = 0.1`. Why does the cold region grow with fitted noise, and shrink with known noise?
# 2. Set `activation = "tanh"`, whose nonlinear rest is small. How far up does the boundary move?
# 3. Repeat the proof with the noise known, so that $s^2 = \tau^2$ whatever the penalty. Which term is new?
