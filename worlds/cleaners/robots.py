"""A cleaner: its program picks a goal from its beliefs, and a plan turns the goal into an action."""

from typing import TYPE_CHECKING, Any

from genomes import Program
from worlds.cleaners.actions import REACH
from worlds.space.percepts import Action, Component, Fact

if TYPE_CHECKING:
    from worlds.cleaners.simulation import Simulation

ROUTE = (0.15 + 0.15j, 0.85 + 0.15j, 0.85 + 0.85j, 0.15 + 0.85j)
CAPACITY = 3
_UNKNOWN = 2.0  # farther than anything in the box
_SPOTS = [complex(column, row) / 6 + (1 + 1j) / 12 for column in range(6) for row in range(6)]


class Robot:
    def __init__(self, simulation: "Simulation", component: Component, program: Program, seed: int) -> None:
        assert component.avatar
        self._simulation, self._space, self.component, self.avatar = (
            simulation,
            simulation.space,
            component,
            component.avatar,
        )
        self._program, self._memory = program, program.new_memory(seed)
        self.name, self.goal, self._post, self._unexplored = component.name, "wait", 0, list[complex]()

    x = property(
        lambda self: self.avatar.position.real,
        lambda self, x: self._space.move(self.avatar, complex(x, self.y)),
    )
    y = property(
        lambda self: self.avatar.position.imag,
        lambda self, y: self._space.move(self.avatar, complex(self.x, y)),
    )
    charge = property(lambda self: self.avatar.properties["charge"])
    carries = property(lambda self: self.avatar.properties["carries"])
    beliefs = property(lambda self: self.component.describe_beliefs())
    alive = True

    def _nearest(self, belief: str) -> tuple[float, Fact | None]:
        """A bin that it believes is full comes last."""
        at, best = self.avatar.position, (_UNKNOWN, True, None)
        for fact in self.component.beliefs[belief].values():
            found = self._space.distance(at, fact.position), fact.properties.get("held", 0) >= CAPACITY, fact
            best = found if found[1::-1] < best[1::-1] else best
        return best[0], best[2]

    def deliberate(self) -> None:
        nearest = [*map(self._nearest, ("wastes", "wastebins", "chargingstations"))]
        readings = [
            self.charge,
            self._simulation.is_day,
            self.carries,
            *(distance for distance, _ in nearest),
        ]
        self.goal = self._program.step(readings, self._memory)
        plans = {"fetch": (0, "pick_up"), "deliver": (1, "drop"), "recharge": (2, "recharge")}
        if self.goal in plans and (fact := nearest[plans[self.goal][0]][1]):
            if nearest[plans[self.goal][0]][0] > REACH:
                self._ask("move", fact.position)
            elif self.goal != "fetch" or self._simulation.is_day:  # it is too dark to pick things up
                self._ask(plans[self.goal][1], fact.subject)
        elif self.goal == "patrol":
            if self._space.distance(self.avatar.position, ROUTE[self._post]) <= REACH:
                self._post = (self._post + 1) % len(ROUTE)
                self._simulation.patrolled += not self._simulation.is_day
            self._ask("move", ROUTE[self._post])
        elif self.goal != "wait":  # what it knows nothing of, it must look for
            self._explore()

    def _explore(self) -> None:
        at: Any = self.avatar.position
        if self._unexplored and self._space.distance(at, self._unexplored[-1]) > REACH:
            return self._ask("move", self._unexplored[-1])
        self._unexplored = self._unexplored[:-1] or list(_SPOTS)
        self._unexplored.sort(key=lambda spot: -self._space.distance(at, spot))
        return self._ask("move", self._unexplored[-1])

    def _ask(self, action: str, target: Any) -> None:
        self._space.queue(action, self.component, self._learn, target=target)

    def _learn(self, action: Action) -> None:
        if action.error:
            raise action.error
        target, beliefs = action.parameters["target"], self.component.beliefs
        if action.name == "drop":
            self._simulation.binned += bool(action.result)
            beliefs["wastebins"][target.id].properties.update(target.properties)
        elif action.name == "pick_up" and not target.alive:
            self._simulation.picked += bool(action.result)
            beliefs["wastes"].pop(target.id, None)
