"""Starts the process that drives a GPU, and talks to it."""

from __future__ import annotations

import os
import pickle
import re
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, TypeAlias

from pliant.compute.processes import start_python
from pliant.errors import PliantError

Command: TypeAlias = tuple[Any, ...]  # The name of a method of `driver.Driver`, and its arguments.

_SCRIPT = Path(__file__).absolute().with_name("driver.py")
_PANIC = re.compile(r"Caused by:\s*(.+)")  # In what wgpu prints as it aborts.
_GRACE = 5.0  # Seconds for a process that has stopped answering to end by itself.


class DriverError(PliantError):
    """A command failed, or the process has ended. The message is a clause that says why."""


def _outlast(process: subprocess.Popen[bytes], heard: int) -> None:
    """A write with no reader would end Blender by SIGPIPE. So this reads once the child cannot."""
    process.wait()
    while os.read(heard, 1 << 16):
        pass
    os.close(heard)


def _close(*files: IO[bytes]) -> None:
    for file in files:
        file.close()


class Connection:
    """The process ends once this has been collected, and never outlives this process."""

    def __init__(self) -> None:
        heard, told = os.pipe()
        self._requests = os.fdopen(told, "wb", buffering=0)
        try:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115
            streams = {"stdin": heard, "stdout": subprocess.PIPE, "stderr": self._log}
            self._process = start_python([str(_SCRIPT)], **streams)
        except OSError as error:
            os.close(heard)
            self._requests.close()
            raise DriverError(f"its process did not start: {error}") from error
        assert self._process.stdout
        self._answers, self._owner, self._lock = self._process.stdout, os.getpid(), threading.Lock()
        self._end = ""  # Why it answers no more.
        threading.Thread(target=_outlast, args=(self._process, heard), daemon=True).start()
        self.close = weakref.finalize(self, _close, self._requests, self._answers, self._log)

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    def ask(self, commands: Sequence[Command]) -> tuple[Any, float]:
        """What the last command gave, and the seconds that were spent encoding."""
        if os.getpid() != self._owner:
            raise DriverError("it belongs to the process that this one was forked from")
        message = memoryview(pickle.dumps(commands, protocol=5))
        with self._lock:
            if self._end:
                raise DriverError(self._end)
            try:
                while message:
                    message = message[self._requests.write(message) :]
                error, result, seconds = pickle.load(self._answers)
            except (EOFError, OSError, pickle.UnpicklingError):
                self._stop(self._last_words())
                raise DriverError(self._end) from None
            except BaseException:  # Its answer would be taken for that to the next question.
                self._stop("it was interrupted")
                raise
        if error:
            raise DriverError(error)
        return result, seconds

    def _last_words(self) -> str:
        try:
            code = self._process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            return "its process gave a garbled answer"
        self._log.seek(0)
        cause = _PANIC.search(self._log.read().decode(errors="replace"))
        return cause[1].strip() if cause else f"its process ended with code {code}"

    def _stop(self, reason: str) -> None:
        self._end = reason
        self._process.kill()
        self.close()
