import math
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pliant
from pliant.geometry.measures import signed_volume
from pliant.model.bodies.rigid import rigid_form
from tests.formats.gltf_files import Gltf
from tests.fuzzing import damaged, quick
from tests.robots import ARM, every_public_robot, joint, link, public_urdf, urdf, written
from tests.scenes import box, obj_text

CUBE = obj_text(box())
BOX = '<box size="1 1 1"/>'


def mesh_link(filename, more=""):
    return urdf(link("a", f'<mesh filename="{filename}" {more}/>'))


def only_mesh(path, packages=None):
    return pliant.load_robot(path, packages).links[0].mesh


def volume(mesh):
    return signed_volume(mesh.vertices, mesh.triangles)


def test_links_and_joints_come_parents_first(tmp_path):
    robot = pliant.load_robot(written(tmp_path))
    names = ["base", "upper", "slide", "tip", "mount", "wheel", "flap"]
    assert [each.name for each in robot.links] == names
    assert [each.child for each in robot.joints] == names[1:]
    assert (robot.links[0].mass, robot.links[1].mass, robot.links[4].mesh) == (2, None, None)
    reach, spin = robot.joint("reach"), robot.joint("spin")
    assert (reach.kind, reach.lower, reach.upper, reach.velocity) == ("prismatic", 0, 0.4, 0.5)
    assert (spin.lower, spin.upper, spin.velocity) == (-math.inf, math.inf, 0)
    assert robot.joints[-1].mimic == ("swing.0", -2, 0.1)
    assert (robot.name, robot.messages) == ("sample", ())


@pytest.mark.parametrize(
    ("shape", "size", "expected"),
    [
        ('<box size="1 2 3"/>', (1, 2, 3), 6),
        ('<sphere radius="1"/>', (2, 2, 2), 4 / 3 * math.pi),
        ('<cylinder radius="1" length="3"/>', (2, 2, 3), 3 * math.pi),
        ('<capsule radius="1" length="3"/>', (2, 2, 5), (3 + 4 / 3) * math.pi),
        ('<capsule radius="1" length="0"/>', (2, 2, 2), 4 / 3 * math.pi),
    ],
)
def test_primitives_have_their_size(tmp_path, shape, size, expected):
    robot = pliant.load_robot(written(tmp_path, urdf(link("a", shape))))
    assert robot.links[0].mesh.vertices.max(axis=0) == pytest.approx(np.array(size) / 2)
    assert volume(robot.links[0].mesh) == pytest.approx(expected, rel=0.03)
    assert not robot.messages


def test_a_mesh_is_scaled_and_mirrored_and_then_placed(tmp_path):
    written(tmp_path, obj_text(pliant.Mesh(box().vertices + 0.5, box().triangles)), "cube.obj")
    text = mesh_link("cube.obj", 'scale="-1 2 3"').replace(
        "<collision>", f'<collision><origin xyz="0 0 1" rpy="0 0 {math.pi / 2}"/>'
    )
    mesh = only_mesh(written(tmp_path, text))
    assert mesh.vertices.min(axis=0).tolist() == [-2, -1, 1]
    assert mesh.vertices.max(axis=0).tolist() == [0, 0, 4]
    assert volume(mesh) == pytest.approx(6)


def test_repairs_and_missing_limits_are_reported(tmp_path):
    written(tmp_path, obj_text(pliant.Mesh(box().vertices, box().triangles[4:])), "tube.obj")
    text = urdf(
        link("a", '<mesh filename="tube.obj"/>', BOX, '<sphere radius="0"/>'),
        link("b", '<box size="1 1 0"/>'),
        joint("hinge", "revolute", "a", "b", '<limit effort="1" velocity="2"/>'),
    )
    robot = pliant.load_robot(written(tmp_path, text))
    assert robot.messages == (
        'joint "hinge" is revolute but has no limits, so it is unlimited',
        'link "a" was repaired: 1 open shell closed (2 holes), 1 shape of no size left out',
        'link "b" was repaired: 1 flat shell given a thickness, 2 doubled triangles dropped',
    )
    assert robot.joint("hinge").upper == math.inf
    volumes = [rigid_form(body).tet_volumes.sum() for body in robot.bodies("r", {"hinge": 50})]
    assert volumes == pytest.approx([2, 0.0014], rel=0.02)


