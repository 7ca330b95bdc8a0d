"""Time `coldpost sweep` against the papermill command on the same short runs: `python benchmarks/sweep.py`.

Each contender gets the same two cores, one BLAS thread and an empty folder, and must record the same numbers. The exit
status is 1 if the sweep is less than three times as fast as the shell loop. It needs a POSIX shell and xargs.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jupytext

from coldpost.recording import collect

CORES, TARGET = 2, 3.0

# The imports of a usual notebook, one small fit and one record.
NOTEBOOK = """# %% tags=["parameters"]
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from coldpost import Posterior, record

# %%
rng = np.random.default_rng(seed)
Z = rng.normal(size=(200, 100))
y = Z[:, 0] + rng.normal(size=200)
record(error=np.mean(Posterior(Z, y).leave_one_out(alpha=1.0) ** 2))
"""


def prepare(folder: Path, runs: int) -> dict[str, str]:
    """Write the notebook, the specification and a kernel of this Python. Returns the contenders' environment."""
    jupytext.write(jupytext.reads(NOTEBOOK, fmt="py:percent"), folder / "short.ipynb")
    notebook = json.loads((folder / "short.ipynb").read_bytes())
    notebook["metadata"] = {"kernelspec": {"name": "timed", "display_name": "Timed", "language": "python"}}
    (folder / "short.ipynb").write_text(json.dumps(notebook))
    (folder / "short.yml").write_text(f"notebook: short.ipynb\ngrid: {{seed: {list(range(runs))}}}\n")
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (folder / "kernels/timed").mkdir(parents=True)
    (folder / "kernels/timed/kernel.json").write_text(json.dumps({"argv": argv, **notebook["metadata"]["kernelspec"]}))
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    return {**os.environ, **threads, "PYTHON": sys.executable, "JUPYTER_PATH": str(folder)}


def timed(command: str, folder: Path, env: dict[str, str]) -> float:
    start = time.perf_counter()
    finished = subprocess.run(["sh", "-ec", command], cwd=folder, env=env, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(f"{command}\n{finished.stderr}")
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="default: 40")
    if (runs := parser.parse_args().runs) < 1:
        parser.error("--runs must be at least 1")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    seeds, papermill = f"seq 0 {runs - 1}", '"$PYTHON" -m papermill short.ipynb'
    commands = {
        "coldpost sweep": f'"$PYTHON" -m coldpost sweep short.yml --out sweep --jobs {CORES}',
        "shell loop": f"mkdir loop; for s in $({seeds}); do {papermill} loop/$s.ipynb -p seed $s; done",
        f"xargs -P{CORES}": f"mkdir xargs; {seeds} | xargs -P{CORES} -I@ {papermill} xargs/@.ipynb -p seed @",
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        env = prepare(folder, runs)
        timed(f"{papermill} warm.ipynb", folder, env)  # so that nobody pays for a cold disk
        seconds = {name: timed(command, folder, env) for name, command in commands.items()}
        with (folder / "sweep/results.csv").open(newline="") as table:
            swept = [[{"error": float(row["error"])}] for row in csv.DictReader(table)]
        for name in ("loop", "xargs"):
            executed = (json.loads((folder / name / f"{seed}.ipynb").read_bytes()) for seed in range(runs))
            if [collect(notebook, "records") for notebook in executed] != swept:
                sys.exit(f"the sweep and the {name} recorded different numbers")
    ratios = {name: taken / seconds["coldpost sweep"] for name, taken in seconds.items()}
    print(f"{f'{runs} runs':<16}{'seconds':>8}{'ratio':>8}")
    for name, ratio in ratios.items():
        print(f"{name:<16}{seconds[name]:8.1f}{ratio:8.1f}")
    met = ratios["shell loop"] >= TARGET
    print(f"The target of {TARGET:g} against the shell loop is {'met' if met else 'missed'}.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
