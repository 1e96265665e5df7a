"""A table with a retention policy: what time each row has, and when the clock expires it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from weir.kernels.batch import Batch
from weir.kernels.pool import NULL, Cells
from weir.kernels.table import UNLIMITED, Limits, Table, Tolerance
from weir.model.convert import SECOND
from weir.model.schema import FieldType
from weir.model.settings import TIME_UNITS
from weir.runtime.context import Context

MONTHS = {"month": 1, "quarter": 3, "year": 12}
FIRST_MONDAY = -3 * TIME_UNITS["day"]


@dataclass(frozen=True)
class Policy:
    """`age` is in microseconds, or in calendar units if there is a `unit`."""

    jumping: bool = False
    least: int = 0
    most: int | None = None
    age: int | None = None
    field: str = ""  # without one, the clock gives the time
    unit: str = ""


def unit_numbers(micros: Cells, unit: str) -> Cells:
    """Which calendar unit, counted from 1970 in UTC, each time falls in."""
    if unit in MONTHS:
        return micros.view("M8[us]").astype("M8[M]").view(np.int64) // MONTHS[unit]
    return (micros - (FIRST_MONDAY if unit == "week" else 0)) // TIME_UNITS[unit]


def unit_start(number: int, unit: str) -> int:
    if unit in MONTHS:
        return int(np.datetime64(number * MONTHS[unit], "M").astype("M8[us]").view(np.int64))
    return number * TIME_UNITS[unit] + (FIRST_MONDAY if unit == "week" else 0)


class RetainingTable(Table):
    def __init__(self, context: Context, policy: Policy, tolerance: Tolerance) -> None:
        schema = context.window.output
        self.context = context
        self.policy = policy
        self.by_clock = policy.age is not None and not policy.field
        self.gives_times = self.by_clock or bool(policy.unit)  # else the table reads the row's
        column = schema.positions[policy.field] if policy.field and policy.age is not None else -1
        self.scale = SECOND if column >= 0 and schema.types[column] is FieldType.DATE else 1
        age = UNLIMITED if policy.age is None else policy.age
        if column >= 0 and not policy.unit:
            age = -(-age // self.scale)
        most = UNLIMITED if policy.most is None else policy.most
        limits = Limits(policy.jumping, policy.least, most, age, column)
        super().__init__(schema, context.pool, context.reject_all, tolerance, limits)

    def times(self, batch: Batch) -> Cells:
        """Each event's time, if it `gives_times`."""
        if self.by_clock:
            return np.full(len(batch), self._clock())
        cells = batch.cells(self.limits.column)
        return np.where(cells == NULL, NULL, unit_numbers(cells * self.scale, self.policy.unit))

    def _clock(self) -> int:
        now, unit = self.context.now, self.policy.unit
        return int(unit_numbers(np.array([now]), unit)[0]) if unit else now

    def due(self) -> int | None:
        """When the clock next expires a row."""
        earliest = self.earliest_time() if self.by_clock else None
        if earliest is None:
            return None
        age, now = self.limits.age, self.context.now
        if self.policy.unit:
            return max(unit_start(earliest + age, self.policy.unit), now)
        if self.policy.jumping:
            return now + age - (now - self.context.engine.started) % age
        return self.context.heartbeat_at(max(earliest + age, now))

    def expire_due(self) -> Batch | None:
        cutoff = self._clock() - (0 if self.policy.jumping else self.limits.age)
        return self.expire(cutoff, self.context.engine.seq)
