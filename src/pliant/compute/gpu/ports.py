"""Emits an element function as WGSL, with one element in each thread."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from pliant.compute import ports
from pliant.compute.algebra import Scalar
from pliant.compute.angles import short_arctan2
from pliant.compute.elements import Element
from pliant.compute.gpu.values import Kind, Value, View, spelt
from pliant.compute.gpu.writer import Writer
from pliant.compute.tracing import Traced

MEMBER = Value("member", Kind.INT, is_global=True)  # A thread's place in its workgroup.
_SIGNS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "bitwise_and": "&",
    "bitwise_or": "|",
}
_FUNCTIONS = {"sqrt": "sqrt", "absolute": "abs", "floor": "floor"}
_MOST_SUMS = 16


class Workgroup(Protocol):
    writer: Writer
    size: int
    declarations: dict[str, str]


@dataclass(frozen=True)
class _Emitter:
    w: Writer

    def emit(self, operation: str, *operands: Any) -> Any:
        w = self.w
        if operation in _SIGNS:
            return w.binary(_SIGNS[operation], *operands)
        if operation in _FUNCTIONS:
            return w.call(_FUNCTIONS[operation], Kind.REAL, *operands)
        match operation:
            case "maximum" | "minimum":  # WGSL's own leave open what becomes of a NaN.
                return w.select(
                    w.binary(">" if operation == "maximum" else "<", *operands), *operands
                )
            case "where":
                return w.select(*operands)
            case "negative":
                return w.negative(*operands)
            case "invert":
                return w.denial(*operands)
            case "arctan2":
                return short_arctan2(*(Traced(self, each) for each in operands)).value
            case "positive":  # See `rounded`. No compiler can know that this word is zero.
                return w.let(f"bitcast<f32>(bitcast<i32>({operands[0].code}) ^ now.y)", Kind.REAL)
        raise NotImplementedError(f"element maths has no {operation}")


@dataclass(frozen=True)
class _Port:
    emitter: _Emitter
    view: View
    block: Any
    lane: Any
    width: int
    totals: list[Value] = field(default_factory=list)

    def _item(self, outer: Any, size: int, inner: Any) -> View:
        w = self.emitter.w
        return w.item(self.view, w.binary("+", w.binary("*", outer, size), inner))

    def _load(self, item: View) -> Any:
        value = self.emitter.w.load(item)
        return Traced(self.emitter, value) if item.kind is Kind.REAL else value

    def _store(self, item: View, value: Scalar) -> None:
        self.emitter.w.store(item, value.value if isinstance(value, Traced) else float(value))


class _Rows(_Port):
    def _row(self, index: Any) -> list[View]:
        w = self.emitter.w
        if index is None:
            index = w.binary("+", w.binary("*", self.block, self.width), self.lane)
        first = self._item(index, 4, 0)
        return [w.item(first, axis) for axis in range(4)]

    def get(self, index: Any = None) -> list[Scalar]:
        return [self._load(item) for item in self._row(index)]

    def set(self, values: Iterable[Scalar], index: Any = None) -> None:
        for item, value in zip(self._row(index), values, strict=True):
            self._store(item, value)

    def add(self, values: Iterable[Scalar], index: Any) -> None:
        for item, value in zip(self._row(index), values, strict=True):
            if isinstance(value, Traced) or value:
                self._store(item, self._load(item) + value)


class _Uniforms(_Port):
    def _field(self, number: int) -> View:
        return self.emitter.w.item(self.view, number)

    def __getitem__(self, fields: int | slice) -> Any:
        if isinstance(fields, slice):
            return [self[number] for number in range(fields.start or 0, fields.stop)]
        return self._load(self._field(fields))


class _Columns(_Uniforms):
    def _field(self, number: int) -> View:
        w = self.emitter.w
        first = w.binary("*", self.block, self.view.shape[1])
        return self._item(w.binary("+", first, number), self.width, self.lane)

    def __setitem__(self, fields: int | slice, values: Any) -> None:
        if isinstance(fields, slice):
            for number, value in enumerate(values, fields.start or 0):
                self[number] = value
        else:
            self._store(self._field(fields), values)


class _Sums(_Port):
    """Each thread keeps totals of its own, and `sweep` then adds them into the first lane."""

    def add(self, values: Iterable[Scalar]) -> None:
        w = self.emitter.w
        for number, value in enumerate(values):
            if number == len(self.totals):
                self.totals.append(Value(w.name("sum"), Kind.REAL))
            total = self.totals[number]
            w.assign(total, (Traced(self.emitter, total) + value).value)


_PORTS: dict[type, type[_Port]] = {
    ports.Rows: _Rows,
    ports.Columns: _Columns,
    ports.Uniforms: _Uniforms,
    ports.Sums: _Sums,
}


def one_element(w: Writer, element: Element, index: Any, views: Sequence[View]) -> list[_Port]:
    """Runs the element of this number, counted over all blocks."""
    emitter, width = _Emitter(w), element.width
    place = w.binary(">>", index, width.bit_length() - 1), w.binary("&", index, width - 1)
    pairs = zip(element.ports, views, strict=True)
    own = [_PORTS[kind](emitter, view, *place, width) for kind, view in pairs]
    element.function(*own)
    return own


def sweep(group: Workgroup, element: Element, start: Any, stop: Any, views: Sequence[View]) -> None:
    """The threads of a workgroup share the elements, so all of them must make the same call.

    Elements that run in turn, with a width of one, are left to the thread that asks.
    """
    w, is_shared = group.writer, element.width > 1
    first = w.binary("+", w.binary("*", start, element.width), MEMBER if is_shared else 0)
    end, totals, index = w.binary("*", stop, element.width), w.gap(), Value(w.name("e"), Kind.INT)
    bounds = f"{spelt(first, Kind.INT)}; {index.code} < {spelt(end, Kind.INT)}"
    w.lines.append(f"for (var {index.code} = {bounds}; {index.code} += {group.size**is_shared}) {{")
    own = one_element(w, element, index, views)
    w.lines.append("}")
    for port in (port for port in own if port.totals):
        totals += [f"var {total.code} = 0.0f;" for total in port.totals]
        _gather(group, port)


def _gather(group: Workgroup, port: _Port) -> None:
    """In a fixed order, so that the sums are the same in every run."""
    w, size = group.writer, group.size
    group.declarations["sums"] = f"var<workgroup> sums: array<f32, {size * _MOST_SUMS}>;"
    count = len(port.totals)
    w.lines += [f"sums[member * {count} + {k}] = {t.code};" for k, t in enumerate(port.totals)]
    w.barrier()
    w.lines.append(f"if member < {count} {{")
    w.assign(total := w.variable(Kind.REAL), w.load(item := port._item(MEMBER, port.width, 0)))
    w.lines.append(
        f"for (var k = 0; k < {size}; k++) {{ {total.code} += sums[k * {count} + member]; }}"
    )
    w.store(item, total)
    w.lines.append("}")
    w.barrier()
