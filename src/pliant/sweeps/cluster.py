"""Starts a cluster on this machine, or connects to a farm."""

import asyncio
import contextlib
import logging
import pkgutil
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security, rpc
from distributed.utils import LoopRunner
from distributed.versions import VersionMismatchWarning

from pliant.errors import InputError
from pliant.version import __version__

_LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"(\w+://)?[^\s/]+:(?P<port>\d{1,5})")
_NO_PAGES = {f"distributed.{server}.http.routes": () for server in ("scheduler", "worker")}


@contextlib.contextmanager
def connected(scheduler: Any, jobs: int | None, work: Path, wait: float) -> Iterator[Any]:
    """A client of `scheduler`, which is an address, a client that stays open, or None."""
    if scheduler is None:
        with _local(max(CPU_COUNT, jobs or 1), work) as client:
            yield client
        return
    with contextlib.ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, Client):
            client = stack.enter_context(_connect(scheduler, wait))
        if client.status != "running" or client.asynchronous:
            raise InputError("the client is closed or asynchronous. Give its scheduler's address.")
        try:
            fault = release_fault(client.run_on_scheduler)
        except (OSError, ValueError) as error:
            fault = f"cannot be asked for its release of Pliant ({error}). Check its log."
        if fault:
            raise InputError(f"the scheduler at {client.scheduler.address} {fault}")
        yield client


@contextlib.contextmanager
def _local(cores: int, work: Path) -> Iterator[Any]:
    """The worker only starts processes, so it can live in this one, and a script needs no guard."""
    with dask.config.set({**_NO_PAGES, "temporary-directory": str(work.absolute())}):
        cluster = LocalCluster(
            n_workers=1,
            threads_per_worker=cores,
            processes=False,
            protocol="tcp",
            host=_LOOPBACK,
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            dashboard_address=None,
            # Dask serves HTTP even with no dashboard, and would take its usual port for that.
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
        )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def _connect(address: Any, wait: float) -> Any:
    parts = _ADDRESS.fullmatch(address) if isinstance(address, str) else None
    if not parts or not 0 < int(parts["port"]) < 2**16:
        raise InputError(
            f"{address!r} is not a scheduler's address. Give the one that `dask scheduler` "
            "prints, as in tcp://HOST:PORT."
        )
    try:
        LoopRunner().run_sync(_knock, address, wait)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", VersionMismatchWarning)  # Pliant's own is checked.
            return Client(address, timeout=wait, set_as_default=False, direct_to_workers=False)
    except Exception as error:  # Whatever answers there may say anything.
        why = f"in {wait:g} s" if isinstance(error, OSError) else f"({error})"
        raise InputError(
            f"no Dask scheduler answered at {address} {why}. Check the address, and that "
            "`dask scheduler` is running there."
        ) from None


async def _knock(address: str, wait: float) -> None:
    """A client would wait for ever on a port that is open but silent, such as a web server's."""
    credentials = Security().get_connection_args("client")
    async with asyncio.timeout(wait):
        async with rpc(address, timeout=wait, connection_args=credentials) as server:
            if (found := (await server.identity())["type"]) != "Scheduler":
                raise ValueError(f"a {found.lower()} did")


def release_fault(run: Callable[..., Any]) -> str | None:
    """What is wrong with the Pliant on the machine where `run` calls a function, if anything."""
    try:
        found = run(pkgutil.resolve_name, "pliant:__version__")  # It needs no Pliant to ask.
    except (ImportError, AttributeError):
        return f"has no Pliant. Install Pliant {__version__} there."
    if found != __version__:
        return f"has Pliant {found}, but this is {__version__}. Install the same on both."
    return None
