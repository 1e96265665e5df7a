"""How the table kernels are compiled.

They allocate nothing, which lets numba drop its reference counting from their inner loops.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from numbers import Number
from os.path import dirname
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core.caching import CompileResultCacheImpl, FunctionCache, InTreeCacheLocator
from numba.extending import intrinsic, is_jitted

from weir.kernels.cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

INT = numba.int64
FLAG = numba.boolean
VECTOR = numba.int64[::1]
MATRIX = numba.int64[:, ::1]
BYTES = numba.types.Array(numba.uint8, 1, "C", readonly=True)
# Indexing with an unsigned number spares numba's test for a negative one.
NARROW_VECTOR = numba.uint32[::1]
NARROW_MATRIX = numba.uint32[:, ::1]
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _Locator(InTreeCacheLocator):  # type: ignore[misc]
    def __init__(self, function: Any, file: str) -> None:
        super().__init__(function, file)
        self._globals = function.__globals__

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)  # numba's own would refuse a folder that it can only read

    def get_cache_path(self) -> str:
        return str(cache_folder())

    def get_source_stamp(self) -> Any:
        """Numba watches only the kernel's own file, but what that imports is compiled in too."""
        return _digest(__file__), _ingredients(self._globals)


def _ingredients(module: dict[str, Any]) -> list[Any]:
    """A module's text and numbers, and the same for the modules whose steps it may call."""
    numbers = [each for each in module.items() if isinstance(each[1], Number)]
    homes = [each.py_func.__globals__ for each in module.values() if is_jitted(each)]
    homes += [vars(each) for each in module.values() if isinstance(each, ModuleType)]
    folder = dirname(module["__file__"])
    others = {
        home["__name__"]: home
        for home in homes
        if home is not module and dirname(home.get("__file__") or "") == folder
    }
    return [_digest(module["__file__"]), repr(numbers), *map(_ingredients, others.values())]


@cache
def _digest(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()


class _Storage(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = [_Locator]


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads without first importing numba's whole compiler, which would double the start-up time.

    That is safe only for code that allocates nothing, and so needs no part of numba's runtime.
    """

    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            if loaded := self._load_overload(signature, context):
                return loaded
        _say_once("Compiling the engine. That can take a minute, and is kept for later runs.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            self._save_overload(signature, compiled)
        except OSError:
            advice = "Set WEIR_KERNEL_CACHE to a folder that you can write to."
            _say_once(f"The compiled engine can't be kept in {self.cache_path}. {advice}")


@cache
def _say_once(notice: str) -> None:
    print(notice, file=sys.stderr, flush=True)


def kernel(*arguments: Any) -> Callable[[F], F]:
    """Compiled, or loaded from the cache, when its module is imported."""

    def build(function: F) -> F:
        compiled = numba.njit(**_OPTIONS)(function)
        compiled._cache = _QuickCache(function)
        compiled.compile(arguments)
        compiled.disable_compile()
        return cast("F", compiled)

    return build


def step(function: F) -> F:
    """A part of kernels in its folder, merged into its caller."""
    return cast("F", numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def rare_step(function: F) -> F:
    """A part that is seldom reached or has its own loop, kept out of the caller's loop."""
    return cast("F", numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, address: Any) -> Any:
    """Starts to load the memory at an address that will soon be needed. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])
        return context.get_dummy_value()

    return numba.void(numba.int64), generate
