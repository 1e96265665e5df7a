"""Python and Lua windows."""

import math
import random
import re
import subprocess
import sys
from decimal import Decimal

import pytest

from tests.harness import START, Run, errors, event, project, source
from tests.usercode import IN, logged, one_window, reasons, run, shared, window
from weir.model.errors import WeirError
from weir.model.plan import make_plan


def both(python, lua):
    """The bodies of `create` in each language, which must behave alike."""
    codes = [
        ("python", f"def create(data, context):\n    {python}\n"),
        ("lua", f"function create(data, context)\n    {lua}\nend\n"),
    ]
    return pytest.mark.parametrize(("language", "code"), codes, ids=["python", "lua"])


@both(
    'return {"price": data["price"] * 2, "other": 1}', "return {price = data.price * 2, other = 1}"
)
@pytest.mark.parametrize(
    ("copy", "name"),
    [("<copy/>", "a"), ("<copy>id,id,x</copy>", None), ('<copy exclude="true">name</copy>', None)],
)
def test_what_the_code_sets_beats_what_is_copied(language, code, copy, name):
    result = run(code, IN, language, inner=copy).send((1, "a", 1.5))
    assert result.events("out") == [("I", 1, name, 3.0)]


@both(
    'return [{"id": data["id"] * 10 + n} for n in range(data["id"])] if data["id"] < 3 else None',
    "local e = {} for n = 0, data.id - 1 do e[#e + 1] = {id = data.id * 10 + n} end "
    "return data.id < 3 and e",
)
def test_a_call_gives_any_number_of_events(language, code):
    result = run(code, IN, language, inner="<copy/>")
    result.send((0, "a", 0), (2, "b", 0), (3, "c", 0), (1, "d", 0))
    assert [(e.row[:2], e.seq) for e in result.changes("out")] == [
        ((20, "b"), 2),
        ((21, "b"), 2),
        ((10, "d"), 4),
    ]


@both(
    'return {"name": " ".join([*sorted(data), data["_opcode"], context.input, context["window"], '
    'str(data["price"] is None).lower()])}',
    "local n = {} for k in pairs(data) do n[#n + 1] = k end table.sort(n) "
    'return {name = table.concat(n, " ") .. " " .. data._opcode .. " " .. context.input .. " " '
    '.. context.window .. " " .. tostring(data.price == nil)}',
)
def test_nulls_and_the_opcode_can_be_looked_up_but_are_not_listed(language, code):
    result = run(code, IN, language, inner="<use>name,price</use><copy>id</copy>")
    result.send((1, "a", None), event("u", 1, "a", 2.0), event("d", 1, None, None))
    assert [(line[0], line[2]) for line in result.events("out")] == [
        ("I", "name insert in out true"),
        ("UB", "name price update in out false"),
        ("D", "name insert in out true"),
        ("D", "name price update in out false"),
    ]


@both(
    'return {"name": "all", "price": data["price"], "_opcode": data["name"]}',
    'return {name = "all", price = data.price, _opcode = data.name}',
)
def test_code_sets_opcodes(language, code):
    result = run(code, "name*:string,price:double", language)
    result.send((1, "upsert", 1), (2, "upsert", 2), (3, "remove", 3), (4, "delete", 4))
    assert [line[::2] for line in result.events("out")] == [("I", 1), ("UB", 2), ("D", 1), ("D", 2)]
    assert "'remove' is not an opcode" in reasons(result)[0]


@both("return data", "return data")
def test_every_type_survives_a_trip_through_code(language, code):
    schema = "id*:int64,s:string,m:money,d:date,t:stamp,b:blob,u:blob,a:array(dbl),e:array(i32)"
    row = (2**62 + 1, "né 日本", Decimal("1.25"), 5, START + 1, b"\xff\0", b"abcd", (1.5, 2.0), ())
    nulls = (1, *[None] * 8)
    assert run(code, schema, language, given=schema).send(row, nulls).state("out") == [row, nulls]


