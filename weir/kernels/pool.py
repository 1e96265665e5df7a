"""The values that do not fit in a 64-bit cell. A cell holds their id instead."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from weir.kernels.state import State, Stateful

if TYPE_CHECKING:
    from weir.kernels.spellings import Spellings

Cells = NDArray[np.int64]

NULL = -(2**63)
FIRST_SWEEP_COUNT = 500_000
# Passing values are quickest in memory that is reused soon, but a sweep reads all of the state.
FIRST_SWEEP_BYTES, BYTES_A_CELL, MOST_IDLE_BYTES = 8 << 20, 32, 64 << 20


class Pool(Stateful):
    """Equal strings share one id, so kernels compare ids. Ids are never shown or sorted.

    An id stays valid while some operator reports it in `pooled`. A sweep frees the others for
    reuse and raises `generation`, so anything cached by id must then be forgotten.
    """

    def __init__(self) -> None:
        self.values: NDArray[np.object_] = np.full(1024, None, object)  # id 0 is never given out
        self.ids: dict[str | None, int] = {None: NULL}
        self.generation = 0
        self._end = 1
        self._free: list[int] = []
        self._bytes = 0
        self._count_limit = FIRST_SWEEP_COUNT
        self._byte_limit = FIRST_SWEEP_BYTES

    def __len__(self) -> int:
        return self._end - 1 - len(self._free)

    @cached_property
    def spellings(self) -> Spellings:
        from weir.kernels.spellings import Spellings  # loads numba

        return Spellings(self)

    def intern(self, text: str | None) -> int:
        found = self.ids.get(text)
        if found is None:
            found = self.ids[text] = self.hold(text)
        return found

    def intern_all(self, texts: Sequence[str | None]) -> Cells:
        cells = np.fromiter(map(self.ids.get, texts, repeat(0)), np.int64, len(texts))
        if np.count_nonzero(cells) < len(cells):
            missing = np.flatnonzero(cells == 0)
            unknown = [texts[at] for at in missing.tolist()]
            new = list(dict.fromkeys(unknown))
            self.ids.update(zip(new, stored := self._store(new), strict=True))
            cells[missing] = stored if len(new) == len(unknown) else self.intern_all(unknown)
        return cells

    def hold(self, value: Any) -> int:
        """A new id for a blob, an array or another object that is never compared."""
        if value is None:
            return NULL
        if self._free:
            at = self._free.pop()
        elif self._end < len(self.values):
            at, self._end = self._end, self._end + 1
        else:
            return self._store([value])[0]
        self.values[at] = value
        self._bytes += _weight([value])
        return at

    def hold_all(self, values: Sequence[Any]) -> Cells:
        cells = np.full(len(values), NULL)
        present = [value is not None for value in values]
        cells[present] = self._store(list(compress(values, present)))
        return cells

    def get(self, cell: int) -> Any:
        return None if cell == NULL else self.values[cell]

    def get_all(self, cells: Cells) -> list[Any]:
        # Clipping turns NULL into id 0, which holds None.
        values: list[Any] = self.values.take(cells, mode="clip").tolist()
        return values

    def _store(self, values: list[Any]) -> list[int]:
        split = max(len(self._free) - len(values), 0)
        ids = self._free[split:]
        del self._free[split:]
        start, self._end = self._end, self._end + len(values) - len(ids)
        ids += range(start, self._end)
        if self._end > len(self.values):
            self.values = np.concatenate([self.values, np.full(self._end, None, object)])
        self.values[ids] = np.fromiter(values, object, len(values))
        self._bytes += _weight(values)
        return ids

    @property
    def crowded(self) -> bool:
        return self._bytes > self._byte_limit or self._end - len(self._free) > self._count_limit

    def sweep(self, live: Iterable[Cells]) -> None:
        """Frees every id that is not in `live`. Cells that are not ids do no harm."""
        keep, read = np.zeros(self._end, bool), 0
        for cells in live:
            keep[cells[(cells > 0) & (cells < self._end)]] = True
            read += cells.size
        self.values[: self._end][~keep] = None
        self._reindex(np.flatnonzero(keep))
        self._byte_limit = max(self._byte_limit, min(read * BYTES_A_CELL, MOST_IDLE_BYTES))

    def _reindex(self, candidates: Cells) -> None:
        """Every other id is known to be free."""
        pairs = zip(candidates.tolist(), self.values[candidates].tolist(), strict=True)
        held = {at: value for at, value in pairs if value is not None}
        self.ids = {value: at for at, value in held.items() if type(value) is str}
        self.ids[None] = NULL
        self._free = np.delete(np.arange(self._end), [0, *held])[::-1].tolist()
        self._bytes = _weight(list(held.values()))
        self.generation += 1
        self._count_limit = max(2 * len(self), FIRST_SWEEP_COUNT)
        self._byte_limit = max(2 * self._bytes, FIRST_SWEEP_BYTES)

    def save(self) -> State:
        return {"values": self.values[: self._end].tolist()}

    def restore(self, state: State) -> None:
        self._end = len(state["values"])
        self.values = np.fromiter(state["values"], object, self._end)
        self._reindex(np.arange(self._end))


def _weight(values: list[Any]) -> int:
    """Roughly the bytes held. An array's items are Python objects."""
    arrays = [each for each in values if type(each) is tuple]
    return sum(map(len, values)) + 31 * sum(map(len, arrays))
