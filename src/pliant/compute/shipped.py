"""Kernels that come compiled with the library, for any x86-64 processor that has AVX2.

They are in one read-only archive for each system and Python.
"""

from __future__ import annotations

import hashlib
import io
import os
import sys
import sysconfig
import zipfile
from collections.abc import Iterable
from pathlib import Path

import llvmlite
import numba
import numpy as np

FOLDER = Path(__file__).with_name("kernels")
PROCESSOR = "x86-64-v3"
FEATURES = (
    "+64bit,+avx,+avx2,+bmi,+bmi2,+cmov,+crc32,+cx16,+cx8,+f16c,+fma,+fxsr,+lzcnt,+mmx,+movbe,"
    "+popcnt,+sahf,+sse,+sse2,+sse3,+sse4.1,+sse4.2,+ssse3,+xsave"
)


def archive_name() -> str:
    """It names all that the code depends on, apart from the processor and the library's source."""
    python = f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}"
    compilers = f"numba{numba.__version__}-llvmlite{llvmlite.__version__}"
    numpy = f"numpy{np.__version__.partition('.')[0]}"
    return f"{sysconfig.get_platform()}-{python}-{compilers}-{numpy}.zip"


def entry_name(kernel: str, signature: Iterable[object]) -> str:
    return f"{kernel}.{hashlib.sha256(', '.join(map(str, signature)).encode()).hexdigest()[:20]}"


def runs_on(features: str) -> bool:
    """A processor's features, as LLVM lists them."""
    return set(FEATURES.split(",")) <= set(features.split(","))


def find(features: str) -> zipfile.ZipFile | None:
    """The archive that suits this Python and such a processor."""
    if not runs_on(features):
        return None
    file = Path(os.environ.get("PLIANT_SHIPPED_KERNELS") or FOLDER, archive_name())
    try:
        return zipfile.ZipFile(io.BytesIO(file.read_bytes()))  # Windows cannot update an open file.
    except (OSError, zipfile.BadZipFile):
        return None
