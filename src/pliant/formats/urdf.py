"""URDF: a robot's links, their collision shapes and inertias, and its joints."""

import math
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from pliant.errors import InputError, about
from pliant.formats.files import read_bytes
from pliant.formats.markup import parse_xml
from pliant.formats.meshes import load_mesh_and_notes
from pliant.formats.packages import Packages, find_mesh
from pliant.formats.urdf_shapes import link_mesh
from pliant.formats.urdf_slips import slips
from pliant.formats.urdf_values import EXPAND, child, number, numbers, origin, text
from pliant.scene.joints import Joint, JointKind, Mimic
from pliant.scene.mesh import Mesh
from pliant.scene.robot import Link, Robot

_GREATEST = 1e12


def load_robot(path: str | os.PathLike[str], packages: Packages = None) -> Robot:
    """Reads a URDF file and its collision meshes. `Robot.messages` says what was mended.

    A `package://` path is looked for around the file. For one that is elsewhere, `packages` maps
    its name to its folder, or is a folder that holds it.
    """
    file = Path(path)
    with about(file):
        root = parse_xml(read_bytes(file, limited=True))
        for element in root.iter():
            if element.tag.startswith("xacro:"):
                raise InputError(f"it has <{element.tag}>, which is unexpanded xacro. {EXPAND}")
        if root.tag != "robot":
            raise InputError(f"it starts with <{root.tag}>, not <robot>. Give a URDF file.")
        messages = list(slips(root))

        @cache
        def load(name: str) -> Mesh:
            mesh, notes = load_mesh_and_notes(find_mesh(name, file.parent, packages))
            messages.extend(f'the mesh "{name}": {each}' for each in notes)
            return mesh

        joints = [_joint(element, messages) for element in root.findall("joint")]
        links = [_link(element, load, messages) for element in root.findall("link")]
        name = text(root, "name") if root.get("name", "").strip() else file.stem
        return Robot(name, links, joints, messages)


def _link(element: Element, load: Callable[[str], Mesh], messages: list[str]) -> Link:
    name = text(element, "name")
    with about(label := f'link "{name}"'):
        mesh, repairs = link_mesh(element, load)
    if repairs:
        messages.append(f"{label} was repaired: {repairs}")
    try:
        mass = number(child(element, "inertial/mass"), "value", 0)
    except InputError:
        mass = 0
        messages.append(f"{label} has a mass that is not a number, so it is left out")
    if mass < 0:
        messages.append(f"{label} has a negative mass, so it is left out")
    if not mass > 0:
        return Link(name, mesh)
    try:
        frame, tensor = origin(child(element, "inertial")), child(element, "inertial/inertia")
        moments = np.array(
            [[number(tensor, f"i{min(a + b, b + a)}", 0) for a in "xyz"] for b in "xyz"]
        )
    except InputError:
        messages.append(f"{label} has an inertia that is not numbers, so it is left out")
        return Link(name, mesh, mass)
    return Link(name, mesh, mass, frame[:3, 3], frame[:3, :3] @ moments @ frame[:3, :3].T)


def _joint(element: Element, messages: list[str]) -> Joint:
    name = text(element, "name")
    with about(label := f'joint "{name}"'):
        if (word := text(element, "type")) not in list(JointKind):
            raise InputError(
                f"its type {word!r} is not supported. Use {', '.join(JointKind)}, or a chain of "
                "them. To move the whole robot, key its location and rotation."
            )
        kind = JointKind(word)
        ends = text(child(element, "parent"), "link"), text(child(element, "child"), "link")
        if kind is JointKind.FIXED:
            return Joint(name, kind, *ends, origin(element), np.array([1.0, 0, 0]), 0.0, 0.0)
        axis = numbers(child(element, "axis"), "xyz", (1, 0, 0))
        if (length := np.linalg.norm(axis)) < 1e-12:
            raise InputError('its axis has no length. Give a direction, as in <axis xyz="0 0 1"/>.')
        limit = child(element, "limit")
        lower, upper = -math.inf, math.inf
        if kind is not JointKind.CONTINUOUS:
            if {"lower", "upper"} & set(limit.attrib):  # The one that is left out is 0.
                lower, upper = (number(limit, key, 0, math.inf) for key in ("lower", "upper"))
            else:
                messages.append(f"{label} is {kind} but has no limits, so it is unlimited")
        if lower > upper or lower == math.inf or upper == -math.inf:
            raise InputError(
                f"its limits run from {lower:g} to {upper:g}. Put the lower one first."
            )
        velocity = abs(number(limit, "velocity", 0, math.inf))
        mimic = None
        if (rule := element.find("mimic")) is not None:
            mimic = Mimic(
                text(rule, "joint"), number(rule, "multiplier", 1), number(rule, "offset", 0)
            )
        placed = origin(element), axis / length
        return Joint(
            name, kind, *ends, *placed, lower, upper, velocity, mimic, *_efforts(element, messages)
        )


def _efforts(joint: Element, messages: list[str]) -> Iterator[float]:
    for tag, key in (("limit", "effort"), ("dynamics", "damping"), ("dynamics", "friction")):
        try:
            yield min(abs(number(child(joint, tag), key, 0, math.inf)), _GREATEST)
        except InputError:
            name = text(joint, "name")
            messages.append(f'joint "{name}" has a {key} that is not a number, so it is left out')
            yield 0.0
