"""Write a simulation's results."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from genomes import InputError
from genomes.files import PathLike, write_atomically

if TYPE_CHECKING:
    from worlds.simworld.simulation import Simulation

STATE = "simulation.npz"


def check_destinations(
    source: object, gif: PathLike | None, log: PathLike | None, out: PathLike | None
) -> None:
    """Refuse before the run what could not be written after it, or would overwrite other results."""
    for path, suffix in ((gif, ".gif"), (log, ".csv")):
        if path and Path(path).suffix.lower() != suffix:
            raise InputError(f"{path}: should be a {suffix} file")
    if out is None or not (folder := Path(out)).exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    continues_it = isinstance(source, str | os.PathLike) and Path(source).resolve() in (
        folder.resolve(),
        (folder / STATE).resolve(),
    )
    if not continues_it:
        raise InputError(f"{folder} is not empty; choose a new folder, or continue the simulation in it")


def write_results(simulation: "Simulation", log: PathLike | None, out: PathLike | None) -> None:
    from evo.plots.simulations import plot_simulation
    from worlds.simworld import reports

    if (output := simulation.scenario.output).lower() not in ("screen", "none"):
        write_atomically(
            Path(output), simulation.report("html" if output.lower().endswith(".html") else None) + "\n"
        )
    if log:
        write_atomically(Path(log), reports.populations_csv(simulation))
    if out is None:
        return
    folder = Path(out)
    write_atomically(
        folder / f"report.{'html' if simulation.scenario.format == 'html' else 'txt'}",
        simulation.report() + "\n",
    )
    write_atomically(folder / "populations.csv", reports.populations_csv(simulation))
    if simulation.records:
        write_atomically(folder / "records.csv", reports.records_csv(simulation))
    if simulation.heredity.lineage:
        write_atomically(folder / "lineage.csv", reports.lineage_csv(simulation))
        if simulation.agents:
            simulation.survivor().save(folder / "survivor.json")
    plot_simulation(simulation, folder / "populations.png")
    if not simulation.is_broken:
        simulation.save(folder / STATE)
