"""Find the scenario that a user means."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import worlds.simworld
from evo.toml_files import read_toml, with_changes
from genomes import InputError
from genomes.errors import located, unknown
from genomes.files import PathLike
from genomes.spelling import hyphenated
from worlds.simworld import Scenario


def built_in_scenarios() -> dict[str, Path]:
    return {
        path.stem: path
        for path in sorted((Path(worlds.simworld.__file__).parent / "scenarios").glob("*.toml"))
    }


def load_scenario(
    source: Scenario | Mapping[str, Any] | PathLike, changes: Mapping[str, Any] | None = None
) -> Scenario:
    """From a name, a TOML file or a table, with `changes` such as {"kinds.basic_agent.startup": 50}."""
    if isinstance(source, Scenario):
        return source.replace(**with_changes(source.to_table(names=False), changes)) if changes else source
    if isinstance(source, Mapping):
        return Scenario(**with_changes(source, changes or {}))
    known = built_in_scenarios()
    path = known.get(hyphenated(source), Path(source))
    if not path.suffix and not path.exists():
        raise unknown("scenario", str(source), known)
    with located(source):
        if not (table := read_toml(path)):
            raise InputError("the scenario is empty")
        return Scenario(**with_changes(table, changes or {}))
