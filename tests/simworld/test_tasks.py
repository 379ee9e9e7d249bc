"""Forage and Compete, through the same loop and commands as Botworld."""

import json

import pytest

import evo
from genomes import Controller, Dice, GPAutomata, InputError, TableAutomata, Trees, Vectors
from tests.simworld import lone
from tests.support import essence, varied
from worlds.simworld import Compete, Forage, Simulation

KINDS = [Trees(memory=1, random=True), GPAutomata(states=3), Vectors()]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
@pytest.mark.parametrize("task", [Forage, Compete])
def test_a_seed_fixes_the_run_on_any_workers_and_across_a_resume(task, kind, tmp_path):
    task = task(cycles=300, validation_cases=2)
    whole = evo.evolve(task, kind, seed=1, population=8, generations=4, workers=1)
    evo.evolve(task, kind, seed=1, population=8, generations=2, workers=2, out=tmp_path)
    assert essence(evo.resume(tmp_path, generations=4)) == essence(whole)
    assert evo.score(tmp_path / "champion.json", cases=3) == evo.score(whole, cases=3)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_an_episode_is_the_same_alone_in_a_batch_and_in_its_film(kind):
    task, dice = Compete(cycles=400), Dice(3)
    species, cases = kind.species(task.roles), task.draw(3, 1)
    lineups = [species.compile(varied(species, dice)) for _ in range(3)]
    outcomes = task.evaluate(lineups, cases)
    for row, lineup in enumerate(lineups):
        film = task.film(lineup, cases[2:])
        film.advance(10**6)
        ours, theirs = film.simulation.alive["evolved_agent"], film.simulation.alive["basic_agent"]
        assert (outcomes["alive"][row, 2], outcomes["score"][row, 2]) == (
            ours,
            (ours - theirs) / (ours + theirs),
        )


def test_the_baseline_is_the_basic_agent_and_standing_still_scores_badly():
    task = Forage()
    (case,) = task.draw(1, 1)
    scenario = task.scenario()
    kinds = {"basic_agent": {"startup": 10}, "obstacle": scenario.kinds["obstacle"]}
    plain = Simulation(scenario.replace(kinds=kinds), case).run()
    held = sum(min(agent.energy, agent.water) for agent in plain.agents)
    expected = (plain.statistics()["basic_agent"]["births"] + (held - 20_000) / 750) / 10
    assert task.evaluate([task.baseline("basic").lineup()], [case])["score"][0, 0] == pytest.approx(expected)
    still = Controller.parse("0 * ahead", task.roles[0])
    assert evo.score(still, task, cases=10).mean < 0.5 < 3 < expected
    assert evo.score(still, Compete(), cases=10).mean < 0


def test_an_automatons_state_lasts_between_cycles_and_its_actions_steer():
    text = """0: if positive speed - 4 then rest -> 1 else run_to_water -> 0
              1: if positive 1 then to_food -> 2 else rest -> 1
              2: if positive 1 then flee -> 2 else rest -> 2"""
    places = {"plant": (0, 100), "water": (-100, 0), "obstacle": (-5, 72)}
    kinds = {kind: {"startup": [{"x": x, "y": y, "radius": 5}]} for kind, (x, y) in places.items()}
    kinds["basic_agent"] = {"genome": {"name": "gp-automaton", "states": 3}, "founder": text}
    simulation, agent = lone("evolved_rulesystem", {"kinds": kinds})
    path = [simulation.run(1) and (round(agent.heading), agent.speed) for _ in range(4)]
    assert path == [(180, 5), (180, 0), (87, 2), (270, 2)]


def test_a_short_run_beats_the_basic_agent():
    task = Forage(cycles=600, cases=1, validation_cases=4)
    run = evo.evolve(task, Vectors(), seed=1, population=20, generations=5)
    assert evo.score(run, cases=30).ci95[0] > evo.score("basic", task, cases=30).ci95[1]


def test_the_commands(cli):
    cli(
        "run",
        "compete",
        "--out",
        "run",
        *(f"--set={s}" for s in ("search.generations=1", "search.population=4", "task.cycles=20")),
    )
    assert json.loads(cli("score", "run", "--cases", 4, "--json").stdout)["task"] == "compete[cycles=20]"
    assert cli("replay", "run").stdout.splitlines()[-1].startswith("cycle 20: evolved_agent")
    assert "food_factor = 20.0" in cli("show", "basic").stdout
    assert "reads" in cli("score", "run", "--task", "tartarus", expect=2).stderr


def test_what_cannot_work_is_refused_before_the_run():
    with pytest.raises(InputError, match="discrete sensors"):
        evo.evolve(Forage(), TableAutomata())
    with pytest.raises(InputError, match=r"task\.size"):
        Compete(agents=5000)
