"""Write a simulation's results."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from evo.folder import contents, refuse_run_files
from evo.locks import locked
from genomes import InputError
from genomes.files import PathLike, write_atomically
from worlds.simulations import STATE, BaseSimulation


def check_destinations(
    source: object, gif: PathLike | None, log: PathLike | None, out: PathLike | None
) -> None:
    """Refuse before the run what could not be written after it, or would overwrite other results."""
    for path, suffixes in ((gif, [".gif"]), (log, [".csv", ".xml"])):
        if path and Path(path).suffix.lower() not in suffixes:
            raise InputError(f"{path}: should be a {' or '.join(suffixes)} file")
    origin = Path(source).resolve() if isinstance(source, str | os.PathLike) else None
    if log and Path(log).resolve() == origin:
        raise InputError(f"{log} is the world that is to run; choose another name for the log")
    refuse_run_files(log)
    if out is None:
        return
    if (suffix := (folder := Path(out)).suffix.lower()) in (".gif", ".csv", ".xml"):
        raise InputError(f"--out is a folder; for {folder} give --{'gif' if suffix == '.gif' else 'log'}")
    is_used = folder.is_file() or contents(folder)
    if is_used and origin not in (folder.resolve(), (folder / STATE).resolve()):
        raise InputError(f"{folder} is not empty; choose a new folder, or continue the simulation in it")


@contextmanager
def recording(
    simulation: BaseSimulation, source: object, log: PathLike | None, out: PathLike | None
) -> Iterator[None]:
    """Write the results of what is run inside, even after an error: they are still worth having."""
    begun, is_csv = simulation.cycle, Path(log or "").suffix.lower() == ".csv"

    def write() -> None:
        if log and is_csv:
            write_atomically(Path(log), simulation.log_csv())
        simulation.write_results(None if out is None else Path(out))
        if out is not None:
            from evo.plots.simulations import plot_simulation

            plot_simulation(simulation, Path(out, "populations.png"))

    own_log = simulation.own_log(Path(log) if log and not is_csv else None)
    with ExitStack() as held:
        if out is not None:
            simulation.check_results()
            held.enter_context(locked(Path(out)))
            check_destinations(source, None, None, out)  # another process may have filled it meanwhile
        held.enter_context(own_log)
        try:
            yield
        except BaseException:
            if simulation.cycle > begun:
                write()
            raise
        write()
