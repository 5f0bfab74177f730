"""Numba's compiler, without the steps that the kernels gain nothing from.

Their arithmetic is the same to the bit. Nothing here changes how Numba compiles for anyone else.
"""

from __future__ import annotations

import gc
from collections import defaultdict
from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler, ir, types
from numba.core.compiler_machinery import AnalysisPass, register_pass
from numba.core.typed_passes import AnnotateTypes

_SCALARS = (
    *(types.Number, types.Boolean, types.NoneType, types.Omitted),
    *(types.RangeType, types.SliceType, types.RawPointer),
)
# Numba's expressions whose value is at most a view of another.
_BORROWING = (
    *("build_tuple", "cast", "exhaust_iter", "getattr", "getiter", "iternext"),
    *("null", "pair_first", "pair_second", "undef"),
)


class _Library(codegen.JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":  # It only unpacks arguments, by calls of Python's C API.
            for function in module.functions:
                if function.name.startswith("_ZN7cpython"):
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Numba builds a pipeline for each function that is only declared, too."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions if module.name != "wrapper" else ():
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class _LinkedLibrary(_Library):
    """Each caller gets a copy of its IR, so it needs no machine code of its own."""

    codegen = SimpleNamespace(set_env=lambda _name, _environment: None)

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, _name: str) -> int:
        self._ensure_finalized()
        return 0


class _Flags(compiler.Flags):
    """Numba reads all the options at each look-up of an overload, one property at a time."""

    __slots__ = ()
    _defaults = compiler.Flags().values()

    def values(self) -> dict[str, Any]:
        return self._defaults | self._values


class _Typing:
    """A typing context that resolves a call of a built-in function once for each set of types."""

    _known: defaultdict[str, dict[Any, Any]] = defaultdict(dict)  # noqa: RUF012  It is shared.

    def __init__(self, context: Any, flags: Any) -> None:
        self._context, self._calls = context, self._known[flags.get_mangle_string()]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or type(function) is not types.Function:
            return self._context.resolve_function_type(function, arguments, keywords)
        if (call := (function, *arguments)) not in self._calls:
            signature = self._context.resolve_function_type(function, arguments, keywords)
            self._calls[call] = signature, function.get_impl_key(signature)
        # Lowering takes the implementation that was resolved last, under whichever flags.
        signature, function._impl_keys[signature.args] = self._calls[call]
        return signature


def _is_only(kind: Any, allowed: tuple[type, ...]) -> bool:
    if isinstance(kind, types.BaseTuple):
        return all(_is_only(part, allowed) for part in kind)
    return isinstance(kind, allowed)


def _may_allocate(state: Any) -> bool:
    """Whether it might make or return an array, or anything else that is on the heap."""
    given = all(_is_only(kind, (*_SCALARS, types.Array)) for kind in state.args)
    made = [state.return_type]
    for node in (node for block in state.func_ir.blocks.values() for node in block.body):
        value: Any = getattr(node, "value", None)
        operation = value.op if isinstance(value, ir.Expr) else ""
        if isinstance(node, ir.DynamicRaise):
            return True
        if isinstance(node, (ir.SetItem, ir.StaticSetItem)):  # Arrays that overlap are copied.
            made += state.calltypes[node].args[1:]
        elif operation in ("getitem", "static_getitem"):  # An array of indices selects a copy.
            index = value.index if operation == "getitem" else value.index_var
            made += [state.typemap[index.name]] if index else []
        elif operation and operation not in _BORROWING:
            made.append(state.typemap[node.target.name])
    return not (given and all(_is_only(kind, _SCALARS) for kind in made))


@register_pass(mutates_CFG=False, analysis_only=True)
class _SpareReferenceCounts(AnalysisPass):
    """A kernel that only reads and writes the arrays that it is given need not count them."""

    _name = "pliant_spare_reference_counts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.targetctx.enable_nrt = _may_allocate(state)  # The context is this function's own.
        return False


def _unsigned_first(index: Any) -> Any:
    if isinstance(index, types.BaseTuple) and len(index):
        return types.Tuple([_unsigned_first(index[0]), *index.types[1:]])
    return types.uintp if type(index) is types.Integer else index


@register_pass(mutates_CFG=False, analysis_only=True)
class _CountRowsFromStart(AnalysisPass):
    """An array's first index may be negative only as a literal.

    Allowing for that at each access takes up to a quarter of a contact kernel's time.
    """

    _name = "pliant_count_rows_from_start"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, call in list(state.calltypes.items()):
            is_access = isinstance(node, ir.SetItem) or getattr(node, "op", "") == "getitem"
            if is_access and isinstance(call.args[0], types.Array):
                array, index, *value = call.args
                del state.calltypes[node]
                state.calltypes[node] = call.replace(args=(array, _unsigned_first(index), *value))
        return False


class KernelCompiler(compiler.Compiler):
    """For a function that is called from Python, or by its address."""

    _library: type[_Library] = _Library

    def define_pipelines(self) -> list[Any]:
        (passes,) = super().define_pipelines()
        passes.add_pass_after(_CountRowsFromStart, AnnotateTypes)
        if self.state.flags.nrt:
            passes.add_pass_after(_SpareReferenceCounts, AnnotateTypes)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        state, was_collecting = self.state, gc.isenabled()
        state.flags = _Flags(state.flags)
        state.typingctx = _Typing(state.typingctx, state.flags)
        state.library = self._library(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        gc.disable()  # It would search the IR again and again, all of which is still in use.
        try:
            compiled = super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()
        for environment in compiled._find_referenced_environments():  # Those of its helpers.
            state.library.codegen.set_env(environment.env_name, environment)
        return compiled


class HelperCompiler(KernelCompiler):
    """For a function that only compiled code calls, by its name."""

    _library = _LinkedLibrary
