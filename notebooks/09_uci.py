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
# In their §7.4, [Mukherjee and Berchuck (2025)](references.ipynb#mukherjee2025), or MB, fit random features to
# regression benchmarks. Their Table 1 compares three temperatures with an ensemble and a bootstrap, and reports that
# tempering improves both accuracy and coverage.
#
# **Tempering can help if the model has more features than rows.** At $N = 2n$, a selected temperature of either of the
# paper's kinds improves the predictive density on two of the five smaller benchmarks, and so improves the mean over the
# five, although the paper's $T_\text{cal}$ makes some of the others worse. Fitting the noise, with no tempering,
# improves that mean by more.
#
# But the paper's widths, $2d$ to $10d$, give under half as many features as rows, and then there is little for a
# temperature to mend. The ridge has already been tuned. On average the intervals cover well at $T = 1$, because the
# noise estimate is itself a held-out error. Our errors are under half those of Table 1, but the paper does not list all
# of its data sets, so we cannot repeat that table exactly.

# %% tags=["parameters"]
data = ["concrete", "diabetes"]  # the sets that are computed here; the rest are read from the long run
activation = "relu"  # "relu", "erf", "tanh" or "module:function"
trials = 20
seed = 0
results = ""  # a folder of long runs' tables; by default, the stored ones

# %%
import numpy as np
import pandas as pd

from coldpost import record
from coldpost.datasets import BENCHMARKS
from coldpost.experiments.real_data import study
from coldpost.paper.judging import conclude, judge, survey
from coldpost.paper.parameters import validate
from coldpost.paper.plotting import guide, panels, show
from coldpost.paper.prose import estimate, listed, number, say, tabulate
from coldpost.results import combine, load

validate(globals())

# %% [markdown]
# ## The data
#
# The paper names Boston, Energy and Kin8nm as examples. They belong to a standard set of nine, and we run them all.
# *Concrete* ships with this project, and so does *diabetes*, a tenth set, through scikit-learn. `data/README.md`
# credits each set. Boston has a column that encodes a racist assumption about house prices, and it is here only because
# the paper names it.

# %%
values = {"activation": activation, "trials": trials, "seed": seed}
fresh = pd.concat(study(name, rivals_at_2n=False, **values).assign(table=name) for name in data)
table, source, _ = combine(fresh, "mb_uci", results, by="table", **values)
table["method"] = table.method.replace({"T = 1, evidence": "T = 1, fitted noise"})
stored, made = load("mb_uci", results)

scopes = {"named-sets": ["boston", "energy", "kin8nm"], "nine-sets": list(BENCHMARKS)}
scopes = {name: sets if set(sets) <= set(table.table) else data for name, sets in scopes.items()}
benchmarks = table[table.table.isin(scopes["nine-sets"])]

shapes = table.groupby("table")[["inputs", "rows"]].first()
tabulate(shapes.assign(share=10 * shapes.inputs / shapes.rows).set_axis(["d", "training rows n", "10d / n"], axis=1))
say(source)

# %% [markdown]
# The paper takes $N$ between $2d$ and $10d$ to make the model overparameterised. That is so in the sense of its §7.2,
# $N > d$. Its §2.2 and §5.3 also have $N \gg n$, which is where its theory puts the effect. We run $N = 2d$, $5d$ and
# $10d$, and also $N = 2n$ where there are at most 1,000 training rows.


# %%
def setting(sets, more=""):
    """The sets of a verdict, each with the trials and the seed that it had."""
    runs = [
        ([name for name in sets if name in data], values),
        ([name for name in sets if name not in data], made["fixed"]),
    ]
    parts = [f"{listed(names)} ({run['trials']} trials, seed {run['seed']})" for names, run in runs if names]
    return "; ".join(filter(None, [more, "estimated noise, tuned ridge", activation, *parts]))


NINE = setting(scopes["nine-sets"])
sizes = benchmarks.groupby(["size", "table"])[["features", "inputs", "rows"]].first()
per_input = sizes.features / sizes.inputs
per_row = sizes.features / sizes.rows
found = f"N/d runs from {number(per_input['2d'].min())} to {number(per_input['10d'].max())}."
judge("M20/more-than-inputs", per_input["2d"] > 1, found, setting=NINE, control=per_input["2d"] / 4 > 1)
found = f"At N = 10d, N/n runs from {number(per_row['10d'].min(), 2)} to {number(per_row['10d'].max(), 2)}."
judge("M20/more-than-rows", per_row["10d"] > 1, found, setting=NINE, control=per_row.max() > 1)

