"""Steps that kernels share: reading one cell, and writing one event."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from weir.kernels.batch import CODE, PLACE, ROW, SEQ
from weir.kernels.jit import step
from weir.kernels.pool import NULL, Cells

INFINITY_BITS = 0x7FF0_0000_0000_0000
MAGNITUDE_BITS = 2**63 - 1


@step
def as_double(cell: Any) -> Any:
    return np.int64(cell).view(np.float64)


@step
def as_cell(number: Any) -> Any:
    return np.float64(number).view(np.int64)


@step
def holds_null(cell: int, double: int) -> bool:
    return cell & MAGNITUDE_BITS > INFINITY_BITS if double else cell == NULL


@step
def number_in(cell: int, double: int) -> Any:
    """NaN is null."""
    return as_double(cell) if double else math.nan if cell == NULL else float(cell)


@step
def emit(out: Cells, at: int, code: int, seq: int, row: int, place: Any) -> int:
    out[at, CODE], out[at, SEQ], out[at, ROW], out[at, PLACE] = code, seq, row, place
    return at + 1
