"""The part of a Spark run that owns the sinks: each of Spark's batches is one checkpoint."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from weir.driver import compatibility
from weir.driver.checkpoints import FILE_NAME, SPARK_FOLDER, CannotResume, CheckpointedDriver, load
from weir.driver.spark.parcels import RECEIPT, REPORT, Parcel
from weir.driver.spark.splitting import kafka_input, partition_key
from weir.driver.spark.work import Work, unpack_receipt
from weir.formats.receipts import Receipt
from weir.kernels import state as codec
from weir.kernels.packed import unpack_events
from weir.model.events import Rejected
from weir.model.package import replacing
from weir.model.plan import Plan
from weir.runtime.engine import Engine

FIRST_NUMBER = 2  # of the checkpoint for Spark's batch 0. The one before it fixes the run's id
SINKS, QUERY, WORK_FILE = f"{SPARK_FOLDER}/sinks", f"{SPARK_FOLDER}/query", "work.json"


def require_resumable(plan: Plan, folder: Path) -> bytes:
    """Changes nothing. Returns what a later run must have in common with this one."""
    if (folder / FILE_NAME).exists():
        raise CannotResume(folder, "it is the checkpoint of a run without Spark")
    sinks, query, engine = folder / SINKS, folder / QUERY, Engine(plan, test=True)
    try:
        number = (load(sinks, engine) or {"number": 0})["number"]
        # Only the executors see the state, so while there is any, no window may change.
        nodes = engine.nodes if (key := partition_key(plan)) else {}
        windows = {path: compatibility.describe(node) for path, node in nodes.items()}
    except CannotResume as refusal:  # Spark's part and the sinks' must be deleted together
        raise CannotResume(folder, refusal.reason) from None
    finally:
        engine.close()
    work = json.dumps([kafka_input(plan).summary(), key, windows], sort_keys=True).encode()
    if number and (sinks / WORK_FILE).read_bytes() != work:
        raise CannotResume(folder, "the topic, or a window of a project with state, has changed")
    if number > 1 and not (query / "offsets").exists():
        raise CannotResume(folder, f"{query} is lost")
    if not number and query.exists():
        raise CannotResume(folder, f"{sinks / FILE_NAME} is lost")
    return work


class Collector(CheckpointedDriver):
    """Its own engine stays idle, and only counts. Spark keeps the offsets and the state."""

    def __init__(self, plan: Plan, folder: Path, **options: Any) -> None:
        self.work = Work.of(plan)
        self._lasting = require_resumable(plan, folder)
        super().__init__(plan, folder / SINKS, **options)
        self.query_folder = (folder / QUERY).absolute()
        [self.inlet] = self.inlets

    def open(self) -> None:
        with replacing(self.folder / WORK_FILE) as file:
            file.write(self._lasting)
        self.info = replace(self.info, endless=self.endless or not self.inlet.finite)
        self.inlet.identify()  # only Spark opens it
        for outlet in self.outlets:
            outlet.open()

    def begin(self) -> None:
        super().begin()
        self._start_ready(self.outlets)  # those that were added since the last run
        self.between_steps.remove(self._checkpoint_if_due)

    def conclude(self) -> None:
        """A checkpoint at a mere stop would take the number of Spark's next batch."""
        if self.completed or (self.drained and not self.stopping.is_set()):
            super().conclude()

    def take_batch(self, number: int, parcels: Iterable[Parcel]) -> None:
        """Spark repeats a batch if it stopped before noting it. The sinks may have it already."""
        if number + FIRST_NUMBER <= self.number:
            return
        for parcel in sorted(parcels, key=lambda each: (each.partition, each.offset)):
            if parcel.kind == RECEIPT:
                self._enter(*unpack_receipt(parcel.data))
            elif parcel.kind == REPORT:
                self._note(codec.decode(parcel.data))
            else:
                events = unpack_events(self.plan.windows[parcel.kind].output, parcel.data)
                for outlet in self.outlets:
                    follows = outlet is not self.inlet.books.archive
                    if follows and outlet.connector.window.path == parcel.kind:
                        outlet.send(events)
        self.number = number + FIRST_NUMBER - 1
        self.checkpoint()

    def _enter(self, receipt: Receipt, bad: list[Rejected]) -> None:
        self.inlet.events += receipt.events
        self.inlet.books.enter(receipt)
        for rejected in bad:
            self.inlet.count(rejected)

    def _note(self, report: dict[str, Any]) -> None:
        for path, (count, busy_ns) in report["windows"].items():
            self.engine.nodes[path].events += count
            self.engine.nodes[path].busy_ns += busy_ns
        for rejected in report["rejected"]:
            self.engine.reject(Rejected(**rejected))
        for entry in report["logs"]:
            self.engine.log(*entry)
