"""Inner loops that Numba compiles on first use. They release the GIL.

Numba invalidates a cached function only when its own file changes, so a compiled function must not
call one in another module. They take their scratch arrays as arguments, which shortens compilation.
"""

from collections.abc import Callable
from typing import Any

from numba import njit

# The fastmath flags are enough for the compiler to vectorise the loops.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "nsz", "arcp"}}
OPTIONS["no_cfunc_wrapper"] = True  # An unused wrapper takes as long to compile as a short loop.

# For functions that only other compiled functions call.
HELPER_OPTIONS: dict[str, Any] = OPTIONS | {"no_cpython_wrapper": True}
compile_helper: Any = njit(**HELPER_OPTIONS)


def compile_lazily(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use, with a disk cache if there is a writable directory."""
    try:
        return njit(nogil=True, cache=True, **OPTIONS)(function)
    except RuntimeError:  # Numba has found no writable cache directory.
        return njit(nogil=True, **OPTIONS)(function)
