"""Worlds, and the tasks and scenarios that are set in them."""

from worlds.botworld import Herbivore, NorthWall, Tartarus
from worlds.cleaners import Cleaner, CleanerWorld
from worlds.frames import Film, Frame, Shape, View
from worlds.pursuit import Evasion, Flock, Pursuit, World
from worlds.simulations import BaseScenario
from worlds.simworld import Compete, Forage, Scenario
from worlds.task import Cases, Outcomes, Task
from worlds.turtles import HeroesAndCowards

TASKS: tuple[type[Task], ...] = (Tartarus, Herbivore, NorthWall, Forage, Compete, Pursuit, Evasion, Cleaner)
MODELS: tuple[type[BaseScenario], ...] = (Scenario, World, Flock, HeroesAndCowards, CleanerWorld)
"""What a scenario can be. One that names no model is the first."""

__all__ = ["MODELS", "TASKS", "Cases", "Film", "Frame", "Outcomes", "Shape", "Task", "View"]
