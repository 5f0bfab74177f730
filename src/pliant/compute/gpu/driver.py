"""All that touches wgpu, as a script that runs in a process of its own.

wgpu aborts its process if a device is lost while it submits or waits, and a card's shader compiler
can crash. Here that ends only this process. So that it starts fast, it imports nothing of Pliant's.

It reads lists of commands from standard input. To each it answers with an error or None, what the
last command gave, and the processor's seconds for encoding, which leave out waits for the card.
"""

import os
import pickle
import signal
import struct
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

_WANTED_LIMITS = ("max-buffer-size", "max-storage-buffer-binding-size")
_STRIDE = 256  # Bytes between the numbers that a dispatch can be told.
_IN_FLIGHT = 64  # Submissions. Metal has a fixed stock of command buffers.


class _Memory(NamedTuple):
    heap: Any
    table: Any
    saved: Any  # The start of the heap, as it was.
    bindings: Any


class Driver:
    """Its public methods are the commands."""

    def __init__(self) -> None:
        self._pipelines: list[Any] = []
        self._memories: dict[int, _Memory] = {}
        self._encoder: Any = None
        self._outbox: Any = None
        self._has_pass, self._in_flight, self._numbered, self._seconds = False, 0, -1, 0.0

    def adapters(self) -> list[dict[str, Any]]:
        import wgpu
        from wgpu.backends.wgpu_native.extras import set_instance_extras

        if sys.platform == "linux":  # Mesa complains of its absence, though no window is opened.
            os.environ.setdefault("XDG_RUNTIME_DIR", "/")
        set_instance_extras(backends=["Primary"])
        self._adapters = wgpu.gpu.enumerate_adapters_sync()
        return [dict(each.info) for each in self._adapters]

    def open(self, info: dict[str, Any]) -> int:
        """Gives the most bytes in a buffer."""
        place = self.adapters().index(info)
        limits = {name: self._adapters[place].limits[name] for name in _WANTED_LIMITS}
        self._device = self._adapters[place].request_device_sync(required_limits=limits)
        self._layouts = [
            self._bindings(["storage", "storage", "uniform"], moving=False),
            self._bindings(["uniform", "uniform"], moving=True),
        ]
        self._layout = self._device.create_pipeline_layout(bind_group_layouts=self._layouts)
        return min(limits.values())

    def _bindings(self, kinds: list[str], moving: bool) -> Any:
        entries = [
            {
                "binding": number,
                "visibility": "COMPUTE",
                "buffer": {"type": kind, "has_dynamic_offset": moving},
            }
            for number, kind in enumerate(kinds)
        ]
        return self._device.create_bind_group_layout(entries=entries)

    def compile(self, code: str) -> int:
        """Gives the pipeline's number."""
        device = self._device
        stage = {"module": device.create_shader_module(code=code), "entry_point": "main"}
        self._pipelines.append(device.create_compute_pipeline(layout=self._layout, compute=stage))
        return len(self._pipelines) - 1

    def allocate(self, memory: int, heap: int, counters: int, table: int, saved: int) -> None:
        """The sizes are in bytes."""
        make, copied = self._device.create_buffer, "COPY_SRC|COPY_DST"
        buffers = [make(size=size, usage=f"STORAGE|{copied}") for size in (heap, counters)]
        buffers.append(make(size=table, usage="UNIFORM|COPY_DST"))
        entries = [{"binding": k, "resource": {"buffer": b}} for k, b in enumerate(buffers)]
        bindings = self._device.create_bind_group(layout=self._layouts[0], entries=entries)
        self._memories[memory] = _Memory(
            buffers[0], buffers[2], make(size=saved, usage=copied), bindings
        )

    def free(self, memory: int) -> None:
        self._memories.pop(memory, None)

    def write(self, memory: int, buffer: str, offset: int, data: bytes) -> None:
        self._submit()  # A write goes ahead of all that has not been submitted.
        self._device.queue.write_buffer(getattr(self._memories[memory], buffer), offset, data)

    def save(self, memory: int) -> None:
        own = self._memories[memory]
        self._encoding().copy_buffer_to_buffer(own.heap, 0, own.saved, 0, own.saved.size)

    def undo(self, memory: int) -> None:
        own = self._memories[memory]
        self._encoding().copy_buffer_to_buffer(own.saved, 0, own.heap, 0, own.saved.size)

    def count_to(self, most: int) -> None:
        """A dispatch is told its round and repeat by offsets into a buffer that counts upward."""
        if most > self._numbered:
            self._numbered, device = 2 * most, self._device
            data = b"".join(struct.pack(f"i{_STRIDE - 4}x", k) for k in range(2 * most + 1))
            buffer = device.create_buffer_with_data(data=data, usage="UNIFORM")
            entries = [{"binding": k, "resource": {"buffer": buffer, "size": 16}} for k in range(2)]
            self._numbers = device.create_bind_group(layout=self._layouts[1], entries=entries)

    def run(self, memory: int, calls: Sequence[tuple[Any, Any, int]]) -> None:
        """One submission's dispatches. The card starts on it while the next is being encoded."""
        if self._has_pass:
            self._submit()
        began, compute = time.thread_time(), self._encoding().begin_compute_pass()
        compute.set_bind_group(0, self._memories[memory].bindings)
        for pipeline, told, groups in calls:
            if pipeline is not None:
                compute.set_pipeline(self._pipelines[pipeline])
            if told:
                compute.set_bind_group(1, self._numbers, (_STRIDE * told[0], _STRIDE * told[1]))
            compute.dispatch_workgroups(groups)
        compute.end()
        self._has_pass = True
        self._seconds += time.thread_time() - began

    def read(self, memory: int, spans: Sequence[tuple[int, int, int]], size: int) -> bytearray:
        """A span is its place in the heap, its place in the answer, and its length."""
        if self._outbox is None or self._outbox.size < size:
            self._outbox = self._device.create_buffer(size=size, usage="MAP_READ|COPY_DST")
        heap, encoder = self._memories[memory].heap, self._encoding()
        for source, target, length in spans:
            encoder.copy_buffer_to_buffer(heap, source, self._outbox, target, length)
        self._submit()
        self._outbox.map_sync("READ_NOSYNC", 0, size)  # Plain READ would submit again.
        data, self._in_flight = bytearray(self._outbox.read_mapped(0, size, copy=False)), 0
        self._outbox.unmap()
        return data

    def _encoding(self) -> Any:
        self._encoder = self._encoder or self._device.create_command_encoder()
        return self._encoder

    def _submit(self) -> None:
        if not self._encoder:
            return
        began, encoder, self._encoder = time.thread_time(), self._encoder, None
        self._device.queue.submit([encoder.finish()])
        self._has_pass, self._in_flight = False, self._in_flight + 1
        self._seconds += time.thread_time() - began
        if self._in_flight % _IN_FLIGHT == 0:
            self._device.queue.on_submitted_work_done_sync()

    def _answer(self, commands: Sequence[tuple[Any, ...]]) -> tuple[str | None, Any, float]:
        result, self._seconds = None, 0.0
        try:
            for name, *arguments in commands:
                result = getattr(self, name)(*arguments)
        except Exception as error:
            self._encoder, self._outbox, self._has_pass = None, None, False
            return str(error).strip().rpartition("\n")[2].strip() or repr(error), None, 0.0
        return None, result, self._seconds


def serve() -> None:
    """Until the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer.
    driver, answers = Driver(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints would pass for an answer.
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            pickle.dump(driver._answer(pickle.load(sys.stdin.buffer)), answers, protocol=5)
            answers.flush()
    os._exit(0)  # Closing a lost device aborts, too.


if __name__ == "__main__":
    serve()
