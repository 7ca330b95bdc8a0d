# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Two best temperatures
#
# [Mukherjee and Berchuck (2025)](references.ipynb#mukherjee2025), or MB, give a temperature two jobs. $T_\text{risk}$
# should minimise the error, and $T_\text{cal}$ should make the variance match it. Their §4–5 say that both lie near 1
# in a narrow or noisy model, and that both fall below 1 in a wide model with little noise, which we call *quiet*.
# Their Figure 1 illustrates this. We compute it in the limit of large models, for isotropic inputs, a linear teacher
# and the paper's known noise.
#
# **The authors' best case is real.** They define tempering by (19), a power of the whole posterior. Wherever the
# posterior is too wide, one cold temperature of that kind makes its mean variance equal the error exactly. And a wide
# model can be both too wide and over-regularised, as they say, if the prior's scale $\phi^2$ lies in a window. The
# paper gives no value for $\phi^2$, so we sweep it.
#
# **But the two jobs need two different temperings.** A power of the posterior leaves the error alone. A power of the
# likelihood, (20), which all the paper's formulas follow, does move the error. It gains only as far as the ridge was
# wrong. And wherever we find a variance of over twice the error, no cooling of that kind calibrates it.
#
# [Notebook 01](01_background.ipynb) has the notation. Here "error" always includes the noise, as MB's $R$ does. The
# limit of the error is due to [Mei and Montanari (2022)](references.ipynb#mei2022), and its comparison with the
# posterior's variance to [Baek et al. (2023)](references.ipynb#baek2023). MB build on both, and so do we.

# %% tags=["parameters"]
d = 400  # inputs of the largest simulation
psi1 = 4.0  # features per input, in the simulations and in the recorded results
psi2 = 2.0  # training rows per input
noise = 0.1  # τ², where the signal has variance 1
prior_scale = 1.0  # φ² in MB's prior (6). The paper gives no value, so verdicts also try 10 and 100 times this one.
temperature = 0.5
activation = "relu"  # "relu", "erf", "tanh" or "module:function"
trials = 10
seed = 0

# %%
import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid
from scipy.signal import find_peaks

from coldpost import metrics, record, theory
from coldpost.activations import resolve
from coldpost.experiments.gaussian import MODELS, NOISES, Grid, near
from coldpost.experiments.regimes import SCANNED, base_ridge, best_temperatures
from coldpost.experiments.sphere import penalty
from coldpost.experiments.summary import root_mean_square
from coldpost.features import random_features
from coldpost.paper.judging import conclude, judge, survey
from coldpost.paper.parameters import validate
from coldpost.paper.plotting import guide, panels, points, shades, show
from coldpost.paper.prose import listed, number, say, tabulate
from coldpost.posterior import Posterior

validate(globals())

# %% [markdown]
# ## The algebra of §2–4
#
# MB's prior is $\beta \sim \mathcal N(0, (\phi^2/N) I)$. With noise variance $\tau^2$, and with the likelihood raised
# to the power $1/T$, the posterior is Gaussian with
#
# $$\Sigma_T^{-1} = \frac{Z^\top Z}{T\tau^2} + \frac{N}{\phi^2} I, \qquad
#   \hat\beta_T = \Sigma_T \frac{Z^\top y}{T\tau^2}.$$
#
# Four of the paper's claims are identities about this distribution. We test them on a small model, with dense matrices.

# %%
n = 30
N = 40
tau2 = 0.1
phi2 = 4.0
rng = np.random.default_rng(seed)
features = random_features(rng.standard_normal((n + 1, 10)), rng.standard_normal((N, 10)), resolve(activation))
Z, (z,) = np.split(features / features.std(), [n])
y = rng.standard_normal(n)
small = f"known noise; {activation}; d = 10, N = {N}, n = {n}, τ² = {tau2}, φ² = {phi2:g}, seed {seed}"


def tempered(T, phi2=phi2):
    """The mean and covariance of the weights, with the likelihood at temperature T."""
    covariance = np.linalg.inv(Z.T @ Z / (T * tau2) + N / phi2 * np.eye(N))
    return covariance @ Z.T @ y / (T * tau2), covariance


def ridge_fit(alpha):
    return np.linalg.lstsq(np.vstack([Z, np.sqrt(alpha) * np.eye(N)]), np.append(y, np.zeros(N)))[0]


# %%
def differences(pairs):
    return pd.Series({part: np.linalg.norm(a - b) / np.linalg.norm(b) for part, (a, b) in pairs.items()})


