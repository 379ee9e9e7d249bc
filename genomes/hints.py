"""Two hints to the compiler, for the innermost loops of kernels."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _select(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.select(*arguments)


def _forbid_inlining(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.function.attributes.add("noinline")
    builder.function.attributes.add("optsize")  # otherwise LLVM turns selects back into branches
    return context.get_dummy_value()


select: Any = intrinsic(
    lambda typing, test, then, otherwise: (types.int64(types.boolean, types.int64, types.int64), _select)
)
"""`then if test else otherwise` for integers, where a branch would often be mispredicted."""

keep_apart: Any = intrinsic(lambda typing: (types.none(), _forbid_inlining))
"""Call this in a helper to keep it out of its caller, so that its loop has the registers to itself."""
