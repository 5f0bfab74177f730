"""What runs on a Dask worker.

Each bake has a process of its own there. So a crash takes neither the worker nor its other bakes
with it, the memory comes back, and a bake can be stopped, which a Dask task cannot.
"""

import socket
import time
from pathlib import Path
from typing import Any, NamedTuple

from distributed import get_worker
from distributed.core import Status

from pliant.bakes import folders, manifest
from pliant.bakes.job import LOG, Job
from pliant.bakes.reading import Bake
from pliant.errors import InputError
from pliant.formats import retrying
from pliant.scene.scene import Scene

TOPIC = "pliant-sweep"  # Of the events that tell a task's key and its last finished frame.
_POLL_SECONDS, _NEWS_SECONDS = 0.05, 0.25


class Receipt(NamedTuple):
    files: dict[str, int]  # The bytes of each that waits to be fetched. A refused scene has none.
    error: str | None


def machine() -> str:
    """The same for workers that share their compiled kernels."""
    from pliant.compute.cache import cache_folder

    return f"{socket.gethostname()} {cache_folder().absolute()}"


def _folder(worker: Any, key: str) -> Path:
    return Path(worker.local_directory, key)


def bake(key: str, scene: Scene, cores: int) -> Receipt:
    """The task, whose own key is `key`. It stops once its sweep is interrupted or gone."""
    from pliant.compute.cores import thread_count

    worker = get_worker()
    folder, receipt = _folder(worker, key), Receipt({}, "The bake was stopped.")
    try:
        job = Job(scene, folder, threads=min(cores, thread_count()))
        try:
            if _follow(job, worker, key):
                receipt = _receipt(job)
        finally:
            job.cancel()
    except InputError as error:
        receipt = Receipt({}, f"On the worker: {error}")
    finally:
        if not receipt.files:
            discard(key, worker)
    return receipt


def _follow(job: Job, worker: Any, key: str) -> bool:
    """Until the job ends. False if it is no longer wanted."""
    told, when = None, 0.0
    while not job.poll():
        task = worker.state.tasks.get(key)
        if not task or task.state == "cancelled" or worker.status == Status.closing:
            return False
        if job.frame != told and time.monotonic() > when + _NEWS_SECONDS:
            told, when = job.frame, time.monotonic()
            worker.log_event(TOPIC, {"key": key, "frame": told})
        time.sleep(_POLL_SECONDS)
    return True


def _receipt(job: Job) -> Receipt:
    """Errors are worded anew where they name this machine's folder, which is about to go."""
    if (job.folder / manifest.NAME).exists():
        baked = Bake(job.folder)
        names = [*baked.manifest["files"], manifest.NAME]
        return Receipt({name: (job.folder / name).stat().st_size for name in names}, baked.failure)
    error, log = job.error or "", job.folder / folders.JOB / LOG
    if str(log) in error:
        error, lines = f"{error.partition('. ')[0]}.", log.read_text("utf-8", "replace").split("\n")
        if causes := [line for line in lines if "Error" in line or "Fatal" in line]:
            error += f" {causes[-1].strip()}"
    elif str(job.folder) in error:
        error = f"On the worker: {error.partition('. ')[0]}."
    return Receipt({}, error)


def read(key: str, name: str, start: int, size: int, dask_worker: Any) -> bytes:
    with retrying.opened(_folder(dask_worker, key) / name, "rb") as file:
        file.seek(start)
        return file.read(size)


def discard(key: str, dask_worker: Any) -> None:
    retrying.tidy_tree(_folder(dask_worker, key))
