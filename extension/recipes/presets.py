"""The user's own recipes. They are JSON in a text block, so that every scene shares them."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import bpy

import pliant
from pliant.errors import about
from pliant.scene.settings import suggestion

TEXT = "pliant-presets.json"
VERSION = 1
_FIX = "Mend or delete it in the Text Editor."


def _text() -> Any:
    """The file's own: a linked one could not be written."""
    return bpy.data.texts.get((TEXT, None))


@lru_cache(maxsize=1)  # The panel asks at every redraw.
def _parse(source: str) -> tuple[pliant.Recipe, ...]:
    try:
        document = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise pliant.InputError(f"it is not valid JSON: {error}. {_FIX}") from None
    match document:
        case {"version": int(version)} if version > VERSION:
            raise pliant.InputError("it was saved by a newer Pliant. Update the extension.")
        case {"version": 1, "presets": dict(presets)} if all(
            isinstance(entry, dict) for entry in presets.values()
        ):
            return tuple(
                pliant.Recipe(name, entry.get("kind"), entry.get("values"))
                for name, entry in presets.items()
            )
    raise pliant.InputError(f'it must hold a "version" and "presets" by name. {_FIX}')


def saved() -> dict[str, pliant.Recipe]:
    with about(f"The text block {TEXT}"):
        return {each.name: each for each in _parse(text.as_string())} if (text := _text()) else {}


def named(name: str) -> pliant.Recipe:
    if name not in (presets := saved()):
        hint = suggestion(name, presets) if presets else "Save one first."
        raise pliant.InputError(f'This file has no preset "{name}". {hint}')
    return presets[name]


def _write(recipes: Iterable[pliant.Recipe]) -> None:
    presets = {
        recipe.name: {"kind": recipe.kind, "values": dict(recipe.values)}
        for recipe in sorted(recipes, key=lambda recipe: recipe.name.casefold())
    }
    text = _text() or bpy.data.texts.new(TEXT)
    if presets:
        document = {"version": VERSION, "presets": presets}
        text.from_string(json.dumps(document, indent=2, ensure_ascii=False))
    else:
        bpy.data.texts.remove(text)


def save(recipe: pliant.Recipe) -> None:
    """Replaces any of the same name."""
    _write((saved() | {recipe.name: recipe}).values())


def delete(name: str) -> None:
    doomed = named(name)
    _write(recipe for recipe in saved().values() if recipe.name != doomed.name)
