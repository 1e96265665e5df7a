"""Numbers the distinct keys of a stream, so that other kernels can keep state in plain arrays.

A key's number is its place. Place 0 stands for a null key, so zeroed memory means "nothing".
Places depend on how events were batched: no result may depend on their values.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from weir.kernels.batch import ROW, Batch
from weir.kernels.cells import holds_null
from weir.kernels.jit import INT, MATRIX, NARROW_VECTOR, VECTOR, kernel, prefetch, rare_step, step
from weir.kernels.memory import widened
from weir.kernels.pool import NULL, Cells
from weir.kernels.state import Stateful
from weir.model.schema import FieldType, Schema

ODD_MULTIPLIER = 0x2545_F491_4F6C_DD1D
LEAST_CAPACITY = 256
AHEAD = 32
KEYED = (*[MATRIX] * 4, NARROW_VECTOR)  # the first arguments of a kernel that calls `assign`


def key_columns(schema: Schema, columns: Sequence[int]) -> Cells:
    """What the kernels need to know of each key: its column, and whether it is a double."""
    described = [(at, schema.types[at] is FieldType.DOUBLE) for at in columns]
    return np.array(described, np.int64).reshape(-1, 2)


@step
def _bucket(entries: Cells, place: int, count: int) -> int:
    code = entries[place, 1]
    for word in range(2, entries.shape[1]):
        code = code * ODD_MULTIPLIER + entries[place, word]
    # Only the high bits are scrambled, so consecutive keys share cache lines.
    high = (code >> 8) * ODD_MULTIPLIER
    high = (high ^ (high >> 32)) * ODD_MULTIPLIER
    bucket: int = (code + (high >> 32)) & (count - 1)
    return bucket


@step
def _seek(data: Cells, row: int, columns: Cells, entries: Cells) -> bool:
    """Puts a row's key in entry 0. Returns whether it is null."""
    null = False
    for word in range(len(columns)):
        cell = data[np.uint64(columns[word, 0]), np.uint64(row)]
        null |= holds_null(cell, columns[word, 1])
        if columns[word, 1] and cell == NULL:  # the bits of -0.0
            cell = 0
        entries[0, word + 1] = cell
    return null


@rare_step
def assign(
    data: Cells, events: Cells, columns: Cells, entries: Cells, buckets: Cells, places: Cells
) -> int:
    """Returns how many keys were new. Entry 0 holds the key being sought, and the free list."""
    words, added = len(columns), 0
    for at in range(len(events)):
        null = _seek(data, events[at, ROW], columns, entries)
        places[at] = -1 if null else _bucket(entries, 0, len(buckets))
    for at in range(len(events)):
        if at + 2 * AHEAD < len(events):  # a large index spends its time waiting for memory
            prefetch(np.int64(buckets.ctypes.data) + 4 * places[at + 2 * AHEAD])
            first = buckets[np.uint64(max(places[at + AHEAD], 0))]
            prefetch(np.int64(entries.ctypes.data) + first * entries.strides[0])
        if places[at] < 0:
            places[at] = 0
            continue
        bucket = np.uint64(places[at])
        _seek(data, events[at, ROW], columns, entries)
        place = buckets[bucket]
        while place:
            same = True
            for word in range(1, words + 1):
                same &= entries[place, word] == entries[0, word]
            if same:
                break
            place = entries[place, 0]
        if not place:
            place = entries[0, 0]
            entries[0, 0] = entries[place, 0] or place + 1
            entries[place, 0] = buckets[bucket]
            buckets[bucket] = place
            for word in range(1, words + 1):
                entries[place, word] = entries[0, word]
            added += 1
        places[at] = place
    return added


@kernel(*KEYED, VECTOR)
def _assign(
    data: Cells, events: Cells, columns: Cells, entries: Cells, buckets: Cells, places: Cells
) -> int:
    return assign(data, events, columns, entries, buckets, places)


@kernel(MATRIX, NARROW_VECTOR, MATRIX, INT)
def _rebuild(entries: Cells, buckets: Cells, holders: Cells, end: int) -> None:
    free = end
    for place in range(end - 1, 0, -1):
        if holders[place, 0]:
            bucket = _bucket(entries, place, len(buckets))
            entries[place, 0] = buckets[bucket]
            buckets[bucket] = place
        else:
            entries[place, 0] = free
            free = place
    entries[0, 0] = free


class KeyIndex(Stateful):
    """A chained hash. `holders` has a row for each place, for its owner to fill.

    A key is in use while column 0 of its row is not zero. The others are forgotten, all at once,
    when the index fills up, so the owner must leave their rows as a new key should find them.
    """

    saved = ("entries", "holders", "buckets", "spare")

    def __init__(self, words: int, width: int) -> None:
        self.entries = np.zeros((1, words + 1), np.int64)  # the next in the chain, then the key
        self.holders = np.zeros((1, width), np.int64)
        self.buckets: Any = np.zeros(1, np.uint32)
        self.spare = 0

    def make_room(self, count: int) -> None:
        if count <= self.spare:
            return
        end = capacity = len(self.entries)
        used = int(np.count_nonzero(self.holders[:, 0]))
        if 3 * (used + count + 1) > 2 * capacity:
            capacity = max(7 * (used + count + 1) // 4, LEAST_CAPACITY)
            self.entries = widened(self.entries, capacity)
            self.holders = widened(self.holders, capacity)
        if capacity > 2 * len(self.buckets) or len(self.buckets) < 2**16:
            self.buckets = np.empty(1 << (capacity - 1).bit_length(), np.uint32)
        self.buckets[:] = 0
        _rebuild(self.entries, self.buckets, self.holders, end)
        self.spare = capacity - used - 1

    def places(self, batch: Batch, columns: Cells) -> Cells:
        """The place of each event's key. `columns` comes from `key_columns`."""
        count = len(batch.events)
        if count > self.spare:
            self.make_room(count)
        places = np.empty(count, np.int64)
        self.spare -= _assign(batch.data, batch.events, columns, self.entries, self.buckets, places)
        return places

    def in_use(self) -> Cells:
        return np.flatnonzero(self.holders[:, 0])
