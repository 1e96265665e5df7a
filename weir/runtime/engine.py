"""The engine: a state machine that steps events through a plan's windows.

It owns no clock or connector, and is at rest between steps. Whoever drives it says what time it is.
"""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from math import ceil
from typing import TYPE_CHECKING, Protocol, TypeVar, cast

from weir.kernels.batch import Batch
from weir.kernels.changes import give_seqs
from weir.kernels.pool import Cells, Pool
from weir.kernels.state import State
from weir.model.errors import WeirError
from weir.model.events import Event, LogEntry, Rejected
from weir.model.plan import Plan
from weir.runtime.branches import WORTH_A_THREAD, Branches
from weir.runtime.context import Context
from weir.runtime.node import Node
from weir.runtime.operator import Part
from weir.runtime.output import OutputStage

if TYPE_CHECKING:
    from weir.kernels.chunk import Events

S = TypeVar("S", bound="Service")

MOST_IN_FLIGHT = 2_000_000  # events of one step, in all of its windows together
LONG_RUN = 500_000  # events, which repay the fresh memory that longer steps need

# Never touched, so it costs nothing. A run that has met a memory limit spends it on ending well.
_reserve = [bytes(64 * 2**20)]


class Service(Part):
    """Something that all of an engine's windows share, such as project-level code."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def has_side_channel(self) -> bool:
        """As for a window: whether the plan must step block by block."""
        return False


class Witness(Protocol):
    """Is told enough to play the run again. Each call but `produced` comes before the deed."""

    def received(self, node: Node, events: Events, forwarded: bool) -> None: ...

    def publishing(self, node: Node, count: int, block_size: int, forwarded: bool) -> None: ...

    def firing(self, node: Node, part: Part, finishing: bool) -> None: ...

    def produced(self, node: Node, batch: Batch) -> None:
        """An operator's output, before the window's output stage."""


class Engine:
    """`taps` see each batch that a window emits, and must copy what they keep."""

    def __init__(
        self,
        plan: Plan,
        now: int = 0,
        seed: int | None = None,
        on_log: Callable[[LogEntry], None] = lambda entry: None,
        on_reject: Callable[[Rejected], None] = lambda rejected: None,
        test: bool = False,
    ) -> None:
        from weir.runtime.code.host import ProjectCode  # it builds on this module

        plan.require_runnable()
        self.plan = plan
        self.test = test  # if so, windows send and store nothing outside the process
        self.now = self.started = now
        self.seed = secrets.randbits(63) if seed is None else seed
        self.seq = 0  # the last one given out
        self.transactional = False  # whether the seqs now running are transactional blocks
        self.pool = Pool()
        self.before_sweep: list[Callable[[], None]] = []  # for taps that hold pool ids
        self.on_log = on_log
        self.on_reject = on_reject
        self.witness: Witness | None = None
        self.running: Node | None = None  # names a window that is stuck
        self.services: dict[str, Service] = {}
        self.nodes: dict[str, Node] = {}
        self._sources: dict[str, Node] = {}  # by the names that they have been called
        self._forwarded: deque[tuple[Node, Sequence[Event]]] = deque()
        self._first_seq, self._seqs_per_block = 0, 1
        self.service(ProjectCode)  # snippets run even if no window calls them
        for path, window in plan.windows.items():
            context = Context(self, window)
            operator = window.operator(context)
            parents = [(self.nodes[each.window.path], each.slot) for each in window.inputs]
            stage = OutputStage(context, operator)
            self.nodes[path] = Node(window, context, operator, stage, parents)
        self.block_by_block = any(window.has_side_channel() for window in plan.windows.values())
        self.block_by_block |= any(each.has_side_channel() for each in self.services.values())
        self._timed: list[tuple[Part, Node | None]] = []
        # Code with a side channel may read any window, so none may work ahead.
        self._branches = Branches(() if self.block_by_block else self.nodes.values())

    def start(self) -> None:
        """Call once, after adding taps. Runs the start-up code of windows and snippets."""
        self._start_parts()
        self._settle()

    def _start_parts(self) -> None:
        for part, _ in list(self._parts()):
            part.start()
        self._timed = [each for each in self._parts() if type(each[0]).tick is not Part.tick]

    def close(self) -> None:
        self._branches.close()
        for part, _ in self._parts():
            part.close()

    def node(self, name: str) -> Node:
        return self.nodes.get(name) or self.nodes[self.plan.find(name).path]

    def rows(self, name: str) -> Batch:
        """The rows that a window holds, as inserts."""
        return self.node(name).stage.rows()

    def service(self, kind: type[S]) -> S:
        """The engine's one instance. Ask for it while the engine is being built."""
        if kind.__name__ not in self.services:
            self.services[kind.__name__] = kind(self)
        return cast("S", self.services[kind.__name__])

    def log(self, level: str, window: str, message: str) -> None:
        self.on_log(LogEntry(self.now, level, window, message))

    def reject(self, rejected: Rejected) -> None:
        if node := self.nodes.get(rejected.window):
            if ahead := self._branches.outcomes.get(node):
                ahead.rejected.append(rejected)
                return
            node.rejected += 1
        self.on_reject(rejected)

    # Stepping

    def step(
        self,
        source: str,
        events: Events,
        now: int | None = None,
        block_size: int = 1,
        transactional: bool = False,
    ) -> None:
        """Publishes whole blocks into a Source, and runs all that follows from them."""
        node = self.source(source)
        if now is not None:
            self.now = max(self.now, now)
        for part in self._cut(node, events, block_size) if len(events) > block_size else (events,):
            batch = self._batch(node, part, False)
            if self.block_by_block:
                for start in range(0, len(batch), block_size):
                    block = batch.select(slice(start, start + block_size))
                    self._publish(node, block, block_size, transactional)
                    self._run_forwarded()
            elif len(part):
                self._publish(node, batch, block_size, transactional)
            self._settle()

    def _cut(self, source: Node, events: Events, block_size: int) -> Iterator[Events]:
        """Into even parts of whole blocks. Larger ones are seldom quicker, and need memory."""
        nodes = self._reach(source)
        most = max(MOST_IN_FLIGHT // len(nodes), WORTH_A_THREAD)
        most = min(most, *(node.operator.most_at_once() for node in nodes))
        if self.seq > LONG_RUN and any(map(self._branches.run_side_by_side, nodes)):
            most *= 2  # at each step, branches wait for each other and displace each other's cache
        blocks = ceil(len(events) / block_size)
        size = ceil(blocks / ceil(blocks / max(most // block_size, 1))) * block_size
        return (events[start : start + size] for start in range(0, len(events), size))

    def source(self, name: str) -> Node:
        if name not in self._sources:
            node = self.node(name)
            if node.window.accepts.most != 0:
                reason = f"Events can be published only into a Source, and {name} is not one."
                raise WeirError(reason)
            self._sources[name] = node
        return self._sources[name]

    def forward(self, source: str, events: Sequence[Event]) -> None:
        """Publishes from inside a step. The events run before the next input."""
        self._forwarded.append((self.source(source), events))

    def blocks(self, seqs: Cells) -> Cells:
        """A number for the published block that each seq of the current step belongs to."""
        return (seqs - self._first_seq) // self._seqs_per_block

    def next_deadline(self) -> int | None:
        deadlines = (part.deadline for part, _ in self._timed)
        return min((deadline for deadline in deadlines if deadline is not None), default=None)

    def tick(self, now: int) -> None:
        """Moves the clock, and runs each timer that is due, at its own time and in time order."""
        while (deadline := self.next_deadline()) is not None and deadline <= now:
            self.now = max(self.now, deadline)
            for part, node in self._timed:
                if part.deadline is not None and part.deadline <= deadline:
                    part.deadline = None
                    self.fire(part, node, part.tick)
        self.now = max(self.now, now)

    def finish(self) -> None:
        """Lets windows emit what they still hold, at the end of a run."""
        for part, node in self._parts():
            if type(part).finish is not Part.finish:
                self.fire(part, node, part.finish, finishing=True)

    def _batch(self, node: Node, events: Events, forwarded: bool) -> Batch:
        if self.witness:
            self.witness.received(node, events, forwarded)
        if type(events) is list or isinstance(events, Sequence):  # the first test is far quicker
            return Batch.from_events(node.window.output, self.pool, events, with_old=False)
        return events.to_batch(self.pool)

    def _publish(
        self,
        node: Node,
        batch: Batch,
        block_size: int,
        transactional: bool,
        forwarded: bool = False,
    ) -> None:
        self._first_seq = self.seq + 1
        self.transactional = transactional
        if self.witness:
            self.witness.publishing(node, len(batch), block_size, forwarded)
        self._seqs_per_block = 1 if transactional else block_size
        self.seq = give_seqs(batch.events, self.seq, block_size if transactional else 1)
        self._flow(node, self._run(node, (batch,)))

    def fire(
        self,
        part: Part,
        node: Node | None,
        produce: Callable[[], Batch | None],
        finishing: bool = False,
    ) -> None:
        """Runs a part's timer, or its ending, as a seq of its own."""
        if self.witness and node:
            self.witness.firing(node, part, finishing)
        self._first_seq = self.seq = self.seq + 1
        self.transactional = False
        self.running = node
        try:
            batch = produce()
        except MemoryError:
            raise self._out_of_memory() from None
        if node and batch:
            if self.witness and part is not node.stage:
                self.witness.produced(node, batch)
            self._flow(node, batch if part is node.stage else node.stage.push(batch))
        self.running = None
        self._settle()

    def _run(self, node: Node, inputs: Sequence[Batch | None] | None) -> Batch | None:
        """Without `inputs`, the window has worked ahead on a branch."""
        self.running = node
        rejections: Sequence[Rejected] = ()
        try:
            if inputs is None:
                produced, output, rejections = self._branches.take(node)
            else:
                produced, output = node.run(inputs)
        except MemoryError:
            raise self._out_of_memory() from None
        self.running = None
        if self.witness and produced:
            self.witness.produced(node, produced)
        if rejections:
            for rejected in rejections:
                self.reject(rejected)
        return output

    def _out_of_memory(self) -> WeirError:
        _reserve.clear()
        place = self.running.window.path if self.running else "The project's code"
        return WeirError(f"{place} ran out of memory (MemoryError).")

    def _flow(self, origin: Node, batch: Batch | None) -> None:
        """Emits a window's batch, and runs each window that it reaches."""
        if batch is None:
            return
        output: Batch | None
        nodes, ahead = self._reach(origin), self._branches.outcomes
        try:
            for node in nodes:
                if node is origin:
                    output = batch
                elif ahead and node in ahead:
                    output = self._run(node, None)
                elif (parent := node.only_parent) is not None:
                    output = None if parent.output is None else self._run(node, (parent.output,))
                else:
                    inputs = node.inputs()
                    output = self._run(node, inputs) if any(inputs) else None
                if output is not None and (count := len(output.events)):
                    node.output = output
                    node.events += count
                    if count >= WORTH_A_THREAD:
                        self._branches.start(node, output)
                    for tap in node.taps:
                        tap(output)
        except BaseException:
            self._branches.abandon()
            raise
        for node in nodes:
            node.output = None

    def _reach(self, origin: Node) -> list[Node]:
        if origin.reach is None:
            reached = {origin: None}
            for node in self.nodes.values():
                if any(parent in reached for parent, _ in node.parents):
                    reached[node] = None
            origin.reach = list(reached)
        return origin.reach

    def _run_forwarded(self) -> None:
        while self._forwarded:
            node, events = self._forwarded.popleft()
            for at in range(len(events)):
                batch = self._batch(node, events[at : at + 1], True)
                self._publish(node, batch, 1, False, forwarded=True)

    def _settle(self) -> None:
        if self._forwarded:
            self._run_forwarded()
        if self.pool.crowded:
            self.sweep()

    def sweep(self) -> None:
        for release in self.before_sweep:
            release()
        self.pool.sweep(cells for part, _ in self._parts() for cells in part.pooled())

    def _parts(self) -> Iterator[tuple[Part, Node | None]]:
        for service in self.services.values():
            yield service, None
        for node in self.nodes.values():
            yield node.operator, node
            yield node.stage, node

    # Saving

    def save(self, without: Collection[Node] | None = None) -> State:
        """Pass the result to `kernels.state.encode` before the next step.

        Given `without`, those windows' operators are left out, and so is every service.
        """
        self.sweep()
        services = self.services if without is None else {}
        return {
            "clock": [self.now, self.started, self.seed, self.seq],
            "pool": self.pool.save(),
            "services": {name: _save(service) for name, service in services.items()},
            "windows": {
                path: {
                    "counts": [node.events, node.rejected],
                    "context": node.context.save(),
                    "operator": None if node in (without or ()) else _save(node.operator),
                    "stage": _save(node.stage),
                }
                for path, node in self.nodes.items()
            },
        }

    def restore(self, state: State) -> None:
        """Call instead of `start`. A window that the state does not have starts empty."""
        self.now, self.started, self.seed, self.seq = state["clock"]
        self.pool.restore(state["pool"])
        self._start_parts()
        self._forwarded.clear()  # what start-up code publishes is already in the state
        for name in self.services.keys() & state["services"].keys():
            _restore(self.services[name], state["services"][name])
        for path in self.nodes.keys() & state["windows"].keys():
            node, saved = self.nodes[path], state["windows"][path]
            node.events, node.rejected = saved["counts"]
            node.context.restore(saved["context"])
            if saved["operator"]:
                _restore(node.operator, saved["operator"])
            _restore(node.stage, saved["stage"])


def _save(part: Part) -> State:
    return {"deadline": part.deadline, "state": part.save()}


def _restore(part: Part, saved: State) -> None:
    part.restore(saved["state"])
    part.deadline = saved["deadline"]
