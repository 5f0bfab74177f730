"""Checks the installation as `pliant doctor` does, in a process like those that bake."""

import json
import subprocess
import tempfile
from typing import Any

import bpy

from pliant.bakes import waiting
from pliant.compute.processes import start_python

from ..controls.widgets import Panel, say
from ..window import modal_jobs
from ..window.redraw import redraw_sidebars

findings: list[tuple[str, str, bool]] = []  # Each check's subject, finding, and whether it passed.


class _Examiner:
    """It writes to a file, which unlike a pipe can be left unread until it ends."""

    def __init__(self) -> None:
        self._output = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._output, "stderr": self._output}
        self.process = start_python(["-m", "pliant.solvers.doctor"], **streams)

    def close(self) -> list[tuple[str, str, bool]]:
        self.process.kill()
        code = waiting.for_process(self.process)
        with self._output as output:
            output.seek(0)
            lines = output.read().splitlines()
        found = [tuple(json.loads(line)) for line in lines if line.startswith('["')]
        if code:
            cause = next((line for line in reversed(lines) if not line.startswith('["')), "")
            found.append(("Worker", f"it stopped with code {code}. {cause}".strip(), False))
        return found


_examiner: _Examiner | None = None


def _poll() -> float | None:
    global _examiner
    if _examiner and _examiner.process.poll() is None:
        return modal_jobs.POLL_SECONDS
    if _examiner:
        findings[:] = [("Blender", bpy.app.version_string, True), *_examiner.close()]
        _examiner = None
    redraw_sidebars()
    return None


def stop() -> None:
    global _examiner
    modal_jobs.unwatch(_poll)
    if _examiner:
        _examiner.close()
        _examiner = None


class PLIANT_OT_check_installation(bpy.types.Operator):
    """Load the kernels, try a fall, contact and a grab against known answers, and look for a GPU"""

    bl_idname = "pliant.check_installation"
    bl_label = "Check Installation"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        cls.poll_message_set("The check is running")
        return _examiner is None

    def _start(self) -> _Examiner | None:
        global _examiner
        findings.clear()
        try:
            _examiner = _Examiner()
        except OSError as error:
            findings.append(("Worker", f"it cannot start, so nothing can bake ({error})", False))
        return _examiner

    def execute(self, _context: Any) -> set[str]:
        if examiner := self._start():
            try:
                waiting.for_process(examiner.process)
            except BaseException:
                stop()
                raise
            _poll()
        for subject, finding, passed in findings:
            self.report({"INFO" if passed else "WARNING"}, f"{subject}: {finding}")
        return {"FINISHED" if all(passed for *_, passed in findings) else "CANCELLED"}

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        if self._start():
            bpy.app.timers.register(_poll, persistent=True)
        return {"FINISHED"}


class PLIANT_PT_installation(Panel):
    bl_label = "Installation"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 101

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.operator("pliant.check_installation", icon="CHECKMARK")
        if _examiner:
            say(layout, context, ["Checking. The first time, this also compiles."], "SORTTIME")
        for subject, finding, passed in findings:
            say(layout, context, [f"{subject}: {finding}"], "CHECKMARK" if passed else "ERROR")
