"""Sets a bake up to be continued in a new folder, under animation that now reaches further."""

from pathlib import Path

from pliant.bakes import folders
from pliant.bakes.comparing import constraint_entries
from pliant.bakes.deriving import derived
from pliant.bakes.reading import Bake
from pliant.bakes.resuming import INTERRUPTED
from pliant.errors import InputError
from pliant.model.pose import is_driven
from pliant.scene.body import Body
from pliant.scene.fingerprint import fingerprint, part_digests, plain_settings
from pliant.scene.scene import Scene


def _build(body: Body) -> tuple[bool, ...]:
    """What a solver is built for from the start, and a checkpoint has no room for otherwise."""
    return is_driven(body), body.deform is not None, body.holds_gas, bool(body.repainted)


def begin_extension(bake: Bake, baked: Scene, longer: Scene, folder: Path) -> None:
    """Makes `folder` hold `bake` as an interrupted bake of `longer`, which can then be resumed.

    `baked` is the scene of the bake. `longer` must be the same shot, sampled on more frames: its
    added keys give it another fingerprint, for which a plain resume would refuse it.
    """
    last = bake.frames[-1]
    if longer.frame_end <= last:
        raise InputError(f"The bake reaches frame {last} already. Raise frame_end beyond that.")
    if "checkpoint" not in bake.manifest:
        why = "is a loop" if "loop" in bake.manifest else "has no checkpoint"
        raise InputError(f"The bake {why}, so it cannot be extended. Use another, or bake again.")
    bake.validate(baked)
    for before, body in zip(baked.bodies, longer.bodies, strict=True):
        if _build(before) != _build(body):
            raise InputError(
                f"{body.label}: it first moves, deforms, inflates or is repainted after frame "
                f"{last}, which the bake was not built for. Bake again."
            )
    with derived(bake, folder / folders.UNFINISHED) as contents:
        contents |= {
            "fingerprint": fingerprint(longer),
            "frame_end": longer.frame_end,
            "failure": INTERRUPTED,
            "settings": plain_settings(longer),
        }
        if longer.fields:
            contents["fields"] = [plain_settings(field) for field in longer.fields]
        if longer.constraints:
            contents["constraints"] = constraint_entries(longer)
        for entry, body in zip(contents["bodies"], longer.bodies, strict=True):
            now = plain_settings(body)
            entry["settings"] |= {k: v for k, v in now.items() if isinstance(v, dict)}
            entry["digests"] = part_digests(body)
