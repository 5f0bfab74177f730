"""Finds and opens a GPU. wgpu is optional, and only ever runs in the process of `driver`."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import Any

from pliant.compute.gpu.connection import Command, Connection, DriverError
from pliant.errors import PliantError

_PREFERRED = ("DiscreteGPU", "IntegratedGPU")
_BACKENDS = ("Vulkan", "Metal", "D3D12")


class DeviceError(PliantError):
    """The GPU is missing, too small or lost. The message is a clause that says which."""


@cache
def _adapters() -> list[dict[str, Any]]:
    """The best first."""
    if not find_spec("wgpu"):
        raise DeviceError("wgpu is not installed; install Pliant with its extra `gpu`")
    try:
        found, _ = Connection().ask([("adapters",)])
    except DriverError as error:
        raise DeviceError(f"wgpu does not load on this system ({error})") from None
    kinds = (*_PREFERRED, "VirtualGPU", "Unknown", "CPU")
    return sorted(
        (each for each in found if each["backend_type"] in _BACKENDS),
        key=lambda a: (kinds.index(a["adapter_type"]), _BACKENDS.index(a["backend_type"])),
    )


def _best() -> dict[str, Any]:
    if not _adapters():
        raise DeviceError("no Vulkan, Metal or Direct3D 12 driver was found; install the card's")
    return _adapters()[0]


def _title(adapter: dict[str, Any]) -> str:
    return f"{adapter['device']} through {adapter['backend_type']}"


def has_card() -> bool:
    """Whether there is a GPU that is not the processor in disguise."""
    try:
        return _best()["adapter_type"] in _PREFERRED
    except DeviceError:
        return False


def describe() -> str:
    """One line for a person."""
    try:
        return _title(_best()) + ("" if has_card() else ", which is software and so is slow")
    except DeviceError as error:
        return f"none: {error}"


class Gpu:
    """A device, with the pipelines that all simulations on it share."""

    def __init__(self, adapter: dict[str, Any]) -> None:
        self.title, self.is_software = _title(adapter), adapter["adapter_type"] == "CPU"
        # A software driver runs the idle threads of a workgroup too, and at the same cost.
        self.most_threads = 16 if self.is_software else 256
        # By shader: its pipeline's number, and whether it reads its round and its repeat.
        self.pipelines: dict[Any, tuple[int, tuple[bool, bool]]] = {}
        self._unused: deque[int] = deque()  # Memories, to be freed along with the next commands.
        try:
            self._connection, self._has_failed = Connection(), False
        except DriverError as error:
            raise DeviceError(f"{self.title} failed ({error})") from None
        self.most_bytes: int = min(self.ask([("open", adapter)])[0], 2**32)

    def ask(self, commands: Sequence[Command]) -> tuple[Any, float]:
        """See `Connection.ask`. After a failure, `open_gpu` opens the device afresh."""
        freed = []
        with suppress(IndexError):  # Any thread may add to them, or take from them.
            while True:
                freed.append(("free", self._unused.pop()))
        try:
            return self._connection.ask([*freed, *commands])
        except BaseException as error:
            if not self._has_failed:
                self._has_failed = True
                open_gpu.cache_clear()
            if isinstance(error, DriverError):
                raise DeviceError(f"{self.title} failed ({error})") from None
            raise

    def free(self, memory: int) -> None:
        """The garbage collector calls this, perhaps in the middle of a question."""
        self._unused.append(memory)
        if not self._connection.is_busy:
            with suppress(DeviceError):
                self.ask([])


@cache
def open_gpu() -> Gpu:
    return Gpu(_best())


if hasattr(os, "register_at_fork"):  # A child must not speak on its parent's connection.
    os.register_at_fork(after_in_child=open_gpu.cache_clear)
