from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from weir.model.errors import BadValue
from weir.model.fields import Fields, InputField
from weir.model.problems import Problem, suggestion
from weir.model.schema import TIME_TYPES, Schema
from weir.model.settings import Choice, Duration, Flag, InputFile, Integer, Rows, Secret, Text
from weir.model.tokens import TOKEN
from weir.model.view import Setting, View
from weir.model.window import Window

if TYPE_CHECKING:
    from weir.runtime.context import Context
    from weir.runtime.operator import Operator

AGGREGATES = {
    "ESP_aCount": "Count",
    "ESP_aCountNonNull": "Count of values",
    "ESP_aCountNull": "Count of nulls",
    "ESP_aCountDistinct": "Count of different values",
    "ESP_aSum": "Sum",
    "ESP_aAve": "Average",
    "ESP_aStd": "Standard deviation",
    "ESP_aMin": "Minimum",
    "ESP_aMax": "Maximum",
    "ESP_aFirst": "Oldest",
    "ESP_aLast": "Newest",
}


class Port(Integer):
    """A test run needs no server, so a token may still lack its value."""

    def parse(self, text: str) -> int:
        return 0 if TOKEN.fullmatch(text) else super().parse(text)


class StateDb(Window):
    category = "utility"
    icon = "database"
    support = "partial"
    notes: ClassVar[tuple[str, ...]] = (
        "Redis only: SingleStore is refused.",
        "A test run uses an empty store of its own, unless it writes to real destinations.",
        "Redis is outside checkpoints, so a resumed run may rewrite a record or read a later one.",
    )

    prefix: Text
    database_type = Choice(
        "statedb/@type", "Database", {"redis": "Redis", "singlestore": "SingleStore"}, "redis"
    )
    host = Text("statedb/@hostname", "Host", required=True, help="Test runs do not need it.")
    port = Port("statedb/@port", "Port", 6379)
    username = Text("statedb/@username", "User", advanced=True)
    password = Secret("statedb/@password", "Password", advanced=True)
    tls = Flag("statedb/@ssl", "Use TLS", advanced=True, weir_only=True)
    authority = InputFile(
        "statedb/@ssl-ca-file",
        "Authority's certificate",
        when={"tls": [True]},
        advanced=True,
        weir_only=True,
    )
    database = Integer("statedb/@database", "Database number", advanced=True)
    cluster = Flag("statedb/@cluster", "Redis Cluster", advanced=True)
    ping = Duration("statedb/@keep-alive-ping", "Check a connection idle for", advanced=True)

    def partners(self) -> list[StateDb]:
        """The project's other StateDB windows that use the same records."""
        return [
            window
            for query in self.project.queries
            for window in query.windows.values()
            if isinstance(window, StateDb) and window is not self and window.prefix == self.prefix
        ]

    def is_stateful(self) -> bool:
        """As in ESP, the state is in the database unless the window itself names an index."""
        return bool(self.index) and super().is_stateful()

    def has_side_channel(self) -> bool:
        return any(isinstance(window, StateDbWriter) for window in self.partners())

    def check(self) -> Iterator[Problem]:
        if self.database_type != "redis":
            yield self.problem(StateDb.database_type, "Weir can't use SingleStore. Use Redis.")
        for setting in (StateDb.host, StateDb.port):
            for name in TOKEN.findall(setting.raw(self.element) or ""):
                message = f"@{name}@ has no value, so only a test run will work. Add a property."
                yield self.problem(setting, message, "warning")


class Written(View):
    field = InputField("@name", "Field", required=True)
    stored_as = Text("@db-name", "Stored as", help="By default, the field's name.")


class IndexField(View):
    field = InputField("@name", "Field", required=True)


class SecondaryIndex(View):
    name = Text("@name", "Name", required=True)
    fields = Rows("fields/field", "Fields", IndexField, "field", required=True)


class StateDbWriter(StateDb):
    """Keeps one Redis record for each key of its input, and passes the events on unchanged.

    A StateDB Reader, in this project or another, looks the records up.
    """

    tag = "window-statedb-writer"
    title = "StateDB Writer"
    starter = (
        '<window-statedb-writer><statedb type="redis" hostname="localhost" port="6379"/>'
        '<write prefix="records"/></window-statedb-writer>'
    )
    notes = (
        *StateDb.notes,
        "A delete removes its record. The name of the `time-field` attribute is assumed.",
        "A partial update stops the run, unless the window before it keeps rows.",
        "A key that begins like `SK:name:` or `_esp_meta_` is stored with a backslash before it.",
        "Expired entries always leave a secondary index, whatever `del-dead-sec-keys` says.",
    )

    prefix = Text("write/@prefix", "Key prefix", required=True, help="Names this set of records.")
    written = Rows(
        "write/output/field-selection", "Fields to store", Written, "field", help="By default, all."
    )
    indexes = Rows(
        "write/secondary-indexes/secondary-index",
        "Secondary indexes",
        SecondaryIndex,
        "index",
        help="Each lets a reader find records by fields other than the key.",
    )
    ttl = Integer("write/@ttl", "Keep each record for", unit="seconds", help="0 is for ever.")
    clock = InputField(
        "write/@time-field", "Count that from", TIME_TYPES, advanced=True, placeholder="the clock"
    )
    ttl_offset = Integer(
        "write/@ttl-offset", "Redis drops it later by", unit="seconds", advanced=True
    )

    @property
    def stored_names(self) -> dict[str, str]:
        """Input fields to their names in a record. Keys and indexed fields are always stored."""
        needed = [self.upstream.names[at] for at in self.upstream.keys]
        needed += [each.field for index in self.indexes for each in index.fields]
        names = {name: name for name in (needed if self.written else self.upstream.names)}
        return names | {each.field: each.stored_as or each.field for each in self.written}

    @property
    def key_names(self) -> list[str]:
        return [self.stored_names[self.upstream.names[at]] for at in self.upstream.keys]

    @property
    def index_names(self) -> dict[str, list[str]]:
        stored = self.stored_names
        return {
            index.name: [stored.get(each.field, each.field) for each in index.fields]
            for index in self.indexes
        }

    def check(self) -> Iterator[Problem]:
        yield from super().check()
        names = list(self.stored_names.values())
        for name in {name for name in names if names.count(name) > 1}:
            yield self.problem(StateDbWriter.written, f"Two fields are stored as '{name}'.")

    def summary(self) -> str:
        return f"Stores in {self.prefix}" + (f" for {self.ttl} s" if self.ttl else "")

    def operator(self, context: Context) -> Operator:
        from weir.windows.statedb.records import Writing

        return Writing(context, self)


