"""The operator of the Compute window."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from weir.expressions.evaluator import Evaluator
from weir.expressions.program import Program
from weir.kernels.batch import CODE, Batch, null_cell
from weir.kernels.changes import with_own_rows
from weir.kernels.pool import Cells
from weir.model.events import OP_MASK, Kind, Op
from weir.runtime.context import Context
from weir.runtime.operator import Operator


class Computer(Operator):
    """Expressions may count events or read the clock, so a row is computed only once.

    The old half of an update is dropped, and the output stage finds the row that it replaces.
    """

    saved = ("evaluator",)

    def __init__(self, context: Context, fields: Program, keys: Program, rekeys: bool) -> None:
        super().__init__(context)
        window = context.window
        self.evaluator = Evaluator(fields, context)
        self._keys = Evaluator(keys, context)
        self._schema = window.output
        self._stateful = window.is_stateful()
        self._only_inserts = window.inputs[0].kind is Kind.INSERTS
        self._nulls = np.array([[null_cell(kind)] for kind in self._schema.types], np.int64)
        # What each opcode becomes. A key that is not the input's may be shared by several rows.
        self._ops = np.array([0, *Op], np.int64)
        self._ops[[Op.OLD, Op.NEW]] = Op.DELETE, Op.UPDATE
        self._loose = rekeys and self._stateful
        if self._loose:
            self._ops[[Op.INSERT, Op.UPDATE, Op.NEW]] = Op.UPSERT
            self._ops[[Op.DELETE, Op.OLD]] = Op.SAFE_DELETE

    def start(self) -> None:
        self.evaluator.start()
        self._keys.start()

    def remembers(self) -> bool:
        return self.evaluator.program.remembers

    def pooled(self) -> Iterable[Cells]:
        return [*self.evaluator.pooled(), *self._keys.pooled()]

    def push(self, inputs: Sequence[Batch | None]) -> Batch | None:
        [batch] = inputs
        assert batch is not None
        events = with_own_rows(batch.events)
        if self._only_inserts and not self._loose:
            return Batch(self._schema, batch.pool, self.evaluator.evaluate(batch), events)

        ops = batch.codes & OP_MASK
        events[:, CODE] += self._ops[ops] - ops
        old = ops == Op.OLD
        by_key = old | (self._stateful & ((ops == Op.DELETE) | (ops == Op.SAFE_DELETE)))
        if not by_key.any():
            return Batch(self._schema, batch.pool, self.evaluator.evaluate(batch), events)

        data = np.repeat(self._nulls, len(batch), axis=1)
        data[:, ~by_key] = self.evaluator.evaluate(batch.select(~by_key))
        keys = list(self._schema.keys)
        data[np.ix_(keys, by_key)] = self._keys.evaluate(batch.select(by_key))
        olds = old.nonzero()[0]
        moved = (data[np.ix_(keys, olds)] != data[np.ix_(keys, olds + 1)]).any(axis=0)
        events[olds[moved] + 1, CODE] += self._ops[Op.INSERT] - self._ops[Op.NEW]
        old[olds[moved]] = False
        return Batch(self._schema, batch.pool, data, events[~old])
