"""The keyed table behind every stateful window: resolves opcodes and applies retention.

The log is in order of last change, so it doubles as the retention queue. A row that is older than
one before it also goes into a heap of late rows. The oldest row is then the older of the two heads.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from weir.kernels.batch import CODE, ROW, SEQ, Batch
from weir.kernels.cells import emit, holds_null
from weir.kernels.index import KEYED, assign, key_columns
from weir.kernels.jit import INT, MATRIX, VECTOR, kernel, rare_step, step
from weir.kernels.pool import NULL, Cells, Pool
from weir.kernels.rows import BIRTHS, BORN, COUNT, END, HEAD, HELD, OWNER, TIME, RowStore
from weir.model.events import OP_MASK, PARTIAL, RETENTION, Op
from weir.model.schema import FieldType, Schema

INSERT, UPDATE, UPSERT, DELETE, SAFE_DELETE, OLD, NEW = map(int, Op)
UNLIMITED = 2**62

# More counters: the latest time seen, the start of a jumping period, and late rows.
NEWEST, PERIOD, LATE = range(4, 7)
# `rules` holds these, then a flag for each column that is a double.
TOLERANCE, JUMPING, LEAST, MOST, AGE, TIME_COLUMN, DOUBLES = range(7)
# A refused event's place is replaced by its fault.
NULL_KEY, DUPLICATE, MISSING, SPOILED = range(-4, 0)
REASONS = {
    NULL_KEY: "A key field is null.",
    DUPLICATE: "The window already has a row with this key, so it can't be inserted.",
    MISSING: "The window has no row with this key to update or delete.",
    SPOILED: "Another event of its transactional block was rejected.",
}
NO_TIMES = np.empty(0, np.int64)


class Tolerance(IntEnum):
    STRICT = 0
    MISSING_KEYS = 1  # updates are upserts, and deletes are safe
    ANY_KEYS = 2  # and so are inserts


@dataclass(frozen=True)
class Limits:
    """Retention. `age` is in the units of the times, which are read from `column` if it is set."""

    jumping: bool = False
    least: int = 0
    most: int = UNLIMITED
    age: int = UNLIMITED
    column: int = -1


NO_LIMITS = Limits()


@step
def _older(marks: Cells, row: int, other: int) -> bool:
    time, other_time = marks[TIME, row], marks[TIME, other]
    return bool(time < other_time or (time == other_time and row < other))


@rare_step
def _push_late(late: Cells, counters: Cells, marks: Cells, row: int) -> None:
    at = counters[LATE]
    counters[LATE] += 1
    while at and _older(marks, row, late[(at - 1) >> 1]):
        late[at] = late[(at - 1) >> 1]
        at = (at - 1) >> 1
    late[at] = row


@rare_step
def _oldest_late(late: Cells, counters: Cells, marks: Cells) -> int:
    """Drops dead rows from the top of the heap. Returns 0 if none is left."""
    while counters[LATE] and not marks[OWNER, late[0]]:
        counters[LATE] -= 1
        size = counters[LATE]
        row, at, child = late[size], 0, 1
        while child < size:
            child += child + 1 < size and _older(marks, late[child + 1], late[child])
            if _older(marks, row, late[child]):
                break
            late[at] = late[child]
            at, child = child, 2 * child + 1
        late[at] = row
    return late[0] if counters[LATE] else 0


@step
def _oldest(late: Cells, counters: Cells, marks: Cells) -> int:
    """The table must not be empty."""
    row: int = counters[HEAD]
    while not marks[OWNER, row]:
        row += 1
    counters[HEAD] = row
    if counters[LATE]:
        other = _oldest_late(late, counters, marks)
        if other and _older(marks, other, row):
            return other
    return row


@step
def _expire(
    marks: Cells,
    holders: Cells,
    counters: Cells,
    late: Cells,
    least: int,
    most: int,
    cutoff: int,
    seq: int,
    out: Cells,
    written: int,
) -> int:
    """Deletes, oldest first, down to `most` rows, then those at or before `cutoff`."""
    while counters[COUNT] > least:
        row = _oldest(late, counters, marks)
        if counters[COUNT] <= most and (cutoff == NULL or marks[TIME, row] > cutoff):
            break
        place = marks[OWNER, row]
        marks[OWNER, row] = holders[place, HELD] = 0
        counters[COUNT] -= 1
        written = emit(out, written, DELETE | RETENTION, seq, row, place)
    return written


@step
def _fault(op: int, place: int, present: bool, tolerance: int) -> int:
    if not place:
        return NULL_KEY
    if present:
        return DUPLICATE if op == INSERT and tolerance < 2 else 0
    return MISSING if (op == UPDATE or op == DELETE) and tolerance < 1 else 0  # noqa: SIM109


@rare_step
def _vet_block(events: Cells, places: Cells, holders: Cells, start: int, present: Cells) -> None:
    """Refuses the whole block that begins at `start` if any of its events would fail."""
    end = start
    while end < len(events) and events[end, SEQ] == events[start, SEQ]:
        present[places[end]] = holders[places[end], HELD]
        end += 1
    for at in range(start, end):
        op = events[at, CODE] & OP_MASK
        fault = _fault(op, places[at], present[places[at]] != 0, 0)
        if fault:
            for other in range(start, end):
                places[other] = fault if other == at else SPOILED
            return
        present[places[at]] = op < DELETE


@kernel(*KEYED, *[VECTOR] * 5, *[MATRIX] * 3, VECTOR, VECTOR, MATRIX)
def _resolve(
    data: Cells,
    events: Cells,
    keys: Cells,
    entries: Cells,
    buckets: Cells,
    places: Cells,
    times: Cells,
    scratch: Cells,
    rules: Cells,
    columns: Cells,
    log: Cells,
    marks: Cells,
    holders: Cells,
    counters: Cells,
    late: Cells,
    out: Cells,
) -> tuple[int, int, bool]:
    """Returns how many keys were new, how many events were written, and if any was refused."""
    added = assign(data, events, keys, entries, buckets, places)
    first, count = counters[END], len(events)
    counters[END] += count
    for column in columns:
        source, target = data[column], log[column, first:]
        for at in range(count):
            target[at] = source[np.uint64(events[at, ROW])]
    atomic, timed, by_event_time = len(scratch) > 0, len(marks) > 1, rules[TIME_COLUMN] >= 0
    tolerance = 2 if atomic else rules[TOLERANCE]
    written, refused = 0, False
    for at in range(count):
        code, seq, row = events[at, CODE], events[at, SEQ], first + at
        if atomic and (at == 0 or seq != events[at - 1, SEQ]):
            _vet_block(events, places, holders, at, scratch)
        op, flags, place = code & OP_MASK, code & RETENTION, places[at]
        marks[OWNER, row] = 0
        if op == OLD:
            if places[at + 1] == place or not place:
                continue
            op = SAFE_DELETE  # the update moves the row to another key
        elif op == NEW:
            op = UPSERT if places[at - 1] == place else INSERT
        old = holders[place, HELD] if place > 0 else 0
        fault = place if place < 0 else _fault(op, place, old != 0, tolerance)
        if fault:
            places[at], refused = fault, True
            continue
        if op >= DELETE:
            if old:
                marks[OWNER, old] = holders[place, HELD] = 0
                counters[COUNT] -= 1
                written = emit(out, written, DELETE | flags, seq, old, place)
            continue

        if old:
            if code & PARTIAL:
                for column in columns:
                    if holds_null(log[column, row], rules[DOUBLES + column]):
                        log[column, row] = log[column, old]
            marks[OWNER, old] = 0
            written = emit(out, written, OLD | flags, seq, old, place)
        else:
            counters[COUNT] += 1
            counters[BIRTHS] += 1
            holders[place, BORN] = counters[BIRTHS]
        marks[OWNER, row], holders[place, HELD] = place, row
        written = emit(out, written, (NEW if old else INSERT) | flags, seq, row, place)

        least, most, cutoff = rules[LEAST], rules[MOST], NULL
        if timed:
            if len(times):
                time = times[at]
            elif old and code & PARTIAL:
                time = log[rules[TIME_COLUMN], row]
            else:
                time = data[rules[TIME_COLUMN], events[at, ROW]]
            time = counters[NEWEST] if time == NULL else time
            marks[TIME, row] = time
            if time >= counters[NEWEST]:
                counters[NEWEST] = time
            elif not rules[JUMPING]:
                _push_late(late, counters, marks, row)
            if by_event_time and not rules[JUMPING]:
                cutoff = counters[NEWEST] - rules[AGE]
            elif by_event_time and time - rules[AGE] >= counters[PERIOD]:
                counters[PERIOD], most = time, 1
        elif rules[JUMPING] and counters[COUNT] > most:
            most = 1
        if cutoff != NULL or counters[COUNT] > most:
            written = _expire(
                marks, holders, counters, late, least, most, cutoff, seq, out, written
            )
    return added, written, refused


@kernel(MATRIX, MATRIX, VECTOR, VECTOR, INT, INT, INT, MATRIX)
def _expire_by_clock(
    marks: Cells,
    holders: Cells,
    counters: Cells,
    late: Cells,
    least: int,
    cutoff: int,
    seq: int,
    out: Cells,
) -> int:
    return _expire(marks, holders, counters, late, least, UNLIMITED, cutoff, seq, out, 0)


@kernel(VECTOR, VECTOR, MATRIX)
def _oldest_row(late: Cells, counters: Cells, marks: Cells) -> int:
    return _oldest(late, counters, marks)


class Table(RowStore):
    """Takes events of any opcode, and gives resolved changes with their places."""

    saved = (*RowStore.saved, "late")

    def __init__(
        self,
        schema: Schema,
        pool: Pool,
        reject: Callable[[Batch, list[str]], None],
        tolerance: Tolerance = Tolerance.STRICT,
        limits: Limits = NO_LIMITS,
    ) -> None:
        super().__init__(schema, pool, timed=limits.age != UNLIMITED)
        self.reject = reject
        self.limits = limits
        self.keys = key_columns(schema, schema.keys)
        rules = [tolerance, limits.jumping, limits.least, limits.most, limits.age, limits.column]
        self.rules = np.array(rules + [kind is FieldType.DOUBLE for kind in schema.types], np.int64)
        self.late = np.zeros(0, np.int64)
        self.counters[NEWEST], self.counters[PERIOD] = -UNLIMITED, NULL

    def apply(self, batch: Batch, times: Cells = NO_TIMES, atomic: bool = False) -> Batch | None:
        """`times` stands in for the time column. With `atomic`, a seq is refused as a whole."""
        count, index = len(batch.events), self.index
        self._take_room(count)
        added, written, any_refused = _resolve(
            batch.data,
            batch.events,
            self.keys,
            index.entries,
            index.buckets,
            self._places,
            times,
            np.empty(len(index.holders), np.int64) if atomic else NO_TIMES,
            self.rules,
            self.columns,
            self.log,
            self.marks,
            index.holders,
            self.counters,
            self.late,
            self._events,
        )
        index.spare -= added
        if any_refused:
            places = self._places[:count]
            refused = places < 0
            self.reject(batch.select(refused), [REASONS[f] for f in places[refused].tolist()])
        return self.changes(written)

    def expire(self, cutoff: int, seq: int) -> Batch | None:
        """Deletes the rows whose time is at or before `cutoff`."""
        self.make_room(1)
        state = self.marks, self.index.holders, self.counters, self.late
        return self.changes(_expire_by_clock(*state, self.limits.least, cutoff, seq, self._events))

    def earliest_time(self) -> int | None:
        """The time of the next row to expire, if any can."""
        if len(self) <= self.limits.least:
            return None
        return int(self.marks[TIME, _oldest_row(self.late, self.counters, self.marks)])

    def _compact(self, more: int) -> None:
        late = self.late[: self.counters[LATE]]
        owners = self.marks[OWNER, late]
        super()._compact(more)
        if self.limits.column >= 0:
            rows = self.index.holders[owners[owners != 0], HELD]
            self.late = np.zeros(len(rows) + self._spare, np.int64)
            self.late[: len(rows)] = rows[np.lexsort((rows, self.marks[TIME, rows]))]
            self.counters[LATE] = len(rows)
