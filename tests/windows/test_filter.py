import pytest

from tests.harness import START, Run, errors, event, project, source
from weir.model.plan import make_plan


def filtered(inner, attributes="", upstream=""):
    window = f'<window-filter name="f" {attributes}>{inner}</window-filter>'
    return project(source("id*:int64,x:int32", attributes=upstream), window, edges="in>f")


CONDITIONS = [
    "<expression>x > 10</expression>",
    "<code>def filter(event):\n    return (event['x'] or 0) > 10</code>",
    "<code>function filter(event) return (event.x or 0) > 10 end</code>",
]


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("batch", [1, 100])
def test_a_row_enters_and_leaves_as_it_changes(condition, batch):
    updates = [event("u", 1, x) for x in (2, 20, 30, None, 40)]
    run = Run(filtered(condition)).send((1, 1), *updates, event("d", 1, None), batch=batch)
    assert run.events("f") == [
        *[("I", 1, 20), ("UB", 1, 30), ("D", 1, 20), ("D", 1, 30)],
        *[("I", 1, 40), ("D", 1, 40)],
    ]
    assert not run.rejected


def test_a_single_equals_sign_compares():
    run = Run(filtered("<expression>x = 1 or x = 3</expression>")).send((1, 1), (2, 2), (3, 3))
    assert run.state("f") == [(1, 1), (3, 3)]


def test_the_opcode_can_be_tested():
    run = Run(filtered("<expression>ESP_OPCODE == 'I'</expression>"))
    run.send((1, 1), event("u", 1, 2), event("d", 1, None))
    assert run.events("f") == [("I", 1, 1)]


def test_an_upsert_that_fails_removes_its_row():
    run = Run(filtered(CONDITIONS[0], upstream='index="pi_EMPTY"'))
    run.send(event("p", 1, 20), event("p", 1, 5), event("p", 2, 5))
    assert run.events("f") == [("I", 1, 20), ("D", 1, 20)]


def test_a_delete_with_only_a_key_removes_its_row():
    run = Run(filtered(CONDITIONS[0], upstream='index="pi_EMPTY"'))
    run.send((1, 20), event("d", 1, None), event("d", 2, None))
    assert (run.events("f"), run.rejected) == ([("I", 1, 20), ("D", 1, 20)], [])


def test_a_condition_can_still_refuse_a_delete_with_only_a_key():
    condition = "<expression>x > 10 and ESP_OPCODE == 'I'</expression>"
    run = Run(filtered(condition, upstream='index="pi_EMPTY"')).send((1, 20), event("d", 1, None))
    assert run.state("f") == [(1, 20)]


def test_an_error_in_code_rejects_only_that_event():
    code = "<use>x</use><code>def keep(e):\n    return 10 / e['x'] > 1 and 'id' not in e</code>"
    run = Run(filtered(code, 'func="keep"')).send((1, 0), (2, 2))
    assert run.state("f") == [(2, 2)]
    assert "line 2" in run.rejected[0].reason


def test_it_needs_exactly_one_condition():
    assert "no condition" in errors(filtered(""))[0]
    assert "Remove one" in errors(filtered(CONDITIONS[0] + CONDITIONS[1]))[0]


def test_a_splitter_is_checked_against_the_output():
    splitter = "<splitter-expr><expression>idd % 2</expression></splitter-expr>"
    assert "Did you mean 'id'?" in errors(filtered(CONDITIONS[0] + splitter))[0]


def test_an_update_is_kept_though_its_old_row_would_no_longer_pass():
    recent = "<expression>x >= tointeger(today()) - 10</expression>"
    now = START // 10**6
    run = Run(filtered(recent)).send((1, now)).wait(60).send(event("u", 1, now + 60))
    assert (run.state("f"), run.rejected) == ([(1, now + 60)], [])


# Each passes the first event that it is asked about, and no other.
ONLY_ONCE = [
    "<expression>n = n + 1\nreturn n == 1</expression>"
    "<expr-initialize><initializer>integer n\nn = 0</initializer></expr-initialize>",
    "<code>seen = []\ndef filter(event):\n    seen.append(1)\n    return len(seen) == 1</code>",
    "<code>n = 0\nfunction filter(event) n = n + 1 return n == 1 end</code>",
]
BY_THE_CLOCK = f"<expression>tointeger(today()) == {START // 10**6}</expression>"


@pytest.mark.parametrize("condition", [*ONLY_ONCE, BY_THE_CLOCK])
@pytest.mark.parametrize("upstream", ["", 'index="pi_EMPTY"'])
@pytest.mark.parametrize("op", ["u", "d"])
def test_a_row_leaves_though_it_would_no_longer_pass(condition, upstream, op):
    run = Run(filtered(condition, upstream=upstream)).send((1, 5)).wait(60)
    run.send((2, 5), event(op, 1, 6), event(op, 2, 6))
    assert (run.events("f"), run.rejected) == ([("I", 1, 5), ("D", 1, 5)], [])


def test_a_row_that_never_passed_is_deleted_without_an_error():
    run = Run(filtered(BY_THE_CLOCK.replace("==", "!="))).send((1, 5)).wait(60)
    run.send(event("d", 1, None))
    assert (run.events("f"), run.rejected) == ([], [])


@pytest.mark.parametrize(
    "condition",
    [
        "<expression>ESP_OPCODE == 'I' and tointeger(today()) > 0</expression>",
        "<code>def filter(event):\n    return event['_opcode'] == 'insert'</code>",
        "<code>function filter(event) return event._opcode == 'insert' end</code>",
    ],
)
def test_a_condition_that_reads_the_opcode_decides_on_deletes(condition):
    run = Run(filtered(condition)).send((1, 5), event("d", 1, None))
    assert (run.state("f"), run.rejected) == ([(1, 5)], [])


@pytest.mark.parametrize(
    ("condition", "index", "warned"),
    [(BY_THE_CLOCK, "EMPTY", True), (BY_THE_CLOCK, "HASH", False), (CONDITIONS[0], "EMPTY", False)],
)
def test_with_no_rows_to_go_by_it_warns_of_lost_deletes(condition, index, warned):
    problems = make_plan(filtered(condition, f'index="pi_{index}"')).problems
    assert any("may drop the delete" in each.message for each in problems) == warned
