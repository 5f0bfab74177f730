"""A contact sheet: one frame of several bakes, from one camera, each with a caption."""

import math
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pliant.bakes.reading import Bake
from pliant.formats.files import replacing
from pliant.preview.pictures import Stage

_PAPER, _BLANK, _INK, _FAINT, _RED = "#ffffff", "#f6e9e7", "#1e2228", "#687180", "#b3261e"
_MOST_PIXELS = 40e6  # Of all the pictures. A larger sweep gets smaller ones.


class Panel(NamedTuple):
    caption: list[str]
    folder: Path | None  # Of its bake.
    error: str | None


def write_sheet(
    panels: Sequence[Panel], path: Path, columns: int, frame: int | None, width: int
) -> None:
    """Each bake is shown on its frame nearest to `frame`, or else on its last."""
    width = min(width, int(math.sqrt(_MOST_PIXELS / len(panels) / 0.75)))
    height, size = width * 3 // 4, max(10, width // 22)
    font, line, gap = ImageFont.load_default(size), size * 4 // 3, size * 2 // 3
    pitch = width + gap, height + line * (max(len(p.caption) for p in panels) + 1) + 2 * gap
    rows = math.ceil(len(panels) / columns)
    sheet = Image.new("RGB", (columns * pitch[0] + gap, rows * pitch[1] + gap), _PAPER)
    pen = ImageDraw.Draw(sheet)

    # A solve that blew up would shrink all the others to specks.
    baked = [panel.folder for panel in panels if panel.folder]
    sound = [panel.folder for panel in panels if panel.folder and not panel.error]
    boxes = np.array([_stage(folder, frame, width)[0].box for folder in sound or baked])
    for index, panel in enumerate(panels):
        x, y = gap + index % columns * pitch[0], gap + index // columns * pitch[1]
        note = "Failed"
        if panel.folder:
            stage, shown = _stage(panel.folder, frame, width)
            stage.look_at(np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)]))
            sheet.paste(stage.draw(0), (x, y))
            note = f"Failed; frame {shown}" if panel.error else f"Frame {shown}"
        else:
            pen.rectangle((x, y, x + width - 1, y + height - 1), _BLANK)
            lines = _wrapped(panel.error or "", font, width - 2 * gap)
            for n, text in enumerate(lines[: (height - 2 * gap) // line]):
                pen.text((x + gap, y + gap + n * line), text, _RED, font)
        inks = [_INK] * len(panel.caption) + [_RED if panel.error else _FAINT]
        for n, (text, ink) in enumerate(zip([*panel.caption, note], inks, strict=True)):
            pen.text((x, y + height + gap // 2 + n * line), _fitted(text, font, width), ink, font)
    with replacing(path) as scratch:
        sheet.save(scratch)


def _stage(folder: Path, frame: int | None, width: int) -> tuple[Stage, int]:
    """Made anew for each use, so that only one bake's meshes are held at a time."""
    bake = Bake(folder)
    shown = bake.frames[-1] if frame is None else min(max(frame, bake.frames[0]), bake.frames[-1])
    return Stage(bake, [shown], width), shown


def _plain(text: str) -> str:
    """Pillow's own font has little but ASCII, so accents are dropped and the rest is escaped."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "".join(c if " " <= c <= "~" else ascii(c)[1:-1] for c in letters)


def _fitted(text: str, font: Any, width: int) -> str:
    """Cut in the middle, which keeps the start of a name and the end of a value."""
    fitted = text = _plain(text)
    kept = min(len(text) // 2, width)
    while font.getlength(fitted) > width and kept > 1:
        kept -= 1
        fitted = f"{text[:kept]}...{text[-kept:]}"
    return fitted


def _wrapped(text: str, font: Any, width: int) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and font.getlength(_plain(f"{lines[-1]} {word}")) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [_fitted(each, font, width) for each in lines]
