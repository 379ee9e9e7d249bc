"""Evolve one dozer that eats boxes: the first of Botworld's three demos.

Usage: python experiments/one_dozer.py [GENERATIONS]
"""

import sys

import evo
from genomes import GPAutomata
from worlds.botworld import Herbivore

generations = int(sys.argv[1]) if len(sys.argv) > 1 else 500
task = Herbivore()
run = evo.evolve(
    task,
    GPAutomata(states=8),
    generations=generations,
    seed=1,
    out=f"runs/one-dozer-{generations}",
    progress=True,
)

print(run.champion)
print("evolved:     ", run.score)
print("hand-written:", evo.score("hand-written", task))
evo.replay(run, out=f"{run.folder}/replay.gif")
