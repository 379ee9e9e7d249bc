"""Worlds, and the tasks that are set in them."""

from worlds.botworld import Herbivore, NorthWall, Tartarus
from worlds.frames import Frame, Shape
from worlds.task import Cases, Outcomes, Task

TASKS: tuple[type[Task], ...] = (Tartarus, Herbivore, NorthWall)

__all__ = ["TASKS", "Cases", "Frame", "Outcomes", "Shape", "Task"]
