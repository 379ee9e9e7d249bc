import itertools
import math
import random

import pytest
from hypothesis import given, settings, strategies as st

import evo
from tests.simworld import built_in
from worlds.space.percepts import Environment, Generator, Processor, VisionGenerator
from worlds.space.percepts.vision import EVENTS

FLAGS = ("createavatar", "killavatar", "createcomponent", "killcomponent")


class Inbox(Processor):
    def process(self, percept):
        self.properties["got"].append((percept.avatar.id, percept.type, percept.subject.id))


def environment(
    got=None, beliefs=(), rows=None, flags=None, code=None, kinds=("bot", "thing"), space=None, **more
):
    sight = {"range": 0.2, "percepttypes": rows or [[event, event] for event in EVENTS]}
    declaration = {
        "objecttypes": {kind: {} for kind in kinds},
        "componenttypes": {"mind": {"beliefs": "last", "beliefsets": "known"}},
        "avatarmappings": [{"componenttype": "mind", "objecttype": kinds[0], **(flags or {})}],
        "percepttypes": [{"name": event} for event in EVENTS],
        "perceptgenerators": [{"implementation": "vision", "properties": sight}],
        "perceptprocessors": [
            {
                "componenttype": "mind",
                "implementation": Inbox,
                "properties": {"got": [] if got is None else got},
            },
            {"componenttype": "mind", "implementation": "beliefs", "properties": {"percepttypes": beliefs}},
        ],
    }
    return Environment(declaration | more, code, space)


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from(["torus", "box"]), st.sampled_from([6, 110]))
def test_vision_matches_brute_force(seed, edges, count):
    draws, got = random.Random(seed), []
    space, wrap = environment(got, edges=edges), math.remainder if edges == "torus" else lambda gap, _: gap

    def somewhere():
        return None if draws.random() < 0.1 else complex(draws.random(), draws.random())

    def in_sight(about):
        things = [one for one in space.objects.values() if one.position is not None]
        pairs = [
            pair
            for other in things
            for pair in ((about, other), (other, about))
            if about in things and other is not about
        ]
        gaps = ((a, b, a.position - b.position) for a, b in pairs if a.owner)
        return {
            (a.id, b.id)
            for a, b, gap in gaps
            if math.hypot(wrap(gap.real, 1), wrap(gap.imag, 1)) <= a.properties.get("range", 0.2)
        }

    for step in range(count + 100):
        roll, subject = draws.random(), draws.choice([*space.objects.values()] or [None])
        if step < count or not subject or roll < 0.15:
            reach = draws.choice([{}, {"range": draws.choice([0, 0.03, 0.3, 2])}])
            subject = (
                space.join("mind", position=somewhere(), **reach).avatar
                if roll < 0.08 or step % 2
                else space.create("thing", somewhere())
            )
            expected = [(a, "created", b) for a, b in in_sight(subject)]
        elif roll < 0.3:
            expected = [(a, "destroyed", b) for a, b in in_sight(subject) if b == subject.id]
            space.destroy(subject)
        else:
            before, old = in_sight(subject), subject.position
            space.move(subject, old + draws.gauss(0, 0.05) if old and roll < 0.7 else somewhere())
            after, has_moved = in_sight(subject), subject.position != old
            expected = [(a, "appeared", b) for a, b in after - before] + [
                (a, "disappeared", b) for a, b in before - after
            ]
            expected += [(a, "moved", b) for a, b in before & after if b == subject.id and has_moved]
            expected += [(subject.id, "moved", subject.id)] * bool(subject.owner and has_moved)
        space.step()
        assert sorted(got) == sorted(expected)
        got.clear()


@pytest.mark.parametrize("values", list(itertools.product([False, True], repeat=4)))
def test_every_setting_of_the_avatar_flags(values):
    space, (createavatar, killavatar, createcomponent, killcomponent) = (
        environment(flags=dict(zip(FLAGS, values, strict=True))),
        values,
    )
    space.join("mind")
    assert (len(space.objects), len(space.components)) == (createavatar, 1)
    made = space.create("bot")
    assert (bool(made.owner), len(space.objects), len(space.components)) == (
        createcomponent,
        1 + createavatar,
        1 + createcomponent,
    )
    space.leave(owner := made.owner or space.join("mind", avatar=made))
    assert (made.alive, owner.alive, len(space.objects)) == (
        not killavatar,
        False,
        createavatar + (not killavatar),
    )
    owner = space.join("mind")
    space.destroy(owner.avatar or space.create("bot", owner=owner))
    assert (owner.alive, owner.avatar, owner.name in space.components) == (
        not killcomponent,
        None,
        not killcomponent,
    )