@both(
    'return {"id": data["id"], "n": data["name"] or 6 // int(data["price"])}',
    "return {id = data.id, n = data.name or 6 // math.floor(data.price)}",
)
def test_a_failure_rejects_only_its_event_and_names_the_place(language, code):
    result = run(code, "id*:int64,n:int32", language)
    result.send((1, "x", 0), (2, None, 0), (3, None, 2), (4, "9999999999", 0), (5, " 7\n", 0))
    assert result.events("out") == [("I", 3, 3), ("I", 5, 7)]
    assert [(each.window, each.text) for each in result.rejected] == [
        ("q/out", "1, 'x', 0.0"),
        ("q/out", "2, null, 0.0"),
        ("q/out", "4, '9999999999', 0.0"),
    ]
    assert reasons(result)[0] == "field 'n': 'x' is not a number"
    assert "(line 2: return {" in reasons(result)[1]
    assert "does not fit in an int32" in reasons(result)[2]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return {}", "field 'id': it is a key"),
        ("return 5", "neither an event nor a list"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ('return {"id": 1, "name": "\\ud800"}', "is not UTF-8 text"),
        ('return {"id": 1, "_op" + "code": "delete"}', "taken to give only inserts"),
        ("import no_such_package", "(no_such_package?) to requirements.txt"),
    ],
)
def test_a_bad_result_is_rejected_with_its_reason(body, reason):
    code = f"def create(data):\n    {body}"
    xml = project(source(IN, attributes='insert-only="true"'), window(code), edges="in>out")
    result = Run(xml).send((1, "a", 1.0))
    assert result.events("out") == []
    assert reason in reasons(result)[0]


def test_code_may_reuse_what_it_returned():
    code = (
        'e = {"seen": []}\ndef create(data):\n    e["id"] = data["id"]\n'
        '    e["seen"].append(data["id"])\n    return e'
    )
    result = run(code, "id*:int64,seen:array(i32)").send((1, "", 0), (2, "", 0))
    assert result.state("out") == [(1, (1,)), (2, (1, 2))]


def test_results_do_not_depend_on_the_batch_size():
    """A batch with no nulls and no odd values takes a shorter way than any other."""
    code = """
import numpy, decimal
odd = [None, True, 2.9, "3", "x", 2**40, 2**70, numpy.int8(4), numpy.float32(1.5), b"5",
       decimal.Decimal("6.5"), float("nan"), float("inf"), [1], -2**63]
def create(data):
    pick = data["id"] * 7 % 97
    value = odd[pick] if pick < len(odd) else data["id"]
    e = {"id": data["id"], "note": repr((data, data["name"], data.get("price", "none")))}
    e["nds"[data["id"] % 3]] = value
    return [e, None, {**e, "id": -data["id"]}] if pick == 20 else None if pick == 21 else e
"""
    chance = random.Random(1)
    names, prices = [*"abcdefg", None], [1.0] * 7 + [None]
    rows = [(n, chance.choice(names), chance.choice(prices)) for n in range(1, 300)]
    schema = "id*:int64,note:string,n:int32,d:double,s:string"
    runs = [run(code, schema).send(*rows, batch=size) for size in (1, 7, None)]
    assert len(runs[0].rejected) > 5
    for other in runs[1:]:
        assert other.changes("out") == runs[0].changes("out")
        assert other.rejected == runs[0].rejected


def test_lua_gives_the_same_results_by_its_shortcut():
    """Code that mentions _opcode does not take it."""
    code = """
local odd = {true, 2.5, "3", "é", "\\255", {1}, 1 << 40}
function create(data)
  local e = {id = data.id, [({"n", "name", "a"})[data.id % 3 + 1]] = odd[data.id % 11]}
  local forms = {{}, {e}, 5, setmetatable({id = data.id}, {__index = {n = 1}}), data, {x = 1}}
  return forms[data.id % 13] or e
end
"""
    rows = [(n, ["a", "ü", None, ""][n % 4], n) for n in range(200)]
    schema = "id*:int64,n:int32,name:string,a:array(i32)"
    short, long = (
        run(code + comment, schema, "lua", inner="<copy/>").send(*rows)
        for comment in ("", "-- _opcode")
    )
    assert [each.text for each in short.rejected] == [each.text for each in long.rejected]
    assert 100 < len(short.events("out")) < 190
    assert short.events("out") == long.events("out")


def test_two_inputs_take_turns_event_by_event():
    count = (
        'n = 0\ndef create(d, c):\n    global n\n    n += 1\n    return {"n": n, "name": c.input}'
    )
    same = "def create(data):\n    return data"
    xml = project(
        source(IN),
        window(same, name="side"),
        window(count, "n*:int32,id:int64,name:string", inner="<copy/>"),
        edges="in>out in>side side>out",
    )
    result = Run(xml).send((7, "", 0), (8, "", 0))
    assert result.state("out") == [(1, 7, "in"), (2, 7, "side"), (3, 8, "in"), (4, 8, "side")]


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", 'def create(price, id):\n    return {"id": id, "price": price + 1}'),
        ("lua", "function create(price, id) return {id = id, price = price + 1} end"),
    ],
)
def test_expanded_fields_bind_by_name(language, code):
    result = run(code, IN, language, inner='<use expand="true">id,price</use>')
    assert result.send((1, "a", 2.0)).state("out") == [(1, None, 3.0)]


