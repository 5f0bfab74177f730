"""Turns a Python function, and all that it calls, into WGSL.

It reads the source of the very functions that Numba compiles, so no formula is written twice.
Reals become float32 and integers 32 bits wide. A function is translated once for each build of its
arguments, and what is known beforehand is folded in.
"""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any

from pliant.compute.gpu.expressions import BUILT_IN
from pliant.compute.gpu.ports import sweep
from pliant.compute.gpu.statements import Body, Exit, widest
from pliant.compute.gpu.values import Value, mapped, numbers_in, spelt
from pliant.compute.gpu.writer import Lines, Writer, flattened

_SHORT = 2  # Statements. A function of no more is written out where it is called.


@dataclass(frozen=True)
class Primitive:
    """Stands for a function in a shader. It is given the translation, then the arguments."""

    emit: Callable[..., Any]

    def __call__(self, *_arguments: Any) -> Any:
        raise NotImplementedError("only a shader can call this")


@cache
def _tree(function: Any) -> ast.FunctionDef:
    (tree,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(tree, ast.FunctionDef)
    if ast.get_docstring(tree):
        del tree.body[0]
    return tree


def _is_short(tree: ast.FunctionDef) -> bool:
    simple = ast.Assign | ast.Return | ast.Expr
    return len(tree.body) <= _SHORT and all(isinstance(each, simple) for each in tree.body)


def _is_passed(number: Any) -> bool:
    return isinstance(number, Value) and not number.is_global


class Translation:
    def __init__(self, size: int, stand_ins: Mapping[Any, Any]) -> None:
        """`size` is the threads in a workgroup. Stand-ins replace what only a CPU can run."""
        self.writer, self.size, self._stand_ins = Writer(), size, stand_ins
        self.declarations: dict[str, str] = {}
        self._functions: dict[tuple[Any, str], tuple[str, Any, int, int]] = {}

    def call(self, function: Any, arguments: Sequence[Any]) -> Any:
        function = self._stand_ins.get(function, function)
        if isinstance(function, Primitive):
            return function.emit(self, *arguments)
        if function in BUILT_IN:
            return BUILT_IN[function](self.writer, *arguments)
        if hasattr(function, "_fields"):
            return function(*arguments)
        if hasattr(function, "element"):
            return sweep(self, function.element, *arguments)
        function = getattr(function, "py_func", function)
        if _is_short(_tree(function)):
            return self._run(function, arguments)[0].holds
        return self._called(function, tuple(arguments))

    def _run(self, function: Any, arguments: Sequence[Any]) -> list[Exit]:
        tree = _tree(function)
        names = dict(zip((each.arg for each in tree.args.args), arguments, strict=True))
        body = Body(self, function, tree, names)
        if body.run(tree.body):
            body.returns.append(Exit(self.writer.gap(), None))
        return body.returns

    def _called(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        w, numbers = self.writer, count()
        inner = mapped(
            lambda n: Value(f"p_{next(numbers)}", n.kind) if _is_passed(n) else n, arguments
        )
        if (key := (function, repr(inner))) not in self._functions:
            self._functions[key] = self._defined(function, inner)
        name, blank, accesses, barriers = self._functions[key]
        w.accesses, w.barriers = w.accesses + accesses, w.barriers + barriers
        call = f"{name}({', '.join(n.code for n in numbers_in(arguments) if _is_passed(n))})"
        if blank is None:
            w.lines.append(f"{call};")
            return None
        w.lines.append(f"let {(result := w.name('r'))} = {call};")
        fields = count()
        return mapped(lambda number: Value(f"{result}.f{next(fields)}", number.kind), blank)

    def _defined(self, function: Any, arguments: tuple[Any, ...]) -> tuple[str, Any, int, int]:
        """Its name in WGSL, the build of its result, its accesses to memory and its barriers."""
        w, name = self.writer, self.writer.name(function.__name__.strip("_"))
        before = w.accesses, w.barriers
        with w.into(lines := list[Any]()):
            exits = self._run(function, arguments)
        accesses, barriers = w.accesses - before[0], w.barriers - before[1]
        w.accesses, w.barriers = before
        blank = widest(*(each.holds for each in exits))
        kinds = [number.kind for number in numbers_in(blank)]
        for gap, result in exits:
            parts = ", ".join(map(spelt, numbers_in(result), kinds))
            gap.append(f"return Of_{name}({parts});" if kinds else "return;")
        passed = [f"{n.code}: {n.kind.wgsl}" for n in numbers_in(arguments) if _is_passed(n)]
        head = f"fn {name}({', '.join(passed)})"
        if kinds:
            fields = ", ".join(f"f{place}: {kind.wgsl}" for place, kind in enumerate(kinds))
            head = f"struct Of_{name} {{ {fields} }}\n{head} -> Of_{name}"
        self.declarations[name] = text_of(head, lines)
        return name, blank, accesses, barriers


def text_of(head: str, lines: Lines) -> str:
    text, depth = [f"{head} {{"], 1
    for line in flattened(lines):
        depth -= line.startswith("}")
        text.append("    " * depth + line)
        depth += line.endswith("{")
    return "\n".join([*text, "}"])
