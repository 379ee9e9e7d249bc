"""Turtles and their world as compiled code sees them: the address of a row, and of the arrays around it."""

import inspect
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numba import literal_unroll
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    overload_method,
    register_model,
)
from numpy.typing import NDArray

from genomes.brains import Brain, ponder
from genomes.jit import brief_kernel
from worlds.space.records import Table, copy_row
from worlds.space.tracking import NOWHERE, Tracker, find_near, track
from worlds.turtles import verbs
from worlds.turtles.model import TURTLE

_TYPES = {bool: types.boolean, int: types.int64, float: types.float64, complex: types.complex128}
_WITHOUT_ALLOCATION = {"forceinline": True, "_nrt": False}


class Arrays(NamedTuple):
    world: NDArray[np.float64]
    table: Table  # row 0 is nobody
    blank: NDArray[np.float64]
    order: NDArray[np.int64]
    tracker: Tracker
    brain: Brain


def columns_of(defaults: Mapping[str, Any]) -> dict[str, int]:
    """Each takes 8 bytes, and a complex number 16. The last entry, "", is the width."""
    ends = np.cumsum([0, *(1 + isinstance(value, complex) for value in defaults.values())]).tolist()
    return dict(zip((*defaults, ""), ends, strict=True))


class Handle(types.Type):
    """The type of a model's turtles, or of its world."""

    def __init__(self, kinds: tuple[Any, Any], arrays: Any, is_turtle: bool) -> None:
        self.kinds, self.arrays, self.is_turtle = kinds, arrays, is_turtle
        self.defaults = kinds[is_turtle].defaults
        super().__init__(f"{'turtle' if is_turtle else 'world'}#{id(kinds[0])}")

    def other(self, is_turtle: bool) -> "Handle":
        return Handle(self.kinds, self.arrays, is_turtle)

    def type_of(self, name: str) -> Any:
        if name in self.defaults:
            return self.other(True) if self.defaults[name] is TURTLE else _TYPES[type(self.defaults[name])]
        shared = {"_arrays": self.arrays}
        if self.is_turtle:
            return (
                shared
                | {
                    "world": self.other(False),
                    "position": types.complex128,
                    "x": types.float64,
                    "y": types.float64,
                }
            ).get(name)
        return (
            shared
            | {
                "space": self.arrays[4][0],
                "turtles": types.List(self.other(True)),
                "nobody": self.other(True),
            }
        ).get(name)


@register_model(Handle)
class _HandleModel(models.StructModel):
    def __init__(self, manager: Any, kind: Handle) -> None:
        super().__init__(manager, kind, [("arrays", types.voidptr), ("cells", types.voidptr)])


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Handle

    def generic_resolve(self, kind: Handle, name: str) -> Any:
        return kind.type_of(name)


def _arrays(context: Any, builder: Any, kind: Handle, address: Any) -> Any:
    return builder.load(builder.bitcast(address, context.get_value_type(kind.arrays).as_pointer()))


def _handle(context: Any, builder: Any, kind: Handle, address: Any, row: Any = None) -> Any:
    """The turtle in a row, or with no row the world."""
    member = int(row is not None)
    array = context.make_array(kind.arrays[member])(
        context, builder, builder.extract_value(_arrays(context, builder, kind, address), member)
    )
    width = columns_of(kind.kinds[1].defaults)[""]
    cells = array.data if row is None else builder.gep(array.data, [builder.mul(row, cgutils.intp_t(width))])
    handle = cgutils.create_struct_proxy(kind.other(bool(member)))(context, builder)
    handle.arrays, handle.cells = address, builder.bitcast(cells, cgutils.voidptr_t)
    return handle._getvalue()


def _cell(context: Any, builder: Any, kind: Handle, handle: Any, name: str) -> tuple[Any, Any]:
    """The address of a slot, and the type that it is kept as."""
    kept = kind.type_of(name) if isinstance(kind.defaults[name], float | complex) else types.int64
    address = builder.gep(
        builder.extract_value(handle, 1), [cgutils.intp_t(8 * columns_of(kind.defaults)[name])]
    )
    return builder.bitcast(address, context.get_value_type(kept).as_pointer()), kept


def _call(
    context: Any, builder: Any, function: Any, result: Any, kinds: tuple[Any, ...], values: tuple[Any, ...]
) -> Any:
    return context.compile_internal(builder, function, result(*kinds), values)


_DERIVED = {
    "position": lambda turtle: turtle._position,
    "x": lambda turtle: turtle._position.real,
    "y": lambda turtle: turtle._position.imag,
    "turtles": verbs.living,
}
_SETTERS = {
    "position": lambda turtle, at: turtle.move_to(at),
    "x": lambda turtle, x: turtle.move_to(complex(x, turtle.y)),
    "y": lambda turtle, y: turtle.move_to(complex(turtle.x, y)),
}


