"""How large a mesh file may be. A reader checks what a file claims before it makes room for it."""

from pliant.errors import InputError

MOST_BYTES = 2_000_000_000
MOST_ROWS = 100_000_000


def checked_count(count: float) -> int:
    """A number of nodes or elements that a file declares. Nonsense raises `ValueError`."""
    if count > MOST_ROWS:
        raise InputError(
            f"it claims more than {MOST_ROWS:,} nodes or elements, the most that Pliant reads. "
            "The file is damaged or too large; export it again."
        )
    if not count >= 0 or count % 1:
        raise ValueError
    return int(count)


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"it holds more than {MOST_BYTES / 1e9:g} GB, the most that Pliant reads. "
            "Export a coarser mesh."
        )
