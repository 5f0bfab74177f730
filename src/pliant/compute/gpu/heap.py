"""Keeps a nest of named tuples of arrays in one buffer of the GPU.

Shaders find each array through a table of offsets and shapes, so one compiled shader serves every
scene. Arrays are named by their dotted paths.
"""

from __future__ import annotations

import weakref
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.compute.declared import Role, declared_arrays
from pliant.compute.gpu.connection import Command
from pliant.compute.gpu.device import DeviceError, Gpu
from pliant.compute.gpu.submissions import Submissions
from pliant.compute.gpu.values import HUGE, TABLE, Bundle, Kind, Value, View

_MEMORIES = count()
_LINE = 32  # Words. Arrays start on a cache line.


@dataclass(frozen=True)
class Roles:
    """A path stands for all that lies under it. An array with no role is sent only once."""

    state: Collection[str]  # What shaders carry from one frame to the next.
    inputs: Collection[str]  # Sent for each frame, and free to change in size.
    stretched: Collection[str]  # Inputs that are sent again within a frame.
    wide: Collection[str]  # Integers that need all 64 bits.
    atomic: Collection[str]  # Counters, which start at zero and are never sent or read.
    aliases: Mapping[str, str]  # Paths that lead to the same array as another.
    origins: Mapping[str, Array]  # What is taken off an array before it is rounded to float32.
    outputs: Sequence[str] = ()  # Read back after each frame.

    @staticmethod
    def declared_by(root: Any, centre: Array, aliases: Mapping[str, str]) -> Roles:
        """`aliases` may lead to whole tuples. World coordinates are measured from `centre`."""
        arrays, same = [*declared_arrays(root)], dict[str, str]()
        for alias, own in aliases.items():
            paths = [each.path for each in arrays if _under(each.path, [alias])]
            same |= {path: own + path.removeprefix(alias) for path in paths}

        def having(role: Role, lacking: Role = Role.CONSTANT) -> list[str]:
            found = (each for each in arrays if role in each.role and lacking not in each.role)
            return [each.path for each in found if each.path not in same]

        return Roles(
            state=having(Role.STATE, lacking=Role.INPUT),
            inputs=having(Role.INPUT),
            stretched=having(Role.STRETCHED),
            wide=[each.path for each in arrays if each.is_wide],
            atomic=having(Role.ATOMIC),
            aliases=same,
            origins={each.path: each.in_world.origin(centre) for each in arrays if each.in_world},
            outputs=having(Role.OUTPUT),
        )


