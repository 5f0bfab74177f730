"""The commands. Success exits 0, a solve that cannot go on exits 1, and bad input exits 2."""

import contextlib
import dataclasses
import os
import signal
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

import pliant
from pliant.bakes import manifest
from pliant.bakes.exporting import SCENE_SUFFIXES, ExportFormat
from pliant.bakes.report import ACCELERATION, SPEED
from pliant.bakes.resuming import finished_frames
from pliant.cli import console, estimates, robots
from pliant.cli.demo import demo_scene
from pliant.errors import about
from pliant.scene import review
from pliant.scene.scene import SolverName

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
SceneFile = Annotated[Path, typer.Argument(metavar="SCENE", help="A scene file (TOML).")]
BakeFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A bake's folder.")]
Solver = Annotated[
    SolverName | None, typer.Option(case_sensitive=False, help="Overrides the scene's solver.")
]


def _show_version(asked: bool) -> None:
    if asked:
        console.out.print(f"pliant {pliant.__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Soft-body simulation in real units."""


@app.command()
def bake(
    scene_file: SceneFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The bake's folder.")
    ],
    solver: Solver = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from where the bake in DIR stopped.")
    ] = False,
) -> None:
    """Simulate a scene into a folder."""
    scene = _load(scene_file, solver)
    try:
        with about(scene_file):
            baked = _bake(scene, output, resume)
    except KeyboardInterrupt:
        _say_how_to_resume(output)
        raise typer.Exit(130) from None
    if baked.frames[-1] > scene.frame_end:
        console.out.print(
            f"{output} already holds frames {baked.frames[0]} to {baked.frames[-1]}, and keeps "
            "them all. To shorten it, bake without --resume."
        )
        return
    spent = console.duration(baked.manifest["seconds"]["solve"])
    console.out.print(
        f"Baked frames {baked.frames[0]} to {baked.frames[-1]} into {output} in {spent}."
    )


def _load(scene_file: Path, solver: SolverName | None) -> pliant.Scene:
    scene = pliant.load_scene(scene_file)
    return dataclasses.replace(scene, solver=solver or scene.solver)


def _say_how_to_resume(folder: Path) -> None:
    console.err.print("Interrupted.")
    with contextlib.suppress(pliant.InputError):
        if kept := finished_frames(folder):
            console.err.print(
                f"Frames {kept.frames[0]} to {kept.frames[-1]} are in {kept.folder}. To go on, "
                "run the same command with --resume."
            )


def _open(folder: Path) -> "pliant.Bake":
    """The bake in a folder, or else the finished frames of one that stopped early there."""
    kept = None if os.path.lexists(folder / manifest.NAME) else finished_frames(folder)
    baked = kept or pliant.open_bake(folder)
    if baked.failure:
        console.warn(f"the bake stops at frame {baked.frames[-1]}: {baked.failure}")
    return baked


@app.command()
def report(
    folder: BakeFolder,
    speed: Annotated[float, typer.Option(help="Flags peaks over this, in m/s. 0 is off.")] = SPEED,
    acceleration: Annotated[float, typer.Option(help="The same, in m/s².")] = ACCELERATION,
) -> None:
    """Show a bake's peaks, iterations, limits, time and size."""
    for line in _open(folder).report(speed=speed, acceleration=acceleration).lines():
        console.out.print(line)


@app.command()
def validate(
    folder: BakeFolder,
    scene_file: Annotated[
        Path | None,
        typer.Option("--scene", metavar="FILE", help="Also check that this is the scene baked."),
    ] = None,
    solver: Solver = None,
) -> None:
    """Check that a bake is whole, byte for byte."""
    baked, scene = pliant.open_bake(folder), _load(scene_file, solver) if scene_file else None
    baked.validate(scene)
    first, last = baked.frames[0], baked.frames[-1]
    if baked.failure or (scene and scene.frame_end > last):
        why = baked.failure or "The scene goes further; bake it with --resume."
        raise pliant.InputError(f"{folder}: it is sound, but stops at frame {last}. {why}")
    matches = f" and match {scene_file}" if scene_file else ""
    console.out.print(f"Frames {first} to {last} in {folder} are whole{matches}.")


