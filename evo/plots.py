"""Fitness curves."""

import os
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from evo.folder import RunFolder
from evo.run import Run
from evo.simulation_plots import plot_simulation
from genomes import InputError
from genomes.files import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from worlds.simworld.simulation import Simulation

_MOST_LABELS = 12


class _Curves(NamedTuple):
    label: str
    settings: dict[str, Any]
    rows: list[dict[str, Any]]

    def column(self, name: str) -> list[float]:
        return [row[name] for row in self.rows]

    def name_of(self, section: str) -> str:
        return str(self.settings.get(section, {}).get("name", "?"))


def _curves(source: Run | PathLike) -> _Curves:
    if isinstance(source, Run):
        label = (
            str(source.folder) if source.folder else f"{source.experiment.genome.name}, seed {source.seed}"
        )
        return _Curves(label, source.experiment.to_table(), source.logbook)
    folder = RunFolder(source)
    folder.require_run()
    return _Curves(str(folder.path), folder.read_settings(), folder.read_log())


def plot(*runs: "Run | Simulation | PathLike", out: PathLike | None = None) -> "Figure":
    """For one run, its best, mean and champion by generation; for several, their champions by episodes.

    For a simulation, its populations, and the traits and lineage of agents that evolve.
    `out` is a file to write as well, such as a `.png`, `.pdf` or `.svg`.
    """
    if not runs:
        raise InputError("name at least one run to plot")
    sources = [run for run in runs if isinstance(run, Run | str | os.PathLike)]
    if len(sources) < len(runs):
        if len(runs) > 1:
            raise InputError("plot several runs, or one simulation")
        return plot_simulation(cast("Simulation", runs[0]), out)
    every = [*map(_curves, sources)]

    from evo.figures import Plot, literal

    figure = Plot(figsize=(7.5, 4.5))
    axes = figure.add_axes((0.09, 0.11, 0.88, 0.81))
    if len(every) == 1:
        run = every[0]
        generations, marker = run.column("generation"), "o" if len(run.rows) == 1 else ""
        lines = [
            axes.plot(generations, run.column(column), color=colour, linewidth=width, marker=marker)[0]
            for column, colour, width in (
                ("best", "#8db6e0", 0.7),
                ("mean", "#a8a8a8", 0.7),
                ("validation", "#b5321f", 2),
            )
        ]
        labels = ["best of the generation", "population mean", "champion, on the validation cases"]
        task, genome, search = map(run.name_of, ("task", "genome", "search"))
        title = f"{task}: {genome}, {search}, seed {run.settings.get('seed')}"
        axes.set(xlabel="generation", ylabel="score")
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    else:
        lines = [
            axes.plot(run.column("episodes"), run.column("validation"), linewidth=1.4)[0] for run in every
        ]
        labels = [literal(run.label) for run in every]
        title = f"{', '.join(dict.fromkeys(run.name_of('task') for run in every))}: {len(every)} runs"
        axes.set(xlabel="episodes", ylabel="champion's score on the validation cases")
    if len(lines) <= _MOST_LABELS:
        # Set afterwards, because a legend drops labels that begin with an underscore.
        legend = axes.legend(lines, ["-"] * len(lines), loc="lower right", fontsize="small")
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
    axes.set_title(literal(title))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    if out is not None:
        figure.write(out)
    return figure
