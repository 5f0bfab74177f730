"""The decorators that all compiled code uses."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from pliant.compute.cache import KernelCache
from pliant.compute.compiler import HelperCompiler, KernelCompiler

F = TypeVar("F", bound=Callable[..., Any])

# Only fused multiply-add is allowed: full fast-math would assume that nothing is infinite.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_UNWRAPPED = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}


def kernel(function: F) -> F:
    """Compiles a function that Python calls. It is cached on disk and runs without the GIL."""
    compiled = numba.njit(pipeline_class=KernelCompiler, nogil=True, **_OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return cast(F, compiled)


def helper(function: F) -> F:
    """Compiles a function that only kernels call. It cannot allocate or return an array.

    That spares it reference counts, whose atomic updates make threads fight over shared arrays.
    """
    return cast(F, numba.njit(pipeline_class=HelperCompiler, **_UNWRAPPED)(function))


def inlined(function: F) -> F:
    """A `helper` for the inside of a loop. A call would copy out every array that it is given."""
    options = _UNWRAPPED | {"forceinline": True}
    return cast(F, numba.njit(pipeline_class=HelperCompiler, **options)(function))


def entry(function: Callable[..., None]) -> Any:
    """A `helper` that is cached on disk, for a kernel to call by its address."""
    compiled = numba.njit(pipeline_class=KernelCompiler, **_UNWRAPPED)(function)
    compiled._cache = KernelCache(function)
    return compiled