# %% [markdown]
# ## The protocol
#
# Each trial splits the rows 60/20/20 into training, validation and test, standardises by the training rows, and draws
# new features. As in the paper, nothing is refitted.
#
# 1. Five-fold cross-validation at $T = 1$ chooses the penalty $\alpha$.
# 2. The noise estimate $\hat\tau^2$ is the validation error of the hottest model on the grid $T = 0.1, \dots, 2$.
# 3. $T_\text{risk}$ and $T_\text{cal}$ are chosen on that grid, as in [notebook 06](06_choosing_temperature.ipynb).
# 4. The **ensemble** has ten feature draws, each with its own ridge. Its variance is their spread plus $\hat\tau^2$.
# 5. The **bootstrap** refits on ten resamples. Its interval runs between their quantiles, with no noise term. The paper
#    does not define its density, so we take the Gaussian with the refits' mean and variance.
#
# We add five methods to the paper's five. All scores are for the standardised target, and NLPD is the negative log
# predictive density.
#
# | Method | What differs |
# |:--|:--|
# | T_cal once | The calibration error counts the noise once, so it aims the variance at the error. |
# | T_cal once, posterior | The same, with a power of the whole posterior, (19). |
# | T = 1, fitted noise | The noise is fitted by the evidence, and there is no tempering. |
# | T_cal once, predictive | Fitted noise, with a temperature that multiplies the whole variance. |
# | bootstrap with noise | The bootstrap's variance has $\hat\tau^2$ added. |
#
# ## Table 1, computed

# %% tags=["hide-input"]
SCORES = {"mse": "MSE", "nlpd": "NLPD", "coverage": "coverage", "width": "interval width"}
WIDTHS = ["2d", "5d", "10d"]
TABLE_1 = pd.DataFrame(  # as MB print it
    [
        [0.89, 1.45, 0.94, 3.21],
        [0.85, 1.32, 0.92, 2.98],
        [0.86, 1.28, 0.96, 3.15],
        [0.83, 1.52, 0.88, 2.74],
        [0.84, 1.38, 0.91, 2.89],
    ],
    index=pd.Index(["T = 1", "T_risk", "T_cal", "ensemble", "bootstrap"], name="method"),
    columns=list(SCORES),
)


def pool(sets, width):
    """For each method, the mean over some data sets at one width. Their standard errors add in squares."""
    rows = table[table.table.isin(sets) & (table["size"] == width)].set_index("method")
    errors = rows.filter(regex="_se$").fillna(0.0)
    means = rows[errors.columns.str.removesuffix("_se")].groupby("method", sort=False).mean()
    return means.join((errors**2).groupby("method").sum() ** 0.5 / rows.table.nunique())


# %%
def to_four_digits(mean, se):
    """The long run stores four significant digits, so no more are shown."""
    return estimate(mean, se, decimals=3 - int(np.floor(np.log10(abs(mean) + 1e-12))))


def cells(scores):
    return pd.DataFrame({label: scores[s].combine(scores[f"{s}_se"], to_four_digits) for s, label in SCORES.items()})


for sets in scopes.values():
    say(f"**Means over {listed(sets)} at N = 10d**, with the paper's own figures in brackets.")
    ours = cells(pool(sets, "10d"))
    tabulate(ours + TABLE_1.rename(columns=SCORES).map(" ({:.2f})".format).reindex(ours.index, fill_value=""))

# %% [markdown]
# An MSE of 0.85 in these units would mean that the model explains 15% of the target's variance. We compare each of the
# twenty figures with ours at whichever of $N = 2d$, $5d$ and $10d$ comes nearest to it.


# %% tags=["hide-input"]
def matches(figures, sets):
    """For each method and score, whether our figure is close to the given one at some width."""
    allowed = (0.1 * figures.abs()).assign(coverage=0.02)
    close = []
    for width in WIDTHS:
        ours = pool(sets, width).loc[figures.index]
        errors = ours[[f"{score}_se" for score in SCORES]].to_numpy()
        close.append((ours[list(SCORES)] - figures).abs() <= allowed + 2 * errors)
    return (sum(close) > 0).rename(columns=SCORES)


