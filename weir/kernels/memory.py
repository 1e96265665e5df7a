"""Growing arrays. Touching fresh memory costs more than most kernels, so it is done only once."""

from __future__ import annotations

import sys

import numpy as np

from weir.kernels.pool import Cells

# Past both, whole huge pages waste little, even where each column starts one of its own.
SMALL_BYTES, SHORT = 8 << 20, 1 << 16
MOST_RESERVED_BYTES = 1 << 30


def _is_limited() -> bool:
    """A limit, such as a sandbox's, counts memory that is only reserved."""
    if sys.platform == "win32":
        return True
    import resource

    kinds = resource.RLIMIT_DATA, resource.RLIMIT_AS
    return any(resource.getrlimit(kind)[0] != resource.RLIM_INFINITY for kind in kinds)


def reserve(length: int, width: int) -> int:
    """How many items of `width` cells to allocate. Those never written take no memory."""
    if length < SHORT or 8 * length * width < SMALL_BYTES:
        return length
    ample = 0 if _is_limited() else min(63 * length, MOST_RESERVED_BYTES // (8 * width))
    return length + max(length // 8, ample)


def widened(array: Cells, length: int) -> Cells:
    """The array with zeroed rows added, in place if an earlier call left room."""
    base = array.base
    if not isinstance(base, np.ndarray) or base.shape[1:] != array.shape[1:] or len(base) < length:
        base = np.zeros((reserve(length, array[0].size), *array.shape[1:]), np.int64)
        base[: len(array)] = array
    return base[:length]
