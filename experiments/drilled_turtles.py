"""Evolve a turtle model's sliders, and then one of its rules as a tree, so that the turtles form a ring.

Usage: python experiments/drilled_turtles.py [GENERATIONS]
"""

import sys
from typing import ClassVar

import evo
from worlds.turtles import HeroesAndCowards, TurtleTask, compiled

RADIUS = 20


@compiled
def obey(turtle, world):
    way = turtle.decide((-turtle.position, turtle.way_to(turtle.friend), turtle.distance(0) - RADIUS))
    turtle.move_towards(turtle.position + way / max(abs(way), 1), 1.0)


class Drilled(HeroesAndCowards):
    rules: ClassVar = [(None, obey)]


class BySliders(TurtleTask):
    name: ClassVar = "ring-by-sliders"
    model: ClassVar = HeroesAndCowards(turtles=30, cycles=60)
    evolves: ClassVar = ["heroes", "share"]

    def score(self, world):
        return -world.mean(lambda turtle, _: abs(turtle.distance(0) - RADIUS))


class ByRule(BySliders):
    name: ClassVar = "ring-by-rule"
    model: ClassVar = Drilled(turtles=30, cycles=60)
    evolves: ClassVar = []
    sensors: ClassVar = {"centre": complex, "friend": complex, "overshoot": float}


for task in BySliders(), ByRule():
    run = evo.evolve(task, generations=int(sys.argv[1]) if len(sys.argv) > 1 else 25, seed=1)
    print(f"{task.name}: {-run.score.mean:.2f} from the ring on average\n{evo.simplify(run)}\n")
