"""The body, senses and life cycle."""

import math

import pytest

import evo
from genomes import InputError
from tests import plain_simworld
from tests.simworld import FERTILE, built_in, lone, placed, state
from worlds.simworld import BASIC_RULESYSTEM, Scenario, Simulation, do

WHAT = {"plant": "food", "water": "water", "obstacle": "obstacle"}


def as_plain(simulation, period=None, tree=None):
    world = plain_simworld.World(0, 0, 0, period=period)
    for entity in simulation.entities():
        if entity.kind in WHAT:
            thing = plain_simworld.Thing(WHAT[entity.kind], entity.x, entity.y, entity.radius, entity.amount)
        else:
            thing = plain_simworld.Agent(entity.x, entity.y, entity.heading, entity.energy, entity.kind, tree)
            thing.water, thing.speed, thing.reflex = entity.water, entity.speed, entity.reflex_steps
            thing.halting = {
                what for what, bit in (("food", do.EATING), ("water", do.DRINKING)) if entity.halting & bit
            }
        thing.age, thing.entity = entity.age, entity
        world.things.append(thing)
    return world


@pytest.mark.parametrize(
    ("edges", "size", "many"), [("plane", 800, 1), ("torus", 800, 4), ("torus", 350, 1), ("box", 1600, 8)]
)
def test_senses_agree_with_brute_force(edges, size, many):
    checked = []

    def compare(agent):
        if not checked or checked[-1][0] != agent.simulation.cycle:
            checked.append(
                (agent.simulation.cycle, as_plain(agent.simulation, size if edges == "torus" else None))
            )
        world = checked[-1][1]
        world.sense(plain := next(thing for thing in world.things if thing.entity == agent))
        for what in plain.vectors:
            assert getattr(agent, f"{what}vector") == pytest.approx(plain.vectors[what], abs=1e-12)
            nearest = world.nearest_seen(plain, what)
            assert getattr(agent, f"{what}_seen") == pytest.approx(nearest, abs=1e-9)
            seen = agent.facts.match(f"{what} _ ?distance ?direction")
            assert min((fact["distance"] for fact in seen), default=0) == pytest.approx(abs(nearest))
            if seen:
                turned = math.radians(agent.heading + seen[0]["direction"])
                assert complex(math.cos(turned), math.sin(turned)) == pytest.approx(nearest / abs(nearest))
        threats = {what for _, what, _ in plain.threats}
        flags = agent.collision, agent.obstcollision, agent.agentcollision, agent.othercollision
        assert flags == (bool(threats), "obstacle" in threats, "agent" in threats, "other" in threats)
        assert (agent.ingest_food, agent.ingest_water) == ("food" in plain.reach, "water" in plain.reach)
        assert agent.touch == pytest.approx(min(plain.threats, default=(0, 0, 0))[2])
        assert len(agent.facts.match("touch ...")) >= len(plain.threats) + len(plain.reach)

    counts = {"basic_agent": 10, "rival": 6, "obstacle": 6, "plant": 15, "water": 15}
    kinds = {kind: {"startup": count * many} for kind, count in counts.items()}
    kinds["rival"]["base"] = "basic_agent"
    kinds["basic_agent"]["rulesystem"] = [compare, *BASIC_RULESYSTEM]
    Simulation(Scenario(kinds=kinds, world={"edges": edges, "width": size, "height": size}), 1).run(
        40 // many
    )
    assert len(checked) == 40 // many


@pytest.mark.parametrize(
    "founder", [None, "(1 + 4 * thirst) * unit(water_smell + food_sight - kin_sonar) + 0.3 * ahead"]
)
def test_whole_cycles_agree_with_the_plain_model(founder):
    def steer(world, agent):
        way = (
            100 * agent.vectors["water"]
            + world.nearest_seen(agent, "food") / 100
            - 100 * agent.vectors["agent"]
        )
        ahead = complex(math.cos(math.radians(agent.heading)), math.sin(math.radians(agent.heading)))
        return (1 + 4 * (1 - agent.water / 4000)) * (way / abs(way) if way else 0) + 0.3 * ahead

    seen = []
    genome = {"genome": {"name": "tree"}, "founder": founder, "genome_mutation": 0} if founder else {}
    changes = {f"kinds__basic_agent__{key}": value for key, value in genome.items()}
    simulation = built_in(
        "basic", always=lambda s: seen.append(as_plain(s, tree=founder and steer)), **changes
    )
    for _ in range(700):
        simulation.run(1)
        (world := seen.pop()).live()
        assert [thing.entity for thing in world.things] == simulation.entities()
        for plain in world.agents:
            agent = plain.entity
            ours = agent.x, agent.y, agent.speed, agent.energy, agent.water, agent.reflex_steps
            assert ours == pytest.approx(
                (plain.x, plain.y, plain.speed, plain.energy, plain.water, plain.reflex), abs=1e-9
            )
    assert simulation.statistics()["basic_agent"]["births"] > 10


