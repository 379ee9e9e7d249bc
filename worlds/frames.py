"""What a world looks like at one moment, as plain shapes. Worlds never draw."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol


class Shape(NamedTuple):
    """A shape centred on (x, y), with y pointing down. `heading` is in degrees, clockwise from +x.

    An "agent" is a disc with a spot on its heading. A "ring" is an outline, cut to a sector by `span`.
    A "line" starts at (x, y), and `radius` is its length. A "title" is its label, always shown.
    With no colour, a shape is only something to label and to click on.
    """

    form: Literal["square", "circle", "arrow", "agent", "ring", "line", "title"]
    x: float
    y: float
    radius: float
    colour: str
    heading: float = 0.0
    label: str = ""
    owner: int | None = None
    """What a click on it selects."""
    span: float = 360.0


class Curve(NamedTuple):
    name: str
    colour: str
    values: Any
    """An array with a value for each step so far."""


def latest(curves: Sequence[Curve]) -> str:
    return ", ".join(f"{curve.name} {curve.values[-1]:g}" for curve in curves)


class Frame(NamedTuple):
    bounds: tuple[float, float, float, float]  # left, top, right, bottom
    shapes: Sequence[Shape]
    caption: str
    text: str
    """The same moment for a terminal."""
    curves: Sequence[Curve] = ()
    details: str = ""
    """About what is selected."""
    focus: tuple[float, float] = (0.0, 0.0)
    """What to magnify until the user chooses."""


class View(NamedTuple):
    """Which of a film's layers to show, and for whom: the selected owner alone, or everyone."""

    layers: frozenset[str] = frozenset()
    selected: int | None = None


class Slider(NamedTuple):
    name: str
    low: float
    high: float
    value: float


class Film(Protocol):
    """An episode or a simulation, as the viewer sees it."""

    layers: tuple[str, ...]
    pace: float
    """Steps a second that are easy to follow."""

    @property
    def remaining(self) -> int | None:
        """The steps still to come, or None if it is not over and the number is unknown."""

    def advance(self, steps: int) -> None: ...

    def frame(self, view: View) -> Frame: ...
