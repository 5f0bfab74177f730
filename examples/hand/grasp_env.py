"""A Gymnasium environment: close the hand on a block before the arm lifts it.

pip install ".[gym]" && python examples/hand/grasp_env.py
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import pliant

FINGERS = ("index", "middle", "ring", "thumb")
OPEN, SHUT = -0.62, -0.25  # Radians at a knuckle.
LAST_FRAME = 30  # The scene's keys have lifted the hand by then.
_SCATTER = 0.004  # m: how far from the middle the block may start.


class GraspEnv(gymnasium.Env):
    """An action sets each knuckle, from -1 for open to 1 for shut.

    It observes the joints, where the block is, and the force on each fingertip. The reward is the
    block's rise in centimetres, less a little for the motors' effort.
    """

    def __init__(self) -> None:
        scene = pliant.load_scene(Path(__file__).with_name("articulated.toml"))
        self.simulation = pliant.Simulation(scene)
        self._start = self.simulation.state()
        self.action_space = gymnasium.spaces.Box(-1, 1, (len(FINGERS),), np.float32)
        self.observation_space = gymnasium.spaces.Box(-1e3, 1e3, self._observe().shape, np.float64)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        positions, block = self._start.positions.copy(), self.simulation.model.body("block")
        positions[block.nodes, :2] += self.np_random.uniform(-_SCATTER, _SCATTER, 2)
        self.simulation.restore(replace(self._start, positions=positions))
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        simulation, angles = self.simulation, np.interp(action, (-1, 1), (OPEN, SHUT))
        before = simulation.transform("block")[2, 3]
        commands = {f"{name}_knuckle": angle for name, angle in zip(FINGERS, angles, strict=True)}
        simulation.step(pliant.Inputs(joints={"hand": commands}))
        rise = simulation.transform("block")[2, 3] - before
        reward = 100 * rise - 0.01 * abs(simulation.joints("hand").efforts).sum()
        return self._observe(), float(reward), False, simulation.frame >= LAST_FRAME, {}

    def _observe(self) -> Any:
        simulation, joints = self.simulation, self.simulation.joints("hand")
        touches = [simulation.contact_force(f"hand/{name}_tip") for name in FINGERS]
        block = simulation.transform("block")[:3, 3]
        return np.concatenate([joints.positions, joints.velocities, block, *touches])


def episode(env: GraspEnv, grip: float) -> float:
    """The return of a policy that always asks for the same."""
    env.reset(seed=0)
    total, is_over = 0.0, False
    while not is_over:
        _, reward, _, is_over, _ = env.step(np.full(len(FINGERS), grip, np.float32))
        total += reward
    return total


if __name__ == "__main__":
    grasping = GraspEnv()
    print(f"An open hand earns {episode(grasping, -1):.1f}, a shut one {episode(grasping, 1):.1f}.")