@pytest.mark.parametrize("name", ["basic", "basic-vs-aggressive", "exercise-1"])
@pytest.mark.parametrize(
    "changes", [{}, {"world__edges": "box"}, {"world__edges": "torus", "world__newborns": "leave"}]
)
def test_energy_and_water_balance(name, changes):
    simulation = built_in(name, **changes).run(700)
    simulation.remove(simulation.entities("plant")[0])
    simulation.make("basic_agent", energy=123)
    for _ in range(2):
        for sheet in simulation.balance().values():
            assert min(sheet.values()) > 0
            assert sheet["entered"] == pytest.approx(
                sheet["held"] + sheet["spent"] + sheet["lost"], rel=1e-11
            )
        simulation.run(700)


def test_what_enters_is_what_was_created():
    simulation = built_in("basic").run(1000)
    plants = simulation.statistics()["plant"]
    assert simulation.balance()["energy"]["entered"] == pytest.approx(
        20 * 2000 + 800 * (plants["alive"] + sum(plants["deaths"].values()))
    )


@pytest.mark.parametrize("name", ["basic", "kamikaze", "go-east"])
def test_compiled_and_uncompiled_rulesets_give_the_same_run(name):
    assert state(built_in(name).run(400)) == state(built_in(name, compiled=False).run(400))


def test_watching_and_pausing_change_nothing():
    plain = state(built_in("basic", kinds__plant__startup=150).run(600))
    notes = [{"slot": "food_seen", "at": "birth"}, {"slot": "age", "at": "death"}, {"slot": "x", "every": 7}]
    watched = built_in(
        "basic", kinds__plant__startup=150, kinds__basic_agent__record=notes, always=lambda simulation: None
    )
    assert state(watched.run(250).run(350)) == plain


def test_basic_keeps_breeding_and_outlasts_aggressive_agents():
    for seed in range(10):
        last = built_in("basic", seed).run(10_000).statistics()["basic_agent"]
        assert last["alive"] > 5
        assert last["mean_generation"] > 10
        alive = built_in("basic-vs-aggressive", seed).run().alive
        assert alive["basic_agent"] > alive["aggressive_agent"]


def test_the_scenarios_of_the_source():
    assert [(a.x, a.y) for a in built_in("placed").agents] == [(50, 50), (-50, -50)]
    first = built_in("exercise-1")
    assert first.alive == {"basic_agent": 2, "obstacle": 4, "moving_obstacle": 1, "plant": 25, "water": 15}
    mover = first.run(20).entity("moving_obstacle1")
    assert (mover.x, mover.y, first.run().cycle) == (
        pytest.approx(40 / 2**0.5),
        pytest.approx(40 / 2**0.5),
        200,
    )
    (agent,) = built_in("go-east").run().agents
    assert (agent.x, agent.y, agent.heading, agent.energy) == (150, 0, 0, pytest.approx(2000 - 150 * 1.2))
    assert built_in("aggressive").run().statistics()["aggressive_agent"]["deaths"]["collision"] >= 15
    kamikaze = built_in("kamikaze").run(300)
    assert kamikaze.statistics()["basic_agent"]["deaths"]["collision"] >= 10
    assert (
        sum(agent.rulesystem == "basic_agent_rulesystem" for agent in kamikaze.agents)
        > len(kamikaze.agents) / 2
    )


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        (["speeding_up", "moving", "speeding_up", "moving"], (1, 0, 2, 0)),
        (["speeding_up", "turning 90", "moving", "turning -135"], (0, 1, 1, 315)),
        (["halting_for noreason", "speeding_up", "moving"], (0, 0, 1, 0)),
        (["speeding_up"] * 40 + ["slowing_down", "moving"], (14, 0, 14, 0)),
        (["slowing_down", "speeding_up", "eating", "drinking", "moving"], (1, 0, 1, 0)),
        (["speeding_up", "map_motor", "facing vector(0, 0)", "moving"], (1, 0, 1, 0)),
    ],
)
def test_actions_are_attempted_in_order(actions, expected):
    simulation, agent = lone([[{"do": actions}]])
    simulation.run(1)
    assert (agent.x, agent.y, agent.speed, agent.heading) == pytest.approx(expected, abs=1e-12)
    assert agent.energy == agent.water == pytest.approx(2000 - 1 - 0.2 * (agent.x**2 + agent.y**2))


