"""Evolve a forager with each kind of genome, and set them beside the basic agent.

Usage: python experiments/evolved_forager.py [GENERATIONS]
"""

import sys

import evo
from genomes import GPAutomata, Trees, Vectors
from worlds.simworld import Forage

generations = int(sys.argv[1]) if len(sys.argv) > 1 else 60
task, folder = Forage(), f"runs/forager-{generations}"
runs = [
    evo.evolve(task, genome, generations=generations, seed=1, out=f"{folder}/{genome.name}")
    for genome in (Trees(max_nodes=40), GPAutomata(states=4), Vectors())
]

print("basic:", evo.score("basic", task))
for run in runs:
    print(f"\n{run.champion.kind.name}: {evo.score(run)}\n{run.champion}")
evo.plot(*runs, out=f"{folder}/genomes.png")