@app.command()
def export(
    folder: BakeFolder,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="By default, DIR-export beside it."),
    ] = None,
    kind: Annotated[
        ExportFormat,
        typer.Option(
            "--format", case_sensitive=False, help="USD, glTF and VTK hold a whole scene."
        ),
    ] = ExportFormat.MDD,
    bodies: Annotated[
        list[str] | None,
        typer.Option("--body", metavar="NAME", help="Only this body. It can be repeated."),
    ] = None,
) -> None:
    """Write a bake as USD, glTF, a VTK series, point caches or an OBJ sequence."""
    baked = _open(folder)
    named = folder.resolve() if folder.name in ("", "..") else folder
    output, bodies = output or Path(f"{named}-export"), bodies or baked.bodies
    with console.frame_progress("Exporting", [*baked.frames] * len(set(bodies))) as progress:
        files = pliant.export_bake(baked, output, kind, bodies=bodies, progress=progress)
    is_one = len(files) == 1 or kind in SCENE_SUFFIXES
    console.out.print(f"Wrote {files[0] if is_one else f'{len(files)} files in {output}'}")


@app.command()
def preview(
    folder: BakeFolder,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .gif or .png file.")
    ],
    frame: Annotated[
        int | None, typer.Option(help="Show only this frame. A PNG shows the last.")
    ] = None,
    width: Annotated[int, typer.Option(min=16, max=4096, help="In pixels.")] = 480,
    stretch: Annotated[
        float | None,
        typer.Option(metavar="RATIO", help="Colour by stretch, red at a ratio such as 1.25."),
    ] = None,
) -> None:
    """Draw a bake as an animated GIF or a PNG."""
    _preview(_open(folder), output, frame, width, stretch)


@app.command()
def estimate(scene_file: SceneFile) -> None:
    """Show what a scene will cost, without building it."""
    estimates.show_costs(scene_file)


@app.command()
def mesh(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A closed surface, or a tet mesh.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .msh, .mesh, .vtk or .npz file."),
    ] = None,
    resolution: Annotated[float, typer.Option(help="Edge length in m. 0 chooses one.")] = 0.0,
    keep_surface: Annotated[
        bool, typer.Option("--keep-surface/--split-surface", help="Whether faces stay whole.")
    ] = pliant.Body.keep_surface,
    quality_passes: Annotated[
        int, typer.Option(help="Rounds of improving the tets.")
    ] = pliant.Body.quality_passes,
    seconds: Annotated[float, typer.Option(help="The time limit.")] = pliant.Body.meshing_seconds,
) -> None:
    """Fill a surface with tets, and show their quality."""
    from pliant.cli.meshing import mesh_file

    settings = {"resolution": resolution, "keep_surface": keep_surface}
    mesh_file(file, output, **settings, quality_passes=quality_passes, meshing_seconds=seconds)


@app.command()
def robot(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A URDF, or a scene with robots.")],
    packages: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Holds a URDF's package:// folders.")
    ] = None,
    speed: Annotated[
        float, typer.Option(help="In rad/s, for joints with no limit of their own. 0 is off.")
    ] = review.SPEED,
    acceleration: Annotated[float, typer.Option(help="In rad/s². 0 is off.")] = review.ACCELERATION,
    slide_speed: Annotated[
        float, typer.Option(help="For prismatic joints, in m/s.")
    ] = review.SLIDE_SPEED,
    slide_acceleration: Annotated[
        float, typer.Option(help="For prismatic joints, in m/s².")
    ] = review.SLIDE_ACCELERATION,
) -> None:
    """List a URDF's joints, or review a scene's joint trajectories."""
    if file.suffix.lower() == ".toml":
        slides = {"slide_speed": slide_speed, "slide_acceleration": slide_acceleration}
        robots.review_scene(file, speed=speed, acceleration=acceleration, **slides)
    else:
        robots.list_joints(file, packages)


