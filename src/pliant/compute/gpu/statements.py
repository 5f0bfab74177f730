"""Translates the body of one Python function.

Every name stands for an unchanging value. Where paths meet, after a branch or at the head of a
loop, the names that differ are given variables, of a kind that is wide enough for all paths.
"""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pliant.compute.gpu.expressions import Caller, Expressions
from pliant.compute.gpu.values import (
    Kind,
    MismatchError,
    Span,
    Value,
    View,
    kind_of,
    mapped,
    spelt,
)
from pliant.compute.gpu.writer import Lines

# A loop is written out, and so indexes tuples for nothing, if it is this short and this small.
# Drivers inline every call, and some take minutes over a shader with thousands of accesses.
_UNROLLED, _UNROLLED_ACCESSES = 4, 8


class Exit(NamedTuple):
    """Where a path leaves, and with what."""

    gap: Lines
    holds: Any


def widest(*things: Any) -> Any:
    """Of the same build, with a blank value of the kind that each number needs."""
    return mapped(lambda *numbers: Value("", max(map(kind_of, numbers))), *things)


def _names(nodes: Iterable[ast.AST], use: type) -> list[ast.Name]:
    inside = [each for node in nodes for each in ast.walk(node)]
    found = [each for each in inside if isinstance(each, ast.Name) and isinstance(each.ctx, use)]
    changed = [each.target for each in inside if isinstance(each, ast.AugAssign)]
    return found + [each for each in changed if isinstance(each, ast.Name)]


def _jumps(nodes: Iterable[ast.AST]) -> bool:
    return any(
        isinstance(node, ast.Break | ast.Continue)
        or (isinstance(node, ast.If) and _jumps(node.body + node.orelse))
        for node in nodes
    )


