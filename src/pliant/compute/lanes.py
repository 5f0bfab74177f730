"""Emits an element function as LLVM vector code, with one element in each lane."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from pliant.compute import ports
from pliant.compute.algebra import Scalar
from pliant.compute.angles import long_arctan2, short_arctan2
from pliant.compute.tracing import Traced

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}
_COMPARISONS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
_LOGIC = {"bitwise_and": "and_", "bitwise_or": "or_", "invert": "not_", "negative": "fneg"}
_INTRINSICS = {"sqrt": "sqrt", "absolute": "fabs", "floor": "floor"}


@dataclass(frozen=True)
class LaneEmitter:
    builder: Any
    vector: Any  # The LLVM type of one scalar.

    @cached_property
    def subroutines(self) -> dict[Any, Any]:
        return {}

    def operand(self, value: Scalar) -> Any:
        if isinstance(value, Traced):
            return value.value
        return value if isinstance(value, ir.Value) else self.vector(float(value))

    def emit(self, operation: str, *operands: Any) -> Any:
        b, values = self.builder, [self.operand(operand) for operand in operands]
        if operation in _ARITHMETIC:
            # Only fused multiply-add: full fast-math would undo compensated sums.
            return getattr(b, _ARITHMETIC[operation])(*values, flags=["contract"])
        if operation in _COMPARISONS:
            return b.fcmp_ordered(_COMPARISONS[operation], *values)
        if operation in _LOGIC:
            return getattr(b, _LOGIC[operation])(*values)
        if operation in ("maximum", "minimum"):
            return b.select(
                b.fcmp_ordered(">" if operation == "maximum" else "<", *values), *values
            )
        if operation == "positive":
            return values[0]
        if operation == "where":
            return b.select(*values)
        if operation in _INTRINSICS:
            kind = self.vector
            name = f"llvm.{_INTRINSICS[operation]}.v{kind.count}{kind.element.intrinsic_name}"
            signature = ir.FunctionType(kind, [kind])
            return b.call(cgutils.get_or_insert_function(b.module, signature, name), values)
        if operation == "arctan2":
            series = short_arctan2 if self.vector.element == ir.FloatType() else long_arctan2
            return self.operand(series(*(Traced(self, value) for value in values)))
        raise NotImplementedError(f"element maths has no {operation}")

    def shuffle(self, u: Any, v: Any, picks: Sequence[int]) -> Any:
        return self.builder.shuffle_vector(u, v, ir.VectorType(_I32, len(picks))(list(picks)))

    def join(self, parts: list[Any]) -> Any:
        """One vector from a power-of-two number of equal parts."""
        if len(parts) == 1:
            return parts[0]
        half = len(parts) // 2
        low, high = self.join(parts[:half]), self.join(parts[half:])
        return self.shuffle(low, high, range(2 * low.type.count))

    def transpose(self, rows: list[Any]) -> list[Any]:
        """Transposes each 4x4 tile of four vectors: a point a vector becomes an axis a vector."""
        n = self.vector.count
        low = [tile + i for tile in range(0, n, 4) for i in (0, n, 1, n + 1)]
        high = [i + 2 for i in low]
        for _ in range(2):
            rows = [
                self.shuffle(rows[i], rows[i + 2], half) for i in (0, 1) for half in (low, high)
            ]
        return rows


@dataclass(frozen=True)
class _Port:
    """An element has no branches, so a value that is emitted once serves all that follows it."""

    emitter: LaneEmitter
    array: Any  # Numba's view of the array's structure.
    block: Any

    @cached_property
    def data(self) -> Any:
        return self.array.data

    def at(self, offset: Any, kind: Any) -> Any:
        """The address of item `offset`, with the array read as a run of `kind`."""
        b = self.emitter.builder
        offset = _I64(offset) if isinstance(offset, int) else offset
        return b.gep(b.bitcast(self.data, kind.as_pointer()), [offset])

    def load(self, offset: Any, kind: Any) -> Any:
        return self.emitter.builder.load(self.at(offset, kind), align=4)

    def store(self, value: Any, offset: Any) -> None:
        self.emitter.builder.store(value, self.at(offset, value.type), align=4)


class _Rows(_Port):
    def _slots(self, index: Any) -> list[Any]:
        b, width = self.emitter.builder, self.emitter.vector.count
        if index is not None:
            # Read again at each use: an atomic load is never merged with an earlier one, whose
            # result would have to be spilled to the stack in between.
            return [b.zext(b.load_atomic(address, "monotonic", 4), _I64) for address in index]
        first = b.mul(self.block, _I64(width))
        return [b.add(first, _I64(lane)) for lane in range(width)]

    def get(self, index: Any = None) -> list[Scalar]:
        e = self.emitter
        rows = [self.load(slot, ir.VectorType(e.vector.element, 4)) for slot in self._slots(index)]
        if len(rows) == 1:
            axes = [e.shuffle(rows[0], rows[0], [axis]) for axis in range(4)]
        else:
            axes = e.transpose([e.join(rows[i::4]) for i in range(4)])
        return [Traced(e, axis) for axis in axes]

    def _rows(self, values: Iterable[Scalar], index: Any) -> Iterator[tuple[Any, Any]]:
        """Each lane's row, and where it goes."""
        e, slots = self.emitter, self._slots(index)
        axes = [e.operand(value) for value in values]
        if len(slots) == 1:
            yield e.join(axes), slots[0]
            return
        rows = e.transpose(axes)
        for lane, slot in enumerate(slots):
            row, tile = rows[lane % 4], lane // 4 * 4
            yield e.shuffle(row, row, range(tile, tile + 4)), slot

    def set(self, values: Iterable[Scalar], index: Any = None) -> None:
        for row, slot in self._rows(values, index):
            self.store(row, slot)

    def add(self, values: Iterable[Scalar], index: Any) -> None:
        for row, slot in self._rows(values, index):
            self.store(self.emitter.builder.fadd(self.load(slot, row.type), row), slot)