untempered = {name: [pool(sets, width).mse["T = 1"] for width in WIDTHS] for name, sets in scopes.items()}

# %%
for name, sets in scopes.items():
    own = pool(sets, "5d").loc[TABLE_1.index, list(SCORES)].round(2)
    found = f"At T = 1 the paper's MSE is 0.89. Ours is {listed(untempered[name], 2)} for N = 2d, 5d and 10d."
    found += " The paper may have averaged over other sets, so this is a failure to reproduce, and no disproof."
    survey(f"M21/{name}", matches(TABLE_1, sets), found, setting=setting(sets), control=matches(own, sets))
conclude("At every width, our MSE at T = 1 is under half of the paper's.", np.array([*untempered.values()]) < 0.89 / 2)

# %% [markdown]
# Means over data sets hide a great deal, so here is the NLPD of each set. The second table has more features than
# rows. Diabetes is not one of the nine, and enters no mean or verdict.

# %%
for width in ("10d", "2n"):
    methods = ["T = 1", "T_cal", "T_cal once, posterior", "T = 1, fitted noise"]
    rows = table[(table["size"] == width) & table.method.isin(methods)].set_index(["table", "method"])
    if len(rows):
        say(f"**NLPD at N = {width}.**")
        tabulate(cells(rows).NLPD.unstack()[methods])

# %% [markdown]
# ## Does tempering improve on T = 1?
#
# Most of each standard error comes from the split, which the methods share. Differences within a trial are much
# sharper. The *miss* is the distance of a trial's coverage from 0.95.

# %% tags=["hide-input"]
sets_at = benchmarks.groupby("size").table.unique()
pools = {width: pool(sets_at[width], width) for width in ("10d", "2n") if width in sets_at}

# %%
tempered = ["T_risk", "T_cal", "T_cal once", "T_cal once, posterior", "T = 1, fitted noise", "T_cal once, predictive"]
figure, axes = panels("Change in NLPD", "Change in the miss", sharey=True)
for ax, score in zip(axes, ("nlpd_change", "miss_change"), strict=True):
    for k, (width, scores) in enumerate(pools.items()):
        rows = scores.loc[tempered]
        places = np.arange(len(tempered)) + 0.2 * k
        ax.errorbar(rows[score], places, xerr=rows[f"{score}_se"], fmt="o", capsize=2, label=f"N = {width}")
    guide(ax, x=0)
    ax.locator_params("x", nbins=4)
    ax.set(yticks=range(len(tempered)), yticklabels=tempered, ylim=(len(tempered) - 0.3, -0.5))
    ax.set(xlabel="method − (T = 1); lower is better")
caption = "Each method against T = 1, averaged over the benchmarks, with one standard error. Five sets have N = 2n."
show(figure, "mb_real_data", caption)

# %% [markdown]
# A mean over sets can rest on one of them. On naval, the tuned penalty is our lowest candidate, so cooling merely
# continues the tuning. We therefore ask that a gain survive leaving out any one set.


# %% tags=["hide-input"]
def change(width, method, score, *, without=None):
    """The mean change of a score from T = 1, and its standard error."""
    sets = [name for name in sets_at[width] if name != without] or sets_at[width]
    return pool(sets, width).loc[method, [f"{score}_change", f"{score}_change_se"]].to_numpy()


def improves(width, method, score):
    changes = np.array([change(width, method, score, without=name) for name in [None, *sets_at[width]]])
    return bool((changes[:, 0] < -2 * changes[:, 1]).all())


PARTS = {
    "MSE at T_risk": ("T_risk", "mse"),
    "NLPD at T_risk": ("T_risk", "nlpd"),
    "NLPD at T_cal": ("T_cal", "nlpd"),
    "miss at T_cal": ("T_cal", "miss"),
}

