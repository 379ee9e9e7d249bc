"""Users' rules, behaviours and the database."""

import math

import pytest

from genomes import InputError
from tests.simworld import built_in, lone, placed, state
from worlds.simworld import BASIC_RULESYSTEM, Rule, Ruleset, chance, compiled, do


@compiled
def wobble_by(agent):
    return 40 * math.sin(agent.age / 7) * abs(agent.food_seen) / 200 + chance(agent)


@compiled
def wander(agent):
    agent.nerves = 0.9 * agent.nerves + agent.collision
    if agent.nerves < 1 and not do.is_halting(agent):
        do.turning(agent, wobble_by(agent))


def with_ruleset(ruleset, **changes):
    system = [*BASIC_RULESYSTEM[:5], ruleset, *BASIC_RULESYSTEM[5:]]
    return built_in(
        "basic", kinds__basic_agent__rulesystem=system, kinds__basic_agent__new_slots={"nerves": 0}, **changes
    )


def test_a_users_behaviour_agrees_compiled_and_uncompiled(tmp_path):
    fast = with_ruleset(wander).run(200)
    assert max(agent.nerves for agent in fast.agents) > 0
    slow = with_ruleset(wander, compiled=False).run(200)
    for ours, theirs in zip(fast.agents, slow.agents, strict=True):
        assert (ours.x, ours.y, ours.nerves) == pytest.approx((theirs.x, theirs.y, theirs.nerves), abs=1e-9)


def test_errors_in_compiled_behaviours_point_at_the_users_line():
    @compiled
    def divide(agent):
        agent.nerves = 1 / (5 - agent.age)

    @compiled
    def misspell(agent):
        agent.nerves = 1
        agent.nerves = agent.enrgy

    simulation = with_ruleset(divide)
    with pytest.raises(ZeroDivisionError) as error:
        simulation.run(10)
    assert error.traceback[-1].name == "divide"
    with pytest.raises(InputError, match="middle of a cycle"):
        simulation.run(1)
    line = misspell.__code__.co_firstlineno + 3
    with pytest.raises(
        InputError, match=f"test_rules.py, line {line}: misspell cannot be compiled: .*enrgy"
    ) as error:
        with_ruleset(misspell)
    assert len(str(error.value)) < 400


@pytest.mark.parametrize("firing", ["first", "all"])
def test_text_rules_run_alike_in_the_kernel_and_in_python(firing):
    rules = [
        {
            "when": "energy < 1900 and not collision and age > 3",
            "do": ["facing foodvector - 0.5 * food_seen", "moving"],
        },
        {"when": "length(watervector) > 0.02", "do": "turning angle(watervector) - heading", "stop": True},
        {"when": "speed >= 3 or ingest_food", "do": "slowing_down"},
    ]
    runs = [
        state(with_ruleset({"rules": rules, "firing": firing}, compiled=flag).run(200))
        for flag in (True, False)
    ]
    assert runs[0] == runs[1] != state(built_in("basic").run(200))


def test_patterns_variables_negation_and_deletion_over_lasting_facts():
    rules = Ruleset(
        rules=[
            Rule(unless="born ...", add=["born yes", "likes a b", "likes b a", "likes b c", "likes c c"]),
            Rule(match=["likes ?x ?y", "likes ?y ?x"], add="mutual ?x"),
            Rule(match="likes ?x ?x", delete="likes _ ?x"),
            Rule(match=["energylevel ?level"], when="level < 2000", unless="tired _", add="tired ?level"),
        ]
    )
    simulation, agent = lone([rules, "cleanup_ruleset"])
    simulation.run(5)
    expected = "[born yes]\n[likes a b]\n[likes b a]\n[mutual a]\n[mutual b]\n[mutual c]\n[tired 1999]"
    assert str(agent.facts) == expected


@pytest.mark.parametrize(
    ("settings", "stop", "turned"),
    [
        ({}, False, 11),
        ({"firing": "first"}, False, 1),
        ({}, True, 1),
        ({"cycle_limit": 9}, False, 33),
        ({"cycle_limit": 2}, False, 22),
    ],
)
def test_firing_cycle_limit_and_stop(settings, stop, turned):
    rules = [
        {"when": "passes < 3", "do": "turning 1", "stop": stop},
        {"when": "passes < 3", "do": "turning 10", "set": {"passes": "passes + 1"}},
    ]
    more = {"kinds": {"basic_agent": {"new_slots": {"passes": 0}}}}
    simulation, agent = lone([{"rules": rules} | settings, [{"do": "speeding_up"}]], more)
    simulation.run(1)
    assert (agent.heading, agent.speed) == (turned, 1)


