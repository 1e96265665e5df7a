from datetime import datetime
from itertools import chain, islice, repeat
from types import SimpleNamespace

import pytest

from tests.connecting import Running, connector, only_connector, piped
from tests.harness import START, errors
from weir.driver.clock import VirtualClock
from weir.model.convert import SECOND, micros_of, moment_of

SCHEMA = "id*:int64,time:stamp,label:string"


def timer(schema=SCHEMA, **more):
    settings = {"basetime": "2020-06-08 00:56:07", "interval": 60, "unit": "second"}
    return piped(schema, connector("timer", "pub", **settings | more))


def test_the_base_sets_only_the_phase(tmp_path):
    clock = VirtualClock(START)  # 20 seconds past a minute
    run = Running(timer(maxevents=3), tmp_path, clock=clock).finish()
    assert run.rows == [(n, START + (47 + 60 * n) * SECOND, "pub") for n in range(3)]
    assert clock.now() == run.rows[-1][1]


def test_a_resume_keeps_counting_and_makes_nothing_up(tmp_path):
    Running(timer(), tmp_path, True, clock=VirtualClock(START), seconds=120).finish()
    later = START + 3600 * SECOND
    run = Running(timer(label="x"), tmp_path, True, clock=VirtualClock(later), seconds=60).finish()
    assert run.rows == [(2, later + 47 * SECOND, "x")]


def test_overdue_events_go_together_and_wait_for_no_later_one(tmp_path):
    times, sent = chain([START], repeat(START + 200 * SECOND)), []

    def put(events, position, due):
        sent.append(([each.row[0] for each in events], position, (due - START) // SECOND))
        return len(sent) < 3

    feed = SimpleNamespace(now=times.__next__, wait=lambda _: True, put=put)
    only_connector(timer(), tmp_path).publisher().publish(feed)
    assert sent == [([0, 1, 2], 3, 167), ([3], 4, 227), ([4], 5, 287)]


def test_months_keep_their_day_where_they_have_it(tmp_path):
    monthly = only_connector(
        timer(basetime="2020-01-31 08:00:00", unit="month", interval=1), tmp_path
    )
    days = [
        moment_of(each).day for each in islice(monthly.moments(micros_of(datetime(2024, 2, 1))), 3)
    ]
    assert days == [29, 31, 30]


def test_a_future_base_delays_the_first_event(tmp_path):
    future = only_connector(timer(basetime="2040-01-01 00:00:00", interval=0.5), tmp_path)
    assert next(future.moments(START)) == micros_of(datetime(2040, 1, 1))


@pytest.mark.parametrize(
    ("xml", "words"),
    [
        (timer(interval=0), "between a microsecond"),
        (timer(interval=0.5, unit="month"), "whole number of months"),
        (timer(basetime="noon"), "noon"),
        (timer("id*:int64,price:double"), "int64 key, then a stamp"),
    ],
)
def test_mistakes_are_named(xml, words):
    assert words in " ".join(errors(xml))
