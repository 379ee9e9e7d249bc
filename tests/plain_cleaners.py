"""Cleaner world as straightforward Python, sharing no code with the product.

It is the reference for the tests and the speed baseline for the benchmarks.
"""

from types import SimpleNamespace

POSTS = (0.15 + 0.15j, 0.85 + 0.15j, 0.85 + 0.85j, 0.15 + 0.85j)
SPOTS = [complex(column + 0.5, row + 0.5) / 6 for column in range(6) for row in range(6)]
WANTS = {"fetch": "waste", "deliver": "bin", "recharge": "station"}


class Thing:
    def __init__(self, what, at):
        self.what, self.at, self.held, self.is_gone = what, at, 0, False


class World:
    def __init__(self, layout, random, minds):
        """`random` draws from 0 up to 1, and each of `minds` turns a cleaner's readings into a goal."""
        self.layout, self.random, self.cycle = layout, random, 0
        self.picked = self.binned = self.patrolled = 0
        self.things, self.cleaners, self.truck, self.round = [], [], 0.5 + 0j, None
        self.bins = [self.create("bin") for _ in range(layout.bins)]
        stations = [self.create("station") for _ in range(layout.stations)]
        for _ in range(layout.waste):
            self.create("waste")
        for number, mind in enumerate(minds):
            at = stations[number % len(stations)].at
            cleaner = SimpleNamespace(mind=mind, at=at, charge=1.0, carries=False, post=0, spots=[])
            cleaner.believes = {"waste": {}, "bin": {}, "station": {}}
            self.cleaners.append(cleaner)
            self.look(cleaner, complex(9, 9))

    def create(self, what):
        self.things.append(thing := Thing(what, complex(self.random(), self.random())))
        for cleaner in self.cleaners:
            if abs(thing.at - cleaner.at) <= 0.1:
                cleaner.believes[what][thing] = 0
        return thing

    def look(self, cleaner, before):
        """A belief is what a thing held when it came into sight."""
        at, wastes = cleaner.at, cleaner.believes["waste"]
        for thing in self.things:
            if abs(thing.at - at) <= 0.1 < abs(thing.at - before):
                cleaner.believes[thing.what][thing] = thing.held
        for thing in [thing for thing in wastes if thing.is_gone and abs(thing.at - at) <= 0.1]:
            del wastes[thing]

    def plan(self, cleaner, is_day):
        at, nearest = cleaner.at, {}
        for what, facts in cleaner.believes.items():
            nearest[what] = min(facts, key=lambda one: (facts[one] >= 3, abs(one.at - at)), default=None)
        distances = [abs(thing.at - at) if thing else 2.0 for thing in nearest.values()]
        goal = cleaner.mind(cleaner.charge, float(is_day), float(cleaner.carries), *distances)
        if thing := nearest.get(WANTS.get(goal)):
            if abs(thing.at - at) > 0.05:
                return "move", thing.at
            return (goal, thing) if is_day or goal != "fetch" else ("wait", None)
        if goal == "wait":
            return "wait", None
        if goal == "patrol":
            if abs(POSTS[cleaner.post] - at) <= 0.05:
                cleaner.post, self.patrolled = (cleaner.post + 1) % 4, self.patrolled + (not is_day)
            return "move", POSTS[cleaner.post]
        if not cleaner.spots or abs(cleaner.spots[0] - at) <= 0.05:
            left = [spot for spot in SPOTS if spot in cleaner.spots[1:]] or SPOTS
            cleaner.spots = sorted(left, key=lambda spot: ((spot - at) * (spot - at).conjugate()).real)
        return "move", cleaner.spots[0]

    def act(self, cleaner, deed, target):
        if deed == "move":
            before = cleaner.at
            cleaner.at = towards(before, target, min(0.025, cleaner.charge / 0.1))
            cleaner.charge = max(cleaner.charge - 0.1 * min(abs(target - before), 0.025), 0.0)
            self.look(cleaner, before)
        elif deed == "fetch" and not cleaner.carries and not target.is_gone:
            cleaner.carries, target.is_gone, self.picked = True, True, self.picked + 1
            self.things.remove(target)
            for other in self.cleaners:
                if abs(other.at - target.at) <= 0.1:
                    other.believes["waste"].pop(target, None)
        elif deed == "deliver":
            if cleaner.carries and target.held < 3:
                cleaner.carries, target.held, self.binned = False, target.held + 1, self.binned + 1
            cleaner.believes["bin"][target] = target.held
        elif deed == "recharge":
            cleaner.charge = min(cleaner.charge + 0.1, 1.0)

    def step(self):
        is_day = self.cycle % (self.layout.day + self.layout.night) < self.layout.day
        plans = [self.plan(cleaner, is_day) for cleaner in self.cleaners]
        self.round = self.round or next((one for one in self.bins if one.held >= 3), None)
        if self.round and self.truck == self.round.at:
            self.round.held, self.round = 0, None
        elif self.round:
            self.truck = towards(self.truck, self.round.at, 0.01)
        for cleaner, plan in zip(self.cleaners, plans, strict=True):
            self.act(cleaner, *plan)
        if self.random() < self.layout.waste_rate:
            self.create("waste")
        self.cycle += 1


def towards(at, target, most):
    return target if abs(target - at) <= most else at + (target - at) * (most / abs(target - at))