def test_the_database_has_every_item_of_the_source_until_cleanup():
    seen = []
    kinds = {
        kind: {"startup": [{"x": x, "y": y, "radius": 4}]}
        for kind, x, y in [("plant", 9, 0), ("water", 9, 1), ("obstacle", 25, 0), ("aggressive_agent", 90, 0)]
    }
    note = lambda agent: seen.append({fact[0] for fact in agent.facts})  # noqa: E731
    simulation, agent = lone([note, "cleanup_ruleset", note], {"kinds": kinds})
    simulation.make("basic_agent", x=70, y=30).rulesystem = "basic_agent_rulesystem"
    simulation.run(1)
    words = "collision obstcollision agentcollision othercollision foodvector watervector agentvector "
    words += "othervector obstaclevector ingest food water touch obstacle agent other energylevel "
    words += "waterlevel heading speed"
    assert seen == [set(words.split()), set()]
    assert not list(agent.facts)


def test_facts_give_sizes_distances_and_directions_from_the_heading():
    seen = []
    kinds = {"plant": placed(10j, radius=3), "obstacle": placed(-30, radius=6)}
    kinds["aggressive_agent"] = placed(-30 + 30j, radius=7)
    simulation, _ = lone([lambda me: seen.extend(me.facts)], {"kinds": kinds}, heading=135, speed=2, water=9)
    simulation.run(1)
    rounded = {tuple(round(x, 6) if isinstance(x, float) else x for x in fact) for fact in seen}
    assert rounded >= {
        ("food", 3, 10, 315),
        ("obstacle", 6, 30, 45),
        ("other", 7, round(abs(30 + 30j), 6), 0),
        ("touch", "food", 315),
        ("touch", "obstacle", 45),
        ("ingest", "food"),
        ("foodvector", 0, 1 / 10),
        ("obstcollision", True),
        ("othercollision", False),
        ("energylevel", 2000),
        ("waterlevel", 9),
        ("heading", 135),
        ("speed", 2),
    }


def test_a_scenario_can_redefine_the_basic_rulesystem():
    systems = {"basic_agent_rulesystem": [[{"do": "speeding_up"}]]}
    agents = built_in("placed", rulesystems=systems).run(7).agents
    assert [(agent.x, agent.speed) for agent in agents] == [(50, 7), (-50, 7)]


def test_without_cleanup_perceptions_are_remembered():
    simulation, agent = lone([[{"match": "heading _"}]])
    simulation.run(4)
    assert [found["level"] for found in agent.facts.match("waterlevel ?level")] == [1999, 1998, 1997]


def test_rules_can_change_perceptions_halt_and_schedule_through_facts():
    blind = [{"delete": ["collision true", "obstaclevector ..."], "add": "foodvector 0 1"}]
    simulation, agent = lone(
        [blind, *BASIC_RULESYSTEM], {"kinds": {"obstacle": {"startup": [{"x": 30, "y": 0, "radius": 9}]}}}
    )
    simulation.run(1)
    assert agent.heading == 90
    agent.facts.add("halting_for nap")
    assert (
        simulation.run(3) and agent.y,
        agent.facts.delete("halting_for nap"),
        simulation.run(1) and agent.y,
    ) == (1, 1, 3)
    simulation, agent = lone([lambda agent: agent.facts.add(("do", "turning", 33))])
    assert simulation.run(1) and agent.heading == 33


def test_python_conditions_and_calls_get_the_variables():
    calls = []
    rule = Rule(
        match="speed ?v", when=lambda agent, v: v < 2, do="speeding_up", call=lambda agent, v: calls.append(v)
    )
    lone([[rule], "cleanup_ruleset"])[0].run(5)
    assert calls == [0, 1]


def test_a_built_in_ruleset_can_be_replaced_and_the_trace_names_what_fired():
    simulation = built_in("go-east", trace=True).run(2)
    assert [(cycle, rule) for cycle, _, _, rule in simulation.trace] == [
        (1, "check_speed"),
        (1, "go_east"),
        (2, "go_east"),
    ]
    still = built_in(
        "placed", rulesets__moving_ruleset=[{"name": "spin", "do": "turning 5"}], random=[], trace=True
    ).run(3)
    assert [agent.x for agent in still.agents] == [50, -50]
    assert "moving_ruleset  spin" in still.report()


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ([{"do": ["moving", "eating"] * 9}], "more than 16 actions"),
        (lambda agent: do.turning(agent, math.inf), "infinite or NaN"),
        (lambda agent: setattr(agent, "x", math.nan), "x = nan: should be a finite number"),
        (lambda agent: setattr(agent, "generation", 3), "generation cannot be set"),
    ],
)
def test_impossible_actions_are_errors(behaviour, message):
    with pytest.raises(InputError, match=message):
        lone([behaviour])[0].run(1)


def test_a_behaviour_halts_for_a_reason_compiled_or_not():
    @compiled
    def stop(agent):
        do.halting_for(agent, do.OTHER)

    simulation, agent = lone([stop], speed=3)
    assert (simulation.run(1) and agent.speed, list(agent.facts)) == (0, [("halting_for", "other")])
    with pytest.raises(TypeError, match=r"do\.EATING"):
        lone([lambda agent: do.halting_for(agent, "eating")])[0].run(1)
