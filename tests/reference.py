"""Botworld and its controllers in plain Python, written from the rules and sharing no code with the product.

Controllers are read from their printed text.
"""

import csv
import itertools
import re

STEPS = [(0, -1), (1, 0), (0, 1), (-1, 0)]  # north, east, south, west
AROUND = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]  # (rightwards, forwards)
ACTIONS = ["left", "right", "forward", "eat", "wait"]
MASK = 2**64 - 1


class World:
    def __init__(self, width, height, boxes, dozers, supply=None):
        self.width, self.height, self.supply = width, height, supply
        self.boxes = set(boxes)
        self.dozers = [list(dozer) for dozer in dozers]
        self.eaten = 0

    def look(self, x, y):
        if not (0 <= x < self.width and 0 <= y < self.height) or any(d[:2] == [x, y] for d in self.dozers):
            return 2
        return int((x, y) in self.boxes)

    def sense(self, number, partner=False):
        x, y, heading = self.dozers[number]
        (fx, fy), (rx, ry) = STEPS[heading], STEPS[(heading + 1) % 4]
        readings = [self.look(x + r * rx + f * fx, y + r * ry + f * fy) for r, f in AROUND]
        if partner:
            dx, dy = self.dozers[1 - number][0] - x, self.dozers[1 - number][1] - y
            rightwards, forwards = dx * rx + dy * ry, dx * fx + dy * fy
            readings.append(0 if rightwards < 0 else 1 if rightwards == 0 else 2)
            readings.append(0 if forwards > 0 else 1 if forwards == 0 else 2)
        return readings

    def act(self, number, action):
        dozer = self.dozers[number]
        dx, dy = STEPS[dozer[2]]
        ahead = dozer[0] + dx, dozer[1] + dy
        beyond = ahead[0] + dx, ahead[1] + dy
        if action == "left":
            dozer[2] = (dozer[2] + 3) % 4
        elif action == "right":
            dozer[2] = (dozer[2] + 1) % 4
        elif action == "eat" and ahead in self.boxes:
            self.boxes.remove(ahead)
            self.eaten += 1
        elif action == "forward":
            if ahead in self.boxes and self.look(*beyond) == 0:
                self.boxes.remove(ahead)
                self.boxes.add(beyond)
            if self.look(*ahead) == 0:
                dozer[:2] = ahead
        if self.supply and self.look(*self.supply) == 0:
            self.boxes.add(self.supply)

    def score(self, task):
        if task == "herbivore":
            return self.eaten
        if task == "tartarus":
            return sum(
                [x == 0, y == 0, x == self.width - 1, y == self.height - 1].count(True) for x, y in self.boxes
            )
        squares = itertools.product(range(self.width), range(self.height))
        return sum(any((x, north) in self.boxes for north in range(y + 1)) for x, y in squares)


def has_block(boxes):
    return any({(x + 1, y), (x, y + 1), (x + 1, y + 1)} <= set(boxes) for x, y in boxes)


def tartarus_starts(width, height, count):
    """Every one-dozer start, as (boxes, dozer)."""
    inner = list(itertools.product(range(1, width - 1), range(1, height - 1)))
    for boxes in itertools.combinations(inner, count):
        if not has_block(boxes):
            for (x, y), heading in itertools.product([s for s in inner if s not in boxes], range(4)):
                yield frozenset(boxes), (x, y, heading)


class SplitMix:
    """The stream of one dozer in one episode."""

    def __init__(self, seed, dozer):
        self.word = self.mix((self.mix(seed) + (dozer + 1) * 0x9E3779B97F4A7C15) & MASK)

    @staticmethod
    def mix(z):
        z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK
        z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK
        return z ^ z >> 31

    def below(self, count):
        self.word = (self.word + 0x9E3779B97F4A7C15) & MASK
        return self.mix(self.word) % count


