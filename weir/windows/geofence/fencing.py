"""The Geofence window at run time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import compress
from operator import attrgetter
from typing import Any

import numpy as np

from weir.kernels.batch import CODE, ROW, Batch, encode, null_cell
from weir.kernels.changes import with_own_rows
from weir.kernels.pool import Cells
from weir.kernels.state import State
from weir.model.convert import to_string
from weir.model.errors import BadValue
from weir.model.events import OP_MASK, Event, Op, Row
from weir.runtime.context import Context
from weir.runtime.operator import Operator
from weir.runtime.stretches import stretches
from weir.windows.geofence.shapes import POLYLINE, Matches, Shape, ShapeIndex, read_shapes
from weir.windows.geofence.space import Numbers
from weir.windows.geofence.window import Geofence

DELETES = (Op.DELETE, Op.SAFE_DELETE)


class Atlas:
    """The current shapes. An R-tree can't change, so recent arrivals get their own."""

    def __init__(self, window: Geofence) -> None:
        self.window = window
        self.shapes: dict[Row, Shape] = {}
        self.settled = ShapeIndex(window, [])
        self.recent: ShapeIndex | None = self.settled
        self.added: list[Shape] = []
        self.removed: set[Shape] = set()
        self.arrivals = 0

    def put(self, key: Row, shape: Shape | None) -> None:
        old = self.shapes.get(key)
        if old:
            self.removed.add(old)
        if shape:
            self.arrivals += 1
            shape.serial = old.serial if old else self.arrivals
            self.shapes[key] = shape
            self.added.append(shape)
            self.recent = None
        elif old:
            del self.shapes[key]
        if len(self.added) + len(self.removed) > 2 * len(self.shapes) + 1000:
            self._settle()

    def _settle(self) -> None:
        self.settled = ShapeIndex(self.window, list(self.shapes.values()))
        self.added, self.removed, self.recent = [], set(), None

    def matches(self, x: Numbers, y: Numbers, lookup: Numbers) -> Matches:
        if (len(self.added) + len(self.removed)) ** 2 > len(self.shapes):
            self._settle()
        if self.recent is None:
            self.recent = ShapeIndex(self.window, self.added)
        both = self.settled.matches(x, y, lookup), self.recent.matches(x, y, lookup)
        found = Matches(*map(np.concatenate, zip(*both, strict=True)))
        if not self.removed:
            return found
        return found.select(np.array([shape not in self.removed for shape in found.shape], bool))


