"""A real Dask scheduler and workers on loopback, each in a folder of its own."""

import contextlib
import json
import os
import subprocess

import pytest

from pliant.compute.processes import start_python
from tests.baking import until

Client = pytest.importorskip("distributed").Client
psutil = pytest.importorskip("psutil")  # Dask brings it.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Farm:
    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], {}
        self.client = None

    def _start(self, name, *arguments):
        (home := self.folder / name).mkdir()
        with (self.folder / f"{name}.log").open("wb") as log:
            process = start_python(
                ["-m", "dask", *arguments, *LOOPBACK],
                cwd=home,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        self.processes.append(process)
        return process

    def start(self):
        card = self.folder / "scheduler.json"
        self.scheduler = self._start("hub", "scheduler", "--port", "0", "--scheduler-file", card)
        until(lambda: card.exists() and card.read_text().rstrip().endswith("}"), 60)
        self.address = json.loads(card.read_text())["address"]
        self.client = Client(self.address, set_as_default=False, timeout=10)

    def staff(self, count):
        """Starts workers until that many are alive."""
        self.workers = {a: process for a, process in self.workers.items() if process.poll() is None}
        for _ in range(count - len(self.workers)):
            options = "--no-nanny", "--nthreads", "1", "--local-directory", "."
            self._start(f"worker-{len(self.processes)}", "worker", self.address, *options)
        until(lambda: len(self.client.nthreads()) == count, 60)
        pids = self.client.run(os.getpid)
        self.workers = {a: next(p for p in self.processes if p.pid == pids[a]) for a in pids}

    def bakes(self):
        """The processes that are baking, by the address of their worker."""
        alive = ((a, process) for a, process in self.workers.items() if process.poll() is None)
        return {a: child for a, process in alive for child in bakes_of(process.pid)}

    def litter(self):
        # Unlike `rglob`, `os.walk` passes over a folder that a worker removes meanwhile.
        folders = (name for _, names, _ in os.walk(self.folder) for name in names)
        return [name for name in folders if name.startswith("pliant-bake-")]

    def close(self):
        if self.client:
            self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()


def bakes_of(pid):
    found = []
    for child in psutil.Process(pid).children():
        # Windows denies a look at one that is starting or ending.
        with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            found += [child] * ("pliant.bakes.worker" in child.cmdline())
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextlib.contextmanager
def running_farm(folder):
    with contextlib.closing(Farm(folder)) as farm:
        farm.start()
        yield farm
