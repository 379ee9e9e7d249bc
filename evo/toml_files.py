"""Settings as people write them: TOML files, and `section.key=value` on the command line."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from genomes import InputError
from genomes.errors import located, shorten
from genomes.files import read_text
from genomes.spelling import underscored

_MAX_BYTES = 2**24


def _spell(key: str) -> str:
    return underscored(key).strip()


def _respell(table: Any, names: str = "") -> Any:
    if not isinstance(table, dict):
        return [*map(_respell, table)] if isinstance(table, list) else table
    spelled: dict[str, Any] = {}
    for key, value in table.items():
        if _spell(key) in spelled:
            raise InputError(f"{_spell(key)} is set twice")
        if names and _spell(key) == names and isinstance(value, dict):
            spelled[names] = {name: _respell(item) for name, item in value.items()}
        else:
            spelled[_spell(key)] = _respell(value)
    return spelled


def read_toml(path: Path, names: str = "") -> dict[str, Any]:
    """Keys come back in lower case, with _ for -, but for those of the table `names`."""
    try:
        return dict(_respell(tomllib.loads(read_text(path, _MAX_BYTES)), names))
    except RecursionError:
        raise InputError("the TOML is nested too deeply") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"not valid TOML: {error}") from None


def beside(folder: Path, table: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    """`table` with those of `keys` that name a file in `folder` made into its path."""
    named = {key: folder / name for key in keys if isinstance(name := table.get(key), str)}
    return {**table, **{key: str(path) for key, path in named.items() if path.exists()}}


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
    """A copy of `table` with each dotted key set, or removed where its value is None. Lists count from 0."""
    changed = dict(table)
    for dotted, value in changes.items():
        with located(f"cannot set {dotted}"):
            changed = _changed(changed, dotted.split("."), value)
    return changed


def _changed(container: Any, path: list[str], value: Any) -> Any:
    key, *rest = path
    if isinstance(container, list | tuple):
        items = {str(index): item for index, item in enumerate(container)}
        if key not in items:
            raise InputError(f"{key!r} should be the number of one of the list's {len(items)} items, from 0")
        return list(_changed(items, path, value).values())
    if not isinstance(container, Mapping):
        raise InputError(f"{shorten(container)} is not a table")
    if rest:
        value = _changed(container.get(key, {}), rest, value)
    return {name: item for name, item in {**container, key: value}.items() if name != key or item is not None}


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def differing(tables: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Each dotted key that the tables do not agree on, with its value in each, or None."""
    flat = [*map(flatten, tables)]
    keys = dict.fromkeys(key for table in flat for key in table)
    columns = {key: [table.get(key) for table in flat] for key in keys}
    return {key: values for key, values in columns.items() if values.count(values[0]) < len(values)}
