"""Numba's report of several screens, cut to the cause and the user's line."""

import dis
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numba.core.errors import NumbaError

from genomes.errors import InputError, unknown


@contextmanager
def explained(functions: Sequence[Any], slots: Sequence[str], name: object = "") -> Iterator[None]:
    """Turn a failure to compile any of the user's `functions` into a short error at their line."""
    try:
        yield
    except KeyError as error:  # how Numba reports a field that a record lacks
        uses = (
            (function, step.positions.lineno)
            for function in functions
            for step in dis.get_instructions(function)
            if step.argval == error.args[0] and step.positions
        )
        raise _uncompilable(
            *next(uses, (functions[0], None)), unknown("slot", error.args[0], slots)
        ) from None
    except NumbaError as error:
        if not functions:
            raise InputError(f"{name} cannot be compiled; write it as a plain function of numbers") from None
        raise _explain(functions, slots, str(error)) from None


def _explain(functions: Sequence[Any], slots: Sequence[str], report: str) -> InputError:
    lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", report).splitlines()]
    failures = [at for at, line in enumerate(lines) if "Failed in nopython" in line]
    cause = re.sub(
        r" with fields \(.*|Record\(.*", "", lines[min(failures[-1] + 1, len(lines) - 1) if failures else 0]
    )
    if "exception_match" in cause:
        cause = "compiled code cannot catch one kind of exception; test first, as in `a // b if b else 1`"
    elif cause.endswith("signature:"):
        cause += " " + next((line.strip("> ") for line in lines if line.startswith(">>>")), "")
    if lacking := re.match(
        r"Unknown attribute '(\w+)' of type (turtle|world)#"
        r"|Cannot resolve setattr: \((?:turtle|world)#\d+\)\.(\w+)",
        cause,
    ):
        name = lacking[1] or lacking[3]
        cause = (
            f"{name} cannot be set to that"
            if name in slots and lacking[3]
            else str(unknown("attribute", name, slots))
        )
    for place in filter(None, (re.fullmatch(r'File "(.*)", line (\d+):', line) for line in lines)):
        for function in functions:
            code = function.__code__
            if code.co_filename.endswith(place[1].lstrip("./")) and int(place[2]) in (
                n for *_, n in code.co_lines()
            ):
                return _uncompilable(function, place[2], cause[:200])
    return _uncompilable(functions[0], None, cause[:200])


def _uncompilable(function: Any, line: object, cause: object) -> InputError:
    place = f"{function.__code__.co_filename}, line {line or function.__code__.co_firstlineno}"
    return InputError(f"{place}: {function.__name__} cannot be compiled: {cause}")