# %%
for key, width in zip(("M22/printed", "M22/more-features"), pools, strict=False):
    changes = {"change": {name: estimate(*change(width, *part)) for name, part in PARTS.items()}}
    if "naval" in sets_at[width]:
        changes["without naval"] = {name: estimate(*change(width, *p, without="naval")) for name, p in PARTS.items()}
    judge(
        key,
        {name: improves(width, *part) for name, part in PARTS.items()},
        "The table has each score's mean change from T = 1.",
        setting=setting(sets_at[width], "likelihood tempering"),
        table=pd.DataFrame(changes).rename_axis("score"),
        control=[improves("10d", "ensemble", score) for score in ("mse", "nlpd")],
    )

# %%
if "2n" in pools:
    wide = benchmarks[benchmarks["size"] == "2n"].set_index(["method", "table"])
    clear_gain = wide.nlpd_change < -2 * wide.nlpd_change_se
    powers = ["T_cal", "T_cal once, posterior"]
    nlpd_change = pools["2n"].nlpd_change
    conclude(
        "At N = 2n, T_cal lowers the mean NLPD under either power, and fitted noise at T = 1 lowers it further.",
        [
            *(improves("2n", power, "nlpd") for power in powers),
            nlpd_change["T = 1, fitted noise"] < nlpd_change[powers].min(),
        ],
    )
    gaining = clear_gain[powers[0]] & clear_gain[powers[1]]
    conclude("Both powers clearly gain only on energy and yacht.", set(gaining.index[gaining]) == {"energy", "yacht"})
    worse = wide.nlpd_change > 2 * wide.nlpd_change_se
    conclude("On at least one other set, T_cal clearly raises the NLPD.", worse["T_cal"].any())
narrow = pools["10d"]
conclude("The paper's widths give under half as many features as rows.", per_row["10d"] < 0.5)
conclude(
    "At N = 10d, the mean coverage at T = 1 is within 0.01 of 0.95, and no temperature lowers the NLPD by 0.01.",
    [abs(narrow.coverage["T = 1"] - 0.95) < 0.01, narrow.nlpd_change[tempered[:4]].min() > -0.01],
)

# %% [markdown]
# **Are the tempered intervals narrower?** §7.5 expects so. But the printed $T_\text{cal}$ aims at a variance of the
# error *plus* the noise estimate, which is about twice the error, so it heats. A *case* is a data set at one of the
# paper's three widths.

# %% tags=["hide-input"]
by_case = benchmarks[benchmarks["size"].isin(WIDTHS)].pivot_table(["mse", "miss", "width"], ["table", "size"], "method")

# %%
for key, method in (("M29/printed", "T_cal"), ("M29/noise-once", "T_cal once")):
    width = by_case["width"]
    passed = {"narrower": width[method] < width["T = 1"], "near the ensemble": width[method] <= 1.1 * width["ensemble"]}
    ratio = width[method] / width["T = 1"]
    found = f"They are wider than at T = 1 in {sum(ratio > 1)} of {len(ratio)} cases. "
    found += f"The median ratio of the widths is {number(ratio.median())}."
    survey(key, pd.DataFrame(passed), found, setting=NINE)

# %% [markdown]
# ## Figure 4, computed

# %%
planes = [("mse", "miss"), ("mse", "coverage"), ("coverage", "width"), ("mse", "nlpd")]
labels = SCORES | {"miss": "mean of |coverage − 0.95|"}
methods = ["T = 1", "T_risk", "T_cal", "T_cal once, posterior", "ensemble", "bootstrap with noise"]
figure, axes = panels("Figure 4: risk and calibration", "Risk and coverage", "Sharpness", "Risk and density", columns=2)
for ax, (x, y) in zip(axes, planes, strict=True):
    for method, marker in zip(methods, "os^vDP", strict=True):
        row = narrow.loc[method]
        bars = {"xerr": row[f"{x}_se"], "yerr": row[f"{y}_se"], "elinewidth": 0.6}
        ax.errorbar(row[x], row[y], **bars, fmt=marker, markersize=7, fillstyle="none", label=method)
    ax.locator_params(nbins=4)
    ax.set(xlabel=labels[x], ylabel=labels[y])
caption = (
    "MB's Figure 4, and the three other plots that their §7.5 describes. Each point is a method, averaged over the "
    "benchmarks at N = 10d, with one standard error. The bootstrap as printed lies far outside these panels, so the "
    "bootstrap with noise stands in for it."
)
show(figure, "mb_figure_4", caption)