def test_only_one_of_eating_drinking_and_moving_happens():
    sources = {kind: {"startup": [{"x": 5, "y": 0}]} for kind in ("plant", "water")}
    simulation, agent = lone([[{"do": ["drinking", "eating", "moving"]}]], {"kinds": sources}, speed=3)
    simulation.run(1)
    assert (agent.x, agent.energy, agent.water) == (0, 1999, 2049)


@pytest.mark.parametrize(
    ("kind", "level", "reason"), [("plant", "energy", "eating"), ("water", "water", "drinking")]
)
def test_an_agent_ingests_until_full_and_does_not_halt_when_nearly_so(kind, level, reason):
    simulation, agent = lone(BASIC_RULESYSTEM, {"kinds": {kind: placed(5)}}, speed=4, **{level: 3880})
    levels = [
        (simulation.run(1) and getattr(agent, level), agent.speed, f"halting_for {reason}" in agent.facts)
        for _ in range(4)
    ]
    assert levels == [(3929, 0, True), (3978, 0, True), (3999, 0, False), (pytest.approx(3997.8), 1, False)]


def test_sources_that_nobody_uses_expire():
    simulation = Simulation(Scenario(kinds={"plant": placed(0), "water": placed(50)}), 1)
    assert (len(simulation.run(499).entities()), simulation.run(1).entities()) == (2, [])
    assert [row["deaths"]["expired"] for row in simulation.statistics().values()] == [1, 1]


def test_a_shared_source_is_split_evenly_and_never_eaten_twice():
    eaters = {"rulesystem": [[{"do": "eating"}]], "startup": [{"x": -10, "y": 0}, {"x": 10, "y": 0}]}
    simulation = Simulation(
        Scenario(kinds={"basic_agent": eaters, "plant": {"startup": [{"x": 0, "y": 0, "amount": 130}]}})
    )
    assert [agent.energy for agent in simulation.run(3).agents] == [2000 + 65 - 3] * 2
    assert simulation.statistics()["plant"]["deaths"]["consumed"] == 1


@pytest.mark.parametrize("order", [BASIC_RULESYSTEM, [BASIC_RULESYSTEM[at] for at in (0, 1, 3, 2, 5, 4, 6)]])
@pytest.mark.parametrize(
    ("things", "slots", "heading", "speed"),
    [
        ({"obstacle": (36, 0), "plant": (0, 5)}, {"water": 100}, 180, 1),
        ({"obstacle": (38, 0), "plant": (0, 5)}, {"water": 100}, 0, 0),
        ({"plant": (0, 20), "water": (0, -150)}, {"water": 100, "energy": 200}, 270, 1),
        ({"plant": (0, 150), "water": (0, -20)}, {"water": 200, "energy": 100}, 90, 1),
        ({"plant": (0, 150), "water": (0, -20)}, {}, 270, 1),
    ],
)
def test_priority_is_reflex_ingestion_alarm_foraging_in_either_order(order, things, slots, heading, speed):
    kinds = {kind: {"startup": [{"x": x, "y": y, "radius": 10}]} for kind, (x, y) in things.items()}
    simulation, agent = lone(list(order), {"kinds": kinds}, **slots)
    simulation.run(1)
    assert (agent.heading, agent.speed) == (pytest.approx(heading), speed)


@pytest.mark.parametrize(("y", "hits"), [(0, True), (15.9, True), (16.1, False)])
def test_nothing_tunnels_and_both_agents_die(y, hits):
    fast = {"speed": 300, "top_speed": 300, "move_cost": 0}
    agents = [
        {"x": -200, "y": 0, "heading": 0} | fast,
        {"x": 200, "y": y, "heading": 180} | fast,
        {"x": 0, "y": 300},
    ]
    simulation = Simulation(
        Scenario(kinds={"basic_agent": {"rulesystem": [[{"do": "moving"}]], "startup": agents}})
    ).run(1)
    assert simulation.statistics()["basic_agent"]["deaths"]["collision"] == 2 * hits
    assert simulation.entity("basic_agent3").age == 1


def test_obstacles_kill_unharmed_and_stay_in_the_area():
    simulation, _ = lone(
        [], {"kinds": {"moving_obstacle": {"startup": [{"x": -60, "y": 0, "heading": 0, "radius": 10}]}}}
    )
    assert (simulation.run(20).alive["basic_agent"], simulation.run(1).alive) == (
        1,
        {"moving_obstacle": 1, "basic_agent": 0},
    )
    mover = simulation.entity("moving_obstacle1")
    places = [simulation.run(5) and mover.x for _ in range(200)]
    assert -390 <= min(places) < -370 < 370 < max(places) <= 390


