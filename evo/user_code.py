"""Load the code that a user names, and tell whether it has changed since a run began."""

import hashlib
import inspect
import linecache
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from genomes import InputError
from genomes.errors import located
from genomes.files import PathLike, read_text
from genomes.settings import Component

_OWN_PACKAGES = ("evo", "genomes", "worlds")

CodeSource = PathLike | ModuleType | Mapping[str, Any] | None
"""A Python file to run, a module, or functions by name."""


@dataclass(frozen=True)
class Code:
    """What the user named. A file goes to other processes as its text, so they need no copy of it."""

    path: str = ""
    text: str | None = None
    given: ModuleType | Mapping[str, Any] | None = None

    @classmethod
    def load(cls, source: CodeSource) -> "Code":
        if not isinstance(source, str | os.PathLike):
            return cls(given=source)
        if (path := Path(source)).suffix.lower() != ".py" or not path.is_file():
            raise InputError(f"{path}: the code should be a .py file that exists")
        with located(path):
            return cls(str(path.resolve()), read_text(path))

    @cached_property
    def names(self) -> ModuleType | Mapping[str, Any] | None:
        """Runs the file. Nothing else ever makes us run one."""
        if self.text is None:
            return self.given
        module = ModuleType(f"evoworlds_code_{self.fingerprint}")
        module.__file__, sys.modules[module.__name__] = self.path, module
        linecache.cache[self.path] = len(self.text), None, self.text.splitlines(True), self.path
        exec(compile(self.text, self.path, "exec"), vars(module))
        return module

    @property
    def fingerprint(self) -> str | None:
        if self.text is not None:
            return _digest([self.text.encode()])
        members = vars(self.given) if isinstance(self.given, ModuleType) else self.given or {}
        return _digest([_compiled_text(members.values())]) if members else None

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Code, (self.path, self.text, self.given)


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def fingerprint(components: Iterable[Component]) -> str | None:
    """A hash of the files that define their classes, or None if all are built in."""
    classes = [
        cls
        for component in components
        for cls in type(component).__mro__
        if issubclass(cls, Component) and cls.__module__.partition(".")[0] not in _OWN_PACKAGES
    ]
    return _digest(map(_definition, classes)) if classes else None


def _definition(cls: type) -> bytes:
    file = Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
    if file.is_file():
        return file.read_bytes()
    # A notebook has no file, so its methods' code must do.
    return _compiled_text(getattr(member, "fget", member) for member in vars(cls).values())


def _compiled_text(members: Iterable[object]) -> bytes:
    return repr([[*_instructions(one.__code__)] for one in members if inspect.isfunction(one)]).encode()


def _instructions(code: CodeType) -> Iterator[object]:
    yield code.co_code, code.co_names
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from _instructions(value)
        else:
            yield sorted(map(repr, value)) if isinstance(value, frozenset) else value
