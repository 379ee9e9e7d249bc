"""The mark that has a user's function run compiled. It needs no Numba until something is compiled."""

from collections.abc import Callable, Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
_MARK = "_evoworlds_compiled"


class Versions(dict[Any, Any]):
    """What has been compiled of one function. A copy that is sent to another process starts with nothing."""

    is_registered = False

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Versions, ()


def compiled(function: Function) -> Function:
    """Have a function, a helper of one, or a world's class run compiled.

    From Python it is still the plain function.
    """
    setattr(function, _MARK, Versions())
    return function


def is_compiled(function: object) -> bool:
    return isinstance(getattr(function, _MARK, None), Versions)


def versions_of(function: object) -> Versions:
    versions: Versions = getattr(function, _MARK)
    return versions


def register(functions: Iterable[Any]) -> list[Any]:
    """Let compiled code call these, and the marked functions that they name. Returns all of those."""
    from numba.extending import register_jitable

    found = list(dict.fromkeys(functions))
    for function in found:
        if not versions_of(function).is_registered:
            register_jitable(boundscheck=True, error_model="python", forceinline=True)(function)
            versions_of(function).is_registered = True
        names = names_used_by(function.__code__)
        values = [
            *map(function.__globals__.get, names),
            *(cell.cell_contents for cell in function.__closure__ or ()),
        ]
        values += [
            vars(one).get(name) for one in values if isinstance(one, ModuleType | type) for name in names
        ]
        helpers = dict.fromkeys(one for one in values if isinstance(one, FunctionType) and is_compiled(one))
        found += [one for one in helpers if one not in found]
    return found


def names_used_by(code: CodeType) -> list[str]:
    inner = (name for value in code.co_consts if isinstance(value, CodeType) for name in names_used_by(value))
    return [*code.co_names, *inner]
