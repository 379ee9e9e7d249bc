"""What a world looks like at one moment, as plain shapes. Worlds never draw."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Shape(NamedTuple):
    """A shape centred on (x, y), with y pointing down. `heading` is in degrees, clockwise from +x."""

    form: Literal["square", "circle", "arrow"]
    x: float
    y: float
    radius: float
    colour: str
    heading: float = 0.0
    label: str = ""


class Frame(NamedTuple):
    bounds: tuple[float, float, float, float]  # left, top, right, bottom
    shapes: Sequence[Shape]
    caption: str
    text: str
    """The same moment for a terminal."""
