"""Botworld evolution as a DEAP user would write it, with no part of evoworlds: the speed baseline.

Trees go through `gp.compile` once for each evaluation, and boards are flat lists.
"""

import operator
import random
import time
from dataclasses import dataclass
from functools import partial

from deap import base, creator, gp, tools

EMPTY, BOX, WALL = range(3)
LEFT, RIGHT, FORWARD, EAT = range(4)
THINK = -1


@dataclass(frozen=True)
class Problem:
    herbivore: bool = False
    side: int = 6
    boxes: int = 6
    dozers: int = 1
    moves: int = 80
    memory: int = 0
    """Memory cells of a bare tree; 0 evolves GP-automata."""


def random_board(problem):
    stride = problem.side + 2
    inside = range(1, stride - 1) if problem.herbivore else range(2, stride - 2)
    squares = [y * stride + x for y in inside for x in inside]
    while True:
        chosen = random.sample(squares, problem.boxes + problem.dozers)
        boxes = set(chosen[problem.dozers :])
        if problem.herbivore or not any({b + 1, b + stride, b + stride + 1} <= boxes for b in boxes):
            break
    cells = [
        EMPTY if 0 < x < stride - 1 and 0 < y < stride - 1 else WALL
        for y in range(stride)
        for x in range(stride)
    ]
    for square in chosen:
        cells[square] = BOX if square in boxes else WALL
    return cells, [(square, random.randrange(4)) for square in chosen[: problem.dozers]]


def play(problem, minds, board):
    stride = problem.side + 2
    ring = [-stride, 1 - stride, 1, stride + 1, stride, stride - 1, -1, -stride - 1]
    rings = [ring[turn:] + ring[:turn] for turn in (0, 2, 4, 6)]
    cells, dozers, eaten = list(board[0]), list(board[1]), 0
    for _ in range(problem.moves):
        for number, (square, heading) in enumerate(dozers):
            action = minds[number]([cells[square + offset] for offset in rings[heading]])
            step = rings[heading][0]
            ahead = square + step
            if action == LEFT:
                dozers[number] = square, (heading - 1) % 4
            elif action == RIGHT:
                dozers[number] = square, (heading + 1) % 4
            elif action == EAT and cells[ahead] == BOX:
                cells[ahead], eaten = EMPTY, eaten + 1
            elif action == FORWARD:
                if cells[ahead] == BOX and cells[ahead + step] == EMPTY:
                    cells[ahead], cells[ahead + step] = EMPTY, BOX
                if cells[ahead] == EMPTY:
                    cells[square], cells[ahead] = EMPTY, WALL
                    dozers[number] = ahead, heading
    if problem.herbivore:
        return eaten
    edge = range(1, stride - 1)
    return sum(
        cells[at] == BOX
        for i in edge
        for at in (stride + i, i - 2 * stride, i * stride + 1, i * stride + stride - 2)
    )


def primitive_set(memory):
    def store(cell, value):
        memory[cell] = value
        return value

    pset = gp.PrimitiveSet("decider", 8)
    for function in (operator.neg, operator.not_):
        pset.addPrimitive(function, 1)
    pset.addPrimitive(lambda a: a & 1, 1, "odd")
    for name in ("add", "sub", "eq", "ne", "lt", "le", "gt", "ge"):
        pset.addPrimitive(getattr(operator, name), 2)
    pset.addPrimitive(max, 2)
    pset.addPrimitive(min, 2)
    pset.addPrimitive(lambda a, b, c: b if a else c, 3, "if_else")
    for value in range(3):
        pset.addTerminal(value)
    pset.context["memory"] = memory
    for cell in range(len(memory)):
        pset.addPrimitive(partial(store, cell), 1, f"store{cell}")
        pset.addTerminal(None, f"memory[{cell}]")
    return pset


def automaton_mind(deciders, automaton):
    state = 0

    def choose(sensors):
        nonlocal state
        for _ in range(8):
            action, state = automaton[state][1 + (deciders[state](*sensors) & 1)]
            if action != THINK:
                return action
        return THINK

    return choose


def make_toolbox(problem, states, max_nodes):
    memory = [0] * problem.memory
    pset, toolbox = primitive_set(memory), base.Toolbox()
    actions = 4 if problem.herbivore else 3
    limited = gp.staticLimit(len, max_nodes)
    mutate_tree = limited(partial(gp.mutUniform, expr=partial(gp.genHalfAndHalf, min_=0, max_=2), pset=pset))

    def response():
        return random.randrange(-1, actions), random.randrange(states)

    def random_state():
        return [gp.PrimitiveTree(gp.genHalfAndHalf(pset, 1, 2)), response(), response()]

    def mutate_automaton(automaton):
        state = random.choice(automaton)
        part = random.choice((0, 0, 1, 2))
        state[part] = response() if part else mutate_tree(state[0])[0]
        return (automaton,)

    def evaluate_automaton(automaton, boards):
        deciders = [gp.compile(state[0], pset) for state in automaton]
        total = 0
        for board in boards:
            total += play(
                problem, [automaton_mind(deciders, automaton) for _ in range(problem.dozers)], board
            )
        return (total / len(boards),)

    def evaluate_tree(tree, boards):
        function, total = gp.compile(tree, pset), 0
        for board in boards:
            memory[:] = [0] * len(memory)
            total += play(problem, [lambda sensors: function(*sensors) % actions], board)
        return (total / len(boards),)

    if problem.memory:
        toolbox.register("individual", lambda: creator.Tree(gp.genHalfAndHalf(pset, 1, 4)))
        toolbox.register("mate", limited(gp.cxOnePoint))
        toolbox.register("mutate", mutate_tree)
        toolbox.register("evaluate", evaluate_tree)
    else:
        toolbox.register("individual", tools.initRepeat, creator.Automaton, random_state, states)
        toolbox.register("mate", tools.cxTwoPoint)
        toolbox.register("mutate", mutate_automaton)
        toolbox.register("evaluate", evaluate_automaton)
    return toolbox


creator.create("FitnessMax", base.Fitness, weights=(1.0,))
creator.create("Automaton", list, fitness=creator.FitnessMax)
creator.create("Tree", gp.PrimitiveTree, fitness=creator.FitnessMax)


def moves_per_second(problem, size, states, max_nodes, cases, generations, seed):
    random.seed(seed)
    began = time.perf_counter()
    toolbox = make_toolbox(problem, states, max_nodes)
    population = [toolbox.individual() for _ in range(size)]
    for _ in range(generations):
        boards = [random_board(problem) for _ in range(cases)]
        for individual in population:
            individual.fitness.values = toolbox.evaluate(individual, boards)
        random.shuffle(population)
        for first in range(0, size - 3, 4):
            parents = tools.selBest(population[first : first + 4], 2)
            children = toolbox.mate(*map(toolbox.clone, parents))
            population[first : first + 4] = [*parents, *(toolbox.mutate(child)[0] for child in children)]
    return size * cases * generations * problem.moves * problem.dozers / (time.perf_counter() - began)
