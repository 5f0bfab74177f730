"""Sweeps on a real scheduler whose workers have folders of their own."""

import socket
import sys
from dataclasses import replace

import pytest

import pliant
from pliant import InputError, PliantWarning
from tests.baking import outcome, until
from tests.farms import has_ended, running_farm
from tests.robots import written
from tests.scenes import box, drop, obj_text

dispatching = pytest.importorskip("pliant.sweeps.dispatching")
SHORT, ENDLESS = drop({"frame_end": 3}), drop({"frame_end": 1_000_000}, resolution=1)
ONE = {"jelly.young": [1e4]}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with running_farm(tmp_path_factory.mktemp("farm")) as farm:
        yield farm


@pytest.fixture
def farm(hub):
    hub.staff(2)
    return hub


def once(condition, action):
    """A `progress` that acts the first time that a condition holds. `done` says if it has."""

    def progress(share):
        if not progress.done and condition(share):
            progress.done = True
            action()

    progress.done = False
    return progress


def test_workers_need_none_of_the_files_and_keep_none(farm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "cube.obj").write_text(obj_text(box()))
    written(tmp_path / "in")
    (file := tmp_path / "in" / "scene.toml").write_text(
        '[scene]\nframe_end = 3\n[[robot]]\nname = "arm"\nurdf = "arm.urdf"\n[[body]]\n'
        'name = "jelly"\nkind = "solid"\nmesh = "cube.obj"\nresolution = 1\nlocation = [3, 0, 0]'
    )
    alone = pliant.bake(pliant.load_scene(file), "alone")
    vary = ["arm.friction=0.8,0.1"]
    hide = once(lambda _: True, lambda: (tmp_path / "in").rename("gone"))
    sweep = pliant.sweep("in/scene.toml", vary, "out", scheduler=farm.address, progress=hide)
    assert hide.done and not sweep.failed and not farm.litter()
    assert outcome(sweep.trials[0].folder) == outcome(alone.folder)


def test_a_machine_compiles_once_and_then_uses_all_its_workers(farm, tmp_path):
    seen = []

    def watch(share):
        seen.append((share, len(farm.bakes())))
        if seen[-1][1] == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vary = {"jelly.young": [1e4, 2e4]}
        pliant.sweep(ENDLESS, vary, tmp_path / "out", scheduler=farm.client, progress=watch)
    assert {count for share, count in seen if not share} <= {0, 1} and (0, 1) in seen
    until(lambda: not farm.bakes() and not farm.litter(), 30)
    assert farm.client.status == "running" and not (tmp_path / "out").exists()


def test_a_crashed_bake_is_reported_and_takes_no_worker_with_it(farm, tmp_path):
    crash = once(lambda _: farm.bakes(), lambda: next(iter(farm.bakes().values())).kill())
    vary = {"scene.frame_end": [1_000_000, 3]}
    crashed, baked = pliant.sweep(
        SHORT, vary, tmp_path, scheduler=farm.address, progress=crash
    ).trials
    how = "crashed (exit code 15)" if sys.platform == "win32" else "was killed (signal 9)"
    assert crashed.error == f"The bake's process {how}." and baked.status == "baked"
    assert len(farm.client.nthreads()) == 2 and not farm.litter()


def test_a_bake_that_arrives_damaged_is_not_published(farm, tmp_path, monkeypatch):
    call = dispatching.Dispatcher._call

    def garbled(self, *arguments):
        answer = call(self, *arguments)
        return answer[::-1] if any(str(each).startswith("nodes-") for each in arguments) else answer

    monkeypatch.setattr(dispatching.Dispatcher, "_call", garbled)
    (trial,) = pliant.sweep(SHORT, ONE, tmp_path, scheduler=farm.address).trials
    assert "sent back is unsound" in trial.error and "is damaged" in trial.error
    assert not any(path.is_dir() for path in tmp_path.iterdir())


