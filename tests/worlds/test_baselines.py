import numpy as np
import pytest

import evo
from genomes import InputError
from worlds.botworld import Herbivore, NorthWall, Tartarus


@pytest.mark.parametrize(
    "task", [Tartarus(), Herbivore(), NorthWall(), Tartarus(dozers=2, sensors="partner", team="mixed")]
)
def test_hand_written_controllers_clearly_beat_a_random_walk(task):
    walk, written = (evo.score(name, task, cases=500) for name in ("random-walk", "hand-written"))
    assert written.mean > 1.5 * walk.mean > 0


@pytest.mark.parametrize(
    ("weights", "shares"),
    [
        ({}, [0.25] * 4),
        ({"left": 1, "forward": 6, "eat": 3}, [0.1, 0, 0.6, 0.3]),
        ({"right": 2}, [0, 1, 0, 0]),
    ],
)
def test_a_random_walk_has_the_probabilities_asked_for(weights, shares):
    task = Herbivore()
    trace = task.trace([task.baseline("random-walk", **weights).lineup()], task.draw(1000, 1))
    assert np.bincount(trace.ravel(), minlength=4) / trace.size == pytest.approx(shares, abs=0.005)


@pytest.mark.parametrize(
    ("weights", "message"),
    [({"eat": 1}, "no such action"), ({"left": -1}, "random-walk.left"), ({"left": 0}, "positive weight")],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        Tartarus().baseline("random-walk", **weights)
