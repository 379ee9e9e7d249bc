"""How kernels are compiled and cached."""

import functools
import hashlib
import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic, overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, which would cost more than a move.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def helper(function: Function) -> Function:
    """Let kernels call `function`. From Python it stays the plain function."""
    return cast(Function, register_jitable(forceinline=False, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper that is merged into its caller."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def method(name: str) -> Callable[..., Any]:
    """An inlined function that calls the method `name` of its first argument, a named tuple."""

    def call(owner: Any, *arguments: Any) -> Any:
        return getattr(owner, name)(*arguments)

    @overload(call, strict=False, jit_options={"forceinline": True, **_OPTIONS})  # type: ignore[untyped-decorator]
    def _pick(*types: Any) -> Any:
        return getattr(types[0].instance_class, name)

    return call


def by_dtype(on_integers: Function, on_others: Function) -> Function:
    """An inlined function that is one of these two, by the elements of its first argument, an array."""

    def call(*arguments: Any) -> Any:
        raise TypeError("only kernels can call this")

    @overload(call, strict=False, jit_options={"forceinline": True, **_OPTIONS})  # type: ignore[untyped-decorator]
    def _pick(*types: Any) -> Any:
        return on_integers if isinstance(types[0].dtype, numba.types.Integer) else on_others

    return cast(Function, call)


def _type_select(context: Any, test: Any, then: Any, otherwise: Any) -> Any:
    signature = numba.int64(numba.boolean, numba.int64, numba.int64)
    return signature, lambda context, builder, signature, arguments: builder.select(*arguments)


select: Callable[[bool, int, int], int] = intrinsic(_type_select)
"""`then if test else otherwise` for integers in a kernel, where a branch would often be mispredicted."""


def _generate_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [arguments[1]])
    flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # for reading, into the nearest cache, as data
    kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *flags])
    return context.get_dummy_value()


prefetch: Callable[[Any, int], None] = intrinsic(
    lambda context, array, offset: (numba.void(array, numba.int64), _generate_prefetch)
)
"""For kernels: start fetching the memory `offset` bytes into an array. It is harmless past the end."""


def address_in(function: Any) -> int:
    """Where the machine code begins of a function that is compiled for one signature."""
    (result,) = function.overloads.values()
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    types, convention = list(signature.args[1]), context.call_conv
    function = builder.inttoptr(arguments[0], convention.get_function_type(numba.void, types).as_pointer())
    return convention.call_function(
        builder, function, numba.void, types, cgutils.unpack_tuple(builder, arguments[1])
    )[0]


def _generate_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    status = _call(context, builder, signature, arguments)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return context.get_dummy_value()


call_address: Callable[[Any, tuple[Any, ...]], None] = intrinsic(
    lambda typing, address, arguments: (numba.void(numba.int64, arguments), _generate_call)
)
"""For kernels: call such a function, with exactly its types. An exception in it passes on."""

try_address: Callable[[Any, tuple[Any, ...]], bool] = intrinsic(
    lambda typing, address, arguments: (
        numba.boolean(numba.int64, arguments),
        lambda *call: _call(*call).is_ok,
    )
)
"""The same, but it returns whether the function ended without an exception."""


def kernel(function: Function) -> Function:
    """Compile `function` for Python to call: on first use, cached on disk, and free of the GIL."""
    return _compile(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """A kernel that keeps the GIL: getting it back from another thread would take longer than it runs."""
    return _compile(function, nogil=False)


def for_types_of(function: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel that must be given exactly these types. Not checking them halves the cost of a call."""
    entry: Callable[..., Any] = function.compile(tuple(map(numba.typeof, arguments)))
    return entry


def cache_as(name: str, dispatcher: Any) -> None:
    """Cache a closure. Within our own sources, `name` must fix all that it closes over."""
    dispatcher._cache = _KernelCache(dispatcher.py_func, name)


def _compile(function: Function, nogil: bool) -> Function:
    dispatcher = numba.njit(nogil=nogil, **_OPTIONS)(function)
    cache_as(function.__name__, dispatcher)
    return cast(Function, dispatcher)


@functools.cache
def _digest(*packages: Path) -> bytes:
    sources = sorted(
        {source for package in (Path(__file__).parent, *packages) for source in package.rglob("*.py")}
    )
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).digest()


def _package_of(definition: Any) -> Path:
    return Path(inspect.getfile(definition)).parents[max(definition.__module__.count(".") - 1, 0)]


def _classes_in(types: Any) -> Iterator[type]:
    """The named tuples among a kernel's arguments, whose methods it may have inlined."""
    for member in types:
        if isinstance(member, numba.types.BaseNamedTuple):
            yield member.instance_class
            yield from _classes_in(member.types)


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("evoworlds").warning(
        "Compiling kernels for this machine, which takes some seconds. Later runs reuse them."
    )


class _KernelCache(NullCache):
    """Numba's cache, made stale by an edit to any source, and skipped where it cannot be written."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function, self._name = function, name

    def _open(self, signature: Any) -> Any:
        source = Path(inspect.getfile(self._function))
        packages = sorted({_package_of(owner) for owner in (self._function, *_classes_in(signature))})
        cache = FunctionCache(self._function)
        # A file for each signature: two processes that share an index can swap its entries.
        variant = hashlib.sha256(str(signature).encode()).hexdigest()[:8]
        name = f"{source.stem}.{self._name}-{variant}"
        cache._cache_file = IndexDataCacheFile(cache.cache_path, name, _digest(*packages))
        cache._index_key = lambda signature, codegen: (signature, codegen.magic_tuple())
        return cache

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba raises RuntimeError where no folder is writable.
        with suppress(RuntimeError, OSError):
            # Numba's public method would first import its whole compiler, which takes a quarter of a second.
            rtsys.initialize(target_context)
            if (compiled := self._open(sig)._load_overload(sig, target_context)) is not None:
                return compiled
        _announce_compiling()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(RuntimeError, OSError):
            self._open(sig).save_overload(sig, cres)
