"""One body of a scene."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.geometry import shapes
from pliant.geometry.topology import sides
from pliant.scene.body_checks import check_body, unlike_hair
from pliant.scene.body_options import PAINTED, SOFT
from pliant.scene.body_options import FibreLayout as FibreLayout
from pliant.scene.body_options import Kind as Kind
from pliant.scene.body_options import Meshing as Meshing
from pliant.scene.body_options import RestForm as RestForm
from pliant.scene.body_options import Shape as Shape
from pliant.scene.hook import Hook
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh
from pliant.scene.painting import aligned, rows_of
from pliant.scene.settings import Effect, Setting, check_settings, setting
from pliant.scene.values import (
    FRAME,
    Choice,
    Edges,
    Indices,
    Inertia,
    Integer,
    Name,
    Number,
    Points,
    Rows,
    Scale,
    Stitches,
    Switch,
    Text,
    Vector,
    Weights,
)

if TYPE_CHECKING:
    from pliant.scene.robot import KinematicRobot

_PRIMITIVES = {
    Shape.SPHERE: shapes.ball,
    Shape.BOX: lambda: shapes.box((2, 2, 2)),
    Shape.CAPSULE: shapes.capsule,
}

KIND = Setting(Kind.SOLID, Choice(Kind), "", Effect.REMESH, "What the mesh is simulated as")

_MOVING = (Kind.SOLID, Kind.CLOTH, Kind.ROD, Kind.RIGID)
_SOLID, _CLOTH, _THIN = (Kind.SOLID,), (Kind.CLOTH,), (Kind.CLOTH, Kind.ROD)
_GROOM = 100  # Strands.
_ROD = (Kind.ROD,)
SOLID_YOUNG = 5e4
# For a body with no `young`. At the default thickness and density the cloth drapes as cotton does.
_PLAIN_MODULI = {
    Kind.CLOTH: {"young": 1e7, "shear_young": 4.6e5, "bending_young": 1.1e6},
    Kind.ROD: {"young": 3e8, "bending_young": 2e6},
}


def plain_moduli(kind: Kind) -> dict[str, float]:
    """What cloth or a rod is made of while its `young` is unset."""
    return _PLAIN_MODULI.get(kind, {})


@dataclass(frozen=True, eq=False, kw_only=True)
class Body:
    """A mesh, its place and its material, in SI units. Bad values raise `InputError` at once."""

    name: str
    kind: Kind
    mesh: Mesh = None  # type: ignore[assignment]  # A collider's `shape` can stand in for it.
    deform: Keys | None = None  # A collider's or a rig's vertices, as keyed arrays (n, 3).
    hooks: Sequence[Hook] = ()
    robot: KinematicRobot | None = None  # Whose driven link it is, so that joints take commands.

    # fmt: off
    scale: Any = setting(
        1.0, Scale(1e9), "", Effect.REMESH, "Applied first, then rotation, then location",
        moves=True)
    rotation: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e9), "degrees", Effect.RESTART, "XYZ Euler angles", moves=True)
    location: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e9), "m", Effect.RESTART, "Where the mesh's origin starts",
        moves=True)
    velocity: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e5), "m/s", Effect.RESTART,
        "Velocity on the start frame, in world space", _MOVING)
    start_frame: int | None = setting(
        None, FRAME, "", Effect.RESTART,
        "Until this frame it keeps to its animation, and nothing moves it. It is then let go with "
        "that speed. Unset, it is simulated throughout", _MOVING)
    angular_velocity: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e6), "degrees/s", Effect.RESTART,
        "Spin on the start frame, about world axes through the centre of mass", _MOVING)
    start_vertices: Array = setting(
        (), Points(), "", Effect.RESTART,
        "Where the vertices are on the start frame, in the mesh's own space. The rest shape stays "
        "as modelled. It replaces velocity, angular_velocity and start_frame", _MOVING)
    start_velocities: Array = setting(
        (), Rows(3), "", Effect.RESTART,
        "How far each of those moves in a second. With none, they start still", _MOVING)
    start_nodes: Array = setting(
        (), Rows(6), "", Effect.RESTART,
        "The place and the velocity of each node that carries those, which say how the inside "
        "lies, or how a rod is twisted. They count only while they fit the nodes that it has",
        (Kind.SOLID, Kind.ROD))

    young: Any = setting(
        None, Number(1e-3, 1e13), "Pa", Effect.NEXT_FRAME,
        "Young's modulus: jelly is about 1e4, flesh 1e5, rubber 1e6. Unset, a solid has 5e4, cloth "
        "is a plain fabric and a rod is a cord", SOFT, released=SOLID_YOUNG)
    poisson: Any = setting(
        0.45, Number(0, 0.499), "", Effect.NEXT_FRAME,
        "Poisson ratio: 0 squashes like cork, near 0.5 keeps its volume like rubber", SOFT)
    density: float = setting(
        1000.0, Number(1e-3, 1e6), "kg/m³", Effect.RESTART,
        "Mass of a cubic metre: water is 1000", _MOVING)
    mass: float | None = setting(
        None, Number(1e-12, 1e12), "kg", Effect.RESTART,
        "Of the whole body. If set, it replaces density", _MOVING)
    centre_of_mass: Any = setting(
        None, Vector(1e9), "m", Effect.RESTART,
        "In the mesh's own space. Unset, it is that of the mesh's volume", (Kind.RIGID,))
    inertia: Any = setting(
        None, Inertia(), "kg m²", Effect.RESTART,
        "The tensor about the centre of mass, in the mesh's own axes. Unset, it is that of the "
        "mesh's volume", (Kind.RIGID,))
    damping: Any = setting(
        1.0, Number(0, 1e6), "1/s", Effect.NEXT_FRAME,
        "How fast wobbling dies away. It never slows a fall or a spin", SOFT)
    air_drag: Any = setting(
        0.0, Number(0, 1e6), "1/s", Effect.NEXT_FRAME, "How fast all motion dies away", _MOVING)
    gravity_scale: Any = setting(
        1.0, Number(-1e3, 1e3), "", Effect.NEXT_FRAME,
        "Multiplies the scene's gravity: 0 is weightless, and below 0 it falls upward", _MOVING)
    field_scale: Any = setting(
        1.0, Number(0, 1e6), "", Effect.NEXT_FRAME,
        "Multiplies the push and the drag of force fields. 0 ignores them", _MOVING)

    friction: Any = setting(
        0.5, Number(0, 100), "", Effect.NEXT_FRAME,
        "Coulomb friction. A contact uses the geometric mean of its two surfaces' values")
    friction_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Painted shares of friction. With none, it is the same everywhere")
    bounce: Any = setting(
        0.0, Number(0, 1), "", Effect.NEXT_FRAME,
        "The share of its speed with which it leaves the ground, a collider or another rigid body. "
        "Of two bodies, the bouncier counts", (Kind.RIGID,))
    collision_offset: float = setting(
        0.0, Number(0, 1e3), "m", Effect.RESTART,
        "A gap that the surface keeps from what it touches")
    contact_material: str = setting(
        "", Text(), "", Effect.RESTART, "A name by which contact pairs refer to this body")
    contact_group: str = setting(
        "", Text(), "", Effect.RESTART, "Bodies that share this name never touch each other")
    collides: bool = setting(
        True, Switch(), "", Effect.RESTART,
        "If false, it passes through other bodies and the ground", (Kind.RIGID, Kind.COLLIDER))
    self_contact: bool | None = setting(
        None, Switch(), "", Effect.RESTART,
        "Whether the body collides with itself. Unset, it does, but a solid in Live only under a "
        "load", SOFT)

    simplify: bool = setting(
        True, Switch(), "", Effect.RESTART,
        "Whether Live may simulate a coarser mesh that carries this one, where this one is too "
        "fine to be shown at its true stiffness", _THIN)

    pins: Array = setting(
        (), Indices(), "", Effect.RESTART, "Vertices that are held in place", SOFT)
    pin_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Painted pins. Where a vertex is listed twice, the higher weight wins", SOFT)
    pin_threshold: float = setting(
        0.5, Number(1e-4, 1), "", Effect.RESTART,
        "A pin weight at or above this holds; a lower one pulls softly", SOFT)
    pins_follow: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "Pins ride the body's animation instead of staying where they start", SOFT)
    fixed: bool = setting(
        False, Switch(), "", Effect.RESTART, "Holds the whole body in place", _MOVING)

    attach_stiffness: Any = setting(
        0.0, Number(0, 1), "", Effect.NEXT_FRAME,
        "How closely the body follows its animation: 0 not at all, 0.5 with a jiggle, 1 exactly",
        SOFT)
    attach_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Painted shares of attach_stiffness. With none, it holds everywhere", SOFT)
    attach_damping: Any = setting(
        0.3, Number(0, 10), "", Effect.NEXT_FRAME,
        "How soon attached or glued flesh stops swinging. From 1 up it does not overshoot", SOFT)
    max_distance: float = setting(
        0.0, Number(0, 1e6), "m", Effect.RESTART,
        "How far a vertex may get from where its animation has it. Nearer, it moves freely. 0 is "
        "no limit", SOFT)
    distance_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Painted shares of max_distance: at 0 a vertex keeps to its animation. With none, all have "
        "the whole", SOFT)
    jiggle_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Only the flesh under these vertices is simulated, as deep as they are painted. The rest "
        "follows the animation exactly", _SOLID)
    jiggle_depth: float = setting(
        0.0, Number(0, 1e3), "m", Effect.RESTART,
        "How deep that flesh is under a weight of 1, where the body is thick enough. 0 chooses it "
        "from the painted area", _SOLID)
    glue_to: str = setting(
        "", Name(), "", Effect.RESTART, "The body whose material this one rides", SOFT)
    glue_stiffness: Any = setting(
        1.0, Number(0, 1), "", Effect.NEXT_FRAME,
        "How closely it rides that body: 0 not at all, 0.5 with a jiggle, 1 exactly", SOFT)
    glue_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Painted shares of glue_stiffness. With none, it holds everywhere", SOFT)
    glue_slide: float = setting(
        0.0, Number(0, 1e6), "m", Effect.RESTART,
        "How far it may slide over the body that it is glued to, at the height that it starts at",
        SOFT)
    glue_two_way: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "The body that it is glued to feels its weight and its pull", SOFT)
    glue_contact: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "It also collides with the layers under it. Otherwise they may overlap", SOFT)

    stiffness_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Painted stiffness: weight 1 is the set material, and 0 the softest share of it. "
        "With none, the body is uniform", SOFT)
    softest: float = setting(
        0.1, Number(0, 1), "", Effect.RESTART,
        "The share of the stiffness that is left where the painted weight is 0", SOFT)
    yield_stretch: float = setting(
        0.0, Number(0, 10), "", Effect.RESTART,
        "Material springs back from this many times its length at most, and keeps the rest of a "
        "stretch or a dent. 0 keeps none", _SOLID)
    fail_stretch: float = setting(
        0.0, Number(0, 1e3), "", Effect.RESTART,
        "Drawn out to this many times its length, a solid goes slack for good, and cloth tears. "
        "0 never fails", (Kind.SOLID, Kind.CLOTH))

    fibre_curve: Array = setting(
        (), Points(), "", Effect.RESTART,
        "The muscle's spine from tail to head, in the mesh's own space. With none, there are no "
        "fibres", _SOLID)
    fibre_layout: FibreLayout = setting(
        FibreLayout.LONGITUDINAL, Choice(FibreLayout), "", Effect.RESTART,
        "Fibres along the curve shorten the body, radial ones lengthen it and helical ones twist "
        "it", _SOLID)
    fibre_pitch: Any = setting(
        45.0, Number(-90, 90), "degrees", Effect.NEXT_FRAME,
        "How far helical fibres lean from the curve. Positive is a right-handed screw", _SOLID)
    fibre_young: Any = setting(
        1e5, Number(0, 1e13), "Pa", Effect.NEXT_FRAME,
        "Young's modulus of the fibres. The stiffer they are than the flesh, the more of their "
        "contraction they achieve", _SOLID)
    contraction: Any = setting(
        0.3, Number(0, 0.9), "", Effect.NEXT_FRAME,
        "The share of its length that a fibre tries to lose at the wave's crest", _SOLID)
    wavelength: Any = setting(
        0.0, Number(0, 1e9), "m", Effect.NEXT_FRAME,
        "From crest to crest along the curve. With 0 the whole muscle contracts together", _SOLID)
    wave_speed: Any = setting(
        1.0, Number(-1e3, 1e3), "1/s", Effect.NEXT_FRAME,
        "Contractions a second. Positive sends crests from tail to head", _SOLID)
    wave_phase: Any = setting(
        0.0, Number(-1e6, 1e6), "", Effect.NEXT_FRAME,
        "Place in the cycle: 0 is relaxed and 0.5 is the crest. Drive it to flex a muscle", _SOLID)
    wave_squareness: Any = setting(
        0.0, Number(0, 1), "", Effect.NEXT_FRAME,
        "0 is a smooth wave, and 1 switches fully on and off", _SOLID)
    wave_bend: Any = setting(
        0.0, Number(0, 1), "", Effect.NEXT_FRAME,
        "At 1 the left and right flanks are half a cycle apart, so the body undulates", _SOLID)
    wave_noise: Any = setting(
        0.0, Number(0, 1), "", Effect.NEXT_FRAME,
        "Varies each contraction's timing, depth and shape, and the rhythm. 0 is the clean wave",
        _SOLID)
    thrust: Any = setting(
        0.0, Number(0, 1e6), "m/s²", Effect.NEXT_FRAME,
        "Pushes the body along its curve toward the head, however it is bent", _SOLID)
    top_speed: Any = setting(
        0.0, Number(0, 1e5), "m/s", Effect.NEXT_FRAME,
        "Thrust fades toward this speed, and never brakes. 0 is no limit", _SOLID)

    meshing: Meshing = setting(
        Meshing.CAGE, Choice(Meshing), "", Effect.REMESH,
        "A lattice cage around any mesh, or tets that share its closed surface. Live always uses "
        "a cage", _SOLID)
    resolution: float = setting(
        0.0, Number(0, 1e9), "m", Effect.REMESH,
        "Size of a cage cell, rounded to divide the body's longest side, or the edge length "
        "that conforming tets aim at. 0 chooses it from the body's size", _SOLID)
    hollow: int = setting(
        0, Integer(0, 1000), "cells", Effect.REMESH,
        "Keeps only this many layers of cells under the surface. 0 fills the body", _SOLID)
    keep_surface: bool = setting(
        True, Switch(), "", Effect.REMESH,
        "Conforming tets add nodes only inside. Otherwise they may split faces too, which keeps "
        "the shape", _SOLID)
    quality_passes: int = setting(
        3, Integer(0, 100), "", Effect.REMESH,
        "Rounds of improving the shapes of conforming tets. 0 gives the fewest nodes and the most "
        "slivers", _SOLID)
    meshing_seconds: float = setting(
        120.0, Number(1e-3, 1e6), "s", Effect.NONE,
        "How long making conforming tets may take", _SOLID)

    thickness: float = setting(
        0.001, Number(1e-7, 1e3), "m", Effect.RESTART, "The full thickness", _CLOTH)
    weft_young: float | None = setting(
        None, Number(1e-3, 1e13), "Pa", Effect.RESTART,
        "Young's modulus across the warp. Unset, it is the same as along it", _CLOTH)
    shear_young: float | None = setting(
        None, Number(1e-3, 1e13), "Pa", Effect.RESTART,
        "Young's modulus in shear. Unset, it is the same as in stretch", _CLOTH)
    shear_poisson: float | None = setting(
        None, Number(0, 0.499), "", Effect.RESTART,
        "Poisson ratio in shear. Unset, it is the same as in stretch", _CLOTH)
    bending_poisson: float | None = setting(
        None, Number(0, 0.499), "", Effect.RESTART,
        "Poisson ratio in bending. Unset, it is the same as in stretch", _CLOTH)
    stretch_stiffening: float = setting(
        0.0, Number(0, 1e6), "", Effect.RESTART,
        "Stretched by a strain e, threads pull 1 + e times this much harder. They also jam when "
        "sheared far", _CLOTH)
    stretch_limit: float = setting(
        0.0, Number(0, 10), "", Effect.RESTART,
        "The most strain, in any direction: 0.05 is 5%. 0 is no limit", _CLOTH)
    seams: Array = setting(
        (), Stitches(), "", Effect.RESTART,
        "[a, b] sews two vertices together, and [a, b, c, t] sews a to the point (1 - t) b + t c. "
        "Loose edges are seams too", _CLOTH)
    rest_shape: RestForm = setting(
        RestForm.MESH, Choice(RestForm), "", Effect.RESTART,
        "The shape that is free of stress: the mesh, or the flat pattern that its UVs give, with "
        "the warp along V", _CLOTH)
    rest_vertices: Array = setting(
        (), Points(), "", Effect.RESTART,
        "The mesh's vertices at rest, where that is not as it starts", _CLOTH)
    shrink: Any = setting(
        0.0, Number(-1, 0.9), "", Effect.NEXT_FRAME,
        "The share by which the rest shape is smaller. Below 0 it grows", _CLOTH)
    shrink_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Painted shares of shrink. With none, it shrinks everywhere", _CLOTH)
    pressure: Any = setting(
        0.0, Number(-1e5, 1e7), "Pa", Effect.NEXT_FRAME,
        "Inside it, above that of the air: a pillow has about 100, and a balloon 3,000", _CLOTH)
    pressure_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Painted shares of pressure. With none, it presses everywhere", _CLOTH)
    sealed: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "No air gets in or out. The pressure is then that at the start, and squeezing raises it",
        _CLOTH)
    tough_edges: Array = setting(
        (), Edges(), "", Effect.RESTART, "Edges along which it never tears", _CLOTH)
    layer: int = setting(
        0, Integer(-100, 100), "", Effect.RESTART,
        "Of garments that start through each other, the higher layer is put on the outside", _CLOTH)
    radius: float = setting(
        0.001, Number(1e-7, 1e3), "m", Effect.RESTART, "Of the cross-section", _ROD)
    bending_young: float | None = setting(
        None, Number(0, 1e13), "Pa", Effect.RESTART,
        "Young's modulus in bending. Unset, it is the same as in stretch", (Kind.CLOTH, Kind.ROD))
    yield_angle: float = setting(
        0.0, Number(0, 90), "degrees", Effect.RESTART,
        "An edge or a joint springs back by this much at most, and keeps the rest of a bend. "
        "0 keeps none", (Kind.CLOTH, Kind.ROD))
    keep_bends: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "Keeps the modelled bend angles instead of springing straight", _ROD)
    radius_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Painted shares of radius, of which 5% is always left. With none, it is even", _ROD)
    twist_young: float | None = setting(
        None, Number(0, 1e13), "Pa", Effect.RESTART,
        "Young's modulus in twisting. Unset, it is the same as in bending. With 0 the rod turns "
        "freely about itself", _ROD, released=0.0)
    rest_twist: float = setting(
        0.0, Number(-1e6, 1e6), "degrees", Effect.RESTART,
        "The twist from end to end with which each strand is relaxed. It starts with none", _ROD)
    keep_style: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "The modelled shape is the one that it has under gravity. It is stiffened where it could "
        "not hold that", _ROD)
    hair: bool | None = setting(
        None, Switch(), "", Effect.RESTART,
        "Its strands are hairs, each from its root. Only guides are simulated, and the rest follow "
        "them. Unset, that is so with a scalp, or for 100 pinned strands that keep their style",
        _ROD)
    scalp: str = setting(
        "", Name(), "", Effect.RESTART,
        "The collider that the roots of hair ride. With none, they ride its own animation", _ROD)
    guide_count: int = setting(
        300, Integer(1, 20_000), "", Effect.RESTART,
        "The most guides that are chosen. A tight bundle needs fewer", _ROD)
    guides: Array = setting(
        (), Indices(), "", Effect.RESTART,
        "A vertex of each hair that is to be a guide. With none, Pliant chooses them", _ROD)
    guide_edges: int = setting(
        12, Integer(1, 200), "", Effect.RESTART,
        "The most edges of a guide. A short or stiff one has fewer", _ROD)
    fullness: float = setting(
        0.5, Number(0, 1), "", Effect.RESTART,
        "The share of the room between guides that their hair takes up, and keeps", _ROD)
    rigidity: float = setting(
        1e9, Number(1, 1e13), "Pa", Effect.RESTART,
        "How strongly the body resists stretch and shear, as a Young's modulus", (Kind.RIGID,))
    driven: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "A motor holds the body to its own animation, and yields to what is in the way",
        (Kind.RIGID,))
    drive_strength: Any = setting(
        1e4, Number(0, 1e9), "Pa", Effect.NEXT_FRAME,
        "The most that a driven body pushes with, for each square metre of its mean "
        "cross-section. At 0 it falls", (Kind.RIGID,))
    turn_strength: Any = setting(
        4e4, Number(0, 1e9), "Pa", Effect.NEXT_FRAME,
        "The same against being turned, acting at its radius of gyration. At 0 it turns freely",
        (Kind.RIGID,))
    shape: Shape = setting(
        Shape.MESH, Choice(Shape), "", Effect.REMESH,
        "The mesh itself, or in its place a sphere of radius 1, a box from -1 to 1, or a capsule "
        "of radius 1 around the Z axis from -1 to 1", (Kind.COLLIDER,))
    sticky: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "Holds on to whatever touches it, and carries it along", (Kind.COLLIDER,))
    break_distance: Any = setting(
        0.0, Number(0, 1e9), "m", Effect.NEXT_FRAME,
        "A sticky collider lets go of a body that it has drawn out by this much. 0 never lets go",
        (Kind.COLLIDER,))
    # fmt: on

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"A body's name is {self.name!r}, but must be some text.")
        with about(self.label, self.name):
            object.__setattr__(self, "kind", KIND.check("kind", self.kind))
            check_settings(self)
            if self.young is None:
                object.__setattr__(self, "young", self.own_defaults["young"])
            if self.kind is Kind.COLLIDER and self.shape is not Shape.MESH:
                object.__setattr__(self, "mesh", Mesh(*_PRIMITIVES[self.shape]()))
            if not isinstance(self.mesh, Mesh):
                raise InputError(
                    "mesh must be a pliant.Mesh; pliant.load_mesh reads one from a file."
                )
            for name in self.repainted:
                object.__setattr__(self, name, aligned(getattr(self, name)))
            check_body(self)

    @property
    def label(self) -> str:
        """How messages name the body."""
        return f'body "{self.name}"'

    @property
    def own_defaults(self) -> dict[str, Any]:
        """Those that depend on the kind."""
        return {"young": None if self.kind in _PLAIN_MODULI else SOLID_YOUNG}

    @property
    def chosen_moduli(self) -> dict[str, float]:
        """Those that are left to Pliant because `young` is."""
        plain = plain_moduli(self.kind) if self.young is None else {}
        return {name: value for name, value in plain.items() if getattr(self, name) is None}

    def density_for(self, volume: float) -> float:
        """Given the volume of its material."""
        return self.mass / volume if self.mass and volume else self.density

    @property
    def is_rigged(self) -> bool:
        """Whether it is a soft body that follows its own animation, by its pins or all over."""
        follows = self.pins_follow or self.attach_stiffness != 0 or self.max_distance > 0
        return self.kind in SOFT and (follows or self.jiggles or self.is_hair)

    @property
    def jiggles(self) -> bool:
        """Whether it is a solid of which only a painted region is simulated."""
        return self.kind is Kind.SOLID and bool(rows_of(self.jiggle_weights)[:, 1].any())

    @property
    def is_hair(self) -> bool:
        if self.kind is not Kind.ROD or self.fixed or self.hair is not None:
            return bool(self.kind is Kind.ROD and not self.fixed and self.hair)
        strands = len(self.mesh.vertices) - len(self.mesh.edges)
        is_rooted = len(self.pins) or len(rows_of(self.pin_weights))
        is_groom = self.keep_style and strands >= _GROOM and is_rooted and not unlike_hair(self)
        return bool(self.scalp or is_groom)

    @property
    def twists(self) -> bool:
        """Whether it is a rod with material frames. Where nothing can twist it, it needs none."""
        if self.kind is not Kind.ROD or self.fixed or 0 in (self.twist_young, self.bending_young):
            return False
        is_turned = any(hook.turns(self.mesh.edges) for hook in self.hooks)
        is_shaped = self.keep_bends or self.keep_style or self.is_hair or self.rest_twist
        return bool(self.twist_young or is_shaped or is_turned)

    @property
    def has_start_state(self) -> bool:
        return bool(len(self.start_vertices)) and self.kind in _MOVING and not self.fixed

    @property
    def is_skin(self) -> bool:
        """Whether it is a collider that deforms, as a character does."""
        return self.kind is Kind.COLLIDER and self.deform is not None

    @property
    def is_ghost(self) -> bool:
        """Whether it is a rigid body or a collider that touches nothing."""
        return self.kind not in SOFT and not self.collides

    @property
    def is_link(self) -> bool:
        """Whether it is a rigid body that a drive holds to its animation."""
        return self.kind is Kind.RIGID and self.driven and not self.fixed

    @property
    def has_target(self) -> bool:
        """Whether forces move it, and yet it follows its own animation."""
        return self.is_rigged or self.is_link

    @property
    def is_posed(self) -> bool:
        """Whether it is no collider, and yet has an animation of its own at some time."""
        return self.has_target or (self.start_frame is not None and self.kind in _MOVING)

    @property
    def repainted(self) -> list[str]:
        """The names of its tables of weights that are keyed."""
        return [name for name in PAINTED if isinstance(getattr(self, name), Keys)]

    @property
    def partner(self) -> str:
        """The name of the body that it is glued to, if any."""
        return self.glue_to if self.kind in SOFT and not self.fixed else ""

    @property
    def has_fibres(self) -> bool:
        return self.kind is Kind.SOLID and not self.fixed and bool(len(self.fibre_curve))

    @property
    def can_fail(self) -> bool:
        return self.kind in (Kind.SOLID, Kind.CLOTH) and not self.fixed and self.fail_stretch > 0

    @property
    def can_tear(self) -> bool:
        return self.kind is Kind.CLOTH and self.can_fail

    @property
    def holds_gas(self) -> bool:
        return self.kind is Kind.CLOTH and not self.fixed and (self.sealed or self.pressure != 0)

    @property
    def stitches(self) -> Array:
        """Its `seams`, and then its loose edges in the same form."""
        edges, count = self.mesh.edges.astype(np.int64), len(self.mesh.vertices)
        if self.kind is not Kind.CLOTH or self.fixed:
            return self.seams[:0]
        if len(edges):
            in_faces = np.sort(sides(self.mesh.triangles).astype(np.int64)) @ (count, 1)
            edges = edges[~np.isin(np.sort(edges) @ (count, 1), in_faces)]
        return np.concatenate([self.seams, np.column_stack([edges, edges[:, 1], 0 * edges[:, 1]])])

    @property
    def can_flow(self) -> bool:
        return self.kind is Kind.SOLID and not self.fixed and self.yield_stretch > 0

    def painted(self, table: Array) -> Array:
        """By vertex, from rows of an index and a weight. Of two for one vertex, the higher wins."""
        weights = np.zeros(len(self.mesh.vertices))
        np.maximum.at(weights, table[:, 0].astype(np.int64), table[:, 1])
        return weights

    def vertex_pins(self) -> Array:
        """How firmly each vertex is pinned, from 0 for free to 1 for held."""
        weights = self.painted(self.pin_weights)
        weights[self.pins] = 1
        return np.minimum(weights / self.pin_threshold, 1)

    def held_vertices(self) -> Array:
        """By vertex, whether a pin or a hook holds it."""
        held = self.vertex_pins() >= 1
        for hook in self.hooks:
            held[hook.pins] = True
        return held
