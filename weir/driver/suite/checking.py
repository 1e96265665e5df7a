"""Runs a saved test: feeds its input to the project on its clock, and compares what comes out.

Users' code does run here, since it is under test. No connector is opened.
"""

import csv
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from weir.driver.journal.keeper import Keeper
from weir.driver.suite import folders
from weir.driver.suite.keeping import CLOCK_COLUMNS
from weir.driver.suite.rows import (
    Gathering,
    Record,
    counted,
    differing_fields,
    record_lines,
    show_value,
    to_event,
    to_record,
)
from weir.editing.tested_names import leeway_now, paths_now
from weir.kernels.chunk import Chunk
from weir.model.convert import CONVERTERS, micros_of
from weir.model.errors import BadValue, WeirError
from weir.model.events import Event
from weir.model.package import inside
from weir.model.plan import Plan, make_plan
from weir.model.schema import FieldType
from weir.model.window import Window
from weir.runtime.engine import Engine

T = TypeVar("T")


@dataclass
class Mismatch:
    field: str
    expected: str
    actual: str


@dataclass
class Difference:
    """A window's first event that is not as expected. `number` is also its line in `file`."""

    window: str
    number: int
    seq: int
    file: str
    summary: str
    row: str
    fields: list[Mismatch] = field(default_factory=list)


@dataclass
class Verdict:
    name: str
    events: int = 0  # that were compared
    difference: Difference | None = None
    error: str = ""  # why it could not be run

    @property
    def passed(self) -> bool:
        return not (self.difference or self.error)


def check(
    text: str,
    home: Path,
    name: str,
    overrides: Mapping[str, str] = {},
    journal: Path | None = None,
) -> Verdict:
    """Given a folder for it, a failed test leaves its `journal` there."""
    with TemporaryDirectory(prefix="weir-") as output, chdir(home):
        try:
            plan = make_plan(text, home, Path(output), {**overrides, "ESP_PROJECT_OUTPUT": output})
            return _check(plan, text, inside(home, f"tests/{name}"), journal)
        except (WeirError, OSError) as error:
            return Verdict(name, error=str(error))


def job(link: object, text: str, home: str, journals: dict[str, str]) -> list[dict[str, Any]]:
    return [asdict(check(text, Path(home), name, {}, Path(to))) for name, to in journals.items()]


def _window(plan: Plan, paths: dict[str, str], path: str) -> Window:
    try:
        return plan.find(paths.get(path, path))
    except WeirError:
        raise WeirError(
            f"It has events of '{path}', and the project has no such window now. "
            "Give the window that name again, or replace the test with a new run."
        ) from None


def _check(plan: Plan, text: str, folder: Path, journal: Path | None) -> Verdict:
    settings = folders.read_settings(folder)
    paths = paths_now(plan.project.element, folder, settings)
    expected = {path: _window(plan, paths, path) for path in folders.windows_in(folder, "expected")}
    if not expected:
        raise WeirError("It has no files under expected/, so it would check nothing.")
    engine = Engine(plan, micros_of(settings.started), settings.seed, test=True)
    steps = list(_steps(plan, paths, folder))
    keeper = Keeper(engine, text, dict) if journal else None
    gathering = Gathering(engine, dict.fromkeys(expected.values()))
    with closing(engine):
        engine.start()
        for source, events, now, block_size, transactional in steps:
            engine.tick(now)
            engine.step(source, events, now, block_size, transactional)
        engine.tick(micros_of(settings.ended))
        if settings.finished:
            engine.finish()
        actual = gathering.events()

    order = list(plan.windows)
    leeway = leeway_now(settings, paths)
    found = [
        _first_difference(window, actual[window], folder, path, leeway, engine.seq)
        for path, window in expected.items()
    ]
    first = min(filter(None, found), key=lambda d: (d.seq, order.index(d.window)), default=None)
    if first and keeper and journal:
        keeper.write(journal)
    compared = sum(len(counted(chunk)) for chunks in actual.values() for chunk in chunks)
    return Verdict(folder.name, compared, first)


