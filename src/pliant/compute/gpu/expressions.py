"""Translates Python's expressions."""

from __future__ import annotations

import ast
import builtins
import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Protocol

import numpy as np

from pliant.compute.gpu.values import Kind, Span, Value, View, kind_of, mapped, plain, spelt
from pliant.compute.gpu.writer import Lines, Writer, flattened

_SIGNS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
_FEW_LINES = 12  # So few cost less than a branch around them.


class Caller(Protocol):
    writer: Writer

    def call(self, function: Any, arguments: Sequence[Any]) -> Any: ...


def _folding(sign: str) -> Callable[..., Any]:
    return lambda w, *values: reduce(lambda a, b: w.binary(sign, a, b), values)


def _absolute(w: Writer, value: Any) -> Any:
    return w.call("abs", value.kind, value) if isinstance(value, Value) else abs(value)


def _span(_w: Writer, *bounds: Any) -> Span:
    return Span(*((0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]))


# Each is given the writer, and then its arguments.
BUILT_IN: dict[Any, Callable[..., Any]] = {
    min: _folding("min"),
    max: _folding("max"),
    np.minimum: _folding("min"),
    np.maximum: _folding("max"),
    abs: _absolute,
    range: _span,
    len: lambda _w, items: items.shape[0] if isinstance(items, View) else len(items),
    bool: lambda w, value: w.cast(value, Kind.BOOL),
    int: lambda w, value: w.cast(value, Kind.INT),
    float: lambda w, value: w.cast(value, Kind.REAL),
    math.sqrt: lambda w, value: w.call("sqrt", Kind.REAL, value),
    math.acos: lambda w, value: w.call("acos", Kind.REAL, value),
}


def _is_cheap(lines: Lines) -> bool:
    text = list(flattened(lines))
    return len(text) <= _FEW_LINES and all(line.startswith("let t_") for line in text)


class Expressions:
    def __init__(self, caller: Caller, function: Any, names: dict[str, Any]) -> None:
        self._caller, self.w, self.names = caller, caller.writer, names
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        self._outer = {name: cell.cell_contents for name, cell in cells}
        self._globals = function.__globals__

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return self._named(name)
            case ast.Attribute(owner, name):
                return plain(getattr(self.value(owner), name))
            case ast.Tuple(items):
                return self._values(items)
            case ast.Slice(lower, upper, None):
                return slice(lower and self.value(lower), upper and self.value(upper))
            case ast.Subscript(owner, index):
                return self.indexed(self.value(owner), self.value(index))
            case ast.UnaryOp(ast.USub(), operand):
                return self.w.negative(self.value(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return self.w.denial(self.value(operand))
            case ast.BinOp(left, operation, right):
                return self.combined(operation, self.value(left), self.value(right))
            case ast.Compare(left, tests, rights):
                values = [self.value(each) for each in (left, *rights)]
                return _folding("&")(self.w, *map(self.combined, tests, values, values[1:]))
            case ast.BoolOp(operation, terms):
                return self._logic(isinstance(operation, ast.And), terms)
            case ast.IfExp(test, yes, no):
                return self._either(
                    self.value(test), lambda: self.value(yes), lambda: self.value(no)
                )
            case ast.Call(function, arguments, []):
                return self._caller.call(self.value(function), self._values(arguments))
        raise NotImplementedError(f"a shader cannot hold `{ast.unparse(node)}`")

    def _named(self, name: str) -> Any:
        for scope in (self.names, self._outer, self._globals, vars(builtins)):
            if name in scope:
                return plain(scope[name])
        raise NameError(f"{name} is not set, or holds different things on different paths")

    def _values(self, nodes: Sequence[ast.expr]) -> tuple[Any, ...]:
        values: list[Any] = []
        for node in nodes:
            values += (
                self.value(node.value) if isinstance(node, ast.Starred) else [self.value(node)]
            )
        return tuple(values)

    def combined(self, operation: ast.AST, left: Any, right: Any) -> Any:
        if isinstance(operation, ast.In):
            return _folding("|")(self.w, *(self.w.binary("==", left, each) for each in right))
        return self.w.binary(_SIGNS[type(operation)], left, right)

    def indexed(self, owner: Any, index: Any) -> Any:
        if isinstance(owner, View):
            part = self.w.part(owner, index if isinstance(index, tuple) else (index,))
            return part if part.shape else self.w.load(part)
        if not isinstance(index, Value):
            return owner[index]
        chosen = owner[0]
        for place, item in enumerate(owner[1:], 1):
            chosen = self.w.select(self.w.binary("==", index, place), item, chosen)
        return chosen

    def _logic(self, both: bool, terms: Sequence[ast.expr]) -> Any:
        first = self.w.cast(self.value(terms[0]), Kind.BOOL)
        if len(terms) == 1:
            return first
        ways = (lambda: self._logic(both, terms[1:])), (lambda: not both)
        return self._either(first, *(ways if both else ways[::-1]))

    def _either(self, test: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
        if not isinstance(test, Value):
            return yes() if test else no()
        w, first, second = self.w, list[Any](), list[Any]()
        with w.into(first):
            one = yes()
        with w.into(second):
            other = no()
        if _is_cheap([first, second]):
            w.lines += [first, second]
            return w.select(test, one, other)
        result = mapped(lambda a, b: w.variable(max(kind_of(a), kind_of(b))), one, other)
        for lines, value in ((first, one), (second, other)):
            with w.into(lines):
                mapped(w.assign, result, value)
        w.lines += [f"if {spelt(test, Kind.BOOL)} {{", first, "} else {", second, "}"]
        return result
