"""Writes and reads records in ESP's layout.

prefix:k1;k2                           a hash of the stored fields
prefix:SK:index:value                  a sorted set of keys, scored by their expiry
prefix:_esp_meta_primarykey_fields_    name;name
prefix:_esp_meta_secondary_indexes_    index:name;name,index:name
"""

from __future__ import annotations

import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import chain, compress, count, repeat
from typing import Any

import numpy as np

from weir.kernels.batch import CODE, Batch, encode, is_null, new_events
from weir.kernels.pool import Cells
from weir.model.convert import CONVERTERS, SECOND, to_money
from weir.model.errors import BadValue, WeirError
from weir.model.events import OP_MASK, Op
from weir.model.schema import Field, FieldType
from weir.runtime.context import Context
from weir.runtime.operator import Operator
from weir.runtime.partial import require_whole_rows
from weir.windows.statedb.hashes import Hashes, texts_at
from weir.windows.statedb.packing import Command
from weir.windows.statedb.stores import Store, store_for
from weir.windows.statedb.windows import Selected, StateDbReader, StateDbWriter

Record = dict[str, Any]  # texts, and None for a null

WRITTEN, EXPIRES = "_esp_meta_timestamp_", "_esp_meta_ttd_"
KEY_NAMES, INDEX_NAMES = "_esp_meta_primarykey_fields_", "_esp_meta_secondary_indexes_"
AT_ONCE = 1000  # records in a transaction. Redis stores them while the next are made ready.
RESERVED = re.compile(r"\\*(?:SK:[^:]*:|_esp_meta_)")


def key_of(record: Record, names: Sequence[str]) -> str | None:
    """None if a part is null. Parts are escaped, so that different keys never read the same."""
    if len(names) == 1:
        return record.get(names[0])
    if None in map(record.get, names):
        return None
    return ";".join(record[name].replace("\\", "\\\\").replace(";", "\\;") for name in names)


def records_of(names: Sequence[str], rows: Iterable[Sequence[str | None]]) -> list[Record]:
    return list(map(dict, map(zip, repeat(names), rows)))


def keys_at(batch: Batch, columns: dict[str, int], names: Sequence[str]) -> list[str | None]:
    """Each event's `key_of`."""
    texts = [texts_at(batch, columns[name]) for name in names]
    if len(names) == 1:
        return texts[0]
    return [key_of(record, names) for record in records_of(names, zip(*texts, strict=True))]


def hash_names(prefix: str, keys: Iterable[str]) -> list[str]:
    """A key that begins like an index or a description is escaped, so that it can't replace one."""
    return [f"{prefix}:\\{key}" if RESERVED.match(key) else f"{prefix}:{key}" for key in keys]


def fetch(store: Store, prefix: str, keys: Iterable[str], names: Sequence[str]) -> list[Record]:
    return records_of(names, store.fetch(hash_names(prefix, keys), names))


def without_old_rows(batch: Batch | None) -> Batch:
    assert batch is not None
    return batch.select(batch.codes & OP_MASK != Op.OLD)


def are_deletes(batch: Batch) -> Any:
    ops = batch.codes & OP_MASK
    return (ops == Op.DELETE) | (ops == Op.SAFE_DELETE)


