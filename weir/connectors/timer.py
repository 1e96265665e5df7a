"""The `timer` connector."""

from __future__ import annotations

import calendar
from collections.abc import Iterator
from itertools import chain, count, pairwise
from typing import Any

from weir.formats.settings import READABLE_DATES, DateFormat
from weir.formats.times import time_reader
from weir.model.connector import Delivery, Publishing, prop
from weir.model.convert import SECOND, micros_of, moment_of
from weir.model.errors import BadValue
from weir.model.events import Event, Op
from weir.model.problems import Problem
from weir.model.schema import TIME_TYPES, FieldType
from weir.model.settings import TIME_UNITS, Choice, Number, Text
from weir.runtime.ports import Feed, Publisher

MONTHS = {"month": 1, "year": 12}
UNITS = ("second", "minute", "hour", "day", "week", *MONTHS)
LAST_YEAR = 9999
NEVER = 2**63
MOST_AT_ONCE = 1000  # overdue events


class Timer(Publishing):
    """Publishes a key, the time and a label at regular moments. Times are UTC."""

    kind = "timer"
    title = "Timer"
    starter = {"basetime": "2020-01-01 00:00:00", "interval": "1", "unit": "second"}
    delivery = Delivery("at most once", "Moments that pass while the run is away are not made up.")

    interval = Number(prop("interval"), "Every", 1, required=True)
    unit = Choice(prop("unit"), "Unit", {u: f"{u}s" for u in UNITS}, "second", required=True)
    base = Text(
        prop("basetime"),
        "Counted from",
        required=True,
        help="Events fall a whole number of intervals after this, from now on.",
    )
    label = Text(prop("label"), "Label", help="By default, the connector's name.")
    time_format = DateFormat(prop("timeformat"), "Time format", READABLE_DATES, advanced=True)

    def summary(self) -> str:
        return f"Every {self.interval:g} {self.unit}{'s' * (self.interval != 1)}"

    def check(self) -> Iterator[Problem]:
        try:
            time_reader(self.time_format)(self.base)
        except BadValue as error:
            if self.base:
                yield self.problem(Timer.base, f"{error}.")
        if self.unit in MONTHS:
            if self.interval == 0 or not float(self.interval * MONTHS[self.unit]).is_integer():
                yield self.problem(Timer.interval, "It must come to a whole number of months.")
        elif not 1 <= self.interval * TIME_UNITS[self.unit] < 2**56:
            yield self.problem(Timer.interval, "It must be between a microsecond and 2,000 years.")
        schema = self.window.output
        others = [schema.types[at] for at in schema.others]
        timed = others[:1] and others[0] in TIME_TYPES and others[1:] in ([], [FieldType.STRING])
        if [schema.types[at] for at in schema.keys] != [FieldType.INT64] or not timed:
            message = "A timer's Source needs an int64 key, then a stamp, then a string label."
            yield self.problem(None, message)

    def moments(self, now: int) -> Iterator[int]:
        base = time_reader(self.time_format)(self.base)
        if self.unit not in MONTHS:
            step = round(self.interval * TIME_UNITS[self.unit])
            yield from count(max(base, now + (base - now) % step), step)
            return
        first, months = moment_of(base), int(self.interval * MONTHS[self.unit])
        for index in range(first.year * 12 + first.month - 1, (LAST_YEAR + 1) * 12, months):
            year, month = index // 12, index % 12 + 1
            day = min(first.day, calendar.monthrange(year, month)[1])
            if (moment := micros_of(first.replace(year, month, day))) >= now:
                yield moment

    def publisher(self) -> Publisher:
        return Ticker(self)


class Ticker(Publisher):
    """It runs ahead, and the driver holds each event until its moment. Overdue ones go together."""

    def __init__(self, settings: Timer) -> None:
        self.settings = settings
        self.count = 0

    def seek(self, position: Any) -> None:
        self.count = position

    def publish(self, feed: Feed) -> None:
        settings, schema = self.settings, self.settings.window.output
        feed.wait(0)  # tells the driver not to wait for a first burst
        events: list[Event] = []
        for moment, following in pairwise(chain(settings.moments(feed.now()), [NEVER])):
            values = {
                FieldType.INT64: self.count,
                FieldType.STAMP: moment,
                FieldType.DATE: moment // SECOND,
                FieldType.STRING: settings.label or settings.name,
            }
            self.count += 1
            events.append(Event(Op.INSERT, tuple(values[kind] for kind in schema.types)))
            if following > feed.now() or len(events) == MOST_AT_ONCE:
                if not feed.put(events, self.count, due=moment):
                    return
                events = []
