"""Objects, components and percepts, and what generators and processors provide."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from worlds.space.percepts.environment import Environment


@dataclass(eq=False, repr=False, slots=True)
class SpaceObject:
    """Change its position and properties through the environment, so that generators hear of it."""

    id: int
    type: str
    position: complex | None
    properties: dict[str, Any]
    owner: "Component | None" = None
    alive: bool = True

    def __repr__(self) -> str:
        return f"{self.type}{self.id}"


@dataclass(eq=False, repr=False, slots=True)
class Component:
    """An agent. A belief holds a fact or None, and a belief set its facts by their objects' ids."""

    name: str
    type: str
    beliefs: dict[str, Any]
    avatars: list[SpaceObject] = field(default_factory=list)
    alive: bool = True

    @property
    def avatar(self) -> SpaceObject | None:
        return self.avatars[0] if self.avatars else None

    def describe_beliefs(self) -> str:
        held = (
            (name, one.values() if isinstance(one, dict) else filter(None, [one]))
            for name, one in self.beliefs.items()
        )
        return "; ".join(f"{name}: {', '.join(map(str, facts)) or 'none'}" for name, facts in held)

    def __repr__(self) -> str:
        return self.name


class Percept(NamedTuple):
    type: str
    subject: SpaceObject
    position: complex | None
    """The subject's, when it was perceived."""
    component: Component
    avatar: SpaceObject


class Generator:
    """It hears of each change, and calls `environment.send` for the percepts that follow."""

    def __init__(self, environment: "Environment", **properties: Any) -> None:
        self.environment, self.properties = environment, properties

    def created(self, subject: SpaceObject) -> None: ...

    def destroyed(self, subject: SpaceObject) -> None: ...

    def moved(self, subject: SpaceObject) -> None: ...

    def changed(self, subject: SpaceObject) -> None:
        """Its properties or its owner."""


class Processor:
    """It gets each percept that is delivered to a component of its type."""

    def __init__(self, environment: "Environment", componenttype: str, **properties: Any) -> None:
        self.environment, self.properties = environment, properties

    def process(self, percept: Percept) -> None: ...