def _leaves(node: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if not hasattr(node, "_fields"):
        yield path, node
        return
    for name, child in zip(node._fields, node, strict=True):
        yield from _leaves(child, f"{path}.{name}".lstrip(".")) if child is not None else ()


def _under(path: str, roots: Collection[str]) -> bool:
    return any(path == root or path.startswith(root + ".") for root in roots)


def _kind(path: str, leaf: Any, roles: Roles) -> Kind:
    code = np.asarray(leaf).dtype.kind
    return Kind.WIDE if path in roles.wide else {"f": Kind.REAL, "b": Kind.BOOL}.get(code, Kind.INT)


def stand_in(root: Any, roles: Roles) -> Bundle:
    """What a shader is given in place of the nest."""
    rows = count()

    def built(node: Any, path: str) -> Any:
        if hasattr(node, "_fields"):
            pairs = [(n, c) for n, c in zip(node._fields, node, strict=True) if c is not None]
            return Bundle({name: built(c, f"{path}.{name}".lstrip(".")) for name, c in pairs})
        row, kind = next(rows), _kind(path, node, roles)
        first, *sizes = (Value(f"table[{row}].{part}", Kind.INT, True) for part in "xyzw")
        if isinstance(node, np.ndarray):
            return View(first, tuple(sizes[: node.ndim]), kind, path in roles.atomic)
        return Value(f"bitcast<{kind.wgsl}>({first.code})", kind, True)

    return built(root, "")


class Heap:
    """What is asked of it is done in order, but only once something is read."""

    def __init__(self, gpu: Gpu, root: Any, roles: Roles) -> None:
        self._gpu, self._roles, leaves = gpu, roles, dict(_leaves(root))
        self._rows = {path: row for row, path in enumerate(leaves)}
        self._getters = {path: attrgetter(path) for path in leaves}
        self._table = np.zeros((TABLE, 4), np.int32)
        # Each with the value that the table holds.
        self._numbers = {path: None for path in leaves if not isinstance(leaves[path], np.ndarray)}
        others = {*self._numbers, *roles.atomic, *roles.aliases}
        arrays = [path for path in leaves if path not in others]
        self._stretched = [path for path in arrays if _under(path, roles.stretched)]
        self._inputs = self._stretched + [path for path in arrays if _under(path, roles.inputs)]
        self.state = [path for path in arrays if _under(path, roles.state)]
        rest = [path for path in arrays if path not in (*self._inputs, *self.state)]

        state_words = self._place(root, self.state, 0)
        self._first_input = self._place(root, rest, state_words)
        self._words = 2 * self._place(root, self._inputs, self._first_input) - self._first_input
        counters = self._place(root, [path for path in leaves if path in roles.atomic], 0)
        if 4 * self._words > gpu.most_bytes:
            raise DeviceError(
                f"the scene needs {4e-6 * self._words:,.0f} MB in one buffer, and {gpu.title} "
                f"allows {1e-6 * gpu.most_bytes:,.0f}"
            )
        self._memory = next(_MEMORIES)
        sizes = 4 * self._words, 4 * counters + 4, self._table.nbytes, 4 * state_words
        self._commands: list[Command] = [("allocate", self._memory, *sizes)]
        weakref.finalize(self, gpu.free, self._memory).atexit = False
        self._shapes: list[tuple[int, ...]] = []
        self._sent_table = b""
        self.has_room(root)
        for path in self.state + rest:
            if (words := self._encoded(path, leaves[path])).any():
                self._write("heap", self._start(path), words)

    def _size(self, path: str, array: Array) -> int:
        return array.size * (2 if path in self._roles.wide else 1)

    def _place(self, root: Any, paths: Sequence[str], word: int) -> int:
        """Lays arrays end to end, and returns the word after them."""
        for path in paths:
            array = self._getters[path](root)
            self._table[self._rows[path], : 1 + array.ndim] = word, *array.shape
            word += -(-self._size(path, array) // _LINE) * _LINE
        return word

    def _start(self, path: str) -> int:
        return int(self._table[self._rows[path], 0])

    def _encoded(self, path: str, array: Array) -> Array:
        if array.dtype == np.float64:
            array = np.maximum(np.minimum(array - self._roles.origins.get(path, 0.0), HUGE), -HUGE)
        own = np.float32 if array.dtype.kind == "f" else np.int32
        whole = np.ascontiguousarray(array, np.int64 if path in self._roles.wide else own)
        return whole.reshape(-1).view(np.int32)

    def _decoded(self, path: str, words: Array, like: Array) -> Array:
        own = np.float32 if like.dtype.kind == "f" else np.int32
        array = words.view(np.int64 if path in self._roles.wide else own).reshape(like.shape)
        if like.dtype != np.float64:
            return array
        array = np.where(abs(array) >= np.float32(HUGE), np.copysign(np.inf, array), array)
        return array.astype(np.float64) + self._roles.origins.get(path, 0.0)

    def has_room(self, root: Any) -> bool:
        """For its inputs. It lays them out afresh if one has changed in size."""
        shapes = [self._getters[path](root).shape for path in self._inputs]
        if shapes != self._shapes:
            self._shapes, self._end = shapes, self._place(root, self._inputs, self._first_input)
            self._filled = [
                (path, self._start(path) - self._first_input)
                for path, shape in zip(self._inputs, shapes, strict=True)
                if all(shape)
            ]
            for alias, path in self._roles.aliases.items():
                if alias in self._rows:
                    self._table[self._rows[alias]] = self._table[self._rows[path]]
        return self._end <= self._words

    def _packed(self, root: Any, end: int) -> Array:
        """The inputs that lie before a word of the buffer. It also brings the table up to date."""
        for path, known in self._numbers.items():
            if (number := self._getters[path](root)) != known:
                self._table[self._rows[path], :1] = self._encoded(path, np.array(number))
                self._numbers[path] = number
        words = np.zeros(end - self._first_input, np.int32)
        for path, start in self._filled:
            if start < len(words):
                own = self._encoded(path, self._getters[path](root))
                words[start : start + len(own)] = own
        return words

    def _write(self, buffer: str, word: int, words: Array) -> None:
        if words.size:
            self._commands.append(("write", self._memory, buffer, 4 * word, words.tobytes()))

    def feed(self, root: Any, only_stretched: bool = False) -> None:
        """Sends the inputs, which `has_room` must have passed."""
        end = self._start(self._inputs[len(self._stretched)]) if only_stretched else self._end
        self._write("heap", self._first_input, self._packed(root, end))
        if (table := self._table.tobytes()) != self._sent_table:
            self._write("table", 0, self._table)
            self._sent_table = table

    def save(self) -> None:
        """Keeps a copy of the state."""
        self._commands.append(("save", self._memory))

    def undo(self) -> None:
        self._commands.append(("undo", self._memory))

    def run(self, submissions: Submissions) -> None:
        self._commands.append(("count_to", submissions.highest))
        self._commands += [("run", self._memory, calls) for calls in submissions.calls]

    def read(self, root: Any, paths: Sequence[str]) -> tuple[dict[str, Array], float]:
        """Carries out all that has been asked. Gives these arrays, and the seconds of encoding."""
        awaited, spans, word = {}, [], 0
        for path in paths:
            size = self._size(path, like := self._getters[path](root))
            awaited[path] = slice(word, word + size), like
            spans += [(4 * self._start(path), 4 * word, 4 * size)] if size else []
            word += size + size % 2
        commands, self._commands = self._commands, []
        data, seconds = self._gpu.ask([*commands, ("read", self._memory, spans, 4 * word)])
        words = np.frombuffer(data, np.int32)
        found = {
            path: self._decoded(path, words[own], like) for path, (own, like) in awaited.items()
        }
        return found, seconds
