"""A pool's strings as bytes, so that columns of text come and go without Python objects.

It is only a cache. It learns a string when it first meets it, and forgets everything when the pool
is swept or when it has grown large.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from numba import types

from weir.kernels.chunk import text_buffers
from weir.kernels.jit import BYTES, INT, VECTOR, kernel, prefetch, step
from weir.kernels.pool import NULL, Cells, Pool
from weir.model.errors import WeirError

MOST_LETTERS = 64 << 20
AHEAD = 32
MOST_PROBES = 32
LOW = 0xFFFFFFFF
_OFFSETS = types.Array(types.int32, 1, "C", readonly=True)
_U = np.uint64


@step
def _hash(letters: Any, start: int, stop: int) -> int:
    """31 bits. Long texts are sampled, from their ends, where they tend to differ."""
    mixed = stop - start << 16  # clear of the letters, which could cancel it
    for at in range(min((stop - start + 1) // 2, 32)):
        pair = np.int64(letters[_U(start + at)]) << 8 | letters[_U(stop - 1 - at)]
        mixed = (mixed ^ mixed >> 29 ^ pair) * 0x2545F4914F6CDD1D
    return mixed >> 33 & 0x7FFFFFFF


@step
def _slot_for(slots: Cells, code: int) -> Any:
    """The one that has this hash, or else an empty one. In a crowd, it is another text's."""
    for probe in range(MOST_PROBES):
        slot = _U(code + probe & len(slots) - 1)
        if slots[slot] >> 32 == code or not slots[slot]:
            break
    return slot


@kernel(BYTES, _OFFSETS, VECTOR, VECTOR, BYTES, VECTOR)
def _find(data: Any, offsets: Any, slots: Cells, spans: Cells, letters: Any, ids: Cells) -> int:
    """Returns how many texts are unknown. Their id is 0."""
    for row in range(len(ids)):
        ids[row] = _hash(data, offsets[row], offsets[row + 1])
    unknown = 0
    # In passes, so that the cache misses of one overlap.
    for row in range(len(ids)):
        if row + 2 * AHEAD < len(ids):
            prefetch(np.int64(slots.ctypes.data) + 8 * (ids[row + 2 * AHEAD] & len(slots) - 1))
        ids[row] = slots[_slot_for(slots, ids[row])] & LOW
    for row in range(len(ids)):
        if row + 2 * AHEAD < len(ids):
            prefetch(np.int64(spans.ctypes.data) + 8 * ids[row + 2 * AHEAD])
            prefetch(np.int64(letters.ctypes.data) + (spans[_U(ids[row + AHEAD])] >> 32))
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        span, found = spans[_U(ids[row])], 0
        if span and span & LOW == length:
            differences = 0
            for at in range(length):
                differences |= letters[_U((span >> 32) + at)] ^ data[_U(start + at)]
            found = 0 if differences else ids[row]
        ids[row] = found
        unknown += not found
    return unknown


@step
def _place(slots: Cells, entry: int) -> None:
    slots[_slot_for(slots, entry >> 32)] = entry


@kernel(BYTES, _OFFSETS, VECTOR, VECTOR, VECTOR, types.uint8[::1], INT)
def _learn(
    data: Any, offsets: Any, ids: Cells, slots: Cells, spans: Cells, letters: Any, end: int
) -> int:
    """Returns the new end of `letters`."""
    for row in range(len(ids)):
        start, length, id = offsets[row], offsets[row + 1] - offsets[row], ids[row]
        if id == NULL:
            continue
        if not spans[id]:
            spans[id] = end << 32 | length
            for at in range(length):
                letters[_U(end + at)] = data[_U(start + at)]
            end += length
        _place(slots, _hash(data, start, start + length) << 32 | id)
    return end


@kernel(VECTOR, VECTOR)
def _move(held: Cells, slots: Cells) -> None:
    for entry in held:
        if entry:
            _place(slots, entry)


