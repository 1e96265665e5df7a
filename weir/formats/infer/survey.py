"""Reads a whole file once, to learn its columns."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from weir.formats.codec import BadRecord, Decoded, Reader
from weir.formats.codecs import reader_for
from weir.formats.columnar import field_type, reading_parquet
from weir.formats.dialect import Dialect
from weir.formats.infer.choices import Ambiguous, Choices
from weir.formats.infer.column import Column
from weir.formats.infer.outline import outline
from weir.formats.names import field_names
from weir.formats.objects import OPCODE_NAMES, Found, Object, ObjectReader
from weir.formats.records import whole_lines
from weir.formats.settings import parse_encoding
from weir.formats.streams import LARGEST_BLOCK, InputFile, read_events
from weir.kernels.chunk import Chunk
from weir.model.convert import INT64_RANGE, shown
from weir.model.errors import BadValue, WeirError
from weir.model.events import OP_MASK, Op, Row
from weir.model.schema import Field, FieldType, Schema

HEAD_BYTES = 1 << 20  # enough to tell the format and the dialect
MOST_COLUMNS = 10_000
KEY_GUESSES = (FieldType.INT32, FieldType.INT64, FieldType.STRING)
TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_KEY_NAME = re.compile(r"(?i:(^|_)(id|key))$|[a-z](Id|ID)$")


@dataclass
class Survey:
    format: str
    dialect: Dialect
    columns: list[Column] = field(default_factory=list)
    rows: int = 0
    changes: bool = False  # whether some event is not an insert
    bad: int = 0


def survey(path: Path, choices: Choices) -> Survey:
    with closing(InputFile(path)) as file:
        head = file.read(HEAD_BYTES)
    if choices.get("format") == "parquet" or head.startswith(b"PAR1"):
        return _parquet(path, choices)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise WeirError(f"{path} is a workbook or a zip file. Save the sheet as CSV, or unpack it.")
    encoding = _encoding(path, head, choices)
    text = head.decode(encoding, "ignore").removeprefix("\ufeff")
    if len(re.findall("[\x01-\x08]", text)) > len(text) / 100 or text.startswith("\0"):
        raise WeirError(f"{path} is not text. Weir reads CSV, JSON, XML and Parquet.")
    dialect = Dialect(encoding=encoding, skip_errors=choices.get("bad-rows") == "skip")
    dialect = replace(dialect, strip_nuls="\0" in text)
    kind = choices.get("format") or _format_of(path, text)
    if kind != "csv":
        return _objects(path, Survey(kind, dialect), choices)
    start = text.replace("\0", "").encode()
    return _table(
        path, start[: whole_lines(start) if len(head) == HEAD_BYTES else None], dialect, choices
    )


def _blocks(path: Path) -> Iterator[bytes]:
    """Each ends with a line, so that no character or pair is cut."""
    with closing(InputFile(path)) as file:
        while block := file.read(LARGEST_BLOCK):
            yield block + file.file.readline(LARGEST_BLOCK)


def _encoding(path: Path, head: bytes, choices: Choices) -> str:
    if chosen := choices.get("encoding"):
        return parse_encoding(chosen)
    if not (unicode := json.detect_encoding(head)).startswith("utf-8"):
        return unicode
    if re.match(rb"<\?xml[^>]*encoding", head):
        return "utf-8"  # the XML reader follows the declaration
    for block in _blocks(path):
        try:
            block.decode()
        except UnicodeDecodeError as error:
            near = block[max(error.start - 15, 0) : error.end + 15].decode("cp1252", "replace")
            words = f"The text is not UTF-8, so it is read as Western Windows text: {shown(near)}."
            choices.guessed("encoding", "cp1252", words)
            return "cp1252"
    return "utf-8"


def _format_of(path: Path, text: str) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(
        r'[\s\[]*\{\s*["}]|\s*\[[\s\[\]]*$', text
    ):
        return "json"
    return "xml" if suffix == ".xml" or re.match(r"\s*<(\?xml|!--|events?\b)", text) else "csv"


def _refusal(path: Path, bad: BadRecord) -> WeirError:
    if bad.fatal:
        return WeirError(bad.located(str(path)))
    return Ambiguous("bad-rows", bad.located(str(path)), {"skip": "Skip such rows, and list them"})


def _table(path: Path, head: bytes, dialect: Dialect, choices: Choices) -> Survey:
    """Spreadsheets never escape with a backslash. ESP's files and some exports do."""
    if not any(b"\\" in block for block in _blocks(path)):
        return _columns(path, head, dialect, choices)
    try:
        plain = _columns(path, head, replace(dialect, backslash=False), choices)
    except Ambiguous:
        return _columns(path, head, dialect, choices)
    if plain.bad or plain.dialect.has_opcode:
        escaped = _columns(path, head, dialect, choices)
        return escaped if escaped.bad <= plain.bad else plain
    return plain


