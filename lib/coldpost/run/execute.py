"""Running one notebook with papermill. Every command that runs notebooks is built on `run_notebook`."""

import contextlib
import copy
import logging
import signal
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import nbformat
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NotebookExecutionManager
from papermill.translators import PythonTranslator

from coldpost.recording import Row, collect
from coldpost.run.kernels import Kernel, Kernels, KernelsClosed
from coldpost.run.source import Notebook
from coldpost.run.watch import Access, accesses

_QUIET = logging.Logger("coldpost.run", logging.CRITICAL)  # failures are returned, and reported once


@dataclass(frozen=True)
class Result:
    executed: nbformat.NotebookNode  # as far as it got
    figures: dict[str, bytes]  # by file name
    error: str | None  # names the cell and the cause
    seconds: float
    accesses: list[Access]  # the files that it read and wrote

    @property
    def records(self) -> list[Row]:
        """One row for each call of `record`."""
        return collect(self.executed, "records")


def run_notebook(
    notebook: Notebook,
    parameters: Mapping[str, Any] | None = None,
    *,
    kernels: Kernels | None = None,
    timeout: float | None = None,
    figures: bool = True,
    abandoned: Callable[[], bool] = lambda: False,
    on_cell: Callable[[], object] = lambda: None,
) -> Result:
    """Run a notebook in a fresh kernel and return what it made. No file is left behind.

    Unsuitable parameters raise ValueError before anything runs. A failed cell, a dead kernel or a run longer than
    `timeout` seconds is not raised but returned, as the result's `error`. Share `kernels` between runs for speed.
    The run ends within a second or so of `abandoned()` turning true.
    """
    content = _with_parameters(notebook, notebook.check(parameters or {}))
    with contextlib.ExitStack() as stack:
        kernels = kernels or stack.enter_context(Kernels())
        try:
            kernel = stack.enter_context(kernels.start(notebook.folder, figures=figures, abandoned=abandoned))
        except KernelsClosed as closed:
            return Result(content, {}, str(closed), 0.0, [])
        start = time.monotonic()
        error = _execute(content, kernel, timeout, on_cell)
        try:
            notebook.refuse_collisions({name for row in collect(content, "records") for name in row})
        except ValueError as collision:
            error = error or str(collision)
        saved = {path.name: path.read_bytes() for path in sorted((kernel.scratch / "figures").glob("*"))}
        return Result(content, saved, error, time.monotonic() - start, accesses(kernel.scratch / "accesses"))


def _with_parameters(notebook: Notebook, values: dict[str, Any]) -> nbformat.NotebookNode:
    """A copy with the values in a cell of their own after the defaults, as papermill's command would make."""
    content = copy.deepcopy(notebook.content)
    for cell in content.cells:
        cell.metadata.setdefault("tags", [])
        cell.metadata["papermill"] = {}
    content.metadata["papermill"] = {}
    if values:
        source = "\n".join(f"{name} = {PythonTranslator.translate(value)}" for name, value in values.items())
        injected = nbformat.v4.new_code_cell(source, id="injected", metadata={"tags": ["injected-parameters"]})
        after = next(k for k, cell in enumerate(content.cells) if "parameters" in cell.metadata.tags)
        content.cells.insert(after + 1, injected)
    return content


def _execute(
    content: nbformat.NotebookNode, kernel: Kernel, timeout: float | None, on_cell: Callable[[], object]
) -> str | None:
    deadline, reached = time.monotonic() + (timeout or 0), []
    book = NotebookExecutionManager(content, progress_bar=False, autosave_cell_every=0)
    client = PapermillNotebookClient(
        book,
        km=kernel.manager,
        log=_QUIET,
        record_timing=False,
        shell_timeout_interval=1,
        timeout_func=lambda _: timeout and max(deadline - time.monotonic(), 1e-3),
        on_cell_execute=lambda cell, **_: reached.append(cell),
        on_cell_executed=lambda **_: on_cell(),
    )
    book.notebook_start()
    try:
        client.execute()
        # The kernel will be killed. Dropping its variables first flushes any file that the notebook left open.
        client.wait_for_reply(client.kc.execute("get_ipython().reset(new_session=False)", silent=True))
        cause = _exception(reached[-1]) if reached and reached[-1].metadata.papermill.exception else None
    except CellTimeoutError:
        cause = f"it was stopped at its timeout of {timeout:g} s"
    except (DeadKernelError, RuntimeError) as error:
        cause = _death(kernel) or str(error)
    finally:
        book.notebook_complete()
        if client.kc is not None:
            client.kc.stop_channels()
    if cause is None or not reached:
        return cause
    first_line = reached[-1].source.strip().partition("\n")[0]
    return f"cell In [{len(reached)}] (`{first_line[:70]}`): {cause}"


def _exception(cell: nbformat.NotebookNode) -> str:
    errors = [f"{output.ename}: {output.evalue}" for output in cell.outputs if output.output_type == "error"]
    return errors[-1] if errors else "it raised an exception"


def _death(kernel: Kernel) -> str | None:
    status = kernel.poll()
    if status is None:
        return None
    how = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"exit status {status}"
    log = kernel.scratch / "log"
    said = log.read_text(errors="replace").strip().splitlines()[-1:] if log.exists() else []
    return "; ".join([f"the kernel died ({how})", *said])