@pytest.mark.parametrize(
    ("filename", "mesh", "robot"),
    [
        ("package://arm/meshes/a.obj", "arm/meshes/a.obj", "arm/urdf/a.urdf"),
        ("package://parts/a.obj", "src/parts/a.obj", "src/arm/urdf/a.urdf"),
        ("package://arm/meshes/a.obj", "arm-main/meshes/a.obj", "arm-main/urdf/a.urdf"),
        ("model://arm/a.obj", "arm/a.obj", "arm/a.urdf"),
        ("../meshes/a.obj", "meshes/a.obj", "urdf/a.urdf"),
        ("meshes\\a.OBJ", "meshes/A.obj", "a.urdf"),
        ("{uri}/my%20part.obj", "my part.obj", "far/a.urdf"),
        ("file://meshes/100%25.obj", "meshes/100%25.obj", "a.urdf"),
    ],
)
def test_meshes_are_found(tmp_path, filename, mesh, robot):
    written(tmp_path, CUBE, mesh)
    path = written(tmp_path, mesh_link(filename.format(uri=tmp_path.as_uri())), robot)
    assert volume(only_mesh(path)) == pytest.approx(1)


def test_a_package_that_is_elsewhere_can_be_named(tmp_path, monkeypatch):
    written(tmp_path, CUBE, "shelf/parts/a.obj")
    path = written(tmp_path, mesh_link("package://parts/a.obj"), "arm/a.urdf")
    with pytest.raises(pliant.InputError, match=r'is missing.*the package "parts"'):
        pliant.load_robot(path)
    assert only_mesh(path, {"parts": tmp_path / "shelf" / "parts"})
    assert only_mesh(path, tmp_path / "shelf")
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path / "shelf"))
    assert only_mesh(path)


