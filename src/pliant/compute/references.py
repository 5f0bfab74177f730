"""Named tuples that compiled code hands around by address.

Numba passes a tuple by value, at about eight words for each array in it. With dozens of arrays,
every call is slow both to compile and to make.
"""

import zlib
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
)

ADDRESS = cgutils.voidptr_t


class Reference(types.Type):
    """Its fields read as the tuple's do. One that is itself a named tuple is again a reference."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target}")

    @property
    def key(self) -> Any:
        return self.target

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        """The whole type would make names thousands of letters long."""
        return f"ref{zlib.crc32(self.name.encode()):x}", ()

    def field(self, name: str) -> Any:
        kind = self.target[self.target.fields.index(name)]
        return Reference(kind) if isinstance(kind, types.BaseNamedTuple) else kind


@register_model(Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, ADDRESS)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return kind.field(name) if name in kind.target.fields else None


@infer
class _Items(AbstractTemplate):
    """A field by its place, if that is known beforehand."""

    key = "static_getitem"

    def generic(self, arguments: Any, _keywords: Any) -> Any:
        kind, place = arguments
        if isinstance(kind, Reference) and isinstance(place, int):
            return kind.field(kind.target.fields[place])(*arguments)
        return None


@lower_builtin("static_getitem", Reference, types.IntegerLiteral)
def _read_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, (address, place) = signature.args[0], arguments
    return _read(context, builder, kind, address, kind.target.fields[place])


@lower_getattr_generic(Reference)
def _read(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    whole = builder.bitcast(address, context.get_value_type(kind.target).as_pointer())
    field = cgutils.gep_inbounds(builder, whole, 0, kind.target.fields.index(name))
    if isinstance(kind.field(name), Reference):
        return builder.bitcast(field, ADDRESS)
    return _constant(builder, field)


def _constant(builder: Any, address: Any) -> Any:
    """Loads word by word, promising that none changes, so that loads can leave their loops."""
    kind = address.type.pointee
    if not isinstance(kind, ir.Aggregate):
        value = builder.load(address)
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value
    value = kind(ir.Undefined)
    for index in range(len(kind.elements)):
        part = _constant(builder, cgutils.gep_inbounds(builder, address, 0, index))
        value = builder.insert_value(value, part, index)
    return value


@intrinsic
def address_of(_typing: Any, value: Any) -> Any:
    """Of a copy that lasts until the caller returns. Only another function may read through it."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(cgutils.alloca_once_value(builder, args[0]), ADDRESS)

    return numba.types.voidptr(value), generate