def identity(key, pairs, control=None):
    """Judge a claim that says that the two sides of each pair are equal."""
    gaps = differences(pairs)
    parts = ", and ".join(f"{number(round(gap, 8))} for {part}" for part, gap in gaps.items())
    found = f"Relative to their size, the two sides differ by {parts}."
    judge(key, gaps < 1e-8, found, setting=small, control=differences(control) < 1e-8 if control else None)


# %% [markdown]
# **The ridge.** At $T = 1$ the mean is ridge regression with the penalty $\lambda_\text{MB} = \tau^2 N/\phi^2$, as (11)
# says. The objective (9) drops the factor $N$, so its minimiser is another vector. We put the factor back, here and in
# (22). Tempering the likelihood then multiplies the penalty by $T$.

# %% tags=["hide-input"]
alpha = tau2 * N / phi2
mean, covariance = tempered(1)
from_prior = {"the prior (6)": (mean, ridge_fit(alpha))}
multiplied = {f"T = {T}": (tempered(T)[0], ridge_fit(T * alpha)) for T in (0.1, 2)}
divided = {f"T = {T}": (tempered(T)[0], ridge_fit(alpha / T)) for T in (0.1, 2)}

# %% tags=["hide-input"]
identity("M1/printed", from_prior | {"the objective (9)": (ridge_fit(tau2 / phi2), mean)})
identity("M1/factor-restored", from_prior | {"the objective (9)": (ridge_fit(N * tau2 / phi2), mean)})
identity("M3/printed", multiplied, control=divided)

# %% [markdown]
# **Two temperings.** (19) raises the whole posterior to the power $1/T$, which keeps the mean and multiplies the
# covariance by $T$. This is what the wider field means by a cold posterior
# ([Wenzel et al., 2020](references.ipynb#wenzel2020)). (20) raises only the likelihood. The paper calls the two
# equivalent, but they are equal only if (20) also cools the prior, to $T\phi^2$. As the paper prints both, we try both.

# %% tags=["hide-input"]
for key, scale in (("M2/printed", phi2), ("M2/prior-tempered", 0.5 * phi2)):
    cold_mean, cold_covariance = tempered(0.5, scale)
    identity(key, {"the mean at T = 0.5": (cold_mean, mean), "the covariance": (cold_covariance, 0.5 * covariance)})

# %% [markdown]
# **The variance.** §4.1 writes $S^2$ as a function of $T\lambda$ alone. If so, halving $T$ and doubling $\lambda$ would
# change nothing. But $\Sigma_T = T\tau^2 (Z^\top Z + T\lambda_\text{MB} I)^{-1}$ has a second $T$ in front. This is a
# slip of notation: the opening of §4 does mention that factor.

# %% tags=["hide-input"]
warm = z @ covariance @ z
cold = z @ tempered(0.5, phi2 / 2)[1] @ z
identity("M25/printed", {"S² with T halved and λ doubled": (tau2 + cold, tau2 + warm)})
identity("M25/factor-restored", {"(S² − τ²)/T with T halved and λ doubled": (cold / 0.5, warm)})

# %% [markdown]
# ## Do the limits exist?
#
# The paper says that the eigenvalues $e$ of its $Z^\top Z/d$, which is our $Z^\top Z/N$, settle on a fixed
# distribution, but does not give it. It follows from Mei and Montanari's fixed point, which notebook 01 solves. The fit
# has $\sum e/(e + \psi_2\lambda) = g\,d$ degrees of freedom, so the *Stieltjes transform* $m(z) = \operatorname{mean}
# 1/(e - z)$ has the limit
#
# $$m(-\psi_2\lambda) = \frac{1 - g/\psi_1}{\psi_2\lambda}.$$
#
# Continue this to complex $\lambda$, and the density at $x$ is $\operatorname{Im} m(x + i0)/\pi$. In our scaling the
# prior's ridge is $\lambda = \tau^2\psi_1/(\phi^2\psi_2)$. We follow five quantities: the share of eigenvalues above
# each $x$, the traces of the paper's $(Z^\top Z + T\lambda_\text{MB} I)^{-1}$ and of its square, the error, and the
# variance.

# %%
ridge = float(base_ridge(psi1, psi2, noise, prior_scale))
shift = psi2 * ridge * temperature
thresholds = np.geomspace(1e-6, 1e5, 6000)


def limits(psi2):
    density = theory.spectral_density(thresholds, psi1, psi2, activation=activation)
    below = cumulative_trapezoid(density, thresholds, initial=0)
    step = 1e-6 * shift  # a small imaginary step gives the derivative of m
    m = theory.stieltjes(-shift + 1j * step, psi1, psi2, activation=activation)
    limit = theory.tempered(psi1, psi2, ridge, noise, temperature=temperature, activation=activation)
    return below[-1] - below, np.array([m.real, m.imag / step, limit.excess_risk + noise, limit.variance])


