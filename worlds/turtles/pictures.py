"""What a turtle model looks like."""

from collections.abc import Sequence
from typing import Any

from worlds.frames import Curve, Frame, Shape, View, latest
from worlds.space.geometry import PLANE
from worlds.turtles import plain
from worlds.turtles.model import Model

_MOST_DRAWN, _MOST_NAMED = 20_000, 30


def picture(model: Model, world: Any, curves: Sequence[Curve], view: View) -> Frame:
    shapes = []
    space, turtles = world.space, world.turtles
    unit = max(space.width, space.height) / 110
    for one in turtles[:: 1 + len(turtles) // _MOST_DRAWN]:
        form: Any = plain.SHAPES[one.shape % len(plain.SHAPES)]
        label = (
            one.name
            if len(turtles) <= _MOST_NAMED or "names" in view.layers or one.who == view.selected
            else ""
        )
        shapes.append(
            Shape(
                form,
                one.x,
                -one.y,
                one.size * unit,
                f"#{one.colour & 0xFFFFFF:06x}",
                -one.heading,
                label,
                one.who,
            )
        )
    chosen = next((one for one in turtles if one.who == view.selected), None)
    details = (
        f"{chosen}: " + ", ".join(f"{name} {getattr(chosen, name)}" for name in model.properties)
        if chosen
        else ""
    )
    across, down = (side * (0.7 if space.edges == PLANE else 0.5) for side in (space.width, space.height))
    focus = (shapes[0].x, shapes[0].y) if shapes else (0.0, 0.0)
    return Frame(
        (-across, -down, across, down), shapes, f"tick {world.tick}", latest(curves), curves, details, focus
    )
