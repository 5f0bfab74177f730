"""The boxes of a surface's patches; see `culled_skins`."""

from pliant.arrays import Array
from pliant.compute.jit import kernel
from pliant.contact.collision_mesh import Surface


@kernel
def enclose(surface: Surface, patches: Array, vertices: Array, boxes: Array) -> None:
    for facet in range(len(patches)):
        box = boxes[patches[facet]]
        for v in surface.facets[facet]:
            for axis in range(3):
                box[0, axis] = min(box[0, axis], vertices[v, axis] - surface.radius[v])
                box[1, axis] = max(box[1, axis], vertices[v, axis] + surface.radius[v])


@kernel
def mark_met(boxes: Array, others: Array, met: Array) -> None:
    for own in range(len(boxes)):
        for other in range(len(others)):
            if met[own]:
                break
            meets = True
            for axis in range(3):
                meets &= boxes[own, 0, axis] <= others[other, 1, axis]
                meets &= others[other, 0, axis] <= boxes[own, 1, axis]
            met[own] = meets
