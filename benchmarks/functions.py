"""The library's public calls on a small and a large input, each beside a yardstick from the same run.

    OMP_NUM_THREADS=1 python benchmarks/functions.py [GROUP ...]

Each time is in processor seconds: the best of three runs of a short job, and one run of a long one. The memory is the
most that Python and NumPy hold during the call, beside its inputs.
"""

import argparse
import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from sklearn.inspection import permutation_importance
from sklearn.linear_model import BayesianRidge, LogisticRegression, RidgeCV

from coldpost import Posterior, TemperedRegressor, activations, calibrate, features, selectors, theory
from coldpost._checks import Array

Job = Callable[[], Any]
ALPHAS = np.logspace(-2, 5, 20)
CHANCES = np.arange(0.025, 1, 0.05)
MOST_RUNS = 3
ENOUGH_SECONDS = 0.5


class Case(NamedTuple):
    call: str
    job: Job
    yardstick: str
    other: Job


def processor_seconds() -> float:
    """Of this process and its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(job: Job) -> float:
    seconds: list[float] = []
    while len(seconds) < MOST_RUNS and sum(seconds) < ENOUGH_SECONDS:
        before = processor_seconds()
        job()
        seconds.append(processor_seconds() - before)
    return min(seconds)


def megabytes(job: Job) -> float:
    """From a run of its own, since tracing slows a job."""
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def layer(rows: int, width: int, outputs: int) -> tuple[Array, Array]:
    """ReLU features of 30 inputs, and noisy linear outputs of those inputs."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, 30))
    Y = X @ rng.standard_normal((30, outputs)) + 2 * rng.standard_normal((rows, outputs))
    return features.random_features(X, rng.standard_normal((width, 30)), "relu"), Y


