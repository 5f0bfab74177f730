"""Scene files: TOML whose keys are the declared settings."""

import dataclasses
import io
import os
import re
import tomllib
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pliant.errors import InputError, PliantWarning, about
from pliant.formats.files import BACKSLASHES, locate, read_bytes
from pliant.formats.meshes import SUFFIXES, load_mesh
from pliant.formats.npz import read_arrays
from pliant.formats.text import decode
from pliant.formats.urdf import load_robot
from pliant.scene.articulation import Articulation
from pliant.scene.body import Body
from pliant.scene.constraint import Constraint
from pliant.scene.contact_pair import ContactPair
from pliant.scene.field import Field
from pliant.scene.hook import Hook
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh
from pliant.scene.recipes import Recipe
from pliant.scene.robot import Robot
from pliant.scene.robot_settings import RobotSettings
from pliant.scene.scene import Scene
from pliant.scene.seam import Seam
from pliant.scene.settings import settings_of, suggestion

VERSION = 2  # A file with no `version` key is read as 1, in every release.
_HEADINGS = ("version", "scene", "body", "robot", "contact_pair", "field", "seam", "constraint")
_REQUIRED = ("name", "kind", "mesh")
_HINTS = {  # By the characters that give the mistake away.
    "\\": BACKSLASHES,
    "\u201c\u201d\u2018\u2019": "Use straight quotes.",
    "\u00a0": "Retype its spaces: one is a no-break space, as pasted from a web page.",
    "\u2212\u2013": "Retype its minus sign.",
}


class PlacedRobot(NamedTuple):
    """A `[[robot]]` of a scene file."""

    name: str
    robot: Robot
    joints: dict[str, Any]
    bodies: list[Body]
    settings: dict[str, Any]
    constraints: list[Constraint]
    # What else `Robot.articulated` was given, if that made it.
    articulation: dict[str, Any] | None = None

    def varied(self, joints: dict[str, Any], settings: dict[str, Any]) -> "PlacedRobot":
        """With its bodies and constraints made anew."""
        if self.articulation is None:
            parts = Articulation(self.robot.bodies(self.name, joints, **settings), [])
        else:
            parts = self.robot.articulated(self.name, joints, **self.articulation, **settings)
        return self._replace(joints=joints, settings=settings, **parts._asdict())


def load_scene(path: str | os.PathLike[str]) -> Scene:
    """Reads and checks a scene file and its meshes, whose paths are relative to it."""
    scene, robots = load_scene_and_robots(path)
    warn_of_robots(robots)
    return scene


def warn_of_robots(robots: Iterable[PlacedRobot]) -> None:
    for each in robots:
        for message in each.robot.messages:
            warnings.warn(f'robot "{each.name}": {message}', PliantWarning, stacklevel=3)


def load_scene_and_robots(path: str | os.PathLike[str]) -> tuple[Scene, list[PlacedRobot]]:
    file = Path(path)
    with about(file):
        if file.suffix.lower() in SUFFIXES:
            raise InputError(f'it is a mesh. Give a scene file that has mesh = "{file.name}".')
        if file.suffix.lower() in (".urdf", ".xacro"):
            raise InputError(
                f'it is a robot. Give a scene file with a [[robot]] that has urdf = "{file.name}".'
            )
        document = _parse(decode(read_bytes(file)))
        version = document.get("version", 1)
        if type(version) is not int or not 1 <= version <= VERSION:
            raise InputError(
                f"it has version = {version!r}, but Pliant reads up to {VERSION}. Update Pliant."
            )
        _check_keys(document, _HEADINGS)
        world = document.get("scene", {})
        if not isinstance(world, dict):
            raise InputError("the scene's settings must stand under one [scene] heading.")
        with about("[scene]"):
            _check_keys(world, settings_of(Scene))
            world = _with_files_read(world, file.parent)
        load = cache(lambda name: load_mesh(locate(file.parent, name)))
        tables = enumerate(_tables(document, "body"), 1)
        bodies = [_body(n, table, file.parent, load) for n, table in tables]
        bodies = bodies if version > 1 else [*map(_without_twist, bodies)]
        start = settings_of(Scene)["frame_start"].check("frame_start", world.get("frame_start", 1))
        robots = [_robot(table, file.parent, start) for table in _tables(document, "robot")]
        for name, uses in Counter(robot.name for robot in robots).most_common(1):
            if uses > 1:
                raise InputError(f'{uses} robots are named "{name}". Give each a name of its own.')
        bodies += [body for robot in robots for body in robot.bodies]
        pairs = [_contact_pair(table) for table in _tables(document, "contact_pair")]
        fields = [_field(table, file.parent) for table in _tables(document, "field")]
        world["seams"] = [_seam(table, file.parent) for table in _tables(document, "seam")]
        world["constraints"] = [
            *(_constraint(table, file.parent) for table in _tables(document, "constraint")),
            *(each for robot in robots for each in robot.constraints),
        ]
        return Scene(bodies=bodies, contact_pairs=pairs, fields=fields, **world), robots


