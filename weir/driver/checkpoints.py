"""Runs that carry on after a crash. `runtime.ports` describes the commit protocol."""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from weir.connectors.fs import FileOutput
from weir.driver import compatibility
from weir.driver.driver import Driver
from weir.driver.inlet import Inlet
from weir.driver.intake import IntakeLog, Published
from weir.driver.link import Link
from weir.kernels import state as codec
from weir.kernels.chunk import Chunk, Events
from weir.kernels.state import State
from weir.model.connector import Connector, Publishing
from weir.model.errors import WeirError
from weir.model.package import replacing
from weir.model.plan import Plan
from weir.runtime.engine import Engine

L = TypeVar("L", bound=Link)

FORMAT = 1
FILE_NAME = "checkpoint.zip"
SPARK_FOLDER = "spark"
DEFAULT_SECONDS = 5.0
IDLE_SHARE = 0.01  # of its time that a run with nothing new spends on saving the same state
ALL_EVENTS = 2**62


class CannotResume(WeirError):
    def __init__(self, folder: Path, reason: str) -> None:
        advice = "To start afresh, delete that folder or name another."
        super().__init__(f"The run can't resume from {folder}: {reason}. {advice}")
        self.reason = reason


def load(folder: Path, engine: Engine) -> State | None:
    """The checkpoint in `folder`, if there is one, as far as it fits the engine's project."""
    if (folder / SPARK_FOLDER / "query").exists():
        raise CannotResume(folder, "it is the checkpoint of a run on Spark")
    if not (folder / FILE_NAME).exists():
        return None
    try:
        saved = codec.read(folder / FILE_NAME)
        if saved.get("format") != FORMAT:
            raise WeirError("it was written by a newer version of Weir")
        compatibility.carry_over(engine, saved["engine"], saved["windows"])
        _require_same_inputs(engine.plan, saved["publishers"])
        _require_same_outputs(engine.plan, saved)
    except WeirError as error:
        raise CannotResume(folder, str(error).rstrip(".")) from None
    return saved


def _require_same_inputs(plan: Plan, publishers: State) -> None:
    """One that has not finished checks its own input, when it seeks."""
    connectors = [each for each in plan.connectors if isinstance(each, Publishing)]
    for name, each in zip(_names(connectors), connectors, strict=True):
        was = publishers.get(name)
        if was and was["finished"] and _is_repointed(each, was["origin"]):
            raise WeirError(
                f"{each.path} has finished, and now names other input. Rename it to read that too"
            )


def _is_repointed(connector: Publishing, origin: str) -> bool:
    """One that has finished may have lost its connection, or the value of a token."""
    with suppress(WeirError):
        return not connector.undefined_tokens() and compatibility.origin(connector) != origin
    return False


def _require_same_outputs(plan: Plan, saved: State) -> None:
    connectors = [each for each in plan.connectors if isinstance(each, FileOutput)]
    for name, each in zip(_names(connectors), connectors, strict=True):
        if each.undefined_tokens():
            continue
        if prepared := saved["subscribers"].get(name):
            each.require_same_file(prepared)
        elif name in saved["subscribers"] or name not in saved["written"]:  # a socket, or new
            each.require_new_file()


