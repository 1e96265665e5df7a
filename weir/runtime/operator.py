"""What a window does at run time.

An operator only turns input into output. The window's output stage (`runtime.output`) then applies
the index, retention, insert-only, pulse and splitter, so an operator may emit any opcode.

Results must not depend on how events are cut into batches. Output is ordered by seq, and each
output event takes the seq of the input that caused it.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from weir.kernels.batch import Batch
from weir.kernels.pool import Cells
from weir.kernels.state import Stateful
from weir.model.errors import BadValue
from weir.model.events import Event
from weir.model.window import Input

if TYPE_CHECKING:
    from weir.runtime.context import Context
    from weir.runtime.retention import Policy

MOST_AT_ONCE = 32_768  # events


class Part(Stateful):
    """Anything that lives in an engine. It owns no thread or clock: it asks for a tick instead."""

    deadline: int | None = None  # microseconds; the engine saves and restores it

    def start(self) -> None:
        """Called once every window exists, before any event and before any restore.

        Intern constants here, not earlier: a restore replaces the pool.
        """

    def tick(self) -> Batch | None:
        """Called, as a seq of its own, once `deadline` is reached. The engine has cleared it."""
        return None

    def finish(self) -> Batch | None:
        """The last output of a run that is ending for good."""
        return None

    def pooled(self) -> Iterable[Cells]:
        """Every pool id that is kept between steps."""
        return ()

    def close(self) -> None:
        """Releases whatever is held outside the process."""


class Operator(Part):
    # An operator that holds the window's rows itself emits resolved changes, with their places,
    # and answers `rows` and `size`. The output stage then keeps no table.
    holds_rows = False
    # What the output stage's table does besides: expire rows, and net each seq's changes by key.
    retention: Policy | None = None
    nets_changes = False
    reads: Sequence[int] | None = None  # the input's columns that it needs, if not all

    # Whether `push` leaves the pool, the log and users' code alone, so that any thread may call it.
    only_kernels = False

    # Whether saved state still fits after an edit that left the fields and inputs alone.
    keeps_state_when_edited = False

    def __init__(self, context: Context) -> None:
        self.context = context

    def remembers(self) -> bool:
        """Whether starting this operator afresh would lose anything."""
        return bool(self.save())

    def most_at_once(self) -> int:
        """Published events in one step. Fewer suit a window that needs much room for each."""
        return MOST_AT_ONCE

    def push(self, inputs: Sequence[Batch | None]) -> Batch | None:
        """One entry for each of `window.inputs`, at least one of them not empty.

        A Source gets one entry: the published events.
        """
        raise NotImplementedError

    def cause(self) -> int | None:
        """While it is at work: the seq that it has got to, if it takes events one by one."""
        return None

    def rows(self) -> Batch:
        raise NotImplementedError

    def size(self) -> int:
        raise NotImplementedError


class EventOperator(Operator):
    """An operator in plain Python, called for one event at a time."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._inputs = context.window.inputs
        self._seq: int | None = None  # of the event in hand
        self._ranked = sorted(range(len(self._inputs)), key=lambda at: self.rank(self._inputs[at]))

    def rank(self, source: Input) -> int:
        """Within one seq, inputs of lower rank go first."""
        return 0 if self.context.window.is_lookup(source) else 1

    def cause(self) -> int | None:
        return self._seq

    def on_event(self, event: Event, source: Input) -> Iterable[Event]:
        """Its results take the event's seq. Raising BadValue rejects the event."""
        raise NotImplementedError

    def on_tick(self) -> Iterable[Event]:
        return ()

    def on_finish(self) -> Iterable[Event]:
        return ()

    def push(self, inputs: Sequence[Batch | None]) -> Batch | None:
        streams = [
            [(event, self._inputs[at]) for event in batch.to_events()]
            for at in self._ranked
            if (batch := inputs[at])
        ]
        merged = heapq.merge(*streams, key=lambda each: each[0].seq) if streams[1:] else streams[0]
        output: list[Event] = []
        for event, source in merged:
            seq = self._seq = event.seq
            try:
                output += [Event(e[0], e[1], e[2], e[3], seq) for e in self.on_event(event, source)]
            except BadValue as error:
                self.context.reject(str(error), event.row, seq)
        self._seq = None
        return self.context.batch(output)

    def tick(self) -> Batch | None:
        return self._timed(self.on_tick)

    def finish(self) -> Batch | None:
        return self._timed(self.on_finish)

    def _timed(self, produce: Callable[[], Iterable[Event]]) -> Batch | None:
        seq = self._seq = self.context.engine.seq
        events = [event._replace(seq=seq) for event in produce()]
        self._seq = None
        return self.context.batch(events)