def measure(sample, d):
    """All N eigenvalues in ascending order, and the other four quantities."""
    Z, y = sample.training
    rows, width = Z.shape
    values = np.linalg.eigvalsh(Z @ Z.T if rows < width else Z.T @ Z)
    e = np.pad(values.clip(0) / width, (width - len(values), 0))
    alpha = penalty(ridge, d=d, features=width, rows=rows)
    law = Posterior(Z, y[:, 0]).predict(sample.test.Z, alpha=alpha, noise=noise, temperature=temperature)
    traces = [np.mean((e + shift) ** -power) for power in (1, 2)]
    return e, np.array([*traces, metrics.mse(law, sample.test.y[:, 0]), law.variance.mean()])


# %% tags=["hide-input"]
one = Grid(d, [psi1], [psi2], [noise], ["linear"], activation=activation, test_points=2000, seed=seed)
sizes = np.unique([max(d // 2**k, 4) for k in range(5)])
measured = [(size, *measure(next(one.but(d=size).samples(trial)), size)) for size in sizes for trial in range(trials)]


def distances(above, scalars):
    """For each quantity, the root mean square gap to its limit at each d. All but the spectrum's are relative."""
    gaps = pd.DataFrame(
        [size, np.abs(1 - np.searchsorted(e, thresholds) / len(e) - above).max(), *(values / scalars - 1)]
        for size, e, values in measured
    ).set_axis(["d", "spectrum", "first trace", "second trace", "error", "variance"], axis=1)
    return {name: root_mean_square(gaps[name], gaps.d) for name in gaps.columns[1:]}


rms = distances(*limits(psi2))

# %%
figure, (left, right) = panels(f"The spectrum at d = {d}", "Distance to the limit")
e = measured[-trials][1]
bulk = e[e > 1e-9 * e.max()]
edges = np.geomspace(bulk[0] / 1.2, 1.2 * bulk[max(len(bulk) - 2, 0)], 50)
*_, bars = left.hist(bulk, edges, weights=np.full(len(bulk), 1 / len(e) / np.log(edges[1] / edges[0])), color="0.8")
bars.set_label("one simulation")
x = np.geomspace(edges[0], edges[-1], 200)
left.plot(
    x, x * theory.spectral_density(x, psi1, psi2, activation=activation), color="black", linewidth=1, label="limit"
)
left.set(xscale="log", xlabel="eigenvalue", ylabel="share per unit of log eigenvalue")
for marker, (name, table) in zip("os^Dv", rms.items(), strict=True):
    points(right, table, linestyle=":", marker=marker, label=name)
right.set(xscale="log", yscale="log", xlabel="inputs d", ylabel="root mean square gap")
right.set_xticks(sizes)
show(figure, "mb_spectrum", "One simulated spectrum with its limit, and how far five quantities are from their limits.")

# %% [markdown]
# Where the spectrum has two humps, the upper one holds the $d$ directions that the features' linear part spans, and the
# lower one is their nonlinear rest. Zero eigenvalues and the one large eigenvalue from $\mu_0$ are not drawn.


# %%
def shrinkage(rms):
    return pd.Series({name: table.simulated.iloc[-1] / table.simulated.iloc[0] for name, table in rms.items()})


shrunk = shrinkage(rms)
judge(
    "M4/printed",
    shrunk <= 0.5,
    f"From d = {sizes[0]} to {sizes[-1]}, the five gaps are multiplied by {listed(shrunk, 2)}.",
    setting=f"known noise, likelihood tempering; {activation}; ψ₁ = {psi1:g}, ψ₂ = {psi2:g}, τ² = {noise:g}, "
    f"φ² = {prior_scale:g}, T = {temperature:g}; {trials} trials, seed {seed}",
    control=shrinkage(distances(*limits(psi2 / 4))) <= 0.5,
)

# %% [markdown]
# ## Figure 1, computed
#
# Take the excess risk $R$ and the mean leverage $L$ from notebook 01. The two temperings give
#
# | Power of the | Error | Variance $S^2$ |
# |:--|:--|:--|
# | posterior, (19) | $\tau^2 + R(\lambda)$ | $\tau^2 + \tau^2\,T\,L(\lambda)$ |
# | likelihood, (20) | $\tau^2 + R(T\lambda)$ | $\tau^2 + \tau^2\,T\,L(T\lambda)$ |
#
# In the first row, $T = R/(\tau^2 L)$ makes the two equal, and it is below 1 exactly where the variance was too large.
# In the second row, $T_\text{risk} = \lambda_\text{opt}/\lambda$: *it says how wrong the ridge at $T = 1$ was*.
#
# The paper sets that ridge in two ways. Its theory takes the prior's, and its experiments tune it. We try a tight, a
# middling and a loose prior, and the tuned ridge, at each point of the paper's grid in §7.2. $T_\text{cal}$ minimises
# the *gap* of (32), $\lvert S^2 - \tau^2 - \text{error}\rvert$.

# %% tags=["hide-input"]
grid = Grid(activation=activation).including(psi1, psi2, noise)
scales = {f"φ² = {factor * prior_scale:g}": factor * prior_scale for factor in (1, 10, 100)} | {"tuned ridge": None}
tight, _, loose, tuned = scales
best = pd.concat(
    [best_temperatures(grid, scale).assign(base=name) for name, scale in scales.items()], ignore_index=True
)


def curves(rows, T, model="likelihood"):
    """The error and the variance, with a row for each of `rows` and a column for each temperature."""
    point = rows[["psi1", "psi2", "ridge", "noise"]].to_numpy().T[..., None]
    limit = theory.tempered(*point, temperature=T, tempering=model, noise_rule=MODELS[model], activation=activation)
    return limit.excess_risk + point[3], limit.variance


def gaps(rows, T, model="likelihood"):
    """The gap of (32), in the same shape."""
    error, variance = curves(rows, T, model)
    return np.abs(variance - rows[["noise"]].to_numpy() - error)


# %%
shown = [(0.5, 4.0, 1.0), (4.0, 2.0, 0.1), (8.0, 2.0, 0.01)]  # narrow and noisy; moderate; wide and quiet
cases = [(*point, base) for point in shown for base in (tight, loose)]
figure, axes = panels(*("ψ₁ = {:g}, ψ₂ = {:g}, τ² = {:g}, {}".format(*case) for case in cases), columns=2)
T = np.geomspace(SCANNED[0], SCANNED[-1], 50)
for ax, case in zip(axes, cases, strict=True):
    row = best[(best[["psi1", "psi2", "noise", "base"]] == list(case)).all(axis=1)]
    error, variance = curves(row, T)
    ax.plot(T, error[0], label="error, likelihood power")
    ax.plot(T, variance[0], "--", label="variance, likelihood power")
    ax.plot(T, curves(row, T, "posterior")[1][0], ":", color="C3", label="variance, posterior power")
    ax.axvline(row.t_risk.item(), color="C2", linestyle="-.", linewidth=2, label="T_risk")
    ax.axvline(row.t_cal.item(), color="C4", linestyle="-.", linewidth=1, label="T_cal")
    guide(ax, x=1)
    ax.set(xscale="log", yscale="log", xlabel="temperature T", ylabel="error and variance")
caption = (
    "The limits against T, from a narrow and noisy model (top) to a wide and quiet one (bottom), each with a tight "
    "prior and then a loose one. Under a posterior power the error keeps its value at T = 1."
)
show(figure, "mb_figure_1", caption)

# %% [markdown]
# The vertical lines belong to the likelihood power. One at the edge of a panel means that the best temperature is there
# or beyond. The dashed variance never falls as $T$ rises, so it has no minimum near 1. It is also bounded above and
# below, so it need not meet the error. Once $N > n$, its floor includes the prior's variance in the directions that
# the data never saw. The dotted variance falls all the way to the noise, because a power of the posterior cools the
# prior as well.

# %% tags=["hide-input"]
too_wide = best[best.ratio > 1]
t_star = (too_wide.error - too_wide.noise) / (too_wide.variance - too_wide.noise)
error, variance = curves(too_wide, t_star.to_numpy()[:, None], "posterior")

COLD = np.logspace(-6, 0, 241)
far_too_wide = best[best.ratio > 2]
cooled_error, cooled_variance = curves(far_too_wide, COLD)
least_ratio = (cooled_variance / cooled_error).min(axis=1)

# %%
conclude(
    "Wherever the variance exceeds the error, a power of the posterior with T < 1 makes them equal.",
    (t_star < 1).all() and np.allclose(variance, error),
)
conclude(
    "Wherever on the grid the variance is over twice the error, no cold power of the likelihood makes them equal.",
    (least_ratio > 1).all(),
)

# %% [markdown]
# ## Too wide and over-regularised at once?
#
# §5.3 says that a wide, quiet model has too much variance *and* too much ridge. A tight prior gives the second, and a
# loose one the first. Is there a prior between them that gives both? We sweep $\phi^2$, and add $\psi_1 = 32$ to the
# paper's grid, since the claim is about $\psi_1 \gg \psi_2$.

# %% tags=["hide-input"]
wide = Grid(psi1=[8.0, 32.0], psi2=[1.0, 2.0], noise=[0.01, 0.1], activation=activation)
priors = np.unique(np.outer([0.1, 1, 10, 100], [1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10]).round(6))
sweep = pd.concat([best_temperatures(wide, scale).assign(phi2=scale) for scale in priors], ignore_index=True)
sweep["cold_gain"] = sweep.gain.where(sweep.t_risk < 1, 0.0)
sweep["both"] = (sweep.ratio > 1.1) & (sweep.cold_gain >= 0.01)
less_error = curves(sweep, COLD)[0] <= 0.99 * sweep[["error"]].to_numpy()
less_gap = gaps(sweep, COLD) <= 0.9 * gaps(sweep, 1.0)
sweep["stuck"] = (np.divide(*curves(sweep, COLD)) < 1).all(axis=1)  # the error never reaches the variance
sweep["mended"] = sweep.both & (less_error & less_gap).any(axis=1)

# %%
figure, (left, right) = panels("Is it too wide?", "Is it over-regularised?")
by_model = sweep[sweep.psi2 == 2].groupby(["psi1", "noise"])
for colour, (point, rows) in zip(["C0", "C1", "C2", "C4"], by_model, strict=True):
    for ax, values in ((left, rows.ratio), (right, 100 * rows.cold_gain)):
        ax.plot(rows.phi2, values, color=colour, linewidth=1, label="ψ₁ = {:g}, τ² = {:g}".format(*point))
        ax.plot(rows.phi2[rows.both], values[rows.both], "o", color=colour, markersize=4)
guide(left, y=1)
left.set(xscale="log", yscale="log", xlabel="prior scale φ²", ylabel="variance / error at T = 1")
right.set(xscale="log", xlabel="prior scale φ²", ylabel="error saved by cooling (%)")
caption = (
    "A loose prior makes the model too wide, and a tight one over-regularises it, here at ψ₂ = 2. Dots mark the priors "
    "that do both: a variance 10% over the error, and 1% of the error saved by cooling the likelihood."
)
show(figure, "mb_prior_sweep", caption)

# %%
SIZE = ["psi1", "psi2", "noise"]
windows = sweep[sweep.both].groupby(SIZE)
summary = {
    "least φ²": windows.phi2.min(),
    "greatest φ²": windows.phi2.max(),
    "greatest variance / error": windows.ratio.max(),
    "most error saved (%)": 100 * windows.cold_gain.max(),
}
tabulate(pd.DataFrame(summary))

# %% [markdown]
# So there is a window, and it opens further as the model widens. Within it the two effects trade against each other:
# the most error is saved where the variance is least in excess. Figure 1's caption adds that one cold temperature
# improves both at once.

# %%
LIMIT = f"known noise, linear teacher; {activation}; d → ∞"
some_prior = sweep.groupby(SIZE)[["both", "mended"]].any()
survey(
    "M35/some-prior",
    some_prior.set_axis(["both faults", "one T eases both"], axis=1),
    f"Both faults occur together in {some_prior.both.sum()} of {len(some_prior)} wide settings, for some prior.",
    setting=f"{LIMIT}; ψ₁ = 8, 32; ψ₂ = 1, 2; τ² = 0.01, 0.1; φ² from 0.1 to 1000",
    by=some_prior.index.get_level_values("psi1").map("ψ₁ = {:g}".format),
)
conclude("Some priors make a wide model both too wide and over-regularised.", sweep.both.any())
conclude("Here too, no cold likelihood power mends a variance of over twice the error.", sweep.stuck[sweep.ratio > 2])

# %% [markdown]
# ## The regimes, over the whole grid
#
# The paper names its regimes in words. We test each claim at every point of its grid that the words fit, under each of
# the four ridges. "Near 1" means within a factor of 1.5. Our search runs from $T = 0.01$ to $100$, and a minimum at
# either end counts as cold or hot, but never as near anything.

# %% tags=["hide-input"]
easy = best[(best.psi1 <= best.psi2 / 2) | (best.noise >= 1)]
moderate = best[(best.psi1 > best.psi2) & (best.noise == 0.1)]
hard = best[(best.psi1 >= 4 * best.psi2) & (best.psi1 >= 4) & (best.noise <= 0.01)]

EASY = f"{LIMIT}; MB's grid where N ≤ n/2 or τ² ≥ 1"
MODERATE = f"{LIMIT}; MB's grid where N > n and τ² = 0.1"
HARD = f"{LIMIT}; MB's grid where N ≥ 4n, ψ₁ ≥ 4 and τ² ≤ 0.01"


# %%
def over_ridges(key, rows, setting, parts, found):
    """Judge a claim at the settings in `rows`, under each ridge. `parts` says which settings pass each part of it."""
    survey(key, pd.DataFrame(parts, index=rows.index), found, setting=setting, by=rows.base)


def span(values):
    return f"from {number(values.min(), 2)} to {number(values.max(), 2)}"


# %% [markdown]
# **Narrow or noisy models** are said to need no tempering. But known noise leaves out the signal that a narrow model
# cannot fit, which acts as more noise. The repair fits the noise by the evidence, which counts that signal. With a
# tuned ridge $T_\text{risk}$ is 1 by construction. That is the only part of M7 and M8 that holds as printed, and the
# repair is judged on calibration alone.

# %% tags=["hide-input"]
fitted = best_temperatures(grid, None, "predictive").merge(easy[easy.base == tuned][SIZE])

# %%
parts = {"calibrated": near(easy.ratio, 1.25), "T_risk near 1": near(easy.t_risk), "T_cal near 1": near(easy.t_cal)}
over_ridges("M7/printed", easy, EASY, parts, f"At T = 1, variance over error runs {span(easy.ratio)}.")
survey(
    "M7/fitted-noise",
    near(fitted.ratio, 1.25),
    f"Variance over error runs {span(fitted.ratio)}.",
    setting=EASY.replace("known", "fitted"),
    control=near(easy[easy.base == tuned].ratio, 1.25),
)
parts = {"error": near(easy.t_risk), "variance": near(easy.t_variance)}
found = f"The variance is least at a T of {number(easy.t_variance.max())} or less. "
over_ridges("M8/printed", easy, EASY, parts, found + "Tuning the ridge puts the least error at T = 1 by construction.")

# %% [markdown]
# **Wide and quiet models** are said to be too wide, over-regularised, and cold by both measures. Each of these holds
# under some ridge. The paper adds that in some settings the two temperatures nearly coincide, and we accept a single
# such setting. Where the best ridge is zero, the tuned one is our lowest candidate, $10^{-5}$. Cooling then gains next
# to nothing, and both temperatures run to the cold end of the search, which we do not count as agreement.

# %% tags=["hide-input"]


def agree(rows):
    """Whether T_cal is within a factor of two of T_risk, with neither at an end of the search."""
    both = rows[["t_risk", "t_cal"]]
    return (both.min(axis=1) > SCANNED[0]) & (both.max(axis=1) < SCANNED[-1]) & near(rows.t_cal / rows.t_risk, 2)


matched = {model: gaps(hard, COLD[:-1], model) <= 0.1 * curves(hard, COLD[:-1], model)[0] for model in list(MODELS)[:2]}

# %%
found = f"Variance over error runs {span(hard.ratio)}."
over_ridges("M6/printed", hard, HARD, {"too wide": hard.ratio > 1.1}, found)
found = f"Cooling saves at most {number(100 * hard.gain.where(hard.t_risk < 1, 0).max(), 2)}% of the error."
over_ridges("M9/printed", hard, HARD, {"cooling gains": (hard.t_risk < 1) & (hard.gain >= 0.01)}, found)
found = f"In {sum(hard.t_risk == SCANNED[0])} of these {len(hard)} cases, T_risk is at the cold end of the search."
found += f" Away from its ends, the two temperatures agree in {agree(hard).sum()} cases."
mostly_cold = (hard.t_cal < 1).groupby(hard.base).mean() >= 0.8
passed = mostly_cold.add_prefix("a cold T_cal at ").to_dict() | {"agreement somewhere": agree(hard).any()}
judge("M10/printed", passed, found, setting=HARD)

# %% [markdown]
# §4.2 also says that in many such settings some $T < 1$ closes the gap. Here the two temperings part ways. The power of
# the posterior closes it under every ridge that leaves the model too wide. We take "many" to mean a quarter.

# %%
for model, closed in matched.items():
    found = f"Some T < 1 closes the gap in {closed.any(axis=1).sum()} of these {len(hard)} cases."
    share = pd.Series(closed.any(axis=1), hard.base.rename("ridge at T = 1")).groupby(level=0).mean()
    judge(f"M36/{model}", share >= 0.25, found, setting=HARD, table=share.to_frame("share of settings"))

# %% [markdown]
# **In between**, with more features than rows and moderate noise, both temperatures should again be cold. And §5.1
# says that the gap typically has a single clear minimum over $T$, which we ask of both overparameterised regimes.

# %% tags=["hide-input"]
over = pd.concat([moderate, hard])


def minima(model):
    """For each setting, how many dips of at least 1% the gap has between T = 1e-6 and 1e6."""
    dips = [find_peaks(-np.log(gap + 1e-12), prominence=0.01)[0] for gap in gaps(over, np.logspace(-6, 6, 481), model)]
    return pd.Series(map(len, dips), over.index)


# %% tags=["hide-input"]
parts = {"T_risk cold": moderate.t_risk < 0.95, "T_cal cold": moderate.t_cal < 0.95}
found = f"Away from the search's ends, the two agree in {agree(moderate).sum()} of these {len(moderate)} cases."
over_ridges("M26/printed", moderate, MODERATE, parts, found)
for model in matched:
    count = minima(model)
    found = f"Of {len(over)} cases, {sum(count == 0)} have no minimum in the search, and {sum(count > 1)} have several."
    over_ridges(f"M37/{model}", over, f"{LIMIT}; the settings of M26 and M9", {"one minimum": count == 1}, found)

# %% [markdown]
# ## Double descent under tempering
#
# The error peaks at $N = n$ because the fit chases noise along tiny eigenvalues, and a ridge prevents that, as Mei and
# Montanari showed. So the peak needs a *weak* ridge. We add a prior that is looser still.

# %% tags=["hide-input"]
MODERATE_NOISE = 0.1
widths = psi2 * 2 ** np.linspace(-3, 3, 1201)
looser = f"φ² = {10_000 * prior_scale:g}"


def ladder(scale):
    """A row for each width, with the ridge of one prior."""
    ridges = base_ridge(widths, psi2, MODERATE_NOISE, scale, activation)
    return pd.DataFrame({"psi1": widths, "psi2": psi2, "noise": MODERATE_NOISE, "ridge": ridges})


ladders = {base: ladder(scales[base]) for base in (tight, tuned, loose)} | {looser: ladder(10_000 * prior_scale)}
around = np.flatnonzero(near(widths / psi2, 2))  # the places from N = n/2 to N = 2n


def peak(values):
    """The width and height of a maximum between N = n/2 and 2n, at least 1% above a dip on each side."""
    tops = np.intersect1d(find_peaks(np.log(values.ravel()), prominence=0.01)[0], around)
    return (widths[tops[0]], values.ravel()[tops[0]]) if len(tops) else (np.nan, np.nan)


# %%
figure, axes = panels(*ladders, columns=2, sharey=True)
drawn = (np.arange(len(widths)) % 10 == 0) | near(widths / psi2, 1.05)  # every tenth width, and all at the peak
for ax, all_widths in zip(axes, ladders.values(), strict=True):
    rows = all_widths[drawn]
    for T, colour in zip((0.1, 1, 2), shades(3), strict=True):
        ax.plot(rows.psi1, curves(rows, T)[0], color=colour, label=f"error, T = {T}")
    ax.plot(rows.psi1, curves(rows, 1.0)[1], "--", color="C1", label="variance, known noise")
    ax.plot(rows.psi1, curves(rows, 1.0, "predictive")[1], ":", color="C3", label="variance, fitted noise")
    guide(ax, x=psi2, name="N = n")
    ax.set(xscale="log", yscale="log", ylim=(0.05, 400), xlabel="width ψ₁", ylabel="error and variance")
caption = f"Error under a likelihood power, and variance at T = 1, against the width. ψ₂ = {psi2:g} and τ² = 0.1."
show(figure, "mb_double_descent", caption)

# %% [markdown]
# Where there is a peak, it is *heating* that lowers it, since that strengthens the ridge. The variance has no spike.
# But with known noise it climbs a cliff at $N = n$, which steepens as the prior loosens. With the tuned ridge it soars
# further out, where that ridge falls to zero. With fitted noise it passes $N = n$ smoothly under each of these priors,
# and that is the variance whose limit Baek et al. give.


# %% tags=["hide-input"]
def descent(model):
    """For each prior of the sweep, whether the error peaks near N = n, and the factor by which the variance changes."""
    rows = {}
    for scale in priors:
        error, variance = curves(ladder(scale), 1.0, model)
        rows[scale] = {"peaks": np.isfinite(peak(error)[1]), "factor": variance[around].max() / variance[around].min()}
    return pd.DataFrame.from_dict(rows, orient="index")


def shifted(model):
    """Whether the loose prior's peak is lower at T = 2 than at T = 1, whether it has moved, and the two peaks."""
    before, after = (np.array(peak(curves(ladders[loose], T, model)[0])) for T in (1.0, 2.0))
    place, height = after / before
    return {"lower": height <= 0.95, "moved": abs(place - 1) >= 0.01}, before, after


# %%
LADDER = f"linear teacher; {activation}; ψ₂ = {psi2:g}, τ² = 0.1; d → ∞"
for key, model in (("M5/printed", "likelihood"), ("M5/fitted-noise", "predictive")):
    rows = descent(model)
    peaked = rows[rows.peaks]
    passed = {"a peak in the error": len(peaked) > 0, "a smooth variance": len(peaked) > 0 and peaked.factor.max() < 4}
    found = (
        f"The error peaks for φ² {span(peaked.index)}. "
        f"With those priors, the variance changes between N = n/2 and 2n by a factor {span(peaked.factor)}."
    )
    judge(key, passed, found, setting=f"{NOISES[MODELS[model]]}, φ² from 0.1 to 1000, {LADDER}")

passed, before, after = shifted("likelihood")
judge(
    "M11/printed",
    passed,
    f"At T = 1 the peak is {number(before[1])} high, at ψ₁ = {number(before[0])}. "
    f"At T = 2 it is {number(after[1])} high, at ψ₁ = {number(after[0])}.",
    setting=f"{loose}, {LADDER}",
    control=shifted("posterior")[0],
)

# %% [markdown]
# §5.3 adds that the gap widens near $N = n$, and that cooling narrows it there. With known noise it is not widest
# there, but at $N = n/2$ or $2n$. With fitted noise and a weak ridge it does widen at $N = n$. But the cause is the
# peak of the error, so the model is too *confident* there, and it is heating that helps. Further out, cooling does
# help: at $N = 2n$, a loose prior with known noise leaves a wide gap that a cold power of the posterior closes.


# %%
def at_threshold(rows, models):
    """The gap at N = n/2, n and 2n, and the least that any of the `models` can make it."""
    below, at, above = (rows.iloc[[place]] for place in (around[0], len(widths) // 2, around[-1]))
    return {
        "gap at n/2": gaps(below, 1.0, models[0]).item(),
        "at n": gaps(at, 1.0, models[0]).item(),
        "at 2n": gaps(above, 1.0, models[0]).item(),
        "at n, cooled": min(gaps(at, COLD, model).min() for model in models),
        "at n, heated": min(gaps(at, 1 / COLD, model).min() for model in models),
        "at 2n, cooled": min(gaps(above, COLD, model).min() for model in models),
    }


near_threshold = {
    rule: pd.DataFrame({base: at_threshold(rows, models) for base, rows in ladders.items()}).T
    for rule, models in (("known", ["likelihood", "posterior"]), ("fitted", ["predictive"]))
}
tabulate(pd.concat(near_threshold, names=["noise rule", "ridge at T = 1"]).round(2))

# %%
for key, rule in (("M30/printed", "known"), ("M30/fitted-noise", "fitted")):
    table = near_threshold[rule]
    widens = table["at n"] > table[["gap at n/2", "at 2n"]].max(axis=1)
    cooled, heated = (table[f"at n, {how}"] <= 0.9 * table["at n"] for how in ("cooled", "heated"))
    judge(
        key,
        {"the widening": widens.any(), "the cooling": cooled.any()},
        f"The gap is widest at N = n under {widens.sum()} of the four ridges. Cooling narrows it there under "
        f"{cooled.sum()}, and heating under {heated.sum()}.",
        setting=f"{rule} noise, {LADDER}",
        control=heated.any(),
    )

# %% [markdown]
# ## One worked example

# %%
here = best[best.base == tight].set_index(SIZE).loc[psi1, psi2, noise]
say(
    f"At ψ₁ = {number(psi1)}, ψ₂ = {number(psi2)} and τ² = {number(noise)}, the prior's ridge is {number(ridge)}. "
    f"T_risk = {number(here.t_risk, 2)} saves {number(100 * here.gain, 2)}% of the error."
)
record(t_risk=here.t_risk, t_cal=here.t_cal, gain=here.gain, ratio=here.ratio)

# %% [markdown]
# ## Things to try
#
# 1. The prior gives $f(x)$ the variance $\phi^2/(2\psi_1)$ under ReLU, and the signal has variance 1. Which $\phi^2$
#    makes them equal? Compare it with the windows in the table above.
# 2. Set `psi1 = 0.5`. Why has the spectrum only one hump?
# 3. Show that $T\,L(T\lambda)$ rises with $T$, by writing it as a sum over eigenvalues.
#
# [Next](06_choosing_temperature.ipynb): can one data set find these temperatures?