@lower_getattr_generic(Handle)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, kind: Handle, handle: Any, name: str) -> Any:
    address = builder.extract_value(handle, 0)
    if name == "position":
        name = "_position"
    if name in kind.defaults:
        cell, kept = _cell(context, builder, kind, handle, name)
        if kind.defaults[name] is TURTLE:
            return _handle(context, builder, kind, address, builder.load(cell))
        return context.cast(builder, builder.load(cell), kept, kind.type_of(name))
    if name in ("world", "nobody"):
        return _handle(context, builder, kind, address, cgutils.intp_t(0) if name == "nobody" else None)
    if name in ("_arrays", "space"):
        arrays = _arrays(context, builder, kind, address)
        return builder.extract_value(arrays, [4, 0]) if name == "space" else arrays
    return _call(context, builder, _DERIVED[name], kind.type_of(name), (kind,), (handle,))


@lower_setattr_generic(Handle)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (kind, given), (handle, value) = signature.args, arguments
    if name not in kind.defaults:
        _call(context, builder, _SETTERS[name], types.void, (kind, given), (handle, value))
        return
    cell, kept = _cell(context, builder, kind, handle, name)
    if kind.defaults[name] is TURTLE:
        value, given = builder.load(_cell(context, builder, given, value, "row")[0]), types.int64
    builder.store(context.cast(builder, value, given, kept), cell)


def world_opener(kinds: tuple[Any, Any]) -> Any:
    """A function for compiled code: the world of some `Arrays`. It lasts as long as the calling function."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)
        return _handle(context, builder, signature.return_type, address)

    return intrinsic(lambda typing, arrays: (Handle(kinds, arrays, False)(arrays), generate))


def _generate_turtle(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _handle(context, builder, signature.args[0], builder.extract_value(arguments[0], 0), arguments[1])


_turtle_at = intrinsic(lambda typing, world, row: (world.other(True)(world, types.int64), _generate_turtle))


def _at(world: Any, row: int) -> Any:
    return _turtle_at(world, row)


def _put(turtle: Any, at: complex) -> None:
    if at - at != 0:
        raise ValueError("a position should be finite")
    turtle._position = at
    if turtle.alive:
        track(turtle._arrays.tracker, turtle.row, at)


def _count_nearby(turtle: Any, radius: float) -> int:
    return find_near(turtle._arrays.tracker, turtle.position, float(radius))


def _found(turtle: Any, index: int) -> Any:
    return turtle._arrays.tracker.near[index]


def _nearby(turtle: Any, radius: float) -> list[int]:
    return [turtle._found(index) for index in range(turtle._count_nearby(radius))]


def _born(turtle: Any, row: int, who: int) -> Any:
    copy_row(turtle._arrays.table[turtle.row], turtle._arrays.table[row])
    child = turtle.world._at(row)
    child.row, child.who = row, who
    return child


def _bury(turtle: Any) -> None:
    row = turtle.row
    track(turtle._arrays.tracker, row, NOWHERE)
    copy_row(turtle._arrays.blank, turtle._arrays.table[row])
    turtle.row = row


@brief_kernel
def _interpret(brain: Brain) -> complex:
    ponder(brain, 0, 0, 1)
    return brain.minds.outputs[0]  # type: ignore[no-any-return]


def _obey(world: Any, readings: tuple[complex, ...]) -> complex:
    brain, sensor = world._arrays.brain, 0
    if len(readings) != len(brain.readings):
        raise ValueError("decide needs an evolved tree, and a reading for each of its sensors")
    for reading in literal_unroll(readings):
        brain.readings[sensor, 0] = reading
        sensor += 1  # noqa: SIM113 (an unrolled loop cannot be enumerated)
    return _interpret(brain)


def _offer(function: Any, is_turtle: bool, options: Mapping[str, Any]) -> None:
    def pick(*kinds: Any) -> Any:
        return function if kinds[0].is_turtle == is_turtle else None

    pick.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    overload_method(Handle, function.__name__, strict=False, jit_options=dict(options))(pick)


for _function in (*verbs.TURTLE_VERBS, _put, _count_nearby, _found, _nearby, _born, _bury):
    _offer(
        _function,
        True,
        {"forceinline": True} if _function in (verbs.neighbours, _nearby) else _WITHOUT_ALLOCATION,
    )
for _function in (*verbs.WORLD_VERBS, _at, _obey):
    _offer(_function, False, _WITHOUT_ALLOCATION)


@overload(verbs.place_of, jit_options=_WITHOUT_ALLOCATION)
def _place_of(target):  # type: ignore[no-untyped-def]
    return (
        (lambda target: target.position) if isinstance(target, Handle) else (lambda target: complex(target))
    )


@overload(operator.eq)
def _equal(a, b):  # type: ignore[no-untyped-def]
    return (lambda a, b: a.row == b.row) if isinstance(a, Handle) and a == b else None


@overload(operator.ne)
def _unequal(a, b):  # type: ignore[no-untyped-def]
    return (lambda a, b: a.row != b.row) if isinstance(a, Handle) and a == b else None