OPERATIONS = {
    "neg": lambda a: -a,
    "not_": lambda a: not a,
    "odd": lambda a: a % 2,
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "max": max,
    "min": min,
    "eq": lambda a, b: a == b,
    "ne": lambda a, b: a != b,
    "lt": lambda a, b: a < b,
    "le": lambda a, b: a <= b,
    "gt": lambda a, b: a > b,
    "ge": lambda a, b: a >= b,
    "if_else": lambda a, b, c: b if a else c,
}


def nest(text):
    stack = [[None]]
    for word, opens in re.findall(r"([-\w]+|\))(\(?)", text):
        if word == ")":
            stack.pop()
        else:
            stack[-1].append([word])
            if opens:
                stack.append(stack[-1][-1])
    return stack[0][1]


class Mind:
    """One dozer's controller."""

    def __init__(self, text, actions, stream=None):
        self.actions, self.stream, self.memory = actions, stream, {}
        self.table = self.states = self.function = None
        lines = text.strip().splitlines()
        if lines[0].startswith("state,"):
            rows = list(csv.reader(lines[1:]))
            self.table, self.state = {(s, seen): (action, to) for s, seen, action, to in rows}, rows[0][0]
        elif "start" in text:
            pattern = r"(\d+): if odd (.*) then (\w+) -> (\d+) else (\w+) -> (\d+)"
            self.states = {n: (nest(t), [(c, d), (a, b)]) for n, t, a, b, c, d in re.findall(pattern, text)}
            self.state = re.search(r"start (\d+)", text)[1]
            self.limit = int(re.search(r"think_limit (\d+)|$", text)[1] or 8)
        else:
            self.tree = nest(lines[-1])
            self.function = nest(lines[0].partition("=")[2]) if len(lines) > 1 else None

    def value(self, tree, names):
        word, *arguments = tree
        values = [self.value(argument, names) for argument in arguments]
        if word in OPERATIONS:
            value = int(OPERATIONS[word](*values)) % 2**32
            return value - 2**32 if value >= 2**31 else value
        if word == "f":
            return self.value(self.function, dict(zip("ab", values, strict=True)))
        if word.startswith("store"):
            self.memory[word[5:]] = values[0]
            return values[0]
        if word.startswith("recall"):
            return self.memory.get(word[6:], 0)
        if word.startswith("random"):
            return self.stream.below(int(word[6:]))
        return names[word] if word in names else int(word)

    def choose(self, readings):
        if self.table:
            action, self.state = self.table[self.state, "".join(map(str, readings))]
            return action
        names = {f"x{number}": reading for number, reading in enumerate(readings)}
        if not self.states:
            return self.actions[self.value(self.tree, names) % len(self.actions)]
        for _ in range(self.limit):
            decider, responses = self.states[self.state]
            action, self.state = responses[self.value(decider, names) % 2]
            if action != "think":
                return action
        return "wait"


def world_of(task, starts, index):
    width = task.width
    boxes = [(square % width, square // width) for square in starts.boxes[index].tolist()]
    dozers = [(pose // 4 % width, pose // 4 // width, pose % 4) for pose in starts.dozers[index].tolist()]
    return World(width, task.height, boxes, dozers, boxes[0] if task.name == "north-wall" else None)


def episode(task, text, world, seed=0):
    """The score, and the numbers of the actions as [move][dozer]."""
    actions = ACTIONS[: 4 if task.name == "herbivore" else 3]
    texts = re.split(r"member \d+:\n", text)[1:] or [text] * len(world.dozers)
    minds = [Mind(member, actions, SplitMix(seed, number)) for number, member in enumerate(texts)]
    trace = []
    for _ in range(task.moves):
        trace.append([])
        for number, mind in enumerate(minds):
            action = mind.choose(world.sense(number, getattr(task, "sensors", "") == "partner"))
            world.act(number, action)
            trace[-1].append(ACTIONS.index(action))
    return world.score(task.name), trace


def replay(mind, world, task):
    """One dozer's score, with a mind that has no memory cells and is too large to read for each episode."""
    start = mind.state
    for _ in range(task.moves):
        world.act(0, mind.choose(world.sense(0)))
    mind.state = start
    return world.score(task.name)
