"""Controllers that were not evolved. They are ordinary genomes, so evolution can start from them."""

from typing import ClassVar

from pydantic import Field

from genomes import Controller, InputError, Interface
from genomes.settings import Settings

_RESOLUTION = 10**9

TARTARUS = """
start 0
0: if odd 0 then left -> 0 else left -> 0
"""

HERBIVORE = TARTARUS

NORTH_WALL = TARTARUS


class _Weights(Settings):
    section: ClassVar[str] = "random-walk"

    left: float = Field(0, ge=0)
    right: float = Field(0, ge=0)
    forward: float = Field(0, ge=0)
    eat: float = Field(0, ge=0)


def random_walk(interface: Interface, **weights: float) -> Controller:
    """Choose each action in proportion to its weight: all equally, or only those that are given one."""
    given = _Weights(**(weights or dict.fromkeys(interface.actions, 1))).model_dump()
    if extra := [action for action, weight in given.items() if weight and action not in interface.actions]:
        raise InputError(f"random-walk.{extra[0]}: this task has no such action")
    choices = [(code, given[action]) for code, action in enumerate(interface.actions) if given[action]]
    if not choices:
        raise InputError("a random walk needs a positive weight for at least one action")
    last, total = choices.pop()
    text = str(last)
    for code, weight in reversed(choices):
        total += weight
        text = f"if_else(lt(random{_RESOLUTION}, {round(_RESOLUTION * weight / total)}), {code}, {text})"
    return Controller.parse(text, interface)
