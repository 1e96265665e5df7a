"""Copies a window's output into chunks, once for all who watch it."""

from collections.abc import Callable

import numpy as np

from weir.kernels.batch import ROW, Batch
from weir.kernels.changes import with_own_rows
from weir.kernels.chunk import Chunk

Watcher = Callable[[Chunk], None]

# Making a chunk costs about as much as this many events, so smaller batches are gathered first.
WORTH_A_CHUNK = 1024


class Watch:
    """A tap. It holds pool ids, so flush it before the pool is swept."""

    def __init__(self) -> None:
        self.watchers: list[Watcher] = []
        self._held: list[Batch] = []
        self._count = 0

    def __call__(self, batch: Batch) -> None:
        if not self.watchers:
            return
        if len(batch) >= WORTH_A_CHUNK:
            self.flush()
            self._send(batch)
            return
        data = batch.data.take(batch.events[:, ROW], axis=1)
        self._held.append(Batch(batch.schema, batch.pool, data, batch.events.copy()))
        self._count += len(batch)
        if self._count >= 4 * WORTH_A_CHUNK:
            self.flush()

    def flush(self) -> None:
        if self._held:
            held, self._held, self._count = self._held, [], 0
            events = with_own_rows(np.concatenate([batch.events for batch in held]))
            data = np.concatenate([batch.data for batch in held], axis=1)
            self._send(Batch(held[0].schema, held[0].pool, data, events))

    def _send(self, batch: Batch) -> None:
        chunk = Chunk.from_batch(batch)
        for watcher in list(self.watchers):
            watcher(chunk)
