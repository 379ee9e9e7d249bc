"""Tell whether the tasks, genomes and searches that users wrote have changed since a run began."""

import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType

from genomes.settings import Component

_OWN_PACKAGES = ("evo", "genomes", "worlds")


def fingerprint(components: Iterable[Component]) -> str | None:
    """A hash of the files that define their classes, or None if all are built in."""
    classes = [
        cls
        for component in components
        for cls in type(component).__mro__
        if issubclass(cls, Component) and cls.__module__.partition(".")[0] not in _OWN_PACKAGES
    ]
    return hashlib.sha256(b"".join(map(_definition, classes))).hexdigest()[:16] if classes else None


def _definition(cls: type) -> bytes:
    file = Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
    if file.is_file():
        return file.read_bytes()
    # A notebook has no file, so its methods' code must do.
    members = (getattr(member, "fget", member) for member in vars(cls).values())
    return repr(
        [[*_instructions(member.__code__)] for member in members if inspect.isfunction(member)]
    ).encode()


def _instructions(code: CodeType) -> Iterator[object]:
    yield code.co_code, code.co_names
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from _instructions(value)
        else:
            yield sorted(map(repr, value)) if isinstance(value, frozenset) else value
