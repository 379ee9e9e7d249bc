import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import evo
from genomes import InputError
from tests import reference
from worlds.botworld import Herbivore, NorthWall, Tartarus
from worlds.botworld.sampling import enumerate_starts


def keys(starts):
    return [
        (tuple(sorted(b)), tuple(d))
        for b, d in zip(starts.boxes.tolist(), starts.dozers.tolist(), strict=True)
    ]


def every_key(task):
    return [key for batch in enumerate_starts(task.scatter) for key in keys(batch)]


def test_standard_tartarus_has_297040_starts():
    found = every_key(Tartarus())
    expected = {
        (tuple(sorted(6 * y + x for x, y in boxes)), (4 * (6 * y + x) + heading,))
        for boxes, (x, y, heading) in reference.tartarus_starts(6, 6, 6)
    }
    assert len(found) == 297_040
    assert set(found) == expected
    assert len({boxes for boxes, _ in found}) == 7426


def test_sampling_is_uniform_over_standard_tartarus():
    task = Tartarus()

    def codes(starts):
        return (1 << starts.boxes.astype(np.int64)).sum(axis=1) << 8 | starts.dozers[:, 0]

    drawn, counts = np.unique(codes(task.draw(6_000_000, 1)), return_counts=True)
    assert drawn.tolist() == sorted(np.concatenate([*map(codes, enumerate_starts(task.scatter))]).tolist())
    assert 0.001 < chisquare(counts).pvalue < 0.999


@pytest.mark.parametrize(
    "task",
    [
        Tartarus(width=5, height=5, boxes=6),
        Tartarus(width=5, height=4, boxes=4, dozers=2),
        Herbivore(width=3, height=2, boxes=2),
    ],
    ids=lambda task: task.describe(),
)
def test_sampling_is_uniform_on_other_boards(task):
    expected = every_key(task)
    counts = Counter(keys(task.draw(40 * len(expected), 2)))
    assert sorted(counts) == sorted(expected)
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_a_generation_meets_one_fresh_draw_of_starts(monkeypatch):
    met, evaluate = [], Tartarus.evaluate

    def note(task, lineups, starts):
        if len(starts) == task.cases:
            met.append((len(lineups), tuple(keys(starts))))
        return evaluate(task, lineups, starts)

    monkeypatch.setattr(Tartarus, "evaluate", note)
    task = Tartarus(width=5, height=5, boxes=2, cases=7)
    evo.evolve(task, search=evo.SingleTournament(population=8), generations=3, seed=1, workers=1)
    players = Counter()
    for count, starts in met:
        players[starts] += count
    assert len(players) >= 3 and set(players.values()) == {8}


def test_every_pattern_that_occurs_is_declared():
    assert len(Tartarus().roles[0].patterns) == 407
    for task in (
        Herbivore(width=3, height=3, boxes=3, dozers=2, sensors="partner"),
        Herbivore(width=2, height=1, boxes=1),
    ):
        starts = task.draw(3000, 1)
        worlds = (reference.world_of(task, starts, index) for index in range(len(starts)))
        seen = {tuple(world.sense(0, task.sensors == "partner")) for world in worlds}
        assert seen <= set(map(tuple, task.roles[0].patterns.tolist()))


@pytest.mark.parametrize(
    "task",
    [
        Tartarus(width=5, height=5, boxes=3, holdout=0.3),
        Tartarus(width=6, height=4, boxes=2, dozers=2, holdout=0.3),
    ],
)
def test_the_split_is_disjoint_even_for_turned_boards(task):
    def turn(world):
        boxes = [(world.height - 1 - y, x) for x, y in world.boxes]
        dozers = [(world.height - 1 - y, x, (heading + 1) % 4) for x, y, heading in world.dozers]
        return reference.World(world.height, world.width, boxes, dozers)

    def with_turns(part):
        starts = task.draw(6000, 1, part)
        found = set()
        for index in range(len(starts)):
            world = reference.world_of(task, starts, index)
            for _ in range(4):
                found.add((world.width, frozenset(world.boxes), str(world.dozers)))
                world = turn(world)
        return found

    assert with_turns("training").isdisjoint(with_turns("held-out"))
    sizes = {part: sum(map(len, task.census(part).batches)) for part in ("training", "held-out", "all")}
    assert sizes["training"] + sizes["held-out"] == sizes["all"]
    assert sizes["held-out"] / sizes["all"] == pytest.approx(0.3, abs=0.06)


def test_a_split_that_leaves_nothing_is_refused():
    with pytest.raises(InputError, match="leaves no held-out starts"):
        Herbivore(width=1, height=2, boxes=1, holdout=1e-9).draw(5, 1, "held-out")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Tartarus(boxes=40), "task.boxes = 40: at most 12"),
        (lambda: Tartarus(boxes=13), "task.boxes = 13: at most 12 .* no 2x2 block"),
        (lambda: Tartarus(width=20, height=20, boxes=200), "task.boxes = 200.* too rare"),
        (lambda: Herbivore(width=2, height=2, boxes=4), "task.boxes = 4: at most 3"),
        (lambda: Tartarus(dozers=17), "task.dozers = 17"),
        (lambda: Tartarus(sensors="partner"), "needs task.dozers = 2"),
        (lambda: Tartarus(width=10**6), "task.width"),
        (lambda: Tartarus(boxs=3), "did you mean 'task.boxes'"),
        (lambda: NorthWall(dozers=2), "unknown setting 'task.dozers'"),
        (lambda: Tartarus(moves=True), "task.moves = True: should be a number"),
    ],
)
def test_impossible_settings_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(("width", "height"), [*itertools.product((3, 4, 5, 6), (4, 5))])
def test_the_stated_most_boxes_is_the_true_most(width, height):
    most = max(count for count in range(1, 12) if next(reference.tartarus_starts(width, height, count), None))
    assert len(Tartarus(width=width, height=height, boxes=most).draw(3, 1)) == 3
    with pytest.raises(InputError, match=f"at most {most}"):
        Tartarus(width=width, height=height, boxes=most + 1)
