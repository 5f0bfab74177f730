"""Writes settings.md from the declarations: `python docs/make_settings.py`."""

import json
from pathlib import Path

from pliant import Body, Constraint, ContactPair, Field, Hook, Scene, Seam
from pliant.scene.robot_settings import RobotSettings
from pliant.scene.settings import Setting, settings_of

PAGE = Path(__file__).with_name("settings.md")

_INTRODUCTION = """\
# Settings

<!-- Written by make_settings.py from src/pliant/scene/. Edit the declarations, then run it. -->

A setting has the same name in a [scene file](scene-files.md) and in [Python](python.md). The last
column says what a change invalidates. A setting marked "next frame" can be animated, as can
the `location`, `rotation` and `scale` of a collider or a hook.
"""


def _row(name: str, setting: Setting) -> str:
    default = setting.default
    text = f"{default:g}" if isinstance(default, float) else json.dumps(default)
    kinds = f" ({', '.join(setting.kinds)})" if setting.kinds else ""
    shown = "unset" if default is None else f"`{text}`"
    meaning = setting.description + kinds
    return (
        f"| `{name}` | {shown} | {setting.unit} | {meaning} | {setting.type} | {setting.effect} |"
    )


def page() -> str:
    lines = [_INTRODUCTION]
    for title, owner, note in (
        ("Scene", Scene, "Under `[scene]`."),
        ("Body", Body, "Under `[[body]]`. A setting for some kinds only lists them in brackets."),
        ("Hook", Hook, "Under `[[body.hook]]`."),
        ("Robot", RobotSettings, "Under `[[robot]]`, with its `name`, `urdf` and `joints`."),
        ("Contact pair", ContactPair, "Under `[[contact_pair]]`, with its two `materials`."),
        ("Seam", Seam, "Under `[[seam]]`, with its two `bodies`. See [Garments](garments.md)."),
        (
            "Constraint",
            Constraint,
            "Under `[[constraint]]`, with its `bodies`. See [Mechanisms](mechanisms.md).",
        ),
        ("Field", Field, "Under `[[field]]`. See [Gravity and force fields](fields.md)."),
    ):
        lines += [f"## {title}\n\n{note}\n"]
        lines += ["| Setting | Default | Unit | Meaning | Allowed | Change |", "|---" * 6 + "|"]
        lines += [*(_row(*declared) for declared in settings_of(owner).items()), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
