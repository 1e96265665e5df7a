import random
import threading

import pytest

from tests.harness import Run, event, project, source
from weir.kernels.groups import Groups
from weir.model.errors import WeirError
from weir.runtime.branches import WORTH_A_THREAD


def keep(name, rows):
    retention = f'<retention type="bycount_sliding">{rows}</retention>'
    return f'<window-copy name="{name}">{retention}</window-copy>'


def aggregate(name, kind, call):
    return f"""<window-aggregate name="{name}"><schema-string>g*:string,x:{kind}</schema-string>
        <output><field-expr>{call}</field-expr></output></window-aggregate>"""


XML = project(
    source("id*:int64,g:string,v:double", attributes='insert-only="true" index="pi_EMPTY"'),
    keep("few", 10),
    keep("many", 3000),
    aggregate("sum", "double", "ESP_aSum(v)"),
    aggregate("least", "double", "ESP_aMin(v)"),
    aggregate("most", "double", "ESP_aMax(v)"),
    aggregate("in_python", "string", "ESP_aMax(g)"),
    keep("after_python", 3),
    keep("also_after_python", 4),
    edges="in>few in>many few>sum many>least many>most many>in_python "
    "in_python>after_python in_python>also_after_python",
)


def events():
    """Some repeat a key, and some have no group."""
    chance, count = random.Random(1), 2 * WORTH_A_THREAD
    groups = [None, *"abcdefg"]
    ids = [at - (at % 500 == 1) for at in range(count)]
    return [event("i", id, chance.choice(groups), chance.random()) for id in ids]


def test_branches_give_what_one_thread_does(monkeypatch):
    threaded = Run(XML).send(*events(), batch=WORTH_A_THREAD)
    assert any(each.name.startswith("branch") for each in threading.enumerate())
    monkeypatch.setattr("weir.runtime.engine.WORTH_A_THREAD", 10**9)
    plain = Run(XML).send(*events(), batch=WORTH_A_THREAD)
    assert threaded.emitted == plain.emitted
    assert threaded.rejected == plain.rejected
    assert len({each.window for each in plain.rejected}) == 6
    counts = [[(n.events, n.rejected) for n in r.engine.nodes.values()] for r in (threaded, plain)]
    assert counts[0] == counts[1]


def test_a_failure_on_a_branch_names_its_window(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(Groups, "apply", exhausted)
    with pytest.raises(WeirError, match="q/sum ran out of memory"):
        Run(XML).send(*events())


def test_code_that_reads_a_sibling_never_meets_it_working_ahead():
    asks = f"""<window-python name="asks" events="create">
<schema-string>id*:int64,held:int64</schema-string><code>
import esp
def create(data, context):
    if data["id"] == {WORTH_A_THREAD - 1}:
        return {{"id": 0, "held": len(esp.query("kept")["events"])}}
</code></window-python>"""
    run = Run(project(source("id*:int64"), asks, keep("kept", 10), edges="in>asks in>kept"))
    run.send(*((at,) for at in range(WORTH_A_THREAD)), block_size=WORTH_A_THREAD)
    assert run.events("asks") == [("I", 0, 0)]


@pytest.mark.parametrize(("edges", "steps"), [("in>a in>b", [10, 10, 20]), ("in>a a>b", [10] * 4)])
def test_only_a_long_run_with_branches_takes_longer_steps(monkeypatch, edges, steps):
    monkeypatch.setattr("weir.runtime.operator.MOST_AT_ONCE", 10)
    monkeypatch.setattr("weir.runtime.engine.LONG_RUN", 15)
    run, sizes = Run(project(source("id*:int64"), keep("a", 3), keep("b", 3), edges=edges)), []
    run.engine.node("in").taps.append(lambda batch: sizes.append(len(batch)))
    run.send(*((at,) for at in range(40)), batch=20)
    assert sizes == steps
