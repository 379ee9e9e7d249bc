import random
import re

import pytest
from deap import gp

from genomes import Controller, Dice, GPAutomata, InputError, Trees
from tests.support import varied
from worlds.botworld import Herbivore, Tartarus

(ROLE,) = Tartarus().roles
SPECIES = Trees().bind(ROLE)


def action(tree, readings):
    (program,) = SPECIES.compile(tree)
    return program.step(readings, program.new_memory())


def test_trees_are_deaps_and_its_compile_agrees_with_the_kernel():
    dice = Dice(1)
    for _ in range(60):
        tree = varied(SPECIES, dice)
        readings = [dice.below(3) for _ in range(8)]
        assert isinstance(tree, gp.PrimitiveTree)
        assert action(tree, readings) == ROLE.actions[gp.compile(tree, SPECIES.language.pset)(*readings) % 3]


def test_a_tree_that_deap_changed_in_place_is_compiled_afresh():
    tree = SPECIES.parse("add(add(x0, x1), sub(x2, 1))")
    for seed in range(20):
        SPECIES.compile(tree)
        random.seed(seed)
        gp.mutNodeReplacement(tree, SPECIES.language.pset)
        assert SPECIES.compile(tree)[0].code == SPECIES.compile(SPECIES.parse(str(tree)))[0].code


def test_parsed_constants_print_back_and_mutate():
    assert str(SPECIES.parse(" ADD( X0,\r\n -3 ) # comment")) == "add(x0, -3)"
    dice, seen = Dice(1), set()
    for _ in range(100):
        SPECIES.mutate(tree := SPECIES.parse("add(x0, -3)"), dice)
        seen.add(str(tree))
    assert {"add(x0, -2)", "add(x0, -4)"} <= seen


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("add(x0)", "line 1, column 1: add takes 2 arguments, not 1"),
        ("neg(add(x0, x0, x0))", "column 5: add takes 2 arguments, not 3"),
        ("add(x0,\n  neg(x1", "line 2, column 3: the bracket after 'neg' is never closed"),
        ("", "line 1, column 1: .* empty"),
        ("add(x0, x8)", "column 9: unknown name 'x8'"),
        ("addd(x0, 1)", "did you mean 'add'"),
        ("x0 x1", "column 4: expected the end"),
        ("x0(1)", "x0 takes 0 arguments"),
        ("add(x0, )", "column 9: expected a name or a number"),
        ("1e-07", "not a whole number"),
        ("2147483648", "32 bits"),
        ("store0(x0)", "unknown name 'store0'"),
        ("f(a, b) = a\nx0", "needs genome.function = true"),
        ("__import__('os').system('exit')", "column 12: expected a name"),
        ("neg(" * 100_000 + "x0" + ")" * 100_000, "more than 100 nodes"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_is_refused_with_its_position(text, message):
    with pytest.raises(InputError, match=message):
        SPECIES.parse(text)


def test_the_deepest_tree_allowed_runs():
    controller = Controller.parse("add(1, " * 4999 + "x0" + ")" * 4999, ROLE)
    (program,) = controller.lineup()
    assert program.step([1] + [0] * 7, program.new_memory()) == ROLE.actions[5000 % 3]


def test_a_tree_keeps_its_modulus_on_a_task_with_more_actions():
    task = Herbivore()
    assert (task.trace([Controller.parse("5", ROLE).lineup(task.roles)], task.draw(1, 1)) == 2).all()
    with pytest.raises(InputError, match="chooses from left, right, forward, eat"):
        task.baseline("hand-written").lineup([ROLE])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0: if odd x0 then jump -> 0 else left -> 0", "line 1, column 19: unknown action 'jump'"),
        ("0: if odd x0 then left -> 1 else left -> 0", "column 27: there is no state 1"),
        ("start 0\n0: if odd add(x0) then left -> 0 else left -> 0", "line 2, column 11: add takes 2"),
        ("0: x0", "line 1, column 1: expected 'N: if odd"),
        ("start 0", "has 0 states, not 1"),
    ],
)
def test_bad_automata_are_refused_with_their_position(text, message):
    with pytest.raises(InputError, match=message):
        GPAutomata(states=1).bind(ROLE).parse(text)


def test_thinking_past_the_limit_waits_one_move():
    states = [f"{n}: if odd 1 then think -> {n + 1} else left -> 0" for n in range(8)]
    text = "\n".join([*states, "8: if odd 1 then forward -> 1 else left -> 0"])
    (program,) = Controller.parse(text, ROLE).lineup()
    memory = program.new_memory()
    assert [program.step([0] * 8, memory) for _ in range(3)] == ["wait", "forward", "forward"]


def test_automata_cross_whole_states_and_have_every_mutation():
    species, dice = GPAutomata(states=6).bind(ROLE), Dice(1)
    mother, father = varied(species, dice, 60), varied(species, dice, 60)
    first, second = species.clone(mother), species.clone(father)
    species.cross(first, second, dice)
    origins = "".join("m" if ours is theirs else "f" for ours, theirs in zip(first, mother, strict=True))
    assert set(origins.strip("m")) == {"f"}
    assert all(
        {id(a), id(b)} == {id(m), id(f)} for a, b, m, f in zip(first, second, mother, father, strict=True)
    )

    seen, old = set(), [str(state.decider) for state in mother]
    for _ in range(400):
        species.mutate(child := species.clone(mother), dice)
        new = [str(state.decider) for state in child]
        changed = sum(a != b for a, b in zip(old, new, strict=True))
        pairs = [
            pair
            for a, b in zip(mother, child, strict=True)
            for pair in zip(a.responses, b.responses, strict=True)
        ]
        found = {
            "start": child.start != mother.start,
            "action": any(a.action != b.action for a, b in pairs),
            "transition": any(a.next_state != b.next_state for a, b in pairs),
            "new decider": changed == 1 and not set(new) <= set(old),
            "copy": changed == 1 and set(new) <= set(old),
            "swap": changed == 2 and set(new) == set(old),
            "cross": changed == 2 and set(new) != set(old),
        }
        seen |= {name for name, happened in found.items() if happened}
    assert seen == set(found)


def test_a_decider_is_sometimes_replaced_whole_and_sometimes_in_part():
    species, dice = GPAutomata(states=1).bind(ROLE), Dice(1)
    parent = species.parse(f"0: if odd {'neg(' * 20}x0{')' * 20} then left -> 0 else left -> 0")
    children = [species.clone(parent) for _ in range(2000)]
    for child in children:
        species.mutate(child, dice)
    # A tree mutation picks the root once in 21 times, which would be 1% of all mutations.
    assert 0.08 < sum(not str(child[0].decider).startswith("neg(") for child in children) / 2000 < 0.15
    assert any(re.match(r"(neg\(){5,}odd\(", str(child[0].decider)) for child in children)
