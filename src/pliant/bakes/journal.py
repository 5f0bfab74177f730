"""The journal of a bake in progress: a line for each frame, written after the frame's nodes.

A line is eight hex digits, a space and JSON. The digits are the CRC-32 of the JSON followed by
the frame's samples and readings, so a frame counts as finished only if all of it reached the disk.
"""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pliant.bakes import readings
from pliant.formats import pc2, retrying

NAME = "journal.jsonl"
_MOST_WAITING = 2**28  # Bytes.


def nodes_path(partial: Path, body: int) -> Path:
    return partial / f"{body}.pc2"


class Writer:
    """Frames wait in memory while another program keeps one of the files from being opened."""

    def __init__(self, partial: Path) -> None:
        self._partial, self._waiting = partial, dict[Path, bytearray]()

    def append(self, samples: Sequence[bytes], reading: bytes, entry: dict[str, Any]) -> None:
        """`samples` has the nodes of each body, or nothing for one that stores no more."""
        text = json.dumps(entry).encode()
        crc = zlib.crc32(text)
        for body, sample in enumerate(samples):
            if sample:
                self._add(nodes_path(self._partial, body), sample)
                crc = zlib.crc32(sample, crc)
        if reading:
            self._add(self._partial / readings.NAME, reading)
            crc = zlib.crc32(reading, crc)
        self._add(self._partial / NAME, b"%08x %s\n" % (crc, text))
        self.write(must=sum(map(len, self._waiting.values())) > _MOST_WAITING)

    def _add(self, path: Path, data: bytes) -> None:
        self._waiting.setdefault(path, bytearray()).extend(data)

    def write(self, *, must: bool) -> bool:
        """Whether every frame is now in the files."""
        for path in list(self._waiting):
            try:
                file = retrying.opened(path, "ab") if must else path.open("ab")
            except OSError as error:
                if must or not retrying.is_held(error):
                    raise
                continue
            with file:
                file.write(self._waiting.pop(path))
        return not self._waiting


def entries(partial: Path, count: int) -> Iterator[dict[str, Any]]:
    with retrying.opened(partial / NAME, "rb") as file:
        yield from (json.loads(line[9:]) for line in islice(file, count))


def count_finished(partial: Path, plan: Mapping[str, Any]) -> int:
    """How many frames there are before the first that is torn or damaged."""
    with retrying.opened(partial / NAME, "rb") as file:
        lines = [(line[:8], zlib.crc32(line[9:-1])) for line in file]
    crcs = [crc for _, crc in lines]
    for index, body in enumerate(plan["bodies"]):
        with retrying.opened(nodes_path(partial, index), "rb") as file:
            file.seek(pc2.file_size(body["nodes"], 0))
            for frame in range(len(crcs))[: 1 if body["still"] else None]:
                crcs[frame] = zlib.crc32(file.read(12 * body["nodes"]), crcs[frame])
    if "readings" in plan:
        starts = readings.starts_in(path := partial / readings.NAME)
        records = (readings.record_at(path, starts, k) for k in range(len(starts) - 1))
        crcs = [*map(zlib.crc32, records, crcs)]
    wrong = (frame for frame, crc in enumerate(crcs) if lines[frame][0] != b"%08x" % crc)
    return next(wrong, len(crcs))
