"""A batch of events: two int64 matrices.

    data[column, row]                 one cell per value
    events[i] = (code, seq, row, place)

`row` points into `data`, so filters and tables pass row numbers instead of copying. `place` is a
row's position in the table of the window that holds it, and has a meaning only on an edge of
changes. An update block is two adjacent events, OLD then NEW. A batch is valid only until the next
step: copy what you keep.

A cell is an integer, a double's bits, or a pool id. Null is NULL, or NaN for a double. Money is
pooled as its text, which keeps its digits.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from weir.kernels.pool import NULL, Cells, Pool
from weir.model.events import OP_MASK, Event, Op, Row
from weir.model.schema import INTEGER_TYPES, TIME_TYPES, Field, FieldType, Schema

CODE, SEQ, ROW, PLACE = range(4)
NULL_DOUBLE = int(np.float64("nan").view(np.int64))
WHOLE_TYPES = INTEGER_TYPES | TIME_TYPES
POOLED_TYPES = frozenset(FieldType) - WHOLE_TYPES - {FieldType.DOUBLE}

FEW = 16  # values, which are pooled sooner one by one

_OPS: list[Any] = [None, *Op]
_EVENT = struct.Struct("4q")


def null_cell(kind: FieldType) -> int:
    return NULL_DOUBLE if kind is FieldType.DOUBLE else NULL


def is_null(kind: FieldType, cells: Cells) -> Any:
    return np.isnan(cells.view(np.float64)) if kind is FieldType.DOUBLE else cells == NULL


def pooled_columns(schema: Schema) -> list[int]:
    return [at for at, kind in enumerate(schema.types) if kind in POOLED_TYPES]


def decode(kind: FieldType, cells: Cells, pool: Pool) -> list[Any]:
    """Cells as Python values."""
    if kind is FieldType.MONEY:
        return [text and Decimal(text) for text in pool.get_all(cells)]
    if kind in POOLED_TYPES:
        return pool.get_all(cells)
    numbers = cells.view(np.float64) if kind is FieldType.DOUBLE else cells
    values: list[Any] = numbers.tolist()
    for at in is_null(kind, cells).nonzero()[0].tolist():
        values[at] = None
    return values


def encode(field: Field, values: Sequence[Any], pool: Pool) -> Cells:
    """Python values as cells. They must already be of the field's type: see `model.convert`."""
    kind = field.type
    if kind is FieldType.DOUBLE:
        return np.array(values, np.float64).view(np.int64)
    if kind in WHOLE_TYPES:
        try:
            return np.array(values, np.int64)
        except TypeError:
            return np.array([NULL if value is None else value for value in values], np.int64)
    if len(values) <= FEW:
        return np.array([_pool_id(field, value, pool) for value in values], np.int64)
    if kind is FieldType.STRING:
        return pool.intern_all(values)
    if kind is FieldType.MONEY:
        return pool.intern_all([money_text(value, field.key) for value in values])
    return pool.hold_all(values)


@lru_cache(maxsize=1024)
def _row_format(types: tuple[FieldType, ...]) -> tuple[struct.Struct, list[Any], list[int]]:
    """Its bytes, its nulls, and its pooled columns."""
    layout = struct.Struct("".join("d" if kind is FieldType.DOUBLE else "q" for kind in types))
    nulls = [np.nan if kind is FieldType.DOUBLE else NULL for kind in types]
    return layout, nulls, [at for at, kind in enumerate(types) if kind in POOLED_TYPES]


def _encode_row(schema: Schema, row: Row, pool: Pool) -> Cells | None:
    """Spares a lone event an array for each field. None leaves an unusual value to `encode`."""
    layout, nulls, pooled = _row_format(schema.types)
    values = list(row)
    for at in pooled:
        values[at] = _pool_id(schema.fields[at], values[at], pool)
    if None in values:
        values = [null if each is None else each for each, null in zip(values, nulls, strict=True)]
    data = np.empty((len(nulls), 1), np.int64)
    try:
        layout.pack_into(data, 0, *values)  # type: ignore[arg-type]
    except struct.error:
        return None
    return data