@pytest.mark.parametrize(("edges", "x", "cost"), [("plane", 405, 21), ("torus", -395, 21), ("box", 392, 1)])
def test_edges_and_the_cost_of_the_distance_actually_moved(edges, x, cost):
    simulation, agent = lone([[{"do": "moving"}]], {"world": {"edges": edges}}, x=395, speed=10)
    simulation.run(1)
    assert (agent.x, agent.energy) == (x, 2000 - cost)


def test_two_agents_on_one_spot_sense_each_other_without_nan():
    sensed = []
    pair = {
        "rulesystem": [
            lambda a: sensed.append((a.agentvector, a.agentcollision, len(a.facts.match("touch agent _"))))
        ]
    }
    Simulation(Scenario(kinds={"basic_agent": pair | {"startup": {"count": 2, "x": 1, "y": 1}}})).run(1)
    assert sensed == [(0, True, 1)] * 2


def test_the_dead_do_not_act_and_nobody_is_skipped():
    acted = []

    def remove_the_next(agent):
        acted.append(agent.number)
        do.turning(agent, 1)
        if agent.number % 2:
            agent.simulation.remove(f"basic_agent{agent.number + 1}")
            agent.simulation.make("plant")

    kind = {"rulesystem": [remove_the_next], "startup": {"count": 200, "heading": 0}}
    simulation = Simulation(Scenario(kinds={"basic_agent": kind}), 1).run(1)
    assert (
        acted == [agent.number for agent in simulation.agents if agent.heading == 1] == list(range(1, 200, 2))
    )


@pytest.mark.parametrize(("level", "litter"), [(1149, 0), (1150, 1), (2700, 3), (4000, 4)])
def test_litters_come_one_a_cycle_and_then_the_parent_rests(level, litter):
    simulation, parent = lone([], energy=4000, water=level, rest_cost=0, age=248, water_factor=7)
    assert [simulation.run(1) and parent.children for _ in range(8)] == [
        min(n, litter) for n in (0, 0, 1, 2, 3, 4, 5, 6)
    ]
    assert parent.water == level - 750 * litter
    for child in simulation.agents[1:]:
        assert 40 <= math.hypot(child.x, child.y) <= 60
        assert (child.energy + child.age, child.speed, child.water_factor, child.generation) == (750, 0, 7, 1)
    if litter:
        parent.energy = parent.water = 4000
        assert (
            simulation.run(102 + litter - 8) and parent.children,
            simulation.run(1) and parent.children,
        ) == (litter, litter + 1)


@pytest.mark.parametrize(("omega", "first"), [(300, 51), (10**9, None)])
def test_omega_puts_off_procreation(omega, first):
    simulation, _ = lone([], omega=omega, **FERTILE)
    counts = simulation.run(100).populations()["basic_agent"]
    assert next((cycle for cycle, count in enumerate(counts) if count > 1), None) == first


def test_statistics_count_deaths_by_cause_and_average_the_living():
    levels = [(3, 9), (2, 9), (9, 3), (50, 70), (10, 20)]
    starts = [{"energy": energy, "water": water, "age": energy} for energy, water in levels]
    simulation = Simulation(Scenario(kinds={"basic_agent": {"rulesystem": [], "startup": starts}}), 1)
    assert simulation.run(3).statistics()["basic_agent"] == {
        "alive": 2,
        "births": 0,
        "deaths": {"hunger": 2, "thirst": 1, "collision": 0, "removed": 0},
        "mean_age": (50 + 10) / 2 + 3,
        "mean_energy": (50 + 10) / 2 - 3,
        "mean_water": (70 + 20) / 2 - 3,
        "mean_generation": 0,
    }


def test_map_motor_weighs_all_five_vectors_and_the_gains_that_rise_with_need():
    ways = {"plant": 60, "water": 70j, "obstacle": -80, "aggressive_agent": -50j, "basic_agent": 40 + 40j}
    gains = {"food_factor": 1, "water_factor": 2, "obst_factor": 3, "other_factor": 5, "same_factor": 7}
    needs = {"hunger_factor": 8, "thirst_factor": 12, "energy": 1000, "water": 3000}
    simulation, agent = lone([[{"do": "map_motor"}]], **gains, **needs)
    for kind, way in ways.items():
        simulation.make(kind, x=way.real, y=way.imag)
    simulation.run(1)
    weights = (1 + 8 * 0.75, 2 + 12 * 0.25, 3, 5, 7)
    total = sum(weight * way / abs(way) ** 2 for weight, way in zip(weights, ways.values(), strict=True))
    assert agent.heading == pytest.approx(math.degrees(math.atan2(total.imag, total.real)) % 360)


