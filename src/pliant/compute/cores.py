"""How many threads this machine's cores are worth.

The threads of a team wait for each other many times a frame, so a slow one holds up the rest. An
efficiency core therefore counts as half, and a core's second hardware thread not at all.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from pliant.errors import InputError

_MOST = 16
_FEW = 4  # Up to this many threads, every hardware thread is worth having.
_FAST = 0.8  # Of the best core's rank. Favoured cores differ by less than the two kinds do.


def thread_count() -> int:
    """The most threads a solver may use: `PLIANT_THREADS`, or else what the cores are worth."""
    text = os.environ.get("PLIANT_THREADS", "").strip()
    if not text:
        usable = _usable()
        return threads_for(_ranks(usable), len(usable))
    if not text.isdecimal() or not 1 <= int(text) <= 256:
        raise InputError(f"PLIANT_THREADS is {text!r}; set it to a whole number from 1 to 256.")
    return int(text)


def threads_for(ranks: tuple[int, ...], hardware_threads: int) -> int:
    """`ranks` has a number for each core, which is higher for a faster kind."""
    fast = sum(rank >= _FAST * max(ranks) for rank in ranks)
    worth = fast + (len(ranks) - fast) // 2 if ranks else hardware_threads
    return min(max(worth, _FEW), hardware_threads, _MOST)


def _usable() -> frozenset[int]:
    if hasattr(os, "sched_getaffinity"):
        return frozenset(os.sched_getaffinity(0))
    return frozenset(range(os.cpu_count() or 1))


@cache
def _ranks(usable: frozenset[int]) -> tuple[int, ...]:
    """None where the system does not tell, as in some containers."""
    try:
        if sys.platform == "win32":
            return tuple(windows_ranks(_windows_records()))
        if sys.platform == "darwin":
            return (1,) * _sysctl("perflevel0") + (0,) * _sysctl("perflevel1")
        return linux_ranks(Path("/sys/devices/system/cpu"), usable)
    except OSError:
        return ()


def linux_ranks(folder: Path, usable: Iterable[int]) -> tuple[int, ...]:
    cores = {}
    for cpu in (folder / f"cpu{number}" for number in usable):
        speeds = [cpu / "cpu_capacity", cpu / "cpufreq" / "cpuinfo_max_freq"]
        rank = next((int(file.read_bytes()) for file in speeds if file.exists()), 0)
        cores[(cpu / "topology" / "thread_siblings_list").read_bytes()] = rank
    return tuple(cores.values())


def windows_ranks(records: bytes) -> Iterator[int]:
    """The efficiency class of each `SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX` of a core."""
    while records:
        size, rank = struct.unpack_from("<4xIxB", records)
        yield rank
        records = records[size:]


def _windows_records() -> bytes:
    describe = ctypes.CDLL("kernel32").GetLogicalProcessorInformationEx
    cores, size = 0, ctypes.c_ulong(0)  # The first is `RelationProcessorCore`.
    describe(cores, None, ctypes.byref(size))
    records = ctypes.create_string_buffer(size.value)
    return records.raw if describe(cores, records, ctypes.byref(size)) else b""


def _sysctl(level: str) -> int:
    """The cores of one kind, or 0 if the Mac has none."""
    value, size = ctypes.c_int(0), ctypes.c_size_t(4)
    name, given = f"hw.{level}.physicalcpu".encode(), ctypes.c_size_t(0)
    ctypes.CDLL(None).sysctlbyname(name, ctypes.byref(value), ctypes.byref(size), None, given)
    return value.value
