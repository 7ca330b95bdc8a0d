# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Background: the posterior, its temperings and its limits
#
# What exactly does a Bayesian random-feature model predict, and what does a temperature do to it? The posterior is
# Gaussian, its mean is ridge regression, and its variance is a noise level times one plus a *leverage*. Three different
# operations go by the name of tempering. When the model is large, its error and its variance settle on limits that one
# scalar equation gives.
#
# We derive each of these facts, except the limits, which we quote and explain. They are for *isotropic* inputs, which
# have the same variance in every direction. A numerical check follows every formula. You need linear algebra and the
# multivariate Gaussian. LBZ is [Li, Bai and Zheng (2024)](references.ipynb#li2024), and MB is
# [Mukherjee and Berchuck (2025)](references.ipynb#mukherjee2025).

# %% tags=["parameters"]
d = 200  # inputs
psi1 = 4.0  # features per input
psi2 = 1.5  # training rows per input
noise = 0.1  # τ², where the signal has variance 1
ridge = 0.001  # λ
temperature = 0.5
activation = "relu"  # "relu", "erf", "tanh" or "module:function"
trials = 10
test_points = 1000
seed = 0

# %%
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import optimize, stats

from coldpost import Posterior, record, theory
from coldpost.activations import hermite, relu, resolve
from coldpost.experiments.sphere import REPAIRED, STATED, Experiment
from coldpost.experiments.summary import average
from coldpost.features import random_features, sphere
from coldpost.paper.parameters import validate
from coldpost.paper.plotting import guide, panels, points, show
from coldpost.paper.prose import estimate, number, say, tabulate

validate(globals())
rng = np.random.default_rng(seed)
sigma = resolve(activation)
T = temperature

# %% [markdown]
# ## The model
#
# An input $x$ is uniform on the sphere of radius $\sqrt d$ in $d$ dimensions, so each coordinate has variance 1. A
# *teacher* makes the target $y = f(x) + \varepsilon$, with Gaussian noise of variance $\tau^2$. Here
# $f(x) = \langle x, \beta\rangle$ with $\lVert\beta\rVert = 1$.
#
# The *student* does not know that the teacher is linear. It draws $N$ directions $\theta_j$ from the same sphere,
# freezes them, and turns each input into $N$ features with an activation function $\sigma$:
#
# $$z_j(x) = \sigma\big(\langle x, \theta_j\rangle / \sqrt d\big).$$
#
# These are the *random features* of [Rahimi and Recht (2007)](references.ipynb#rahimi2007): a network with one hidden
# layer in which only the output weights $a$ are learnt. The $n$ training rows give
# an $n \times N$ matrix $Z$. To check the algebra, we use an example small enough for dense matrices: 8 inputs, 20
# rows, 30 features and one new row $z$.

# %%
n = 20
N = 30
alpha = 0.5
X = sphere(n + 1, 8, rng)
directions = sphere(N, 8, rng)
beta = sphere(1, 8, rng)[0] / np.sqrt(8)
features = random_features(X, directions, sigma)
Z = features[:n]
z = features[n]
y = X[:n] @ beta + np.sqrt(noise) * rng.standard_normal(n)

# %% [markdown]
# ## The conjugate posterior
#
# The student believes that $y = Za + \varepsilon$, with noise variance $s^2$ and the prior
# $a \sim \mathcal N(0, (s^2/\alpha) I)$. A larger penalty $\alpha$ means a tighter prior. Up to a constant, the
# logarithm of likelihood times prior is
#
# $$-\frac{1}{2s^2}\Big(\lVert y - Za\rVert^2 + \alpha\lVert a\rVert^2\Big)
#   = -\frac{1}{2s^2}(a - \hat a)^\top A\,(a - \hat a) + \text{const},$$
#
# where we completed the square with $A = Z^\top Z + \alpha I$ and $\hat a = A^{-1}Z^\top y$. The posterior is therefore
# $\mathcal N(\hat a,\, s^2 A^{-1})$. If that is right, likelihood times prior over posterior cannot depend on $a$.

# %%
A = Z.T @ Z + alpha * np.eye(N)
a_hat = np.linalg.solve(A, Z.T @ y)


