"""The values that a sweep tries, from text such as `jelly.young=1e4,1e5` or from a mapping."""

import contextlib
import json
import math
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from pliant.errors import InputError, about
from pliant.scene.keys import Keys
from pliant.scene.recipes import Recipe
from pliant.scene.values import Text, Vector
from pliant.sweeps.targets import Target, Template

Vary = Mapping[str, Iterable[Any]] | Iterable[str]
MOST_COMBINATIONS = 10_000  # It stops a slip from filling a farm and a disk.
_EXAMPLE = "jelly.young=1e4,1e5"
_WORDS = {"true": True, "false": False, "unset": None}
# A quote counts only where a value begins, so that a bare word may hold an apostrophe.
_TOKEN = re.compile(r"""(?<![^\s,\[{=])(?:"(?:\\.|[^"\\])*"|'[^']*')|[][{},]""")


class Variation(NamedTuple):
    key: str
    target: Target
    values: list[Any]
    labels: list[str]  # How each value is shown.


def read_variations(template: Template, vary: Vary) -> list[Variation]:
    if isinstance(vary, Mapping):
        found = [_listed(template, key, values) for key, values in vary.items()]
    elif isinstance(vary, Iterable):
        found = [_parsed(template, text) for text in ([vary] if isinstance(vary, str) else vary)]
    else:
        found = []
    if not found:
        raise InputError(f"nothing is varied. Give a setting and its values, as in {_EXAMPLE}.")
    for place, each in enumerate(found):
        with about(each.key):
            if any(each.target.overlaps(earlier.target) for earlier in found[:place]):
                raise InputError("it is varied twice. Give all its values in one list.")
            _check_vectors(each)
    if (count := math.prod(len(each.values) for each in found)) > MOST_COMBINATIONS:
        raise InputError(
            f"that is {count:,} combinations, and a sweep takes up to {MOST_COMBINATIONS:,}. "
            "Give fewer values."
        )
    return found


def _check_vectors(each: Variation) -> None:
    """`gravity=0,0,-9.81` is one vector without its brackets, not three bad values."""
    declared, numbers = each.target.declaration, all(type(v) in (int, float) for v in each.values)
    if numbers and declared and type(declared.type) is Vector and each.target.axis is None:
        raise InputError(
            f"each value is three numbers in brackets, as in {each.key}=[0,0,1],[0,0,2]. "
            f"To vary one axis, write {each.key}.z=1,2."
        )


def _listed(template: Template, key: str, given: Iterable[Any]) -> Variation:
    with about(key):
        target = template.find(str(key))
        is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
        if not (values := list(given) if is_list else []):
            raise InputError("it needs a list of one or more values.")
    return Variation(key, target, values, [_label(value) for value in values])


def _label(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        return _label(value.tolist())
    if isinstance(value, Recipe):
        return value.name
    if isinstance(value, Keys):
        return f"{{keys={_label(value.keys)}}}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_label, value))}]"
    if isinstance(value, bool):
        return json.dumps(value)
    return "unset" if value is None else f"{value:.10g}" if type(value) is float else str(value)


def _parsed(template: Template, text: str) -> Variation:
    with about(text):
        key, target, rest = _split(template, str(text))
        labels = [piece.strip() for piece in _pieces(rest)]
        if not all(labels):
            raise InputError(f"a value is missing. Put one comma between each two: {_EXAMPLE}.")
        return Variation(key, target, [_value(label, target) for label in labels], labels)


def _split(template: Template, text: str) -> tuple[str, Target, str]:
    """A name and a value may both hold `=`, so each one is tried."""
    refusals = []
    for sign in re.finditer("=", text):
        key = text[: sign.start()].rstrip()
        try:
            return key, template.find(key), text[sign.end() :]
        except InputError as error:
            refusals.append(error)
    if refusals:
        raise refusals[0]
    raise InputError(f"it has no values. Write NAME.SETTING=VALUE,VALUE, as in {_EXAMPLE}.")


def _pieces(text: str) -> Iterator[str]:
    """Split at the commas that are outside brackets and quotes."""
    depth = start = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth < 0:
            break
        if token[0] == "," and not depth:
            yield text[start : token.start()]
            start = token.end()
    if depth:
        raise InputError("its brackets do not pair up. Write a vector as [0,0,1].")
    yield text[start:]


def _value(text: str, target: Target) -> Any:
    """As in a scene file, but a word needs no quotes."""
    if text[0] not in "\"'[{":
        declared = target.declaration
        if target.is_mesh or (declared and isinstance(declared.type, Text)):
            return text
        for number in (int, float):
            with contextlib.suppress(ValueError):
                return number(text)
        return _WORDS.get(text.lower(), text)
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        raise InputError(
            f"{text} cannot be read. Write it as in a scene file: [0, 0, 0.5], "
            '"text" or { keys = [[1, 0], [24, 1]] }.'
        ) from None
