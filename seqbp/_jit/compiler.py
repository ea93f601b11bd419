"""Where seqbp changes how Numba compiles. It uses Numba's internals, so `policy.py` skips it on later versions.

- LLVM may not unroll a loop whose length it does not know. Most loops here run two to seven times, over
  a row's vectors; unrolled sixteen times, they spend longer deciding what is left over than working.
- A helper gets no machine code of its own. Numba would optimise and compile it, and then again in each caller.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite import ir
from numba.core import codegen, compiler, compiler_machinery, lowering, typed_passes

_HOTTEST = "vector_times_table", "add_joint"  # their loops run 6% faster if they are optimised alone first


class _Lower(lowering.Lower):
    def post_lower(self) -> None:
        super().post_lower()
        hint = self.module.add_metadata(["llvm.loop.unroll.runtime.disable"])
        places = {block: place for place, block in enumerate(self.function.blocks)}
        for block, place in places.items():
            if block.is_terminated and any(places.get(to, place + 1) <= place for to in block.terminator.operands):
                loop = ir.MDValue(self.module, [hint], name=str(len(self.module.metadata)))
                loop.operands = (loop, hint)  # a loop's metadata starts with itself
                block.terminator.set_metadata("llvm.loop", loop)


class _HelperLibrary(codegen.JITCodeLibrary):
    """Code that is only ever linked into an entry point."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)  # there is no machine code to hand Python objects to


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "seqbp_lowering"
    lowering_class = _Lower

    def run_pass(self, state: Any) -> bool:
        if state.flags.no_cpython_wrapper and state.func_id.func_name not in _HOTTEST:
            state.library = _HelperLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().run_pass(state)


class Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, name) for step, name in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