def log_likelihood(a):
    return stats.norm.logpdf(y, Z @ a, np.sqrt(noise)).sum()


def log_prior(a):
    return stats.norm.logpdf(a, 0, np.sqrt(noise / alpha)).sum()


def assert_proportional(log_density, mean, precision):
    """Check that exp(log_density) is a multiple of the Gaussian with this mean and inverse covariance."""
    for step in rng.standard_normal((5, N)) * np.sqrt(noise):
        assert_allclose(log_density(mean) - log_density(mean + step), step @ precision @ step / 2, rtol=1e-5)


assert_proportional(lambda a: log_likelihood(a) + log_prior(a), a_hat, A / noise)

# %% [markdown]
# A check that passes prints nothing. One that fails stops the notebook.
#
# **The mean is ridge regression.** $\hat a$ minimises $\lVert y - Za\rVert^2 + \alpha\lVert a\rVert^2$, which is
# ordinary least squares after $N$ extra rows $\sqrt\alpha\, I$ with targets 0. It does not depend on $s^2$. The
# library's `Posterior` gets the same weights from one decomposition that serves every $\alpha$.

# %%
least_squares = np.linalg.lstsq(np.vstack([Z, np.sqrt(alpha) * np.eye(N)]), np.append(y, np.zeros(N)))[0]
posterior = Posterior(Z, y)
assert_allclose([least_squares, posterior.weights(alpha)], [a_hat, a_hat], atol=1e-8 * abs(a_hat).max())

# %% [markdown]
# **The prediction.** A new target is $z^\top a$ plus fresh noise. Both are Gaussian, so their variances add:
#
# $$y_\text{new} \sim \mathcal N\big(z^\top \hat a,\; s^2\,[1 + h(\alpha)]\big), \qquad
#   h(\alpha) = z^\top (Z^\top Z + \alpha I)^{-1} z.$$
#
# The *leverage* $h$ says how unfamiliar the new row is. It depends on the inputs alone, and never on the targets.


# %%
def mean(alpha):
    return z @ np.linalg.solve(Z.T @ Z + alpha * np.eye(N), Z.T @ y)


def h(alpha):
    return z @ np.linalg.solve(Z.T @ Z + alpha * np.eye(N), z)


law = posterior.predict([z], alpha=alpha, noise=noise)
assert_allclose([law.mean[0], law.variance[0]], [mean(alpha), noise * (1 + h(alpha))], rtol=1e-6)

# %% [markdown]
# ## Which noise variance?
#
# The variance is proportional to $s^2$, so this choice matters as much as any temperature. There are two natural rules.
#
# - **Known noise** sets $s^2 = \tau^2$, the teacher's true value. Both papers state this for their simulations.
# - **Fitted noise** fits $s^2$ to the data, and is `noise="evidence"` in code. With $a$ integrated out,
#   $y \sim \mathcal N(0, s^2 V)$ with $V = I + ZZ^\top/\alpha$. This density is the *evidence*, and it is largest at
#
# $$s^2 = \frac{y^\top V^{-1} y}{n} = \frac{y^\top(y - Z\hat a)}{n}.$$
#
# The second form follows from the Woodbury identity, $V^{-1} = I - ZA^{-1}Z^\top$.

# %%
V = np.eye(n) + Z @ Z.T / alpha
best = optimize.minimize_scalar(lambda log_s2: -stats.multivariate_normal.logpdf(y, cov=np.exp(log_s2) * V))
assert_allclose([np.exp(best.x), posterior.evidence_noise(alpha)], y @ (y - Z @ a_hat) / n, rtol=1e-5)

# %% [markdown]
# Note what happens when $N > n$ and $\alpha \to 0$. The prior variance $s^2/\alpha$ explodes if $s^2$ is held at
# $\tau^2$. The evidence instead shrinks $s^2$ in step with $\alpha$, and so keeps the prior at the scale of the data.
#
# ## Three temperings
#
# **Likelihood tempering** raises the likelihood to the power $1/T$, as in LBZ (10) and MB (20). We also call it *a
# power of the likelihood*. The exponent becomes $-(\lVert y - Za\rVert^2 + T\alpha\lVert a\rVert^2)/(2Ts^2)$. That is
# the untempered posterior with $Ts^2$ for $s^2$ and $T\alpha$ for $\alpha$, so cooling also weakens the ridge.

