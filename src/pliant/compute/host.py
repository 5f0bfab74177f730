"""What this machine's processor offers, and whether kernels were shipped that it can run."""

from numba.core import config
from numba.core.codegen import get_host_cpu_features

from pliant.compute import shipped

FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

SHIPPED = shipped.find(FEATURES)
# The lanes set the layout of arrays that kernels share, so all must have those of the shipped ones.
_VECTOR_BITS = 512 if "+avx512f" in FEATURES and SHIPPED is None else 256

# Elements a block. Where registers are narrower than this, LLVM splits each operation.
FLOAT32_LANES = _VECTOR_BITS // 32
FLOAT64_LANES = _VECTOR_BITS // 64
