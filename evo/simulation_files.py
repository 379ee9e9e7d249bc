"""Write a simulation's results."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from genomes import InputError
from genomes.files import PathLike, write_atomically
from worlds.pursuit import World
from worlds.simulations import BaseSimulation
from worlds.simworld import Scenario

STATE = "simulation.npz"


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
    if out is None or not (folder := Path(out)).exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if origin not in (folder.resolve(), (folder / STATE).resolve()):
        raise InputError(f"{folder} is not empty; choose a new folder, or continue the simulation in it")


@contextmanager
def recording(simulation: Any, log: PathLike | None, out: PathLike | None) -> Iterator[None]:
    """Write the results of what is run inside, even after an error: they are still worth having."""
    scenario, begun = simulation.scenario, simulation.cycle
    if out is not None and isinstance(scenario, Scenario):
        scenario.to_table()  # refuses now what could not be saved later
    is_xml = bool(log) and Path(log or "").suffix.lower() == ".xml"
    if is_xml and not isinstance(scenario, World):
        raise InputError(f"{log}: only pursuit worlds have an XML log; give a .csv file")
    with _xml_log(simulation, Path(log) if log and is_xml else _asked_for(scenario)):
        try:
            yield
        except BaseException:
            if simulation.cycle > begun:
                _write_results(simulation, None if is_xml else log, out)
            raise
        _write_results(simulation, None if is_xml else log, out)


def _asked_for(scenario: object) -> Path | None:
    """A world file may come from anyone, so its `logfile` can only be a new file in the current folder."""
    if not isinstance(scenario, World) or not scenario.logfile or not scenario.runnable:
        return None
    path = Path(Path(scenario.logfile.replace("\\", "/")).name)
    if path.suffix.lower() == ".xml" and not os.path.lexists(path):
        return path
    logging.getLogger("evoworlds").warning(
        f"No log is written, as {path} is not a new .xml file; give --log."
    )
    return None


@contextmanager
def _xml_log(simulation: Any, path: Path | None) -> Iterator[None]:
    if path is None:
        yield
        return
    from worlds.pursuit.xml_logs import Log

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file, closing(Log(simulation, file)):
        yield


def _write_results(simulation: BaseSimulation, log: PathLike | None, out: PathLike | None) -> None:
    own: Any = simulation
    is_simworld = isinstance(own.scenario, Scenario)
    if is_simworld and (output := own.scenario.output).lower() not in ("screen", "none"):
        write_atomically(
            Path(output), own.report("html" if output.lower().endswith(".html") else None) + "\n"
        )
    if log:
        write_atomically(Path(log), simulation.log_csv())
    if out is None:
        return
    from evo.plots.simulations import plot_simulation

    folder = Path(out)
    for name, text in simulation.files().items():
        write_atomically(folder / name, text)
    plot_simulation(simulation, folder / "populations.png")
    if is_simworld and own.heredity.lineage and own.agents:
        own.survivor().save(folder / "survivor.json")
    elif is_simworld:
        (folder / "survivor.json").unlink(missing_ok=True)
    if is_simworld and not own.is_broken:
        own.save(folder / STATE)
