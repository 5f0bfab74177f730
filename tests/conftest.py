import signal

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


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_interrupts():
    """A shell starts its background jobs with that signal ignored, and some tests send it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
