"""Bakes each combination of values that is not baked yet, then tabulates and draws them all."""

import contextlib
import math
import os
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from pliant.errors import InputError, about
from pliant.formats.scene_file import load_scene_and_robots, warn_of_robots
from pliant.preview.sheets import Panel, write_sheet
from pliant.scene.scene import Scene
from pliant.scene.settings import Effect, Setting
from pliant.scene.values import Integer, Number
from pliant.sweeps.folder import SHEET, TABLE, SweepFolder, identity, opened
from pliant.sweeps.results import Sweep, Trial, write_table
from pliant.sweeps.targets import Template
from pliant.sweeps.variations import Variation, Vary, read_variations

_OPTIONS = {
    "jobs": Setting(None, Integer(1, 10_000), "", Effect.NONE, ""),
    "wait": Setting(0, Number(0.1, 1e7), "s", Effect.NONE, ""),
    "frame": Setting(None, Integer(-1e7, 1e7), "", Effect.NONE, ""),
    "width": Setting(0, Integer(64, 4096), "pixels", Effect.NONE, ""),
}


@dataclass
class _Need:
    """A bake, and the trials that it serves. Two spellings of a value need only one."""

    scene: Callable[[], Scene]
    frames: range
    exact: bool
    trials: list[Trial] = field(default_factory=list)


def sweep(
    scene: Scene | str | os.PathLike[str],
    vary: Vary,
    folder: str | os.PathLike[str],
    *,
    scheduler: Any = None,
    jobs: int | None = None,
    wait: float = 30.0,
    frame: int | None = None,
    width: int = 320,
    progress: Callable[[float], None] | None = None,
    finished: Callable[[Trial], None] | None = None,
) -> Sweep:
    """Bakes a scene, or a scene file, into `folder` for each combination of the values in `vary`.

    `vary` is `{"jelly.young": [1e4, 1e5]}`, or `["jelly.young=1e4,1e5"]`. A bake that fails is a
    trial with an `error`, and one that the folder holds already is not made again.

    `scheduler` is the address of a Dask scheduler, or a `distributed.Client`. With none, this
    machine bakes. `jobs` limits the bakes that run at once, and `wait` the seconds without a
    scheduler or a worker. The contact sheet shows `frame`, in pictures `width` pixels wide.

    `progress` is called with the share of the baking that is done, and `finished` with each trial.
    """
    given = {"jobs": jobs, "wait": wait, "frame": frame, "width": width}
    jobs, wait, frame, width = (_OPTIONS[name].check(name, given[name]) for name in given)
    template = _template(scene)
    with contextlib.nullcontext() if isinstance(scene, Scene) else about(scene):
        variations = read_variations(template, vary)
        needs, refused = _plan(template, variations)
    if frame is not None and not any(frame in need.frames for need in needs.values()):
        frames = next(iter(needs.values())).frames
        raise InputError(f"the scene has frames {frames[0]} to {frames[-1]}, not {frame}.")
    if not find_spec("distributed"):
        raise InputError(
            "sweeps need Dask, which is not installed. In a clone of Pliant, run: "
            'pip install ".[cluster]". Or run: pip install distributed'
        )
    with opened(Path(folder)) as home:
        trials = []
        settled = _settle(needs, home, scheduler, jobs, wait, progress or (lambda _: None))
        with contextlib.closing(settled):
            for source in (refused, settled):
                for trial in source:
                    trials.append(trial)
                    if finished:
                        finished(trial)
        trials.sort(key=lambda trial: trial.number)
        home.mark()
        write_table(trials, home.path / TABLE)
        panels = [_panel(trial) for trial in trials]
        write_sheet(panels, home.path / SHEET, _columns(variations), frame, width)
        used = {trial.folder for trial in trials}
        earlier = (path for paths in home.earlier.values() for path in paths)
        unused = [path for path in earlier if path not in used and path.exists()]
        return Sweep(home.path, trials, home.path / TABLE, home.path / SHEET, unused)


def _template(scene: Any) -> Template:
    if isinstance(scene, Scene):
        return Template(scene, (), Path())
    if not isinstance(scene, str | os.PathLike):
        raise InputError("sweep needs a pliant.Scene, or the path of a scene file.")
    loaded, robots = load_scene_and_robots(scene)
    warn_of_robots(robots)
    return Template(loaded, robots, Path(scene).parent)


def _plan(template: Template, variations: list[Variation]) -> tuple[dict[str, _Need], list[Trial]]:
    """The bakes by their identity, and the trials whose values the scene refuses."""
    needs: dict[str, _Need] = {}
    refused = []
    for number, places in enumerate(product(*(range(len(v.values)) for v in variations)), 1):
        chosen = list(zip(variations, places, strict=True))
        values = {each.key: each.values[place] for each, place in chosen}
        trial = Trial(number, values, {each.key: each.labels[place] for each, place in chosen})
        make = partial(template.varied, {each.target: values[each.key] for each in variations})
        try:
            scene = make()
        except InputError as error:
            refused.append(replace(trial, error=str(error)))
        else:
            need = needs.setdefault(identity(scene), _Need(make, scene.frames, scene.exact))
            need.trials.append(trial)
    if not needs:
        raise InputError(f"no combination can be baked. {refused[0].label}: {refused[0].error}")
    return needs, refused


def _settle(
    needs: dict[str, _Need],
    home: SweepFolder,
    scheduler: Any,
    jobs: int | None,
    wait: float,
    progress: Callable[[float], None],
) -> Generator[Trial, None, None]:
    """Each trial, as its outcome becomes known. With nothing to bake, no cluster is touched."""
    missing = []
    for name, need in needs.items():
        if bake := home.finished(name):
            yield from (replace(trial, folder=bake.folder, reused=True) for trial in need.trials)
        else:
            missing.append(need)
    if missing:
        from pliant.sweeps.cluster import connected
        from pliant.sweeps.dispatching import Dispatcher, Order

        orders = {Order(n.trials[0].label, n.scene, n.frames, n.exact): n for n in missing}
        with connected(scheduler, jobs, home.work, wait) as client:
            dispatcher = Dispatcher(client, home.work, jobs, wait)
            deliveries = dispatcher.deliveries(orders, lambda n: progress(1 - n / len(orders)))
            with contextlib.closing(deliveries):
                for order, arrived, error in deliveries:
                    trials = orders[order].trials
                    path = home.take(arrived, _title(trials[0])).folder if arrived else None
                    yield from (replace(trial, folder=path, error=error) for trial in trials)
    progress(1.0)


def _title(trial: Trial) -> str:
    return "_".join(f"{key.rpartition('.')[2]}_{text}" for key, text in trial.labels.items())


def _panel(trial: Trial) -> Panel:
    lines = [f"{key} = {text}" for key, text in trial.labels.items()]
    return Panel(lines, trial.folder, trial.error)


def _columns(variations: list[Variation]) -> int:
    """A column for each value of the last setting, unless that makes a long strip."""
    counts = [len(each.values) for each in variations if len(each.values) > 1] or [1]
    total, columns = math.prod(counts), 1
    square = math.ceil(math.sqrt(total))
    for count in reversed(counts):
        columns *= count
        if columns > max(6, 2 * square):
            break
        if 2 * columns >= square:
            return columns
    return square
