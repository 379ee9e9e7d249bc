"""Load the code that a user names, and tell whether it has changed since a run began."""

import hashlib
import inspect
import linecache
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from types import CodeType, ModuleType, TracebackType
from typing import Any, TypeVar

from pydantic import PydanticUserError

from genomes import InputError
from genomes.errors import located
from genomes.files import PathLike, read_text
from genomes.scope import names_in_scope, scope
from genomes.settings import Component
from worlds.simulations import names_in

MODULE_PREFIX = "evoworlds_code_"
_OWN_PACKAGES = ("evo", "genomes", "worlds")

Result = TypeVar("Result")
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
        module = ModuleType(f"{MODULE_PREFIX}{self.fingerprint}")
        vars(module)["__code_file__"] = self
        module.__file__, sys.modules[module.__name__] = self.path, module
        linecache.cache[self.path] = len(self.text), None, self.text.splitlines(True), self.path
        try:
            exec(compile(self.text, self.path, "exec"), vars(module))
        except PydanticUserError as error:
            if not (
                bare := re.search(r"(?:Field '|`)(\w+).*non-annotated|non-annotated.*?`(\w+)", error.message)
            ):
                raise
            name = bare[1] or bare[2]
            raise InputError(
                f"{self.path}: {name} needs a type: `{name}: int = ...` for a setting, or `{name}: "
                "ClassVar = ...`"
            ) from None
        return module

    @property
    def fingerprint(self) -> str | None:
        if self.text is not None:
            return _digest([self.text.encode()])
        members = vars(self.given) if isinstance(self.given, ModuleType) else self.given or {}
        return _digest([_compiled_text(members.values())]) if members else None

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Code, (self.path, self.text, self.given)


@contextmanager
def using(code: "CodeSource | Code") -> Iterator[None]:
    """Inside, settings and stored files may name what `code` defines."""
    with scope(names_in((code if isinstance(code, Code) else Code.load(code)).names)):
        yield


def takes_code(function: Callable[..., Result]) -> Callable[..., Result]:
    """Give a public function the keyword `code`: a Python file, a module, or a mapping from names."""

    @wraps(function)
    def call(*arguments: Any, code: CodeSource = None, **options: Any) -> Result:
        given = {
            f"<{at}>": type(one)
            for at, one in enumerate((*arguments, *options.values()))
            if isinstance(one, Component)
        }
        with using(code), scope(given):
            return function(*arguments, **options)

    return call


def from_users_line(error: Exception) -> TracebackType | None:
    """Its traceback from the first frame in a code file, without ours above that; or else all of it."""
    step = error.__traceback__
    while step and not step.tb_frame.f_globals.get("__name__", "").startswith(MODULE_PREFIX):
        step = step.tb_next
    return step or (None if isinstance(error, SyntaxError) else error.__traceback__)


def classes_in_scope() -> tuple[type[Component], ...]:
    """The user's tasks, genomes and searches."""
    classes = (
        one for one in names_in_scope().values() if isinstance(one, type) and issubclass(one, Component)
    )
    return tuple(
        one for one in classes if hasattr(one, "name") and not inspect.isabstract(one) and not _is_ours(one)
    )


def _is_ours(definition: Any) -> bool:
    return definition.__module__.partition(".")[0] in _OWN_PACKAGES


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def fingerprint(components: Iterable[Component]) -> str | None:
    """A hash of the files that define their classes and of the functions among their settings, or None
    if all are built in."""
    components = list(components)
    settings = (
        one
        for component in components
        for _, value in component
        for one in (value if isinstance(value, tuple) else [value])
    )
    functions = [one for one in (getattr(one, "func", one) for one in settings) if inspect.isfunction(one)]
    classes = [
        cls
        for component in components
        for cls in type(component).__mro__
        if issubclass(cls, Component) and not _is_ours(cls)
    ]
    return (
        _digest([*map(_definition, classes), *[_compiled_text(functions)] * bool(functions)])
        if classes or functions
        else None
    )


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
