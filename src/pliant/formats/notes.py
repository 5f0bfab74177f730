"""What a reader leaves out or doubts, passed up to the caller that knows the file's name."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_NOTES: ContextVar[list[str]] = ContextVar("notes")


def note(text: str) -> None:
    if text not in (notes := _NOTES.get([])):
        notes.append(text)


@contextmanager
def noting() -> Iterator[list[str]]:
    token = _NOTES.set([])
    try:
        yield _NOTES.get()
    finally:
        _NOTES.reset(token)