class Conditions(Setting[dict[str, str]]):
    """Stored names, each with the input field that it must equal."""

    def parse(self, text: str) -> dict[str, str]:
        pairs = {}
        for part in re.split(r",|;|&&|\s+and\s+", text, flags=re.IGNORECASE):
            match = re.fullmatch(r"\s*([^=\s]+)\s*==\s*([^=\s]+)\s*", part)
            if not match:
                raise BadValue(f"'{part.strip()}' is not of the form inputField==STORED_NAME")
            pairs[match[2]] = match[1]
        return pairs


class Selected(View):
    source = Choice("@source", "From", {"input": "the event", "query": "the record"}, "input")
    name = Text("@name", "Field", required=True)
    aggregate = Choice("@aggregate", "Over all records", AGGREGATES, when={"source": ["query"]})


class StateDbReader(StateDb):
    """Looks up, for each event, the records that a StateDB Writer keeps in Redis.

    A lookup by key gives one event, with nulls if there is no record. One by a secondary index
    gives an event for each record or, with aggregates, one event over them all.
    """

    tag = "window-statedb-reader"
    title = "StateDB Reader"
    starter = (
        '<window-statedb-reader><statedb type="redis" hostname="localhost" port="6379"/>'
        '<query prefix="records"/></window-statedb-reader>'
    )
    notes = (
        *StateDb.notes,
        "A reader and a writer with one parent run in the order of their edges.",
        "Records come oldest first. Beside an aggregate, a plain field is the newest record's.",
        "Records with the same value in the writer's `time-field` come in their keys' text order.",
        "An update is looked up again and emitted as an upsert; a delete, as a safe delete.",
    )

    prefix = Text("query/@prefix", "Key prefix", required=True, help="The same as the writer's.")
    conditions = Conditions(
        "query/@query",
        "Match",
        {},
        required=True,
        placeholder="inputField==STORED_NAME",
        help="Separate several with commas. They must cover the key or one secondary index.",
    )
    fields = Fields()
    selected = Rows(
        "output/field-selection",
        "Values",
        Selected,
        "value",
        help="One for each field, keys included, in the same order.",
    )
    then_delete = Flag("query/@generate-deletes", "Follow each result with a delete", advanced=True)

    def derive_schema(self) -> Schema:
        return self.fields

    def only_inserts(self) -> bool:
        return super().only_inserts() and not self.then_delete

    def check(self) -> Iterator[Problem]:
        yield from super().check()
        if len(self.selected) != len(self.fields):
            message = f"There are {len(self.fields)} fields but {len(self.selected)} values."
            yield self.problem(StateDbReader.selected, f"{message} Give each field one value.")
        read: list[tuple[View, Setting[Any], str]]
        read = [(self, StateDbReader.conditions, name) for name in self.conditions.values()]
        taken = [
            (each, Selected.name, each.name) for each in self.selected if each.source == "input"
        ]
        for view, setting, name in [*read, *taken]:
            if name not in self.upstream:
                hint = suggestion(name, self.upstream.names)
                yield view.problem(setting, f"The input has no field '{name}'. {hint}")
        writers = [w for w in self.partners() if isinstance(w, StateDbWriter) and w.resolved]
        if len(writers) == 1 and self.conditions:
            yield from self._writer_problems(writers[0])

    def _writer_problems(self, writer: StateDbWriter) -> Iterator[Problem]:
        ways = [writer.key_names, *writer.index_names.values()]
        if set(self.conditions) not in map(set, ways):
            choices = " or ".join(" and ".join(way) for way in ways)
            message = f"{writer.name} has no key or index on these fields. Match on {choices}."
            yield self.problem(StateDbReader.conditions, message)
        stored = writer.stored_names.values()
        for each in self.selected:
            if each.source == "query" and each.name not in stored and "_esp_meta" not in each.name:
                message = f"{writer.name} stores no '{each.name}'. {suggestion(each.name, stored)}"
                yield each.problem(Selected.name, message)

    def summary(self) -> str:
        return f"Looks up {self.prefix}" + (
            f" by {', '.join(self.conditions)}" * bool(self.conditions)
        )

    def operator(self, context: Context) -> Operator:
        from weir.windows.statedb.records import Reading

        return Reading(context, self)
