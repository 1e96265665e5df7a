"""The rows that a window holds: an append-only log, and an index from key to log row.

A change appends a row and leaves the old one where it is, so the events of a batch can point
straight into the log. Dead rows are squeezed out between batches. Row 0 is all null.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from weir.kernels.batch import PLACE, ROW, Batch, new_events, null_cell, pooled_columns
from weir.kernels.index import KeyIndex
from weir.kernels.jit import INT, MATRIX, VECTOR, kernel
from weir.kernels.memory import reserve
from weir.kernels.pool import Cells, Pool
from weir.kernels.state import State, Stateful
from weir.model.errors import WeirError
from weir.model.events import Op
from weir.model.schema import Schema

# Columns of the index's holders: a key's log row, and when it was inserted.
HELD, BORN = range(2)
# Rows of `marks`: the place that owns a log row (0 once it is dead), and its time for retention.
OWNER, TIME = range(2)
# `counters`: the log's live span, then the rows held and the keys ever inserted.
HEAD, END, COUNT, BIRTHS = range(4)
LEAST_SPARE = 256


@kernel(MATRIX, MATRIX, VECTOR, VECTOR, INT)
def _move_live(old: Cells, new: Cells, columns: Cells, live: Cells, head: int) -> None:
    """`live` counts from `head`. `old` and `new` may be one matrix."""
    for column in columns:
        for at in range(len(live)):
            new[column, np.uint64(at + 1)] = old[column, np.uint64(head + live[at])]


@kernel(MATRIX, MATRIX, INT)
def _renumber(marks: Cells, holders: Cells, end: int) -> None:
    for row in range(1, end):
        holders[marks[OWNER, row], HELD] = row


class RowStore(Stateful):
    saved: ClassVar[tuple[str, ...]] = ("index", "counters")

    def __init__(self, schema: Schema, pool: Pool, width: int = 2, timed: bool = False) -> None:
        """`width` is that of the index's holders, for an owner that keeps more for each key."""
        self.schema = schema
        self.pool = pool
        self.index = KeyIndex(len(schema.keys), width)
        self.log = np.array([[null_cell(kind)] for kind in schema.types], np.int64)
        self.columns = np.arange(len(schema))  # those that are stored
        self.marks = np.zeros((1 + timed, 1), np.int64)
        self.counters = np.zeros(8, np.int64)
        self.counters[[HEAD, END]] = 1
        self._spare = 0
        self._events = np.empty((0, 4), np.int64)
        self._places = np.empty(0, np.int64)  # of the keys of the batch in hand

    def __len__(self) -> int:
        return int(self.counters[COUNT])

    def make_room(self, count: int) -> bool:
        """Readies the log for that many more rows. Returns whether rows may have moved."""
        if count <= self._spare:
            return False
        self._compact(count)
        return True

    def _take_room(self, count: int) -> None:
        """In the log and the index, for a kernel that then says how many keys were new."""
        if count > self._spare:
            self._compact(count)
        self._spare -= count
        if count > self.index.spare:
            self.index.make_room(count)

    def _compact(self, more: int) -> None:
        head, end, count = self.counters[: COUNT + 1].tolist()
        log, marks = self.log, self.marks
        self._spare = max(count // 4, 2 * more, LEAST_SPARE)
        if end + self._spare > log.shape[1] or 4 * (end - 1 - count) > count:
            if count + 1 + self._spare > log.shape[1]:
                # An odd number of cache lines, so that a row's cells do not compete for one set.
                length = reserve(count + 2 * self._spare, len(log)) // 16 * 16 + 24
                self.log = np.zeros((len(log), length), np.int64)
                self.marks = np.zeros((len(marks), length), np.int64)
                self.log[self.columns, 0] = log[self.columns, 0]
            live = np.flatnonzero(marks[OWNER, head:end] != 0)
            _move_live(log, self.log, self.columns, live, head)
            _move_live(marks, self.marks, np.arange(len(marks)), live, head)
            _renumber(self.marks, self.index.holders, count + 1)
            self.counters[HEAD], self.counters[END] = 1, count + 1
        # Until the next call, a batch can mention a new row twice, and any other row once.
        if len(self._events) < count + 2 * self._spare:
            self._events = np.empty((2 * count + 2 * self._spare, 4), np.int64)
        if len(self._places) < self._spare:
            self._places = np.empty(2 * self._spare, np.int64)

    def changes(self, count: int) -> Batch | None:
        """The events that a kernel has just written."""
        return Batch(self.schema, self.pool, self.log, self._events[:count]) if count else None

    def rows(self) -> Batch:
        """Every row, as an insert, in the order that the keys were inserted."""
        places = self.index.in_use()
        places = places[self.index.holders[places, BORN].argsort()]
        events = new_events(Op.INSERT, 0, len(places))
        events[:, ROW] = self.index.holders[places, HELD]
        events[:, PLACE] = places
        return Batch(self.schema, self.pool, self.log, events)

    def pooled(self) -> Iterator[Cells]:
        head, end = self.counters[: END + 1]
        live = self.marks[OWNER, head:end] != 0
        return (self.log[column, head:end][live] for column in pooled_columns(self.schema))

    def layout(self) -> list[Any]:
        return [str(self.schema), len(self.marks)]

    def save(self) -> State:
        end = self.counters[END]
        arrays = {"log": self.log[:, :end], "marks": self.marks[:, :end]}
        return super().save() | arrays | {"layout": self.layout()}

    def restore(self, state: State) -> None:
        # Kernels check no bounds, so they must never see arrays that were laid out for others.
        if state["layout"] != self.layout():
            raise WeirError(
                "The saved state does not fit this project: a window's fields, functions or kind "
                "of retention have changed. Start it afresh."
            )
        super().restore(state)
        self.log = np.ascontiguousarray(state["log"])
        self.marks = np.ascontiguousarray(state["marks"])
