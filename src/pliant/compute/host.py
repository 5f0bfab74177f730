"""What this machine's processor offers."""

from numba.core import config
from numba.core.codegen import get_host_cpu_features


def _vector_bits() -> int:
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return 512 if "+avx512f" in features else 256


# Elements a block. Where registers are narrower than this, LLVM splits each operation.
FLOAT32_LANES = _vector_bits() // 32
FLOAT64_LANES = _vector_bits() // 64
