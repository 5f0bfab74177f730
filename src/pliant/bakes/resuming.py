"""What is left of a bake that stopped early, and where a resumed one goes on from."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any

from pliant.bakes import folders, journal, manifest
from pliant.bakes.locking import busy, locked
from pliant.bakes.publishing import publish
from pliant.bakes.reading import Bake
from pliant.errors import InputError, about
from pliant.formats.files import unwritable
from pliant.scene.scene import Scene
from pliant.version import __version__

INTERRUPTED = "The bake was interrupted."


def finished_frames(folder: str | os.PathLike[str]) -> Bake | None:
    """The frames of the last bake in `folder` that stopped early, as a shorter bake, if any.

    A whole bake in that folder is left as it is.
    """
    target = Path(folder)
    if folders.is_folder(target / folders.PARTIAL):
        try:
            with locked(target / folders.LOCK, busy(target)):
                salvage(target)
        except OSError as error:
            raise unwritable(target, error) from None
    return next((bake for bake in _bakes(target) if not bake.is_complete), None)


def _bakes(folder: Path) -> list[Bake]:
    """Those that open, the later first."""
    found = []
    for place in (folder / folders.UNFINISHED, folder):
        with contextlib.suppress(InputError):
            found.append(Bake(place))
    return found


def salvage(folder: Path) -> None:
    """Makes the sound frames of the bake in progress the unfinished bake. Hold the lock."""
    partial = folder / folders.PARTIAL
    plan, count = _survey(partial) if folders.is_folder(partial) else ({}, 0)
    if count and not any(_covers(bake, plan, count) for bake in _bakes(folder)):
        publish(folder, unfinished_folder(folder), plan, count, INTERRUPTED)
    folders.delete_partial(folder)


def unfinished_folder(folder: Path) -> Path:
    folders.check_target(folder)
    unfinished = folder / folders.UNFINISHED
    with about(unfinished):
        if (unfinished / manifest.NAME).exists() and not folders.holds_bake(unfinished):
            raise InputError(f"its {manifest.NAME} is not Pliant's. Move it away.")
    return unfinished


def _survey(partial: Path) -> tuple[dict[str, Any], int]:
    """The plan and the number of sound frames."""
    try:
        plan = manifest.read_manifest(partial, folders.PLAN)
        if manifest.is_intact(plan) and all(
            manifest.DATA_FILE.fullmatch(name) and manifest.checksum(partial / name) == e["sha256"]
            for name, e in plan["files"].items()
        ):
            return plan, journal.count_finished(partial, plan)
    except manifest.NewerFormatError as error:
        raise InputError(f"{partial.parent}: {error}") from None
    except (InputError, FileNotFoundError):
        pass
    return {}, 0


def _covers(bake: Bake, plan: dict[str, Any], count: int) -> bool:
    """Whether it makes these frames needless: a longer run, or this very one once published."""
    if bake.fingerprint != plan["fingerprint"]:
        return False
    if bake.is_complete:
        covers = len(bake.frames) == count and bake.frames[-1] == plan["frame_end"]
    else:
        covers = len(bake.frames) > count
    try:
        if covers:
            bake.validate()
    except InputError:
        return False
    return covers


def has_further_run(whole: Bake) -> bool:
    """Whether the unfinished bake beside a whole one is of the same scene, and has more frames."""
    runs = (bake for bake in _bakes(whole.folder) if bake.fingerprint == whole.fingerprint)
    return any(len(bake.frames) > len(whole.frames) for bake in runs)


def resume_point(scene: Scene, folder: Path) -> Bake | None:
    """The checked bake of this scene that gets furthest, or None if there is nothing to go on from.

    It is either whole and has all the frames that the scene asks for, or has a checkpoint.
    """
    usable: list[Bake] = []
    refusals = []
    for place in (folder / folders.UNFINISHED, folder):
        if not (place / manifest.NAME).exists():
            continue
        try:
            bake = Bake(place)
            bake.validate(scene)
            if place == folder and bake.is_complete and scene.frame_end in bake.frames:
                return bake
            if "checkpoint" in bake.manifest and _is_later(bake.manifest["pliant"]):
                raise InputError(
                    f"{place}: Pliant {bake.manifest['pliant']} began this bake, and "
                    f"{__version__} may not continue it alike. Update Pliant, or bake again."
                )
        except InputError as error:
            refusals.append(error)
        else:
            usable.append(bake)
    if refusals and not usable:
        raise InputError(f"cannot resume: {refusals[0]}")
    kept = (bake for bake in usable if "checkpoint" in bake.manifest)
    return max(kept, key=lambda bake: bake.manifest["checkpoint"]["frame"], default=None)


def _is_later(release: str) -> bool:
    theirs, ours = ([*map(int, re.findall(r"\d+", text)[:3])] for text in (release, __version__))
    return theirs > ours
