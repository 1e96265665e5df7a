"""The Aggregate window's operator: the kernel for most functions, and Python for the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from weir.kernels.batch import POOLED_TYPES, ROW, Batch, decode, encode
from weir.kernels.groups import FUNCTIONS, Figure, Groups
from weir.kernels.pool import Cells
from weir.kernels.table import Table
from weir.model.errors import BadValue
from weir.model.events import OP_MASK, Kind, Op
from weir.model.schema import TIME_TYPES, FieldType
from weir.runtime.accumulators import ACCUMULATORS, Accumulator
from weir.runtime.context import Context
from weir.runtime.operator import Operator
from weir.runtime.recast import KeyReader, recast

INSERT, DELETE, OLD, NEW = map(int, (Op.INSERT, Op.DELETE, Op.OLD, Op.NEW))


@dataclass(frozen=True)
class Call:
    """A function, without its ESP_a, that fills an output column with values of type `gives`."""

    function: str
    inputs: tuple[int, ...]
    constant: Any
    gives: FieldType
    column: int


class Aggregator(Operator):
    holds_rows = True
    reads: Sequence[int]
    saved = ("resolver", "groups", "states")

    def __init__(self, context: Context, calls: Sequence[Call]) -> None:
        super().__init__(context)
        [source], self.schema = context.window.inputs, context.window.output
        upstream, rows_leave = source.schema, source.kind is not Kind.INSERTS
        self.resolver = None
        if source.kind is Kind.UPSERTS:
            self.resolver = Table(upstream, context.pool, context.reject_all)
        self.keys = KeyReader(upstream, [field for field in self.schema if field.key])
        named = [upstream.positions[field.name] for field in self.schema if field.key]
        self.reads = sorted({*upstream.keys, *named}.union(*(call.inputs for call in calls)))
        self.in_python: list[tuple[Call, Accumulator]] = []
        self.recast_after: list[Call] = []
        self.states: dict[int, list[Any]] = {}  # by group, one for each function in Python
        figures = []
        for call in calls:
            types = [upstream.types[column] for column in call.inputs]
            by_value = call.function in ACCUMULATORS and POOLED_TYPES.intersection(types)
            if by_value or call.function not in FUNCTIONS:
                make, first = ACCUMULATORS[call.function], next(iter(types), call.gives)
                accumulator = make(call.function, first, call.constant, rows_leave, context)
                self.in_python.append((call, accumulator))
            else:
                cast = self._cast(call)
                figures.append(Figure(call.function, call.inputs, call.constant, call.column, cast))
        self.groups = Groups(
            self.schema, context.pool, self.keys.schema, self.keys.columns, figures, rows_leave
        )
        self.only_kernels = not (self.in_python or self.recast_after or self.keys.converts)

    def _cast(self, call: Call) -> FieldType | None:
        """The type that the kernel gives a result. Python makes any conversion that it can't."""
        gives, wanted = call.gives, self.schema.types[call.column]
        if gives is not wanted and (
            POOLED_TYPES & {gives, wanted} or {gives, wanted} == TIME_TYPES
        ):
            self.recast_after.append(call)
            wanted = gives
        return None if wanted in POOLED_TYPES else wanted

    def most_at_once(self) -> int:
        return super().most_at_once() // 2  # an event and the row that it expires make two updates

    def push(self, inputs: Sequence[Batch | None]) -> Batch | None:
        batch = inputs[0]
        if self.resolver is not None and batch is not None:
            batch = self.resolver.apply(batch)
        if batch is None:
            return None
        changes, misfits = self.groups.apply(self.keys.read(batch) if self.keys.converts else batch)
        if self.in_python:
            self._accumulate(batch, self.groups.numbers(batch), changes)
        if self.recast_after and changes:
            fresh = _fresh(changes)
            for call in self.recast_after:
                self._fill(call, fresh, decode(call.gives, fresh.cells(call.column), fresh.pool))
        if misfits is not None:
            unkeyed = _fresh(batch.select(self.groups.numbers(batch) == 0))
            for seq, *row in zip(
                unkeyed.seqs.tolist(), *map(unkeyed.column, self.reads), strict=True
            ):
                self.context.reject("A field to group by is null.", tuple(row), seq)
            for at, column in misfits.tolist():
                assert changes is not None
                self._misfit(changes, at, column, "the result does not fit its type")
        return changes

    def _misfit(self, changes: Batch, at: int, column: int, cause: str) -> None:
        change = changes.select([at])
        key = tuple(change.column(column)[0] for column in self.schema.keys)
        reason = f"'{self.schema.names[column]}' was left null for this group: {cause}."
        self.context.reject(reason, key, int(change.seqs[0]))

    def _fill(self, call: Call, fresh: Batch, results: list[Any]) -> None:
        field = self.schema.fields[call.column]
        if field.type is not call.gives or field.type is not FieldType.STRING:
            for at, result in enumerate(results):
                try:
                    results[at] = recast(result, call.gives, field.type)
                except BadValue as error:
                    results[at] = None
                    self._misfit(fresh, at, call.column, str(error))
        fresh.data[call.column, fresh.events[:, ROW]] = encode(field, results, fresh.pool)

    def _accumulate(self, batch: Batch, places: Cells, changes: Batch | None) -> None:
        """Follows the kernel through the batch, taking results wherever it made a change."""
        accumulators = [accumulator for _, accumulator in self.in_python]
        values = list(zip(*(_values(batch, call) for call, _ in self.in_python), strict=True))
        events, groups, states = batch.events.tolist(), places.tolist(), self.states
        made = changes.events.tolist() if changes else []
        results, done, unborn = [], 0, set()
        for at, (code, seq, _, member) in enumerate(events):
            op, group = code & OP_MASK, groups[at]
            if group and not (op == OLD and groups[at + 1] == group):
                if group not in states:
                    states[group] = [each.new() for each in accumulators]
                    unborn.add(group)
                work = zip(accumulators, states[group], values[at], values[at - 1], strict=True)
                for accumulator, state, value, previous in work:
                    if op == NEW and groups[at - 1] == group:
                        accumulator.replace(state, member, previous, value)
                    elif op in (INSERT, NEW):
                        accumulator.add(state, member, value)
                    else:
                        accumulator.remove(state, member, value)
            if at + 1 < len(events) and events[at + 1][1] == seq:
                continue
            while done < len(made) and made[done][1] == seq:
                op, group = made[done][0] & OP_MASK, made[done][3]
                if op == DELETE:
                    del states[group]
                elif op != OLD:
                    unborn.discard(group)
                    pairs = zip(accumulators, states[group], strict=True)
                    results.append([each.result(state) for each, state in pairs])
                done += 1
            while unborn:
                del states[unborn.pop()]
        if changes and results:
            fresh = _fresh(changes)
            for at, (call, _) in enumerate(self.in_python):
                self._fill(call, fresh, [row[at] for row in results])

    def rows(self) -> Batch:
        return self.groups.rows()

    def size(self) -> int:
        return len(self.groups)

    def pooled(self) -> Iterator[Cells]:
        yield from self.groups.pooled()
        if self.resolver is not None:
            yield from self.resolver.pooled()


def _fresh(changes: Batch) -> Batch:
    """The events that bring a new row."""
    ops = changes.codes & OP_MASK
    return changes.select((ops == INSERT) | (ops == NEW))


def _values(batch: Batch, call: Call) -> list[Any]:
    columns = [batch.column(column) for column in call.inputs] or [[None] * len(batch)]
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
