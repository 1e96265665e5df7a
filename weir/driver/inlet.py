"""A running publisher: its thread, its pace and its position."""

from __future__ import annotations

import threading
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from weir.driver.backlog import Backlog, Parcel, Task
from weir.driver.books import Books
from weir.driver.compatibility import origin
from weir.driver.link import Link
from weir.driver.pacing import Pace, pace_for
from weir.model.connections import Connected
from weir.model.connector import Publishing
from weir.model.errors import WeirError
from weir.model.events import OP_MASK, Op, Rejected
from weir.model.window import Window

if TYPE_CHECKING:
    from weir.driver.driver import Driver
    from weir.formats.receipts import Receipt
    from weir.kernels.chunk import Events
    from weir.runtime.engine import Engine
    from weir.runtime.ports import Publisher

T = TypeVar("T")

HEAD_START_SECONDS = 2


class Mark(NamedTuple):
    offered: int
    position: Any  # from which the publisher would carry on after that many events
    receipt: Receipt | None = None


class Inlet(Link):
    """Implements `ports.Feed`."""

    connector: Publishing

    def __init__(self, driver: Driver, connector: Publishing) -> None:
        super().__init__(driver, connector)
        self.finite = connector.is_finite()
        self.lookup = _feeds_only_lookups(connector.window)
        self.pace: Pace | None = None
        self.publisher: Publisher | None = None
        # These two are learnt when it opens, since a named connection has a say in them.
        self.origin = ""
        self._redelivers = False
        self._backlog = Backlog(connector.block_size)
        self._thread = threading.Thread(target=self._publish, name=connector.path, daemon=True)
        self._done = threading.Event()  # no more events are wanted
        self._head_start_ends = 0.0
        self._resumed_at = 0
        self._offered = 0  # events that the publisher has put, counted as `events` is
        self._marks = deque([Mark(0, None)])
        self.start_unsaved = False  # whether it has a first position that no checkpoint has
        self.books = Books(self)

    def identify(self) -> None:
        """Learns what it reads. That is all of opening it, when something else does the reading."""
        self.require_tokens()
        try:
            self.origin = origin(self.connector)
        except Exception as error:
            raise self.failure(error) from None

    def open(self) -> None:
        """Fails if the input is missing, before any output is touched."""
        if self.publisher is None:
            self.identify()
            try:
                self.publisher = self.connector.publisher()
                self._redelivers = _bound(self.connector).guarantee().level == "at least once"
                if (position := self._marks[0].position) is not None:
                    self.publisher.seek(position)
                elif top := self.publisher.top():
                    self._marks[0] = Mark(self._offered, top)
                    self.start_unsaved = True
            except Exception as error:
                raise self.failure(error) from None

    def start(self) -> None:
        self.open()
        self.state = "running"
        self.set_pace()
        self._head_start_ends = time.monotonic() + HEAD_START_SECONDS
        self._thread.start()

    def set_pace(self) -> None:
        """Also starts the schedule afresh, as after a pause."""
        speed = self.driver.speed if self.finite and not self.lookup else None
        if self.driver.speed == 0:
            speed = 0
        self.pace = pace_for(speed, self.connector.rate, self.connector.window.output, self.now())

    def close(self) -> None:
        self._done.set()
        self._backlog.close()
        if self._thread.is_alive():
            self._thread.join(0.5)  # user code may never return
        if self.publisher:
            self.publisher.close()

    # The publisher's thread

    def _publish(self) -> None:
        assert self.publisher
        error = None
        try:
            self.publisher.publish(self)
        except Exception as raised:
            error = self.failure(raised)
        except SystemExit:
            error = self.failure(WeirError("its code called exit()."))
        self._add(Task(lambda: self._end(error), barrier=True))

    def _add(self, item: Parcel | Task) -> bool:
        added = self._backlog.add(item)
        self.driver.wake.set()
        return added

    def put(
        self,
        events: Events,
        position: Any = None,
        due: int | None = None,
        receipt: Receipt | None = None,
    ) -> bool:
        if self.stopping:
            return False
        first, limit = self._offered, self.connector.max_events
        self._offered += len(events)
        if position is not None:
            self._marks.append(Mark(self._offered, position, receipt))
        # After a resume, the first events may be ones that were processed before it.
        skip = max(self._resumed_at - first, 0)
        if skip or (limit and self._offered > limit):
            events = events[skip : limit - first if limit else None]
        if len(events):
            self._add(Parcel(as_upserts(events) if self.connector.upsert else events, due))
        elif receipt:
            self._add(Task(self._forget_marks))
        if limit and self._offered >= limit:
            self._done.set()
        return not self.stopping

    def call(self, function: Callable[[Engine], T]) -> T:
        answer: Future[T] = Future()
        self._add(Task(lambda: self.driver.answer(answer, function), barrier=True))
        while True:
            try:
                return answer.result(0.05)
            except TimeoutError:
                if self.driver.stopping.is_set():
                    raise WeirError("The run has stopped.") from None

    @property
    def earlier(self) -> int:
        return self._resumed_at

    def keep(self, rejected: Rejected) -> None:
        if self._offered >= self._resumed_at:
            self._add(Task(lambda: self.count(rejected)))

    @property
    def stopping(self) -> bool:
        return self._done.is_set() or super().stopping

    def wait(self, seconds: float) -> bool:
        if self._head_start_ends and not self.finite:
            self._add(Task(self._end_head_start))
        return not self._done.wait(seconds) and not self.stopping

    # The engine's thread

    @property
    def published(self) -> int:
        """Events since this process started the run."""
        return self.events - self._resumed_at

    def _end_head_start(self) -> None:
        self._head_start_ends = 0

    def _end(self, error: Exception | None) -> None:
        if error and not self.stopping:
            raise error
        if not self.driver.stopping.is_set():
            self.state = "finished"

    @property
    def goes_first(self) -> bool:
        """Reference data comes before the rest: all of a file, or a live feed's first burst."""
        if not self.lookup or self.pace:
            return False
        return self.finite or time.monotonic() < self._head_start_ends

    def due(self) -> int | None:
        """When the next task or block may run. None while the publisher has nothing ready."""
        head = self._backlog.head()
        if not isinstance(head, Parcel):
            return None if head is None else 0
        last = min(self.connector.block_size, len(head.events)) - 1
        return max(head.due or 0, self.pace.due(head.events, last) if self.pace else 0)

    def take(self, until: int, most: int | None) -> Events | None:
        """The blocks that are due by `until`, and at least one. Runs a task, if that is next."""
        head = self._backlog.head()
        if not isinstance(head, Parcel):
            if head:
                self._backlog.remove(0)
                head.run()
            return None
        events, pace, block = head.events, self.pace, self.connector.block_size
        count = min(len(events), most or len(events))
        if pace:
            count = bisect_right(range(count), until, key=lambda at: pace.due(events, at))
        count = min(max(count - count % block, block), len(events))
        if pace:
            pace.advance(count)
        self._backlog.remove(count)
        self.events += count
        self._forget_marks()
        return events if count == len(events) else events[:count]

    def _forget_marks(self, entering: bool = True) -> None:
        while len(self._marks) > 1 and (mark := self._marks[1]).offered <= self.events:
            if mark.receipt and not entering:
                return
            if mark.receipt:
                self.books.enter(mark.receipt)
            self._marks.popleft()

    def save(self) -> dict[str, Any]:
        """The last position that the publisher gave, and how far past it the engine is."""
        self._forget_marks(entering=False)  # the archive has already prepared
        offered, position, _ = self._marks[0]
        self.start_unsaved = False
        if position is None and not self.finite and len(self._marks) == 1:
            offered = self.events  # a live feed can't repeat what it has sent
        if self._redelivers:
            offered = self.events  # a queue may have changed, so a resume must skip nothing
        counts = {
            "events": self.events,
            "rejected": self.rejected,
            "books": self.books.close_batch(),
        }
        state = {"finished": self.state == "finished", "finite": self.finite}
        return counts | state | {"at": offered, "position": position, "origin": self.origin}

    def restore(self, saved: dict[str, Any]) -> None:
        self.events = self._resumed_at = saved["events"]
        self.rejected = saved["rejected"]
        self._offered, self.origin = saved["at"], saved["origin"]
        self._marks = deque([Mark(saved["at"], saved["position"])])
        self.books.restore(saved["books"])
        if saved["finished"] and (self.finite or not saved["finite"]):  # else it now waits for more
            self.state = "finished"


def _bound(connector: Publishing) -> Publishing:
    return connector.bound() if isinstance(connector, Connected) else connector


def _feeds_only_lookups(window: Window) -> bool:
    """Whether every path from the window ends in some window's reference input."""
    pending, seen = [window], {window}
    while pending:
        parent = pending.pop()
        if not parent.children:
            return False
        for child in parent.children:
            edges = (each for each in child.inputs if each.window is parent)
            if child not in seen and not all(map(child.is_lookup, edges)):
                seen.add(child)
                pending.append(child)
    return True


def as_upserts(events: Events) -> Events:
    if isinstance(events, Sequence):
        return [each._replace(op=Op.UPSERT) if each.op is Op.INSERT else each for each in events]
    inserts = events.codes & OP_MASK == Op.INSERT
    return replace(
        events, codes=np.where(inserts, events.codes & ~OP_MASK | Op.UPSERT, events.codes)
    )
