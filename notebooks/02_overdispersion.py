# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Is the posterior too wide?
#
# Theorem 1 of [Li, Bai and Zheng (2024)](references.ipynb#li2024), or LBZ, says that a very wide model with almost no
# ridge is *overdispersed*: its predictive variance exceeds its error on new rows. We follow the paper from its prior to
# that theorem. As there, the inputs are isotropic, and we take the width to infinity and the ridge to zero. The prior
# is printed upside down, and the theorem needs it mended.
#
# With that done, the theorem is true of the model that the paper describes, which knows its noise variance. That model
# is overdispersed at every signal-to-noise ratio $\rho$, and without bound. The paper's formulas belong to another
# model, which fits its noise variance. That one is overdispersed only when $\rho$ exceeds a threshold $\rho_\star$, as
# the last line of the paper's proof assumes. Below the threshold it is too narrow. The threshold is due to
# [Mei and Montanari (2022)](references.ipynb#mei2022), and its role here to
# [Baek et al. (2023)](references.ipynb#baek2023).
#
# [Notebook 01](01_background.ipynb) has the notation. The defaults below are the paper's own. Each box is a verdict on
# one of the paper's claims, and [the verdicts page](verdicts.ipynb) explains how they are reached.

# %% tags=["parameters"]
d = 200  # inputs
psi1 = 8.0  # the width at which results are recorded and the effect of d is measured
psi1_grid = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0]  # the widths N/d in the figures
psi2 = 1.5  # training rows per input
noise = 0.1  # τ², where the signal has variance 1
nonlinear = 0.0  # F★², the variance of a quadratic part of the teacher
ridge = 1e-4  # λ
activation = "relu"  # "relu", "erf", "tanh" or "module:function"
trials = 20
test_points = 5000
seed = 0

# %%
import numpy as np
import pandas as pd

from coldpost import record, theory
from coldpost.activations import hermite, resolve
from coldpost.experiments.sphere import PLOTTED, REPAIRED, STATED, Experiment, around
from coldpost.experiments.summary import agrees, average, root_mean_square
from coldpost.paper.judging import conclude, judge
from coldpost.paper.parameters import validate
from coldpost.paper.plotting import guide, panels, points, show
from coldpost.paper.prose import each, estimates, number, say, tabulate

validate(globals())
widths = around([*psi1_grid, psi1], psi2)  # with some on each side of N = n
paper = Experiment(d, widths, psi2, noise, ridge, activation, nonlinear, trials, test_points, seed)

# %% [markdown]
# ## The prior, as printed
#
# LBZ choose their scaling so that the fit stays non-trivial as $d$ grows. Two slips get in the way. The prior in (6)
# has variance $\tau^2\psi_1\psi_2\lambda/d$, so the penalty is
#
# $$\alpha = \frac{d}{\psi_1\psi_2\lambda} \qquad\text{instead of}\qquad \alpha = d\,\psi_1\psi_2\lambda.$$
#
# A small $\lambda$, which is meant to switch the penalty off, makes it huge. And the directions in (2) have length 1
# instead of $\sqrt d$, which shrinks each feature's argument by $\sqrt d$. We fit the model with each slip, with both
# and with neither, and measure the *power* of its predictions: their mean square. That of the teacher's linear part is
# 1.

# %%
sigma = resolve(activation)
brief = paper.but(psi1=psi1, trials=min(trials, 3), test_points=min(test_points, 500))


def power(size, prior_printed, directions_printed):
    shrink = np.sqrt(size) if directions_printed else 1.0
    effective = 1 / ((psi1 * psi2) ** 2 * ridge) if prior_printed else ridge
    return brief.but(d=size, ridge=effective, activation=lambda z: sigma(z / shrink)).simulate(STATED).power.mean()


