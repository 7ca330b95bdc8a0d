# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does tempering help on real tables?
#
# MB §7.4 fits random features to regression benchmarks and compares three temperatures: $T = 1$, the one with the
# least cross-validated error, and the one that matches variance to error on held-out rows. It reports that tempering
# improves both accuracy and coverage.
#
# On the tables below, with the paper's widths, there is little for a temperature to mend. The ridge has already been
# tuned, so $T_\text{risk}$ has nothing to gain. The models have far fewer features than rows, so nearly all of their
# variance is the noise estimate, which likelihood tempering does not touch.

# %% tags=["parameters"]
data = ["concrete", "diabetes"]
psi1 = 10.0  # features per input: the paper uses 2 to 10
activation = "relu"  # "relu", "erf", "tanh" or "module:function"
trials = 20
seed = 0

# %%
import pandas as pd

from coldpost import datasets, record
from coldpost.experiments.real_data import benchmark
from coldpost.experiments.summary import average
from coldpost.parameters import validate
from coldpost.plotting import guide, panels, show
from coldpost.prose import estimates, tabulate

validate(globals())

# %% [markdown]
# ## The data
#
# *Concrete* is I-Cheng Yeh's (1998) table of compressive strength against ingredients and age. *Diabetes* is from
# Efron, Hastie, Johnstone and Tibshirani (2004), as scikit-learn ships it. Neither needs a network.

# %%
tables = {name: datasets.load(name) for name in data}
sizes = {name: [*X.shape, round(0.6 * len(X)), max(round(psi1 * X.shape[1]), 1)] for name, (X, _) in tables.items()}
tabulate(pd.DataFrame(sizes, index=["rows", "inputs d", "training rows n", "features N"]).T.rename_axis("data"))

# %% [markdown]
# ## The protocol
#
# Each trial splits the rows 60/20/20 into training, validation and test, standardises by the training rows, and draws
# new features. Then:
#
# 1. Five-fold cross-validation at $T = 1$ chooses the penalty $\alpha$.
# 2. The noise estimate $\hat\tau^2$ is the validation error of the most regularised model on the grid
#    $T = 0.1, 0.2, \dots, 2$ (MB §6.2).
# 3. $T_\text{risk}$ has the least cross-validated error at the penalty $T\alpha$, MB (37).
# 4. $T_\text{cal}$ minimises $\lvert S^2(T) - \text{MSE}(T) - \hat\tau^2\rvert$ on the validation rows, MB (41).
#
# Step 4 counts the noise twice, because an error measured on real targets holds the noise already. We add two repairs.
# The first drops the extra $\hat\tau^2$. The second also takes evidence noise and predictive tempering, which
# [notebook 03](03_optimal_temperature.ipynb) found to be the pair that can calibrate.

# %%
options = {"psi1": psi1, "activation": activation, "trials": trials, "seed": seed}
runs = pd.concat(benchmark(X, y, **options).assign(data=name) for name, (X, y) in tables.items())
methods = list(runs.method.unique())
scores = {"temperature": "T", "mse": "MSE", "nlpd": "NLPD", "coverage": "coverage", "width": "width"}
means = {score: average(runs, score, ["data", "method"]).loc[data, methods, :] for score in scores}
tabulate(pd.DataFrame({label: estimates(means[score]) for score, label in scores.items()}))

# %% [markdown]
# The table shows means over trials with their standard errors, on the test rows, in units of the target's standard
# deviation. NLPD is the negative log predictive density, where lower is better. Coverage and width are those of 95%
# intervals. Most of each standard error comes from the split, which the methods share, so differences from $T = 1$
# within a trial are much sharper.

# %%
standard = runs[runs.method == "T = 1"].set_index(["data", "trial"])
change = (
    runs.set_index(["data", "trial", "method"])[["mse", "nlpd", "coverage"]] - standard[["mse", "nlpd", "coverage"]]
)
figure, axes = panels("Change in MSE", "Change in NLPD", "Change in coverage", sharey=True)
for ax, score in zip(axes, change, strict=True):
    for k, name in enumerate(data):
        table = average(change.reset_index(), score, "method", data=name).loc[methods[1:]]
        rows = pd.RangeIndex(len(table)) + 0.2 * k
        ax.errorbar(table.simulated, rows, xerr=table.se.fillna(0), fmt="o", capsize=2, label=name)
    guide(ax, x=0)
    ax.locator_params("x", nbins=4)
    ax.set(yticks=range(len(table)), yticklabels=table.index, ylim=(len(table) - 0.4, -0.5), xlabel="method − (T = 1)")
show(figure, "mb_real_data")

# %%
for name in data:
    for method in methods:
        record(table=name, method=method, **{score: means[score].simulated[name, method] for score in list(scores)[1:]})

# %% [markdown]
# ## Things to try
#
# 1. Set `psi1 = 200`, so that $N > n$. What happens to the error, and to the coverage at $T = 1$?
# 2. The printed $T_\text{cal}$ aims at a variance of about twice the error. What coverage would that give, if the grid
#    allowed it?
