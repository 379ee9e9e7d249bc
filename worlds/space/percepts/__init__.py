"""Agents that keep beliefs: avatars, percepts and actions, after the EnvSupport of Jadex."""

from worlds.space.percepts.actions import Action
from worlds.space.percepts.beliefs import BeliefProcessor, Fact
from worlds.space.percepts.declarations import Declaration
from worlds.space.percepts.environment import Environment
from worlds.space.percepts.things import Component, Generator, Percept, Processor, SpaceObject
from worlds.space.percepts.vision import VisionGenerator

__all__ = [
    "Action",
    "BeliefProcessor",
    "Component",
    "Declaration",
    "Environment",
    "Fact",
    "Generator",
    "Percept",
    "Processor",
    "SpaceObject",
    "VisionGenerator",
]
