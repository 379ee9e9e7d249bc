"""Settings as people write them: TOML files, and `section.key=value` on the command line."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from genomes import InputError
from genomes.errors import shorten
from genomes.files import read_text

_MAX_BYTES = 2**20


def _spell(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _respell(table: Mapping[str, Any]) -> dict[str, Any]:
    spelled: dict[str, Any] = {}
    for key, value in table.items():
        if _spell(key) in spelled:
            raise InputError(f"{_spell(key)} is set twice")
        spelled[_spell(key)] = _respell(value) if isinstance(value, dict) else value
    return spelled


def read_toml(path: Path) -> dict[str, Any]:
    """Keys come back in lower case, with _ for -."""
    try:
        return _respell(tomllib.loads(read_text(path, _MAX_BYTES)))
    except RecursionError:
        raise InputError("the TOML is nested too deeply") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"not valid TOML: {error}") from None


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Each value is read as TOML if it is valid TOML, and as text if not. `none` removes a setting."""
    changes: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not re.fullmatch(r"[\w.-]+", key):
            raise InputError(
                f"expected a setting and its value, as in search.population=50, not {shorten(assignment)}"
            )
        try:
            changes[_spell(key)] = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            changes[_spell(key)] = None if text.lower() == "none" else text
    return changes


def with_changes(table: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `table` with each dotted key set, or removed where its value is None."""
    changed = dict(table)
    for dotted, value in changes.items():
        key, _, rest = dotted.partition(".")
        if rest:
            if not isinstance(inner := changed.get(key, {}), Mapping):
                raise InputError(f"cannot set {dotted}, because {key} is not a table")
            changed[key] = with_changes(inner, {rest: value})
        elif value is None:
            changed.pop(key, None)
        else:
            changed[key] = value
    return changed


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat
