"""The constraints that Live plays: those whose bodies it plays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pliant

from ..export import joints, members
from ..playback.baked_bodies import is_baked
from ..props import constraints

UNPLAYED = "Prepare that and turn its Live on, or mend its error."


class Tie(NamedTuple):
    constraint: pliant.Constraint  # Its bodies and its leader are not yet named.
    ends: dict[int | None, str]  # Their names, by their keys in the cast.
    leader: int | None


@dataclass(eq=False)
class Ties:
    """It holds no Blender data. Each goes by the `session_uid` of its object."""

    found: dict[int, Tie] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def of(
        scene: Any,
        keys: Mapping[Any, int],
        depsgraph: Any,
        metres: float,
        known: Mapping[int, pliant.Constraint],
    ) -> Ties:
        """As `depsgraph` shows them, but for those that are `known`."""
        constraints.renew_names(scene)
        ties = Ties()
        for joint in joints.acting(scene):
            key = joint.obj.session_uid
            try:
                ends, leader = joints.links(scene, joint)
                if not any(
                    obj in keys and members.is_body(obj) and not is_baked(obj) for obj in ends
                ):
                    continue
                constraint = known.get(key) or joints.describe(joint, depsgraph, metres)
            except pliant.InputError as error:
                ties.notes.append(f"Left out: {error}")
                continue
            names = {keys.get(obj): obj.name for obj in ends}
            ties.found[key] = Tie(constraint, names, leader and leader.session_uid)
        return ties

    @property
    def anchors(self) -> set[int | None]:
        """The keys of all that they join."""
        return {key for tie in self.found.values() for key in tie.ends}

    def aimed(self, targets: Mapping[int, Any]) -> Ties:
        """With other targets for these motors."""
        found = {
            key: tie._replace(constraint=replace(tie.constraint, target=targets[key]))
            for key, tie in self.found.items()
            if targets.get(key) is not None
        }
        return Ties(self.found | found, self.notes)

    def _lack(self, tie: Tie, bodies: Mapping[int, pliant.Body]) -> str | None:
        if absent := [name for key, name in tie.ends.items() if key not in bodies]:
            return f'it joins "{absent[0]}", which Live is not playing. {UNPLAYED}'
        if tie.leader and (
            tie.leader not in self.found or self._lack(self.found[tie.leader], bodies)
        ):
            return "Live is not playing the constraint that it follows. Mend that."
        return None

    def among(
        self, bodies: Mapping[int, pliant.Body]
    ) -> tuple[dict[int, pliant.Constraint], list[str]]:
        """Those that have their bodies, and what to say of the others."""
        played, said = {}, [*self.notes]
        for key, tie in self.found.items():
            if lack := self._lack(tie, bodies):
                said.append(f"Left out: {tie.constraint.label}: {lack}")
                continue
            leader = self.found[tie.leader].constraint if tie.leader else None
            ends = [bodies[end] for end in tie.ends if end is not None]
            played[key] = joints.named(tie.constraint, ends, leader)
        return joints.in_order(played, [*bodies.values()]), said
