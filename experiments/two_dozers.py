"""Evolve two dozers that sense each other, as clones and as a mixed team: Botworld's second demo.

Usage: python experiments/two_dozers.py [GENERATIONS]
"""

import sys

import evo
from genomes import GPAutomata
from worlds.botworld import Herbivore

generations = int(sys.argv[1]) if len(sys.argv) > 1 else 300
runs = []
for team in ("clones", "mixed"):
    task = Herbivore(dozers=2, sensors="partner", team=team, moves=60)
    out = f"runs/two-dozers-{generations}/{team}"
    runs.append(
        evo.evolve(task, GPAutomata(states=8), generations=generations, seed=1, out=out, progress=True)
    )
    print(f"{team}: {runs[-1].score}")
    evo.replay(runs[-1], out=f"{out}/replay.gif")

evo.plot(*runs, out=f"runs/two-dozers-{generations}/teams.png")
