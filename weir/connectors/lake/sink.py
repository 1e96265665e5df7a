"""Stages a stream on disk, and commits it to a table batch by batch."""

from __future__ import annotations

import json
import shutil
import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from weir.formats.columnar import with_opcodes
from weir.formats.tables import Target, table_for
from weir.formats.tables.table import SLAB_BYTES, Ledger, weight
from weir.kernels.chunk import Chunk
from weir.model.convert import SECOND
from weir.model.errors import WeirError
from weir.model.events import OP_MASK, Op
from weir.model.package import replacing
from weir.runtime.partial import require_whole_rows
from weir.runtime.ports import Port, Sink
from weir.runtime.retry import persist
from weir.runtime.staging import Spool

if TYPE_CHECKING:
    from weir.connectors.lake import LakeOutput


class TableSink(Sink):
    """Exactly once for any Arrow rows: a subclass's `write` passes them to `add`.

    The ledger is saved after each commit and before its rows are discarded. So a repeated commit
    either finds that it was done, or has all that it needs to do the same again.
    """

    def __init__(
        self, target: Target, schema: Any, interval: int, keys: tuple[str, ...] = ()
    ) -> None:
        self.table = table_for(target, schema, keys)
        self.schema = schema
        self.interval = interval / SECOND
        self.rows = 0  # in the whole run
        self.spool: Spool | None = None
        self._due = 0.0
        self._held: list[Any] = []  # until there is enough for a file
        self._held_bytes = 0

    @property
    def _identity(self) -> list[str]:
        target = self.table.target
        return [self.table.store.uri, target.format, str(target.partition_by), str(self.schema)]

    def open(self, port: Port, prepared: Any = None) -> None:
        self.port = port
        if prepared is None:
            self.table.check_vacant()
        elif prepared["table"] != self._identity:
            raise WeirError(
                f"The run began writing {prepared['table'][0]}, and the table's place, format, "
                "partitions or fields have changed since. Undo that, or use new checkpoints."
            )
        self.ledger = Ledger(prepared["run"]) if prepared else Ledger()
        self.rows = prepared["rows"] if prepared else 0
        sealed = prepared["sealed"] if prepared else 0
        self.spool = Spool(port, self.ledger.run, self.table.staged_schema, sealed)
        self.folder = self.spool.folder
        if (self.folder / "ledger.json").exists():
            self.ledger = Ledger(**json.loads((self.folder / "ledger.json").read_bytes()))
        elif prepared and prepared["committed"]:
            raise WeirError(f"{self.folder} is part of the checkpoint, and is lost.")
        self.table.scratch = self.folder / "scratch"
        shutil.rmtree(self.table.scratch, ignore_errors=True)
        self.table.scratch.mkdir()

    def add(self, batch: Any) -> None:
        if batch.num_rows:
            self._held.append(batch)
            self._held_bytes += weight(batch)
            self.rows += batch.num_rows
        if self._held_bytes >= SLAB_BYTES:
            self._stage()
        self.flush()

    def _stage(self) -> None:
        assert self.spool
        for batch in self.table.stage(self._held):
            self.spool.add(batch)
        self._held, self._held_bytes = [], 0

    @property
    def _has_rows(self) -> bool:
        """Since the last batch."""
        return bool(self._held or (self.spool and not self.spool.is_empty))

    def flush(self) -> None:
        """Nothing else would ever commit an endless run that has no checkpoints."""
        info = self.port.info
        if info.endless and not info.checkpointed and self._has_rows:
            self._due = self._due or time.monotonic() + min(self.interval, 1)
            if time.monotonic() >= self._due:
                self.commit(0, self.prepare())
                self._due = time.monotonic() + self.interval

    def prepare(self) -> Any:
        assert self.spool
        info = self.port.info
        # Old data stays until there are rows to replace it, or the run ends without any.
        wanted = self._has_rows or (info.ending and not self.rows)
        self._stage()
        return {
            "table": self._identity,
            "run": self.ledger.run,
            "rows": self.rows,
            "committed": self.ledger.number,
            "batch": self.spool.seal() if wanted else None,
            "sealed": self.spool.sealed,
        }

    def commit(self, number: int, prepared: Any) -> None:
        spool = self.spool
        assert spool
        if not (batch := prepared["batch"]):
            return
        checkpointed = self.port.info.checkpointed
        number = number if checkpointed else batch["batch"]
        if number > self.ledger.number:
            first = not self.ledger.number
            rows = persist(
                self.port, lambda: self.table.commit(self.ledger, number, spool.read(batch))
            )
            if rows is None and first:
                self.port.log("warn", f"{self.table.store.uri} exists, so nothing is written.")
            if checkpointed:
                with replacing(self.folder / "ledger.json") as file:
                    file.write(json.dumps(asdict(self.ledger)).encode())
        spool.discard(batch)

    def close(self) -> None:
        if self.spool:
            self.spool.close()


class LakeSink(TableSink):
    def __init__(self, settings: LakeOutput) -> None:
        self.is_log, self.keyed = settings.is_log, settings.changes == "current"
        self.window = settings.window
        fields = settings.window.output
        self.rows = 0
        schema = self._rows(Chunk.from_events(fields, [])).schema
        keys = tuple(field.name for field in fields if field.key and self.keyed)
        super().__init__(settings.target(), schema, settings.interval, keys)

    def write(self, chunk: Chunk) -> None:
        self.add(self._rows(chunk))

    def _rows(self, chunk: Chunk) -> Any:
        if self.keyed:
            require_whole_rows(self.window, chunk)
            chunk = chunk.filter(chunk.codes & OP_MASK != Op.OLD)
            gone = np.isin(chunk.codes & OP_MASK, (Op.DELETE, Op.SAFE_DELETE))
            return chunk.table.add_column(0, "_op", pa.array(["P", "D"]).take(gone.view(np.int8)))
        if not self.is_log:
            return chunk.table
        order = np.arange(self.rows, self.rows + len(chunk), dtype=np.int64)
        return with_opcodes(chunk).add_column(1, "_order", pa.array(order))
