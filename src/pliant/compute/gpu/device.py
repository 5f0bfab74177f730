"""Finds and opens a GPU. wgpu is optional and slow to import, so that happens only on demand."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from pliant.errors import PliantError

_PREFERRED = ("DiscreteGPU", "IntegratedGPU")
_BACKENDS = ("Vulkan", "Metal", "D3D12")
_WANTED_LIMITS = ("max-buffer-size", "max-storage-buffer-binding-size")


class DeviceError(PliantError):
    """The GPU is missing, too small or lost. The message is a clause that says which."""


@cache
def _adapters() -> list[Any]:
    """The best first."""
    try:
        import wgpu
        from wgpu.backends.wgpu_native.extras import set_instance_extras
    except ImportError:
        raise DeviceError("wgpu is not installed; install Pliant with its extra `gpu`") from None
    except (OSError, RuntimeError) as error:
        raise DeviceError(f"wgpu does not load on this system ({error})") from None
    if sys.platform == "linux":  # Mesa complains of its absence, though no window is opened.
        os.environ.setdefault("XDG_RUNTIME_DIR", "/")
    with suppress(RuntimeError):  # The host program has started wgpu already.
        set_instance_extras(backends=["Primary"])  # OpenGL would take Blender's context away.
    found = [a for a in wgpu.gpu.enumerate_adapters_sync() if a.info["backend_type"] in _BACKENDS]
    kinds = (*_PREFERRED, "VirtualGPU", "Unknown", "CPU")
    return sorted(
        found,
        key=lambda a: (
            kinds.index(a.info["adapter_type"]),
            _BACKENDS.index(a.info["backend_type"]),
        ),
    )


def _best() -> Any:
    if not _adapters():
        raise DeviceError("no Vulkan, Metal or Direct3D 12 driver was found; install the card's")
    return _adapters()[0]


def _title(adapter: Any) -> str:
    return f"{adapter.info['device']} through {adapter.info['backend_type']}"


def has_card() -> bool:
    """Whether there is a GPU that is not the processor in disguise."""
    try:
        return _best().info["adapter_type"] in _PREFERRED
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

    def __init__(self, adapter: Any) -> None:
        self.title, self.is_software = _title(adapter), adapter.info["adapter_type"] == "CPU"
        limits = {name: adapter.limits[name] for name in _WANTED_LIMITS}
        self.most_bytes = min(*limits.values(), 2**32)
        # A software driver runs the idle threads of a workgroup too, and at the same cost.
        self.most_threads = 16 if self.is_software else 256
        self.pipelines: dict[Any, Any] = {}  # Each with whether it reads its round and its repeat.
        with self.guarded():
            self.device = adapter.request_device_sync(required_limits=limits)
            self.layouts = [
                self._bindings(["storage", "storage", "uniform"], moving=False),
                self._bindings(["uniform", "uniform"], moving=True),
            ]
            self.layout = self.device.create_pipeline_layout(bind_group_layouts=self.layouts)

    def _bindings(self, kinds: list[str], moving: bool) -> Any:
        entries = [
            {
                "binding": number,
                "visibility": "COMPUTE",
                "buffer": {"type": kind, "has_dynamic_offset": moving},
            }
            for number, kind in enumerate(kinds)
        ]
        return self.device.create_bind_group_layout(entries=entries)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turns wgpu's failures into a `DeviceError`, after which the device is opened afresh."""
        import wgpu

        try:
            yield
        except (wgpu.GPUError, wgpu.GPUPipelineError, RuntimeError) as error:
            open_gpu.cache_clear()
            cause = str(error).strip().rpartition("\n")[2].strip()
            raise DeviceError(f"{self.title} failed ({cause})") from error


@cache
def open_gpu() -> Gpu:
    return Gpu(_best())


if hasattr(os, "register_at_fork"):  # A driver's threads do not follow into the child.
    os.register_at_fork(after_in_child=open_gpu.cache_clear)
