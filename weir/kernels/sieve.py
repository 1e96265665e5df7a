"""Applies a filter's verdicts to a batch's events."""

from weir.kernels.batch import CODE
from weir.kernels.jit import FLAG, MATRIX, VECTOR, kernel
from weir.kernels.pool import NULL, Cells
from weir.model.events import OP_MASK, Op

INSERT, UPDATE, UPSERT, DELETE, SAFE_DELETE, OLD, NEW = map(int, Op)


@kernel(MATRIX, VECTOR, FLAG, FLAG, MATRIX)
def sift(events: Cells, verdicts: Cells, retracts: bool, fickle: bool, out: Cells) -> int:
    """Half an update becomes a delete or an insert.

    With `retracts` a table follows, and a failed upsert deletes. The table also knows better
    whether the old row passed: if the verdicts are `fickle`, it alone decides on a delete.
    """
    written = 0
    for at in range(len(events)):
        op, passes = events[at, CODE] & OP_MASK, verdicts[at] == 1
        for column in range(4):
            out[written, column] = events[at, column]
        if op != INSERT:
            if op == OLD and verdicts[at + 1] != 1:
                op, passes = SAFE_DELETE if retracts else DELETE, passes or fickle
            elif op == NEW and verdicts[at - 1] != 1:
                op = UPSERT if retracts else INSERT
            elif op == UPSERT and retracts and not passes:  # noqa: SIM114
                op, passes = SAFE_DELETE, True
            elif fickle and (op == DELETE or op == SAFE_DELETE):  # noqa: SIM109
                op, passes = SAFE_DELETE, True
            elif op == SAFE_DELETE and retracts and verdicts[at] == NULL:
                passes = True  # it may carry only its key
            out[written, CODE] = events[at, CODE] & ~OP_MASK | op
        written += passes
    return written
