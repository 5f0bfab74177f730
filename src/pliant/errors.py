"""What Pliant raises and warns with."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class PliantError(Exception):
    """The base of every error that Pliant raises on purpose."""


class InputError(PliantError, ValueError):
    """Input that cannot be used. The message names the object, the cause and the fix.

    Where the fault has a place, `body` is the body's name, `vertices` are indices into its mesh's
    vertices, and `faces` are indices into its mesh's triangles.
    """

    def __init__(
        self,
        *message: object,
        body: str | None = None,
        vertices: Iterable[Any] = (),
        faces: Iterable[Any] = (),
    ) -> None:
        super().__init__(*message)
        self.body = body
        self.vertices = tuple(sorted(set(map(int, vertices))))
        self.faces = tuple(sorted(set(map(int, faces))))

    @property
    def place(self) -> dict[str, Any]:
        """The keywords that give another `InputError` the same place. JSON can hold them."""
        return {"body": self.body, "vertices": self.vertices, "faces": self.faces}


class SolveError(PliantError, RuntimeError):
    """A simulation that cannot go on. The frames before it are sound."""


class PliantWarning(UserWarning):
    """The simulation runs, but not quite as asked."""


@contextmanager
def about(subject: object, body: str | None = None) -> Iterator[None]:
    """Puts the name of a file or body in front of any `InputError` raised inside.

    An error that is about no body yet becomes about `body`.
    """
    try:
        yield
    except InputError as error:
        place: dict[str, Any] = error.place | {"body": error.body or body}
        raise InputError(f"{subject}: {error}", **place) from None
