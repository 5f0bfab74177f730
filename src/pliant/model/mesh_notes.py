"""Tells the user what was mended in the copy of a mesh that is simulated."""

from pliant.geometry.cleaning import Repairs, arealess, cleaned, tidied
from pliant.model.bodies.cage import CagePlan
from pliant.model.discretisation import Discretisation, TetMesh
from pliant.scene.body import Body, Kind


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def told(body: Body, repairs: Repairs) -> list[str]:
    deeds = (
        f"{_count(repairs.welded, 'vertex', 'vertices')} welded across cracks",
        f"{_count(repairs.doubled, 'doubled triangle', 'doubled triangles')} dropped",
        f"{_count(repairs.collapsed, 'collapsed triangle', 'collapsed triangles')} dropped",
        f"{_count(repairs.turned, 'triangle', 'triangles')} turned to match the rest",
    )
    done = ", ".join(deed for deed, number in zip(deeds, repairs, strict=True) if number)
    return [f"{body.name} was cleaned in a private copy: {done}"] if done else []


def mesh_notes(body: Body, discrete: Discretisation, plan: CagePlan | None) -> list[str]:
    if isinstance(discrete, TetMesh):
        return list(discrete.messages)
    if body.kind in (Kind.ROD, Kind.COLLIDER) or len(body.mesh.tets):
        return []
    vertices, triangles = body.mesh.vertices * body.scale, body.mesh.triangles
    kept, _, repairs = tidied(vertices, triangles)
    if plan:
        repairs = repairs._replace(turned=plan.turned)
    elif body.kind is Kind.CLOTH:
        repairs = repairs._replace(collapsed=repairs.collapsed + arealess(vertices, kept).sum())
    else:
        repairs = repairs._replace(welded=cleaned(vertices, triangles).repairs.welded)
    return told(body, repairs)
