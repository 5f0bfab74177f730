"""A small arm with a joint of each kind, and a handle on an imported robot."""

from tests.blender.figures import drawn, gap

SHAPE = '<box size="0.08 0.02 0.03"/>'
BOX = f'<collision><origin xyz="0.05 0 0"/><geometry>{SHAPE}</geometry></collision>'


def _joint(name, kind, parent, child, more=""):
    return (
        f'<link name="{child}">{BOX * (kind != "fixed")}</link><joint name="{name}" type="{kind}">'
        f'<parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="0.1 0.02 0" rpy="0.1 0.2 0.3"/>{more}</joint>'
    )


def limit(lower, upper, velocity=0):
    return f'<limit lower="{lower}" upper="{upper}" velocity="{velocity}" effort="1"/>'


ARM = "".join(
    [
        f'<robot name="arm"><link name="base">{BOX}</link>',
        _joint("shoulder", "revolute", "base", "upper", '<axis xyz="0 1 1"/>' + limit(-1, 1.5, 2)),
        _joint("mount", "fixed", "upper", "flange"),
        _joint("wrist", "continuous", "flange", "palm", '<axis xyz="-1 0 0"/>'),
        _joint("slide", "prismatic", "palm", "jaw", '<axis xyz="0 1 0"/>' + limit(0.01, 0.04)),
        _joint(
            "lever", "revolute", "palm", "thumb",
            limit(-2, 2) + '<mimic joint="slide" multiplier="-10" offset="0.2"/>',
        ),
        "</robot>",
    ]
)  # fmt: skip


class Imported:
    """The active robot, found afresh each time, since undo and reopening replace the objects."""

    def __init__(self, studio, path):
        self.studio, self.ops, self.parts = (
            studio,
            studio.bpy.ops.pliant,
            studio.adapter("export.robot_parts"),
        )
        studio.scene.pliant.ground = False
        assert self.ops.import_urdf(filepath=str(path)) == {"FINISHED"}
        self.library = studio.pliant.load_robot(path)

    @property
    def root(self):
        return self.parts.current(self.studio.bpy.context)

    @property
    def kept(self):
        return self.root.pliant_robot

    @property
    def links(self):
        return {link.pliant_link: link for link in self.parts.links(self.root)}

    def __getitem__(self, name):
        return self.parts.checked_joints(self.root)[name]

    def slide(self, metres=1, **values):
        for name, value in values.items():
            joint = self[name]
            setattr(
                joint.stored, *(("position", value / metres) if joint.slides else ("angle", value))
            )

    def key(self, frame, **values):
        self.studio.scene.frame_set(frame)
        self.slide(**values)
        self.ops.key_joints()

    def aimed(self, values, name):
        """Where the library has a link's vertices."""
        pose = self.library.link_poses(values)[name]
        mesh = next(link.mesh for link in self.library.links if link.name == name)
        return mesh.vertices @ pose[:3, :3].T + pose[:3, 3]

    def error(self, values, metres=1):
        links = self.links.items()
        return max(gap(metres * self.studio.shown(o), self.aimed(values, n)) for n, o in links)

    @property
    def findings(self):
        return {(each.name, each.quantity): each for each in self.kept.findings}

    @property
    def panel(self):
        return drawn(self.studio, self.root, "robots.panels")


def urdf(tmp_path, text=ARM):
    (path := tmp_path / "arm.urdf").write_text(text)
    return path


def rush(arm):
    """Blender eases from key to key as 3t² - 2t³, here in a third of a second."""
    arm.key(1)
    arm.key(9, shoulder=1, wrist=0.1, slide=0.04)
