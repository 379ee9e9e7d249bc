"""Worlds, and the tasks that are set in them."""

from worlds.botworld import Herbivore, NorthWall, Tartarus
from worlds.frames import Film, Frame, Shape, View
from worlds.simworld import Compete, Forage
from worlds.task import Cases, Outcomes, Task

TASKS: tuple[type[Task], ...] = (Tartarus, Herbivore, NorthWall, Forage, Compete)

__all__ = ["TASKS", "Cases", "Film", "Frame", "Outcomes", "Shape", "Task", "View"]
