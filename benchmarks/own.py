"""Time what users bring against plain DEAP, and evolve a controller for CartPole.

Usage: python -m benchmarks.own [script] [world] [cartpole]
"""

import difflib
import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from deap import gp

import evo
from genomes import Dice, Trees
from worlds import Gym

HERE = Path(__file__).parent
CHANGES = {
    "from deap import base,": "import evo\nfrom deap import base,",
    "make_toolbox(problem, states, max_nodes)\n    pop": (
        'evo.toolbox({"name": "tartarus", "cases": cases}, {"states": states}, fresh=True, workers=1)'
        "\n    pop"
    ),
    "        boards = [random_board(problem) for _ in range(cases)]\n": "",
    "for individual in population:": (
        "for individual, values in zip(population, toolbox.map(toolbox.evaluate, population)):"
    ),
    "= toolbox.evaluate(individual, boards)": "= values",
}


def script():
    plain = changed = (HERE / "plain_deap.py").read_text(encoding="utf-8")
    for old, new in CHANGES.items():
        assert changed.count(old) == 1, old
        changed = changed.replace(old, new)
    steps = difflib.SequenceMatcher(None, plain.splitlines(), changed.splitlines()).get_opcodes()
    lines = sum(max(b - a, d - c) for step, a, b, c, d in steps if step != "equal")
    speeds = []
    for text, generations in ((plain, 3), (changed, 300)):
        exec(text, names := {"__name__": __name__})
        names["moves_per_second"](names["Problem"](), 8, 8, 24, 100, 1, 0)
        speeds.append(names["moves_per_second"](names["Problem"](), 200, 8, 24, 100, generations, 1))
    print(
        f"{lines} lines changed: {speeds[0] / 1e6:.2f} to {speeds[1] / 1e6:.0f} million moves a second, "
        f"{speeds[1] / speeds[0]:.0f}x"
    )


def world():
    """The same trees on the same cases.

    DEAP runs them by `gp.compile`, and calls the world's plain methods.
    """
    trail = runpy.run_path(HERE.parent / "experiments" / "trail.py")["Trail"]
    task, dice = trail(), Dice(1)
    species, cases = Trees().bind(task.roles[0]), task.draw(100, 1)
    trees = [species.create(dice) for _ in range(200)]
    task.warm_up()
    began = time.perf_counter()
    ours = task.evaluate([*map(species.compile, trees)], cases)["score"]
    middle, theirs, first = time.perf_counter(), [], task.first_state()
    for tree in trees:
        choose = gp.compile(tree, species.language.pset)
        for seed in cases.tolist():
            episode = SimpleNamespace(**first | {"food": first["food"].copy(), "luck": seed})
            trail.reset(episode)
            for _ in range(task.steps):
                trail.act(episode, choose(*map(int, trail.sense(episode))) % 3)
            theirs.append(trail.score(episode))
    assert np.array_equal(ours.ravel(), theirs)
    print(
        f"trail: {middle - began:.3f} s compiled, {time.perf_counter() - middle:.1f} s under DEAP; "
        f"{(time.perf_counter() - middle) / (middle - began):.0f}x"
    )


def cartpole():
    for seed in (1, 2, 3):
        run = evo.evolve(Gym(), seed=seed, workers=1, target=500)
        print(
            f"seed {seed}, {run.seconds:.0f} s: {evo.score(run, cases=100, workers=1)}; {evo.simplify(run)}"
        )


if __name__ == "__main__":
    sections = {section.__name__: section for section in (script, world, cartpole)}
    for name in sys.argv[1:] or sections:
        sections[name]()