@both(
    'return {"price": sum(e["price"] for e in data)}',
    "local t = 0 for _, e in ipairs(data) do t = t + e.price end return {price = t}",
)
def test_a_whole_block_can_be_one_call(language, code):
    result = run(code, IN, language, attributes='process-blocks="true"', inner="<copy/>")
    result.send(*[(n, "a", n) for n in range(1, 6)], block_size=2)
    assert result.state("out") == [(2, "a", 3.0), (4, "a", 7.0), (5, "a", 5.0)]


def test_the_start_function_runs_first_and_the_heartbeat_may_emit():
    code = """
def begin():
    global held
    held = []
def create(data):
    held.append(data)
def beat(context):
    return held.pop() if held else None
"""
    result = run(code, attributes='init="begin" heartbeat="beat"').send((1, "a", 1), (2, "b", 2))
    assert result.wait(0.9).events("out") == []
    assert result.wait(0.1).restart().wait(5).state("out") == [(2, "b", 2.0), (1, "a", 1.0)]


@both(
    'print("saw", data["id"], sep="\\t"); import esp; esp.logMessage(message="m", level="warn")',
    'print("saw", data.id) esp_logMessage("", "m", "warn")',
)
def test_printing_goes_to_the_log(language, code, capsys):
    result = run(code, IN, language).send((1, "a", 1.0))
    assert logged(result) == [("info", "q/out", "saw\t1"), ("warn", "q/out", "m")]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("language", "code"),
    [("python", "create = len\nx = 1 / 0"), ("lua", "function create() end\nx = nil + 1")],
)
def test_failing_start_up_code_stops_the_run(language, code):
    with pytest.raises(WeirError, match=r"q/out can't start: .*\(line 2: x = "):
        run(code, IN, language)


def test_forwarded_events_reach_another_query_before_the_next_input():
    forward = '<forwarding><destinations><destination contquery="r" window="far"/></destinations></forwarding>'  # noqa: E501
    xml = one_window("def create(data):\n    return data", inner=forward)
    other = f'<contquery name="r"><windows>{source("name*:string,id:int32", "far")}</windows></contquery>'  # noqa: E501
    result = Run(xml.replace("</contqueries>", f"{other}</contqueries>"))
    result.send((1, "a", 0), (2**40, "b", 0), (3, "c", 0))
    assert [(e.row, e.seq) for e in result.changes("far")] == [(("a", 1), 2), (("c", 3), 5)]
    assert "q/out forwarded an event with a bad field 'id'" in reasons(result)[0]
    assert "There is no query 'r'" in errors(xml)[0]


@pytest.mark.parametrize(
    ("language", "code", "at", "message"),
    [
        ("python", "def create(data):\n    return (1 +* 2)", (2, 16), "invalid syntax"),
        ("python", "\n  def create(data)\n      pass", (2, 19), "expected ':'"),
        ("lua", "function create(d)\n  if d.x != 1 then end\nend", (2, 10), "Lua writes ~="),
        ("python", "def creat(data): pass", None, "Did you mean 'creat'?"),
        ("lua", "local function create(d) end", None, "Remove 'local'"),
    ],
)
def test_checking_places_a_problem(language, code, at, message):
    [problem] = make_plan(one_window(code, IN, language)).problems
    assert (problem.window, problem.at) == ("out", at)
    assert message in problem.message


def test_checking_runs_nothing_and_loads_no_interpreter(tmp_path):
    mark = tmp_path / "ran"
    lua = window(f"io.open('{mark}', 'w') function create() end", IN, "lua", "other")
    python = window(f"open('{mark}', 'w')\ndef create(): pass")
    xml = project(source(IN), python, lua, edges="in>out in>other")
    check = (
        "import sys; from weir.model.plan import make_plan; "
        "print(make_plan(sys.argv[1]).problems, {'lupa', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", check, xml], text=True) == "[] set()\n"
    assert not mark.exists()