@kernel(VECTOR, VECTOR, VECTOR, types.int32[::1])
def _measure(cells: Cells, spans: Cells, found: Cells, offsets: Any) -> int:
    """Returns the total length, or -1 if some id is unknown. `found` then has 0 for it."""
    total, known = 0, True
    offsets[0] = 0
    for row in range(len(cells)):
        span = found[row] = spans[_U(cells[row])] if cells[row] != NULL else 1 << 32
        known &= span != 0
        total += span & LOW
        offsets[row + 1] = total
    return total if known else -1


@kernel(VECTOR, BYTES, types.uint8[::1])
def _spell(found: Cells, letters: Any, out: Any) -> None:
    """Both arrays have eight bytes to spare."""
    end = 0
    for span in found:
        start, length = span >> 32, span & LOW
        if length <= 8:
            for at in range(8):
                out[_U(end + at)] = letters[_U(start + at)]
        else:
            for at in range(length):
                out[_U(end + at)] = letters[_U(start + at)]
        end += length


class Spellings:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._letters = np.empty(64, np.uint8)
        self._forget()

    def _forget(self) -> None:
        self._generation = self._pool.generation
        self._spans = np.zeros(len(self._pool.values), np.int64)  # by id: start << 32 | length
        self._slots = _no_slots(len(self._spans))
        self._end = 1

    def _refresh(self) -> None:
        stale = self._generation != self._pool.generation or self._end > MOST_LETTERS
        if stale:
            self._forget()
        elif more := len(self._pool.values) - len(self._spans):
            self._spans = np.concatenate([self._spans, np.zeros(more, np.int64)])
            held, self._slots = self._slots, _no_slots(len(self._spans))
            _move(held, self._slots)

    def _learn(self, texts: Any, ids: Cells) -> None:
        data, offsets = text_buffers(texts)
        needed = self._end + int(offsets[-1] - offsets[0]) + 8
        _require_fit(needed)
        if needed > len(self._letters):
            self._letters = np.concatenate([self._letters, np.empty(needed, np.uint8)])
        state = self._slots, self._spans, self._letters, self._end
        self._end = _learn(data, offsets, ids, *state)

    def ids(self, texts: Any) -> Cells:
        """Interns an Arrow array of strings."""
        if texts.null_count or not len(texts):
            return self._pool.intern_all(texts.to_pylist())
        self._refresh()
        ids = np.empty(len(texts), np.int64)
        if unknown := _find(*text_buffers(texts), self._slots, self._spans, self._letters, ids):
            missing = ids == 0
            new = texts if unknown == len(ids) else texts.filter(_mask(missing))
            ids[missing] = new_ids = self._pool.intern_all(new.to_pylist())
            self._refresh()
            self._learn(new, new_ids)
        return ids

    def texts(self, cells: Cells) -> tuple[Any, Any]:
        """The offsets and the bytes of an Arrow array of strings. A null is empty."""
        self._refresh()
        found, offsets = np.empty(len(cells), np.int64), np.empty(len(cells) + 1, np.int32)
        while (total := _measure(cells, self._spans, found, offsets)) < 0:
            new = np.fromiter(dict.fromkeys(cells[found == 0].tolist()), np.int64)
            self._learn(pa.array(self._pool.get_all(new), pa.string()), new)
        _require_fit(total)
        out = np.empty(total + 8, np.uint8)
        _spell(found, self._letters, out)
        return offsets, out[:total]


def _no_slots(ids: int) -> Cells:
    """Each will hold hash << 32 | id."""
    return np.zeros(2 << ids.bit_length(), np.int64)


def _mask(flags: Any) -> Any:
    bits = pa.py_buffer(np.packbits(flags, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(flags), [None, bits])


def _require_fit(size: int) -> None:
    if size >= 2**31:
        raise WeirError("A batch of events has more than 2 GB of text in one field.")
