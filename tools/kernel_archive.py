"""Writes or checks the archive of kernels for the Python that runs this."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import zipfile
from pathlib import Path

_SOURCE = Path(__file__).resolve().parents[1] / "src"
_ANNOTATION = 6  # Of what Numba caches: the source with its types and its path.


def _aim(folder: Path, cache: Path) -> None:
    """Numba reads its settings as it is imported."""
    for name in [name for name in os.environ if name.startswith(("NUMBA_", "PLIANT_"))]:
        del os.environ[name]
    sys.path.insert(0, str(_SOURCE))
    os.environ.update(
        PLIANT_SHIPPED_KERNELS=str(folder),
        PLIANT_CACHE_DIR=str(cache),
        PLIANT_THREADS="2",  # Some kernels serve only a team.
        NUMBA_DISABLE_INTEL_SVML="1",  # Users do not have that library.
    )


def _compile() -> dict[str, bytes]:
    from numba.core import callconv, config, serialize

    from pliant.compute import shipped

    os.environ.update(NUMBA_CPU_NAME=shipped.PROCESSOR, NUMBA_CPU_FEATURES=shipped.FEATURES)
    config.reload_config()
    # Each `raise` would hold the path of its file on this machine.
    callconv.CPUCallConv.build_excinfo_struct = lambda _self, kind, args, *_: (kind, args, None)

    from tools import every_kernel

    every_kernel.use()
    entries = {}
    for kernel in every_kernel.kernels():
        cache, codegen = kernel._cache, kernel.targetctx.codegen()
        if codegen.magic_tuple()[1:] != (shipped.PROCESSOR, shipped.FEATURES):
            sys.exit(f"Numba compiled for {codegen.magic_tuple()[1]}, not {shipped.PROCESSOR}.")
        if not cache._cache_file._load_index():
            sys.exit(f"Nothing in tools/every_kernel.py uses the kernel {kernel.__name__}.")
        for signature in kernel.overloads:
            payload = [*cache._cache_file.load(cache._index_key(signature, codegen))]
            payload[_ANNOTATION] = ""
            entries[cache.entry_name(signature)] = serialize.dumps(payload)
    return entries


def write(folder: Path, cache: Path) -> None:
    with tempfile.TemporaryDirectory() as empty:
        _aim(Path(empty), cache)
        entries = _compile()

    from pliant.compute import shipped

    places = [
        os.fsencode(place) for place in (_SOURCE, sys.prefix, Path(shipped.numba.__file__).parent)
    ]
    with zipfile.ZipFile(folder / shipped.archive_name(), "w") as archive:
        for name, data in sorted(entries.items()):
            if any(place in data for place in places):
                sys.exit(f"The kernel {name} holds a path of this machine.")
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 9)


def check(folder: Path) -> None:
    """As a user's machine would: for its own processor, with nothing in its cache."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        _aim(folder, Path(empty))
        from tools import every_kernel

        every_kernel.use()
    kernels = every_kernel.kernels()
    if missing := sorted({each.__name__ for each in kernels if each.stats.cache_misses}):
        sys.exit(f"These kernels were compiled, not loaded: {', '.join(missing)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the archive")
    parser.add_argument("--cache", type=Path, help="write it, compiling through this folder")
    options = parser.parse_args()
    if options.cache:
        write(options.folder, options.cache)
    else:
        check(options.folder)


if __name__ == "__main__":
    main()
