"""Predators and flocks on a torus, after Matthew Stone's course at Rutgers."""

from typing import TYPE_CHECKING

from genomes.marks import compiled
from worlds.late import late_names
from worlds.pursuit.scenario import Flock, World
from worlds.pursuit.slots import BOID, LIGHT, OBSTACLE, PREDATOR
from worlds.pursuit.tasks import Evasion, Pursuit

if TYPE_CHECKING:
    from worlds.pursuit.agents import (
        Agent,
        Flocker,
        Follower,
        Light,
        ModelPredator,
        ReactivePredator,
        Rock,
        Runner,
        Shadower,
    )
    from worlds.pursuit.steering import chase, intercept

__all__ = [
    "BOID",
    "LIGHT",
    "OBSTACLE",
    "PREDATOR",
    "Agent",
    "Evasion",
    "Flock",
    "Flocker",
    "Follower",
    "Light",
    "ModelPredator",
    "Pursuit",
    "ReactivePredator",
    "Rock",
    "Runner",
    "Shadower",
    "World",
    "chase",
    "compiled",
    "intercept",
]

__getattr__ = late_names(
    __name__,
    {
        "pursuit.agents": "Agent Flocker Follower Light ModelPredator ReactivePredator Rock Runner Shadower",
        "pursuit.steering": "chase intercept",
    },
)
