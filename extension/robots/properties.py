"""What a file keeps of a robot: `pliant_robot` on its root, `pliant_joint` on each controller, and
`pliant_link`, a name, on each link. The URDF file is never read again."""

from typing import Any

import bpy
from bpy import props

from pliant.scene import review
from pliant.scene.robot_settings import ARTICULATED, RobotSettings
from pliant.scene.settings import settings_of

from ..controls.property_groups import PliantBody, property_of
from ..export import robot_parts
from ..props import setting_values
from . import articulation, sliders

SHARED = ("friction", "drive_strength", "turn_strength", "contact_group")
# A file saves an option's number.
_KINDS = [
    (kind.upper(), kind.title(), "", number)
    for number, kind in enumerate(("fixed", "revolute", "continuous", "prismatic"))
]


def _group(title: str, **fields: Any) -> type:
    return type(title, (bpy.types.PropertyGroup,), {"__annotations__": fields})


def _hidden(kind: Any, **options: Any) -> Any:
    return kind(options={"HIDDEN"}, **options)


def _on_every_link(name: str) -> Any:
    """Shows the first link's setting, and sets that of them all."""
    own = PliantBody.__annotations__[name]

    def show(robot: Any) -> Any:
        links = robot_parts.links(robot.id_data)
        return getattr(links[0].pliant, name) if links else own.keywords["default"]

    def take(robot: Any, value: Any) -> None:
        for link in robot_parts.links(robot.id_data):
            setattr(link.pliant, name, value)

    keywords = {key: each for key, each in own.keywords.items() if key not in ("update", "attr")}
    return own.function(**keywords | {"options": set(), "get": show, "set": take})


def _rearranged(robot: Any, context: Any) -> None:
    root = robot.id_data
    articulation.arrange(root, setting_values.metres_a_unit((*root.users_scene, context.scene)[0]))
    root.update_tag()


def _switch_changed(robot: Any, context: Any) -> None:
    if robot.articulated:
        _rearranged(robot, context)


def _of_mechanism(name: str) -> Any:
    field = property_of(name, settings_of(RobotSettings)[name])
    about = field.keywords["description"].removeprefix("If articulated: ")
    field.keywords["description"] = about[0].upper() + about[1:]
    if name in ("free_base", "self_contact"):
        field.keywords["update"] = _switch_changed
    return field


def _threshold(title: str, about: str, default: float, unit: str = "NONE") -> Any:
    about = f"The review points out {about}. 0 turns it off"
    return props.FloatProperty(
        name=title, description=about, default=default, min=0, unit=unit, options=set()
    )


def _keep_names_apart(pose: Any, _context: Any) -> None:
    names = [each.name for each in pose.id_data.pliant_robot.poses]
    if not pose.name.strip() or names.count(pose.name) > 1:
        options = (f"{pose.name.strip() or 'Pose'} {n}" for n in range(2, len(names) + 3))
        pose.name = next(option for option in options if option not in names)


# Each one's `name` is its joint's, as in the URDF file. Lengths are in Blender units.
PliantJoint = _group(
    "PliantJoint",
    format_version=_hidden(props.IntProperty),
    order=_hidden(props.IntProperty),
    kind=_hidden(props.EnumProperty, items=_KINDS),
    lower=_hidden(props.FloatProperty),
    upper=_hidden(props.FloatProperty),
    velocity=_hidden(props.FloatProperty),  # 0 for no limit.
    leader=_hidden(props.StringProperty),  # The joint that it mimics.
    multiplier=_hidden(props.FloatProperty),
    offset=_hidden(props.FloatProperty),
    effort=_hidden(props.FloatProperty),  # These three are in SI. An effort of 0 has no limit.
    damping=_hidden(props.FloatProperty),
    friction=_hidden(props.FloatProperty),
    carried=_hidden(props.StringProperty),  # Its link's mass: see `articulation.masses_of`.
    target=props.FloatProperty(
        name="Target",
        description="The motor's speed in degrees/s or m/s, or its torque in N m or force in N. "
        "Can be keyed",
        min=-1e9,
        max=1e9,
        update=lambda stored, _context: stored.id_data.update_tag(),
    ),
)
PliantJointValue = _group(
    "PliantJointValue",
    kind=_hidden(props.EnumProperty, items=_KINDS),
    value=_hidden(props.FloatProperty),
)
PliantFinding = _group(
    "PliantFinding",
    quantity=_hidden(props.StringProperty),  # "position", "speed" or "acceleration".
    slides=_hidden(props.BoolProperty),
    value=_hidden(props.FloatProperty),  # In radians or metres, and seconds.
    limit=_hidden(props.FloatProperty),
    exceeds=_hidden(props.BoolProperty),
    frame=_hidden(props.FloatProperty),
)
PliantPose = _group(
    "PliantPose",
    name=props.StringProperty(name="Name", description="The pose's name", update=_keep_names_apart),
    joints=_hidden(props.CollectionProperty, type=PliantJointValue),
)
PliantRobot = _group(
    "PliantRobot",
    format_version=_hidden(props.IntProperty),
    own_group=_hidden(props.StringProperty),  # The contact group that its links were given.
    messages=_hidden(props.StringProperty),  # Of the import, one a line.
    carried=_hidden(props.StringProperty),  # As a joint's, for the root link.
    articulated=props.BoolProperty(
        name="Articulated",
        description="Join the links and drive the joints, so that a blocked finger stays in one "
        "piece. Off, each link is driven to its own place",
        options=set(),
        update=_rearranged,
    ),
    **{name: _of_mechanism(name) for name in ARTICULATED},
    poses=_hidden(props.CollectionProperty, type=PliantPose),
    active_pose=props.IntProperty(
        name="Active Pose", description="The pose to apply, replace or delete", min=0, options=set()
    ),
    preview=props.BoolProperty(
        name="Preview",
        description="While paused, draw each link where its joints aim it, if it shows elsewhere",
        default=True,
        options=set(),
    ),
    turn_speed=_threshold(
        "Speed",
        "a turn faster than this a second, unless the URDF has a limit",
        review.SPEED,
        "ROTATION",
    ),
    turn_acceleration=_threshold(
        "Acceleration",
        "a turn that gains more than this a second²",
        review.ACCELERATION,
        "ROTATION",
    ),
    slide_speed=_threshold(
        "Speed", "a slide faster than this, in m/s, unless the URDF has a limit", review.SLIDE_SPEED
    ),
    slide_acceleration=_threshold(
        "Acceleration", "a slide that gains more than this, in m/s²", review.SLIDE_ACCELERATION
    ),
    findings=_hidden(props.CollectionProperty, type=PliantFinding),
    active_finding=props.IntProperty(
        name="Active Finding",
        description="The finding that is spelt out below",
        min=0,
        options=set(),
    ),
    reviewed=_hidden(props.StringProperty),  # A digest of what the findings came from.
    **{name: _on_every_link(name) for name in SHARED},
)
CLASSES = (PliantJoint, PliantJointValue, PliantFinding, PliantPose, PliantRobot)


def attach() -> None:
    sliders.attach()
    bpy.types.Object.pliant_robot = props.PointerProperty(type=PliantRobot)
    bpy.types.Object.pliant_joint = props.PointerProperty(type=PliantJoint)
    bpy.types.Object.pliant_link = _hidden(props.StringProperty)


def detach() -> None:
    sliders.detach()
    del bpy.types.Object.pliant_robot
    del bpy.types.Object.pliant_joint
    del bpy.types.Object.pliant_link
