"""The user's own functions and classes, which settings and stored files may name.

A name means something only inside a call that was given the code. No file ever makes us load any.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from types import MappingProxyType
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

from genomes.errors import InputError, shorten

_NAMES: ContextVar[Mapping[str, Any]] = ContextVar("names", default=MappingProxyType({}))
ADVICE = "if it is your own, give its file with --code"


def names_in_scope() -> Mapping[str, Any]:
    return _NAMES.get()


@contextmanager
def scope(names: Mapping[str, Any]) -> Iterator[None]:
    token = _NAMES.set({**_NAMES.get(), **names})
    try:
        yield
    finally:
        _NAMES.reset(token)


def name_of(function: Any) -> str:
    """With the arguments of a partial, as far as they can be written down."""
    if not isinstance(function, partial):
        return (
            function
            if isinstance(function, str)
            else str(getattr(function, "__name__", type(function).__name__))
        )
    plain = (
        f"{key}={value}" for key, value in function.keywords.items() if isinstance(value, int | float | str)
    )
    return f"{name_of(function.func)}({', '.join(plain)})"


def resolved(function: Any) -> Callable[..., Any]:
    found = names_in_scope().get(function) if isinstance(function, str) else function
    if not callable(found):
        raise InputError(f"unknown function {shorten(function)}; {ADVICE}")
    return found  # type: ignore[no-any-return]


Function = Annotated[Any, BeforeValidator(resolved), PlainSerializer(name_of)]
"""A setting that is one of the user's functions. Files hold its name."""
