"""Bakes in another process, which never outlives this one."""

import contextlib
import json
import os
import subprocess
import threading
from pathlib import Path

from pliant.bakes import folders, waiting
from pliant.bakes.locking import busy, locked
from pliant.compute.processes import start_python
from pliant.errors import InputError
from pliant.formats import retrying
from pliant.formats.files import unwritable
from pliant.formats.scene_writer import save_scene
from pliant.scene.scene import Scene

SCENE, LOG = "scene.toml", "worker.log"
_CANCEL_SECONDS = 3.0  # After which a worker that has not ended by itself is killed.


class Job:
    """A bake by a worker process. A folder that cannot be used raises `InputError` at once.

    `frame`, `status` and `share` follow the worker. `error` and `cancelled` say how it ended, once
    `poll` has returned True. If the scene was refused, `refusal` is the error with its place.
    """

    def __init__(
        self,
        scene: Scene,
        folder: str | os.PathLike[str],
        *,
        resume: bool = False,
        threads: int | None = None,
    ) -> None:
        self.folder, self.frames = Path(folder).absolute(), scene.frames
        self.frame: int | None = None  # The last that is finished.
        self.error: str | None = None
        self.refusal: InputError | None = None
        self.cancelled = False
        self._said: str | None = None
        self._ended = False
        try:
            with contextlib.ExitStack() as held:
                self._process = self._start(scene, resume, threads, held)
                self._held = held.pop_all()
        except OSError as error:
            raise unwritable(self.folder, error) from None
        self.pid = self._process.pid
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _start(
        self, scene: Scene, resume: bool, threads: int | None, held: contextlib.ExitStack
    ) -> "subprocess.Popen[bytes]":
        own = self.folder / folders.JOB
        folders.check_target(self.folder)
        held.enter_context(folders.made(own))
        # This lock guards the scene until the end. The worker takes the folder's for itself.
        held.enter_context(locked(own / folders.LOCK, busy(self.folder)))
        with locked(self.folder / folders.LOCK, busy(self.folder)):
            folders.delete_job(self.folder)
            save_scene(scene, own / SCENE)
        arguments = ["-m", "pliant.bakes.worker", str(self.folder), *["--resume"] * resume]
        variables = dict(os.environ) | ({"PLIANT_THREADS": str(threads)} if threads else {})
        with retrying.opened(own / LOG, "xb") as log:
            return start_python(
                arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=variables
            )

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                with contextlib.suppress(ValueError, AttributeError):
                    news = json.loads(line)
                    self.frame = news.get("frame", self.frame)
                    self._said = news.get("error", self._said)
                    if "place" in news:
                        self.refusal = InputError(self._said, **news["place"])

    @property
    def share(self) -> float:
        """Of the frames that are finished."""
        return 0.0 if self.frame is None else (self.frame - self.frames[0] + 1) / len(self.frames)

    @property
    def status(self) -> str:
        if self._ended:
            return "Cancelled" if self.cancelled else "Failed" if self.error else "Baked"
        if self.frame is None:
            return "Preparing"
        last = self.frames[-1]
        return "Finishing" if self.frame == last else f"Frame {self.frame} of {last}"

    def poll(self) -> bool:
        """Whether the worker has ended. It never blocks."""
        if not self._ended and self._process.poll() is not None and not self._listener.is_alive():
            self._end(cancelled=False)
        return self._ended

    def wait(self) -> None:
        """Until the worker has ended. Ctrl-C cancels it."""
        try:
            waiting.until(self.poll)
        except BaseException:
            self.cancel()
            raise

    def cancel(self) -> None:
        """Returns once the worker is gone. Its finished frames are kept."""
        if self._process.poll() is not None:
            waiting.until(self.poll)
            return
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(_CANCEL_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            waiting.for_process(self._process)
        waiting.for_thread(self._listener)
        self._end(cancelled=True)

    def _end(self, cancelled: bool) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._held.close()
        self._ended, code = True, self._process.returncode
        if not code:
            self.frame = self.frames[-1]
        elif cancelled:
            self.cancelled = True
        else:
            self.error = self._said or self._unexplained(code)

    def _unexplained(self, code: int) -> str:
        how = f"was killed (signal {-code})" if code < 0 else f"crashed (exit code {code})"
        kept = "" if self.frame is None else f" Frames up to {self.frame} are kept; resume it."
        return f"The bake's process {how}.{kept} Its log is {self.folder / folders.JOB / LOG}."