def test_code_may_be_in_a_file_or_indented_with_its_xml(tmp_path):
    code = "def create(data):\r\n    return data\r\n"
    (tmp_path / "f.py").write_bytes(code.encode("utf-8-sig"))
    from_file = one_window("").replace("<code>", '<code file="@ESP_PROJECT_HOME@/f.py">')
    indented = one_window("\n    def create(data):\n        return data\n  ")
    for xml in (from_file, indented):
        assert Run(xml, home=tmp_path).send((1, "a", 1.0)).state("out") == [(1, "a", 1.0)]
    assert "f.py can't be read" in errors(from_file, home=tmp_path / "elsewhere")[0]


@pytest.mark.parametrize(
    ("snippet", "callers", "expected"),
    [
        ("import math\nK = 2\ndef f(x):\n    return x * K", 2, False),
        ("seen = []\ndef f(x):\n    seen.append(x)", 1, False),
        ("seen = []\ndef f(x):\n    seen.append(x)", 2, True),
        ("import esp\ndef f(x):\n    return esp.query(window='in')", 1, True),
    ],
)
def test_only_shared_state_makes_a_plan_step_block_by_block(snippet, callers, expected):
    code = 'import esp\ndef create(data):\n    esp.call(1, _pyname_="common", _pyfunc_="f")'
    windows = [window(code, name=f"w{at}") for at in range(callers)]
    edges = " ".join(f"in>w{at}" for at in range(callers))
    extra = shared("python-snippet", "common", snippet)
    plan = make_plan(project(source(IN), *windows, edges=edges, extra=extra))
    assert plan.find("w0").has_side_channel() is expected


@pytest.mark.parametrize(("result", "expected"), [("1", False), ("esp.query(window='in')", True)])
def test_a_query_is_noticed_inside_an_imported_package(result, expected, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/__init__.py").write_text("from .inner import look")
    (tmp_path / "tools/inner.py").write_text(f"import esp\ndef look():\n    return {result}")
    plan = make_plan(one_window("import tools\ndef create(data):\n    tools.look()"), tmp_path)
    assert plan.find("out").has_side_channel() is expected


@both(
    "return data if data['price'] > 5 else None",
    "return data.price > 5 and data",
)
def test_an_update_gets_through_though_the_code_dropped_its_insert(language, code):
    ran = run(code, language=language).send((1, "a", 1.0), event("u", 1, "a", 7.0))
    assert (ran.events("out"), ran.rejected) == ([("I", 1, "a", 7.0)], [])


@pytest.mark.parametrize("x", [0.0, 1e-9, 0.75, -12.0, 1000.0, 5e-324, 2.0**1023])
def test_lua_has_the_older_mathematics_of_a_standard_build(x):
    code = """function create(data)
        local x, m, e = data.price, math.frexp(data.price)
        local y = math.min(x, 20)
        return {id = 1, all = {m, e, math.ldexp(m, e), math.pow(y, 2), math.atan2(x, -1),
            math.log10(math.abs(x) + 1), math.sinh(y), math.cosh(y), math.tanh(x)}}
    end"""
    [(_, found)] = run(code, "id*:int64,all:array(dbl)", "lua").send((1, "a", x)).state("out")
    y = min(x, 20)
    expected = [*math.frexp(x), x, y**2, math.atan2(x, -1), math.log10(abs(x) + 1)]
    expected += [math.sinh(y), math.cosh(y), math.tanh(x)]
    assert found == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("body", "warned"),
    [
        ('return {"id": 1, "total": 2, "_opcode": "upsert"}', ["'total' .* Add it"]),
        ('event = {"prise": 1}; event["id"] = 1; return event', ["'prise' .* mean 'price'"]),
        ('data["total"] = 2; return data', ["'total' "]),
        ('seen = {"a": 1}; seen["b"] = 2; return {"name": str({"c": 3}), **data}', []),
        ('def inner(): return {"a": 1}', []),
    ],
)
def test_checking_warns_of_a_python_result_that_no_field_takes(body, warned):
    plan = make_plan(one_window(f"def create(data, context):\n    {body}\n"))
    assert len(plan.problems) == len(warned)
    for problem, pattern in zip(plan.problems, warned, strict=True):
        assert problem.severity == "warning" and re.match(pattern, problem.message)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "def create(e): return {'id': e['id'], 'name': e['na' + 'me']}"),
        ("python", "def create(e): return {'id': e['id'], 'name': locals()['e']['name']}"),
        ("lua", "function create(e) return {id = e.id, name = e['na' .. 'me']} end"),
        ("lua", "function create(e) local same = e return {id = e.id, name = same.name} end"),
    ],
)
def test_code_gets_the_fields_that_it_reads_indirectly(language, code):
    assert run(code, IN, language).send((1, "a", 1.5)).events("out") == [("I", 1, "a", None)]
