"""A link's collision shapes, as one closed mesh."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.urdf_values import child, numbers, origin, text
from pliant.geometry import shapes
from pliant.geometry.closing import Mended, closed, united
from pliant.scene.mesh import Mesh
from pliant.scene.robot_motion import rounded

_AROUND = 24  # Sides of a round shape. A cylinder is then within 1% of its radius.
_SMALLEST = 1e-7  # Metres.


def link_mesh(link: Element, load: Callable[[str], Mesh]) -> tuple[Mesh | None, str]:
    """Also says what was repaired, if anything."""
    parts, counts, empty = [], [Mended()], 0
    for collision in link.findall("collision"):
        if len(geometry := child(collision, "geometry")) != 1:
            raise InputError("a <collision> needs a <geometry> with one shape in it. Give it one.")
        shape, place = geometry[0], origin(collision)
        points, faces = _mesh(shape, load) if shape.tag == "mesh" else _primitive(shape)
        vertices, triangles, mended = closed(points, faces)
        counts.append(mended)
        if len(triangles) and np.ptp(vertices, axis=0).max() > _SMALLEST:
            placed = vertices @ place[:3, :3].T + place[:3, 3]
            parts.append((rounded(placed), triangles))
        elif shape.tag == "mesh":
            name = shape.get("filename")
            raise InputError(f'the mesh "{name}" has no faces of any size. Check it and its scale.')
        else:
            empty += 1
    total = Mended(*map(sum, zip(*counts, strict=True)))
    return Mesh(*united(parts)) if parts else None, _told(total, empty)


def _told(mended: Mended, empty: int) -> str:
    def count(number: int, thing: str) -> str:
        return f"{number:,} {thing}{'s' * (number != 1)}"

    holes = count(mended.holes, "hole")
    deeds = {
        f"{count(mended.shells, 'open shell')} closed ({holes})": mended.shells,
        f"{count(mended.plates, 'flat shell')} given a thickness": mended.plates,
        f"{count(mended.doubled, 'doubled triangle')} dropped": mended.doubled,
        f"{count(mended.turned, 'triangle')} turned to match the rest": mended.turned,
        f"{count(empty, 'shape')} of no size left out": empty,
    }
    return ", ".join(deed for deed, number in deeds.items() if number)


def _mesh(shape: Element, load: Callable[[str], Mesh]) -> tuple[Array, Array]:
    name, is_uniform = text(shape, "filename"), len(shape.get("scale", "").split()) == 1
    if not (scale := numbers(shape, "scale", 1 if is_uniform else (1, 1, 1))).all():
        raise InputError(f'the mesh "{name}" has a scale of 0. Give it a size on every axis.')
    mesh = load(name)
    return mesh.vertices * scale, mesh.triangles[:, :: -1 if (scale < 0).sum() % 2 else 1]


def _primitive(shape: Element) -> tuple[Array, Array]:
    if shape.tag == "box":
        return shapes.box(_sizes(shape, "size", 3))
    if shape.tag not in ("sphere", "cylinder", "capsule"):
        raise InputError(
            f"<{shape.tag}> is not a shape that Pliant reads. Use a mesh, box, sphere, cylinder "
            "or capsule."
        )
    (radius,) = _sizes(shape, "radius", 1)
    half = 0 if shape.tag == "sphere" else _sizes(shape, "length", 1)[0] / 2
    if shape.tag == "cylinder":
        top = np.array([[radius, half], [0, half]])
    else:
        rise = np.linspace(0, np.pi / 2, _AROUND // 4 + 1)
        top = np.column_stack([radius * np.cos(rise), half + radius * np.sin(rise)])
    return shapes.lathe(np.concatenate([top[::-1] * [1, -1], top]), _AROUND)


def _sizes(shape: Element, key: str, count: int) -> list[float]:
    if (sizes := numbers(shape, key, count)).min() < 0:
        raise InputError(f'<{shape.tag}> has {key}="{shape.get(key)}". Remove the minus sign.')
    return sizes.tolist()