def chain(*ends, kind="continuous", extra=""):
    joints = [joint(a + b, kind, a, b, extra) for a, b in ends]
    return urdf(*(link(name, BOX) for name in "abc"), *joints)


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
REFUSED = [
    (mesh_link("gone.stl"), r'link "a": the mesh "gone.stl" is missing. Put it at'),
    (mesh_link("https://example.invalid/a.stl"), "not a local file"),
    (mesh_link("\\\\example.invalid\\share\\a.stl"), "not a local file"),
    (mesh_link("file:////example.invalid/share/a.stl"), "not a local file"),
    (mesh_link("arm.urdf"), r'link "a": .*Pliant reads .obj'),
    (mesh_link("a.stl", 'scale="1 0 1"'), "scale of 0"),
    (chain("ab", "bc", "ca"), 'cycle of joints: "ab", "ca", "bc". Remove one'),
    (chain("ab", "cc"), 'cycle of joints: "cc"'),
    (chain("ab", "bc", "ac"), '"bc" and "ac" both have the child "c", which makes a cycle'),
    (chain("ab"), 'no joints connect the links "a" and "c"'),
    (chain("ab", "bd"), 'joint "bd" names the link "d", which the robot lacks'),
    (chain("ab", "ab"), '2 joints are named "ab"'),
    (chain("ab", "bc", kind="floating"), "joint \"ab\": its type 'floating' is not supported. Use"),
    (chain("ab", "bc", kind="planar"), "'planar' is not supported"),
    (chain("ab", "bc", extra='<mimic joint="bc"/>'), 'cycle of mimic joints: "bc"'),
    (chain("ab", "bc", extra='<mimic joint="bcc"/>'), 'mimics "bcc".*Did you mean "bc"'),
    (chain("ab", "bc", extra='<axis xyz="0 0 0"/>'), "axis has no length"),
    (chain("ab", "bc", extra='<origin xyz="0,5 0 0"/>'), "xyz='0,5 0 0'. Write 3 numbers"),
    (chain("ab", "bc", extra='<origin rpy="nan 0 0"/>'), "rpy='nan 0 0'"),
    (chain("ab", "bc", kind="revolute", extra='<limit lower="1"/>'), "from 1 to 0"),
    (chain("ab", "bc", extra='<origin xyz="${gap} 0 0"/>'), "unexpanded xacro. Expand it"),
    (mesh_link("$(find arm)/a.stl"), "unexpanded xacro"),
    (urdf('<xacro:include filename="hand.xacro"/>'), "<xacro:include>, which is unexpanded xacro"),
    (urdf('<link name="a">\n'), "broken XML: mismatched tag at line 4"),
    (ARM[:300], "broken XML"),
    (urdf(link("&part;", BOX)), "undefined entity"),
    (f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><robot name="&e12;"/>', "never expands"),
    ('<!DOCTYPE r [<!ENTITY e SYSTEM "arm.urdf">]><robot>&e;</robot>', "never expands"),
    ('<!DOCTYPE robot SYSTEM "parts.dtd"><robot name="&e;"/>', "never expands"),
    (urdf(link("a", BOX), '<xi:include href="hand.urdf"/>'), "<xi:include>, whose links"),
    (chain("ab", "bc", extra='<origin rpy="0 0 1" quat_xyzw="0 0 0 1"/>'), "both rpy and quat"),
    ("<sdf/>", "not <robot>"),
    (urdf(), "no links"),
    (urdf(link("a", BOX), link("a")), '2 links are named "a"'),
    (urdf(link("a&#10;b", BOX)), "control character"),
    (urdf(link("a", "<cone/>")), "<cone> is not a shape"),
    (urdf(link("a", "<sphere/>")), '<sphere radius="..."> is missing'),
    (urdf(link("a", '<sphere radius="-1"/>')), "minus sign"),
    (urdf(link("a", "")), "one shape"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[m[:40] for _, m in REFUSED])
def test_a_fault_is_refused_by_name(tmp_path, text, message):
    with pytest.raises(pliant.InputError, match=rf"arm\.urdf: .*{message}"):
        pliant.load_robot(written(tmp_path, text))


@pytest.mark.parametrize(
    "data",
    [
        ARM.encode("utf-16"),
        ARM.replace("\n", "\r\n").encode("utf-8-sig"),
        f"\n<!-- Café -->\n{ARM}".replace("?>", ' encoding="windows-1252"?>').encode("cp1252"),
        ARM.encode() + b"\r\n\0",
        ARM.replace("<robot", "<!DOCTYPE robot><robot").encode(),
        ARM.replace("</robot>", '<gazebo><sensor:eye a="$(env X)"/></gazebo></robot>').encode(),
    ],
    ids=["UTF-16", "Windows", "comment first", "NUL", "bare doctype", "Gazebo"],
)
def test_files_as_editors_save_them_are_read(tmp_path, data):
    (tmp_path / "a.urdf").write_bytes(data)
    assert pliant.load_robot(tmp_path / "a.urdf").link_poses()["tip"][0, 3] == 0.75


@st.composite
def with_odd_values(draw):
    """Damage that leaves the XML whole, and so reaches further."""
    pieces = ARM.split('"')
    odd = ["", "0", "-1", "1e-30", "1e9", "inf", "0 0 0", "1e9 1e-9 1", "base", "follow", "fixed"]
    for _ in range(draw(st.integers(1, 3))):
        pieces[2 * draw(st.integers(1, len(pieces) // 2 - 1)) + 1] = draw(st.sampled_from(odd))
    return '"'.join(pieces).encode()


@quick
@given(data=damaged(ARM.encode()) | with_odd_values())
def test_damage_is_read_or_refused(tmp_path, data):
    (tmp_path / "a.urdf").write_bytes(data)
    try:
        robot = pliant.load_robot(tmp_path / "a.urdf")
        assert all(np.isfinite(pose).all() for pose in robot.link_poses().values())
        assert robot.bodies("r")
    except pliant.InputError as error:
        assert "a.urdf: " in str(error) or 'robot "r": ' in str(error)


@pytest.mark.parametrize("name", ["a.glb", "a.gltf"])
def test_a_gltf_mesh_needs_no_trimesh(tmp_path, monkeypatch, name):
    monkeypatch.setitem(sys.modules, "trimesh", None)
    (tmp_path / name).write_bytes(Gltf().binary() if name == "a.glb" else Gltf().text().encode())
    assert volume(only_mesh(written(tmp_path, mesh_link(name)))) == pytest.approx(1 / 6)


def test_what_a_mesh_leaves_out_is_in_the_messages(tmp_path):
    (tmp_path / "a.glb").write_bytes(Gltf(weights=[1]).binary())
    (message,) = pliant.load_robot(written(tmp_path, mesh_link("a.glb"))).messages
    assert message.startswith('the mesh "a.glb": its shape keys')


def test_an_origin_may_turn_by_a_quaternion(tmp_path):
    text = chain("ab", "bc", extra='<origin xyz="1 0 0" quat_xyzw="0 0 0.7071 0.7071"/>')
    poses = pliant.load_robot(written(tmp_path, text)).link_poses()
    assert poses["c"][:3, 3] == pytest.approx((1, 1, 0))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<origin xyz="0.5', '<orgin xyz="0.5', 'joint "end" has <orgin>, .* may mean <origin>'),
        ('rpy="0.3', 'ryp="0.3', 'joint "bolt" has <origin ryp=...>, .* may mean rpy'),
        ('<axis xyz="0 0 1"/>', '<Axis xyz="0 0 1"/>', "may mean <axis>"),
        ("multiplier", "multiplyer", "may mean multiplier"),
        ("<inertial>", "<geometry/><inertial>", 'link "base" has a <geometry> in the wrong place'),
        ('"0.03"/></geometry>', f'"0.03"/></geometry><geometry>{BOX}</geometry>', "2 <geometry>"),
        ('value="2"', 'value="-2"', 'link "base" has a negative mass'),
    ],
    ids=["tag", "attribute", "capital", "mimic", "misplaced", "repeated", "mass"],
)
def test_a_slip_that_loses_something_is_reported(tmp_path, old, new, message):
    (told,) = pliant.load_robot(written(tmp_path, ARM.replace(old, new))).messages
    assert re.search(message, told)


def test_a_simulators_own_elements_are_not_slips(tmp_path):
    own = "<contact/><self_collision_checking/><collision_checking/><drake:collision/><inertial>"
    text = ARM.replace("<inertial>", own).replace("<mimic", "<dynamics/><safety_controller/><mimic")
    assert not pliant.load_robot(written(tmp_path, text)).messages


def test_reading_needs_only_what_the_extension_bundles(tmp_path):
    written(tmp_path, obj_text(pliant.Mesh(box().vertices, box().triangles[4:])), "tube.obj")
    path = written(tmp_path, mesh_link("tube.obj"))
    script = (
        "import sys, pliant; assert not {'bs4', 'lxml'} & set(sys.modules);"
        # Beautiful Soup imports these if it finds them, so they are made unavailable.
        "sys.modules.update(lxml=None, charset_normalizer=None);"
        "pliant.load_robot(sys.argv[1]).bodies('r'); del sys.modules['lxml'];"
        "assert not {'numba', 'trimesh', 'scipy', 'collada', 'lxml'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def assert_poses_match_the_oracle(path):
    yourdfpy, robot = pytest.importorskip("yourdfpy"), pliant.load_robot(path)
    oracle = yourdfpy.URDF.load(str(path), load_meshes=False)
    free, random = [each for each in robot.joints if each.is_free], np.random.default_rng(0)
    assert {each.name for each in free} == set(oracle.actuated_joint_names)
    for _ in range(10):
        values = {j.name: random.uniform(max(j.lower, -7), min(j.upper, 7)) for j in free}
        oracle.update_cfg(values)
        poses = robot.link_poses(values)
        assert set(poses) == set(oracle.link_map)
        for name, pose in poses.items():
            assert abs(pose - oracle.get_transform(name)).max() < 1e-6


def test_poses_match_another_reader_for_every_type_of_joint(tmp_path):
    assert_poses_match_the_oracle(written(tmp_path, ARM.replace("capsule", "cylinder")))


@every_public_robot
def test_public_poses_match_another_reader(name):
    assert_poses_match_the_oracle(public_urdf(name))


@every_public_robot
def test_every_public_link_is_a_rigid_body_of_its_own_mass(name):
    robot = pliant.load_robot(public_urdf(name))
    for each, body in zip((k for k in robot.links if k.mesh), robot.bodies("r"), strict=True):
        found = rigid_form(body).tet_volumes.sum()
        assert found * body.density == pytest.approx(each.mass or 1000 * found)
