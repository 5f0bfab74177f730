"""`pliant estimate`: a table of what each body will cost."""

from pathlib import Path

from rich.filesize import decimal
from rich.table import Table
from rich.text import Text

import pliant
from pliant.cli import console
from pliant.errors import about
from pliant.scene.stray import stray_settings


def show_costs(scene_file: Path) -> None:
    scene = pliant.load_scene(scene_file)
    with about(scene_file):
        bodies = pliant.estimate(scene)
    table = Table("Body", box=None, pad_edge=False)
    table.columns[0].overflow = "fold"
    for heading in ("Cell (m)", "Nodes", "Tets", "Substeps", "Memory", "Time a frame"):
        table.add_column(heading, justify="right", no_wrap=True)
    for body in bodies:
        counts = (f"{count:,}" for count in (body.nodes, body.tets, body.substeps))
        costs = decimal(body.memory), console.duration(body.seconds_a_frame)
        table.add_row(Text(body.name), f"{body.resolution:.3g}", *counts, *costs)
    console.out.print(table)
    spent = console.duration(sum(body.seconds_a_frame for body in bodies) * (len(scene.frames) - 1))
    storage = decimal(sum(body.storage for body in bodies))
    console.out.print(
        f"A bake of {len(scene.frames):,} frames takes about {spent} and {storage} of disk."
    )
    strays = [message for body in scene.bodies for message in stray_settings(body)]
    for message in filter(None, [*strays, *(body.message for body in bodies)]):
        console.warn(message)
