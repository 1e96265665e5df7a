"""Rewrites of a batch's events that need no stored rows."""

from __future__ import annotations

import numpy as np

from weir.kernels.batch import CODE, PLACE, ROW, SEQ, Batch
from weir.kernels.cells import emit, holds_null
from weir.kernels.jit import INT, MATRIX, VECTOR, kernel
from weir.kernels.pool import Cells
from weir.model.events import OP_MASK, RETENTION, Op

INSERT, UPDATE, UPSERT, DELETE, SAFE_DELETE, OLD, NEW = map(int, Op)


@kernel(MATRIX, INT, INT)
def give_seqs(events: Cells, last: int, together: int) -> int:
    """Goes on from `last`, with one seq for each `together` events. Returns the new last."""
    for start in range(0, len(events), together):
        last += 1
        for at in range(start, min(start + together, len(events))):
            events[at, SEQ] = last
    return last


@kernel(MATRIX)
def _point_in_order(events: Cells) -> None:
    for at in range(len(events)):
        events[at, ROW], events[at, PLACE] = at, -1


def with_own_rows(events: Cells) -> Cells:
    """The same codes and seqs, for new data that has a row for each event."""
    events = events.copy()
    _point_in_order(events)
    return events


@kernel(MATRIX, MATRIX, MATRIX)
def all_keyed_inserts(data: Cells, events: Cells, keys: Cells) -> bool:
    """Whether every event is an insert with no null key. `keys` comes from `key_columns`."""
    bad = False
    for at in range(len(events)):
        bad |= events[at, CODE] != INSERT
        for key in range(len(keys)):
            bad |= holds_null(data[keys[key, 0], events[at, ROW]], keys[key, 1])
    return not bad


@kernel(MATRIX, MATRIX, MATRIX, VECTOR, MATRIX)
def _unresolve(data: Cells, events: Cells, keys: Cells, ops: Cells, out: Cells) -> int:
    written = 0
    for at in range(len(events)):
        code, row = events[at, CODE], events[at, ROW]
        if code & OP_MASK == OLD:
            moved = False
            for key in range(len(keys)):
                moved |= data[keys[key, 0], row] != data[keys[key, 0], events[at + 1, ROW]]
            if not moved:
                continue
        code = code & ~OP_MASK | ops[code & OP_MASK]
        written = emit(out, written, code, events[at, SEQ], row, -1)
    return written


_UNRESOLVED = np.array([0, INSERT, UPSERT, UPSERT, SAFE_DELETE, SAFE_DELETE, SAFE_DELETE, UPSERT])
_ALL_UNRESOLVED = np.where(_UNRESOLVED == INSERT, UPSERT, _UNRESOLVED)


def as_upserts(batch: Batch, keys: Cells, inserts_too: bool = False) -> Batch:
    """Updates become upserts, without their old rows, and deletes become safe deletes."""
    out = np.empty_like(batch.events)
    ops = _ALL_UNRESOLVED if inserts_too else _UNRESOLVED
    written = _unresolve(batch.data, batch.events, keys, ops, out)
    return Batch(batch.schema, batch.pool, batch.data, out[:written])


@kernel(MATRIX, VECTOR, MATRIX)
def _net(events: Cells, last: Cells, out: Cells) -> int:
    """`last` is scratch space, for the position of each place's last event in the seq."""
    written = start = 0
    while start < len(events):
        seq, end = events[start, SEQ], start
        while end < len(events) and events[end, SEQ] == seq:
            last[events[end, PLACE]] = end
            end += 1
        for first in range(start, end):
            place = events[first, PLACE]
            final = last[place]
            if final < 0:
                continue
            last[place] = -1
            existed = events[first, CODE] & OP_MASK != INSERT
            exists = events[final, CODE] & OP_MASK != DELETE
            flags = events[final, CODE] & RETENTION
            flags &= events[first, CODE] if exists else RETENTION
            if existed:
                code = (OLD if exists else DELETE) | flags
                written = emit(out, written, code, seq, events[first, ROW], place)
            if exists:
                code = (NEW if existed else INSERT) | flags
                written = emit(out, written, code, seq, events[final, ROW], place)
        start = end
    return written


def net_changes(batch: Batch, places: int) -> Batch:
    """At most one change for each key and seq, in order of first touch, from a table's changes."""
    out = np.empty_like(batch.events)
    written = _net(batch.events, np.empty(places, np.int64), out)
    return Batch(batch.schema, batch.pool, batch.data, out[:written])