class _Fields(_Port):
    def field(self, field: int) -> Any:
        raise NotImplementedError

    def __getitem__(self, fields: int | slice) -> Any:
        if isinstance(fields, slice):
            return [self.field(field) for field in range(fields.start or 0, fields.stop)]
        return self.field(fields)


class _Columns(_Fields):
    @cached_property
    def _extent(self) -> tuple[Any, Any]:
        """The block's first field, and the fields of two blocks."""
        b = self.emitter.builder
        fields = b.extract_value(self.array.shape, 1)
        return b.mul(self.block, fields), b.add(fields, fields)

    def _offset(self, field: int) -> Any:
        return self.emitter.builder.add(self._extent[0], _I64(field))

    def _prefetch(self, field: int) -> None:
        """Asks for the same field two blocks on. An address past the end does no harm."""
        b = self.emitter.builder
        kind = ir.VectorType(self.data.type.pointee, self.emitter.vector.count)
        address = self.at(b.add(self._offset(field), self._extent[1]), kind)
        signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        prefetch = cgutils.get_or_insert_function(b.module, signature, "llvm.prefetch.p0")
        b.call(prefetch, [b.bitcast(address, cgutils.voidptr_t), _I32(0), _I32(3), _I32(1)])

    def field(self, field: int) -> Any:
        e, b = self.emitter, self.emitter.builder
        if e.vector.count > 1:
            self._prefetch(field)
        if self.data.type.pointee != _I32:
            return Traced(e, self.load(self._offset(field), e.vector))
        first = b.mul(self._offset(field), _I64(e.vector.count))
        return [self.at(b.add(first, _I64(lane)), _I32) for lane in range(e.vector.count)]

    def __setitem__(self, fields: int | slice, values: Any) -> None:
        if isinstance(fields, slice):
            for field, value in enumerate(values, fields.start or 0):
                self[field] = value
        else:
            self.store(self.emitter.operand(values), self._offset(fields))


class _Uniforms(_Fields):
    def field(self, field: int) -> Any:
        e = self.emitter
        value = self.load(field, ir.VectorType(e.vector.element, 1))
        return Traced(e, e.shuffle(value, value, [0] * e.vector.count))


class _Sums(_Port):
    def add(self, values: Iterable[Scalar]) -> None:
        e = self.emitter
        for field, value in enumerate(values):
            self.store(e.builder.fadd(self.load(field, e.vector), e.operand(value)), field)


PORTS: dict[type, type[_Port]] = {
    ports.Rows: _Rows,
    ports.Columns: _Columns,
    ports.Uniforms: _Uniforms,
    ports.Sums: _Sums,
}