# %%
A_T = Z.T @ Z + T * alpha * np.eye(N)
assert_proportional(lambda a: log_likelihood(a) / T + log_prior(a), np.linalg.solve(A_T, Z.T @ y), A_T / (T * noise))

# %% [markdown]
# **Posterior tempering** raises likelihood and prior together, as in MB (19) and LBZ's abstract. This *power of the
# whole posterior* is the cold posterior of [Wenzel et al. (2020)](references.ipynb#wenzel2020). The mean stays, and the
# covariance of the weights is multiplied by $T$.

# %%
assert_proportional(lambda a: (log_likelihood(a) + log_prior(a)) / T, a_hat, A / (T * noise))

# %% [markdown]
# **Predictive tempering** multiplies the whole predictive variance by $T$, the noise included. LBZ (22) does this. In
# the first two, a new target still carries its own noise $s^2$.
#
# | Tempering | Mean | Variance of a new target |
# |:--|:--|:--|
# | likelihood | ridge $T\alpha$ | $s^2\,[1 + T\,h(T\alpha)]$ |
# | posterior | ridge $\alpha$ | $s^2\,[1 + T\,h(\alpha)]$ |
# | predictive | ridge $\alpha$ | $T s^2\,[1 + h(\alpha)]$ |

# %%
expected = {
    "likelihood": (mean(T * alpha), noise * (1 + T * h(T * alpha))),
    "posterior": (mean(alpha), noise * (1 + T * h(alpha))),
    "predictive": (mean(alpha), T * noise * (1 + h(alpha))),
}
for tempering, moments in expected.items():
    law = posterior.predict([z], alpha=alpha, noise=noise, temperature=T, tempering=tempering)
    assert_allclose([law.mean[0], law.variance[0]], moments, rtol=1e-5)

# %% [markdown]
# The three part ways as $T \to 0$. Split the new row into a part in the span of the training rows and a remainder
# $z_\perp$, which exists when $N > n$. The likelihood is flat along $z_\perp$, and a flat function is flat at any
# power. So that direction keeps its prior variance however far we cool the likelihood:
#
# $$T\,h(T\alpha) \;\to\; \lVert z_\perp\rVert^2/\alpha \qquad (T \to 0).$$

# %%
z_perp = z - np.linalg.pinv(Z) @ (Z @ z)
floor = noise * (1 + z_perp @ z_perp / alpha)
assert_allclose(posterior.predict([z], alpha=alpha, noise=noise, temperature=1e-20).variance, floor, rtol=1e-5)

# %%
figure, (ax,) = panels("The variance at one new row")
grid = np.geomspace(0.003, 3, 60)
for tempering in expected:
    law = posterior.predict([z], alpha=alpha, noise=noise, temperature=grid, tempering=tempering)
    ax.plot(grid, law.variance[:, 0], label=f"{tempering} tempering")
guide(ax, y=floor, name="noise + prior variance along z⊥")
guide(ax, y=noise, name="noise")
ax.set(xscale="log", yscale="log", xlabel="temperature T", ylabel="predictive variance")
caption = "The three temperings agree at T = 1. As T falls, two level off at a floor, and the third goes to zero."
show(figure, "background_temperings", caption)

# %% [markdown]
# Only predictive tempering can reach zero. A power of the posterior can remove all but the noise. The higher floor of
# likelihood tempering decides much of what follows.
#
# ## What the limits see of an activation
#
# For large $d$, the argument $\langle x, \theta\rangle/\sqrt d$ is close to a standard normal $G$. Regress $\sigma(G)$
# on $G$, which takes the first two terms of its expansion in Hermite polynomials:
#
# $$\sigma(G) = \mu_0 + \mu_1 G + \text{rest}, \qquad \mu_0 = \mathbb E\,\sigma(G), \quad
#   \mu_1 = \mathbb E\,G\sigma(G), \quad \mu_\star^2 = \operatorname{Var}(\text{rest}), \quad
#   \zeta^2 = \mu_1^2/\mu_\star^2.$$
#
# For ReLU, each integral covers half the line: $\mu_0 = 1/\sqrt{2\pi}$, and
# $\mu_1 = \mathbb E\,\sigma(G)^2 = \tfrac12$. So
# $\mu_\star^2 = \tfrac12 - \mu_0^2 - \mu_1^2 = \tfrac14 - \tfrac1{2\pi}$.

