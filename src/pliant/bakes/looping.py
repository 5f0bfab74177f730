"""Blends the end of a bake into its start, so that it can play round and round."""

import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.bakes.deriving import derived
from pliant.bakes.motion import motion_peaks
from pliant.bakes.publishing import listed
from pliant.bakes.reading import Bake, open_bake
from pliant.errors import InputError
from pliant.formats import pc2, retrying
from pliant.scene.body import Kind

_CLOSED = 1e-5  # Of a body's size. A node that ends this near to its start loops already.


def _slope(samples: Array) -> Array:
    """At the first of three, to second order."""
    return np.asarray(2 * samples[1] - 1.5 * samples[0] - 0.5 * samples[2])


def _rigid(nodes: Array, shape: Array) -> Array:
    """`shape`, turned and moved to lie nearest to `nodes` (Kabsch)."""
    shape, middle = shape - shape.mean(axis=0), nodes.mean(axis=0)
    left, _, right = np.linalg.svd(shape.T @ (nodes - middle))
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    return np.asarray(shape @ left @ right + middle)


def _write_loop(source: Path, target: Path, entry: dict[str, Any], blend: int) -> None:
    """Adds a cubic that starts flat, and ends on the gaps in place and in velocity."""
    nodes, count = entry["nodes"], entry["samples"]
    head, tail = (pc2.read_samples(source, nodes, at, 3).astype(float) for at in (0, count - 3))
    gap, turn = head[0] - tail[-1], _slope(head) + _slope(tail[::-1])
    # Pins that ride a cyclic rig must stay on it.
    turn[np.linalg.norm(gap, axis=1) <= _CLOSED * np.ptp(head[0], axis=0).max()] = 0
    shutil.copyfile(source, target)
    with retrying.opened(target, "r+b") as file:
        file.seek(pc2.file_size(nodes, count - blend))
        for step in range(1, blend):
            own, s = pc2.read_sample(source, nodes, count - 1 - blend + step), step / blend
            moved = own + s * s * ((3 - 2 * s) * gap + (s - 1) * blend * turn)
            is_rigid = entry["kind"] == Kind.RIGID
            file.write(pc2.sample_bytes(_rigid(moved, own) if is_rigid else moved))
        file.write(pc2.sample_bytes(head[0]))


def _check(bake: Bake, blend: int) -> None:
    if not bake.is_complete or len(bake.frames) < 3:
        raise InputError("Only a finished bake of three frames or more can loop. Bake more.")
    if not isinstance(blend, int) or not 2 <= blend < len(bake.frames):
        raise InputError(
            f"The blend is {blend!r} frames. Give from 2 to {len(bake.frames) - 1}, which is all "
            "that the bake has."
        )
    for name in bake.bodies:
        if bake.can_fail(name) and bake.torn(name, bake.frames[-1]).any():
            raise InputError(f'body "{name}": it tears, so it cannot loop. Raise its fail_stretch.')


def loop_bake(bake: Bake, folder: str | os.PathLike[str], blend: int) -> Bake:
    """A new bake whose last frame is its first, and arrives there at the speed it leaves with.

    Only the last `blend` frames differ from `bake`. Contact is not solved again, and colliders
    keep their own motion.
    """
    _check(bake, blend)
    target = Path(folder)
    with derived(bake, target) as contents:
        files = contents["files"]
        for entry in contents["bodies"]:
            if entry["samples"] > 1 and entry["kind"] != Kind.COLLIDER:
                name, scratch = entry["name"], target / "loop.pc2"
                _write_loop(bake.nodes_file(name), scratch, entry, blend)
                entry["peaks"] = motion_peaks(
                    scratch, entry["nodes"], bake.frames, bake.fps, bake.embedding(name)
                )
                entry["files"]["nodes"] = listed(scratch, "nodes", files)
                retrying.replace(scratch, target / entry["files"]["nodes"])
        contents.pop("checkpoint", None)
        contents.pop("readings", None)  # A blend of two motions has no forces.
        holders = [*contents["bodies"], contents.get("substeps", {"files": {}})]
        used = {name for holder in holders for name in holder["files"].values()}
        contents |= {"loop": blend, "files": {n: each for n, each in files.items() if n in used}}
    return open_bake(target)