# %% [markdown]
# The paper finds cases in which a tempered model is near the Pareto front, where no method is better in both risk and
# calibration, while $T = 1$ and the ensemble are dominated *either* in risk *or* in calibration. Taken literally, any
# lead in one score would do, and then $T = 1$ dominates $T_\text{cal}$ too. So we ask for a margin, 1% in MSE or 0.005
# in the miss, and we count the losses as well as the wins. As before, a win must not rest on one data set. The table
# is for $T_\text{risk}$ in risk, and $T_\text{cal}$ in calibration.

# %%
in_margins = {"risk": np.log(by_case["mse"]) / 0.01, "calibration": by_case["miss"] / 0.005}
RIVALS = ["T = 1", "ensemble"]


def on_front(method):
    """In each case, whether no method of Table 1 leads by a margin in one score while level or ahead in the other."""
    leads = np.array([scores[[method]].to_numpy() - scores[TABLE_1.index].to_numpy() for scores in in_margins.values()])
    level = -0.1  # a tenth of a margin is a tie
    return ~((leads >= level).all(axis=0) & (leads > 1).any(axis=0)).any(axis=1)


def contest(for_risk, for_calibration):
    """The cases won and lost against each rival in each score, and the parts of the claim."""
    counts = {}
    for (score, scores), method in zip(in_margins.items(), (for_risk, for_calibration), strict=True):
        for rival in RIVALS:
            lead = scores[rival] - scores[method]
            sets_won = (lead > 1).groupby("table").any().sum()
            counts[rival, score] = {
                "cases won": sum(lead > 1),
                "sets with a win": sets_won,
                "cases lost": sum(lead < -1),
            }
    counts = pd.DataFrame(counts).T.rename_axis(["against", "score"])
    beaten = ((counts["sets with a win"] >= 2) & (counts["cases won"] > counts["cases lost"])).groupby("against").any()
    front = sum(on_front(for_risk) | on_front(for_calibration))
    return counts, front, {"the front": front >= 2, **beaten.add_prefix("beating ")}


counts, front, passed = contest("T_risk", "T_cal")
tabulate(counts.sort_index())

# %%
literal = sum(
    (by_case["mse"]["T = 1"] < by_case["mse"]["T_cal"]) | (by_case["miss"]["T = 1"] < by_case["miss"]["T_cal"])
)
more_accurate = sum(by_case["mse"].ensemble < by_case["mse"].T_risk)
judge(
    "M23/printed",
    passed,
    f"A tempered model is on the front in {front} of {len(by_case)} cases. Taken literally, T = 1 dominates T_cal in "
    f"{literal}, and the ensemble has a lower MSE than T_risk in {more_accurate}.",
    setting=NINE,
    control=contest("bootstrap", "bootstrap")[2],
)

# %% [markdown]
# ## What does a scan cost?
#
# One decomposition serves every temperature, while each member of an ensemble needs its own. Timings depend on the
# machine, so these come from the long run alone. The scan's time covers the tuning and all seven of our variants.

# %% tags=["hide-input"]
seconds = stored.pivot_table("seconds", ["table", "size"], "method")
shares = pd.DataFrame({name: seconds["T_cal"] / seconds[name] for name in ("ensemble", "bootstrap")})

# %%
survey(
    "M24/printed",
    shares <= 1.5,
    f"The scan takes a median {number(shares.ensemble.median(), 2)} of the ensemble's time, and "
    f"{number(shares.bootstrap.median(), 2)} of the bootstrap's.",
    setting=f"processor time; the nine sets at every width; {made['fixed']['trials']} trials of the long run",
    control=1 / shares.ensemble <= 1.5,
)

# %%
for row in fresh[fresh.method.isin(TABLE_1.index[:3]) & (fresh["size"] == "10d")].itertuples():
    record(table=row.table, method=row.method, mse=row.mse, nlpd=row.nlpd, coverage=row.coverage, width=row.width)

# %% [markdown]
# ## Things to try
#
# 1. Set `data = ["yacht"]`, which downloads that set. Its errors are far from Gaussian. Which score shows it?
# 2. The printed $T_\text{cal}$ aims at a variance of about twice the error. What coverage would that give, if the grid
#    allowed it?
