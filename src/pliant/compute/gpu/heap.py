"""Keeps a nest of named tuples of arrays in one buffer of the GPU.

Shaders find each array through a table of offsets and shapes, so one compiled shader serves every
scene. Arrays are named by their dotted paths.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.compute.declared import Role, declared_arrays
from pliant.compute.gpu.device import DeviceError, Gpu
from pliant.compute.gpu.values import HUGE, Bundle, Kind, Value, View

TABLE = 256  # The most arrays and numbers.
_LINE = 32  # Words. Arrays start on a cache line.


@dataclass(frozen=True)
class Roles:
    """A path stands for all that lies under it. An array with no role is sent only once."""

    state: Collection[str]  # What shaders carry from one submission to the next.
    inputs: Collection[str]  # Sent with each submission, and free to change in size.
    stretched: Collection[str]  # Inputs that are sent again within a submission.
    wide: Collection[str]  # Integers that need all 64 bits.
    atomic: Collection[str]  # Counters, which start at zero and are never sent or read.
    aliases: Mapping[str, str]  # Paths that lead to the same array as another.
    origins: Mapping[str, Array]  # What is taken off an array before it is rounded to float32.
    outputs: Sequence[str] = ()  # Read back after each submission.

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

        self.state_bytes = 4 * self._place(root, self.state, 0)
        self._first_input = self._place(root, rest, self.state_bytes // 4)
        self._words = 2 * self._place(root, self._inputs, self._first_input) - self._first_input
        counters = self._place(root, [path for path in leaves if path in roles.atomic], 0)
        if 4 * self._words > gpu.most_bytes:
            raise DeviceError(
                f"the scene needs {4e-6 * self._words:,.0f} MB in one buffer, and {gpu.title} "
                f"allows {1e-6 * gpu.most_bytes:,.0f}"
            )
        make, usage = gpu.device.create_buffer, "STORAGE|COPY_SRC|COPY_DST"
        self.buffer = make(size=4 * self._words, usage=usage)
        self._table_buffer = make(size=self._table.nbytes, usage="UNIFORM|COPY_DST")
        buffers = self.buffer, make(size=4 * counters + 4, usage=usage), self._table_buffer
        entries = [{"binding": k, "resource": {"buffer": b}} for k, b in enumerate(buffers)]
        self.bindings = gpu.device.create_bind_group(layout=gpu.layouts[0], entries=entries)
        self._outbox: Any = None
        self._shapes: list[tuple[int, ...]] = []
        self._sent_table = b""
        self.has_room(root)
        for path in self.state + rest:
            if (words := self._encoded(path, leaves[path])).any():
                gpu.device.queue.write_buffer(self.buffer, 4 * self._start(path), words)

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

    def feed(self, root: Any) -> None:
        """Sends the inputs, ahead of the next submission. `has_room` must have passed them."""
        queue = self._gpu.device.queue
        queue.write_buffer(self.buffer, 4 * self._first_input, self._packed(root, self._end))
        if (table := self._table.tobytes()) != self._sent_table:
            queue.write_buffer(self._table_buffer, 0, self._table)
            self._sent_table = table

    def feed_again(self, encoder: Any, root: Any) -> None:
        """Sends the stretched inputs, to arrive at this point of the submission."""
        own = self._packed(root, self._start(self._inputs[len(self._stretched)]))
        words, head = np.append(self._table, own), self._table.nbytes
        source = self._gpu.device.create_buffer_with_data(data=words, usage="COPY_SRC")
        encoder.copy_buffer_to_buffer(source, 0, self._table_buffer, 0, head)
        encoder.copy_buffer_to_buffer(source, head, self.buffer, 4 * self._first_input, own.nbytes)
        self._sent_table = b""

    def submit(self, encoder: Any, root: Any, paths: Sequence[str]) -> None:
        """Asks for these arrays as they are once the encoder has run."""
        device, self._awaited, word = self._gpu.device, {}, 0
        for path in paths:
            size = self._size(path, like := self._getters[path](root))
            self._awaited[path], word = (slice(word, word + size), like), word + size + size % 2
        if self._outbox is None or self._outbox.size < 4 * word:
            self._outbox = device.create_buffer(size=4 * word, usage="MAP_READ|COPY_DST")
        for path, (own, _) in self._awaited.items():
            source, size = 4 * self._start(path), 4 * (own.stop - own.start)
            if size:
                encoder.copy_buffer_to_buffer(
                    self.buffer, source, self._outbox, 4 * own.start, size
                )
        device.queue.submit([encoder.finish()])
        self._awaited_bytes = 4 * word

    def received(self) -> dict[str, Array]:
        # Plain READ would make a second, empty submission.
        self._outbox.map_sync("READ_NOSYNC", 0, self._awaited_bytes)
        words = np.frombuffer(self._outbox.read_mapped(), np.int32)
        self._outbox.unmap()
        awaited = self._awaited.items()
        return {path: self._decoded(path, words[own], like) for path, (own, like) in awaited}
