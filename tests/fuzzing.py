"""Repeatable damage to a file's bytes."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

quick = settings(
    max_examples=120,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

_TOKENS = (b"", b"-", b"0", b"-1", b"nan", b"1e999", b"9" * 25, b"\n", b" ", b"\xff\xff\xbf\x7f")


@st.composite
def damaged(draw, data):
    """`data` with a few spans replaced, and perhaps cut short."""
    result = bytearray(data)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(result)))
        patch = draw(st.sampled_from(_TOKENS) | st.binary(max_size=4))
        result[start : start + draw(st.sampled_from([len(patch), 0, 1, 7]))] = patch
    return bytes(result[: draw(st.none() | st.integers(0, len(result)))])
