"""Hands bakes to a cluster's workers, and brings back what they made."""

import contextlib
import math
import secrets
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from distributed import KilledWorker

from pliant.bakes import manifest
from pliant.bakes.reading import Bake
from pliant.errors import InputError, PliantWarning
from pliant.formats import retrying
from pliant.scene.scene import Scene
from pliant.sweeps import station
from pliant.sweeps.cluster import release_fault

PIECE = 8 * 2**20  # The most bytes of a bake that one message holds.
_ATTEMPTS = 3  # A bake whose worker is lost this often may be the cause.
_POLL_SECONDS = 0.05
_GONE = OSError, KeyError, RuntimeError, CancelledError  # What Dask raises for a lost peer.


@dataclass(eq=False)
class Order:
    label: str
    scene: Callable[[], Scene]  # Made when needed: thousands at once might not fit.
    frames: range
    exact: bool  # Which solver's kernels it needs.
    losses: int = 0


class Delivery(NamedTuple):
    order: Order
    bake: Bake | None  # Validated, and in the work folder until the next delivery.
    error: str | None


@dataclass(eq=False)
class _Worker:
    address: str
    machine: str
    cores: int


@dataclass(eq=False)
class _Run:
    order: Order
    worker: _Worker
    cores: int
    key: str = field(default_factory=lambda: f"pliant-bake-{secrets.token_hex(16)}")
    future: Any = None
    frames: int = 0  # Those finished, with the start frame.


class _LostError(Exception):
    """A worker or the scheduler stopped answering."""