# %%
exact = hermite("relu")
assert_allclose([exact.mu0, exact.mu1, exact.mu_star**2], [1 / np.sqrt(2 * np.pi), 1 / 2, 1 / 4 - 1 / (2 * np.pi)])

moments = {name: hermite(name) for name in ("relu", "erf", "tanh", activation)}
rows = {name: [m.mu0, m.mu1, m.mu_star**2, m.zeta_squared] for name, m in moments.items()}
tabulate(pd.DataFrame(rows, index=["μ₀", "μ₁", "μ★²", "ζ²"]).T.rename_axis("activation"), digits=4)

# %% [markdown]
# Why do three numbers suffice? Two different inputs are almost orthogonal, with a cosine $c = \langle x, x'\rangle/d$
# of order $1/\sqrt d$. The $k$-th Hermite term contributes $c^k$ to the correlation of their features, so the rest
# hardly correlates at all:
#
# $$\mathbb E_\theta\, z(x)\,z(x') \approx \mu_0^2 + \mu_1^2\, c + \mu_\star^2\,\mathbf 1[x = x'].$$
#
# The features act like a linear map of the input plus independent noise, and $\zeta^2$ is *their* signal-to-noise
# ratio. The last term works as a ridge that the activation brings with it. Here is the check, on 20,000 directions.

# %%
m = hermite(activation)
inputs = sphere(40, d, rng)
wide = random_features(inputs, sphere(20_000, d, rng), sigma) - m.mu0
kernel = wide @ wide.T / 20_000
cosine = inputs @ inputs.T / d
pairs = np.triu_indices(40, 1)
slope = np.polyfit(cosine[pairs], kernel[pairs], 1)[0]
say(
    f"Between different rows, the centred kernel has slope {number(slope)} in c, against μ₁² = {number(m.mu1**2)}. "
    f"Its diagonal averages {number(kernel.diagonal().mean())}, against μ₁² + μ★² = {number(m.mu1**2 + m.mu_star**2)}."
)

# %% [markdown]
# ## The limits
#
# Let $d \to \infty$ with $N = \psi_1 d$ and $n = \psi_2 d$, and scale the penalty as $\alpha = d\,\psi_1\psi_2\lambda$.
# We call $\lambda$ the *ridge*. [Mei and Montanari (2022)](references.ipynb#mei2022) found the limit of the error, and
# [Baek et al. (2023)](references.ipynb#baek2023) that of the variance. LBZ and MB build on them without printing the
# fixed-point equations. In a form that is stable to compute, everything follows from the one $t > 0$ that solves
#
# $$\Big(1 - \frac{g}{\psi_1}\Big)\Big(1 - \frac{g}{\psi_2}\Big) = \frac{\lambda t}{\mu_\star^2}, \qquad
#   g = t + \frac{\zeta^2 t}{1 + \zeta^2 t} < \min(\psi_1, \psi_2).$$
#
# The left side falls from 1 to 0 and the right side rises from 0, so the root is unique. LBZ's $\chi$ is $-t$.

# %%
zeta2 = m.zeta_squared


def freedom(t):
    return t + zeta2 * t / (1 + zeta2 * t)


def equation(t):
    return max(1 - freedom(t) / psi1, 0) * max(1 - freedom(t) / psi2, 0) - ridge * t / m.mu_star**2


t = optimize.brentq(equation, 0, min(psi1, psi2), xtol=1e-300, rtol=1e-15, maxiter=1000)
g = freedom(t)