def _pool_id(field: Field, value: Any, pool: Pool) -> int:
    if field.type is FieldType.STRING:
        return pool.intern(value)
    if field.type is FieldType.MONEY:
        return pool.intern(money_text(value, field.key))
    return pool.hold(value)


def money_text(amount: Decimal | None, key: bool) -> str | None:
    """1.50 and 1.5 are one key, so a key loses its trailing zeros."""
    if amount is None:
        return None
    text = f"{amount:f}"
    return text.rstrip("0").rstrip(".") if key and "." in text else text


def new_events(codes: Any, seqs: Any, count: int) -> Cells:
    """The event matrix of `count` consecutive rows. Codes and seqs are scalars or sequences."""
    events = np.empty((count, 4), np.int64)
    events[:, CODE] = codes
    events[:, SEQ] = seqs
    events[:, ROW] = np.arange(count)
    events[:, PLACE] = -1
    return events


@dataclass(slots=True)
class Batch:
    schema: Schema
    pool: Pool
    data: Cells  # both matrices are C-contiguous, as the kernels' signatures require
    events: Cells

    def __len__(self) -> int:
        return len(self.events)

    @classmethod
    def from_columns(
        cls, schema: Schema, pool: Pool, columns: Iterable[Sequence[Any]], codes: Any, seqs: Any
    ) -> Batch:
        cells = [encode(f, values, pool) for f, values in zip(schema, columns, strict=True)]
        return cls(schema, pool, np.array(cells), new_events(codes, seqs, len(cells[0])))

    @classmethod
    def from_events(
        cls, schema: Schema, pool: Pool, events: Iterable[Event], with_old: bool = True
    ) -> Batch:
        rows, codes, seqs = [], [], []
        for op, row, old, flags, seq in events:
            if old is not None and with_old:
                rows.append(old)
                codes.append(Op.OLD | flags)
                seqs.append(seq)
                op = Op.NEW
            rows.append(row)
            codes.append(op | flags)
            seqs.append(seq)
        if len(rows) == 1 and (data := _encode_row(schema, rows[0], pool)) is not None:
            event = np.empty((1, 4), np.int64)
            _EVENT.pack_into(event, 0, codes[0], seqs[0], 0, -1)  # type: ignore[arg-type]
            return cls(schema, pool, data, event)
        columns = zip(*rows, strict=True) if rows else [()] * len(schema)
        return cls.from_columns(schema, pool, columns, codes, seqs)

    @property
    def codes(self) -> Cells:
        return self.events[:, CODE]

    @property
    def seqs(self) -> Cells:
        return self.events[:, SEQ]

    def select(self, which: Any) -> Batch:
        """The events at a mask, a slice or a list of positions. No cell is copied."""
        return Batch(self.schema, self.pool, self.data, np.ascontiguousarray(self.events[which]))

    def cells(self, column: int) -> Cells:
        """One cell for each event, in a new array."""
        cells: Cells = self.data[column].take(self.events[:, ROW])
        return cells

    def column(self, column: int) -> list[Any]:
        """One Python value for each event, both halves of update blocks included."""
        return decode(self.schema.types[column], self.cells(column), self.pool)

    def rows(self) -> list[Row]:
        return list(zip(*map(self.column, range(len(self.schema))), strict=True))

    def to_events(self) -> list[Event]:
        """An update block becomes one event."""
        events, old = [], None
        for row, code, seq in zip(
            self.rows(), self.codes.tolist(), self.seqs.tolist(), strict=True
        ):
            op = _OPS[code & OP_MASK]
            if op is Op.OLD:
                old = row
            else:
                events.append(
                    Event(Op.UPDATE if op is Op.NEW else op, row, old, code & ~OP_MASK, seq)
                )
                old = None
        return events


def gathered(batch: Batch) -> Cells:
    """A new data matrix with one row for each event, in order."""
    return batch.data[: len(batch.schema)].take(batch.events[:, ROW], axis=1)
