"""How an island's motion is kept in a state. Islands merge, so what can be is kept by body."""

from collections.abc import Mapping

import numpy as np

from pliant.arrays import Array
from pliant.model.state import State
from pliant.solvers.final.contact.active_set import Rebounds
from pliant.solvers.final.contact.multipliers import Multipliers
from pliant.solvers.final.island import Island
from pliant.solvers.final.multistep import History
from pliant.solvers.final.potential import Motion
from pliant.solvers.final.step_control import FIRST


def prefix_of(island: Island) -> str:
    return f"final/{'+'.join(map(str, island.members))}/" + "bare/" * island.bare


def _paces(island: Island) -> list[str]:
    return [f"final/{island.members[own]}/pace" for own in island.owner[island.links[:, 0]]]


def _movable(island: Island) -> list[tuple[str, slice]]:
    """Each body's prefix and nodes."""
    ends = [*island.firsts[1:], len(island.free)]
    return [
        (f"final/{island.members[own]}/", slice(island.firsts[own], ends[own]))
        for own in np.flatnonzero(island.is_movable)
    ]


def _untouched(island: Island) -> tuple[Array, Array]:
    """Boosts and dents. These and the pairs are remembered as if nothing had been culled."""
    return np.ones(len(island.skins.embedding)), np.zeros(len(island.skins.nodes), np.bool_)


def recalled(island: Island, state: State) -> Motion:
    """Once the frame has begun. A body with no past has been moving freely."""
    memory, prefix, free = state.memory, prefix_of(island), island.free[:, None]
    x, v = state.positions[island.nodes], state.velocities[island.nodes]
    v *= not island.scene.quasistatic
    pull, flow = island.loads.at(x)
    first = 1 / (island.rate * island.scene.substeps) if island.scene.substeps else FIRST
    drag, damping = (island.drag + flow)[:, None], island.damping[:, None]
    # What dies away within a step leaves no acceleration to go on with.
    unhindered = (pull - drag * v) / (1 + (first * drag) ** 2)
    if (
        damping.any()
        and v.any()
        and not all(n + "parabolas" in memory for n, _ in _movable(island))
    ):
        wobble = v - island.damper.rigid_velocities(x, v)
        unhindered -= damping * wobble / (1 + (first * damping) ** 2)
    unhindered *= free
    parabolas, lengths = np.stack([v, unhindered, unhindered, 0 * v]), []
    for name, nodes in _movable(island):
        if name + "parabolas" in memory:
            parabolas[:, nodes] = memory[name + "parabolas"]
            # Keyed loads change at once between frames.
            parabolas[1:3, nodes] += (pull[nodes] - memory[name + "pull"]) * free[nodes]
        lengths.append(memory.get(name + "lengths", np.full(3, first)))
    last, before, coming = np.min(lengths or [np.full(3, first)], axis=0).tolist()
    slope, curvature, acceleration, jerk = parabolas

    def stored(names: str, fresh: Mapping[str, Array]) -> list[Array]:
        """Of pairs, whose keys come first."""
        keys, *others = (memory.get(prefix + names + name, array) for name, array in fresh.items())
        keys, has = island.cull.part.from_whole(keys)
        return [keys, *(column[has] for column in others)]

    boost, dented = _untouched(island)

    return Motion(
        History(x, slope, curvature, v, acceleration, jerk, (last, before)),
        coming,
        Multipliers(*stored("", Multipliers.new(np.zeros(0, np.int64))._asdict())),
        Rebounds(*stored("rebounds/", Rebounds.none()._asdict())),
        memory.get(prefix + "boost", boost)[island.cull.part.vertices],
        memory.get(prefix + "dented", dented)[island.cull.nodes],
        float(memory.get(prefix + "surplus", 0.0)),
        np.array([memory.get(name, np.zeros((4, 3))) for name in _paces(island)]),
    )


def remembered(island: Island, motion: Motion) -> dict[str, Array]:
    """All but the positions and the velocities."""
    (boost, dented), cull, history = _untouched(island), island.cull, motion.history
    boost[cull.part.vertices], dented[cull.nodes] = motion.boost, motion.dented
    own = {"boost": boost, "dented": dented}
    own |= motion.pairs._asdict() | {"surplus": np.array(motion.surplus)}
    own |= {f"rebounds/{name}": array for name, array in motion.rebounds._asdict().items()}
    own |= {name: cull.part.in_whole(own[name]) for name in ("keys", "rebounds/keys")}
    memory = {prefix_of(island) + name: array for name, array in own.items()}
    parabolas = np.stack([history.slope, history.curvature, history.acceleration, history.jerk])
    pull = island.loads.at(history.x)[0]
    for name, nodes in _movable(island):
        memory[name + "pull"] = pull[nodes][: None if island.scene.fields else 1]
        memory[name + "parabolas"] = parabolas[:, nodes]
        memory[name + "lengths"] = np.array([*history.lengths, motion.length])
    return memory | dict(zip(_paces(island), motion.pace, strict=True))


def inherited(
    memory: Mapping[str, Array], count: int, olds: Mapping[int, Array]
) -> dict[str, Array]:
    """What is kept by body. For those that are remeshed, `olds` has each new node's old one."""
    kept = {}
    for index in range(count):
        for name in ("pull", "parabolas", "lengths", "pace"):
            if (array := memory.get(key := f"final/{index}/{name}")) is not None:
                is_by_node = index in olds and array.ndim > 1 and array.shape[-2] > 1
                kept[key] = array[..., olds[index], :] if is_by_node else array
    return kept
