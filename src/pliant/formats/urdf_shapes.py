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

_AROUND = 24  # Sides of a round shape. Its faces are then within 1% of its radius.
_SMALLEST = 1e-9  # Metres.


def link_mesh(link: Element, load: Callable[[str], Mesh]) -> tuple[Mesh | None, Mended]:
    parts, counts = [], [Mended()]
    for collision in link.findall("collision"):
        if len(geometry := child(collision, "geometry")) != 1:
            raise InputError(
                "each <collision> needs a <geometry> with one shape in it. Give it one."
            )
        if geometry[0].tag == "mesh":
            vertices, triangles, mended = _mesh(geometry[0], load)
            counts.append(mended)
        else:
            vertices, triangles = _primitive(geometry[0])
        place = origin(collision)
        parts.append((vertices @ place[:3, :3].T + place[:3, 3], triangles))
    return Mesh(*united(parts)) if parts else None, Mended(*map(sum, zip(*counts, strict=True)))


def told(mended: Mended) -> str:
    def count(number: int, thing: str) -> str:
        return f"{number:,} {thing}{'s' * (number != 1)}"

    holes = count(mended.holes, "hole")
    deeds = {
        f"{count(mended.shells, 'open shell')} closed ({holes})": mended.shells,
        f"{count(mended.plates, 'flat shell')} given a thickness": mended.plates,
        f"{count(mended.doubled, 'doubled triangle')} dropped": mended.doubled,
        f"{count(mended.turned, 'triangle')} turned to match the rest": mended.turned,
    }
    return ", ".join(deed for deed, number in deeds.items() if number)


def _mesh(shape: Element, load: Callable[[str], Mesh]) -> tuple[Array, Array, Mended]:
    name, is_uniform = text(shape, "filename"), len(shape.get("scale", "").split()) == 1
    scale = numbers(shape, "scale", 1 if is_uniform else (1, 1, 1))
    if abs(scale).min() < _SMALLEST:
        raise InputError(f'the mesh "{name}" has a scale of 0. Give it a size on every axis.')
    mesh = load(name)
    vertices, triangles, mended = closed(mesh.vertices * scale, mesh.triangles)
    if not len(triangles):
        raise InputError(f'the mesh "{name}" has no faces with any area. Export it again.')
    return vertices, triangles, mended


def _primitive(shape: Element) -> tuple[Array, Array]:
    if shape.tag == "box":
        return shapes.box(_sizes(shape, "size", 3))
    if shape.tag not in ("sphere", "cylinder", "capsule"):
        raise InputError(
            f"<{shape.tag}> is not a shape that Pliant reads. Use a mesh, box, sphere, cylinder "
            "or capsule."
        )
    (radius,) = _sizes(shape, "radius", 1)
    is_ball = shape.tag == "sphere" or (
        shape.tag == "capsule" and not numbers(shape, "length", 1)[0]
    )
    half = 0 if is_ball else _sizes(shape, "length", 1)[0] / 2
    if shape.tag == "cylinder":
        top = np.array([[radius, half], [0, half]])
    else:
        rise = np.linspace(0, np.pi / 2, _AROUND // 4 + 1)
        top = np.column_stack([radius * np.cos(rise), half + radius * np.sin(rise)])
    return shapes.lathe(np.concatenate([top[::-1] * [1, -1], top[int(is_ball) :]]), _AROUND)


def _sizes(shape: Element, key: str, count: int) -> list[float]:
    if (sizes := numbers(shape, key, count)).min() < _SMALLEST:
        raise InputError(
            f'<{shape.tag}> has {key}="{shape.get(key)}", so it has no volume. Give it a size '
            "above 0, or delete its <collision>."
        )
    return sizes.tolist()
