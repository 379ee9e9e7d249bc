"""Botworld, after Daniel Ashlock and Julie Dickerson: dozers that push and eat boxes on a walled grid."""

from worlds.botworld.board import Board, Dozer
from worlds.botworld.grid import Action, Heading
from worlds.botworld.starts import Starts
from worlds.botworld.tasks import BotworldTask, Herbivore, NorthWall, Tartarus

__all__ = [
    "Action",
    "Board",
    "BotworldTask",
    "Dozer",
    "Heading",
    "Herbivore",
    "NorthWall",
    "Starts",
    "Tartarus",
]