# %% [markdown]
# **Leverage.** $g\,d$ is the fit's *degrees of freedom*, the trace of the hat matrix $H = ZA^{-1}Z^\top$. Its two terms
# count what the nonlinear and the linear parts of the features use. Now leave training row $i$ out. It is a new row
# to the others, with some leverage $h$, and the Sherman–Morrison formula gives $H_{ii} = h/(1 + h)$.

# %%
left_out = Posterior(Z[1:], y[1:]).at(Z[:1]).leverage(alpha)
assert_allclose(Z[0] @ np.linalg.solve(A, Z[0]), left_out / (1 + left_out))

# %% [markdown]
# In the limit all rows have the same leverage $L$, and the $H_{ii}$ average $g/\psi_2$. Hence $L = g/(\psi_2 - g)$, and
# the variance with known noise is $\tau^2(1 + L)$. It diverges when the fit spends as many degrees of freedom as there
# are rows.
#
# **Variance with fitted noise.** Let the teacher's linear and nonlinear parts have variances $F_1^2$ and $F_\star^2$,
# here 1 and 0. The student cannot learn the nonlinear part from so few rows, so it acts as more noise. The limit is
# LBZ (17):
#
# $$S^2 = \frac{F_1^2}{1 + \zeta^2 t} + F_\star^2 + \tau^2.$$
#
# **Risk.** The *excess risk* $R$ is the mean squared distance between the prediction and the teacher, so the error on
# a new target is $R + \tau^2$. Write $q = 1/(1 + \zeta^2 t)$, $u = 1 - q$, $v = t + uq$ and $b_k = 1 - g/\psi_k$:
#
# $$R = F_\star^2 + \frac{F_1^2\,q^2\,(1 + \zeta^2t^2/\psi_1) + (\tau^2 + F_\star^2)\,(b_1u^2 + vg/\psi_1)/\psi_2}
#                        {b_1b_2 + v\,(b_1/\psi_2 + b_2/\psi_1)}.$$
#
# The numerator's first term is missed signal, and the second is noise that the weights have absorbed. With no ridge
# and $N = n$, both $b_k$ vanish and the risk is infinite: the peak of *double descent*. `theory.limits` computes all
# three quantities.

# %%
q = 1 / (1 + zeta2 * t)
u = 1 - q
v = t + u * q
b1 = 1 - g / psi1
b2 = 1 - g / psi2
missed = q**2 * (1 + zeta2 * t**2 / psi1)
absorbed = noise * (b1 * u**2 + v * g / psi1) / psi2
R = (missed + absorbed) / (b1 * b2 + v * (b1 / psi2 + b2 / psi1))

limit = theory.limits(psi1, psi2, ridge, noise, activation=activation)
assert_allclose([R, q + noise], [limit.excess_risk, limit.evidence_variance], rtol=1e-5)
assert_allclose(g / psi2, limit.leverage / (1 + limit.leverage))

# %% [markdown]
# That compares a formula with a program. The real test is a simulation, which knows none of these equations. An
# `Experiment` simulates a *reading* of the papers. Four recur:
#
# | In code | Noise | Tempering | Compared with |
# |:--|:--|:--|:--|
# | `STATED` | known | likelihood | the model's own error |
# | `POWER` | known | posterior | the model's own error |
# | `PLOTTED` | fitted | predictive | the error at infinite width, as in LBZ (21) |
# | `REPAIRED` | fitted | predictive | the model's own error |

# %%
widths = np.unique([*(psi2 * np.array([0.125, 0.25, 0.5, 1, 2, 4])), psi1])
model = Experiment(d, widths, psi2, noise, ridge, activation, trials=trials, test_points=test_points, seed=seed)
runs = model.simulate(STATED, REPAIRED)
risk, evidence = (average(runs, quantity, reading=REPAIRED) for quantity in ("excess_risk", "variance"))
leverage = average(runs.assign(leverage=runs.variance / noise - 1), "leverage", reading=STATED)

