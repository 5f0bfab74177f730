"""What this machine's processor offers."""

import os

from numba.core import config
from numba.core.codegen import get_host_cpu_features

from pliant.errors import InputError


def _vector_bits() -> int:
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return 512 if "+avx512f" in features else 256


# Elements a block. Where registers are narrower than this, LLVM splits each operation.
FLOAT32_LANES = _vector_bits() // 32
FLOAT64_LANES = _vector_bits() // 64


def thread_count() -> int:
    """The most threads a solver may use: `PLIANT_THREADS`, or else the cores open to us."""
    text = os.environ.get("PLIANT_THREADS", "").strip()
    if not text:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, 16)
    if not text.isdecimal() or not 1 <= int(text) <= 256:
        raise InputError(f"PLIANT_THREADS is {text!r}; set it to a whole number from 1 to 256.")
    return int(text)
