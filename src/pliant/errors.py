"""What Pliant raises and warns with."""

from collections.abc import Iterator
from contextlib import contextmanager


class PliantError(Exception):
    """The base of every error that Pliant raises on purpose."""


class InputError(PliantError, ValueError):
    """Input that cannot be used. The message names the object, the cause and the fix."""


class SolveError(PliantError, RuntimeError):
    """A simulation that cannot go on. The frames before it are sound."""


class PliantWarning(UserWarning):
    """The simulation runs, but not quite as asked."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Puts the name of a file or body in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
