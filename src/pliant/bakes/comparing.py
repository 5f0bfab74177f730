"""Says in words how a scene differs from the one that a manifest describes."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pliant.scene.body import Body, Kind
from pliant.scene.body_options import NAMING
from pliant.scene.contact_pair import ContactPair
from pliant.scene.fingerprint import (
    changed_settings,
    constraint_digests,
    fingerprint,
    part_digests,
    plain_defaults,
    plain_settings,
    seam_digests,
)
from pliant.scene.scene import Scene
from pliant.scene.settings import Effect, settings_of

KEPT_ON_RESUMING = ("young", "resolution", "simplify", "twist_young")
STEPPED = "stepped"  # In place of a fingerprint, where more than the scene decided the motion.
_FIRST_RELEASE = "0.1.0"  # Its fingerprints leave out other defaults.
_PARTS = {
    "mesh": "its mesh has",
    "uvs": "its UVs have",
    "hooks": "its hooks have",
    "deform": "its deformation has",
}


def differences(manifest: Mapping[str, Any], scene: Scene) -> list[str]:
    if manifest["fingerprint"] == STEPPED:
        return ["it was recorded from a program's own steps"]
    if manifest["fingerprint"] == fingerprint(scene):
        return []
    is_first_release = manifest["pliant"] == _FIRST_RELEASE
    if is_first_release:
        manifest = _with_todays_defaults(manifest, scene)
    found = list(_settings(scene, manifest["settings"]))
    entries = manifest["bodies"]
    if len(entries) == len(scene.bodies):
        pairs = list(zip(scene.bodies, entries, strict=True))
        names = {entry["name"]: body.name for body, entry in pairs}
        for body, entry in pairs:
            found += [f"{body.label}: {text}" for text in _body(body, entry, names)]
    else:
        found += _roll_call([body.name for body in scene.bodies], [e["name"] for e in entries])
    found += _pairs(scene, manifest["contact_pairs"])
    found += _fields(scene, manifest.get("fields", []))
    found += ["the seams between bodies have changed"] * (
        seam_digests(scene) != manifest.get("seams", [])
    )
    found += _constraints(scene, manifest.get("constraints", []))
    return found or ["its fingerprint has changed"] * (not is_first_release)


def _with_todays_defaults(manifest: Mapping[str, Any], scene: Scene) -> Mapping[str, Any]:
    """What was baked with a default of its day matches a scene that sets that value, or none."""

    def updated(owner: Any, entry: Mapping[str, Any]) -> dict[str, Any]:
        changed, declared = changed_settings(owner), settings_of(type(owner))
        old = {name: each.released for name, each in declared.items() if each.released is not None}
        baked = old | entry["settings"]
        unset = {
            name: getattr(owner, name)
            for name, value in old.items()
            if name not in changed and baked[name] == value
        }
        return {**entry, "settings": baked | unset}

    entries = manifest["bodies"]
    if len(entries) == len(scene.bodies):
        entries = [updated(*pair) for pair in zip(scene.bodies, entries, strict=True)]
    return updated(scene, manifest) | {"bodies": entries}


def as_begun(manifest: Mapping[str, Any], scene: Scene) -> Scene:
    """The scene of this bake, in which no body changes its material or mesh with the default."""

    def begun(body: Body, entry: Mapping[str, Any]) -> Body:
        kept = dict(entry.get("begun_with", {}))
        if "simplify" not in entry["settings"]:  # It was begun by 0.1.0.
            kept["young"] = body.young or entry["settings"]["young"]
            if body.kind in (Kind.CLOTH, Kind.ROD):
                kept["simplify"] = False
                kept |= {"twist_young": 0.0} if body.twists else {}
            elif body.kind is Kind.SOLID and not body.resolution:
                kept["resolution"] = entry.get("effective", {}).get("resolution", 0.0)
        return replace(body, **kept)

    pairs = zip(scene.bodies, manifest["bodies"], strict=True)
    return replace(scene, bodies=[begun(*pair) for pair in pairs])


def _roll_call(now: list[str], baked: list[str]) -> Iterator[str]:
    counts = f"the number of bodies is {len(now)}, but was baked as {len(baked)}"
    names = [f'"{name}" is new' for name in now if name not in baked]
    names += [f'"{name}" is gone' for name in baked if name not in now]
    yield f"{counts} ({', '.join(names)})"


def _body(body: Body, entry: Mapping[str, Any], names: Mapping[str, str]) -> Iterator[str]:
    """`names` gives each baked body's name now."""
    if body.kind != entry["kind"]:
        yield f'kind is "{body.kind}", but was baked as "{entry["kind"]}"'
    digests = part_digests(body)
    for part, subject in _PARTS.items():
        if digests.get(part) != entry["digests"].get(part):
            yield f"{subject} changed"
    others = {name: entry["settings"].get(name, "") for name in NAMING}
    renamed = {name: names.get(other, other) for name, other in others.items()}
    yield from _settings(body, entry["settings"] | renamed)


