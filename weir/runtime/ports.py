"""What a connector does at run time. Each runs on a thread of its own, away from the engine.

The commit protocol: at a checkpoint every sink prepares; the engine's state, the publishers'
positions and what the sinks prepared are saved together; then the sinks commit under the
checkpoint's number. Recovery repeats that commit, so a commit must be idempotent.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from weir.formats.receipts import Receipt
    from weir.kernels.chunk import Chunk, Events
    from weir.runtime.engine import Engine

T = TypeVar("T")


@dataclass(frozen=True)
class RunInfo:
    """`id` is kept across resumes, and is new when a project starts afresh."""

    id: str
    checkpointed: bool = False  # if not, a sink prepares and commits only at the end
    test: bool = False  # if so, read brokers under an id of one's own and commit nothing
    endless: bool = False  # whether only a stop, or its time, is sure to end it
    ending: bool = False  # whether the coming prepare is the last of a run that went well
    added: bool = False  # whether this sink is new to a run that is resuming
    folder: Path | None = None  # the checkpoints', where a sink may stage output under `staged`


class Port(Protocol):
    """The driver, as any connector sees it. Every method is safe on the connector's thread."""

    @property
    def info(self) -> RunInfo: ...

    @property
    def stopping(self) -> bool: ...

    def now(self) -> int: ...

    def wait(self, seconds: float) -> bool:
        """Sleeps in real time. Returns False, at once, when the run is stopping."""

    def log(self, level: str, message: str) -> None: ...

    def report(self, **status: Any) -> None:
        """Shown beside the connector: `retrying` (a reason or None), `progress` (0-1), `lag`."""

    def reject(
        self,
        reason: str,
        text: str = "",
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None: ...


class Feed(Port, Protocol):
    @property
    def earlier(self) -> int:
        """The events that had been published when this run resumed."""

    def put(
        self,
        events: Events,
        position: Any = None,
        due: int | None = None,
        receipt: Receipt | None = None,
    ) -> bool:
        """Queues events in the Source's schema, waiting while the queue is full.

        `position` is plain data from which `seek` would carry on after these events. `due` holds
        them until the run's clock reaches that time. Returns False once no more are wanted.
        A `receipt` accounts for the messages that gave the events, and needs a position.
        """

    def call(self, function: Callable[[Engine], T]) -> T:
        """Runs on the engine's thread, after everything that was put has been processed."""


class Publisher:
    def seek(self, position: Any) -> None:
        """Called before `publish` when a run resumes. Raises WeirError if the input has changed."""

    def top(self) -> Any:
        """Called instead of `seek`. The position before its first event, if input can move away."""
        return None

    def publish(self, feed: Feed) -> None:
        """Returns when the input ends or the run stops. Raising WeirError fails the run."""
        raise NotImplementedError

    def committed(self, position: Any) -> None:
        """Everything up to `position` is safe in a checkpoint. Called from the engine's thread."""

    def close(self) -> None: ...


class Sink:
    """Raising WeirError from any method fails the run."""

    def open(self, port: Port, prepared: Any = None) -> None:
        """`prepared` is None on a fresh start.

        On a resume it is what `prepare` returned at the checkpoint: discard whatever was written
        after that. `commit` is then called again for that checkpoint.
        """

    def write(self, chunk: Chunk) -> None:
        raise NotImplementedError

    def keep(self, messages: Any) -> None:
        """What a publisher's archive gets instead of `write`."""
        raise NotImplementedError

    def flush(self) -> None:
        """Called at each heartbeat, for sinks that show their output before it is committed."""

    def prepare(self) -> Any:
        """Makes all that was written durable, and returns the plain data that `commit` needs."""
        return None

    def commit(self, number: int, prepared: Any) -> None: ...

    def close(self) -> None: ...
