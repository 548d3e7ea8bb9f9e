"""`njit(cache=True)`, but quicker to load."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # Numba would first import its whole compiler, and scipy.linalg: a fifth of a job's time.
        # Cached code needs only the runtime. This uses internals, so numba's version is pinned.
        rtsys.initialize(target_context)
        return self._load_overload(signature, target_context)


def kernel(function: Function) -> Function:
    dispatcher: Any = njit(function)
    dispatcher._cache = _Cache(function)
    return dispatcher