def test_a_worker_with_another_release_is_left_out(farm, tmp_path):
    old, _ = farm.workers

    def install(version, workers=None):
        farm.client.run(
            exec, f"import pliant; pliant.__version__ = {version!r}", {}, workers=workers
        )

    try:
        install("0.0.1", [old])
        used, vary = set(), {"jelly.young": [1e4, 2e4]}
        options = {"scheduler": farm.address, "progress": lambda _: used.update(farm.bakes())}
        with pytest.warns(PliantWarning, match=f"{old} is left out: it has Pliant 0.0.1"):
            assert not pliant.sweep(SHORT, vary, tmp_path / "one", **options).failed
        assert used == set(farm.workers) - {old}
        install("0.0.1")
        with pytest.warns(PliantWarning), pytest.raises(InputError, match="Install the same"):
            pliant.sweep(SHORT, ONE, tmp_path / "none", scheduler=farm.address, wait=2)
    finally:
        install(pliant.__version__)


def test_a_scheduler_with_another_release_is_refused(farm, tmp_path):
    install = "import pliant; pliant.__version__ = {!r}".format
    try:
        farm.client.run_on_scheduler(exec, install("0.0.1"), {})
        with pytest.raises(InputError, match=f"scheduler at {farm.address} has Pliant 0.0.1"):
            pliant.sweep(SHORT, ONE, tmp_path, scheduler=farm.address)
    finally:
        farm.client.run_on_scheduler(exec, install(pliant.__version__), {})


def test_a_workers_address_is_told_from_a_schedulers(farm, tmp_path):
    with pytest.raises(InputError, match=r"no Dask scheduler answered .*a worker did"):
        pliant.sweep(SHORT, ONE, tmp_path, scheduler=next(iter(farm.workers)))


def test_a_worker_killed_midway_loses_no_bake(farm, tmp_path):
    orphans = []

    def kill():
        address, bake = next(iter(farm.bakes().items()))
        orphans.append(bake)
        farm.workers[address].kill()
        farm.workers[address].wait()

    scene, youngs = drop({"frame_end": 600}, resolution=0.5), [1e4, 2e4, 4e4]
    midway = once(lambda share: share > 0 and farm.bakes(), kill)
    options = {
        "vary": {"jelly.young": youngs},
        "folder": tmp_path / "out",
        "scheduler": farm.address,
    }
    with pytest.warns(PliantWarning, match="was lost, so jelly.young=.* starts again"):
        sweep = pliant.sweep(scene, progress=midway, **options)
    assert [trial.status for trial in sweep.trials] == ["baked"] * 3
    for trial, young in zip(sweep.trials, youngs, strict=True):
        alone = replace(scene, bodies=[replace(scene.bodies[0], young=young)])
        assert outcome(trial.folder) == outcome(pliant.bake(alone, tmp_path / "alone").folder)
    until(lambda: has_ended(orphans[0]), 30)
    assert [trial.status for trial in pliant.sweep(scene, **options).trials] == ["reused"] * 3


@pytest.mark.filterwarnings("ignore::pliant.PliantWarning")
@pytest.mark.parametrize("victim", ["worker", "scheduler"])
def test_with_the_farm_gone_the_rest_fail_and_the_finished_stay(victim, tmp_path):
    with running_farm(tmp_path) as farm:
        options = {"folder": tmp_path / "out", "scheduler": farm.address, "wait": 2}
        if victim == "worker":
            with pytest.raises(InputError, match="Start some with `dask worker`"):
                pliant.sweep(SHORT, ONE, **options)
        farm.staff(1)
        process = farm.scheduler if victim == "scheduler" else next(iter(farm.workers.values()))
        vary = {"scene.frame_end": [3, 1_000_000, 4]}
        sweep = pliant.sweep(SHORT, vary, finished=once(bool, process.kill), **options)
    assert [trial.status for trial in sweep.trials] == ["baked", "failed", "failed"]
    assert all(victim in trial.error for trial in sweep.failed) and sweep.sheet.exists()


@pytest.mark.parametrize("listening", [False, True], ids=["refusing", "silent"])
def test_an_unreachable_scheduler_is_named_and_leaves_nothing(listening, tmp_path):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answered at {address} in 0.5 s"):
            pliant.sweep(SHORT, ONE, tmp_path / "out", scheduler=address, wait=0.5)
    assert not any(tmp_path.iterdir())
