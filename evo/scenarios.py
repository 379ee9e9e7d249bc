"""Find the scenario that a user means, and the code that it names."""

import importlib.util
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import worlds.simworld
from evo.toml_files import read_toml, with_changes
from genomes import InputError
from genomes.errors import located, unknown
from genomes.files import PathLike
from genomes.spelling import hyphenated
from worlds.simworld import Scenario

CodeSource = PathLike | ModuleType | Mapping[str, Any] | None
"""A Python file to run, a module, or functions by name."""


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


def load_code(source: CodeSource) -> ModuleType | Mapping[str, Any] | None:
    """Run the file that the user named. Nothing else ever makes us run one."""
    if not isinstance(source, str | os.PathLike):
        return source
    path = Path(source)
    specification = importlib.util.spec_from_file_location(f"evoworlds_code_{path.stem}", path.resolve())
    if not path.is_file() or not specification or not specification.loader:
        raise InputError(f"{path}: the code should be a .py file that exists")
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module
