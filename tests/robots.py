"""Small robots, written as URDF."""

import pytest

from tests.scenes import data_file

PUBLIC = {
    "allegro": "allegro_hand_right/allegro_hand_right.urdf",
    "allegro_fsr": "allegro_hand_fsr/variation/allegro_hand_right_fsr_simple.urdf",
    "cartpole": "cartpole/cartpole.urdf",
    "finger": "finger_edu/example-robot-data/robots/finger_edu_description/robots/finger_edu.urdf",
    "panda": "panda/example-robot-data/robots/panda_description/urdf/panda.urdf",
    "quadruped": "quadruped/quadruped.urdf",
    "robotiq": "robotiq_2f_c2/robotiq_2f_c2_gripper_visualization/urdf/robotiq_c2_model.urdf",
}
every_public_robot = pytest.mark.parametrize("name", PUBLIC)


def public_urdf(name):
    return data_file(f"robots/{PUBLIC[name]}")


def link(name, *shapes, extra=""):
    collisions = "".join(f"<collision><geometry>{s}</geometry></collision>" for s in shapes)
    return f'<link name="{name}">{collisions}{extra}</link>\n'


def joint(name, kind, parent, child, extra=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{extra}</joint>\n'


def urdf(*parts):
    return f'<?xml version="1.0"?>\n<robot name="sample">\n{"".join(parts)}</robot>\n'


# Every type of joint and shape, with children listed before their parents.
ARM = urdf(
    link("tip", '<sphere radius="0.03"/>'),
    link("base", '<box size="0.2 0.2 0.1"/>', extra='<inertial><mass value="2"/></inertial>'),
    link("upper", '<cylinder radius="0.04" length="0.3"/>'),
    link("slide", '<capsule radius="0.02" length="0.1"/>'),
    link("wheel", '<box size="0.1 0.02 0.02"/>'),
    link("flap", '<box size="0.05 0.05 0.01"/>'),
    link("mount", extra='<visual><geometry><mesh filename="gone.dae"/></geometry></visual>'),
    joint("end", "fixed", "slide", "tip", '<origin xyz="0.5 0 0"/>'),
    joint(
        "reach", "prismatic", "upper", "slide",
        '<origin xyz="0.25 0 0"/><limit lower="0" upper="0.4" velocity="0.5"/>',
    ),
    joint(
        "swing.0", "revolute", "base", "upper",
        '<origin xyz="0 0 0.5"/><axis xyz="0 0 1"/><limit lower="-2" upper="2" velocity="3"/>',
    ),
    joint("bolt", "fixed", "base", "mount", '<origin xyz="0 -0.3 0.1" rpy="0.3 -0.5 0.7"/>'),
    joint("spin", "continuous", "mount", "wheel", '<axis xyz="0 0.6 0.8"/>'),
    joint(
        "follow", "revolute", "wheel", "flap",
        '<origin xyz="0.1 0 0" rpy="0 1.5707963267948966 0"/><limit lower="-1" upper="1"/>'
        '<mimic joint="swing.0" multiplier="-2" offset="0.1"/>',
    ),
)  # fmt: skip


def written(folder, text=ARM, name="arm.urdf"):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
