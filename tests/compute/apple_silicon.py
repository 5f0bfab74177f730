"""Compiles every kernel for Apple silicon too, as it is compiled for this machine.

Run with an empty cache. It prints how many there are, and those that no scene here reached.
"""

import json

from llvmlite import binding
from numba.core.codegen import CPUCodeLibrary

from pliant.compute import host
from pliant.compute.cache import KernelCache
from tools import every_kernel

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
    every_kernel.use()
    kernels = every_kernel.kernels()
    missed = sorted({each.__name__ for each in kernels if not each.overloads})
    print(json.dumps({"kernels": len(kernels), "missed": missed}))


if __name__ == "__main__":
    main()