# %%
figure, axes = panels("Excess risk R", "Variance S², fitted noise", "Leverage L", columns=2)
fine = np.geomspace(widths[0] / 1.2, widths[-1] * 1.2, 300)
lines = model.but(psi1=fine).limits()
curves = (lines.excess_risk, lines.evidence_variance, lines.leverage)
for ax, curve, table in zip(axes, curves, (risk, evidence, leverage), strict=True):
    ax.plot(fine, curve, label="limit")
    points(ax, table, color="C1", label=f"simulation, d = {d}")
    guide(ax, x=psi2, name="N = n")
    ax.set(xscale="log", yscale="log", xlabel="width ψ₁ = N/d", ylabel=ax.get_title().split(",")[0])
show(figure, "background_limits", "The three limits against the width, beside simulations with one standard error.")

# %%
found = {"R": (risk, R), "S²": (evidence, limit.evidence_variance), "L": (leverage, limit.leverage)}
rows = {name: [value, estimate(*table.loc[psi1, ["simulated", "se"]])] for name, (table, value) in found.items()}
tabulate(pd.DataFrame(rows, index=["limit", "simulation"]).T.rename_axis(f"at ψ₁ = {number(psi1)}"))
record(excess_risk=limit.excess_risk, evidence_variance=limit.evidence_variance, leverage=limit.leverage)

# %% [markdown]
# A simulation differs from its limit by chance, which the bars show, and by a bias of order $1/d$, which they do not.
# Later notebooks say that the two **agree** when they differ by at most three standard errors plus the share $10/d$ of
# the limit, which is 5% at $d = 200$.
#
# ## The two papers' notations
#
# | | Here | In code | LBZ | MB |
# |:--|:--|:--|:--|:--|
# | inputs | on the sphere of radius $\sqrt d$ | `X` | the same | $\mathcal N(0, I_d)$ |
# | features | $Z = \sigma(X\Theta/\sqrt d)$ | `Z` | $\Phi$ | $Z = \sigma(XW^\top)/\sqrt N$, Gaussian $W$ |
# | width, sample size | $\psi_1 = N/d$, $\psi_2 = n/d$ | `psi1`, `psi2` | the same | the same |
# | true noise variance | $\tau^2$ | `noise` | $\tau^2$ | $\tau^2$ |
# | the model's noise variance | $s^2$ | `noise=` | $1/\phi$ | $\tau^2$ |
# | ridge | $\lambda$ | `ridge` | $\lambda$ | $\lambda_\text{MB}/n$ |
# | penalty on $Z^\top Z$ | $\alpha = d\psi_1\psi_2\lambda$ | `alpha` | inverted | $\lambda_\text{MB}$, on its $Z$ |
# | signal-to-noise ratio | $\rho = F_1^2/(F_\star^2 + \tau^2)$ | `1 / noise` | $\rho$ | SNR |
# | excess risk | $R$ | `excess_risk` | $R_{RF}$, $\mathcal R_\text{wide}$ | $R(T) - \tau^2$ |
# | mean predictive variance | $S^2$ or $\tau^2(1 + L)$ | `variance` | $\mathcal S^2_T$ | $S^2(T)$ |
# | calibrating temperature | $T^\star$ | `calibrating_temperature` | $T^*$ | $T_\text{cal}$ |
#
# ReLU is homogeneous, so MB's features are ours times $\sqrt{d/N}$. Their penalty must then be ours times $d/N$, which
# is $\lambda_\text{MB} = n\lambda$. On the small example, with $d = 8$ and $\lambda = 0.01$:

# %%
ours = random_features(X, directions, relu)
theirs = relu(X @ directions.T) / np.sqrt(N)
law = Posterior(ours[:n], y).predict(ours[n:], alpha=N * n / 8 * 0.01, noise=noise)
same = Posterior(theirs[:n], y).predict(theirs[n:], alpha=n * 0.01, noise=noise)
assert_allclose([law.mean, law.variance], [same.mean, same.variance])

# %% [markdown]
# ## Things to try
#
# 1. Lower `ridge` to 1e-6. Which of the three panels change where $N > n$, and which do not?
# 2. Put `def leaky(z): return np.maximum(z, 0.2 * z)` in a file `mine.py`, and set `activation = "mine:leaky"`. A more
#    linear activation has a larger $\zeta^2$. What does that do to the risk of a wide model?
# 3. Show that with $N < n$ there is no $z_\perp$, so likelihood and posterior tempering agree as $\alpha \to 0$.
