"""StateDB's rules. They run against the test runs' store, and again against Redis."""

import uuid

import pytest

from tests.harness import Run, event, project, source
from weir.model.errors import WeirError
from weir.model.events import PARTIAL

INPUT = "id*:int32,team:string,score:double"


def reader(name, query, fields, *values, server="", prefix="p", attributes=""):
    selections = "".join(
        f'<field-selection name="{field}" source="{"query" if field.isupper() else "input"}"'
        + (f' aggregate="{aggregate}"/>' if aggregate else "/>")
        for field, _, aggregate in (value.partition(":") for value in values)
    )
    return f"""<window-statedb-reader name="{name}"><statedb {server}/>
      <query prefix="{prefix}" query="{query}" {attributes}/>
      <schema-string>{fields}</schema-string><output>{selections}</output>
    </window-statedb-reader>"""


def writer(server, prefix="p", attributes=""):
    return f"""<window-statedb-writer name="write"><statedb {server}/>
      <write prefix="{prefix}" {attributes}>
        <secondary-indexes><secondary-index name="BY_TEAM">
          <fields><field name="team"/></fields>
        </secondary-index></secondary-indexes>
        <output>
          <field-selection name="id" db-name="ID"/><field-selection name="team" db-name="TEAM"/>
          <field-selection name="score" db-name="SCORE"/>
        </output>
      </write></window-statedb-writer>"""


class Rules:
    """A subclass gives `server`, the attributes of <statedb>, and `test`."""

    def run(self, *read, write="", attributes="", edges="in>write ask>read", given=INPUT):
        self.prefix = uuid.uuid4().hex
        windows = (
            source(given),
            source(given, "ask", 'index="pi_EMPTY"'),
            writer(self.server, self.prefix, write),
            reader("read", *read, server=self.server, prefix=self.prefix, attributes=attributes),
        )
        return Run(project(*windows, edges=edges), test=self.test)

    def test_a_reader_listed_first_sees_the_previous_value(self):
        run = self.run("id==ID", "id*:int32,was:double", "id", "SCORE", edges="in>read in>write")
        run.send((1, "a", 0.1), event("u", 1, "a", None)).restart().send(event("u", 1, "a", 3.0))
        assert [each.row for each in run.changes("read")] == [(1, None), (1, 0.1), (1, None)]
        assert [each.row for each in run.changes("write")] == [e.row for e in run.changes("in")]

    def test_the_windows_hold_no_rows_so_a_key_can_come_again(self):
        run = self.run("id==ID", "id*:int32,was:double", "id", "SCORE", edges="ask>read ask>write")
        run.send((1, "a", 1.0), (1, "a", 2.0), into="ask")
        assert run.events("read") == [("I", 1, None), ("I", 1, 1.0)]
        assert (len(run.events("write")), run.state("write"), run.rejected) == (2, [], [])

    def test_an_index_follows_updates_and_deletes(self):
        run = self.run("team==TEAM", "id*:int32,member*:int32", "id", "ID")
        run.send((1, "a", 1), (2, "a", 1), (3, "a", 1), (4, None, 1))
        run.send(event("u", 1, "b", 1), event("d", 2, None, None))
        run.send((7, "a", 0), (8, "b", 0), (9, None, 0), into="ask")
        assert run.events("read") == [("I", 7, 3), ("I", 8, 1)]

    def test_aggregates_cover_the_live_records(self):
        values = [f"SCORE:ESP_a{name}" for name in ("Count", "Sum", "Max", "Std", "First")]
        fields = "id*:int32,n:int64,total:double,top:double,std:double,first:double"
        run = self.run("team==TEAM", fields, "id", *values, write='ttl="60"')
        run.send((1, "a", 50.0)).wait(30).send((3, "a", 9.0)).wait(1).send((2, "a", 11.0))
        run.wait(29).send((7, "a", 0), (8, "b", 0), into="ask")
        assert run.events("read") == [
            ("I", 7, 2, 20.0, 11.0, 2**0.5, 9.0),
            ("I", 8, 0, None, None, None, None),
        ]

    def test_a_partial_update_empties_no_field(self):
        run = self.run("id==ID", "id*:int32,team:string", "id", "TEAM", edges="ask>write in>read")
        run.send((1, "a", 1.0), into="ask")
        with pytest.raises(WeirError, match="q/write can't store the events of ask"):
            run.send(event("u", 1, None, 5.0)._replace(flags=PARTIAL), into="ask")

    def test_the_newest_of_records_written_at_one_moment_is_the_last(self):
        values = "SCORE:ESP_aFirst", "SCORE:ESP_aLast"
        run = self.run("team==TEAM", "id*:int32,first:double,last:double", "id", *values)
        run.send((9, "a", 1.0), (10, "a", 2.0), (2, "a", 3.0), batch=3)
        run.send((7, "a", 0), into="ask")
        assert run.events("read") == [("I", 7, 1.0, 3.0)]

    def test_a_key_cannot_replace_an_index_or_a_description(self):
        given = "id*:string,team:string,score:double"
        run = self.run("team==TEAM", "id*:string,member*:string", "id", "ID", given=given)
        keys = ["x", "SK:BY_TEAM:a", "\\SK:BY_TEAM:a", "_esp_meta_primarykey_fields_"]
        run.send(*((key, "a", 1.0) for key in keys)).send(("all", "a", 0), into="ask")
        run.send(event("d", keys[1], None, None)).send(("rest", "a", 0), into="ask")
        assert run.events("read") == [("I", "all", key) for key in keys] + [
            ("I", "rest", key) for key in keys if key != keys[1]
        ]

    def test_results_can_be_followed_by_deletes(self):
        fields, deletes = "id*:int32,member*:int32", 'generate-deletes="true"'
        run = self.run("team==TEAM", fields, "id", "ID", attributes=deletes)
        run.send((1, "a", 1), (2, "a", 1)).send((7, "a", 0), into="ask")
        assert run.events("read") == [("I", 7, 1), ("I", 7, 2), ("SD", 7, 1), ("SD", 7, 2)]

    def test_a_value_of_another_type_rejects_the_event(self):
        run = self.run("id==ID", "id*:int32,team:int32", "id", "TEAM")
        run.send((1, "a", 1)).send((1, "", 0), into="ask")
        assert [each.reason for each in run.rejected] == ["team: 'a' is not a number"]

    def test_one_bad_record_rejects_only_its_event(self):
        fields, deletes = "id*:int32,score*:int32", 'generate-deletes="true"'
        run = self.run("team==TEAM", fields, "id", "SCORE", attributes=deletes)
        run.send((1, "a", 1), (2, "b", 2), (3, "b", None), (4, "b", 4.5), (5, "c", 5))
        run.send((7, "a", 0), (8, "b", 0), (9, "c", 0), into="ask", batch=3)
        assert run.events("read") == [("I", 7, 1), ("SD", 7, 1), ("I", 9, 5), ("SD", 9, 5)]
        assert [each.reason for each in run.rejected] == ["the key score is null"]

    def test_a_long_batch_is_answered_in_order(self):
        run = self.run("id==ID", "id*:int32,was:double", "id", "SCORE")
        run.send(*((n, "a", n / 2) for n in range(1200)), batch=1200)
        run.send(*((n, "", 0) for n in range(1300)), into="ask", batch=1300)
        assert run.events("read") == [("I", n, n / 2 if n < 1200 else None) for n in range(1300)]
