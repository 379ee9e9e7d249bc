"""SimWorld, after Matthias Scheutz: agents that forage, collide and breed on a continuous surface."""

from typing import TYPE_CHECKING

from genomes.marks import compiled
from worlds.late import late_names
from worlds.luck import chance
from worlds.simworld.kinds import BASIC_RULESYSTEM
from worlds.simworld.scenario import Rule, Ruleset, Scenario
from worlds.simworld.tasks import Compete, Forage

if TYPE_CHECKING:
    from worlds.simworld import do
    from worlds.simworld.simulation import Simulation

__all__ = [
    "BASIC_RULESYSTEM",
    "Compete",
    "Forage",
    "Rule",
    "Ruleset",
    "Scenario",
    "Simulation",
    "chance",
    "compiled",
    "do",
]

__getattr__ = late_names(__name__, {"simworld.simulation": "Simulation"})
