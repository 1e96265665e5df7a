"""Copies a batch's events out of the rows that they point at."""

from __future__ import annotations

import numpy as np

from weir.kernels.batch import CODE, ROW, SEQ
from weir.kernels.jit import MATRIX, VECTOR, kernel
from weir.kernels.pool import Cells
from weir.model.events import OP_MASK, Op

OLD = int(Op.OLD)


@kernel(MATRIX, VECTOR, VECTOR, VECTOR)
def in_published_order(events: Cells, codes: Cells, seqs: Cells, rows: Cells) -> None:
    """An update block's new row comes first, as in ESP. Both halves have the same seq."""
    shift = 0
    for at in range(len(events)):
        code = events[at, CODE]
        shift = -1 if shift > 0 else code & OP_MASK == OLD and at + 1 < len(events)
        codes[at + shift], rows[at + shift], seqs[at] = code, events[at, ROW], events[at, SEQ]


@kernel(MATRIX, VECTOR, MATRIX, VECTOR)
def by_column(data: Cells, columns: Cells, events: Cells, out: Cells) -> None:
    """Every event's cell of the first column, then of the second, and so on."""
    for number in range(len(columns)):
        source, target = data[columns[number]], out[number * len(events) :]
        for at in range(len(events)):
            target[at] = source[np.uint64(events[at, ROW])]
