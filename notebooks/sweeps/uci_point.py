# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # One real data set
#
# This notebook runs MB §7.4–7.5 on one table, and records every score. `mb_uci.yml` sweeps it over the nine standard
# sets. [Notebook 09](../09_uci.ipynb) explains the experiment, and reads the result.

# %% tags=["parameters"]
table = "concrete"
most_rows = 1000  # a set with at most this many training rows n is also run with N = 2n
trials = 20
seed = 0

# %%
from coldpost import datasets
from coldpost.experiments.real_data import benchmark, summary, training_rows
from coldpost.parameters import validate
from coldpost.recording import record_table

validate(globals())
X, y = datasets.load(table)
n, inputs = training_rows(len(y)), X.shape[1]
sizes = {"2d": 2 * inputs, "5d": 5 * inputs, "10d": 10 * inputs} | ({"2n": 2 * n} if n <= most_rows else {})
for size, features in sizes.items():
    scores = summary(benchmark(X, y, features, trials=trials, seed=seed))
    record_table(scores.assign(size=size, rows=n, inputs=inputs))