class Fencing(Operator):
    def __init__(self, context: Context, window: Geofence) -> None:
        super().__init__(context)
        self.window = window
        self.atlas = Atlas(window)
        self.positions = window.input("position").schema
        self.geometry = window.input("geometry").schema
        self.positions_first = window.inputs[0].role == "position"
        self.included = [self.geometry.positions[name] for name in window.included]
        self.caption = self.geometry.positions.get(window.caption)
        outputs = [window.id_output, window.caption_output, window.distance_output]
        outputs += [window.type_output, window.number_output, window.segment_output]
        self.shown = [bool(name) for name in outputs] + [True] * len(self.included)
        self.added = window.output.fields[len(self.positions) :]
        # The positions that have several matches, which an update or delete must take back.
        self.counts: dict[Row, int] = {}
        self.counting = window.multiple and bool(window.number_output) and not window.only_inserts()

    def push(self, inputs: Sequence[Batch | None]) -> Batch | None:
        positions, shapes = inputs if self.positions_first else inputs[::-1]
        changes = shapes.to_events() if shapes else []
        read = iter(read_shapes(self.window, [e.row for e in changes if e.op not in DELETES]))
        parts = []
        pieces = stretches(positions, [change.seq for change in changes])
        for piece, change in zip(pieces, [*changes, None], strict=True):
            if piece:
                parts.append(self._locate(piece.select(piece.codes & OP_MASK != Op.OLD)))
            if change:
                self._change(change, None if change.op in DELETES else next(read))
        if not (parts and positions):
            return None
        events, width = np.concatenate([part.events for part, _ in parts]), len(self.positions)
        data = np.empty((len(self.window.output), len(events)), np.int64)
        # Any mode but the default lets `take` write straight into its place.
        positions.data[:width].take(events[:, ROW], 1, data[:width], "clip")
        for at, row in enumerate(data[width:]):
            np.concatenate([columns[at] for _, columns in parts], out=row)
        return Batch(self.window.output, self.context.pool, data, with_own_rows(events))

    def _change(self, event: Event, read: Shape | BadValue | None) -> None:
        key = tuple(event.row[at] for at in self.geometry.keys)
        if isinstance(read, BadValue):
            self.context.reject(str(read), event.row, event.seq)
            if self.window.log_invalid:
                self.context.log("warn", f"Shape {', '.join(map(str, key))} is invalid: {read}")
        else:
            self.atlas.put(key, read)

    def _numbers(self, batch: Batch, name: str) -> Numbers:
        return np.array(batch.column(self.positions.positions[name]), float)

    def _matches(self, batch: Batch, wanted: Any) -> tuple[Matches, Cells]:
        """Those to show, by position and then in order, and each one's rank there from 0."""
        window = self.window
        x, y = self._numbers(batch, window.x), self._numbers(batch, window.y)
        lookup = np.full(len(batch), float(window.lookup))
        if window.lookup_field:
            own = self._numbers(batch, window.lookup_field)
            lookup = np.where(np.isfinite(own) & (own >= 0), own, lookup)
        known = (wanted & np.isfinite(x) & np.isfinite(y)).nonzero()[0]
        found = self.atlas.matches(x[known], y[known], lookup[known])
        order = [np.fromiter(map(attrgetter("serial"), found.shape), np.int64)]
        if window.nearest_first:
            # A line's sign is only its side, whereas a negative distance to a polygon is inside it.
            lines = np.array([shape.kind == POLYLINE for shape in found.shape], bool)
            order.append(np.where(lines, abs(found.distance), found.distance))
        found = found._replace(position=known[found.position])
        found = found.select(np.lexsort([*order, found.position]))
        ranks = _ranks(found.position)
        shown = slice(None) if window.multiple else ranks == 0
        return found.select(shown), ranks[shown]

    def _locate(self, batch: Batch) -> tuple[Batch, list[Cells]]:
        """The output's events, still pointing at the positions, and the added columns."""
        ops = batch.codes & OP_MASK
        deleted = (ops == Op.DELETE) | (ops == Op.SAFE_DELETE)
        found, ranks = self._matches(batch, ~deleted)
        ops = np.where(deleted, Op.SAFE_DELETE, np.where(ops == Op.INSERT, ops, Op.UPSERT))
        sizes = kept = np.maximum(np.bincount(found.position, minlength=len(batch)), 1)
        if self.counting:
            sizes = np.maximum(kept, self._earlier_counts(batch, kept) * (ops != Op.INSERT))
        owners = np.arange(len(batch)).repeat(sizes)
        located, numbers = batch.select(owners), _ranks(owners) + 1
        located.events[:, CODE] &= ~OP_MASK
        located.events[:, CODE] |= np.where(numbers > kept[owners], Op.SAFE_DELETE, ops[owners])
        matched = (sizes.cumsum() - sizes)[found.position] + ranks
        columns = []
        for field, values in zip(
            self.added, compress(self._values(found), self.shown), strict=True
        ):
            if values is None:
                columns.append(numbers)
            else:
                columns.append(np.full(len(owners), null_cell(field.type)))
                columns[-1][matched] = encode(field, list(values), self.context.pool)
        return located, columns

    def _earlier_counts(self, batch: Batch, counts: Cells) -> Cells:
        earlier = []
        keys = zip(*map(batch.column, self.positions.keys), strict=True)
        for key, count in zip(keys, counts.tolist(), strict=True):
            earlier.append(self.counts.pop(key, 1))
            if count > 1:
                self.counts[key] = count
        return np.array(earlier)

    def _values(self, found: Matches) -> list[Iterable[Any] | None]:
        """Every column that could be added; `shown` says which are. None is the match's number."""

        def column(at: int) -> Iterable[Any]:
            return (shape.row[at] for shape in found.shape)

        return [
            column(self.geometry.keys[0]),
            [None] * len(found.shape)
            if self.caption is None
            else map(to_string, column(self.caption)),
            found.distance.tolist(),
            map(attrgetter("kind"), found.shape),
            None,
            (segment or None for segment in found.segment.tolist()),
            *map(column, self.included),
        ]

    def save(self) -> State:
        return {
            "shapes": [shape.row for shape in self.atlas.shapes.values()],
            "counts": self.counts,
        }

    def restore(self, state: State) -> None:
        self.counts = state["counts"]
        rows = state["shapes"]
        for row, read in zip(rows, read_shapes(self.window, rows), strict=True):
            self._change(Event(Op.INSERT, row), read)


def _ranks(rising: Cells) -> Cells:
    """Each one's place among its equals."""
    return np.arange(len(rising)) - np.searchsorted(rising, rising)
