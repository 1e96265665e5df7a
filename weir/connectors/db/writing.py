"""Writes a window's events to a table: at once, or one transaction for each checkpoint."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any

from weir.connectors.db.databases import Refused
from weir.connectors.db.tables import Table
from weir.kernels.chunk import Chunk
from weir.model.events import Kind
from weir.runtime.partial import require_whole_rows
from weir.runtime.ports import Port, Sink
from weir.runtime.retry import persist
from weir.runtime.staging import Mark, Staged, StagedSink

if TYPE_CHECKING:
    from weir.connectors.db import DatabaseOutput

MOST_HELD = 200_000  # rows, whatever commitrows and commitsecs say


def table_for(settings: DatabaseOutput, ledger: bool = False) -> Table:
    return Table(
        settings.connector(writing=True, creating=settings.create),
        settings.table,
        settings.window.output,
        keyed=settings.window.kind is not Kind.INSERTS,
        create=settings.create,
        ledger=ledger,
        skip_bad=settings.skip_bad,
    )


def load(port: Port, table: Table, chunks: Iterable[Chunk], mark: Mark | None = None) -> None:
    """Keeps trying while the database is out of reach. `chunks` is read again each time."""

    def attempt() -> list[tuple[str, str]]:
        if table.in_doubt and not mark and not table.keyed:
            table.in_doubt = False
            message = "The connection broke during a commit, so some rows may be written twice."
            port.log("warn", f"{message} Run with checkpoints to rule that out.")
        return table.load(chunks, mark)

    for reason, text in persist(port, attempt):
        port.reject(reason, text, table.name)


class DirectSink(Sink):
    def __init__(self, settings: DatabaseOutput) -> None:
        self.settings = settings
        self.table = table_for(settings)
        self._held: list[Chunk] = []
        self._count = self._since = 0

    def open(self, port: Port, prepared: Any = None) -> None:
        self.port = port
        persist(port, self.table.open)

    def write(self, chunk: Chunk) -> None:
        settings = self.settings
        require_whole_rows(settings.window, chunk)
        self._since = self._since if self._held else self.port.now()
        self._held.append(chunk)
        self._count += len(chunk)
        enough = settings.commit_rows or (MOST_HELD if settings.commit_time else 0)
        if self._count >= min(enough, MOST_HELD):
            self.prepare()

    def flush(self) -> None:
        if 0 < self.settings.commit_time <= self.port.now() - self._since:
            self.prepare()

    def prepare(self) -> None:
        if self._held:
            load(self.port, self.table, [Chunk.concat(self._held)])
            self._held, self._count = [], 0

    def close(self) -> None:
        self.table.close()


class LedgerSink(StagedSink):
    def __init__(self, settings: DatabaseOutput) -> None:
        super().__init__(settings.window.output)
        self.settings = settings
        self.table = table_for(settings, ledger=True)

    def open(self, port: Port, prepared: Any = None) -> None:
        super().open(port, prepared)
        persist(port, self.table.open)

    def write(self, chunk: Chunk) -> None:
        require_whole_rows(self.settings.window, chunk)
        super().write(chunk)

    def deliver(self, events: Staged, mark: Mark) -> None:
        load(self.port, self.table, events, mark)

    def close(self) -> None:
        self.table.close()
        super().close()


def describe(settings: DatabaseOutput) -> str:
    """Changes nothing."""
    if settings.is_local():
        return "The run will make this file in its output folder."
    with closing(settings.connector()()) as database:
        try:
            table_for(settings).find(database)
        except Refused:
            if not settings.create:
                raise
            return f"Connected to {database.title}. The run will create {settings.table}."
        return f"Connected to {database.title}. {settings.table} has a column for every field."
