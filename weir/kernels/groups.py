"""The rows of an Aggregate window: lays out the kernel's state for a list of functions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from weir.kernels import group_layout as k
from weir.kernels.aggregate import aggregate
from weir.kernels.batch import POOLED_TYPES, Batch
from weir.kernels.extremes import EXTREME_WIDTH, NODE_WIDTH
from weir.kernels.index import key_columns
from weir.kernels.memory import widened
from weir.kernels.pool import Cells, Pool
from weir.kernels.rows import RowStore
from weir.kernels.sums import SECOND_SUM, SUMS_WIDTH
from weir.model.convert import DATE_RANGE, INT32_RANGE, INT64_RANGE, STAMP_RANGE
from weir.model.schema import FieldType, Schema

# Each function's result, and the part of a group's state that it is read from.
FUNCTIONS = {
    "Count": (k.ROWS, None),
    "CountNull": (k.NULLS, k.VALUES),
    "CountNonNull": (k.COUNTED, k.VALUES),
    "CountOpcodes": (k.COUNTED, k.OPCODES),
    "LastOpcode": (k.COUNTED, k.OPCODE),
    "Sum": (k.SUMMED, k.TOTAL),
    "Ave": (k.MEAN, k.TOTAL),
    "WAve": (k.RATIO, k.WEIGHTED),
    "Std": (k.DEVIATION, k.SPREAD),
    "Min": (k.REMEMBERED, k.LEAST),
    "Max": (k.REMEMBERED, k.GREATEST),
    "First": (k.REMEMBERED, k.OLDEST),
    "Last": (k.REMEMBERED, k.LATEST),
    "LastNonDelete": (k.REMEMBERED, k.LATEST_ADDED),
    "LastNonNull": (k.REMEMBERED, k.LATEST_VALUE),
}
STATE_WIDTHS = {
    k.TOTAL: SECOND_SUM,
    k.WEIGHTED: SUMS_WIDTH,
    k.SPREAD: SUMS_WIDTH,
    k.LEAST: EXTREME_WIDTH,
    k.GREATEST: EXTREME_WIDTH,
}
RANGES = {
    FieldType.INT32: INT32_RANGE,
    FieldType.INT64: INT64_RANGE,
    FieldType.DATE: DATE_RANGE,
    FieldType.STAMP: STAMP_RANGE,
}


@dataclass(frozen=True)
class Figure:
    """A function of input columns, for an output column. Without a `cast`, its cell is as it is."""

    function: str
    inputs: tuple[int, ...]
    constant: int
    column: int
    cast: FieldType | None


def _matrix(rows: Sequence[Sequence[int]], width: int, kind: Any = np.uint32) -> Any:
    return np.array(rows, kind).reshape(-1, width)


class Groups(RowStore):
    saved = (*RowStore.saved, "members")

    def __init__(
        self,
        schema: Schema,
        pool: Pool,
        upstream: Schema,
        keys: Sequence[int],
        figures: Sequence[Figure],
        rows_leave: bool,
    ) -> None:
        """`keys` are the input's columns that hold the schema's keys."""
        self._upstream = upstream
        self._rows_leave = rows_leave
        used = dict.fromkeys(column for figure in figures for column in figure.inputs)
        self._value_at = {column: at for at, column in enumerate(used, k.FIRST_VALUE)}
        self._link_width, self._group_width = 2 * (k.FIRST_VALUE + len(used)), k.GROUP_WIDTH
        self._parts: dict[tuple[int, ...], list[int]] = {}
        self._pooled_state: list[int] = []
        outputs = [self._output(figure) for figure in figures]
        super().__init__(schema, pool, self._group_width)
        self.keys = key_columns(upstream, keys)
        self.members = np.zeros((1, (self._link_width + 1) // 2), np.int64)
        self._touched = np.empty((0, 2), np.int64)
        self._layout = (
            _matrix(list(zip(keys, schema.keys, strict=True)), 2),
            _matrix(list(self._value_at.items()), 2),
            _matrix([*self._parts.values(), [0] * 6], 6),
            _matrix(outputs, 6, np.int64),
        )

    def _output(self, figure: Figure) -> list[int]:
        result, kind = FUNCTIONS[figure.function]
        part = 0 if kind is None else self._part(kind, figure)
        if figure.cast in RANGES:
            limits = RANGES[figure.cast]
            return [result, part, figure.column, k.TO_WHOLE, limits.start, limits.stop - 1]
        double = k.SUMMED <= result <= k.DEVIATION or (
            result == k.REMEMBERED and self._upstream.types[figure.inputs[0]] is FieldType.DOUBLE
        )
        cast = k.TO_DOUBLE if figure.cast and not double else k.AS_IS
        return [result, part, figure.column, cast, 0, 0]

    def _part(self, kind: int, figure: Figure) -> int:
        """Functions that need the same state share it, as a sum and a mean do."""
        identity = (kind, figure.constant, *figure.inputs)
        if identity not in self._parts:
            part = self._parts[identity] = [kind, self._group_width, 0, 0, figure.constant, 0]
            types = [self._upstream.types[column] for column in figure.inputs]
            for at, column, of_type in zip((k.A, k.B), figure.inputs, types, strict=False):
                part[at : at + 2] = self._value_at[column], of_type is FieldType.DOUBLE
            if kind in (k.LEAST, k.GREATEST):
                part[k.B] = self._link_width
                self._link_width += NODE_WIDTH
            if POOLED_TYPES.intersection(types) and kind != k.VALUES:
                self._pooled_state.append(self._group_width + k.CELL)
            self._group_width += STATE_WIDTHS.get(kind, k.VALUE_WIDTH)
        return list(self._parts).index(identity)

    def apply(self, batch: Batch) -> tuple[Batch | None, Cells | None]:
        """The changes and the misfits: each figure's position among the changes, and its column.

        The misfits are None only if every figure fitted and no key was null.
        """
        count, index = len(batch.events), self.index
        self._take_room(count)
        if 2 * count > len(self._touched):
            self._touched = np.empty((4 * count, 2), np.int64)
        key_copies, values, parts, outputs = self._layout
        while True:
            needed, added, written, faulty = aggregate(
                batch.data,
                batch.events,
                self.keys,
                index.entries,
                index.buckets,
                self._rows_leave,
                key_copies,
                values,
                parts,
                outputs,
                index.holders,
                self.members,
                self.log,
                self.marks,
                self._touched,
                self._places,
                self.counters,
                self._events,
            )
            if needed <= len(self.members):
                break
            self.members = widened(self.members, 2 * needed)
        index.spare -= added
        misfits = self._touched[::-1][: self.counters[k.MISFITS]] if faulty else None
        return self.changes(written), misfits

    def numbers(self, batch: Batch) -> Cells:
        """Each event's group, or 0 if its key is null. Valid until the next batch is applied."""
        return self._places[: len(batch)]

    def layout(self) -> list[Any]:
        return [*super().layout(), self._rows_leave, *(each.tolist() for each in self._layout)]

    def pooled(self) -> Iterator[Cells]:
        yield from super().pooled()
        yield from (self.index.holders[:, column] for column in self._pooled_state)
        for column, at in self._value_at.items():
            if self._upstream.types[column] in POOLED_TYPES:
                yield self.members[:, at]
