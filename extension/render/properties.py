"""`scene.pliant_render`: the queue's own frames, cameras and folders. None affects a bake."""

from typing import Any

import bpy
from bpy import props

_ENDS = ("frame_start", "frame_end")
_RELATIVE = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def _end(name: str, label: str, description: str) -> Any:
    """It shows the timeline's until it is set."""

    def show(group: Any) -> int:
        is_own = group.is_property_set(f"own_{name}")
        return getattr(group, f"own_{name}") if is_own else getattr(group.id_data, name)

    def take(group: Any, frame: int) -> None:
        setattr(group, f"own_{name}", frame)

    return props.IntProperty(name=label, description=description, get=show, set=take, options=set())


def _follows(group: Any) -> bool:
    return not any(group.is_property_set(f"own_{name}") for name in _ENDS)


def _follow(group: Any, follows: bool) -> None:
    for name in _ENDS:
        if follows:
            group.property_unset(f"own_{name}")
        else:
            setattr(group, name, getattr(group, name))


def _folder(label: str, description: str) -> Any:
    return props.StringProperty(
        name=label, description=description, subtype="DIR_PATH", options=_RELATIVE
    )


class PliantRenderCamera(bpy.types.PropertyGroup):
    __annotations__ = {
        "camera": props.PointerProperty(
            name="Camera",
            description="A camera that the queue renders with",
            type=bpy.types.Object,
            poll=lambda _, obj: obj.type == "CAMERA",
        ),
        "enabled": props.BoolProperty(
            name="Render", description="Render with this camera", default=True, options=set()
        ),
    }


class PliantRender(bpy.types.PropertyGroup):
    __annotations__ = {
        **{f"own_{name}": props.IntProperty(options={"HIDDEN"}) for name in _ENDS},
        "frame_start": _end("frame_start", "Start", "The first frame that the queue renders"),
        "frame_end": _end("frame_end", "End", "The last frame that the queue renders"),
        "follows_timeline": props.BoolProperty(
            name="Follow Timeline",
            description="Render the timeline's frames. Editing Start or End turns this off",
            get=_follows,
            set=_follow,
            options=set(),
        ),
        "cameras": props.CollectionProperty(type=PliantRenderCamera),
        "output": _folder(
            "Output", "Where each job gets its folder. If empty, <name>_renders beside the file"
        ),
        "job": _folder("Job", "The job to resume. If empty, the newest in the output folder"),
    }


CLASSES = (PliantRenderCamera, PliantRender)
