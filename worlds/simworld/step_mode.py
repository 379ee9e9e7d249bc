"""Step mode: commands to inspect and change a simulation between cycles."""

import inspect
import re
from typing import Any

from genomes import InputError
from genomes.errors import unknown
from worlds.simworld.facts import as_fact
from worlds.simworld.film import SimulationFilm
from worlds.simworld.reports import show_value
from worlds.simworld.scenario import MAX_CYCLES

USAGE = {
    "pdb": "pdb AGENT: print its database",
    "adb": "adb AGENT FACT: add a fact",
    "ddb": "ddb AGENT PATTERN: delete the facts that fit",
    "see": "see ENTITY [SLOT ...]: print slots, or all of them",
    "set": "set ENTITY SLOT VALUE: change a slot",
    "make": "make KIND [X Y]: create an entity",
    "del": "del ENTITY: remove it",
    "move": "move ENTITY X Y: put it there",
    "ton": "ton ENTITY SLOT ...: print these slots after every cycle",
    "toff": "toff [ENTITY [SLOT ...]]: stop tracking these slots, this entity, or everything",
    "list": "list [KIND]: name the entities",
    "go": "go: run to the end",
    "quit": "quit: stop here",
    "help": "help: print this; Enter runs one cycle, and a number runs that many",
}
_EXTRA_SLOTS = ("kind", "rulesystem")


class _Misuse(Exception):
    """The words do not fit the command."""


class StepMode:
    def __init__(self, film: SimulationFilm) -> None:
        self.simulation = film.simulation
        self.has_quit = False
        self._film = film
        self._tracked: dict[Any, list[str]] = {}

    @property
    def prompt(self) -> str:
        return f"{self.simulation.cycle} ? "

    @property
    def is_over(self) -> bool:
        return self.has_quit or self._film.remaining == 0

    def execute(self, line: str) -> str:
        """What to print in answer. A mistake gives a hint and changes nothing."""
        command, *words = re.sub(r"[\[\]{}(),]", " ", line).split() or ["1"]
        command = command.lower()
        if re.fullmatch("go|[0-9]{1,12}", command):
            return self._step(MAX_CYCLES if command == "go" else int(command))
        try:
            if command not in USAGE:
                raise unknown("command", command, USAGE)
            handler = getattr(self, f"_{command}")
            try:
                inspect.signature(handler).bind(*words)
            except TypeError:
                raise _Misuse from None
            return str(handler(*words))
        except _Misuse:
            return f"usage: {USAGE[command]}"
        except InputError as error:
            return str(error)

    def _step(self, cycles: int) -> str:
        lines = []
        for _ in range(cycles if self._tracked else 1):
            if self.is_over:
                break
            self._film.advance(1 if self._tracked else cycles)
            self._tracked = {entity: slots for entity, slots in self._tracked.items() if entity.alive}
            lines += [
                f"Object {entity.name} {self._slot(entity, slot)}"
                for entity, slots in self._tracked.items()
                for slot in slots
            ]
        return "\n".join(lines)

    def _slots(self, words: tuple[str, ...]) -> list[str]:
        slots = [word.lower() for word in words]
        for slot in slots:
            if slot not in _EXTRA_SLOTS:
                self.simulation.blueprint.check_slot(slot)
        return slots

    def _slot(self, entity: Any, slot: str) -> str:
        value = getattr(entity, slot)
        decimals = self.simulation.scenario.decimals
        return (
            f"Slot {slot}: {show_value(value, max(decimals, 4) if isinstance(value, complex) else decimals)}"
        )

    def _pdb(self, name: str) -> str:
        return str(self.simulation.entity(name).facts) or "(empty)"

    def _adb(self, name: str, first: str, *rest: str) -> str:
        self.simulation.entity(name).facts.add(" ".join((first, *rest)))
        return self._pdb(name)

    def _ddb(self, name: str, first: str, *rest: str) -> str:
        return f"deleted {self.simulation.entity(name).facts.delete(' '.join((first, *rest)))}"

    def _see(self, name: str, *words: str) -> str:
        entity, slots = self.simulation.entity(name), self._slots(words)
        return "\n".join(
            self._slot(entity, slot)
            for slot in slots or [*_EXTRA_SLOTS, *self.simulation.blueprint.layout.public()]
        )

    def _set(self, name: str, word: str, first: str, *rest: str) -> str:
        entity, (slot,), values = (
            self.simulation.entity(name),
            self._slots((word,)),
            as_fact(" ".join((first, *rest))),
        )
        value = values if rest else values[0]
        if slot == "kind":
            raise InputError("kind cannot be set")
        if type(getattr(entity, slot)) in (int, bool) and isinstance(value, float) and value.is_integer():
            value = int(value)
        setattr(entity, slot, value)
        return self._slot(entity, slot)

    def _point(self, words: tuple[str, ...]) -> dict[str, Any]:
        if len(words) != 2:
            raise _Misuse
        return self.simulation.blueprint.slot_values(dict(zip("xy", as_fact(" ".join(words)), strict=True)))

    def _make(self, kind: str, *words: str) -> str:
        return f"made {self.simulation.make(kind, **(self._point(words) if words else {})).name}"

    def _del(self, name: str) -> str:
        self.simulation.remove(name)
        return f"removed {name}"

    def _move(self, name: str, *words: str) -> str:
        entity = self.simulation.entity(name)
        entity.x, entity.y = self._point(words).values()
        return self._see(name, "x", "y")

    def _ton(self, name: str, first: str, *rest: str) -> str:
        entity, slots = self.simulation.entity(name), self._slots((first, *rest))
        self._tracked[entity] = list(dict.fromkeys([*self._tracked.get(entity, []), *slots]))
        return f"tracking {', '.join(self._tracked[entity])} of {entity.name}"

    def _toff(self, name: str = "", *words: str) -> str:
        if name:
            entity, slots = self.simulation.entity(name), self._slots(words)
            self._tracked[entity] = [
                slot for slot in self._tracked.get(entity, []) if slots and slot not in slots
            ]
        self._tracked = {entity: slots for entity, slots in self._tracked.items() if slots and name}
        return ""

    def _list(self, kind: str | None = None) -> str:
        return " ".join(entity.name for entity in self.simulation.entities(kind)) or "(none)"

    def _quit(self) -> str:
        self.has_quit = True
        return ""

    def _help(self) -> str:
        return "\n".join(USAGE.values())
