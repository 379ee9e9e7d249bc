"""Make the Tartarus records from nothing, and check each with the plain reference on every start.

Usage: python -m benchmarks.records FOLDER [SEED ...]
"""

import sys
import time
from pathlib import Path

import evo
from tests import reference
from worlds.botworld import Tartarus


def plain_score(controller):
    """One start of each four that are the same board turned, as the kernel plays them."""
    task = Tartarus()
    mind, (starts,) = reference.Mind(controller.table(), task.actions), task.census().batches
    return sum(
        reference.replay(mind, reference.world_of(task, starts, at), task) for at in range(len(starts))
    ) / len(starts)


def report(name, controller, seconds):
    print(
        f"{name}: {evo.score(controller).mean:.4f}, plain {plain_score(controller):.4f},",
        f"size {controller.size}, {seconds:.0f} s",
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for seed in map(int, sys.argv[2:] or "123"):
        for states in (128, 12):
            experiment = evo.Experiment.load("tartarus-record", {"seed": seed, "genome.states": states})
            run = evo.run_experiment(experiment, folder / f"r{states}-{seed}")
            report(f"seed {seed}, {states} states", run.champion, run.seconds)
        began = time.perf_counter()
        automaton = evo.distil(run)
        report(f"seed {seed}, GP-automaton", automaton, run.seconds + time.perf_counter() - began)
