"""Where a champion came from."""

import numpy as np
from matplotlib.collections import LineCollection

from evo.histories import History
from evo.plots.curves import run_title
from evo.plots.figures import Plot, add_legend, dress
from genomes import InputError
from worlds.colours import PALETTE

_MOST_BRANCHES = 10_000


def plot_ancestry(run: History) -> Plot:
    if not run.folder:
        raise InputError("an ancestry is read from the run's folder; give the run an `out`")
    rows = run.folder.read_individuals()
    born = rows[np.unique(rows["id"], return_index=True)[1]]
    # A child that was bred and dropped within one generation is not logged, so a line may end early.
    places = np.full(max(int(born["id"].max(initial=0)), run.champion_id) + 1, -1)
    places[born["id"]] = np.arange(len(born))
    parents = places[np.column_stack([born["parent1"], born["parent2"]]).clip(0, len(places) - 1)]
    if (champion := places[run.champion_id]) < 0:
        raise InputError(f"{run.folder.individuals} does not hold the champion, {run.champion_id}")

    is_ancestor, front, line = np.zeros(len(born), bool), np.array([champion]), [champion]
    while len(front):
        is_ancestor[front] = True
        front = np.unique(parents[front])
        front = front[(front >= 0) & ~is_ancestor[front]]
    while 0 <= parents[line[-1], 0] < line[-1]:
        line.append(parents[line[-1], 0])
    points = np.column_stack([born["generation"], born["fitness"]])
    children, side = np.nonzero(is_ancestor[:, None] & (parents >= 0))
    step = 1 + len(children) // _MOST_BRANCHES
    branches = np.stack([points[parents[children, side]], points[children]], axis=1)[::step]

    figure = Plot(figsize=(8.5, 4.5), layout="constrained")
    axes = figure.subplots()
    others = LineCollection(list(branches), colors=PALETTE[5], linewidths=0.5, alpha=0.6)
    axes.add_collection(others)
    handles = [
        others,
        axes.plot(run.log["generation"], run.log["mean"], color="#888888", linewidth=0.7)[0],
        axes.plot(*points[line].T, color=PALETTE[1], linewidth=1)[0],
        axes.plot(*points[champion], "*", color="black", markersize=11)[0],
    ]
    ancestors = f"its {int(is_ancestor.sum()) - 1:,} ancestors" + f" (one link in {step})" * (step > 1)
    labels = [ancestors, "population mean", "the line of first parents", "the champion"]
    add_legend(axes, list(zip(handles, labels, strict=True)), loc="lower right")
    dress(axes, run_title(run), "generation of birth", "fitness at birth")
    return figure
