"""Uses every kernel of the library, with each signature that a scene can give it."""

from __future__ import annotations

import gc
import re
import tempfile
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np
from numba.core.dispatcher import Dispatcher

import pliant
from pliant.compute.cache import KernelCache
from pliant.geometry.decimation import decimated_with_homes
from pliant.geometry.distance_field import distance_field
from pliant.geometry.polylines import thinned_chains
from pliant.geometry.shapes import ball, box, chain, sheet
from pliant.preview.pictures import write_preview
from pliant.solvers import warmup
from pliant.solvers.live.gpu.colouring import in_any_order, in_order


def _variants() -> list[pliant.Body]:
    """Live fuses a sweep for each combination of these settings."""
    line = np.linspace((0, 0, 0), (0.4, 0, 0), 4)
    solid = {"kind": "solid", "mesh": pliant.Mesh(*box()), "resolution": 1}
    cloth = {"kind": "cloth", "mesh": pliant.Mesh(*sheet((0.5, 0.5), (3, 3)))}
    rod = {"kind": "rod", "mesh": pliant.Mesh(line, edges=chain(4)), "keep_bends": True}
    choices = [
        (solid, [{"fibre_curve": line}, {"fail_stretch": 2}, {"yield_stretch": 1.1}]),
        (cloth, [{"stretch_limit": 0.1}, {"yield_angle": 20}]),
        (rod, [{"yield_angle": 20}]),
    ]
    bodies: list[pliant.Body] = []
    for usual, features in choices:
        for chosen in product(*(({}, feature) for feature in features)):
            own = {name: value for feature in chosen for name, value in feature.items()}
            place = len(bodies)
            bodies.append(pliant.Body(name=f"{place}", location=(2 * place, 0, 0), **usual, **own))
    return bodies


def use() -> None:
    for milestone in warmup.Milestone:
        warmup.reach(milestone)
    pliant.Simulation(pliant.Scene(bodies=_variants()), warn=False).step()
    pliant.Simulation(pliant.Scene(bodies=_variants()[-1:], solver="final"), warn=False).step()
    vertices, triangles = ball()
    distance_field(vertices[triangles], 8)
    free, proxy = np.zeros(len(vertices), np.bool_), {"tolerance": 0.1}
    decimated_with_homes(vertices, triangles, free, longest=0.5, **proxy)
    thinned_chains(vertices, chain(len(vertices)), free, spacing=0.5, **proxy)
    jobs = np.zeros((2, 2), np.int64)
    in_order(jobs, jobs[0]), in_any_order(jobs)
    cube = pliant.Mesh(*box())
    cushion = pliant.Body(name="cushion", kind="solid", mesh=cube, resolution=1, density=100)
    brick = pliant.Body(name="brick", kind="rigid", mesh=cube, location=(0, 0, 1.002))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scene = pliant.Scene(bodies=[cushion, brick], solver="final", frame_end=4)
        bake = pliant.bake(scene, Path(folder, "bake"))
        bake.report()
        write_preview(bake, Path(folder, "picture.png"), [4])


def kernels() -> list[Dispatcher]:
    """All that are cached, whether or not they have been used."""
    source = Path(pliant.__file__).parent
    for file in source.rglob("*.py"):
        if re.search(r"^@(kernel|stage|parallel)", file.read_text("utf-8"), re.MULTILINE):
            import_module(".".join(file.relative_to(source.parent).with_suffix("").parts))
    found = (each for each in gc.get_objects() if isinstance(each, Dispatcher))
    return [each for each in found if isinstance(each._cache, KernelCache)]
