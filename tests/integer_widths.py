"""Compares the types that Numba found in a kernel's arguments with its annotations."""

import inspect

from numba.core import types


def misdeclared(function, signature):
    """Names each array of 32-bit integers that is no `Int32`, and the other way round."""
    if each_chunk := getattr(function, "function", None):  # A loop hands it the last arguments.
        function, signature = each_chunk, (None, *signature[-1])
    parameters = inspect.signature(function).parameters.values()
    return [
        fault
        for each, kind in zip(parameters, signature, strict=True)
        for fault in _faults(each.name, each.annotation, kind)
    ]


def _faults(path, annotation, kind):
    kind = getattr(kind, "target", kind)
    if isinstance(kind, types.BaseNamedTuple):
        for name, part in zip(kind.fields, kind, strict=True):
            yield from _faults(f"{path}.{name}", kind.instance_class.__annotations__[name], part)
    elif isinstance(kind, types.BaseTuple):
        for place, part in enumerate(kind):
            yield from _faults(f"{path}[{place}]", annotation, part)
    elif isinstance(kind, types.Array):
        is_narrow = "int32" in str(annotation).lower()
        if is_narrow != (kind.dtype == types.int32):
            yield f"{path} as {kind.dtype}"
