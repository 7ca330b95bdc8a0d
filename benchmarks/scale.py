"""TemperedRegressor's time and peak memory as the rows grow, each size in a process of its own.

    python benchmarks/scale.py [ROWS ...]

There are 20 inputs, and as many new rows as training rows, up to 50,000. It needs a POSIX system.
"""

import multiprocessing
import resource
import sys
import time

import numpy as np

from coldpost import TemperedRegressor


def measure(rows: int) -> str:
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(rows + min(rows, 50_000), 20))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]  # Friedman's
    y += rng.standard_normal(len(y))
    marks = [time.process_time()]
    model = TemperedRegressor().fit(X[:rows], y[:rows])
    marks.append(time.process_time())
    model.predict(X[rows:])
    marks.append(time.process_time())
    law = model.predict_law(X[rows:])
    fit, means, laws = np.diff([*marks, time.process_time()])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    scores = f"NLL {-law.log_density(y[rows:]).mean():.3f}, coverage {law.covers(y[rows:]).mean():.3f}"
    return f"{rows:>9,} rows: fit {fit:.1f} s, means {means:.2f} s, laws {laws:.2f} s, peak {peak:.2f} GB; {scores}"


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for line in pool.imap(measure, map(int, sys.argv[1:] or (500, 5000, 50_000, 1_000_000))):
            print(line, flush=True)
