"""Numba's compiler, with one change: LLVM may not unroll a loop whose length it does not know.

Most loops here run two to seven times, over a row's lanes. Unrolled sixteen times, they spend longer
deciding what is left over than working, and they take much longer to compile.
"""

from typing import Any

from llvmlite import ir
from numba.core import compiler, compiler_machinery, lowering, typed_passes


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


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "seqbp_lowering"
    lowering_class = _Lower


class Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, name) for step, name in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
