"""Compiles every kernel for Apple silicon too, as it is compiled for this machine.

Run with an empty cache. It prints how many there are, and those that no scene here reached.
"""

import gc
import json
import re
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
from llvmlite import binding
from numba.core.codegen import CPUCodeLibrary
from numba.core.dispatcher import Dispatcher

import pliant
from pliant.compute import host
from pliant.compute.cache import KernelCache
from pliant.geometry.distance_field import distance_field
from pliant.preview.pictures import write_preview
from pliant.solvers.live.gpu.colouring import in_any_order, in_order
from pliant.solvers.warmup import Milestone, compile_kernels
from tests.final_scenes import body
from tests.scenes import ball

TRIPLE = "arm64-apple-macosx14.0.0"
MACH_O_FOR_ARM64 = bytes.fromhex("cffaedfe0c000001")


def compile_for_apple(module, machine):
    text = str(module).replace(
        "declare void @llvm.x86.sse2.pause()", "declare void @llvm.aarch64.isb(i32)"
    )
    module = binding.parse_assembly(
        text.replace("@llvm.x86.sse2.pause()", "@llvm.aarch64.isb(i32 15)")
    )
    module.triple, module.data_layout = TRIPLE, str(machine.target_data)
    module.verify()
    builder = binding.create_pass_builder(machine, binding.PipelineTuningOptions(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    assert machine.emit_object(module).startswith(MACH_O_FOR_ARM64)


def use_every_kernel(folder):
    list(compile_kernels(Milestone.PLASTICITY))
    distance_field(ball().vertices[ball().triangles], 8)
    jobs = np.zeros((2, 2), np.int64)
    in_order(jobs, jobs[0]), in_any_order(jobs)
    bake = pliant.bake(pliant.Scene(bodies=[body("rigid")], frame_end=4), folder / "bake")
    bake.report()
    write_preview(bake, folder / "picture.png", [4])


def main():
    assert host.FLOAT32_LANES == 8, "as on ARM"
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(TRIPLE).create_target_machine("apple-m1", opt=3)
    optimise, save = CPUCodeLibrary._optimize_final_module, KernelCache.save_overload

    def keep_unoptimised(library):
        library.unoptimised = library._final_module.clone()
        optimise(library)
        # Numba links callers with what is left after code generation, which is no longer portable.
        library._finalized = True
        library._shared_module = library._get_module_for_linking().clone()
        library._finalized = False

    def compile_again(cache, signature, compiled):
        compile_for_apple(compiled.library.unoptimised, machine)
        save(cache, signature, compiled)

    CPUCodeLibrary._optimize_final_module = keep_unoptimised
    KernelCache.save_overload = compile_again
    with tempfile.TemporaryDirectory() as folder:
        use_every_kernel(Path(folder))
    source = Path(pliant.__file__).parent
    for file in source.rglob("*.py"):
        if re.search(r"^@(kernel|stage)", file.read_text("utf-8"), re.M):
            import_module(".".join(file.relative_to(source.parent).with_suffix("").parts))
    kernels = [
        each
        for each in gc.get_objects()
        if isinstance(each, Dispatcher) and isinstance(each._cache, KernelCache)
    ]
    missed = sorted({each.__name__ for each in kernels if not each.overloads})
    print(json.dumps({"kernels": len(kernels), "missed": missed}))


if __name__ == "__main__":
    main()
