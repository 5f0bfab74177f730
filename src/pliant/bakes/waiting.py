"""Waits that Ctrl-C can end. On Windows it ends no untimed wait for a process or a thread."""

import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any

_POLL_SECONDS = 0.01


def until(is_done: Callable[[], object]) -> None:
    while not is_done():
        time.sleep(_POLL_SECONDS)


def for_process(process: "subprocess.Popen[Any]") -> int:
    until(lambda: process.poll() is not None)
    return process.returncode


def for_thread(thread: threading.Thread) -> None:
    until(lambda: not thread.is_alive())
