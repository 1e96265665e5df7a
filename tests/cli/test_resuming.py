"""A resumed `weir run` never overwrites what it could not write again."""

import os
import sqlite3
from contextlib import closing, nullcontext

import pytest

from tests.connecting import INSERTS, Running, connector, only_connector, piped
from tests.harness import project, source
from weir.cli.main import main
from weir.driver.checkpoints import CannotResume, CheckpointedDriver, load
from weir.model import connections
from weir.model.errors import WeirError
from weir.model.plan import make_plan
from weir.runtime.engine import Engine


def fs(name, direction, file, more=""):
    return f"""<connector class="fs" name="{name}" type="{direction}"><properties>{more}
        <property name="fstype">csv</property><property name="fsname">{file}</property>
        </properties></connector>"""


GROWING = '<property name="growinginputfile">true</property>'
CONNECTORS = fs("read", "pub", "in.csv") + fs("tail", "pub", "empty.csv", GROWING)
WRITE = fs("write", "sub", "out.csv")
CONNECTORS += WRITE
XML = project(source("id*:int64", inner=f"<connectors>{CONNECTORS}</connectors>"))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Starts with a run that has read in.csv and been stopped."""
    begin = CheckpointedDriver.begin

    def begin_and_stop_once_read(driver):
        begin(driver)
        driver.between_steps.append(lambda: driver.inlets[0].state == "finished" and driver.stop())

    def run(xml, *more):
        (tmp_path / "p.xml").write_text(xml)
        return main(["run", "p.xml", "--checkpoint", "saves", *more])

    monkeypatch.setattr(CheckpointedDriver, "begin", begin_and_stop_once_read)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("i,n,1\ni,n,2\n")
    (tmp_path / "empty.csv").touch()
    assert run(XML, "--out", "results") == 0
    (tmp_path / "output/other.csv").write_text("a longer file, which is somebody else's\n")
    return run


def test_the_same_project_carries_on(run, tmp_path):
    assert run(XML) == 0
    assert (tmp_path / "output/out.csv").read_text() == "I,N, 1\nI,N, 2\n"


@pytest.mark.parametrize(
    ("xml", "more", "cause"),
    [
        (XML.replace("out.csv", "other.csv"), [], "was writing out.csv, not other.csv"),
        (XML.replace('"write"', '"renamed"'), [], "new since the checkpoint"),
        (XML.replace("in.csv", "output/other.csv"), [], "has finished, and now names other input"),
        (XML.replace("in.csv", "output/in.csv"), [], "has finished, and now names other input"),
        (XML, ["--out", "results"], "Name another --out"),
    ],
    ids=["another file", "renamed subscriber", "another input", "another folder", "same --out"],
)
def test_a_resume_that_would_lose_data_is_refused(run, tmp_path, capsys, xml, more, cause):
    files = [*tmp_path.glob("output/*"), *tmp_path.glob("results/*")]
    before = [file.read_bytes() for file in files]
    assert run(xml, *more) == 1
    assert cause in capsys.readouterr().err
    assert [file.read_bytes() for file in files] == before


@pytest.mark.parametrize(
    ("fields", "forms", "refused"),
    [
        ("b:string,a:string", ("csv", "csv"), True),
        ("a:string,c:string", ("parquet", "parquet"), True),
        ("a:string,b:string", ("csv", "json"), True),
        ("b:string,a:string", ("json", "json"), False),
    ],
)
def test_a_file_is_not_carried_on_in_another_layout(tmp_path, fields, forms, refused):
    def send(fields, form):
        computed = f"""<window-compute name="w" index="pi_EMPTY">
            <schema-string>id*:int64,{fields}</schema-string>
            <output>{"<field-expr>'x'</field-expr>" * 2}</output>
            <connectors>{connector("fs", "sub", fstype=form, fsname="out")}</connectors>
            </window-compute>"""
        xml = project(source("id*:int64", attributes=INSERTS), computed, edges="in>w")
        with Running(xml, tmp_path, True, endless=True) as run:
            run.send((1,))
            run.until(lambda: run.rows or run.error)

    send("a:string,b:string", forms[0])
    [file] = tmp_path.rglob("out")
    before = file.read_bytes()
    with pytest.raises(WeirError, match="was writing out as") if refused else nullcontext():
        send(fields, forms[1])
    assert (file.read_bytes() == before) == refused


@pytest.mark.parametrize(
    ("mended", "message"),
    [
        ({"addcsvopcode": "true", "addcsvflags": "normal"}, b"1,a"),
        ({"kafkatype": "json"}, b'{"id": 1, "name": "a"}'),
    ],
)
def test_a_topic_is_read_on_in_the_format_that_is_now_set(tmp_path, mended, message):
    def publisher(**more):
        properties = {"kafkahostport": "127.0.0.1:1", "kafkatopic": "t", "kafkatype": "csv"} | more
        xml = piped("id*:int64,name:string", connector("kafka", "pub", **properties))
        return only_connector(xml, tmp_path).publisher()

    resumed = publisher(**mended)
    resumed.seek(publisher().position())
    assert resumed.reader.read_messages([message]).chunk.rows() == [(1, "a")]


def test_a_source_resumes_with_another_limit_but_not_with_other_keys(tmp_path):
    def held(limit, attributes, *ids):
        retention = f'<retention type="bycount_sliding">{limit}</retention>'
        xml = project(source("id*:int64", attributes=attributes, inner=retention))
        with Running(xml, tmp_path, True, endless=True) as run:
            run.send(*((each,) for each in ids)).result(60)
        return [each for [each] in run.driver.rows("in").rows()]

    inserts = 'insert-only="true"'
    assert held(2, inserts, 1, 2, 3) == [2, 3]
    assert held(3, inserts, 4, 5) == [3, 4, 5]
    with pytest.raises(WeirError, match="q/in holds state"):
        held(3, f'{inserts} autogen-key="true"', 0)


def test_a_finished_file_is_followed_once_it_is_set_to_grow(tmp_path):
    def xml(**more):
        return piped("id*:int64", connector("fs", "pub", fstype="csv", fsname="in.csv", **more))

    (tmp_path / "in.csv").write_text("i,n,1\n")
    with Running(xml(), tmp_path, True, endless=True) as first:
        first.until(lambda: first.driver.drained)
    (tmp_path / "in.csv").write_text("i,n,1\ni,n,2\n")
    with Running(xml(growinginputfile="true"), tmp_path, True, endless=True) as second:
        assert not second.driver.drained
        second.until_rows(1)
    assert second.rows == [(2,)]


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (XML.replace("in.csv", "other.csv"), "q/in/read has finished, and now names other input"),
        (XML.replace("out.csv", "other.csv"), "q/in/write was writing out.csv, not other.csv"),
        (XML.replace('"write"', '"renamed"'), "q/in/renamed is new since the checkpoint"),
        (XML.replace(WRITE, WRITE.replace(">csv<", ">json<")), "as csv of"),
    ],
    ids=["another input", "another file", "renamed subscriber", "another format"],
)
def test_the_check_before_a_redeploy_sees_a_changed_connector(run, tmp_path, xml, cause):
    def check(xml):
        return load(tmp_path / "saves", Engine(make_plan(xml, tmp_path), test=True))

    assert check(XML)
    with pytest.raises(CannotResume, match=cause):
        check(xml)


def test_a_subscriber_that_leaves_a_socket_overwrites_no_file(tmp_path):
    def xml(name):
        return piped("id*:int64", connector("fs", "sub", fstype="csv", fsname=name))

    with Running(xml(":0"), tmp_path, True, endless=True) as first:
        first.checkpoint().result(60)
    (tmp_path / "kept.csv").write_text("somebody else's")
    with pytest.raises(CannotResume, match=r"kept\.csv exists"):
        Running(xml(tmp_path / "kept.csv"), tmp_path, True)


def test_rows_outlive_a_rotation_after_a_checkpoint_of_an_empty_file(tmp_path):
    xml, path = piped("id*:int64", fs("tail", "pub", "in.csv", GROWING)), tmp_path / "in.csv"
    path.touch()
    with Running(xml, tmp_path, True) as first:
        [inlet] = first.driver.inlets
        first.until(lambda: first.driver.call(lambda _: inlet.save()["position"]).result(60))
    path.write_text("i,n,1\n")
    path.rename(tmp_path / "in.csv.1")
    path.write_text("i,n,2\n")
    with Running(xml, tmp_path, True) as second:
        second.until(lambda: (2,) in second.rows)
    assert second.rows == [(1,), (2,)]


class TestACrashBeforeAnyPeriodicCheckpoint:
    TAIL = fs("tail", "pub", "in.csv", GROWING)
    AT_ONCE = piped("id*:int64", TAIL, WRITE)
    AFTER_ANOTHER = piped("id*:int64", fs("read", "pub", "empty.csv"), TAIL, WRITE).replace(
        "</project>",
        """<project-connectors><connector-groups>
        <connector-group name="a"><connector-entry connector="q/in/read" state="finished"/>
        </connector-group>
        <connector-group name="b"><connector-entry connector="q/in/tail" state="running"/>
        </connector-group>
        </connector-groups><edges><edge source="a" target="b"/></edges>
        </project-connectors></project>""",
    )

    @pytest.fixture(params=[AT_ONCE, AFTER_ANOTHER], ids=["at once", "after another"])
    def xml(self, request, tmp_path):
        (tmp_path / "in.csv").write_text("i,n,1\n")
        (tmp_path / "empty.csv").touch()
        (tmp_path / "in.csv.2").write_text("i,n,0\n")
        os.utime(tmp_path / "in.csv.2", (0, 0))
        first = Running(request.param, tmp_path, True).start()
        first.until_rows(1)
        first.kill()
        return request.param

    @pytest.mark.parametrize("rotated", [False, True])
    def test_every_row_is_read(self, xml, tmp_path, rotated):
        if rotated:
            (tmp_path / "in.csv").rename(tmp_path / "in.csv.1")
        with (tmp_path / "in.csv").open("a") as file:
            file.write("i,n,2\n")
        with Running(xml, tmp_path, True) as second:
            second.until(lambda: (2,) in second.rows)
        assert (tmp_path / "output/out.csv").read_text() == "I,N, 1\nI,N, 2\n"

    def test_a_file_that_is_gone_is_missed(self, xml, tmp_path):
        (tmp_path / "in.csv").write_text("i,n,2\n")
        with pytest.raises(WeirError, match="was replaced or cut"):
            Running(xml, tmp_path, True, seconds=1).finish()


def query(address, connection=None):
    properties = {"connectstring": address, "selectstatement": "SELECT 1 AS id"}
    return piped("id*:int64", connector("db", "pub", connection, **properties))


@pytest.mark.parametrize(
    "xml",
    [query("sqlite:///@ESP_PROJECT_HOME@/a.db"), query("", "shop"), query("DSN=shop")],
    ids=["address", "connection", "dsn"],
)
def test_a_finished_query_is_refused_on_another_database(tmp_path, monkeypatch, xml):
    def connect_to(file):
        monkeypatch.setattr(
            connections, "_handed", {"shop": {"connectstring": f"sqlite:///{file}"}}
        )

    def rows(xml, home):
        with Running(xml, home, True, endless=True) as run:
            run.until(lambda: run.driver.drained)
        return run.rows

    (tmp_path / "old").mkdir()
    with closing(sqlite3.connect(tmp_path / "old/a.db")) as database:
        database.execute("CREATE TABLE t (id)")
    connect_to("a.db")
    assert rows(xml, tmp_path / "old") == [(1,)]
    moved = (tmp_path / "old").rename(tmp_path / "moved")
    monkeypatch.setattr(connections, "_handed", {})  # a query that has finished needs none
    assert rows(xml, moved) == []
    connect_to("a.db")
    assert rows(xml, moved) == []
    connect_to("b.db")
    with pytest.raises(CannotResume, match="now names other input"):
        rows(xml.replace("a.db", "b.db"), moved)


@pytest.mark.parametrize(
    ("address", "same"),
    [
        ("postgresql://bob:new@db.invalid/shop?sslmode=require&password=new", True),
        ("postgresql://ada:old@db.invalid/other", False),
        ("postgresql://ada:old@db.invalid:5433/shop", False),
        ("postgresql://ada:old@other.invalid/shop", False),
        ("postgresql://ada:old@db.invalid/shop?dbname=other", False),
    ],
)
def test_a_database_is_known_by_its_place_and_not_its_login(tmp_path, address, same):
    before = only_connector(query("postgresql://ada:old@db.invalid/shop"), tmp_path)
    assert (only_connector(query(address), tmp_path).origin() == before.origin()) == same
