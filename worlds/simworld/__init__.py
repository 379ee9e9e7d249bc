"""SimWorld, after Matthias Scheutz: agents that forage, collide and breed on a continuous surface."""

import importlib
from typing import TYPE_CHECKING, Any

from worlds.simworld.kinds import BASIC_RULESYSTEM
from worlds.simworld.scenario import Rule, Ruleset, Scenario
from worlds.simworld.tasks import Compete, Forage

if TYPE_CHECKING:
    from worlds.simworld import do
    from worlds.simworld.simulation import Simulation
    from worlds.space.behaviours import chance, compiled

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

# These need Numba, which commands such as `list` should not wait for.
_LATE = {"Simulation": "simworld.simulation", "chance": "space.behaviours", "compiled": "space.behaviours"}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"worlds.{_LATE[name]}"), name)