class CheckpointedDriver(Driver):
    """Saves into `folder` every `interval` seconds and at the end, and resumes from it."""

    def __init__(
        self, plan: Plan, folder: Path, interval: float = DEFAULT_SECONDS, **options: Any
    ) -> None:
        super().__init__(plan, **options)
        self.folder = folder
        self.interval = interval
        self.number = 0  # of the last checkpoint
        self.completed = False  # whether an earlier run had nothing left to do
        self.info = replace(self.info, checkpointed=True, folder=folder.absolute())
        self._next = self._next_if_idle = 0.0
        self._last_progress: object = None
        self._saved: State | None = None
        self._intake = IntakeLog(folder)
        self._unplayed: deque[Published] = deque()
        self._lock = FileLock(folder / "lock", thread_local=False)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise WeirError(f"Another run is using the checkpoints in {folder}.") from None
        try:
            self._load()
        except BaseException:
            self._lock.release()
            raise

    def _load(self) -> None:
        for leftover in self.folder.glob(".weir-*"):  # from a save that was cut short
            leftover.unlink()
        if (saved := load(self.folder, self.engine)) is None:
            self._intake.follow(0)
            return
        self._saved, self.number, self.completed = saved, saved["number"], saved["completed"]
        self.info = replace(self.info, id=saved["run"])
        self._intake.follow(self.number)
        try:
            self._unplayed = self._intake.recover(self.plan)
        except WeirError as error:
            raise CannotResume(self.folder, str(error)) from None
        for name, inlet in _by_name(self.inlets).items():
            if was := saved["publishers"].get(name):
                inlet.restore(was)
        for name, outlet in _by_name(self.outlets).items():
            outlet.added = name not in saved["written"]
            if name in saved["subscribers"]:
                outlet.resumed = self.number, saved["subscribers"][name]
                outlet.events, outlet.rejected = saved["written"][name]

    def run(self) -> None:
        log = self._intake.file if self.recovering else None
        try:
            if not (self.completed and self._settled.exists()):
                super().run()
                if self.completed:
                    self._settled.touch()
        except WeirError as error:
            if log != self._intake.file:
                raise
            raise WeirError(
                f"{str(error).rstrip('.')}. Events that were published since the last checkpoint "
                f"run again at each start. If one of them is the cause, delete {log} to drop them."
            ) from None
        finally:
            self._lock.release()

    @property
    def _settled(self) -> Path:
        """Exists once the sinks have committed a completed run's last checkpoint, and closed."""
        return self.folder / f"completed-{self.info.id}"

    def begin(self) -> None:
        if self._saved is None:
            super().begin()
            self.checkpoint()  # fixes the run's id, so that a resume is the same run
        else:
            self.open()
            self.engine.restore(self._saved["engine"])
            for path in self._saved["windows"].keys() - self.engine.nodes.keys():
                self.engine.log("warn", path, "The window is gone, so its state is dropped.")
            self._saved = None
            for outlet in self.outlets:
                if outlet.resumed:
                    outlet.start()
            if not any(outlet.added for outlet in self.outlets):  # else their files are saved now
                self._next = time.monotonic() + self.interval
        if self.completed:
            self.stop()
        self.between_steps += [self._replay, self._checkpoint_if_due]

    def publish(self, source: str, events: Events, block_size: int = 1) -> None:
        self._replay(patient=False)
        window = self.engine.source(source).window
        super().publish(source, events, block_size)
        # Only now, so that an event which ends the process can't do so at every start.
        chunk = events if isinstance(events, Chunk) else Chunk.from_events(window.output, events)
        read = {
            name: ALL_EVENTS if inlet.state == "finished" else inlet.events
            for name, inlet in _by_name(self.inlets).items()
        }
        self._intake.add(Published(window.path, chunk, block_size, self.engine.now, read))

    @property
    def recovering(self) -> bool:
        return bool(self._unplayed)

    def _replay(self, patient: bool = True) -> None:
        """Each event waits for the input that came before it, such as the rows that it looks up."""
        while self._unplayed:
            head, inlets = self._unplayed[0], _by_name(self.inlets).items()
            if patient and any(self._is_behind(i, head.read.get(name, 0)) for name, i in inlets):
                return
            self._start_ready(self.outlets)  # such as those that waited for that input too
            self._unplayed.popleft()
            self.engine.tick(head.now)
            self.engine.step(head.source, head.events, head.now, head.block_size)
            self.wake.set()

    def _is_behind(self, inlet: Inlet, events: int) -> bool:
        starting = inlet.state == "waiting" and self._may_start(inlet)
        if inlet.finite:
            return inlet.events < events and (starting or inlet.state == "running")
        return inlet.lookup and (starting or inlet.goes_first)  # a live feed may never repeat them

    def conclude(self) -> None:
        if self.recovering and self.stopping.is_set():
            return  # a checkpoint now would leave out events that the last one's log has
        self._replay(patient=False)
        if not self.completed:
            self.completed = not self.stopping.is_set() and self.drained
            if self.completed:
                self.engine.finish()
                self.info = replace(self.info, ending=True)
            self.checkpoint()

    def _checkpoint_if_due(self) -> None:
        now = time.monotonic()
        if self.recovering:
            return
        due = now >= self._next and (
            now >= self._next_if_idle or self._progress != self._last_progress
        )
        if due or any(inlet.start_unsaved for inlet in self.inlets):
            self.checkpoint()

    @property
    def _progress(self) -> object:
        return self.engine.seq, [(each.events, each.rejected, each.state) for each in self.inlets]

    def checkpoint(self) -> None:
        """Call between steps."""
        prepared = self.prepare()
        began = time.monotonic()
        inlets = _by_name(self.inlets)
        positions = {name: inlet.save() for name, inlet in inlets.items()}
        saved = {
            "format": FORMAT,
            "run": self.info.id,
            "number": self.number + 1,
            "completed": self.completed,
            "windows": {p: compatibility.describe(node) for p, node in self.engine.nodes.items()},
            "engine": self.engine.save(),
            "publishers": positions,
            "written": {n: [o.events, o.rejected] for n, o in _by_name(self.outlets).items()},
            "subscribers": {
                n: prepared[o] for n, o in _by_name(self.outlets).items() if o in prepared
            },
        }
        with replacing(self.folder / FILE_NAME) as file:
            codec.write(saved, file)
        self.number += 1
        self._intake.follow(self.number)
        self._last_progress = self._progress
        self._next_if_idle = began + (time.monotonic() - began) / IDLE_SHARE
        self.commit(self.number, prepared)
        for name, inlet in inlets.items():
            if inlet.publisher and positions[name]["position"] is not None:
                inlet.publisher.committed(positions[name]["position"])
        self._next = time.monotonic() + self.interval


def _by_name(links: Sequence[L]) -> dict[str, L]:
    return dict(zip(_names([link.connector for link in links]), links, strict=True))


def _names(connectors: Sequence[Connector]) -> Iterator[str]:
    """Connectors need not have names of their own, so repeats are numbered."""
    seen: Counter[str] = Counter()
    for each in connectors:
        name = f"{each.path}:{each.kind}"
        seen[name] += 1
        yield f"{name}:{seen[name]}"
