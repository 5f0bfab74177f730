from pathlib import Path

from tests.robots import ARM, written

SCENE = """
[[robot]]
name = "[bold]arm"
urdf = "arm.urdf"
joints = { reach = { keys = [[1, 0], [13, 0.4]] } }
"""


def test_a_urdfs_joints_are_listed(cli):
    written(Path())
    code, out, err = cli("robot arm.urdf")
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert (code, err) == (0, "") and rows[0].startswith("sample: 7 links, 6 with")
    assert rows[2:] == [
        "swing.0 revolute upper -2 to 2 rad 3 rad/s",
        "reach prismatic slide 0 to 0.4 m 0.5 m/s",
        "spin continuous wheel none none",
        "follow revolute flap -1 to 1 rad none -2 * swing.0 + 0.1",
    ]


def test_a_scenes_trajectories_are_reviewed(cli):
    written(Path())
    written(Path(), SCENE, "fast.toml")
    code, out, _ = cli("robot fast.toml")
    assert code == 0 and "[bold]arm: frames 1 to 48" in out and "0.8 of 0.5 m/s" in out
    assert '"reach" is over its speed limit' in out
    assert '"reach" is over its acceleration limit, worst at frame 13.' in out
    written(Path(), SCENE.replace("13", "25"), "slow.toml")
    assert "Every joint is within" in cli("robot slow.toml --slide-acceleration 0")[1]


def test_bad_input_exits_2(cli):
    written(Path(), ARM.replace("continuous", "planar"))
    code, _, err = cli("robot arm.urdf")
    assert code == 2 and 'arm.urdf: joint "spin"' in err
    written(Path(), '[[body]]\nname = "a"\nkind = "rigid"\nmesh = "cube.obj"', "plain.toml")
    code, _, err = cli("robot plain.toml")
    assert code == 2 and "no [[robot]]" in err
