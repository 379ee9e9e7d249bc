"""Teams with a genome for each role, evolved as one individual."""

import re
from collections.abc import Sequence
from typing import Any

from genomes.dice import Dice
from genomes.errors import InputError
from genomes.kind import Graph, Individual, Species
from genomes.program import Lineup

_HEADING = re.compile(r"^[ \t]*member[ \t]+\d+[ \t]*:?[ \t\r]*$", re.IGNORECASE | re.MULTILINE)


class Team(list[Any], Individual):
    """A genome for each role."""


def member_texts(text: str) -> list[str]:
    """The text under each `member N:` heading, or all of it if there is none. Lines keep their numbers."""
    headings = list(_HEADING.finditer(text))
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    return [
        "\n" * text.count("\n", 0, heading.end()) + text[heading.end() : end]
        for heading, end in zip(headings, ends, strict=False)
    ] or [text]


class TeamSpecies(Species[Team]):
    def __init__(self, members: Sequence[Species[Any]]) -> None:
        self.members = members

    def _pair(self, parts: Any) -> "zip[tuple[Species[Any], Any]]":
        if not isinstance(parts, list) or len(parts) != len(self.members):
            raise InputError(f"expected a team of {len(self.members)} members")
        return zip(self.members, parts, strict=True)

    def create(self, dice: Dice) -> Team:
        return Team(species.create(dice) for species in self.members)

    def clone(self, genome: Team) -> Team:
        return Team(species.clone(member) for species, member in self._pair(genome))

    def cross(self, first: Team, second: Team, dice: Dice) -> None:
        role = dice.below(len(self.members))
        self.members[role].cross(first[role], second[role], dice)

    def mutate(self, genome: Team, dice: Dice) -> None:
        role = dice.below(len(self.members))
        self.members[role].mutate(genome[role], dice)

    def compile(self, genome: Team) -> Lineup:
        return tuple(species.compile(member)[0] for species, member in self._pair(genome))

    def size(self, genome: Team) -> int:
        return sum(species.size(member) for species, member in self._pair(genome))

    def format(self, genome: Team) -> str:
        texts = (species.format(member) for species, member in self._pair(genome))
        return "\n".join(f"member {role}:\n{text}" for role, text in enumerate(texts))

    def parse(self, text: str) -> Team:
        return Team(species.parse(part) for species, part in self._pair(member_texts(text)))

    def to_json(self, genome: Team) -> Any:
        return [species.to_json(member) for species, member in self._pair(genome)]

    def from_json(self, stored: Any) -> Team:
        return Team(species.from_json(part) for species, part in self._pair(stored))

    def adopt(self, stored: Any, dice: Dice) -> Team:
        parts = stored if isinstance(stored, list) else [stored] * len(self.members)
        return Team(species.adopt(part, dice) for species, part in self._pair(parts))

    def graphs(self, genome: Team) -> list[Graph]:
        return [graph for species, member in self._pair(genome) for graph in species.graphs(member)]