def _columns(path: Path, head: bytes, dialect: Dialect, choices: Choices) -> Survey:
    try:
        dialect, headings = outline(head, dialect, choices)
    except BadValue as error:
        raise WeirError(f"Can't read {path}: {error}.") from None
    names = field_names(_limited(path, headings))
    found = Survey("csv", dialect, [_column(at, name, choices) for at, name in enumerate(names)])
    texts = Schema(Field(name, FieldType.STRING) for name in names)
    last: list[Row] = []
    has_null = has_empty = False
    for decoded in read_events(path, reader_for("csv", texts, dialect)):
        _count(path, found, decoded)
        found.changes |= bool((decoded.chunk.codes & OP_MASK != Op.INSERT).any())
        found.rows += len(decoded.chunk)
        for column, array in zip(found.columns, decoded.chunk.table.columns, strict=True):
            column.add(array)
            has_null |= bool(array.null_count)
            has_empty = has_empty or (not has_null and _holds_empty(array))
        last = decoded.chunk[-1:].rows() or last
    # Where a value is never left out, "" is how the file says that one is missing.
    found.dialect = replace(
        dialect, empty_is_null=has_empty and not (has_null or dialect.has_opcode)
    )
    label = next(filter(None, last[0]), "") if last else ""
    if TOTAL.fullmatch(label) and not choices.get("totals"):
        message = (
            f"The last row of {path} begins with {shown(label)}, so it may be a row of totals. "
            "If it is, remove it from the file."
        )
        raise Ambiguous("totals", message, {"keep": "It is data like the other rows"})
    # A delimiter at the end of every line makes no column.
    while len(headings) > 1 and not headings.pop() and found.rows:
        if found.columns[-1].examples or found.columns[-1].null_words:
            break
        found.columns.pop()
    return found


def _holds_empty(array: Any) -> bool:
    return bool(pc.min(pc.binary_length(pc.dictionary_encode(array).dictionary)).as_py() == 0)


def _limited(path: Path, names: list[str]) -> list[str]:
    if len(names) > MOST_COLUMNS:
        raise WeirError(f"{path} has more than {MOST_COLUMNS:,} columns.")
    return names


def _column(at: int, name: str, choices: Choices) -> Column:
    may_be_key = name.lower() in ("id", "key") or (at == 0 and bool(_KEY_NAME.search(name)))
    return Column(name, choices.null_words, keeps_values=may_be_key)


def _count(path: Path, found: Survey, decoded: Decoded) -> None:
    found.bad += len(decoded.errors)
    if decoded.errors and (decoded.errors[-1].fatal or not found.dialect.skip_errors):
        raise _refusal(path, decoded.errors[-1])


class _Members(Reader):
    """Hands on a format's objects as they are, since there is no schema yet."""

    def __init__(self, kind: str, dialect: Dialect) -> None:
        super().__init__(Schema.parse("none:string"), dialect)
        inner = reader_for(kind, Schema(), dialect)
        assert isinstance(inner, ObjectReader)
        self.inner = inner
        self.objects: list[Object] = []

    def read(self, data: bytes, final: bool) -> Decoded:
        found = Found([], [], [])
        used = self.inner.scan(data, final, found)
        self.objects = found.objects
        return Decoded(Chunk.from_events(self.schema, []), found.errors, used)


def _objects(path: Path, found: Survey, choices: Choices) -> Survey:
    columns: dict[str, Column] = {}
    types: dict[str, set[Any]] = {}
    reader = _Members(found.format, found.dialect)
    for decoded in read_events(path, reader):
        _count(path, found, decoded)
        found.rows += len(reader.objects)
        members: dict[str, list[Any]] = {}
        for each in reader.objects:
            for name, value in each.items():
                members.setdefault(name, []).append(value)
        for name in OPCODE_NAMES:
            found.changes |= any(
                str(op).lower() not in ("i", "insert") for op in members.pop(name, ())
            )
        for name, values in members.items():
            if name not in columns:
                columns[name], types[name] = _column(len(columns), name, choices), set()
            types[name] |= {_json_type(value) for value in values} - {None}
            texts = [str(v) for v in values if isinstance(v, str | int)]
            columns[name].add(pa.array([t.encode(errors="replace") for t in texts], pa.string()))
        _limited(path, list(columns))
    kept = [name for name in columns if types[name] != {dict}]  # its members are columns
    for name, clean in zip(kept, field_names(kept), strict=True):
        column = columns[name]
        column.name = clean
        if found.format == "json" and types[name] != {int}:
            column.may_be_number = False
            column.type = None if types[name] <= {str} else _settled(types[name])
        found.columns.append(column)
    return found


def _json_type(value: Any) -> Any:
    if type(value) is list:
        items = {_json_type(item) for item in value} - {None}
        return (list, float in items) if items <= {int, float} else object
    if type(value) is int and value not in INT64_RANGE:
        return object
    return None if value is None else type(value)


def _settled(types: set[Any]) -> FieldType:
    if types <= {int, float}:
        return FieldType.DOUBLE
    if types <= {(list, False), (list, True)}:
        return FieldType.DOUBLE_ARRAY if (list, True) in types else FieldType.INT64_ARRAY
    return FieldType.STRING


def _parquet(path: Path, choices: Choices) -> Survey:
    import pyarrow.parquet as pq

    with reading_parquet(path), pq.ParquetFile(path) as file:
        found = Survey("parquet", Dialect(), rows=file.metadata.num_rows)
        stored = [each for each in file.schema_arrow if each.name != "_op"]
        found.changes = len(stored) < len(file.schema_arrow)
        for each, name in zip(stored, field_names(each.name for each in stored), strict=True):
            column = _column(len(found.columns), name, choices)
            column.type = field_type(each.type)
            if column.values is not None and column.type in KEY_GUESSES:
                column.values = file.read([each.name]).column(0).cast(pa.string()).chunks
            found.columns.append(column)
    return found
