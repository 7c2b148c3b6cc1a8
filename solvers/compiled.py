"""How kernels are compiled and cached."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
# In a kernel, int(0) is a literal, for which numba would compile the callee a second time.
int64 = cast(Callable[[Any], int], np.int64)
_config: Any = numba.config  # its attributes are set at run time


@cache
def _cache_folder(module: str) -> str:
    """A folder named after the module's source, and that of all modules of ours that it imports in turn.

    numba notices a change to a kernel's own file, but not to a callee or a constant in another.
    """
    sources: dict[Path, str] = {}
    waiting = [module]
    while waiting:
        place = Path(__file__).parents[1].joinpath(*waiting.pop().split("."))
        for path in {*place.rglob("*.py"), *place.parent.glob(f"{place.name}.py")} - sources.keys():
            sources[path] = path.read_text(encoding="utf-8")
            waiting += re.findall(r"(?:from|import) (solvers[\w.]*)", sources[path])
    digest = hashlib.sha256("".join(sources[path] for path in sorted(sources)).encode()).hexdigest()
    return str(Path(_config.CACHE_DIR or platformdirs.user_cache_dir("netdesign"), digest[:16]))


# Reference counting is off: threads that share the graph's arrays would contend for their counters.
# numba documents neither that option nor what `_PartLibrary` overrides, so pyproject.toml bounds its version.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It allocates nothing, and releases the GIL."""
    usual_folder, _config.CACHE_DIR = _config.CACHE_DIR, _cache_folder(function.__module__)
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable, so every process compiles for itself
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))
    finally:
        _config.CACHE_DIR = usual_folder


class _PartLibrary(JITCodeLibrary):
    """Keeps a part's code for kernels to link, and neither optimises it nor turns it into machine code.

    numba does both to each function together with all that it calls, so once for every level of calls.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps a copy with the bodies
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _PartCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _PartLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


_PART_OPTIONS = _OPTIONS | {"pipeline_class": _PartCompiler}


def kernel_part(function: Function) -> Function:
    """A function that is compiled into the kernels that call it. Called from Python, it runs as Python."""
    return cast(Function, register_jitable(**_PART_OPTIONS)(function))


def inline_part(function: Function) -> Function:
    """A `kernel_part` that is copied into each caller, where passing its arrays would outlast its work."""
    return cast(Function, register_jitable(forceinline=True, **_PART_OPTIONS)(function))
