"""When seams are drawn shut, and which of their stitches can then be welded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.geometry.stitching import Stitches, eased
from pliant.materials.energy import own_or
from pliant.materials.plate import PLATE
from pliant.model.constraints.seams import Thread
from pliant.model.elements import settings_in
from pliant.model.fitting import let_out, softened
from pliant.model.inputs import Inputs, first_rate
from pliant.model.model import Model
from pliant.model.overlap import place_name
from pliant.solvers.live.work_budget import EARTH
from pliant.solvers.tailoring.topology import Cloth

_SPEED = 0.5  # Of the longest stitch, in sizes of the cloth a second.
_LONGEST, _GRACE = 1.0, 0.25  # Seconds: to draw a seam shut, and for what lags to follow.
_GENTLE = 0.6  # The share of the first time before the pull begins to rise.
_STILLING = 10.0  # 1/s: the drag on cloth that is being sewn.
_STARCHED, _MOST_STARCH = 0.09, 50.0  # Its bending length, in its size, and the most factor for it.
_FORCED = 1.5  # Edges.
_WORTH_SAYING = 0.03
_SUSPENDED = dict.fromkeys(("field_scale", "pressure"), 0.0)


def threads_of(model: Model, cloths: Sequence[Cloth]) -> tuple[Thread, ...]:
    places = {body.name: index for index, body in enumerate(model.scene.bodies)}
    within = [Thread.within(model, c.index, c.form.pairs) for c in cloths if len(c.form.pairs)]
    between = [
        Thread.between(model, (places[seam.bodies[0]], places[seam.bodies[1]]), stitches)
        for seam in model.scene.seams
        if len((stitches := Stitches.of(seam.stitches)).a)
    ]
    return (*within, *between)


class Sewing:
    """All seams close together, while the cloth that they join is still and at first floats."""

    def __init__(self, model: Model, positions: Array) -> None:
        self._scene, longest = model.scene, 0.0
        for thread in model.seams:
            cloths = [positions[model.bodies[index].nodes] for index in thread.bodies]
            gap, size = thread.gaps(positions).max(), np.ptp(np.vstack(cloths), axis=0).max()
            longest = max(longest, (gap > thread.reach) * gap / (_SPEED * size))
        self._notes: dict[str, str] = {}
        self._frames = int(np.ceil(min(longest, _LONGEST) * first_rate(self._scene)))
        self._last = self._frames and self._frames + int(np.ceil(_GRACE * first_rate(self._scene)))

    def begin_frame(self, model: Model, positions: Array, inputs: Inputs, frame: int) -> Inputs:
        """Returns the inputs by which to step on from `frame`."""
        done, bodies = frame - self._scene.frame_start, list(inputs.bodies)
        gentle = _GENTLE * self._frames
        effort = max(done - gentle, 0) / (self._last - gentle) if done < self._last else 2.0
        for thread in model.seams:
            thread.draw(positions, done, self._frames, effort)
        for index in {i for thread in model.seams for i in thread.bodies if done < self._last}:
            is_closed = np.concatenate([t.is_closed for t in model.seams if index in t.bodies])
            if not is_closed.all():
                bodies[index] = _suspended(model, index, bodies[index], effort, is_closed.mean())
        for index in (t.bodies[0] for t in model.seams if t.is_own and done < self._last):
            bodies[index] = {
                **bodies[index],
                **softened(settings_in(self._scene.bodies[index], bodies[index])),
            }
        for index in {i for thread in model.seams for i in thread.bodies if done < self._last}:
            bodies[index] = {**bodies[index], "shrink": 0.0}  # Elastic would keep its seams apart.
        return replace(inputs, bodies=bodies)

    def is_over(self, frame: int) -> bool:
        return frame - self._scene.frame_start >= self._last

    def closing(self, cloth: Cloth, x: Array, thread: Thread | None, frame: int) -> Array:
        """By pair, whether to try to weld it. Those left open are tried ever more seldom."""
        pairs, is_open = cloth.nodes[cloth.base.pairs], ~cloth.topology.is_closed
        if not thread:
            return np.zeros_like(is_open)
        # Live's stitches may have caught on cloth that they have let through.
        is_forced = not self._scene.exact and self._last and self.is_over(frame)
        reach = max(thread.reach, _FORCED * thread.spacing * bool(is_forced))
        is_open &= (pairs[:, 0] != pairs[:, 1]) & (cloth.pins[pairs] < 1).any(axis=1)
        is_near = is_open & (np.linalg.norm(x[pairs[:, 0]] - x[pairs[:, 1]], axis=1) < reach)
        since = frame - self._scene.frame_start - self._last
        is_due = since.bit_count() < 2 if since >= 0 else (is_near == is_open).all()
        return np.asarray(is_near & is_due)

    @staticmethod
    def closed(cloth: Cloth, x: Array, thread: Thread) -> Array:
        """By pair, whether it was welded in a start state. None was, unless most are shut."""
        pairs = cloth.nodes[cloth.base.pairs]
        is_open = (pairs[:, 0] != pairs[:, 1]) & (cloth.pins[pairs] < 1).any(axis=1)
        gaps, reach = np.linalg.norm(x[pairs[:, 0]] - x[pairs[:, 1]], axis=1), thread.reach
        is_shut = is_open.any() and np.median(gaps[is_open]) < max(reach, thread.spacing / 2)
        return np.asarray(is_open & is_shut & (gaps < max(reach, _FORCED * thread.spacing)))

    def fitted(
        self,
        cloth: Cloth,
        earlier: Cloth,
        poses: tuple[Array, Array],
        inputs: Inputs | None,
        frame: int,
    ) -> Array:
        """The pattern of a cloth that has just been welded. `poses` are from before and after."""
        form, body, pattern = cloth.form, cloth.body.body, cloth.form.rest_shape.triangles
        if inputs and frame - self._scene.frame_start <= self._last:
            settings = settings_in(body, inputs.bodies[cloth.index])
            corners = poses[0][earlier.corners[cloth.faces]]
            pattern, growth = let_out(pattern, form.warp, corners, settings)
            if growth > _WORTH_SAYING:
                if not self._scene.exact:  # What a forced weld has bridged becomes a gusset.
                    pattern, _ = let_out(pattern, form.warp, poses[1][form.faces], settings)
                self._notes[f"{cloth.index}/let out"] = (
                    f"{body.name} was too tight to sew, and was let out by up to {growth:.0%}"
                )
        return eased(form.faces, pattern, cloth.changes_from(earlier))

    def messages(self, model: Model, positions: Array, frame: int) -> dict[str, str]:
        """Of the seams that are still open a while after they should have closed."""
        found = dict(self._notes)
        for thread in model.seams if frame - self._scene.frame_start == 2 * self._last else ():
            if (gaps := thread.gaps(positions)).max() > thread.reach:
                names = " and ".join(
                    dict.fromkeys(self._scene.bodies[i].name for i in thread.bodies)
                )
                place = place_name(thread.places(positions)[gaps.argmax()].round(5) + 0.0)
                found[f"{thread.bodies}/open"] = (
                    f"A seam of {names} is still {gaps.max():.2g} m open on frame {frame}, near "
                    f"{place}; something is in its "
                    "way, pins hold it apart, or the garment is too small"
                )
        return found


def _suspended(
    model: Model, index: int, values: Mapping[str, Any], effort: float, closed: float
) -> Mapping[str, Any]:
    """At first it is starched too, so that a panel slides into place instead of crumpling.

    It takes its weight with the share of its stitches that have `closed`. A garment that tightened
    without any would ride up toward the waist, and friction would keep it there.
    """
    body = model.bodies[index]
    settings, size = settings_in(body.body, values), np.ptp(body.discrete.positions, axis=0).max()
    wanted = body.density * body.body.thickness * EARTH * (_STARCHED * size) ** 3
    starch = np.clip(wanted / (PLATE.moduli(settings)[0] + 1e-300), 1, _MOST_STARCH)
    bending = own_or(settings, "bending_young", "young") * starch ** max(1 - 2 * effort, 0)
    drag = max(values["air_drag"], _STILLING)
    weight = values["gravity_scale"] * float(closed) * min(2 * effort, 1)
    changed = {"gravity_scale": weight, "air_drag": drag, "bending_young": float(bending)}
    return {**values, **_SUSPENDED, **changed}
