"""Time flocking against Mesa's boids, and evolve a predator. It needs `pip install mesa networkx`.

Usage: python -m benchmarks.pursuit [speed] [scale] [evolution]
"""

import math
import statistics
import sys
import time

import numpy as np

import evo
from worlds.pursuit import Pursuit

STEPS = 50


def nanoseconds(step_all, boids):
    began = time.perf_counter()
    step_all()
    return (time.perf_counter() - began) / boids / STEPS * 1e9


def ours(boids, seed, shuffled=False):
    simulation = evo.simulate("flock", {"boids": boids}, seed=seed, cycles=0)
    if shuffled:
        records, order = simulation.store.records, np.random.default_rng(seed).permutation(boids)
        records["x"][:boids], records["y"][:boids] = records["x"][order], records["y"][order]
    return nanoseconds(lambda: simulation.run(STEPS), boids)


def speed():
    from mesa.examples.basic.boid_flockers.model import BoidFlockers

    ours(200, 0)
    for boids in (200, 2000):
        side = math.sqrt(boids / 0.01)
        model = BoidFlockers(boids, side, side, vision=10, seed=1)
        theirs = nanoseconds(lambda: [model.step() for _ in range(STEPS)], boids)  # noqa: B023
        own = statistics.median(ours(boids, seed) for seed in range(9))
        print(
            f"{boids} boids: {1e3 / own:.2f} million a second; Mesa {1e3 / theirs:.4f}; {theirs / own:.0f}x"
        )


def scale():
    ours(200, 0)
    for shuffled in (False, True):
        small, large = (
            statistics.median(ours(2000, seed, shuffled) for seed in range(9)),
            ours(200_000, 1, shuffled),
        )
        print(f"{shuffled=}: {small:.0f} ns at 2,000, {large:.0f} at 200,000; {large / small:.2f}x")


def evolution():
    Pursuit().warm_up()
    for seed in (1, 2, 3):
        run = evo.evolve(Pursuit(), seed=seed)
        result = evo.compare({"evolved": run}, "reactive", "model", "model-extended", control="evolved")
        steps = ", ".join(f"{name} {200 - score.mean:.1f}" for name, score in result.scores.items())
        print(f"seed {seed}, {run.seconds:.0f} s; mean steps: {steps}", *result.verdicts[:2], sep="\n  ")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (speed, scale, evolution)}
    for name in sys.argv[1:] or sections:
        sections[name]()
