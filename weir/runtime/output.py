"""The stage that every window's output passes through: index, insert-only, pulse and splitter."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from weir.kernels.batch import Batch
from weir.kernels.changes import as_upserts, net_changes
from weir.kernels.index import key_columns
from weir.kernels.pool import Cells
from weir.kernels.table import NO_TIMES, Table, Tolerance
from weir.model.events import OP_MASK, Kind, Op
from weir.model.project import ORDERED_INDEX
from weir.runtime.context import Context
from weir.runtime.operator import Operator, Part
from weir.runtime.pulse import Pulse
from weir.runtime.retention import RetainingTable

if TYPE_CHECKING:
    from weir.runtime.splitter import Splitter


class OutputStage(Part):
    saved = ("table", "pulse", "splitter", "expiry_due", "pulse_due")

    def __init__(self, context: Context, operator: Operator) -> None:
        self.context = context
        self.operator = operator
        self.window = window = context.window
        self.is_source = not window.inputs
        self.keys = key_columns(window.output, window.output.keys)
        self.table: Table | None = None
        self.retainer: RetainingTable | None = None
        stateful = window.is_stateful() and bool(window.output.keys)
        if stateful and operator.retention:
            # A parent knows nothing of expiry, so it may update or delete a row that has gone.
            tolerance = Tolerance.STRICT if self.is_source else Tolerance.MISSING_KEYS
            self.table = self.retainer = RetainingTable(context, operator.retention, tolerance)
        elif stateful and not operator.holds_rows:
            tolerance = Tolerance.MISSING_KEYS if window.may_skip_inserts else Tolerance.STRICT
            self.table = Table(window.output, context.pool, context.reject_all, tolerance)
        self.unresolves = not stateful and window.kind is Kind.UPSERTS
        self.pulse = Pulse(context) if window.pulse else None
        self.splitter: Splitter | None = None
        if window.splitter:
            from weir.runtime import splitter  # loads the expression kernel

            self.splitter = splitter.Splitter(context)
        self.expiry_due: int | None = None
        self.pulse_due: int | None = None
        self.plain = not (window.output_insert_only or self.pulse or self.splitter)
        self.idle = self.plain and self.table is None and not self.unresolves

    def start(self) -> None:
        if self.splitter:
            self.splitter.start()

    def push(self, batch: Batch) -> Batch | None:
        output: Batch | None = batch
        if self.table is not None:
            retainer, transactional = self.retainer, self.context.engine.transactional
            times = (
                retainer.times(batch) if retainer is not None and retainer.gives_times else NO_TIMES
            )
            output = self.table.apply(batch, times, transactional and self.is_source)
            if (transactional or self.operator.nets_changes) and output:
                output = net_changes(output, len(self.table.index.holders))
            if retainer is not None and retainer.by_clock and self.expiry_due is None:
                self.expiry_due = retainer.due()
                self._schedule()
        elif self.unresolves:
            output = as_upserts(batch, self.keys)
        return output if self.plain else self._send(output)

    def _send(self, batch: Batch | None) -> Batch | None:
        if batch and self.window.output_insert_only:
            batch = batch.select(batch.codes & OP_MASK == Op.INSERT)
        if batch and self.pulse:
            self.pulse.hold(batch)
            self.pulse_due = self.pulse_due or self.pulse.next_release()
            self._schedule()
            return None
        return self._split(batch)

    def _split(self, batch: Batch | None) -> Batch | None:
        if batch and self.splitter:
            self.splitter.split(batch)
        return batch

    def _schedule(self) -> None:
        dues = (due for due in (self.expiry_due, self.pulse_due) if due is not None)
        self.deadline = min(dues, default=None)

    def tick(self) -> Batch | None:
        now, batch = self.context.now, None
        if self.retainer is not None and self.expiry_due is not None and self.expiry_due <= now:
            batch = self._send(self.retainer.expire_due())
            self.expiry_due = self.retainer.due()
        if self.pulse_due is not None and self.pulse_due <= now:
            batch = self.finish()
        self._schedule()
        return batch

    def finish(self) -> Batch | None:
        self.pulse_due = None
        return self._split(self.pulse.release()) if self.pulse else None

    def route(self, slot: int) -> Batch | None:
        """The part of the batch just emitted, by `push` or `tick`, that goes to a splitter slot."""
        return self.splitter.route(slot) if self.splitter else None

    def rows(self) -> Batch:
        if self.table is not None:
            rows = self.table.rows()
        elif self.operator.holds_rows:
            rows = self.operator.rows()
        else:
            return Batch.from_events(self.window.output, self.context.pool, [])
        if self.window.effective_index != ORDERED_INDEX:
            return rows
        keys = list(zip(*map(rows.column, rows.schema.keys), strict=True))
        return rows.select(sorted(range(len(keys)), key=keys.__getitem__))

    def size(self) -> int:
        if self.table is not None:
            return len(self.table)
        return self.operator.size() if self.operator.holds_rows else 0

    def pooled(self) -> Iterator[Cells]:
        for holder in (self.table, self.pulse, self.splitter):
            if holder is not None:
                yield from holder.pooled()
