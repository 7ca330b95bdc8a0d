"""Running many tasks into a store: only what is missing, side by side, with progress."""

import sys
import time
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from tqdm import tqdm

from coldpost.run import engines
from coldpost.run.store import Entry, Store
from coldpost.run.task import Outcome, Task


def run_all(tasks: Sequence[Task], store: Store, *, jobs: int | None, scheduler: str | None) -> list[Entry]:
    """One entry for each task, in order. A run that fails does not stop the others."""
    entries = {task.name: entry for task in tasks if (entry := store.finished(task))}
    waiting = deque(task for task in tasks if task.name not in entries)
    if entries:
        print(f"{len(entries)} of {len(tasks)} runs are finished already", file=sys.stderr)
    if waiting:
        progress, running = _Progress(waiting), dict[Future[Outcome], Task]()
        opened = engines.cluster(scheduler, jobs) if scheduler else engines.local(jobs, store.hidden, progress.cell)
        with progress.bar, opened as engine:
            while waiting or running:
                for _ in range(min(engine.slots() - len(running), len(waiting))):
                    task = waiting.popleft()
                    running[engine.submit(task)] = task
                for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
                    task = running.pop(future)
                    entries[task.name] = store.save(task, engine.receive(task, future))
                    progress.finish(entries[task.name])
    return [entries[task.name] for task in tasks]


def failures(entries: Sequence[Entry]) -> list[str]:
    return [f"{entry.task} failed: {entry.error}" for entry in entries if entry.error]


class _Progress:
    """A line for each finished run, and on a terminal a bar that moves with each cell."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._runs, self._done, self._start = len(tasks), 0, time.monotonic()
        self._cells = Counter[str]()
        total = sum(len(task.notebook.trees) for task in tasks)
        self.bar = tqdm(
            total=total, leave=False, disable=None, smoothing=0, bar_format="{l_bar}{bar}| {remaining} left"
        )

    def cell(self, task: Task) -> None:
        if self._cells[task.name] < len(task.notebook.trees):
            self._cells[task.name] += 1
            self.bar.update()

    def finish(self, entry: Entry) -> None:
        self.bar.update(len(entry.task.notebook.trees) - self._cells.pop(entry.task.name, 0))
        self._done += 1
        left = (time.monotonic() - self._start) * (self._runs / self._done - 1)
        state = "FAILED" if entry.error else "done"
        line = f"[{self._done}/{self._runs}, {tqdm.format_interval(left)} left] {entry.task}: {state}"
        self.bar.write(f"{line} in {entry.seconds:.1f} s", sys.stderr)
