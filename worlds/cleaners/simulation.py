"""A running cleaner world."""

import functools
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genomes import Dice, Program
from genomes.dice import derive_seed
from genomes.errors import unknown
from worlds.cleaners import actions
from worlds.cleaners.robots import CAPACITY, Robot
from worlds.cleaners.tasks import CleanerWorld
from worlds.frames import Curve, Frame, Shape, View
from worlds.simulations import BaseSimulation
from worlds.space.percepts import Declaration, Environment

_TRUCK_SPEED, _DEPOT = 0.01, 0.5 + 0j
_LOOKS: dict[str, Any] = {
    "waste": ("circle", 0.008, "#8a5a2b"),
    "wastebin": ("square", 0.02, "#009e73"),
    "chargingstation": ("square", 0.02, "#e69f00"),
    "truck": ("square", 0.014, "#555555"),
    "cleaner": ("circle", 0.018, "#0072b2"),
}


@functools.cache
def _declaration() -> Declaration:
    return Declaration(**tomllib.loads(Path(__file__).with_name("types.toml").read_text(encoding="utf-8")))


class Simulation(BaseSimulation):
    title = "Cleaner world"
    layers = ("names",)
    pace = 15.0

    def __init__(self, scenario: CleanerWorld, seed: int, program: Program) -> None:
        self.scenario, self.seed, self._dice = scenario, seed, Dice(derive_seed(seed, "cleaners"))
        self.space = space = Environment(_declaration(), actions)
        self.picked = self.binned = self.patrolled = 0
        counts = {"wastebin": scenario.bins, "chargingstation": scenario.stations, "waste": scenario.waste}
        for kind in (kind for kind, count in counts.items() for _ in range(count)):
            space.create(kind, self._somewhere())
        self._bins, stations = space.of_type("wastebin"), space.of_type("chargingstation")
        self.robots = [
            Robot(
                self,
                space.join("cleaner", position=stations[at % len(stations)].position),
                program,
                derive_seed(seed, at),
            )
            for at in range(scenario.cleaners)
        ]
        self._fixtures = len(space.objects) - scenario.waste + 1
        space.tasks.append(self._drive(space.create("truck", _DEPOT)))
        space.processes.append(self._litter)
        space.deliver()
        self._history = [(scenario.waste, 0)]

    def _somewhere(self) -> complex:
        return complex(self._dice.random(), self._dice.random())

    def _litter(self, space: Environment) -> None:
        if self._dice.random() < self.scenario.waste_rate:
            space.create("waste", self._somewhere())

    def _drive(self, truck: Any) -> Iterator[None]:
        """To each full bin in turn."""
        while True:
            full: Any = next((one for one in self._bins if one.properties["held"] >= CAPACITY), None)
            while full and actions.advance(self.space, truck, full.position, _TRUCK_SPEED):
                yield
            if full:
                full.properties["held"] = 0
            yield

    @property
    def cycle(self) -> int:
        return self.space.steps

    @property
    def is_day(self) -> bool:
        return self.cycle % (self.scenario.day + self.scenario.night) < self.scenario.day

    @property
    def remaining(self) -> int:
        return max(self.scenario.cycles - self.cycle, 0)

    def advance(self, most: int) -> None:
        for _ in range(min(most, 100)):
            for robot in self.robots:
                robot.deliberate()
            self.space.step()
            self._history.append((len(self.space.objects) - self._fixtures, self.binned))

    def entities(self, kind: str | None = None) -> list[Any]:
        if kind not in (None, "cleaner"):
            raise unknown("kind", kind, ["cleaner"])
        return list(self.robots)

    def slots_of(self, entity: Any) -> list[str]:
        return ["x", "y", "charge", "carries", "goal", "beliefs"]

    def populations(self) -> dict[str, NDArray[Any]]:
        return {"cleaner": np.full(self.cycle + 1, len(self.robots)), "waste": np.array(self._history)[:, 0]}

    def curves(self) -> list[Curve]:
        waste, binned = np.array(self._history).T
        return [Curve("waste", _LOOKS["waste"][2], waste), Curve("binned", _LOOKS["wastebin"][2], binned)]

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"binned": self.binned, "patrolled": self.patrolled}

    def report(self) -> str:
        lines = (f"{one.name}: charge {one.charge:.0%}; believes {one.beliefs}" for one in self.robots[:10])
        return "\n".join(
            [super().report(), f"binned {self.binned}; posts patrolled by night {self.patrolled}", *lines]
        )

    def frame(self, view: View) -> Frame:
        """Rings mark where the selected cleaner, or every cleaner, believes that things are."""
        shapes = [Shape("square", 0.5, 0.5, 0.5, "#dfe3ec")] * (not self.is_day)
        for robot in self.robots:
            shapes.append(Shape("ring", robot.x, robot.y, robot.avatar.properties["vision_range"], "#9fc3dd"))
            for facts in robot.component.beliefs.values() if view.selected in (None, robot.avatar.id) else ():
                shapes += [
                    Shape(
                        "ring",
                        fact.position.real,
                        fact.position.imag,
                        0.012 + 1.4 * _LOOKS[fact.subject.type][1],
                        "#cc79a7",
                    )
                    for fact in facts.values()
                ]
        for one in self.space.objects.values():
            (form, radius, colour), at = _LOOKS[one.type], one.position or 0j
            label = (
                one.owner.name
                if one.owner
                else f"bin, holds {one.properties['held']}"
                if one in self._bins
                else one.type
            )
            shapes.append(
                Shape(form, at.real, at.imag, radius, colour, 0, label, one.id if one.owner else None)
            )
        chosen = next((one for one in self.robots if one.avatar.id == view.selected), self.robots[0])
        believed = ", ".join(f"{len(facts)} {name}" for name, facts in chosen.component.beliefs.items())
        details = f"{chosen.name}: {chosen.goal}, charge {chosen.charge:.0%}; believes in {believed}"
        caption = f"step {self.cycle}, {'day' if self.is_day else 'night'}"
        return Frame((0, 0, 1, 1), shapes, caption, details, self.curves(), details, (chosen.x, chosen.y))
