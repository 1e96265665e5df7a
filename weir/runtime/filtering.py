"""The operators of the Filter window."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from weir.expressions.evaluator import Evaluator
from weir.expressions.program import Program
from weir.kernels.batch import Batch
from weir.kernels.pool import Cells
from weir.kernels.sieve import sift
from weir.model.errors import BadValue
from weir.model.events import OP_MASK, Op
from weir.runtime.code.source import Source, reach
from weir.runtime.context import Context
from weir.runtime.operator import Operator


class Sieve(Operator):
    def __init__(self, context: Context, fickle: bool) -> None:
        """A `fickle` condition may fail a row's delete though it passed the insert."""
        super().__init__(context)
        self._retracts = context.window.is_stateful()
        self._fickle = fickle and self._retracts

    def verdicts(self, batch: Batch) -> Cells:
        """1 for each event that passes, and NULL where the condition is null."""
        raise NotImplementedError

    def push(self, inputs: Sequence[Batch | None]) -> Batch | None:
        [batch] = inputs
        assert batch is not None
        kept = np.empty_like(batch.events)
        count = sift(batch.events, self.verdicts(batch), self._retracts, self._fickle, kept)
        return Batch(batch.schema, batch.pool, batch.data, kept[:count])


class ExpressionFilter(Sieve):
    saved = ("evaluator",)

    def __init__(self, context: Context, program: Program, fickle: bool) -> None:
        super().__init__(context, fickle)
        self.evaluator = Evaluator(program, context)

    def start(self) -> None:
        self.evaluator.start()

    def remembers(self) -> bool:
        return self.evaluator.program.remembers

    def pooled(self) -> Iterable[Cells]:
        return self.evaluator.pooled()

    def verdicts(self, batch: Batch) -> Cells:
        verdicts: Cells = self.evaluator.evaluate(batch)[0]
        return verdicts


class CodeFilter(Sieve):
    saved = ("script",)

    def __init__(
        self, context: Context, source: Source, function: str, init: str, names: list[str]
    ) -> None:
        from weir.runtime.code.host import load
        from weir.runtime.code.values import OPCODE, Record, record_maker

        window = context.window
        picks_deletes = any(OPCODE in each.words for each in reach(window.project, source))
        super().__init__(context, fickle=not picks_deletes)
        self.script = load(context, source)
        self._function, self._init = function, init
        self._record = record_maker(window.upstream, names)
        self._surroundings = Record(input=window.inputs[0].window.name, window=window.name)
        self._seq: int | None = None

    def cause(self) -> int | None:
        return self._seq

    def start(self) -> None:
        self.script.start(self._init)

    def verdicts(self, batch: Batch) -> Cells:
        script, verdicts = self.script, np.zeros(len(batch), np.int64)
        seqs = batch.seqs.tolist()
        for at, (row, code) in enumerate(zip(batch.rows(), batch.codes.tolist(), strict=True)):
            event, self._seq = self._record(row, _OPS[code & OP_MASK]), seqs[at]
            try:
                verdicts[at] = script.truth(script.call(self._function, event, self._surroundings))
            except BadValue as error:
                self.context.reject(str(error), row, seqs[at])
        self._seq = None
        return verdicts


_OPS = {int(op): Op.UPDATE if op >= Op.OLD else op for op in Op}