class Writing(Operator):
    def __init__(self, context: Context, window: StateDbWriter) -> None:
        super().__init__(context)
        self.window = window
        self.store = store_for(context, window)
        at = window.upstream.positions
        self.columns = {stored: at[name] for name, stored in window.stored_names.items()}
        self.keep_ms = (window.ttl + window.ttl_offset) * 1000 if window.ttl else 0
        self.keys, self.indexes = window.key_names, window.index_names
        self.indexed = list(chain.from_iterable(self.indexes.values()))
        self.clock = at.get(window.clock)
        self.unit = SECOND if window.clock and window.upstream[window.clock].type == "date" else 1
        self._next_stamp = 0

    def start(self) -> None:
        prefix = self.window.prefix
        indexes = ",".join(f"{name}:{';'.join(names)}" for name, names in self.indexes.items())
        self.store.run(
            [
                ("SET", f"{prefix}:{KEY_NAMES}", ";".join(self.keys)),
                ("SET", f"{prefix}:{INDEX_NAMES}", indexes),
            ]
        )

    def push(self, inputs: Sequence[Batch | None]) -> Batch | None:
        batch = without_old_rows(inputs[0])
        self._require_whole_rows(batch)
        latest: dict[Any, int] = dict(zip(keys_at(batch, self.columns, self.keys), count()))
        latest.pop(None, None)
        keys, places = list(latest), list(latest.values())
        # An index's records are read in order of time, so each event gets a microsecond of its own.
        first = max(self.context.now, self._next_stamp)
        self._next_stamp = first + len(batch)
        for at in range(0, len(keys), AT_ONCE):
            part = slice(at, at + AT_ONCE)
            stamps = (first + place for place in places[part])
            self._write(keys[part], batch.select(places[part]), stamps)
        self.store.finish()
        return inputs[0]

    def _require_whole_rows(self, batch: Batch) -> None:
        parent = self.window.inputs[0].window
        try:
            require_whole_rows(parent, batch)
        except WeirError as error:
            message = f"{self.window.path} can't store the events of {parent.name}: {error}"
            raise WeirError(message) from None

    def _times(self, batch: Batch, stamps: Iterable[int]) -> dict[str, list[Any]]:
        now, ttl = self.context.now, self.window.ttl * SECOND
        delays = {WRITTEN: 0, EXPIRES: ttl} if ttl else {WRITTEN: 0}
        if self.clock is None:
            same = {name: [str(now + delay)] * len(batch) for name, delay in delays.items()}
            return same | {WRITTEN: list(map(str, stamps))} if self.indexes else same
        times = [now if time is None else time * self.unit for time in batch.column(self.clock)]
        return {name: [str(time + delay) for time in times] for name, delay in delays.items()}

    def _write(self, keys: list[str], batch: Batch, stamps: Iterable[int]) -> None:
        """For one event of each key."""
        prefix, others = self.window.prefix, list(self._unindexing(keys))
        removed = are_deletes(batch)
        if removed.any():
            others += [("DEL", name) for name in hash_names(prefix, compress(keys, removed))]
            keys, batch = list(compress(keys, ~removed)), batch.select(~removed)
            stamps = compress(stamps, ~removed)
        names = hash_names(prefix, keys)
        hashes = Hashes(names, batch, self.columns, self._times(batch, stamps), self.keep_ms)
        self.store.write(hashes, [*others, *self._indexing(keys, hashes)])

    def _unindexing(self, keys: list[str]) -> Iterable[Command]:
        if self.indexes:
            olds = fetch(self.store, self.window.prefix, keys, self.indexed)
            for key, old in zip(keys, olds, strict=True):
                yield from (("ZREM", entry, key) for entry in self._entries(old))

    def _indexing(self, keys: list[str], hashes: Hashes) -> Iterable[Command]:
        if not self.indexes:
            return
        columns = {name: texts_at(hashes.batch, self.columns[name]) for name in self.indexed}
        columns |= hashes.times
        records = records_of(list(columns), zip(*columns.values(), strict=True))
        touched: dict[str, int] = {}
        for key, record in zip(keys, records, strict=True):
            for entry in self._entries(record):
                yield "ZADD", entry, record.get(EXPIRES, "+inf"), key
                touched[entry] = min(int(record[WRITTEN]), self.context.now)
        for entry, time in touched.items() if self.keep_ms else ():
            yield "ZREMRANGEBYSCORE", entry, "-inf", time
            yield "PEXPIRE", entry, self.keep_ms

    def _entries(self, record: Record) -> Iterable[str]:
        for name, fields in self.indexes.items():
            if (value := key_of(record, fields)) is not None:
                yield f"{self.window.prefix}:SK:{name}:{value}"

    def close(self) -> None:
        self.store.close()


def _numbers(texts: list[str]) -> list[Decimal]:
    return [number for text in texts if (number := to_money(text)) is not None]


ARITHMETIC: dict[str, Callable[[list[Decimal]], Any]] = {
    "ESP_aSum": sum,
    "ESP_aAve": statistics.mean,
    "ESP_aStd": lambda numbers: statistics.stdev(numbers) if numbers[1:] else 0,
}


def value_over(records: list[Record], selected: Selected, kind: FieldType) -> Any:
    name, aggregate = selected.name, selected.aggregate
    if not aggregate or aggregate in ("ESP_aFirst", "ESP_aLast"):
        return records[0 if aggregate == "ESP_aFirst" else -1].get(name) if records else None
    texts = [record[name] for record in records if record[name] is not None]
    if aggregate in ARITHMETIC:
        numbers = _numbers(texts)
        return ARITHMETIC[aggregate](numbers) if numbers else None
    if aggregate in ("ESP_aMin", "ESP_aMax"):
        values = [value for value in map(CONVERTERS[kind], texts) if value is not None]
        return (min if aggregate == "ESP_aMin" else max)(values, default=None)
    return {
        "ESP_aCount": len(records),
        "ESP_aCountNonNull": len(texts),
        "ESP_aCountNull": len(records) - len(texts),
        "ESP_aCountDistinct": len(set(texts)),
    }[aggregate]


