"""Every evaluator against the plain reference, move for move."""

import multiprocessing
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from genomes import Controller, Dice, GPAutomata, InputError, TableAutomata, Trees
from tests import reference
from tests.support import varied
from worlds.botworld import Herbivore, NorthWall, Tartarus

TASKS = [
    Tartarus(),
    Tartarus(width=5, height=6, boxes=4, moves=40),
    Tartarus(width=9, height=7, boxes=12, moves=50),
    Tartarus(dozers=2, moves=30),
    Tartarus(dozers=2, sensors="partner", team="mixed", moves=30),
    Herbivore(width=6, height=5, boxes=12, moves=40),
    Herbivore(width=1, height=4, boxes=2, moves=20),
    Herbivore(width=4, height=3, boxes=5, dozers=4, team="mixed", moves=20),
    Herbivore(width=8, height=3, boxes=9, dozers=2, sensors="partner", moves=30),
    NorthWall(moves=60),
    NorthWall(width=2, height=3, moves=30),
]
KINDS = [
    Trees(),
    Trees(memory=2, random=True, function=True),
    GPAutomata(),
    GPAutomata(states=3, think_limit=2),
    GPAutomata(states=4, memory=1, random=True),
    TableAutomata(states=2),
]


def assert_agrees(task, species, genomes, starts, checked):
    lineups = [species.compile(genome) for genome in genomes]
    scores, traces = task.evaluate(lineups, starts)["score"], task.trace(lineups, starts)
    for number, genome in enumerate(genomes):
        text = species.format(genome)
        for case in checked:
            world = reference.world_of(task, starts, case)
            score, trace = reference.episode(task, text, world, int(starts.seeds[case]))
            assert traces[number, case].tolist() == trace, text
            assert scores[number, case] == score


@pytest.mark.parametrize(
    "kind", KINDS, ids=lambda kind: str(kind.model_dump(exclude_defaults=True)) + kind.name
)
@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.describe())
def test_kernels_agree_with_the_reference(task, kind):
    species, dice = kind.species(task.roles), Dice(7)
    genomes = [varied(species, dice) for _ in range(2 if kind.name == "table-automaton" else 6)]
    assert_agrees(task, species, genomes, task.draw(140, 3), checked=[0, 77, 139])


def test_random_trees_draw_on_every_operation_and_option():
    species, dice = KINDS[1].species(Tartarus().roles), Dice(1)
    words = set(re.findall(r"[a-z_]+", " ".join(species.format(species.create(dice)) for _ in range(100))))
    assert words >= {*reference.OPERATIONS, "x", "random", "store", "recall", "f"}


def test_an_episode_too_short_to_tabulate_for_is_interpreted_alike():
    task = Tartarus(moves=12)
    species, dice = GPAutomata(states=12).species(task.roles), Dice(1)
    assert_agrees(task, species, [varied(species, dice) for _ in range(40)], task.draw(2, 1), checked=[0, 1])


def test_kin_that_share_states_score_as_they_do_alone():
    task, dice = Tartarus(), Dice(2)
    species = GPAutomata().species(task.roles)
    family = [species.create(dice)]
    for _ in range(150):
        family.append(species.clone(family[-1]))
        species.mutate(family[-1], dice)
    lineups, starts = [*map(species.compile, family)], task.draw(30, 1)
    alone = np.concatenate([task.trace([lineup], starts) for lineup in lineups])
    assert (task.trace(lineups, starts) == alone).all()


@pytest.mark.parametrize(
    "text",
    [
        "add(2147483647, x0)",
        "sub(-2147483648, x1)",
        "neg(sub(-2147483647, x0))",
        "sub(x0, 7)",
        "lt(add(2147483647, x0), 0)",
        "store0(add(add(recall0, recall0), add(recall0, add(x0, 1))))",
        "sub(store0(x0), store0(add(recall0, recall0)))",
        "f(a, b) = sub(a, b)\nf(f(x0, x1), f(x2, f(1, x3)))",
    ],
)
def test_overflow_negative_values_and_order_of_evaluation(text):
    task = Tartarus()
    controller = Controller.parse(text, task.roles[0])
    assert_agrees(task, controller.species, [controller.genome], task.draw(20, 1), checked=range(20))


def test_different_kinds_play_in_one_batch_and_one_team():
    task, dice = Tartarus(dozers=2, team="mixed", moves=40), Dice(5)
    bound = [kind.bind(task.roles[0]) for kind in KINDS]
    genomes = [(species, varied(species, dice)) for species in bound]
    teams = list(zip(genomes, genomes[1:] + genomes[:1], strict=True))
    starts = task.draw(20, 2)
    traces = task.trace(
        [tuple(species.compile(genome)[0] for species, genome in team) for team in teams], starts
    )
    for team, trace in zip(teams, traces, strict=True):
        text = "\n".join(
            f"member {role}:\n{species.format(genome)}" for role, (species, genome) in enumerate(team)
        )
        expected = reference.episode(task, text, reference.world_of(task, starts, 3), int(starts.seeds[3]))[1]
        assert trace[3].tolist() == expected


@pytest.mark.parametrize("kind", KINDS[:1] + KINDS[2:4] + KINDS[5:], ids=lambda kind: kind.name)
def test_step_and_the_exported_table_act_as_the_kernel_does(kind):
    task, dice = Tartarus(), Dice(11)
    species, starts = kind.species(task.roles), task.draw(3, 5)
    for _ in range(4):
        controller = Controller(kind, task.roles, varied(species, dice))
        (program,) = controller.lineup()
        trace = task.trace([(program,)], starts)[0, 0]
        board, memory = task.board(starts), program.new_memory()
        for (expected,) in trace:
            action = program.step(board.sensors(), memory)
            assert action == reference.ACTIONS[expected]
            board.move(action)
        table = controller.table()
        assert reference.episode(task, table, reference.world_of(task, starts, 0))[1] == trace.tolist()
        assert (task.trace([Controller.parse(table, task.roles[0]).lineup()], starts)[0, 0] == trace).all()


def test_reaching_a_missing_row_names_it():
    task = Tartarus(boxes=1)
    start = task.read_case("########\n#......#\n#......#\n#..^...#\n#......#\n#......#\n#O.....#\n########")
    text = "state,sensors,action,next_state\ngo,00000000,forward,on\non,00000000,forward,on"
    lineup = Controller.parse(text, task.roles[0]).lineup()
    with pytest.raises(InputError, match="no row for state on with sensors 22000002"):
        task.evaluate([lineup], start)
    assert task.replace(moves=2).evaluate([lineup], start)["score"].tolist() == [[2]]


def test_programs_and_cases_of_another_task_are_refused():
    small, large = Tartarus(), Tartarus(width=12, boxes=9)
    with pytest.raises(InputError, match="compiled for another task"):
        large.evaluate([small.baseline("hand-written").lineup()], large.draw(2, 1))
    with pytest.raises(InputError, match="cases belong to another task"):
        small.evaluate([small.baseline("hand-written").lineup()], large.draw(2, 1))


def some_scores(_=None):
    task, dice = Tartarus(), Dice(1)
    species = GPAutomata(random=True).species(task.roles)
    return task.evaluate([species.compile(species.create(dice)) for _ in range(30)], task.draw(50, 1))[
        "score"
    ].tolist()


def test_two_threads_at_once_get_the_same_scores():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(some_scores, range(6))) == [some_scores()] * 6


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_pool_gets_the_same_scores():
    expected = some_scores()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(some_scores, range(2)).get(60) == [expected] * 2
