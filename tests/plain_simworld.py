"""The basic scenario as straightforward Python, sharing no code with the product.

It is the reference for the tests and the speed baseline for the benchmarks.
"""

import math
import random

GAINS = {"food": 20, "water": 20, "obstacle": -20, "agent": -20, "other": -20}

PRIMITIVES = {
    "neg": lambda a: -a,
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b if abs(b) > 1e-12 else 1.0,
    "lt": lambda a, b: float(a < b),
    "if_else": lambda a, b, c: b if a else c,
    "length": abs,
    "dot": lambda a, b: (a * b.conjugate()).real,
    "unit": lambda a: a / abs(a) if abs(a) > 1e-12 else 0j,
    "perp": lambda a: a * 1j,
}
PRIMITIVES |= {
    "vadd": PRIMITIVES["add"],
    "vsub": PRIMITIVES["sub"],
    "scale": PRIMITIVES["mul"],
    "vif": PRIMITIVES["if_else"],
}


class Thing:
    def __init__(self, what, x, y, radius, amount=0.0):
        self.what, self.x, self.y, self.radius, self.amount = what, x, y, radius, amount
        self.age, self.dx, self.dy = 0, 0.0, 0.0


class Agent(Thing):
    def __init__(self, x, y, heading, level=2000.0, kind="basic_agent", tree=None):
        super().__init__("agent", x, y, 8.0)
        self.heading, self.energy, self.water, self.kind, self.tree = heading, level, level, kind, tree
        self.speed, self.halting, self.reflex, self.litter, self.resting = 0.0, set(), 0, 0, 0


def gap(thing, dx, dy, radius):
    """From a circle to a thing that lies (dx, dy) from it."""
    if thing.what == "obstacle":
        return math.hypot(max(abs(dx) - thing.radius, 0), max(abs(dy) - thing.radius, 0)) - radius
    return math.hypot(dx, dy) - radius - thing.radius