def test_beliefs_keep_what_is_out_of_range_and_drop_what_should_be_seen():
    rows = [
        ["appeared", "add", "known"],
        ["destroyed", "remove", "known"],
        ["moved", "remove_outdated", "known"],
    ]
    rows += [["appeared", "set", "last", "is_red"], ["disappeared", "unset", "last"]]
    space = environment(beliefs=rows, code={"is_red": lambda percept: percept.subject.properties.get("red")})
    red, gone, eaten = (space.create("thing", 0.1, red=flag) for flag in (True, False, False))
    mind = space.join("mind", position=0.9)

    def after(position):
        space.move(mind.avatar, position)
        space.step()
        return set(mind.beliefs["known"]), mind.beliefs["last"] and mind.beliefs["last"].subject

    assert after(0.2) == ({red.id, gone.id, eaten.id}, red)
    space.destroy(eaten)
    assert after(0.9) == ({red.id, gone.id}, None)
    space.destroy(gone)
    assert after(0.8) == ({red.id, gone.id}, None)
    assert after(0.25) == ({red.id}, red)


def test_outdated_facts_go_only_on_a_percept_of_the_own_avatar_and_rows_run_in_order():
    rows = [["created", "add", "known"], ["moved", "remove_outdated", "known"]]
    space = environment(beliefs=[*rows, ["moved", "unset", "last"], ["moved", "set", "last"]])
    mind, gone, other = space.join("mind", position=0), space.create("thing", 0.1), space.create("thing", 0.1)
    space.destroy(gone)
    space.move(other, 0.15)
    space.step()
    assert gone.id in mind.beliefs["known"] and mind.beliefs["last"].subject is other
    space.move(mind.avatar, 0.01)
    space.step()
    assert list(mind.beliefs["known"]) == [other.id]


def test_kinds_of_component_get_their_own_percepts_by_their_own_range_property():
    got, minds = [], ("cat", "mouse")
    types = [
        {"name": "meal", "objecttypes": "mouse", "componenttypes": "cat", "properties": {"joy": 3}},
        {"name": "peril", "objecttypes": ["cat", "trap"], "componenttypes": "mouse"},
    ]
    rows = [["meal", "created"], ["peril", "created"]]
    sight = {"range": 0.5, "range_property": "eyes", "percepttypes": rows}
    declaration = {
        "objecttypes": {"cat": {"eyes": 0.1}, "mouse": {"range": 0}, "trap": {}},
        "componenttypes": {mind: {} for mind in minds},
        "avatarmappings": [{"componenttype": mind, "objecttype": mind} for mind in minds],
        "percepttypes": types,
        "perceptgenerators": [{"name": "sight", "implementation": "Eyes", "properties": sight}],
        "perceptprocessors": [
            {"componenttype": mind, "implementation": "Inbox", "properties": {"got": got}} for mind in minds
        ],
    }
    space = Environment(declaration, {"Eyes": VisionGenerator, "Inbox": Inbox})
    cat, near, far = (
        space.join(mind, position=at).avatar.id for mind, at in (("cat", 0), ("mouse", 0.1), ("mouse", 0.4))
    )
    trap = space.create("trap", 0).id
    space.step()
    perils = [(mouse, "peril", peril) for peril in (cat, trap) for mouse in (near, far)]
    assert got == [(cat, "meal", near), *perils]
    assert space.percepttypes["meal"].properties == {"joy": 3}


@pytest.mark.parametrize("count", [2, 100])
def test_avatars_on_one_spot_see_each_other_once_and_not_themselves(count):
    space = environment(got := [], edges="torus")
    ids = [space.join("mind", position=0.99, range=5).avatar.id for _ in range(count)]
    space.step()
    assert sorted(got) == [(a, "created", b) for a, b in itertools.permutations(ids, 2)]