@app.command()
def sweep(
    scene_file: SceneFile,
    vary: Annotated[
        list[str],
        typer.Option(metavar="NAME.SETTING=A,B", help="Such as jelly.young=1e4,1e5. Repeat it."),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="By default, SCENE-sweep here."),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler. By default, this machine bakes."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", help="The most bakes at once. Default: one a core."),
    ] = None,
    wait: Annotated[float, typer.Option(help="Seconds to wait for a scheduler or worker.")] = 30.0,
    frame: Annotated[
        int | None, typer.Option(help="For the contact sheet. By default, the last.")
    ] = None,
    width: Annotated[int, typer.Option(help="Of each picture there, in pixels.")] = 320,
) -> None:
    """Bake each combination of some settings, and compare them."""
    from pliant.cli.sweeps import run_sweep

    folder, sheet = output or Path(f"{scene_file.stem}-sweep"), {"frame": frame, "width": width}
    run_sweep(scene_file, vary, folder, scheduler=scheduler, jobs=jobs, wait=wait, **sheet)


@app.command()
def doctor(
    benchmark: Annotated[
        bool, typer.Option("--benchmark", help="Also time each number of threads, and the GPU.")
    ] = False,
) -> None:
    """Check the installation."""
    from pliant.solvers.doctor import examine

    healthy = True
    with console.err.status("Checking (the first run also compiles)"):
        findings = list(examine())
    for subject, finding, passed in findings:
        console.out.print(
            f"{'ok' if passed else 'FAILED':7}{subject:14}{finding}",
            style=None if passed else "red",
        )
        healthy &= passed
    if benchmark and healthy:
        from pliant.solvers.scaling import timings

        console.out.print(f"\n{'':7}{'Scene':14}{'On':12}{'A frame':>10}{'Speed':>9}")
        for row in timings():
            figures = f"{row.milliseconds:7,.1f} ms{row.speedup:8.2f}x  {row.finding}".rstrip()
            verdict, style = ("ok", None) if row.passed else ("FAILED", "red")
            console.out.print(f"{verdict:7}{row.scene:14}{row.on:12}{figures}", style=style)
            healthy &= row.passed
    raise typer.Exit(0 if healthy else 1)


@app.command()
def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .gif or .png file.")
    ] = Path("pliant-demo.gif"),
) -> None:
    """Drop a jelly ring and write a GIF of it."""
    from pliant.preview.pictures import check_picture_path

    check_picture_path(output)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        _preview(_bake(demo_scene(), Path(folder)), output, None, 480)


def _bake(scene: pliant.Scene, folder: Path, resume: bool = False) -> "pliant.Bake":
    from pliant.solvers.simulation import MESH_NOTE

    with console.frame_progress("Simulating", scene.frames) as progress:
        baked = pliant.bake(scene, folder, progress=progress, resume=resume)
    for (_, cause), text in zip(baked.manifest["causes"], baked.messages, strict=True):
        if cause.startswith(MESH_NOTE):
            console.err.print(f"Note: {text}")
    return baked


def _preview(
    baked: "pliant.Bake", output: Path, frame: int | None, width: int, stretch: float | None = None
) -> None:
    from pliant.preview.pictures import preview_frames, write_preview

    frames = preview_frames(baked, output, frame)
    with console.frame_progress("Drawing", frames) as progress:
        write_preview(baked, output, frames, width, progress, stretch=stretch)
    console.out.print(f"Wrote {output}")


def main() -> None:
    console.tolerate_any_text()
    # These then end it as Ctrl-C does. Ctrl-Break is how one program stops another on Windows.
    for ending in {signal.SIGTERM, getattr(signal, "SIGBREAK", signal.SIGTERM)}:
        signal.signal(ending, signal.default_int_handler)
    try:
        with console.plain_warnings():
            app(prog_name="pliant")
    except pliant.PliantError as error:
        console.err.print(f"Error: {error}", style="red")
        sys.exit(2 if isinstance(error, pliant.InputError) else 1)
    except MemoryError:
        console.err.print("Error: out of memory. Use a coarser resolution.", style="red")
        sys.exit(1)