class World:
    def __init__(self, seed, agents=20, obstacles=10, tree=None, period=None, side=800, rates=(0.25, 0.15)):
        """`tree` takes the sensors of an evolved tree and gives a vector. `period` makes a torus."""
        self.random, self.things, self.agent_cycles, self.period = random.Random(seed), [], 0, period
        self.half, self.rates = side / 2, rates
        for _ in range(obstacles):
            self.place(lambda x, y: Thing("obstacle", x, y, self.random.uniform(5, 20)))
        for _ in range(agents):
            self.place(lambda x, y: Agent(x, y, self.random.uniform(0, 360), tree=tree))

    @property
    def agents(self):
        return [thing for thing in self.things if thing.what == "agent"]

    def between(self, a, b):
        dx, dy = b.x - a.x, b.y - a.y
        if self.period:
            dx, dy = math.remainder(dx, self.period), math.remainder(dy, self.period)
        return dx, dy

    def place(self, make, parent=None):
        for _ in range(50):
            if parent:
                distance, turn = self.random.uniform(40, 60), self.random.uniform(0, math.tau)
                new = make(parent.x + distance * math.cos(turn), parent.y + distance * math.sin(turn))
            else:
                new = make(
                    self.random.uniform(-self.half, self.half), self.random.uniform(-self.half, self.half)
                )
            if all(
                gap(old, *self.between(new, old), 27 if new.amount and old.what == "obstacle" else new.radius)
                > 0
                for old in self.things
            ):
                self.things.append(new)
                return True
        return False

    def sense(self, agent):
        agent.vectors, agent.threats, agent.reach = dict.fromkeys(GAINS, 0j), [], {}
        for thing in self.things:
            dx, dy = self.between(agent, thing) if self.period else (thing.x - agent.x, thing.y - agent.y)
            distance = math.hypot(dx, dy)
            if thing is agent or distance > 200:
                continue
            what = "other" if thing.what == "agent" and thing.kind != agent.kind else thing.what
            is_source = what in ("food", "water")
            if distance > 0 and (is_source or distance <= 100):
                agent.vectors[what] += complex(dx, dy) / distance**2
            if is_source and distance <= 12 and distance < agent.reach.get(what, (13,))[0]:
                agent.reach[what] = distance, thing
            if not is_source and distance < 100 and (room := gap(thing, dx, dy, agent.radius)) <= 19:
                agent.threats.append((room, what, (math.degrees(math.atan2(dy, dx)) - agent.heading) % 360))

    def nearest_seen(self, agent, what):
        seen = []
        for thing in self.things:
            way = complex(*self.between(agent, thing))
            name = "other" if thing.what == "agent" and thing.kind != agent.kind else thing.what
            if name == what and thing is not agent and abs(way) <= 200:
                bearing = math.remainder(math.degrees(math.atan2(way.imag, way.real)) - agent.heading, 360)
                seen += [way] * (abs(bearing) <= 60)
        return min(seen, key=abs, default=0j)

    def decide(self, agent):
        agent.halting &= agent.reach.keys()
        if agent.threats or agent.reflex:
            if not agent.reflex:
                agent.heading, agent.reflex = (agent.heading + min(agent.threats)[2] + 180) % 360, 2
            agent.reflex -= 1
            agent.halting.clear()
            return self.go(agent, 0j, min(agent.speed + 1, max(agent.speed, 5)))
        for what, level in (("food", agent.energy), ("water", agent.water)):
            if what in agent.reach and (what in agent.halting or level < 3950):
                return self.ingest(agent, what, level)
        if agent.tree:
            way = agent.tree(self, agent)
            return self.go(agent, way, math.floor(min(abs(way), 15) + 0.5))
        if min(agent.energy, agent.water) < 400:
            way = agent.vectors["water" if agent.water <= agent.energy else "food"]
        else:
            way = sum(GAINS[what] * vector for what, vector in agent.vectors.items())
        return self.go(agent, way, min(agent.speed + 1, 5))

    def ingest(self, agent, what, level):
        source = agent.reach[what][1]
        portion = min(50, 4000 - level, source.amount)
        source.amount -= portion
        agent.speed = 0.0
        agent.halting.add(what)
        if level + portion >= 4000:
            agent.halting.remove(what)
        setattr(agent, "energy" if what == "food" else "water", level + portion)

    def go(self, agent, way, speed):
        if way:
            agent.heading = math.degrees(math.atan2(way.imag, way.real)) % 360
        agent.speed = speed
        agent.dx = speed * math.cos(math.radians(agent.heading))
        agent.dy = speed * math.sin(math.radians(agent.heading))

    def collides(self, agent):
        """By sampling the path, for those near enough."""
        for thing in self.things:
            if thing is not agent and thing.what in ("agent", "obstacle"):
                dx, dy = self.between(agent, thing) if self.period else (thing.x - agent.x, thing.y - agent.y)
                if abs(dx) < 50 and abs(dy) < 50 and gap(thing, dx, dy, agent.radius) < agent.speed + 15:
                    vx, vy = thing.dx - agent.dx, thing.dy - agent.dy
                    if any(gap(thing, dx + t / 8 * vx, dy + t / 8 * vy, agent.radius) <= 0 for t in range(9)):
                        return True
        return False

    def breed(self, agent):
        level = min(agent.energy, agent.water)
        if agent.resting:
            agent.resting -= 1
            return
        if not agent.litter and agent.age >= 250:
            agent.litter = max(0, min(4, math.floor((level - 400) / 750)))
        heading = self.random.uniform(0, 360) if agent.litter else 0
        if agent.litter and self.place(
            lambda x, y: Agent(x, y, heading, 750.0, agent.kind, agent.tree), agent
        ):
            agent.energy, agent.water, agent.litter = agent.energy - 750, agent.water - 750, agent.litter - 1
            agent.resting = 0 if agent.litter else 100

    def create(self):
        for agent in self.agents:
            self.breed(agent)
        for what, rate in zip(("food", "water"), self.rates, strict=True):
            for _ in range(int(rate) + (self.random.random() < rate % 1)):
                self.place(lambda x, y, what=what: Thing(what, x, y, 4.0, 800.0))

    def live(self):
        agents = self.agents
        self.agent_cycles += len(agents)
        for agent in agents:
            self.sense(agent)
        for agent in agents:
            self.decide(agent)
        dead = {agent for agent in agents if agent.threats and self.collides(agent)}
        for agent in agents:
            cost = 1 + 0.2 * (agent.dx**2 + agent.dy**2)
            agent.x, agent.y, agent.dx, agent.dy = agent.x + agent.dx, agent.y + agent.dy, 0.0, 0.0
            agent.energy, agent.water = agent.energy - cost, agent.water - cost
            if agent.energy <= 0 or agent.water <= 0:
                dead.add(agent)
        for thing in self.things:
            thing.age += 1
            if thing.what in ("food", "water") and (thing.amount <= 0 or thing.age >= 500):
                dead.add(thing)
        self.things = [thing for thing in self.things if thing not in dead]

    def run(self, cycles):
        for _ in range(cycles):
            self.create()
            self.live()
        return self