def _tables(parent: dict[str, Any], heading: str) -> list[dict[str, Any]]:
    name = heading.rpartition(".")[2]
    tables = parent.get(name, [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(
            f"each {name} must stand under a [[{heading}]] heading, with double brackets."
        )
    return tables


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rpartition("\n")[2]
        hint = next((hint for marks, hint in _HINTS.items() if set(marks) & set(line)), "")
        raise InputError(
            f"it is not valid TOML: {error}, which reads {line.strip()[:60]!r}. {hint}".strip()
        ) from None


def _check_keys(table: dict[str, Any], known: Iterable[str]) -> None:
    for key in table:
        if key not in known:
            homes = (("[scene]", Scene), ("[[body]]", Body))
            hints = [
                f"It belongs under {title}." for title, owner in homes if key in settings_of(owner)
            ]
            raise InputError(
                f'unknown key "{key}". {hints[0] if hints else suggestion(key, known)}'
            )


def _with_files_read(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Puts the list or the keys that it holds in the place of each `{ file = "..." }`."""
    read = dict(table)
    for key, value in table.items():
        match value:
            case {"file": str(name), **others} if not others:
                with about(key):
                    read[key] = _stored(locate(folder, name))
    return read


def _stored(path: Path) -> Any:
    with about(path):
        match read_arrays(io.BytesIO(read_bytes(path))):
            case {"values": values, **others} if not others:
                return values
            case {"values": values, "frames": frames, **others} if (
                not others and frames.ndim == 1 and frames.shape == values.shape[:1]
            ):
                entries = values if values.ndim > 2 else values.tolist()
                return Keys(zip(frames.tolist(), entries, strict=True))
        raise InputError(
            "it must hold the array values and, for keys, frames with one entry for each value."
        )


def _body(number: int, table: dict[str, Any], folder: Path, load: Callable[[str], Mesh]) -> Body:
    with about(
        f'body "{table["name"]}"' if "name" in table else f"body {number}", table.get("name")
    ):
        _check_keys(table, (*_REQUIRED, *settings_of(Body), "deform", "hook", "recipe"))
        kind, shape = (str(table.get(key, "mesh")).strip().lower() for key in ("kind", "shape"))
        primitive = kind == "collider" and shape != "mesh"
        for key in _REQUIRED:
            if not isinstance(table.get(key), str) and not (
                primitive and key == "mesh" and key not in table
            ):
                raise InputError(f'{key} is required, as text in quotes: {key} = "...".')
        own = _with_files_read({k: v for k, v in table.items() if k != "hook"}, folder)
        own["hooks"] = [_hook(hook, folder) for hook in _tables(table, "body.hook")]
        if "mesh" in table:
            own["mesh"] = load(table["mesh"])
        if isinstance(own.get("fibre_curve"), str):
            own["fibre_curve"] = _curve(load(own["fibre_curve"]))
        for name in ("rest_vertices", "start_vertices"):
            if isinstance(own.get(name), str):
                own[name] = load(own[name]).vertices
        if "deform" in table:
            own["deform"] = _deform(own["deform"], load)
        if "recipe" in table:
            own = Recipe.named(own.pop("recipe"), own["kind"]).values_for(own["kind"]) | own
    return Body(**own)


def _without_twist(body: Body) -> Body:
    """In version 1, `keep_bends` alone keeps only the angles of a rod's bends."""
    is_old = body.twists and not dataclasses.replace(body, keep_bends=False).twists
    return dataclasses.replace(body, twist_young=0.0) if is_old else body


def _robot(table: dict[str, Any], folder: Path, frame_start: int) -> PlacedRobot:
    with about(f'robot "{table["name"]}"' if "name" in table else "[[robot]]"):
        own_keys = ("name", "urdf", "packages", "joints", "targets", "articulated")
        _check_keys(table, (*own_keys, *settings_of(RobotSettings)))
        for key in ("name", "urdf"):
            if not isinstance(table.get(key), str):
                raise InputError(f'{key} is required, as text in quotes: {key} = "...".')
        name, packages, joints = (table.pop(key, {}) for key in ("name", "packages", "joints"))
        if not isinstance(packages, dict) or not all(isinstance(p, str) for p in packages.values()):
            raise InputError('packages must be given by name: packages = { "arm" = "folder" }.')
        homes = {package: locate(folder, path) for package, path in packages.items()}
        robot = load_robot(locate(folder, table.pop("urdf")), homes)
        joints, targets = (
            _with_files_read(dict(_undotted(own, robot)), folder) if isinstance(own, dict) else own
            for own in (joints, table.pop("targets", None))
        )
        if not isinstance(is_articulated := table.pop("articulated", False), bool):
            raise InputError(f"articulated is {is_articulated!r}, but must be true or false.")
        if targets and not is_articulated:
            raise InputError("it has targets, which need articulated = true. Add that.")
        settings = _with_files_read(table, folder)
    articulation = {"targets": targets, "frame_start": frame_start} if is_articulated else None
    return PlacedRobot(name, robot, {}, [], {}, [], articulation).varied(joints, settings)


def _undotted(joints: dict[str, Any], robot: Robot, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Without its quotes, a name such as joint_1.0 is a table within a table."""
    names = [joint.name for joint in robot.joints]
    for key, value in joints.items():
        name = prefix + key
        is_part = name not in names and any(each.startswith(f"{name}.") for each in names)
        if is_part and isinstance(value, dict) and value and not {"keys", "file"} & set(value):
            yield from _undotted(value, robot, f"{name}.")
        else:
            yield name, value


def _hook(table: dict[str, Any], folder: Path) -> Hook:
    with about("hook"):
        for key in table:
            if key in settings_of(Body) and key not in settings_of(Hook):
                raise InputError(f"{key} is the body's. Move it above its [[body.hook]] heading.")
        _check_keys(table, settings_of(Hook))
        table = _with_files_read(table, folder)
    return Hook(**table)


def _deform(value: Any, load: Callable[[str], Mesh]) -> Keys:
    match value:
        case Keys():
            return value
        case {"keys": [*keys], **others} if not others and all(map(_names_a_file, keys)):
            return Keys((frame, load(name)) for frame, name in keys)
    raise InputError('deform must be given as { keys = [[frame, "file.obj"], ...] }.')


def _curve(mesh: Mesh) -> Any:
    starts, ends = mesh.edges.T
    if not len(starts) or (starts[1:] != ends[:-1]).any():
        raise InputError('fibre_curve must be a file of one line, such as "l 1 2 3" in an OBJ.')
    return mesh.vertices[[starts[0], *ends]]


def _names_a_file(key: Any) -> bool:
    return isinstance(key, list) and len(key) == 2 and isinstance(key[1], str)


def _field(table: dict[str, Any], folder: Path) -> Field:
    with about("[[field]]"):
        _check_keys(table, settings_of(Field))
        table = _with_files_read(table, folder)
    return Field(**table)


def _seam(table: dict[str, Any], folder: Path) -> Seam:
    with about("[[seam]]"):
        _check_keys(table, ("bodies", *settings_of(Seam)))
        table = _with_files_read(table, folder)
    return Seam(bodies=table.pop("bodies", ()), **table)


def _constraint(table: dict[str, Any], folder: Path) -> Constraint:
    with about(f'constraint "{table["name"]}"' if "name" in table else "[[constraint]]"):
        _check_keys(table, ("bodies", *settings_of(Constraint)))
        table = _with_files_read(table, folder)
    return Constraint(bodies=table.pop("bodies", ()), **table)


def _contact_pair(table: dict[str, Any]) -> ContactPair:
    with about("[[contact_pair]]"):
        _check_keys(table, ("materials", *settings_of(ContactPair)))
    return ContactPair(materials=table.pop("materials", ()), **table)
