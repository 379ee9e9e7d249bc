import io

import pytest

import evo
from genomes import Controller
from worlds.cleaners import Cleaner, CleanerWorld
from worlds.frames import View


def always(goal):
    text = f"0: if positive 1 then {goal} -> 0 else {goal} -> 0"
    return Controller.parse(text, Cleaner().roles[0]).lineup()


def bare(program=None, **settings):
    """A world without waste, with its cleaners in the middle."""
    simulation = CleanerWorld(waste=0, waste_rate=0, **settings).start(1, program=program)
    for robot in simulation.robots:
        robot.x = robot.y = 0.5
    return simulation, simulation.space, simulation.robots[0]


def test_the_hand_written_cleaner_keeps_its_rules_and_shows_its_beliefs(cli, monkeypatch):
    simulation, goals = evo.simulate("cleanerworld", seed=2, cycles=0), set()
    (robot,) = simulation.robots
    for _ in range(900):
        is_low, is_day = robot.charge < 0.2, simulation.is_day
        goals.add((simulation.run(1) and robot.goal, is_day))
        assert robot.charge > 0 and (robot.goal == "recharge" or not is_low)
        assert all(one.properties["held"] <= 3 for one in simulation.space.of_type("wastebin"))
    assert {goal for goal, is_day in goals if not is_day} <= {"patrol", "recharge"} and len(
        {goal for goal, _ in goals}
    ) == 5
    assert simulation.binned > 6  # more than the bins hold, so the truck has come
    rings = [shape for shape in simulation.frame(View()).shapes if shape.colour == "#cc79a7"]
    assert len(rings) == sum(map(len, robot.component.beliefs.values()))
    monkeypatch.setattr("sys.stdin", io.StringIO("see cleaner1 beliefs\nquit\n"))
    assert "chargingstations: chargingstation3 at" in cli("simulate", "cleanerworld", "--step").stderr
    task = Cleaner(cycles=150)
    assert evo.score("hand-written", task, cases=4).mean > 2


def test_a_cleaner_fetches_the_nearest_waste_that_it_has_seen_and_pays_for_the_way():
    simulation, space, robot = bare()
    seen = [space.create("waste", 0.5 + 0.5j + way) for way in (0.099, -0.08)]
    space.create("waste", 0.5 + 0.601j)
    space.deliver()
    assert list(robot.component.beliefs["wastes"]) == [one.id for one in seen]
    simulation.run(2)
    assert (robot.x, robot.y, robot.charge) == pytest.approx((0.45, 0.5, 1 - 0.05 / 10))
    assert simulation.run(1) and robot.carries and [one.alive for one in seen] == [True, False]


def test_it_carries_one_piece_reaches_only_so_far_and_cannot_fill_a_full_bin():
    _, space, robot = bare()

    def can(action, kind, distance, **properties):
        target = space.create(kind, 0.5 + 0.5j + distance, **properties)
        return space.perform(action, robot.component, target=target)

    assert [can("pick_up", "waste", far) for far in (0.051, 0.049, 0)] == [False, True, False]
    drops = [(0.051, 0), (0, 3), (0.049, 2), (0, 0)]
    assert [can("drop", "wastebin", far, held=held) for far, held in drops] == [False, False, True, False]
    assert [can("recharge", "chargingstation", far) for far in (0.051, 0.049)] == [False, True]


def test_of_two_cleaners_on_one_spot_only_one_gets_the_waste():
    simulation, space, _ = bare(cleaners=2)
    space.create("waste", 0.5 + 0.5j)
    space.deliver()
    assert [robot.carries for robot in simulation.run(1).robots] == [True, False]
    assert simulation.picked == 1 and not simulation.robots[1].component.beliefs["wastes"]


def test_nothing_is_picked_up_by_night():
    simulation, space, robot = bare(always("fetch")[0], day=1, night=3)
    space.create("waste", complex(simulation.run(1) and robot.x, robot.y))
    space.deliver()
    assert [simulation.run(1) and robot.carries for _ in range(4)] == [False, False, False, True]


def test_waste_appears_at_its_rate():
    world = CleanerWorld(waste=5, waste_rate=0.5, cycles=300).start(1, program=always("patrol")[0])
    assert world.run().alive["waste"] == len(world.space.of_type("waste")) == pytest.approx(155, abs=30)


def test_a_genome_chooses_the_goal_and_the_score_adds_up_its_deeds():
    task = Cleaner(cycles=300)
    ends = task.evaluate([task.baseline("hand-written").lineup(), always("patrol")], task.draw(1, 1))
    assert ends["picked"][0] >= ends["binned"][0] > ends["picked"][1] == 0 < ends["patrolled"][1]
    assert (ends["score"] == (ends["picked"] + ends["binned"]) / 2 + ends["patrolled"] / 4).all()
    assert task.replace(night=0).evaluate([always("patrol")], task.draw(1, 1))["score"] == 0
