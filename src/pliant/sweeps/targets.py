"""What a name such as `jelly.young` stands for in a scene, and the scene with new values there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pliant.errors import InputError, about
from pliant.formats.files import locate
from pliant.formats.meshes import load_mesh
from pliant.formats.scene_file import PlacedRobot
from pliant.scene.body import Body
from pliant.scene.constraint import Constraint
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh
from pliant.scene.recipes import Recipe
from pliant.scene.robot_settings import RobotSettings
from pliant.scene.scene import Scene
from pliant.scene.settings import Effect, Setting, settings_of, suggestion
from pliant.scene.values import Vector

_MESH, _RECIPE, _JOINTS, _AXES = "mesh", "recipe", "joints.", "xyz"


@dataclass(frozen=True)
class Target:
    role: str  # The heading that its owner has in a scene file.
    place: int  # Among those with that heading.
    setting: str
    axis: int | None = None
    declaration: Setting | None = None  # A mesh, a recipe and a joint have none.

    @property
    def is_mesh(self) -> bool:
        return self.setting == _MESH

    def overlaps(self, other: "Target") -> bool:
        same = (self.role, self.place, self.setting) == (other.role, other.place, other.setting)
        return same and (self.axis == other.axis or None in (self.axis, other.axis))


class Template:
    """The scene that a sweep varies. Paths of meshes are relative to `folder`."""

    def __init__(self, scene: Scene, robots: Sequence[PlacedRobot], folder: Path) -> None:
        self.scene, self._robots, self._folder = scene, robots, folder
        self._meshes: dict[str, Mesh] = {}

    def _owners(self) -> Iterator[tuple[str, str, int, Any]]:
        """Each name, with its role, its place and what it names."""
        yield "scene", "scene", 0, self.scene
        named: dict[str, Sequence[Any]] = {
            "robot": self._robots,
            "body": self.scene.bodies,
            "field": self.scene.fields,
            "constraint": self.scene.constraints,
        }
        for role, owners in named.items():
            yield from ((each.name, role, n, each) for n, each in enumerate(owners) if each.name)
        for place, pair in enumerate(self.scene.contact_pairs):
            for name in dict.fromkeys(map("+".join, (pair.materials, pair.materials[::-1]))):
                yield name, "contact_pair", place, pair

    def find(self, key: str) -> Target:
        """Names may hold dots, so the key is matched against each, never split."""
        near = [
            (key.removeprefix(prefix), name, owner, _targets(role, place, owner))
            for name, role, place, owner in self._owners()
            for prefix in (f"{name}.", f"{role}.{name}.")
            if key.startswith(prefix)
        ]
        found = [(name, owner, known[rest]) for rest, name, owner, known in near if rest in known]
        if len(found) == 1:
            _check_matters(*found[0][1:])
            return found[0][2]
        if found:
            name, _, target = found[0]
            if all(other.role == target.role for _, _, other in found):
                raise InputError(f'more than one {target.role} is named "{name}". Rename one.')
            raise InputError(f'more than one thing is named "{name}". Write {target.role}.{key}.')
        if near:
            rest, name, _, known = min(near, key=lambda each: len(each[0]))
            whole = [setting for setting, target in known.items() if target.axis is None]
            raise InputError(f'"{name}" has no setting "{rest}". {suggestion(rest, whole)}')
        raise InputError(self._unknown(key))

    def _unknown(self, key: str) -> str:
        owners = list(self._owners())
        for name, role, place, owner in owners:
            if key in _targets(role, place, owner):
                return f'it does not say whose setting this is. Did you mean "{name}.{key}"?'
        name = key.rpartition(".")[0] or key
        hint = suggestion(name, (each[0] for each in owners))
        return (
            f'the scene has no body, robot, field, constraint or contact pair named "{name}". '
            f"{hint}"
        )

    def varied(self, values: Mapping[Target, Any]) -> Scene:
        """Each owner takes its values at once, as some are checked against each other."""

        def changed(role: str, place: int, owner: Any) -> dict[str, Any]:
            own: dict[str, Any] = {}
            for target, value in values.items():
                if (target.role, target.place) == (role, place):
                    own[target.setting] = self._whole(target, value, own, owner)
            if _RECIPE in own:
                recipe = own.pop(_RECIPE)
                with about(owner.label):
                    recipe = recipe if isinstance(recipe, Recipe) else Recipe.named(recipe)
                    return recipe.values_for(owner.kind) | own
            return own

        def renewed(role: str, owners: Sequence[Any]) -> list[Any]:
            return [
                replace(owner, **own) if (own := changed(role, place, owner)) else owner
                for place, owner in enumerate(owners)
            ]

        links: dict[str, Body] = {}
        held: dict[str, Constraint] = {}
        for place, placed in enumerate(self._robots):
            if own := changed("robot", place, RobotSettings(**placed.settings)):
                moved = [name for name in own if name.startswith(_JOINTS)]
                joints = placed.joints | {n.removeprefix(_JOINTS): own.pop(n) for n in moved}
                robot = placed.varied(joints, placed.settings | own)
                if [b.name for b in robot.bodies] != [b.name for b in placed.bodies]:
                    raise InputError(
                        f'robot "{placed.name}" would have other bodies. Sweep those values apart.'
                    )
                links |= {body.name: body for body in robot.bodies}
                held |= {each.name: each for each in robot.constraints}
        return replace(
            self.scene,
            bodies=renewed("body", [links.get(body.name, body) for body in self.scene.bodies]),
            constraints=renewed(
                "constraint", [held.get(c.name, c) for c in self.scene.constraints]
            ),
            fields=renewed("field", self.scene.fields),
            contact_pairs=renewed("contact_pair", self.scene.contact_pairs),
            **changed("scene", 0, self.scene),
        )

    def _whole(self, target: Target, value: Any, changed: dict[str, Any], owner: Any) -> Any:
        """The setting's value, from that of one axis or from the path of a mesh."""
        if target.is_mesh and isinstance(value, str | Path):
            if (name := str(value)) not in self._meshes:
                with about(owner.label):
                    self._meshes[name] = load_mesh(locate(self._folder, name))
            return self._meshes[name]
        if target.axis is None:
            return value
        vector = changed.get(target.setting, getattr(owner, target.setting))
        if isinstance(vector, Keys):
            raise InputError(f"{target.setting} is animated, so vary it whole, not by one axis.")
        return [value if axis == target.axis else entry for axis, entry in enumerate(vector)]


def _targets(role: str, place: int, owner: Any) -> dict[str, Target]:
    found = {name: Target(role, place, name) for name in (_MESH, _RECIPE)} if role == "body" else {}
    for name, declared in settings_of(RobotSettings if role == "robot" else type(owner)).items():
        found[name] = Target(role, place, name, None, declared)
        for axis, letter in enumerate(_AXES if isinstance(declared.type, Vector) else ""):
            found[f"{name}.{letter}"] = Target(role, place, name, axis, declared)
    if role == "robot":
        joints = (_JOINTS + joint.name for joint in owner.robot.joints if joint.is_free)
        found |= {name: Target(role, place, name) for name in joints}
    return found


def _check_matters(owner: Any, target: Target) -> None:
    if not (declared := target.declaration):
        return
    if declared.effect is Effect.NONE and target.setting != "frame_end":
        reason = "does not affect the motion"
    elif declared.kinds and owner.kind not in declared.kinds:
        reason = f"does not apply to a {owner.kind} {target.role}"
    else:
        return
    raise InputError(f"{target.setting} {reason}, so the bakes would be alike. Vary another.")