def _lines(folder: Path, path: Path) -> list[tuple[int, str]]:
    """With their numbers. Blank ones are passed over."""
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise WeirError(f"{path.relative_to(folder).as_posix()} is not UTF-8 text.") from None
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def _parsed(folder: Path, path: Path, line: tuple[int, str], parse: Callable[[str], T]) -> T:
    try:
        return parse(line[1])
    except BadValue as error:
        raise WeirError(
            f"{path.relative_to(folder).as_posix()}, line {line[0]}: {error}."
        ) from None


def _steps(
    plan: Plan, paths: dict[str, str], folder: Path
) -> Iterator[tuple[str, list[Event], int, int, bool]]:
    """A Source's last step takes all of its remaining lines, so that lines can be added by hand."""
    clock = inside(folder, folders.CLOCK)
    ticks = [_parsed(folder, clock, line, _tick) for line in _lines(folder, clock)[1:]]
    last = {source: at for at, (source, *_) in enumerate(ticks)}
    windows = {source: _window(plan, paths, source) for source in last}
    inputs = {source: _events(window, folder, source) for source, window in windows.items()}
    taken = dict.fromkeys(last, 0)
    for at, (source, count, now, block_size, transactional) in enumerate(ticks):
        start, taken[source] = taken[source], taken[source] + count
        end = None if at == last[source] else taken[source]
        yield windows[source].path, inputs[source][start:end], now, block_size, transactional


def _events(source: Window, folder: Path, kept_as: str) -> list[Event]:
    path = folders.rows_file(folder, "input", kept_as if "/" in kept_as else source.path)
    return [
        _parsed(folder, path, line, lambda text: to_event(text, source.output))
        for line in _lines(folder, path)
    ]


def _tick(line: str) -> tuple[str, int, int, int, bool]:
    cells = next(csv.reader([line]))
    if len(cells) != len(CLOCK_COLUMNS) or not all(cells):
        raise BadValue(f"it needs a value for each of {', '.join(CLOCK_COLUMNS)}")
    now = CONVERTERS[FieldType.STAMP](cells[0])
    count, block_size = map(CONVERTERS[FieldType.INT32], cells[2:4])
    if not (count and block_size) or min(count, block_size) < 1:
        raise BadValue("events and block_size must be 1 or more")
    return cells[1], count, now, block_size, cells[4].strip().lower() == "true"


def _first_difference(
    window: Window,
    chunks: list[Chunk],
    folder: Path,
    kept_as: str,
    leeway: folders.Leeway,
    last_seq: int,
) -> Difference | None:
    path = folders.rows_file(folder, "expected", kept_as)
    expected = _lines(folder, path)
    actual = [line for chunk in chunks for line in record_lines(chunk)]
    seqs = [seq for chunk in chunks for seq in counted(chunk).seqs.tolist()]
    own = f"{window.name}."
    ignored = {name.removeprefix(own) for name in leeway.ignore}
    general_first = sorted(leeway.tolerance.items(), key=lambda item: item[0].startswith(own))
    tolerance = {name.removeprefix(own): most for name, most in general_first}

    def difference(at: int, summary: str, row: Record) -> Difference:
        file = path.relative_to(folder.parent.parent).as_posix()
        keys = (each.name for each in window.output if each.key)
        place = ", ".join(f"{name} = {show_value(row.get(name))}" for name in keys)
        seq = seqs[at] if at < len(seqs) else last_seq
        return Difference(window.path, at + 1, seq, file, summary, place)

    for at, (line, given) in enumerate(zip(expected, actual, strict=False)):
        if line[1] == given:
            continue
        want, got = _parsed(folder, path, line, to_record), to_record(given)
        if names := [
            name
            for name in differing_fields(want, got, window.output, tolerance)
            if name not in ignored
        ]:
            found = difference(at, f"Event {at + 1:,} of {window.name} differs", got)
            found.fields = [
                Mismatch(name, show_value(want.get(name, ...)), show_value(got.get(name, ...)))
                for name in names
            ]
            return found
    at = min(len(expected), len(actual))
    if len(actual) > at:
        summary = f"Event {at + 1:,} of {window.name} was not expected"
        return difference(at, summary, to_record(actual[at]))
    if len(expected) > at:
        summary = f"Event {at + 1:,} of {window.name} never came"
        return difference(at, summary, _parsed(folder, path, expected[at], to_record))
    return None
