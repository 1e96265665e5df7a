"""A child's job: turns a run's journal into a saved test."""

import csv
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from weir.driver.journal.moments import open_past
from weir.driver.journal.replay import Replay
from weir.driver.journal.segments import Cause, Move, Segment, joined
from weir.driver.suite import folders
from weir.driver.suite.rows import Gathering, record_lines
from weir.editing.tested_names import leeway_now, paths_now
from weir.kernels.chunk import Chunk
from weir.model.convert import iso_time, moment_of
from weir.model.errors import WeirError
from weir.model.schema import FieldType

MOST_EVENTS = 50_000
CLOCK_COLUMNS = ["time", "source", "events", "block_size", "transactional"]


def keep(link: object, folder: str, home: str, name: str, finished: bool) -> dict[str, Any]:
    """Replaces any test of that name, but keeps its tolerances and ignored fields."""
    past = open_past(folder, home)
    journal, head = past.journal, past.journal.segments[0]
    moves = _first_moves(head)
    inputs = [move for move in moves if move.cause == Cause.INPUT]
    if not inputs:
        raise WeirError("No events came in during this run, so there is nothing to test.")
    whole = moves == head.moves and head.last == past.last and not journal.cut_short

    replay = Replay(past.plan, journal, [head])
    gathering = Gathering(replay.engine, past.plan.windows.values())
    replay.run_to(moves[-1].last)
    events = gathering.events()
    # A Source mostly repeats its input, so it is checked only if nothing else has any events.
    derived = {window: chunks for window, chunks in events.items() if window.inputs}
    checked = derived if any(derived.values()) else events
    expected = {window.path: chunks for window, chunks in checked.items()}

    counts = Counter[str]()
    for move in inputs:
        counts[move.window] += move.count
    published = {
        path: [joined(past.plan.windows[path].output, head.tapes[Cause.INPUT, path])[:count]]
        for path, count in counts.items()
    }
    destination = folders.folder_of(Path(home), name)
    settings = folders.Settings(
        seed=journal.seed,
        started=moment_of(journal.started),
        ended=moment_of(journal.ended if whole else moves[-1].now),
        finished=finished and whole,
    )
    if destination.exists():
        if name not in folders.names_in(Path(home)):
            raise WeirError(f"tests/{name} exists, and is not a saved test. Choose another name.")
        earlier = folders.read_settings(destination)
        leeway = leeway_now(earlier, paths_now(past.plan.project.element, destination, earlier))
        settings.ignore, settings.tolerance = leeway.ignore, leeway.tolerance

    destination.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=".weir-", dir=destination.parent) as scratch:
        new = Path(scratch, "new")
        folders.write_settings(new, settings)
        _write_clock(new / folders.CLOCK, inputs)
        _write_rows(new, "input", published)
        _write_rows(new, "expected", expected)
        if destination.exists():
            destination.rename(Path(scratch, "old"))
        new.rename(destination)
    return {"name": name, "events": counts.total(), "whole": whole}


def _first_moves(head: Segment) -> list[Move]:
    """Up to the limit, in whole blocks, with all that the last input leads to."""
    moves: list[Move] = []
    room = MOST_EVENTS
    for move in head.moves:
        if move.cause == Cause.INPUT:
            if move.count > room:
                count = room - room % move.block_size
                return [*moves, replace(move, count=count)] if count else moves
            room -= move.count
        moves.append(move)
    return moves


def _write_clock(path: Path, inputs: list[Move]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(CLOCK_COLUMNS)
        for move in inputs:
            time, whole = iso_time(FieldType.STAMP, move.now), str(move.transactional).lower()
            table.writerow([time, move.window, move.count, move.block_size, whole])


def _write_rows(folder: Path, kind: str, windows: dict[str, list[Chunk]]) -> None:
    for window, chunks in windows.items():
        path = folders.rows_file(folder, kind, window)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="\n") as file:
            for chunk in chunks:
                file.writelines(f"{line}\n" for line in record_lines(chunk, kind == "input"))
