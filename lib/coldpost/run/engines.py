"""Where tasks run: on this machine's threads, or on the workers of a Dask scheduler."""

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from coldpost.run import inputs
from coldpost.run.task import Outcome, Source, Task, perform

MOST_SENT = 2**30  # bytes of input files for one run
_ON_WORKER = Source()


@dataclass(frozen=True)
class Engine:
    submit: Callable[[Task], Future[Outcome]]
    slots: Callable[[], int]  # how many tasks to keep in flight
    receive: Callable[[Task, Future[Outcome]], Outcome]


@contextlib.contextmanager
def local(jobs: int | None, cache: Path, on_cell: Callable[[Task], object]) -> Iterator[Engine]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    slots, over, source = jobs or cores or 1, threading.Event(), Source(cache)
    with contextlib.closing(source), ThreadPoolExecutor(slots) as pool:
        try:
            yield Engine(
                lambda task: pool.submit(perform, task, source, abandoned=over.is_set, on_cell=lambda: on_cell(task)),
                lambda: slots,
                lambda _, future: future.result(),
            )
        finally:
            over.set()


@contextlib.contextmanager
def cluster(address: str, jobs: int | None) -> Iterator[Engine]:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: install coldpost with its `cluster` extra") from None
    patience = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    try:
        client = Client(address, set_as_default=False, timeout=patience / 2)
    except OSError as error:
        raise OSError(f"no Dask scheduler answers at {address}: {error}") from None
    except ValueError as error:
        raise ValueError(f"--scheduler needs an address such as tcp://host:8786, got {address!r}: {error}") from None
    pool, sent, threads = client.get_executor(pure=False), dict[Path, Any](), None

    def submit(task: Task) -> Future[Outcome]:
        home = task.notebook.folder
        named = {*task.files, *inputs.named_files(task.notebook, task.parameters)}
        paths = sorted(path for path in named if not path.is_absolute() and (home / path).exists())
        files = [home / path for path in paths if (home / path).is_file()]
        if sum(file.stat().st_size for file in files) > MOST_SENT:
            raise ValueError(f"{task} needs over 1 GiB of files: keep them at one absolute path on every machine")
        for file in set(files) - set(sent):  # as a task, which the scheduler can repeat if the file's holder dies
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # that a large file is large
                sent[file] = client.submit(bytes, file.read_bytes(), pure=False)
        return pool.submit(_on_worker, task, paths, *(sent.get(home / path) for path in paths))

    def slots() -> int:
        nonlocal threads
        try:
            if client.status != "running":  # it has cancelled every run, and a question would wait for minutes
                raise ConnectionError
            before, threads = threads, sum(client.nthreads(callback_timeout=4 * patience).values())
        except Exception:  # its kind depends on how far the client has got with closing
            raise OSError(f"the Dask scheduler at {address} was lost; the same command goes on from here") from None
        if threads == 0 != before:
            print(f"waiting for workers to join {address}", file=sys.stderr)
        return jobs or 2 * max(threads, 1)

    def receive(task: Task, future: Future[Outcome]) -> Outcome:
        try:
            return _verified(task, future.result())
        except Exception as error:  # its workers died, or could not import coldpost
            slots()  # a lost scheduler is no fault of this run
            return Outcome(f"the cluster could not run it: {type(error).__name__}: {error}")

    try:
        yield Engine(submit, slots, receive)
    finally:
        with contextlib.suppress(OSError):
            client.close(timeout=patience / 2)


def _on_worker(task: Task, paths: list[Path], *contents: bytes | None) -> Outcome:
    from distributed import get_worker

    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    copies = dict(zip(paths, contents, strict=True))
    return perform(task, _ON_WORKER, copies, abandoned=lambda: state.state == "cancelled")


def _verified(task: Task, outcome: Outcome) -> Outcome:
    """A worker's outcome, made a failure if it read other data than this machine has."""
    here = {label: inputs.digest(inputs.locate(label, task.notebook.folder)) for label in outcome.inputs}
    for label, there in outcome.inputs.items():
        if there != here[label] and not label.startswith("site:"):
            root, _, name = label.partition(":")
            cure = "list it under `files`" if root == "folder" else "make the two the same"
            cause = f"{name} is not the same on the worker as here: {cure}"
            return replace(outcome, error=f"{outcome.error}; {cause}" if outcome.error else cause)
    return replace(outcome, inputs=here)
