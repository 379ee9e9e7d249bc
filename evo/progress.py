"""Show how far a run has got, on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from evo.loop import Callback
from evo.run import Run

_SECONDS_BETWEEN_FRAMES = 0.2
_SECONDS_BETWEEN_LINES = 5


def _share_done(run: Run) -> float:
    search = run.experiment.search
    budgets = (
        (run.generation, search.generations),
        (run.episodes, search.episodes),
        (run.seconds, search.seconds),
    )
    return min(1.0, max(used / limit for used, limit in budgets if limit))


def _status(run: Run) -> str:
    row = run.logbook[-1]
    return f"generation {run.generation}  best {row['best']:.2f}  champion {row['validation']:.2f}"


@contextmanager
def show_progress(run: Run) -> Iterator[Callback]:
    """A callback that moves a bar in a terminal or a notebook, and elsewhere prints a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    console = Console(stderr=True, highlight=False)
    is_live = console.is_terminal or console.is_jupyter
    columns = "{task.description}", BarColumn(20), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    line = bar.add_task("", total=1)
    due = 0.0

    def update(run: Run) -> None:
        nonlocal due
        if time.perf_counter() < due:
            return
        due = time.perf_counter() + (_SECONDS_BETWEEN_FRAMES if is_live else _SECONDS_BETWEEN_LINES)
        if is_live:
            bar.start()  # only now, so that a message about compiling is not drawn over
            bar.update(line, description=_status(run), completed=_share_done(run), refresh=True)
        else:
            console.print(f"{_status(run)}  {_share_done(run):.0%}")

    try:
        yield update
    finally:
        if is_live:
            bar.stop()
