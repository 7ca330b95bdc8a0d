"""`coldpost reproduce`: run the shipped notebooks, then the ledger."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from coldpost import ledger, shipped
from coldpost.checks import one_of
from coldpost.run.batch import failures, run_all
from coldpost.run.files import csv_text, write
from coldpost.run.source import Notebook, load
from coldpost.run.store import Store
from coldpost.run.task import Task


def reproduce(
    names: Sequence[str],
    out: Path,
    *,
    parameters: Mapping[str, Any],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[str]:
    """Run the named notebooks, or all, into `out`, each with the `parameters` that it takes. Returns the failures."""
    chosen = {notebook.name: notebook for notebook in map(load, names) if notebook.name != shipped.LEDGER}
    notebooks = list(chosen.values()) or [load(name) for name in shipped.notebook_names() if name != shipped.LEDGER]
    for name in parameters:
        one_of("parameter", name, list(dict.fromkeys(known for one in notebooks for known in one.parameters)))
    tasks = [_task(one, {k: v for k, v in parameters.items() if k in one.parameters}) for one in notebooks]
    store = Store(out)
    last = _task(
        load(shipped.LEDGER), {"folder": str(out.resolve() / "notebooks"), "notebooks": [t.name for t in tasks]}
    )
    with store.locked("claims.csv", *(f"notebooks/{task.name}.ipynb" for task in [*tasks, last])):
        (out / "claims.csv").unlink(missing_ok=True)  # it must never describe other notebooks than those beside it
        entries = run_all(tasks, store, jobs=jobs, scheduler=scheduler)
        for entry in entries:
            (out / "tables" / f"{entry.task.name}.csv").unlink(missing_ok=True)
            if entry.records:
                write(out / "tables" / f"{entry.task.name}.csv", csv_text(entry.records))
        if failed := failures(entries) or failures(run_all([last], store, jobs=1, scheduler=None)):
            return failed
        claims = ledger.gather(map(store.notebook_path, tasks))
        write(out / "claims.csv", csv_text(claims.to_dict("records"), ledger.COLUMNS))
    scope = f" from {', '.join(chosen)} only" if chosen else ""
    print(f"{len(claims)} verdicts on {claims['id'].nunique()} claims{scope}: {out / 'claims.csv'}")
    return []


def _task(notebook: Notebook, values: Mapping[str, Any]) -> Task:
    return Task(notebook.name, notebook, notebook.check(values), figures=True)