def _pairs(scene: Scene, entries: list[dict[str, Any]]) -> Iterator[str]:
    baked = {tuple(entry["materials"]): entry for entry in entries}
    for pair in scene.contact_pairs:
        if entry := baked.pop(tuple(pair.materials), None):
            yield from (f"{pair.label}: {text}" for text in _settings(pair, entry))
        else:
            yield f"{pair.label} is new"
    yield from (f"{ContactPair(materials=materials).label} is gone" for materials in baked)


def _fields(scene: Scene, entries: list[dict[str, Any]]) -> Iterator[str]:
    if len(entries) != len(scene.fields):
        yield f"the number of fields is {len(scene.fields)}, but was baked as {len(entries)}"
        return
    changed, left = [], list(entries)
    for field in scene.fields:  # Their order does not count, and a rename in Blender changes it.
        if same := next((entry for entry in left if not any(_settings(field, entry))), None):
            left.remove(same)
        else:
            changed.append(field)
    for field, entry in zip(changed, left, strict=True):
        yield from (f"{field.label}: {text}" for text in _settings(field, entry))


def constraint_entries(scene: Scene) -> list[dict[str, Any]]:
    """For a manifest."""
    return [
        {"label": each.label, "digest": digest, "settings": plain_settings(each)}
        for each, digest in zip(scene.constraints, constraint_digests(scene), strict=True)
    ]


def _constraints(scene: Scene, entries: list[dict[str, Any]]) -> Iterator[str]:
    left, changed = list(entries), []
    for each, digest in zip(scene.constraints, constraint_digests(scene), strict=True):
        if same := next((entry for entry in left if entry["digest"] == digest), None):
            left.remove(same)
        else:
            changed.append(each)
    for each in changed:
        if entry := next((own for own in left if own["label"] == each.label), None):
            left.remove(entry)
            texts = [*_settings(each, entry["settings"])] or ["what it joins has changed"]
            yield from (f"{each.label}: {text}" for text in texts)
        else:
            yield f"{each.label} is new"
    yield from (f"{entry['label']} is gone" for entry in left)


def _settings(owner: Any, baked: Mapping[str, Any]) -> Iterator[str]:
    kind: type = type(owner)
    defaults, declared = plain_defaults(kind), settings_of(kind)
    for name, value in plain_settings(owner).items():
        now, then = json.loads(json.dumps([value, baked.get(name, defaults[name])]))
        default = json.loads(json.dumps(defaults[name]))
        # Compared as text, as in the fingerprint, where -0.0 is not 0.0.
        if declared[name].effect is Effect.NONE or now == then == default or str(now) == str(then):
            continue
        if isinstance(now, dict) or isinstance(then, dict):
            yield f"{name} has changed"
        else:
            close = _shown(now, 6) == _shown(then, 6)
            shown = [_shown(each, 17 if close else 6) for each in (now, then)]
            yield "{} is {}, but was baked as {}".format(name, *shown)


def _shown(value: Any, digits: int) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_shown(entry, digits) for entry in value)}]"
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)
