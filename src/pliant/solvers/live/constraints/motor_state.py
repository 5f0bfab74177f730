"""The drives of rigid bodies in Live. `materials.motor` has the law.

A drive's two springs take turns with the contacts, and start each substep from their last pull.
Like a rigid body, a drive is a row of vectors, and all is for a unit of mass.
"""

from pliant.arrays import Array
from pliant.materials.motor import Motor

# In m/s². A lighter body is given more mass, as a geared motor gives a finger. Otherwise its drive
# would press it deep into things within one substep.
MOST_ACCELERATION = 50.0

# Each of these is two rows: for the centre, and for turning, as moments.
LAW = 0  # The most that it moves the body in a substep, the share of lag kept, and the slack.
PACE, PULL, ERROR = 2, 4, 6  # The target's last velocity; an acceleration; the lag without nudges.
GOAL = 8  # For each node, its target's place and velocity, as in `lines`.
FIELDS = 16


def prepare(row: Array, motor: Motor, mass: float, h: float) -> float:
    """Writes a drive's law for a frame, and returns the mass that its body is to have."""
    mass = max(mass, motor.force / MOST_ACCELERATION)
    for spring, force in enumerate((motor.force, motor.turning)):
        row[LAW + spring] = force * h * h / mass, *motor.stepped(h)
    return mass