def table(rows: int, columns: int, seed: int) -> tuple[Array, Array]:
    """Inputs, of which three matter, and a skewed target."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    return X, np.exp(np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 3 + rng.standard_normal(rows) / 4)


def regression(rows: int, width: int, targets: int) -> Iterator[Case]:
    Z, Y = layer(2 * rows, width, targets)
    Z, Z_new = np.split(Z, 2)
    Y, Y_new = np.split(Y, 2)
    y = Y[:, 0]
    held = (Z_new, Y_new[:, 0])
    bayes = partial(BayesianRidge().fit, Z, y)
    ridges = partial(RidgeCV(ALPHAS, alpha_per_target=True).fit, Z, Y)
    yield Case("calibrate", partial(calibrate, Z, y, held_out=held), "BayesianRidge", bayes)
    yield Case('calibrate, "each", all targets', partial(calibrate, Z, Y, held_out="each"), "RidgeCV", ridges)
    predict = partial(calibrate(Z, y, held_out=held).predict, Z_new)
    yield Case("its predict", predict, "BayesianRidge", partial(bayes().predict, Z_new, return_std=True))
    yield Case("evidence_alpha", lambda: Posterior(Z, y).evidence_alpha(), "BayesianRidge", bayes)
    yield Case(
        "log_evidence", lambda: Posterior(Z, Y).log_evidence(ALPHAS), "one fit", lambda: Posterior(Z, Y).weights()
    )
    yield Case("leave_one_out", lambda: selectors.leave_one_out(Posterior(Z, Y), ALPHAS), "RidgeCV", ridges)
    law = Posterior(Z, Y).predict(Z_new)
    yield Case("Law.interval", law.interval, "SciPy", lambda: stats.norm.interval(0.95, law.mean, law.variance**0.5))


def classification(rows: int, width: int, classes: int) -> Iterator[Case]:
    Z, Y = layer(2 * rows, width, classes)
    Z, Z_new = np.split(Z, 2)
    y, y_new = np.split(Y.argmax(axis=1), 2)
    fit = partial(calibrate, Z, y, task="classification")
    found = fit(held_out=(Z_new, y_new))
    one_fit = partial(LogisticRegression(C=1 / found.alpha, max_iter=1000).fit, Z, y)
    yield Case("calibrate", partial(fit, held_out=(Z_new, y_new)), "one LogisticRegression", one_fit)
    yield Case('calibrate, "each"', partial(fit, held_out="each"), "one LogisticRegression", one_fit)
    yield Case("its predict", partial(found.predict, Z_new), "predict_proba", partial(one_fit().predict_proba, Z_new))


def regressor(rows: int, columns: int) -> Iterator[Case]:
    """A fit to 1,000 rows, asked about `rows` new ones. Each call gets a fresh copy of the law, which caches."""
    X, y = table(1000, columns, seed=0)
    X_new, y_new = table(rows, columns, seed=1)
    model = TemperedRegressor().fit(X, y)
    laws = partial(model.predict_law, X_new)
    law = laws()
    peer = stats.johnsonsu(1, 2, y_new[:, None])  # the law's shape, without its warp, tilt and correction
    yield Case("predict_law", laws, "fit", partial(TemperedRegressor().fit, X, y))
    yield Case("predict", partial(model.predict, X_new), "predict_law", laws)
    yield Case("quantile, 20 chances", lambda: law[:].quantile(CHANCES), "SciPy", partial(peer.ppf, CHANCES))
    yield Case("sample, 100 draws", lambda: law[:].sample(100), "SciPy", partial(peer.rvs, (rows, 100)))
    yield Case("interval", lambda: law[:].interval(0.9), "predict_law", laws)
    yield Case("cdf", lambda: law[:].cdf(y_new), "predict_law", laws)
    yield Case("log_density", lambda: law[:].log_density(y_new), "predict_law", laws)


def importances(columns: int) -> Iterator[Case]:
    """Both shuffle each column once, in 400 rows."""
    X, y = table(1000, columns, seed=0)
    model = TemperedRegressor().fit(X, y)
    shuffles = partial(permutation_importance, model, X[:400], y[:400], n_repeats=1)
    yield Case("importances", partial(model.importances, X), "permutation_importance", shuffles)


def limits(values: int, settings: int) -> Iterator[Case]:
    k = np.arange(1.0, values + 1)
    alphas = np.logspace(-3, 2, settings)
    spectrum = {"values": k**-1.3, "power": k**-1.8, "rows": values // 10, "alpha": alphas, "noise": 0.5}
    untempered = partial(theory.from_spectrum, **spectrum)
    tempered = partial(theory.tempered_spectrum, **spectrum, temperature=0.5, noise_rule="evidence")
    yield Case("from_spectrum", untempered, "one Σ s/(s + α)", lambda: [np.sum(k / (k + alpha)) for alpha in alphas])
    yield Case("tempered_spectrum", tempered, "from_spectrum", untempered)
    sphere = partial(theory.tempered, np.linspace(2, 9, values), 1.5, 1e-3, 0.1)
    limit = sphere()
    yield Case("error, coverage and nll", lambda: (limit.error, limit.coverage(0.9), limit.nll), "tempered", sphere)


def activation(rows: int, width: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    mapped = partial(features.random_features, rng.standard_normal((rows, 30)), rng.standard_normal((width, 30)))
    for name in sorted(activations.NAMED.keys() - {"relu", "erf", "tanh"}):
        yield Case(f"random_features, {name}", partial(mapped, name), "tanh", partial(mapped, "tanh"))


def start() -> Iterator[Case]:
    def python(code: str) -> Job:
        return partial(subprocess.run, [sys.executable, "-c", code], check=True)

    yield Case("import coldpost", python("import coldpost"), "its SciPy", python("import scipy.linalg, scipy.special"))


SIZES: dict[Callable[..., Iterator[Case]], list[tuple[int, ...]]] = {
    regression: [(300, 40, 2), (20_000, 250, 50)],
    classification: [(300, 40, 3), (10_000, 200, 20)],
    regressor: [(100, 5), (50_000, 60)],
    importances: [(5,), (300,)],
    limits: [(100, 1), (300_000, 30)],
    activation: [(100, 100), (5000, 1000)],
    start: [()],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", help=f"some of {', '.join(group.__name__ for group in SIZES)}")
    chosen = parser.parse_args().groups
    for group, sizes in SIZES.items():
        for size in sizes if group.__name__ in chosen or not chosen else ():
            print(f"\n{group.__name__} {' × '.join(map(str, size))}")
            yardstick_seconds = cache(timed)  # several cases may share one
            for case in group(*size):
                memory = megabytes(case.job)
                seconds = timed(case.job)
                ratio = seconds / yardstick_seconds(case.other)
                print(f"{case.call:32}{seconds:10.3g} s{memory:7.0f} MB{ratio:8.2f} × {case.yardstick}", flush=True)
    print(f"\n{processor_seconds():.0f} processor seconds in all")


if __name__ == "__main__":
    main()