@pytest.mark.parametrize(("apart", "path"), [(35, [-1, -3, 0]), (35.1, [1])])
def test_the_reflex_ends_a_halt_faces_away_and_takes_two_steps(apart, path):
    other = {"base": "basic_agent", "rulesystem": [], **placed(apart)}
    simulation, agent = lone(BASIC_RULESYSTEM, {"kinds": {"other": other}}, other_factor=20)
    if apart == 35:
        agent.facts.add("halting_for nap")
    assert [simulation.run(1) and agent.x for _ in path] == pytest.approx(path)


def test_an_aggressive_agent_lunges_where_foraging_would_have_taken_its_move():
    kinds = {"aggressive_agent": placed(0, heading=0), "obstacle": placed(32, radius=5)}
    (agent,) = Simulation(Scenario(kinds=kinds), 1).run(1).agents
    assert (agent.x, agent.speed) == (10, 10)


def test_things_appear_all_over_an_area_centred_on_the_origin():
    plants = built_in("basic", kinds__plant__startup=500).entities("plant")
    for axis in ([plant.x for plant in plants], [plant.y for plant in plants]):
        assert -400 <= min(axis) < -380 < 380 < max(axis) <= 400


def test_random_placement_avoids_overlaps_and_reflex_zones():
    simulation = built_in(
        "basic", kinds__obstacle__startup=60, kinds__plant__startup=400, kinds__basic_agent__startup=300
    )
    things = as_plain(simulation).things
    for obstacle in (thing for thing in things if thing.what == "obstacle"):
        assert 5 <= obstacle.radius <= 20
        for thing in (thing for thing in things if thing is not obstacle):
            assert (
                plain_simworld.gap(
                    obstacle, thing.x - obstacle.x, thing.y - obstacle.y, 27 if thing.amount else thing.radius
                )
                > 0
            )
    discs = [thing for thing in things if thing.what != "obstacle"]
    assert all(
        math.hypot(a.x - b.x, a.y - b.y) > a.radius + b.radius
        for at, a in enumerate(discs)
        for b in discs[:at]
    )


def test_an_entity_stays_itself_as_the_table_grows_and_closes_up():
    simulation, agent = lone(
        [],
        {
            "kinds": {"plant": {"slots": {"lifetime": 3}}},
            "every": {"kind": "plant", "cycles": 5, "count": 400},
        },
    )
    plant, late = simulation.run(5).entity("plant1"), simulation.make("basic_agent", energy=777, rest_cost=0)
    simulation.run(4)
    late.energy += 1
    assert (agent.age, late.energy, simulation.run(30).agents, late.energy, plant.alive) == (
        9,
        778,
        [agent, late],
        778,
        False,
    )
    with pytest.raises(InputError, match="has left the world"):
        plant.x  # noqa: B018


def test_an_exploding_population_stops_at_the_limit_and_keeps_its_records(tmp_path, caplog):
    slots = {"omega": 0, "endowment": 0, "reserve": 0, "regeneration": 0, "radius": 0.1}
    kind = {"slots": slots, "rulesystem": [], "startup": 2, "record": {"slot": "age", "every": 2}}

    def feed(child, slot):
        child.energy = child.water = 100

    kind["mutate"] = {"slot": "energy", "probability": 1, "call": feed}
    simulation = evo.simulate(
        {"kinds": {"basic_agent": kind}, "world": {"max_entities": 500}}, seed=1, out=tmp_path
    )
    assert "world.max_entities = 500" in simulation.stopped
    assert "world.max_entities = 500" in caplog.text
    assert simulation.cycle < 20
    assert (tmp_path / "records.csv").read_text().count("\n") == len(simulation.records) + 1 > 100


@pytest.mark.parametrize("edges", ["plane", "torus"])
def test_only_the_senses_that_are_read_are_computed_and_the_rest_change_nothing(edges):
    tree = {"genome": {"name": "tree"}, "founder": "3 * unit(ahead - kin_sonar)", "startup": 150}
    frugal, thorough = (built_in("basic", kinds__basic_agent=tree, world__edges=edges) for _ in range(2))
    thorough.prepare_to_be_seen()
    assert state(frugal.run(200)) == state(thorough.run(200))
    for slot in ("foodvector", "agent_seen"):
        assert not any(getattr(agent, slot) for agent in frugal.agents)
        assert any(getattr(agent, slot) for agent in thorough.agents)
