from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weir.kernels.batch import FEW, Batch
from weir.kernels.pool import Pool
from weir.model.events import PARTIAL, Event, Op
from weir.model.schema import Schema

WHOLE = st.integers(-(2**63) + 1, 2**63 - 1)
MONEY = st.sampled_from([Decimal("1.50"), Decimal("100"), Decimal("-0.000001")])
VALUES = {
    "key*:money": MONEY,
    "cost:money": MONEY,
    "count:int64": WHOLE,
    "time:stamp": WHOLE,
    "size:double": st.floats() | st.integers(-5, 5),
    "name:string": st.text(max_size=3),
    "bytes:blob": st.binary(max_size=3),
    "items:array(i32)": st.lists(st.integers(0, 9), max_size=2).map(tuple),
}


def first_of(schema, event, copies):
    batch = Batch.from_events(schema, Pool(), [event] * copies)
    return repr(batch.rows()[0]), batch.events[0].tolist()


@settings(derandomize=True, database=None, deadline=None)
@given(st.tuples(*(st.none() | values for values in VALUES.values())))
def test_an_event_is_encoded_alike_alone_among_a_few_and_among_many(row):
    schema, event = Schema.parse(",".join(VALUES)), Event(Op.UPSERT, row, None, PARTIAL, 9)
    alone, few, many = (first_of(schema, event, copies) for copies in (1, FEW, FEW + 1))
    assert alone == few == many


@pytest.mark.parametrize("count", [3.0, np.int32(3), np.float64(3), Decimal(3)])
def test_a_lone_event_may_hold_any_number_that_a_larger_batch_may(count):
    schema, event = Schema.parse("count*:int64"), Event(Op.INSERT, (count,))
    assert first_of(schema, event, 1) == first_of(schema, event, 2) == ("(3,)", [1, 0, 0, -1])
