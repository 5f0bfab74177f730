"""Holds every kernel that a test calls to the width of integers that it declares."""

import pytest

from pliant.compute.cache import KernelCache
from tests.integer_widths import misdeclared


@pytest.fixture(autouse=True, scope="session")
def _kernels_get_the_integers_that_they_declare():
    """On Windows, NumPy 1 makes 32-bit integers by default. No such array may reach a kernel."""
    load = KernelCache.load_overload

    def checked(cache, signature, context):
        faults = misdeclared(cache._py_func, signature)
        assert not faults, f"{cache._py_func.__qualname__} was given {', '.join(faults)}"
        return load(cache, signature, context)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(KernelCache, "load_overload", checked)
        yield