sizes = pd.Index([max(d // 4, 4), d], name="d")
slips = {"as printed": (1, 1), "directions mended": (1, 0), "prior mended": (0, 1), "both mended": (0, 0)}
powers = pd.DataFrame({name: [power(size, *slip) for size in sizes] for name, slip in slips.items()}, index=sizes)
tabulate(powers, digits=2)

# %% [markdown]
# With short directions, ReLU features shrink by $\sqrt d$, which acts as a ridge $d$ times larger. Mending the prior
# alone therefore only puts the collapse off. The table shows just its start: the ridge is in effect $d\lambda$, which
# reaches 1 at $d = 1/\lambda$. From here on we mend both, as in the work that LBZ cite.

# %%
survives = (powers.iloc[-1] >= 0.01) & (powers.iloc[-1] / powers.iloc[0] > np.sqrt(sizes[0] / sizes[-1]))
for key, name in (("L1/given", "as printed"), ("L1/mended", "both mended")):
    found = f"The predictions' power is {each(powers[name], digits=2)}."
    judge(key, survives[name], found, setting=brief.setting("T = 1", simulated=True))

# %% [markdown]
# The repair is in the paper's favour. Under the printed prior the weights are held near zero, so the model predicts
# nothing and is sure of it.

# %%
printed_ratio = paper.but(psi1=psi1, ridge=1 / ((psi1 * psi2) ** 2 * ridge)).tempered(STATED).ratio
mended_ratio = paper.but(psi1=psi1).tempered(STATED).ratio
say(
    f"At ψ₁ = {number(psi1)}, with known noise, the limit of variance over error is {number(printed_ratio, 2)} under "
    f"the printed prior, and {number(mended_ratio)} under the mended one."
)
conclude(
    "The printed prior makes this model too narrow, and the mended one too wide.", printed_ratio < 1 < mended_ratio
)

# %% [markdown]
# ## Which variance is formula (17)?
#
# LBZ take the limit of the mean predictive variance from [Baek et al. (2023)](references.ipynb#baek2023):
#
# $$S^2 = \frac{F_1^2}{1 - \chi\zeta^2} + F_\star^2 + \tau^2. \tag{17}$$
#
# They also state that the model knows its noise variance. Since $\chi$ is negative (it is $-t$ in notebook 01), (17)
# can never exceed the variance of $y$ itself. But with known noise the variance is $\tau^2(1 + L)$, and the leverage
# $L$ has no bound. The two cannot both be right, so we simulate both noise rules on the same data. In the code,
# `STATED` is the model that the paper states, and `REPAIRED` fits its noise by the evidence.

# %%
runs = paper.simulate(STATED, REPAIRED)
known = average(runs, "variance", reading=STATED)
fitted = average(runs, "variance", reading=REPAIRED)
risk = average(runs, "excess_risk", reading=STATED)

# %%
figure, (left, right) = panels("Predictive variance", "Excess risk")
line = paper.but(psi1=np.geomspace(widths[0] / 1.2, widths[-1] * 4, 400))
left.plot(line.psi1, line.tempered(STATED).variance, color="C1", label="known noise: τ²(1 + L)")
left.plot(line.psi1, line.limits().evidence_variance, color="C0", label="fitted noise: (17)")
right.plot(line.psi1, line.limits().excess_risk, color="C2", label="risk R")
for ax, table, colour in ((left, known, "C1"), (left, fitted, "C0"), (right, risk, "C2")):
    points(ax, table, color=colour)
guide(right, y=paper.but(psi1=np.inf).limits().excess_risk, name="R at ψ₁ = ∞")
for ax, label in ((left, "mean variance"), (right, "excess risk R")):
    guide(ax, x=psi2, name="N = n")
    ax.margins(y=0.12)
    ax.set(xscale="log", yscale="log", xlabel="width ψ₁ = N/d", ylabel=label)
show(
    figure,
    "lbz_variance_and_risk",
    "Variance and risk against the width, with limits as lines and simulations as points. Past N = n the variance with "
    "known noise leaves formula (17) far behind, and the risk falls from its peak towards that of infinite width.",
)

# %% [markdown]
# Formula (17) is the blue line, and it follows the points with fitted noise. The known-noise points follow a line of
# their own. The smallest repair is thus one of words: (17) is the variance when the noise is fitted. We count that
# slip here, once. Later verdicts still show the known-noise model, but do not hold its failures against the paper
# again.

# %%
for key, variance in (("L3/known-noise", known), ("L3/fitted-noise", fitted)):
    times = variance.simulated / fitted.limit
    judge(
        key,
        agrees(variance.assign(limit=fitted.limit), 10 / d),
        f"The simulated variance is between {number(times.min())} and {number(times.max())} times (17).",
        table=pd.DataFrame({"simulated": estimates(variance), "formula (17)": fitted.limit}),
        setting=paper.setting("T = 1", simulated=True),
    )

# %% [markdown]
# ## The risk of an infinitely wide model
#
# The other side of the theorem is the risk at $\psi_1 = \infty$, which is due to
# [Mei and Montanari (2022)](references.ipynb#mei2022). With $F_1^2 = 1$, LBZ give it as
#
# $$R_\text{wide} = F_\star^2 + \frac{(\psi_2\rho + \omega^2)\,/\,\rho}
#   {\psi_2(1 - \omega)^2 - \omega^2}, \tag{18}$$
#
# where $\rho = 1/(F_\star^2 + \tau^2)$, and we have collected terms.
# They leave $\omega$ to their source. It is the limit of $\chi\zeta^2$, and the negative root of
# $k\omega^2 + (\psi_2\zeta^2 - \zeta^2 - k)\,\omega - \psi_2\zeta^2 = 0$, with $k = 1 + \psi_2\lambda/\mu_\star^2$.

# %%
moments = hermite(activation)
zeta2 = moments.zeta_squared
rho = 1 / (nonlinear + noise)
k = 1 + psi2 * ridge / moments.mu_star**2
omega = np.roots([k, psi2 * zeta2 - zeta2 - k, -psi2 * zeta2]).min()
R_wide = nonlinear + (psi2 + omega**2 / rho) / (psi2 * (1 - omega) ** 2 - omega**2)

# %% [markdown]
# No simulation is infinitely wide, so the test has two links: simulations agree with the limit at finite widths, and
# that limit tends to (18).

# %%
far = paper.but(psi1=1e16).limits().excess_risk
tends_to_18 = bool(abs(far / R_wide - 1) < 1e-6)
say(f"At ψ₁ = {number(widths[-1])}, R is {number(risk.limit.iloc[-1] / R_wide)} times R_wide.")

# %%
judge(
    "L4/risk",
    agrees(risk, 10 / d) & tends_to_18,
    f"The limits tend to {number(far, 5)}, and (18) gives {number(R_wide, 5)}.",
    table=pd.DataFrame({"simulated": estimates(risk), "limit": risk.limit}),
    control=agrees(risk.assign(limit=paper.but(psi2=4 * psi2).limits().excess_risk), 10 / d),
    setting=paper.setting("any noise rule, T = 1", simulated=True),
)

# %% [markdown]
# ## Theorem 1
#
# The theorem says that $S^2 > R_\text{wide} + \tau^2$ as $\psi_1 \to \infty$ and $\lambda \to 0$, with no condition on
# the signal. Subtracting (18) from (17) at $\lambda = 0$, and using the equation for $\omega$, gives
#
# $$S^2 - (R_\text{wide} + \tau^2) = \frac{\omega^2}{\psi_2(1 - \omega)^2 - \omega^2}\,
#   \Big(\frac{1}{\zeta^2} - \frac{1}{\rho}\Big).$$
#
# The first factor is positive, so the sign is that of $\rho - \zeta^2$. The threshold is $\rho_\star = \zeta^2$,
# whatever the sample size. The reason is the activation's built-in ridge: it makes the evidence treat the data as if
# their signal-to-noise ratio were $\zeta^2$. Cleaner data than that are better predicted than the model expects.
# Only the sum $F_\star^2 + \tau^2$ matters here, so we set $\rho$ through the noise alone.

# %%
rho_star = theory.critical_snr(activation)
rhos = pd.Index(np.unique([0.2, 0.5, 1, 2, 5, 10, 20, 50, rho]), name="rho")
infinite = paper.but(psi1=np.inf, ridge=0.0, noise=1 / rhos.to_numpy(), nonlinear=0.0)

if zeta2 > 0:  # an even activation has no linear part
    w = np.roots([1, psi2 * zeta2 - zeta2 - 1, -psi2 * zeta2]).min()
    limit = infinite.limits()
    gap = w**2 / (psi2 * (1 - w) ** 2 - w**2) * (1 / zeta2 - infinite.noise)
    np.testing.assert_allclose(limit.evidence_variance, limit.excess_risk + infinite.noise + gap, rtol=1e-6)

# %%
figure, (ax,) = panels("An infinitely wide model with fitted noise and no ridge")
fine = np.geomspace(0.1, 1000, 200)
for name in dict.fromkeys([activation, "relu", "erf", "tanh"]):
    (curve,) = ax.plot(fine, infinite.but(noise=1 / fine, activation=name).tempered(PLOTTED).ratio, label=name)
    ax.plot(theory.critical_snr(name), 1, "D", color=curve.get_color())
guide(ax, y=1, name="too wide above")
ax.set(xscale="log", yscale="log", xlim=(0.1, 1000), xlabel="signal-to-noise ratio ρ", ylabel="S² / (R_wide + τ²)")
thresholds = pd.Series({name: theory.critical_snr(name) for name in ("relu", "erf", "tanh")})
show(
    figure,
    "lbz_theorem_1",
    "The ratio of variance to error rises with the signal, and passes 1 at the threshold ρ★, which a diamond marks. "
    f"The thresholds are {each(thresholds)}. LBZ simulate ReLU at ρ = 10.",
)

# %% [markdown]
# The condition $\rho > \rho_\star$ does appear in the last line of the paper's proof. Moving it into the theorem is the
# repair. For the known-noise model of the paper's text no condition is needed, since its variance grows like
# $1/\lambda$. That comes from a prior whose variance has no bound, and has nothing to do with $\rho_\star$. We test
# that model at $\lambda = 10^{-9}$.

# %% tags=["hide-input"]
above = pd.Index((rho_star or 1.0) * np.array([1.1, 2, 5, 20]), name="rho")
cases = {
    "L5/known-noise": (infinite.but(ridge=1e-9), STATED, rhos),
    "L5/formulas": (infinite, PLOTTED, rhos),
    "L5/above-threshold": (infinite.but(noise=1 / above.to_numpy()), PLOTTED, above),
}
ratio = {key: pd.Series(model.tempered(reading).ratio, index) for key, (model, reading, index) in cases.items()}
too_wide = {key: values > 1 + 1e-9 for key, values in ratio.items()}  # by more than rounding

# %%
for key, (model, reading, _) in cases.items():
    found = (
        f"The ratio runs from {number(ratio[key].min())} to {number(ratio[key].max())}, and ρ★ = {number(rho_star)}."
    )
    judge(key, too_wide[key], found, setting=model.setting(reading))

# %% [markdown]
# One setting proves little, so we try to break both statements elsewhere: for three activations, with sample sizes from
# a tenth of $d$ to ten times $d$, and on either side of each threshold.

# %%
sample_sizes = np.array([[0.1], [0.5], [1], [3], [10]])
multiples = np.array([0.01, 0.5, 0.99, 1.01, 2, 100])  # of ρ★
others = [
    infinite.but(psi2=sample_sizes, noise=1 / (multiples * at), activation=name) for name, at in thresholds.items()
]
conclude(
    "With known noise, an infinitely wide model is too wide at every ρ, and ten times more so at a tenth of the ridge.",
    [
        (one.but(ridge=1e-9).tempered(STATED).ratio > 1)
        & np.isclose(one.but(ridge=1e-9).tempered(STATED).ratio / one.but(ridge=1e-8).tempered(STATED).ratio, 10, 0.01)
        for one in others
    ],
)
conclude(
    "With fitted noise and no ridge, it is too wide above ρ★ and too narrow below, whatever the sample size.",
    [np.sign(one.tempered(PLOTTED).ratio - 1) == np.sign(multiples - 1) for one in others],
)
conclude("Formula (17) is the variance with fitted noise.", agrees(fitted, 10 / d))

# %% [markdown]
# ## How large must $d$ be?
#
# The limits describe $d = \infty$. To see them take hold, we repeat the experiment at several $d$ with the same
# ratios. For each we take the root mean square, over runs, of a single run's relative distance from the limit. This
# counts both scatter and bias.

# %% tags=["hide-input"]
dims = np.unique([max(round(d * factor), 4) for factor in (1 / 8, 1 / 4, 1 / 2, 1, 2)])
resized = [paper.but(d=int(size), psi1=psi1).simulate(REPAIRED) for size in dims if size != d]
scaled = pd.concat([runs[(runs.psi1 == psi1) & (runs.reading == str(REPAIRED))], *resized], ignore_index=True)
misses = {
    label: scaled[name] / scaled[f"limit_{name}"] - 1 for label, name in (("R", "excess_risk"), ("S²", "variance"))
}
gaps = {label: root_mean_square(miss, scaled.d) for label, miss in misses.items()}

# %%
figure, (ax,) = panels(f"The distance of one run from the limit, at ψ₁ = {number(psi1)}")
for label, table in gaps.items():
    points(ax, table, label=label)
ax.plot(dims, gaps["R"].simulated.iloc[-1] * np.sqrt(dims[-1] / dims), color="0.45", linestyle="--", label="∝ 1/√d")
ax.set(xscale="log", yscale="log", xlabel="dimension d", ylabel="relative gap (root mean square)")
ax.set_xticks(dims)
show(
    figure,
    "lbz_convergence",
    "A single run's distance from the limit, for the risk R and the variance S². The dashed line has slope −½.",
)

# %%
rates = {label: np.polyfit(np.log(dims), np.log(table.simulated), 1)[0] for label, table in gaps.items()}
say(f"The fitted exponents of d are {number(rates['R'], 2)} for R and {number(rates['S²'], 2)} for S².")

# %% [markdown]
# An exponent of $-\tfrac12$ is what averaging over $d$ directions would give. The theorem is about infinite width, so
# we end with the finite models that were simulated, each against its own error.

# %%
ratios = {
    name: average(runs, "ratio", reading=reading) for name, reading in (("known", STATED), ("evidence", REPAIRED))
}
headings = {"known": "ratio, known noise", "evidence": "ratio, fitted noise"}
tabulate(pd.DataFrame({headings[name]: estimates(table) for name, table in ratios.items()}))
for name, table in ratios.items():
    record(noise_rule=name, ratio=table.simulated[psi1], ratio_se=table.se[psi1], limit_ratio=table.limit[psi1])

# %% [markdown]
# ## Things to try
#
# 1. Set `activation = "tanh"`, which the paper also names. Is its own setting, $\rho = 10$, overdispersed?
# 2. Divide `ridge` by 10. Predict the known-noise ratios in the last table before you run it.
# 3. Add 32 to `psi1_grid`. How near does the fitted-noise ratio come to its value at infinite width?
#
# [Next](03_optimal_temperature.ipynb): does cooling remove the gap?
