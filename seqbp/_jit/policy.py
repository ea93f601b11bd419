"""All JIT policy: how helpers, methods and entry points are compiled and cached."""

import functools
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload_method, typeof_impl

from seqbp._jit import cache
from seqbp._jit.arguments import Checked, WithMethods, type_of
from seqbp._support.collector import collector_paused
from seqbp.errors import SeqbpError

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

if numba.config.DISABLE_JIT:
    raise SeqbpError("seqbp runs only as compiled code; unset NUMBA_DISABLE_JIT")

# Fused multiply-add only: the other fast-math flags assume that -inf and NaN never occur.
_COMMON = {"fastmath": {"contract"}, "error_model": "numpy", "no_cfunc_wrapper": True}
_IS_TESTED = numba.version_info.short <= (0, 68)  # later versions get none of the short cuts
if _IS_TESTED:
    from seqbp._jit.compiler import Compiler

    _COMMON["pipeline_class"] = Compiler
_POLICY = [__name__, Compiler.__module__] if _IS_TESTED else [__name__]
_PRIVATE = {**_COMMON, "no_cpython_wrapper": True}
# Without the runtime an array view costs no reference count, and nothing can be allocated.
_HELPER = {**_PRIVATE, "_nrt": False, "forceinline": True}

_methods: dict[str, dict[type, FunctionType]] = {}
_compile_lock = threading.Lock()


def helper(function: Function) -> Function:
    """A step of a kernel. It allocates nothing and is inlined where it is called."""
    return numba.njit(**_HELPER)(function)


def macro(function: Function) -> Function:
    """A helper that returns arrays. It is pasted into its caller, which keeps reference counts right."""
    return numba.njit(**_HELPER, inline="always")(function)


def allocator(function: Function) -> Function:
    """A step of an entry point that makes arrays."""
    return numba.njit(**_PRIVATE, _nrt=True)(function)


def methods(cls: Class) -> Class:
    """Let kernels call a NamedTuple's methods. The class picks the method at compile time."""
    typeof_impl.register(cls)(lambda value, c: WithMethods([typeof_impl(item, c) for item in value], cls))
    _pin_source(cls)
    for name, method in vars(cls).items():
        if isinstance(method, FunctionType) and not name.startswith("_"):
            if name not in _methods:
                _declare_method(name, method)
            _methods[name][cls] = method
    return cls


def _declare_method(name: str, example: FunctionType) -> None:
    """Numba takes one overload for a name, so methods that share a name must share their parameters."""
    by_class = _methods[name] = {}

    @overload_method(WithMethods, name, jit_options=_HELPER, strict=False)
    @functools.wraps(example)
    def choose(self: Any, *_: Any) -> FunctionType | None:
        return by_class.get(self.instance_class)


def plain_entry(function: Function) -> Function:
    """An `entry` that allocates nothing, so that its loops can make array views for free."""
    return entry(function, allocates=False)


def entry(function: Function, allocates: bool = True) -> Function:
    """A kernel that Python calls. It releases the GIL and is compiled on first use for its arguments' types."""
    latest: dict[tuple[type, ...], Any] = {}
    _pin_source(function)

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        classes = tuple(map(type, args))
        if kernel := latest.get(classes):
            try:
                return kernel(*args)
            except BufferError:  # its check found other types inside the arguments
                pass
        with _compile_lock:
            kernel = latest[classes] = _specialise(function, allocates, tuple(map(type_of, args))).entry_point
        return kernel(*args)

    return cast(Function, call)


@functools.cache
def _specialise(function: Any, allocates: bool, kinds: tuple[Any, ...]) -> Any:
    """Numba's compiled result. Caching it needs Numba's internals, so any failure there only costs a compilation."""
    declared = dict(zip(function.__code__.co_varnames, kinds))  # so the body sees plain types
    kernel = numba.njit(**_COMMON, nogil=True, _nrt=allocates, locals=declared)(function)
    name = None
    with suppress(Exception):
        modules = [function.__module__, *_modules_of(kinds), *_POLICY]
        target = kernel.targetctx.codegen().magic_tuple(), numba.config.OPT, numba.config.BOUNDSCHECK
        name = cache.file_name(function.__name__, modules, function.__qualname__, str(kinds), target)
        if saved := cache.load(name):
            return _rebuild(kernel.targetctx, saved)
    _announce()
    signature = tuple(map(Checked, kinds))
    with collector_paused():
        kernel.compile(signature)
    compiled = kernel.overloads[signature]
    with suppress(Exception):
        if name and not compiled.library.has_dynamic_globals:  # which are addresses in this process
            cache.save(name, numba.core.serialize.dumps(compiled._reduce()))
    return compiled


def _rebuild(context: Any, saved: Any) -> Any:
    with numba.core.compiler_lock.global_compiler_lock:
        if _IS_TESTED:
            numba.core.runtime.rtsys.initialize(context)  # skips the imports and tables that only compiling needs
        else:
            context.refresh()
        return numba.core.compiler.CompileResult._rebuild(context, *saved)


def _modules_of(kinds: Any) -> Iterator[str]:
    """Where the NamedTuples among these types are defined. A kernel need not import those whose methods it calls."""
    for kind in kinds:
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield kind.instance_class.__module__
            yield from _modules_of(kind)


def _pin_source(defined: Any) -> None:
    """Read the sources as they are imported: if seqbp is upgraded later, old code must not get the new code's name."""
    with suppress(Exception):
        cache.file_name("", [defined.__module__, *_POLICY])


@functools.cache
def _announce() -> None:
    """Explain the wait, once in a process."""
    logging.getLogger("seqbp").warning("seqbp: compiling for this machine (first use only)")
