"""The one error that bad input raises, and help with wording it."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A setting, file or text cannot be used. The message names the cause and the place."""


def shorten(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likely spelling or the choices."""
    choices = list(known)
    close = difflib.get_close_matches(str(name)[:100].lower(), choices, n=1, cutoff=0.7)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    return InputError(f"unknown {what} {shorten(name)}; {hint}")


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
