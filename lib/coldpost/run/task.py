"""One run as a self-contained task. A local thread and a Dask worker both call `perform`."""

import contextlib
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from coldpost.recording import Row
from coldpost.run import inputs
from coldpost.run.execute import run_notebook
from coldpost.run.files import notebook_text
from coldpost.run.kernels import Kernels
from coldpost.run.source import Notebook

TIMEOUT = 3600.0  # seconds, unless a specification or the command line says otherwise


@dataclass(frozen=True)
class Task:
    name: str  # of its files in the output folder
    notebook: Notebook
    parameters: Mapping[str, Any]  # checked
    timeout: float = TIMEOUT
    figures: bool = False  # whether to save them as files too
    files: tuple[Path, ...] = ()  # inputs that the user declared, from the notebook's folder
    library: str = field(default_factory=inputs.library_digest)

    def __str__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{self.notebook.name} with {values}" if values else self.notebook.name


@dataclass(frozen=True)
class Outcome:
    error: str | None
    seconds: float = 0.0
    executed: str | None = None  # the notebook's text, as far as it got
    records: list[Row] = field(default_factory=list)
    figures: dict[str, bytes] = field(default_factory=dict)
    inputs: dict[str, str | None] = field(default_factory=dict)


def perform(
    task: Task,
    copies: Mapping[Path, bytes] | None = None,
    *,
    abandoned: Callable[[], bool],
    on_cell: Callable[[], object] = lambda: None,
) -> Outcome:
    """Run a task: in its notebook's folder, or in a new one that holds `copies`. It stops soon after `abandoned()`."""
    if task.library != inputs.library_digest():
        return Outcome("this worker has another version of coldpost: install the same one everywhere")
    with _folder(task.notebook.folder, copies) as folder, SHARED.borrow() as kernels:
        notebook = replace(task.notebook, folder=folder)
        assumed = [inputs.declared(path, folder) for path in task.files]
        presumed = inputs.presumed_reads(inputs.named_files(notebook, task.parameters), folder)
        options: dict[str, Any] = {"figures": task.figures, "abandoned": abandoned, "on_cell": on_cell}
        result = run_notebook(notebook, task.parameters, kernels=kernels, timeout=task.timeout, **options)
        read = inputs.digests([*assumed, *result.accesses, *presumed], folder, kernels.own_folders)
    return Outcome(result.error, result.seconds, notebook_text(result.executed), result.records, result.figures, read)


@contextlib.contextmanager
def _folder(home: Path, copies: Mapping[Path, bytes] | None) -> Iterator[Path]:
    if copies is None:
        yield home
        return
    with tempfile.TemporaryDirectory(prefix="coldpost-run-") as scratch:
        # Deep enough that a path such as ../data/x.csv stays inside.
        folder = Path(scratch, *home.parts[1:][-1 - max((path.parts.count("..") for path in copies), default=0) :])
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in copies.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        yield folder.resolve()


class _Shared:
    """The process's one source of kernels. It starts on demand, is replaced if it dies, and ends when left idle."""

    IDLE = 5.0  # seconds

    def __init__(self) -> None:
        self._lock, self._users, self._uses = threading.Lock(), 0, 0
        self._kernels: Kernels | None = None
        self.cache: Path | None = None

    @contextlib.contextmanager
    def borrow(self) -> Iterator[Kernels]:
        with self._lock:
            if self._kernels is None or not self._kernels.is_open():
                self._kernels = Kernels(self.cache)
            kernels, self._users, self._uses = self._kernels, self._users + 1, self._uses + 1
        try:
            yield kernels
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    timer = threading.Timer(self.IDLE, self.close, [self._uses])
                    timer.daemon = True
                    timer.start()

    def close(self, unless_used_since: int | None = None) -> None:
        with self._lock:
            if self._kernels is not None and unless_used_since in (None, self._uses):
                self._kernels.close()
                self._kernels = None


SHARED = _Shared()
