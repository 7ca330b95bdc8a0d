"""Where tasks run: on this machine's threads, or on the workers of a Dask scheduler."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from coldpost.run import inputs
from coldpost.run.task import SHARED, Outcome, Task, perform

MOST_SENT = 2**30  # bytes of input files for one run


@dataclass(frozen=True)
class Engine:
    submit: Callable[[Task], Future[Outcome]]
    slots: Callable[[], int]  # how many tasks to keep in flight
    receive: Callable[[Task, Future[Outcome]], Outcome]


@contextlib.contextmanager
def local(jobs: int | None, cache: Path, on_cell: Callable[[Task], object]) -> Iterator[Engine]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    slots, over = jobs or cores or 1, threading.Event()
    SHARED.cache = cache
    with ThreadPoolExecutor(slots) as pool:
        try:
            yield Engine(
                lambda task: pool.submit(perform, task, abandoned=over.is_set, on_cell=lambda: on_cell(task)),
                lambda: slots,
                lambda _, future: future.result(),
            )
        finally:
            over.set()
            SHARED.close()
    SHARED.close()  # a task that had not yet started its kernel has opened another


@contextlib.contextmanager
def cluster(address: str, jobs: int | None) -> Iterator[Engine]:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: install coldpost with its `cluster` extra") from None
    try:
        client = Client(address, set_as_default=False, timeout=15)
    except OSError as error:
        raise OSError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        pool, sent = client.get_executor(pure=False), dict[Path, Any]()
        if not client.nthreads():
            print(f"waiting for workers to join {address}", file=sys.stderr)

        def submit(task: Task) -> Future[Outcome]:
            home = task.notebook.folder
            named = {*task.files, *inputs.named_files(task.notebook, task.parameters)}
            paths = sorted(path for path in named if not path.is_absolute() and (home / path).is_file())
            if sum((home / path).stat().st_size for path in paths) > MOST_SENT:
                raise ValueError(f"{task} needs over 1 GiB of files: put them on the workers, and use absolute paths")
            for path in paths:  # as a task of its own, which the scheduler can repeat if the worker that holds it dies
                if home / path not in sent:
                    sent[home / path] = client.submit(bytes, (home / path).read_bytes(), pure=False)
            return pool.submit(_on_worker, task, paths, *(sent[home / path] for path in paths))

        def slots() -> int:
            try:
                return jobs or 2 * max(sum(client.nthreads().values()), 1)
            except (OSError, RuntimeError, CancelledError) as error:
                raise OSError(f"the Dask scheduler at {address} was lost: {error}") from None

        yield Engine(submit, slots, _verified)


def _on_worker(task: Task, paths: list[Path], *contents: bytes) -> Outcome:
    from distributed import get_worker

    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    copies: Mapping[Path, bytes] = dict(zip(paths, contents, strict=True))
    return perform(task, copies, abandoned=lambda: state.state == "cancelled")


def _verified(task: Task, future: Future[Outcome]) -> Outcome:
    """A worker's outcome, made a failure if it read other data than this machine has."""
    try:
        outcome = future.result()
    except Exception as error:  # its workers died, or could not import coldpost
        return Outcome(f"the cluster could not run it: {type(error).__name__}: {error}")
    here = {label: inputs.digest(inputs.locate(label, task.notebook.folder)) for label in outcome.inputs}
    for label, there in outcome.inputs.items():
        if there != here[label] and not label.startswith("site:"):
            root, _, name = label.partition(":")
            cure = "list it under `files`" if root == "folder" else "make the two the same"
            cause = f"{name} is not the same on the worker as here: {cure}"
            return replace(outcome, error=f"{outcome.error}; {cause}" if outcome.error else cause)
    return replace(outcome, inputs=here)