class Dispatcher:
    """A thread of a Dask worker counts as a core. Each bake takes one or more."""

    def __init__(self, client: Any, work: Path, jobs: int | None, wait: float) -> None:
        self._client, self._work, self._arrival = client, work, work / "arrival"
        self._jobs, self._wait = jobs or math.inf, wait
        self._workers: dict[str, _Worker] = {}
        self._unfit: dict[str, str] = {}  # Why not, by address.
        self._waiting: deque[Order] = deque()
        self._running: dict[str, _Run] = {}
        self._ended: deque[_Run] = deque()  # Their files are still on their workers.
        self._compiled: set[tuple[str, bool]] = set()  # By machine and solver.
        self._staffed = time.monotonic()  # When there last was a worker.
        self._begun = False

    def deliveries(
        self, orders: Iterable[Order], progress: Callable[[float], None]
    ) -> Generator[Delivery, None, None]:
        """One for each order, as they end. `progress` is told how many bakes' worth is left."""
        self._waiting.extend(orders)
        self._client.subscribe_topic(station.TOPIC, self._hear)
        try:
            while self._waiting or self._running or self._ended:
                if halt := self._survey():
                    runs = [*self._ended, *self._running.values()]
                    left = [*(run.order for run in runs), *self._waiting]
                    yield from (Delivery(order, None, halt) for order in left)
                    return
                self._hand_out()
                runs = [*self._running.values()]
                done = sum(run.frames / len(run.order.frames) for run in runs)
                progress(len(self._waiting) + len(runs) - done)
                if not self._ended:
                    time.sleep(_POLL_SECONDS)
                elif delivery := self._collect(self._ended[0]):
                    yield delivery
        finally:
            self._withdraw()

    def _hear(self, event: tuple[float, dict[str, Any]]) -> None:
        if run := self._running.get(event[1]["key"]):
            run.frames = event[1]["frame"] - run.order.frames.start + 1

    def _present(self) -> dict[str, int]:
        """Each worker's threads, by its address."""
        with self._reaching():
            return self._client.nthreads()

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        if self._client.status != "running":  # A call would wait for it to come back.
            raise _LostError
        try:
            yield
        except _GONE as error:
            raise _LostError from error

    def _survey(self) -> str | None:
        """Notes which workers came and went, and which bakes ended. Says why to give up, if so."""
        try:
            present = self._present()
        except _LostError:
            return "The connection to the scheduler was lost."
        self._workers = {a: worker for a, worker in self._workers.items() if a in present}
        self._unfit = {a: fault for a, fault in self._unfit.items() if a in present}
        for address in sorted(present.keys() - self._workers.keys() - self._unfit.keys()):
            self._admit(address, present[address])
        for run in list(self._running.values()):
            if run.frames > 1:
                self._compiled.add((run.worker.machine, run.order.exact))
            if run.future.done() or run.worker.address not in present:
                self._ended.append(self._running.pop(run.key))
        if self._workers or self._ended:
            self._staffed = time.monotonic()
        elif time.monotonic() > self._staffed + self._wait:
            if self._begun:
                return f"No worker was left, and none came in {self._wait:g} s."
            faults = [f"{address} {fault}" for address, fault in self._unfit.items()]
            raise InputError(
                f"the scheduler has had no worker that can bake for {self._wait:g} s. "
                + (faults[0] if faults else "Start some with `dask worker`, or wait longer.")
            )
        return None

    def _admit(self, address: str, cores: int) -> None:
        try:
            if not (fault := release_fault(partial(self._call, address))):
                self._workers[address] = _Worker(
                    address, self._call(address, station.machine), cores
                )
                return
        except _LostError:
            return
        except Exception as error:  # A broken installation can raise anything.
            fault = f"cannot run Pliant ({error}). Install Pliant there again."
        self._unfit[address] = fault
        _warn(f"the worker {address} is left out: it {fault}")

    def _call(self, address: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """By way of the scheduler, and without waiting for one of the worker's threads."""
        with self._reaching():
            return self._client.run(function, *arguments, workers=[address])[address]

    def _hand_out(self) -> None:
        """Many bakes get a core each, which is quickest. A few share out the spare cores."""
        free = {worker: worker.cores for worker in self._workers.values()}
        compiling = set()
        for run in self._running.values():
            free[run.worker] -= run.cores
            if (run.worker.machine, run.order.exact) not in self._compiled:
                compiling.add(run.worker.machine)
        while self._waiting and (slots := self._jobs - len(self._running)) > 0:
            order = self._waiting[0]
            # A machine's first bake compiles alone, and those after it find the kernels cached.
            ready = [
                worker
                for worker, cores in free.items()
                if cores > 0
                and (
                    (worker.machine, order.exact) in self._compiled
                    or worker.machine not in compiling
                )
            ]
            if not ready:
                return
            worker = max(ready, key=free.__getitem__)
            share = int(sum(free.values()) // min(len(self._waiting), slots))
            run = _Run(order, worker, max(1, min(share, free[worker])))
            if not self._start(run):
                return
            self._waiting.popleft()
            free[worker] -= run.cores
            if (worker.machine, order.exact) not in self._compiled:
                compiling.add(worker.machine)

    def _start(self, run: _Run) -> bool:
        """The scene holds its meshes and animation, so the worker needs none of our files."""
        there = {"workers": [run.worker.address]}
        try:
            (scene,) = self._client.scatter([run.order.scene()], hash=False, timeout=1, **there)
            run.future = self._client.submit(
                station.bake, run.key, scene, run.cores, key=run.key, **there
            )
        except _GONE:  # It has just gone, as the next survey finds.
            return False
        self._running[run.key], self._begun = run, True
        return True

    def _collect(self, run: _Run) -> Delivery | None:
        """None if the order waits again."""
        order, address = run.order, run.worker.address
        try:
            receipt = self._receipt(run)
            delivery = Delivery(order, self._fetch(run, receipt.files), receipt.error)
        except InputError as error:
            cause = str(error).removeprefix(f"{self._arrival}: ")
            delivery = Delivery(order, None, f"What {address} sent back is unsound: {cause}")
        except _LostError:
            order.losses += 1
            delivery = Delivery(order, None, f"Its worker was lost {order.losses} times.")
            if order.losses < _ATTEMPTS:
                self._waiting.appendleft(order)
                self._release(self._ended.popleft())
                _warn(f"the worker {address} was lost, so {order.label} starts again.")
                return None
        if delivery.bake and len(delivery.bake.frames) > 1:
            self._compiled.add((run.worker.machine, order.exact))
        self._release(self._ended.popleft())
        return delivery

    def _receipt(self, run: _Run) -> station.Receipt:
        if run.worker.address not in self._workers:
            raise _LostError
        try:
            receipt: station.Receipt = run.future.result(timeout=self._wait)
        except (KilledWorker, CancelledError, TimeoutError) as error:
            raise _LostError from error
        except Exception as error:  # Whatever went wrong there is this bake's failure alone.
            if run.worker.address not in self._present():
                raise _LostError from error
            return station.Receipt({}, f"On {run.worker.address}: {error!r}")
        return receipt

    def _fetch(self, run: _Run, files: dict[str, int]) -> Bake | None:
        if not files:
            return None
        retrying.tidy_tree(self._arrival)
        self._arrival = self._work / f"arrival-{secrets.token_hex(4)}"  # The last may be held.
        self._arrival.mkdir()
        for name, size in files.items():
            if name != manifest.NAME and not manifest.DATA_FILE.fullmatch(name):
                raise InputError(f"{name!r} is not the name of a bake's file.")
            with (self._arrival / name).open("xb") as file:
                for start in range(0, size, PIECE):
                    piece = run.key, name, start, PIECE
                    file.write(self._call(run.worker.address, station.read, *piece))
            manifest.flush(self._arrival / name)
        bake = Bake(self._arrival)
        bake.validate(run.order.scene())
        return bake

    def _release(self, run: _Run) -> None:
        with contextlib.suppress(_LostError), self._reaching():
            run.future.cancel()
            if run.worker.address in self._workers and run.key not in self._running:
                self._call(run.worker.address, station.discard, run.key)

    def _withdraw(self) -> None:
        """A bake that is still running notices, stops and deletes its own files."""
        for run in list(self._running.values()):
            if run.future.done():
                self._ended.append(self._running.pop(run.key))
        for run in (*self._running.values(), *self._ended):
            self._release(run)
        with contextlib.suppress(_LostError), self._reaching():
            self._client.unsubscribe_topic(station.TOPIC)


def _warn(text: str) -> None:
    warnings.warn(text, PliantWarning, stacklevel=2)
