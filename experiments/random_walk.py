"""Find the move probabilities with which a random walk eats the most: Botworld's third demo.

Usage: python experiments/random_walk.py [STEPS]
"""

import itertools
import sys

import evo
from worlds.botworld import Herbivore

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 10
task = Herbivore()
walks = [
    dict(zip(task.actions, (share / steps for share in shares), strict=True))
    for shares in itertools.product(range(steps + 1), repeat=len(task.actions))
    if sum(shares) == steps
]
best = max(walks, key=lambda walk: evo.score(task.baseline("random-walk", **walk), cases=1000, seed=1).mean)

# The winner was partly lucky, so it is scored again on other cases.
print("uniform walk:", evo.score("random-walk", task, seed=2))
print(f"best of {len(walks)}:", evo.score(task.baseline("random-walk", **best), seed=2))
print(best)
