"""Time Heroes and Cowards against Mesa, the vision generator at two sizes, and evolve a cleaner.

It needs `pip install mesa networkx`. Usage: python -m benchmarks.turtles [speed] [vision] [cleaner]
"""

import functools
import math
import random
import statistics
import sys
import time

import evo
from worlds.cleaners import Cleaner
from worlds.space.percepts import Environment, Processor


def mesa_current(count):
    """The same rules and figure at each tick, on the ContinuousSpace that Mesa's own examples use."""
    import mesa
    from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent

    class Turtle(ContinuousSpaceAgent):
        def step(self):
            at = self.position
            if -60 <= at[0] <= 60 and -60 <= at[1] <= 60:
                friend = self.friend.position
                self.position = at + 0.05 * (friend + self.side * (self.enemy.position - friend) - at)

    model = mesa.Model(seed=1)
    draws, spreads = model.random, []
    space = ContinuousSpace([[-1000, 1000]] * 2, random=draws, n_agents=count)
    turtles = [Turtle(space, model) for _ in range(count)]
    for turtle in turtles:
        turtle.position = draws.uniform(-50, 50), draws.uniform(-50, 50)
        befriend(turtle, turtles, draws)

    def run(ticks):
        for _ in range(ticks):
            model.agents.do("step")
            spreads.append(sum(math.dist(one.position, one.friend.position) for one in turtles) / count)

    return run


def befriend(turtle, turtles, draws):
    turtle.friend, turtle.enemy, turtle.side = (
        draws.choice(turtles),
        draws.choice(turtles),
        draws.choice((-0.5, 0.5)),
    )


def mesa_older(count):
    """The same on the older ContinuousSpace, with the arithmetic written out on tuples, which is quicker."""
    import mesa

    class Turtle(mesa.Agent):
        def step(self):
            x, y = self.pos
            if -60 <= x <= 60 and -60 <= y <= 60:
                (fx, fy), (ex, ey), side = self.friend.pos, self.enemy.pos, self.side
                goal = fx + side * (ex - fx), fy + side * (ey - fy)
                self.model.space.move_agent(self, (x + 0.05 * (goal[0] - x), y + 0.05 * (goal[1] - y)))

    model = mesa.Model(seed=1)
    model.space = space = mesa.space.ContinuousSpace(1000, 1000, False, -1000, -1000)
    turtles, draws, spreads = [Turtle(model) for _ in range(count)], model.random, []
    for turtle in turtles:
        space.place_agent(turtle, (draws.uniform(-50, 50), draws.uniform(-50, 50)))
        befriend(turtle, turtles, draws)

    def run(ticks):
        for _ in range(ticks):
            model.agents.do("step")
            spreads.append(sum(space.get_distance(one.pos, one.friend.pos) for one in turtles) / count)

    return run


def nanoseconds(start, count, ticks):
    times = []
    for _ in range(5):
        run, began = start(), time.perf_counter()
        run(ticks)
        times.append((time.perf_counter() - began) / count / ticks * 1e9)
    return statistics.median(times)


def speed():
    for count, ticks in ((200, 500), (20_000, 50)):

        def ours(compiled, count=count):
            changes = {"turtles": count, "compiled": compiled}
            return lambda: evo.simulate("heroes-and-cowards", changes, seed=1, cycles=1).run

        fast, plain = (nanoseconds(ours(compiled), count, ticks) for compiled in (True, False))
        print(f"{count} turtles: compiled {fast:.1f} ns, plain {plain:.0f}")
        for model in (mesa_current, mesa_older):
            theirs = nanoseconds(functools.partial(model, count), count, ticks // 5)
            print(f"  {model.__name__} {theirs:.0f} ns: {theirs / fast:.0f}x and {theirs / plain:.2f}x")


def vision():
    class Counter(Processor):
        def process(self, percept):
            delivered[0] += 1

    sight = {"range": 1.0, "percepttypes": [["seen", "appeared", "disappeared", "moved"]]}
    for count in (200, 2000, 20_000):
        delivered, draws, side = [0], random.Random(1), count**0.5
        declaration = {
            "edges": "torus",
            "width": side,
            "height": side,
            "objecttypes": {"bot": {}},
            "componenttypes": {"bot": {}},
            "avatarmappings": [{"componenttype": "bot", "objecttype": "bot", "createcomponent": True}],
            "percepttypes": [{"name": "seen"}],
            "perceptgenerators": [{"implementation": "vision", "properties": sight}],
            "perceptprocessors": [{"componenttype": "bot", "implementation": Counter}],
        }
        space = Environment(declaration)
        bots = [
            space.create("bot", complex(draws.uniform(0, side), draws.uniform(0, side))) for _ in range(count)
        ]
        space.set(bots[0], range=side)  # one that sees everything must not slow the rest
        space.step()
        delivered[0], began = 0, time.perf_counter()
        for _ in range(40_000 // count):
            for bot in bots[1:]:
                space.move(bot, bot.position + complex(draws.gauss(0, 0.2), draws.gauss(0, 0.2)))
            space.step()
        print(f"{count} objects: {(time.perf_counter() - began) / delivered[0] * 1e6:.1f} us a percept")


def cleaner():
    for seed in (1, 2, 3):
        run = evo.evolve(Cleaner(), seed=seed)
        result = evo.compare({"evolved": run}, "hand-written", cases=2000)
        print(f"seed {seed}, {run.seconds:.0f} s", *result.scores.values(), *result.verdicts, sep="\n  ")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (speed, vision, cleaner)}
    for name in sys.argv[1:] or sections:
        sections[name]()