class Body(Expressions):
    def __init__(
        self, caller: Caller, function: Any, tree: ast.FunctionDef, names: dict[str, Any]
    ) -> None:
        super().__init__(caller, function, names)
        self._where = function.__code__
        self._last_read = {name.id: 0 for name in _names(tree.body, ast.Load)}
        for name in _names(tree.body, ast.Load):
            self._last_read[name.id] = max(self._last_read[name.id], name.lineno)
        self._loops: list[tuple[int, list[Exit]]] = []  # The first line of each, and its exits.
        self.returns: list[Exit] = []

    def run(self, statements: Sequence[ast.stmt]) -> bool:
        """Says whether any path reaches their end."""
        for statement in statements:
            try:
                if not self._statement(statement):
                    return False
            except Exception as error:
                line = self._where.co_firstlineno + statement.lineno - 1
                error.add_note(f"while translating {self._where.co_filename}:{line}")
                raise
        return True

    def _statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Expr(value):
                self.value(value)
            case ast.Assign(targets, value):
                result = self.value(value)
                for target in targets:
                    self._bind(target, result)
            case ast.AnnAssign(target, _, value) if value:
                self._bind(target, self.value(value))
            case ast.AugAssign(target, operation, value):
                self._bind(target, self.combined(operation, self.value(target), self.value(value)))
            case ast.If():
                return self._branch(node)
            case ast.For(orelse=[]):
                return self._each(node)
            case ast.While(orelse=[]):
                self._loop(node, None, None)
            case ast.Break() | ast.Continue():
                self._loops[-1][1].append(Exit(self.w.gap(), dict(self.names)))
                self.w.lines.append(f"{ast.unparse(node)};")
                return False
            case ast.Return(value):
                result = value and self.value(value)
                self.returns.append(Exit(self.w.gap(), result))
                return False
            case _:
                raise NotImplementedError(f"a shader cannot hold `{ast.unparse(node)}`")
        return True

    def _bind(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = value
            case ast.Tuple(parts):
                for part, item in [(p, self.indexed(value, k)) for k, p in enumerate(parts)]:
                    self._bind(part, item)
            case ast.Subscript(owner, place):
                index = self.value(place)
                item = self.w.part(self.value(owner), index if type(index) is tuple else (index,))
                if item.shape:
                    raise NotImplementedError("a shader stores one number at a time")
                self.w.store(item, value)
            case _:
                raise NotImplementedError(f"a shader cannot set `{ast.unparse(target)}`")

    def _is_read(self, name: str, line: int) -> bool:
        """After this line, or again in a loop around it."""
        return self._last_read.get(name, 0) >= min([line, *(first for first, _ in self._loops)])

    def _branch(self, node: ast.If) -> bool:
        test, w, before = self.value(node.test), self.w, self.names
        if not isinstance(test, Value):
            return self.run(node.body if test else node.orelse)
        blocks, exits, barriers = (list[Any](), list[Any]()), [], w.barriers
        for lines, statements in zip(blocks, (node.body, node.orelse), strict=True):
            self.names = dict(before)
            with w.into(lines):
                exits += [Exit(lines, self.names)] if self.run(statements) else []
        if w.barriers > barriers:
            (test,) = w.agreed(w.cast(test, Kind.BOOL))
        condition = spelt(test, Kind.BOOL)
        if len(exits) == 1:  # The path that goes on stays outside the braces, with its names.
            leaves, self.names = exits[0].gap is blocks[0], exits[0].holds
            w.lines += [f"if {'!' * leaves}{condition} {{", blocks[leaves], "}", exits[0].gap]
            return True
        self.names = self._merged(before, exits, (node.end_lineno or 0) + 1)
        w.lines += [f"if {condition} {{", blocks[0], "} else {", blocks[1], "}"]
        return bool(exits)

    def _merged(self, before: dict[str, Any], exits: list[Exit], line: int) -> dict[str, Any]:
        names = {}
        for name in dict.fromkeys(name for each in exits for name in each.holds):
            values = [each.holds[name] for each in exits if name in each.holds]
            if name in before and all(value is before[name] for value in values):
                names[name] = before[name]
            elif self._is_read(name, line):
                with contextlib.suppress(MismatchError):
                    names[name] = self._declared(widest(*values))
                    self._hand_over(exits, {name: names[name]})
        return names

    def _declared(self, blank: Any) -> Any:
        return mapped(lambda number: self.w.variable(number.kind), blank)

    def _hand_over(self, exits: Iterable[Exit], variables: dict[str, Any]) -> None:
        for gap, names in exits:
            with self.w.into(gap):
                for name in (name for name in variables if name in names):
                    mapped(self.w.assign, variables[name], names[name])

    def _each(self, node: ast.For) -> bool:
        items = self.value(node.iter)
        span = items if isinstance(items, Span) else Span(0, self._length(items), 1)
        is_known = not any(isinstance(bound, Value) for bound in span)
        if is_known and len(range(*span)) <= _UNROLLED and not _jumps(node.body):
            w, names, returns = self.w, self.names, len(self.returns)
            self.names, accesses = dict(names), w.accesses
            with w.into(lines := list[Any]()):
                goes_on = self._unrolled(node, span, items)
            if w.accesses - accesses <= _UNROLLED_ACCESSES:
                w.lines.append(lines)
                return goes_on
            self.names, w.accesses = names, accesses
            del self.returns[returns:]
        self._loop(node, span, items)
        return True

    def _unrolled(self, node: ast.For, span: Span, items: Any) -> bool:
        self._loops.append((node.lineno, []))
        goes_on = True
        for index in range(*span):
            self._bind(node.target, index if items is span else self.indexed(items, index))
            if not (goes_on := self.run(node.body)):
                break
        self._loops.pop()
        return goes_on

    @staticmethod
    def _length(items: Any) -> Any:
        return items.shape[0] if isinstance(items, View) else len(items)

    def _loop(self, node: ast.For | ast.While, span: Span | None, items: Any) -> None:
        """Tries the body until the kinds of the names that it carries stop widening."""
        changed = {name.id for name in _names([node], ast.Store)}
        before, returns, end = self.names, len(self.returns), node.end_lineno or 0
        carried = [
            name
            for name in sorted(changed)
            if self._last_read.get(name, 0) > end
            or (name in before and self._is_read(name, node.lineno))
        ]
        steady = {name: value for name, value in before.items() if name not in changed}
        blanks = {name: widest(before[name]) for name in carried if name in before}
        accesses, barriers, is_agreed = self.w.accesses, self.w.barriers, False
        while True:
            self.w.accesses = accesses
            with self.w.into(lines := list[Any]()):
                variables = {name: self._declared(blank) for name, blank in blanks.items()}
                exits = [
                    Exit(self.w.gap(), before),
                    *self._round(node, span, items, steady, variables),
                ]
            wider: dict[str, Any] = {}
            for name in list(carried):
                values = [each.holds[name] for each in exits if name in each.holds]
                try:
                    wider |= {name: widest(*values)} if values else {}
                except MismatchError:
                    carried.remove(name)
            if span and self.w.barriers > barriers and not is_agreed:
                agreed, is_agreed = Span(*self.w.agreed(*span)), True
                span, items = agreed, agreed if items is span else items
            elif wider == blanks:
                break
            blanks = wider
            del self.returns[returns:]
        self._hand_over(exits, variables)
        self.w.lines.append(lines)
        self.names = steady | variables

    def _round(
        self,
        node: ast.For | ast.While,
        span: Span | None,
        items: Any,
        steady: dict[str, Any],
        variables: dict[str, Any],
    ) -> list[Exit]:
        w = self.w
        if span:
            w.assign(counter := w.variable(Kind.INT), span.start)
        w.lines.append("loop {")
        self.names = steady | {
            name: mapped(lambda v: w.let(v.code, v.kind), own) for name, own in variables.items()
        }
        if span and isinstance(node, ast.For):
            index, falls = w.let(counter.code, Kind.INT), type(span.step) is int and span.step < 0
            more = w.binary(">" if falls else "<", index, span.stop)
            w.assign(counter, w.binary("+", index, span.step))
        elif isinstance(node, ast.While):
            more = self.value(node.test)
        head, barriers = w.gap(), w.barriers
        if isinstance(node, ast.For):
            self._bind(node.target, index if items is span else self.indexed(items, index))
        self._loops.append((node.lineno, exits := list[Exit]()))
        if self.run(node.body):
            exits.append(Exit(w.gap(), self.names))
        self._loops.pop()
        with w.into(head):
            if not span and w.barriers > barriers:
                (more,) = w.agreed(w.cast(more, Kind.BOOL))
            w.lines.append(f"if !{spelt(more, Kind.BOOL)} {{ break; }}")
        w.lines.append("}")
        return exits