class Reading(Operator):
    def __init__(self, context: Context, window: StateDbReader) -> None:
        super().__init__(context)
        self.window = window
        self.store = store_for(context, window)
        self.at = window.upstream.positions
        self.columns = {stored: self.at[name] for stored, name in window.conditions.items()}
        self.aggregated = any(each.source == "query" and each.aggregate for each in window.selected)
        stored = [each.name for each in window.selected if each.source == "query"]
        self.wanted = list(dict.fromkeys([WRITTEN, EXPIRES, *window.conditions, *stored]))
        # Known once a writer has described the records: the index (None for the key), its fields.
        self.way: tuple[str | None, list[str]] | None = None

    def start(self) -> None:
        self._find_way()

    def _find_way(self) -> None:
        prefix, wanted = self.window.prefix, set(self.window.conditions)
        keys, indexes = self.store.run([("GET", f"{prefix}:{n}") for n in (KEY_NAMES, INDEX_NAMES)])
        if keys is None:
            return
        described = (each.partition(":") for each in (indexes or "").split(","))
        for index, names in [(None, keys), *((name, names) for name, _, names in described)]:
            if set(names.split(";")) == wanted:
                self.way = index, names.split(";")
                return
        fields = " and ".join(self.window.conditions)
        raise WeirError(f"{self.window.path}: '{prefix}' has no key or index on {fields}.")

    def push(self, inputs: Sequence[Batch | None]) -> Batch | None:
        batch = without_old_rows(inputs[0])
        if self.way is None:
            self._find_way()
        index, names = self.way or (None, list(self.window.conditions))
        values = keys_at(batch, self.columns, names)
        found = self._records(index, names, [v for v in dict.fromkeys(values) if v is not None])
        groups = [found.get(value, ()) for value in values]  # the records behind each row
        origins = np.arange(len(batch))
        if index is not None and not self.aggregated:
            origins = origins.repeat(list(map(len, groups)))
            groups = [[each] for each in chain.from_iterable(groups)]
        causes = batch.select(origins)
        faults: dict[int, str] = {}  # by row
        outputs = zip(self.window.selected, self.window.output, strict=True)
        data = np.array([self._cells(*each, causes, groups, faults) for each in outputs])
        events = new_events(causes.codes, causes.seqs, len(causes))
        rows = Batch(self.window.output, self.context.pool, data, events)
        if faults:
            reasons: dict[int, str] = {}  # by event, which fails as a whole
            for row in sorted(faults):
                reasons.setdefault(origins[row], faults[row])
            self.context.reject_all(batch.select([*reasons]), [*reasons.values()])
            kept = ~np.isin(origins, [*reasons])
            rows, origins = rows.select(kept), origins[kept]
        return self._with_opcodes(rows, origins) if rows else None

    def _with_opcodes(self, rows: Batch, origins: Cells) -> Batch:
        """The rows come with the codes of the events that caused them."""
        deleted, flags = are_deletes(rows), rows.codes & ~OP_MASK
        ops = np.where(rows.codes & OP_MASK == Op.INSERT, Op.INSERT, Op.UPSERT)
        rows.events[:, CODE] = flags | np.where(deleted, Op.SAFE_DELETE, ops)
        if not self.window.then_delete:
            return rows
        deletes = rows.events[~deleted]
        deletes[:, CODE] = flags[~deleted] | Op.DELETE
        rows.events = np.concatenate([rows.events, deletes])
        return rows.select(np.append(origins, origins[~deleted]).argsort(kind="stable"))

    def _records(
        self, index: str | None, names: list[str], values: list[str]
    ) -> dict[str | None, list[Record]]:
        prefix, now = self.window.prefix, self.context.now
        keys = values
        if index is not None:
            members = self.store.run(
                [("ZRANGE", f"{prefix}:SK:{index}:{v}", 0, -1) for v in values]
            )
            keys = sorted(set(chain.from_iterable(members)))
        records = fetch(self.store, prefix, keys, self.wanted)
        found: dict[str | None, list[Record]] = {}
        if index is not None:
            records.sort(key=lambda record: int(record[WRITTEN] or 0))
        for record in records:
            if record[EXPIRES] is None or int(record[EXPIRES]) > now:
                found.setdefault(key_of(record, names), []).append(record)
        found.pop(None, None)
        return found

    def _cells(
        self, each: Selected, field: Field, causes: Batch, groups: list[Any], faults: dict[int, str]
    ) -> Cells:
        """One column of the output. It adds to `faults`."""
        kind, at = field.type, self.at[each.name] if each.source == "input" else None
        if at is not None and causes.schema.types[at] is kind is not FieldType.MONEY:
            cells = causes.cells(at)
        else:
            convert, values = CONVERTERS[kind], []
            for row, given in enumerate(groups if at is None else causes.column(at)):
                try:
                    values.append(convert(value_over(given, each, kind) if at is None else given))
                except BadValue as error:
                    faults.setdefault(row, f"{field.name}: {error}")
                    values.append(None)
            cells = encode(field, values, self.context.pool)
        for row in is_null(kind, cells).nonzero()[0].tolist() if field.key else ():
            faults.setdefault(row, f"the key {field.name} is null")
        return cells

    def close(self) -> None:
        self.store.close()
