"""The commands that replace Redis hashes."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np
import pyarrow as pa

from weir.formats.numbers import listed, number_texts
from weir.kernels import redis_dump
from weir.kernels.batch import POOLED_TYPES, Batch, is_null
from weir.kernels.chunk import text_buffers
from weir.kernels.gather import by_column
from weir.model.schema import FieldType
from weir.windows.statedb.packing import Command, Packed, packed_columns

Spelt = tuple[Any, Any, Any]  # bytes, and each text's start and length there. A null's length is -1


def _as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, tuple):
        return f"[{';'.join('' if item is None else str(item) for item in value)}]"
    return str(value)


def texts_at(batch: Batch, at: int) -> list[str | None]:
    kind = batch.schema.types[at]
    if kind not in POOLED_TYPES:
        return number_texts(kind, batch.cells(at))
    values = batch.column(at)
    if kind is FieldType.STRING:
        return values
    return [None if value is None else _as_text(value) for value in values]


@dataclass
class Hashes:
    """One for each event of a batch. Nulls are left out."""

    keys: list[str]
    batch: Batch
    fields: dict[str, int]  # stored names, each with its column
    times: dict[str, list[Any]]  # further members, which replace fields of their names
    keep_ms: int  # 0 is for ever

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        return {name: texts_at(self.batch, at) for name, at in self.fields.items()} | self.times

    def deletions(self) -> list[Command]:
        return [("DEL", *self.keys)] if self.keys else []

    def settings(self) -> list[Command]:
        parts = chain.from_iterable((repeat(name), texts) for name, texts in self.columns.items())
        commands: list[Command] = list(zip(repeat("HSET"), self.keys, *parts, strict=False))
        if all(map(all, self.columns.values())):  # far quicker than a search for None
            return commands
        return [_without_nulls(each) if None in each else each for each in commands]

    def expiries(self) -> list[Command]:
        return [("PEXPIRE", key, self.keep_ms) for key in self.keys] if self.keep_ms else []

    def commands(self) -> list[Command]:
        return [*self.deletions(), *self.settings(), *self.expiries()]

    def commands_by_key(self) -> Iterable[Command]:
        steps = [[("DEL", key) for key in self.keys], self.settings(), self.expiries()]
        return chain.from_iterable(zip(*filter(None, steps), strict=True))

    def restores(self) -> Packed | None:
        """The same as `commands`, in one for each key. None if a record is too large."""
        by_kind: dict[FieldType, dict[str, int]] = {}
        for name, at in self.fields.items():
            if name not in self.times:
                by_kind.setdefault(self.batch.schema.types[at], {})[name] = at
        count, names = len(self.keys), [*chain(*by_kind.values(), self.times)]
        parts = [self._spelt(kind, [*own.values()]) for kind, own in by_kind.items()]
        parts += [_spelt([*chain(*self.times.values())]), _spelt([*names, " " * redis_dump.SPARE])]
        letters, starts, lengths = (np.concatenate(each) for each in zip(*parts, strict=True))
        if lengths.max() > redis_dump.LONGEST_TEXT or 2 * len(names) > redis_dump.MOST_TEXTS:
            return None
        first = 0
        for before, own_starts, _ in parts:
            first += len(own_starts)
            starts[first:] += len(before)
        frame = len(parts[-1][0]) + 2 * len(names) * redis_dump.AROUND_A_TEXT
        frame += redis_dump.AROUND_A_HASH
        out, ends = np.empty(len(letters) + count * frame, np.uint8), np.empty(count, np.int64)
        redis_dump.write(letters, starts[:-1], lengths[:-1], out, ends)
        buffers = [None, pa.py_buffer(np.append(0, ends).astype(np.int32)), pa.py_buffer(out)]
        dumps = pa.Array.from_buffers(pa.binary(), count, buffers)
        return packed_columns("RESTORE", self.keys, str(self.keep_ms), dumps, "REPLACE")

    def _spelt(self, kind: FieldType, columns: list[int]) -> Spelt:
        """Those columns, one after another."""
        batch = self.batch
        if kind in POOLED_TYPES and kind is not FieldType.STRING:
            return _spelt([text for at in columns for text in texts_at(batch, at)])
        cells = np.empty(len(columns) * len(batch), np.int64)
        by_column(batch.data, np.array(columns), batch.events, cells)
        if kind is FieldType.STRING:
            offsets, letters = batch.pool.spellings.texts(cells)
            starts, lengths = offsets[:-1].astype(np.int64), np.diff(offsets)
        else:
            letters = np.frombuffer(listed(kind, cells) + b",", np.uint8)
            ends = np.flatnonzero(letters == ord(","))
            starts = np.append(0, ends[:-1] + 1)
            lengths = ends - starts
        lengths[is_null(kind, cells)] = -1
        return letters, starts, lengths


def _spelt(texts: Sequence[str | None]) -> Spelt:
    array = pa.array(texts, pa.string())
    letters, bounds = text_buffers(array)
    lengths = np.diff(bounds).astype(np.int64)
    if array.null_count:
        lengths[np.asarray(array.is_null())] = -1
    return letters[: bounds[-1]], bounds[:-1].astype(np.int64), lengths


def _without_nulls(command: Command) -> Command:
    pairs = zip(command[::2], command[1::2], strict=True)
    return tuple(chain.from_iterable([pair for pair in pairs if pair[1] is not None]))
