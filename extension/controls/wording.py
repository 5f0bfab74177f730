"""Puts messages into the panel's words, and makes one of many that are alike."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import bpy

from ..props import features, setting_values
from . import labels

_SETTINGS = setting_values.BODY_SETTINGS.keys() | setting_values.SCENE_SETTINGS.keys()
_SWITCHES = {"true": "on", "false": "off"}
# Other names of one word read as English already.
_NAMES = {name for name in _SETTINGS if "_" in name} | {"young", "poisson", *labels.PLACES}
_QUOTED, _PATH = r'"[^"]*"', r"\S*[/\\]\S*"
_SET = r"(?P<verb>[Ss]et )?(?P<setting>[a-z_]+) = (?P<value>true|false|\"[a-z]+\")"
_PART = re.compile(rf"{_SET}|{_QUOTED}|{_PATH}|(?:[A-Z][a-z]+ )+\((?P<beside>[a-z_]+)\)|\w[\w.]*\w")
_NUMBER = r"[-+]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?"
_FEWEST_MERGED, _MOST_NAMED = 3, 3


def _caption(name: str) -> str:
    if name in features.GROUPS.values():  # The library's table, which a vertex group fills.
        name = name.replace("_weights", "_group")
    return labels.PLACES.get(name) or labels.CAPTIONS.get(name) or setting_values.label(name)


def _reworded(match: re.Match[str]) -> str:
    if (name := match["setting"]) in _SETTINGS:
        value, verb = match["value"], match["verb"] or ""
        if value in _SWITCHES:
            turn = {"Set ": "Turn ", "set ": "turn ", "": ""}[verb]
            return f"{turn}{_caption(name)} {_SWITCHES[value]}"
        return f"{verb}{_caption(name)} {'to' if verb else 'at'} {value[1:-1].title()}"
    if match["beside"] in _SETTINGS:
        return _caption(match["beside"])
    is_name = match[0] in _NAMES or match[0] in features.GROUPS.values()
    return _caption(match[0]) if is_name else match[0]


def in_captions(text: str) -> str:
    """Names in quotes, and paths, are the user's own and stay as they are."""
    return _PART.sub(_reworded, text)


def merged(texts: Iterable[str], names: Collection[str] = ()) -> list[str]:
    """Messages that differ only in numbers, in what they quote and in these names become one."""
    found = [*dict.fromkeys(texts)]
    if len(found) < _FEWEST_MERGED:
        return found
    whole = " ".join(found)
    used = sorted((name for name in names if name in whole), key=len, reverse=True)
    subject = re.compile("|".join([_QUOTED, *(rf"(?<!\w){re.escape(n)}(?!\w)" for n in used)]))
    groups: dict[str, list[str]] = {}
    for text in found:
        groups.setdefault(re.sub(_NUMBER, "0", subject.sub('""', text)), []).append(text)
    return [
        text
        for group in groups.values()
        for text in (group if len(group) < _FEWEST_MERGED else [_as_one(group, subject)])
    ]


def _as_one(group: list[str], subject: re.Pattern[str]) -> str:
    first, *others = (subject.findall(text) for text in group)
    differing = ([b for a, b in zip(first, each, strict=False) if a != b] for each in others)
    whom = [*dict.fromkeys(each[0] for each in differing if each)]
    listed = ", ".join([*whom[:_MOST_NAMED], *["…"] * (len(whom) > _MOST_NAMED)])
    return f"{group[0].rstrip('.')}. And {len(others)} more like it{listed and ': '}{listed}"


def for_panel(texts: Iterable[str]) -> list[str]:
    found = [*texts]
    names = bpy.data.objects.keys() if len(found) >= _FEWEST_MERGED else ()
    return [*map(in_captions, merged(found, names))]


def for_report(operator: Any, texts: Iterable[str]) -> list[str]:
    """A script is told the names that it would set."""
    if operator.options.is_invoke:
        return for_panel(texts)
    return merged(texts, bpy.data.objects.keys())
