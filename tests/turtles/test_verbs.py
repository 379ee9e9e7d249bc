"""Each verb against geometry done by hand. `test_turtles.py` holds the compiled verbs to these."""

import cmath
import math
from typing import ClassVar

import pytest

import evo
from worlds.frames import View
from worlds.turtles import TURTLE, Model


def start(count, *rules, **settings):
    class Few(Model):
        properties: ClassVar = {"pal": TURTLE, "mark": 0}

        def setup(self, world):
            world.crt(count)

    Few.rules = rules
    return Few(**settings).start(1)


def test_crt_numbers_turtles_and_draws_their_places_headings_and_colours():
    turtles = start(300, width=60, height=20).world.turtles
    assert [one.who for one in turtles] == list(range(300))
    for name, low, high in (("x", -30, 30), ("y", -10, 10), ("heading", 0, 360)):
        drawn = [(getattr(one, name) - low) / (high - low) for one in turtles]
        assert 0 <= min(drawn) < 0.05 and 0.95 < max(drawn) < 1
    assert len({one.colour for one in turtles}) > 3
    with pytest.raises(evo.InputError, match="max_turtles = 9"):
        start(10, max_turtles=9)


def test_a_turtle_is_drawn_with_its_shape_colour_and_heading():
    simulation = start(2)
    one = simulation.world.turtles[1]
    one.position, one.heading, one.shape, one.colour = 3 + 4j, 30, 2, 0x123456
    usual, own = simulation.frame(View()).shapes
    assert (usual.form, own.form) == ("arrow", "square")
    assert (own.x, own.y, own.heading, own.colour) == (3, -4, -30, "#123456")


@pytest.mark.parametrize(("edges", "end"), [("plane", 55), ("box", 50), ("torus", -45)])
def test_turning_and_going_forward(edges, end):
    (turtle,) = start(1, edges=edges).world.turtles
    turtle.position, turtle.heading = 0, 0
    turtle.right(30)
    turtle.forward(2)
    assert (turtle.heading, turtle.position) == (330, pytest.approx(cmath.rect(2, -math.pi / 6)))
    turtle.position = 45j
    turtle.left(120)
    assert (turtle.heading, turtle.can_move(4), turtle.can_move(10)) == (90, True, edges != "box")
    turtle.forward(10)
    assert turtle.position == pytest.approx(end * 1j)


@pytest.mark.parametrize(
    ("edges", "here", "there", "way"),
    [
        ("plane", 49, -49, -98),
        ("box", 49, -49 + 3j, -98 + 3j),
        ("torus", 49, -49, 2),
        ("torus", 51 + 51j, 49 + 49j, -2 - 2j),
    ],
)
def test_verbs_that_take_a_target_go_the_shortest_way(edges, here, there, way):
    turtle, other = start(2, edges=edges).world.turtles
    turtle.position, other.position = here, there
    heading = math.degrees(cmath.phase(way)) % 360
    for target in (other, there):
        assert (turtle.distance(target), turtle.towards(target)) == pytest.approx((abs(way), heading))
    turtle.face(other)
    turtle.move_towards(other, 0.75)
    assert (turtle.heading, turtle.way_to(other)) == pytest.approx((heading, way / 4))


def test_two_on_one_spot_see_each_other_and_keep_their_headings():
    first, second = start(2).world.turtles
    second.position, heading = first.position, first.heading
    first.face(second)
    first.move_towards(second, 0.5)
    assert (first.neighbours(0), second.neighbours(0)) == ([second], [first])
    assert (first.heading, first.distance(second)) == (heading, 0)


@pytest.mark.parametrize("edges", ["plane", "box", "torus"])
@pytest.mark.parametrize("count", [5, 100])
def test_a_radius_wider_than_the_world_finds_everyone_once(edges, count):
    turtles = start(count, edges=edges, width=3, height=2).world.turtles
    for turtle in turtles[:5]:
        turtle.forward(0.5)
        assert turtle.neighbours(1000) == [one for one in turtles if one is not turtle]


@pytest.mark.parametrize("shuffled", [False, True])
def test_each_tick_asks_those_that_meet_each_condition_in_order_or_shuffled(shuffled):
    asked = []
    rules = [
        (None, lambda turtle, world: asked.append(turtle.who)),
        (
            lambda turtle, world: turtle.who < 3,
            lambda turtle, world: setattr(turtle, "mark", turtle.mark + 1),
        ),
    ]
    turtles = start(10, *rules, shuffled=shuffled).run(3).world.turtles
    orders = {tuple(asked[first : first + 10]) for first in (0, 10, 20)}
    assert all(sorted(order) == list(range(10)) for order in orders)
    assert len(orders) == 3 if shuffled else orders == {tuple(range(10))}
    assert [one.mark for one in turtles] == [3] * 3 + [0] * 7


def test_the_dead_do_not_act_nobody_is_skipped_and_a_copy_waits_for_the_next_tick():
    def strike(turtle, world):
        if turtle.who == 0 and world.tick == 0:
            turtle.pal, turtle.mark = world.turtles[1], 7
            turtle.pal.die()
            turtle.hatch()
        elif turtle.who == 2:
            turtle.die()

    acted = []
    simulation = start(4, (None, strike), (None, lambda turtle, world: acted.append(turtle.who))).run(2)
    assert acted == [0, 3, 0, 3, 4]
    parent, other, child = simulation.world.turtles
    assert (child.position, child.mark, child.pal.alive) == (parent.position, 7, False)
    assert parent.neighbours(1000) == [other, child]