def test_those_who_go_in_the_middle_of_a_step_do_nothing_more_and_nobody_is_skipped():
    def strike(parameters, space):
        space.leave(parameters["whom"])

    def once(space):
        space.processes.remove(once)

    space = environment(got := [], actiontypes=[{"name": "strike", "perform": strike}])
    a, b, c, d = (space.join("mind", position=0) for _ in range(4))
    asked = [space.queue("strike", who, whom=whom) for who, whom in ((a, b), (b, c), (c, d))]
    space.processes += [once, lambda space: space.create("thing", 0)]
    space.step()
    assert [one.status for one in asked] == ["done", "failed", "done"]
    assert {observer for observer, *_ in got} == {a.avatar.id, c.avatar.id}
    assert got[-1] == (c.avatar.id, "created", space.of_type("thing")[0].id)


def test_an_action_at_once_gets_its_properties_parameters_and_avatar():
    def hop(parameters, space):
        space.move(parameters["avatar"], parameters["far"] * parameters["times"])
        return parameters["actor"]

    space = environment(
        actiontypes=[{"name": "hop", "perform": hop, "properties": {"far": 0.25, "times": 1}}]
    )
    mind = space.join("mind")
    assert (space.perform("hop", mind, times=2), mind.avatar.position, space.steps) == (mind, 0.5, 0)


def test_the_last_matching_row_wins_and_generators_plug_in():
    class Bell(Generator):
        def destroyed(self, subject):
            self.environment.send("moved", subject, bot)

    space = environment(got := [], rows=[["created", "created"], ["appeared", "created"]])
    space.generators.append(Bell(space))
    bot = space.join("mind", position=0).avatar
    space.destroy(space.create("thing", 0.2))
    space.step()
    assert got == [(1, "appeared", 2), (1, "moved", 2)]


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"rows": [["created", "creatd"]]}, "perceptgenerators.0: unknown event 'creatd'"),
        ({"rows": [["seen", "moved"]]}, "unknown percept type 'seen'"),
        ({"beliefs": [["moved", "append", "known"]]}, "perceptprocessors.1: unknown operation"),
        ({"beliefs": [["moved", "add", "last"]]}, "unknown belief set 'last'"),
        ({"beliefs": [["moved", "set", "last", "is_red"]]}, "unknown condition"),
        ({"flags": {"objecttype": "robot"}}, "avatarmappings.0: unknown object type"),
        ({"actiontypes": [{"name": "go", "perform": "os.system"}]}, "unknown function"),
    ],
)
def test_an_unknown_name_is_an_error_at_load_time(changes, says):
    with pytest.raises(evo.InputError, match=says):
        environment(**changes)


@pytest.mark.parametrize("newest", [False, True])
def test_actions_queue_cancel_fail_and_report(newest):
    def push(parameters, space):
        order.append(parameters["tag"])
        return parameters["gain"] / len(parameters["tag"]) * len(order)

    space = environment(
        actiontypes=[{"name": "push", "perform": push, "properties": {"gain": 10}}], newest_action_only=newest
    )
    (a, b, c), order, told = (space.join("mind") for _ in range(3)), [], []
    asked = [
        space.queue("push", who, told.append, tag=tag)
        for who, tag in ((a, "1"), (b, "2"), (a, "3"), (c, "4"), (None, ""))
    ]
    space.tasks.append(order.append("task") for _ in range(1))
    space.processes.append(lambda _: order.append("process"))
    assert asked[1].cancel()
    space.destroy(c.avatar)
    space.step()
    assert order == ["task", *["1"] * (not newest), "3", "", "process"]
    assert [one.status for one in asked] == [
        "cancelled" if newest else "done",
        "cancelled",
        "done",
        "failed",
        "failed",
    ]
    assert asked[2].result == 30 - 10 * newest and isinstance(asked[4].error, ZeroDivisionError)
    assert set(told) == set(asked) and not asked[2].cancel()


def test_a_simworld_agent_has_beliefs():
    simulation = built_in("basic")
    rows = [
        ["created", "add", "known"],
        ["appeared", "add", "known"],
        ["destroyed", "remove", "known"],
        ["disappeared", "remove", "known"],
    ]
    space = environment(beliefs=rows, kinds=("basic_agent", "plant"), space=simulation.engine.laws.space)
    agent = simulation.run(50).agents[0]
    mind = space.join("mind", avatar=space.follow(simulation)[agent.name])
    space.set(mind.avatar, range=300)
    for _ in range(20):
        space.follow(simulation.run(1))
        space.step()
        near = {
            one.name
            for one in simulation.entities("plant")
            if math.hypot(one.x - agent.x, one.y - agent.y) <= 300
        }
        assert near and near == {
            fact.properties["name"] for fact in mind.beliefs["known"].values() if fact.subject.type == "plant"
        }
