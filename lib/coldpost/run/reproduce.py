"""`coldpost reproduce`: run the shipped notebooks, then the ledger."""

import os
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from coldpost import ledger, shipped
from coldpost.checks import one_of
from coldpost.run.execute import run_notebook
from coldpost.run.files import notebook_text, write
from coldpost.run.kernels import Kernels
from coldpost.run.source import Notebook, load


def reproduce(names: Sequence[str], out: Path, *, parameters: Mapping[str, Any], jobs: int | None = None) -> list[str]:
    """Run the named notebooks, or all, into `out`, each with the `parameters` that it takes. Returns the failures."""
    chosen = {notebook.name: notebook for notebook in map(load, names) if notebook.name != shipped.LEDGER}
    notebooks = list(chosen.values()) or [load(name) for name in shipped.notebook_names() if name != shipped.LEDGER]
    for name in parameters:
        one_of("parameter", name, list(dict.fromkeys(known for notebook in notebooks for known in notebook.parameters)))
    plans = [(one, one.check({k: v for k, v in parameters.items() if k in one.parameters})) for one in notebooks]
    if (out / "notebooks" / f"{shipped.LEDGER}.py").exists():
        raise ValueError(f"--out {out} would overwrite the project's own notebooks: choose another folder")
    last = load(shipped.LEDGER)
    out.mkdir(parents=True, exist_ok=True)
    for stale in (out / "claims.csv", out / "notebooks" / f"{last.name}.ipynb"):
        stale.unlink(missing_ok=True)

    cells = sum(cell.cell_type == "code" for notebook in [*notebooks, last] for cell in notebook.content.cells)
    cells += sum(bool(values) for _, values in plans) + 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with (
        tqdm(total=cells, unit="cell", leave=False, disable=None) as bar,
        ThreadPoolExecutor(jobs or cores) as pool,
        Kernels(out / ".cache") as kernels,
    ):

        def run(notebook: Notebook, values: Mapping[str, Any]) -> list[str]:
            result = run_notebook(notebook, values, kernels=kernels, on_cell=bar.update)
            write(out / "notebooks" / f"{notebook.name}.ipynb", notebook_text(result.executed))
            for name, content in result.figures.items():
                write(out / "figures" / name, content)
            if result.records:
                write(out / "tables" / f"{notebook.name}.csv", pd.DataFrame(result.records).to_csv(index=False))
            bar.write(
                f"{notebook.name:<24} {'FAILED' if result.error else 'done'} in {result.seconds:.0f} s", sys.stderr
            )
            return [f"{notebook.name} failed at {result.error}"] if result.error else []

        failures = [
            line for done in as_completed([pool.submit(run, *plan) for plan in plans]) for line in done.result()
        ]
        sources = {"folder": str((out / "notebooks").resolve()), "notebooks": [one.name for one in notebooks]}
        failures = failures or run(last, sources)
    if not failures:
        claims = ledger.gather(out / "notebooks" / f"{one.name}.ipynb" for one in notebooks)
        write(out / "claims.csv", claims.to_csv(index=False))
        scope = f" from {', '.join(chosen)} only" if chosen else ""
        print(f"{len(claims)} verdicts on {claims['id'].nunique()} claims{scope}: {out / 'claims.csv'}")
    return failures
