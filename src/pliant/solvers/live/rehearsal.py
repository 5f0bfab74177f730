"""Builds up the forces that Live keeps between substeps, for a pose that comes without them.

From nothing, a resting body would sag and slip before its stresses and its friction held it. So it
is let go from that pose for a moment, several times over, and only the forces are kept.
"""

from dataclasses import replace

from pliant.model.inputs import Inputs
from pliant.model.state import State
from pliant.solvers.protocol import Solver

# In frames. Friction's mean load takes about so long to rise under a soft solid.
_PACES = 12 * (0.5,)
_GROUND = "live/arrays/layout.touch"
_FORCES = (".kept", "layout.forces", _GROUND)
_OF_CONTACT = ("live/contact/", "live/substeps/")


def rehearse(solver: Solver, start: State) -> None:
    """Leaves the solver in that state. The last try is as long as the first real step."""
    scene = solver.model.scene
    inputs, first = Inputs.at(scene, start.frame), Inputs.at(scene, start.frame + 1).pace
    solver.restore(start)
    moving = solver.state()
    solver.restore(replace(start, velocities=0 * start.velocities))
    still = solver.state()
    for pace, pose in (*((pace, still) for pace in _PACES), (first, moving)):
        solver.step(replace(inputs, scene={**inputs.scene, "time_scale": pace}))
        forces = {
            key: array
            for key, array in solver.state().memory.items()
            if key.endswith(_FORCES) or key.startswith(_OF_CONTACT)
        }
        if _GROUND in forces:  # A probe keeps its mean load, but not the spot that it has slid to.
            forces[_GROUND][:, :-1] = 0
        solver.restore(replace(pose, memory={**pose.memory, **forces}))
