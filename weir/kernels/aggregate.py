"""The Aggregate kernel: running figures for each group, and one net change per group and seq."""

from __future__ import annotations

import numpy as np

from weir.kernels.batch import CODE, NULL_DOUBLE, PLACE, ROW, SEQ
from weir.kernels.cells import as_cell, as_double, emit, holds_null, number_in
from weir.kernels.extremes import add_candidate, drop_candidate, prefetch_rival
from weir.kernels.group_layout import (
    A_DOUBLE,
    ADDED_TO,
    BY_INPUT,
    CAST,
    CELL,
    COLUMN,
    COUNTED,
    DEVIATION,
    EARLIER,
    FIRST,
    GREATEST,
    HIGH,
    KIND,
    KNOWN,
    LAST,
    LATER,
    LATEST,
    LATEST_ADDED,
    LATEST_VALUE,
    LEAST,
    LOW,
    MISFITS,
    OLDEST,
    OPCODE,
    OPCODES,
    PART,
    RESULT,
    ROWS,
    SIZE,
    SPREAD,
    STATE,
    SUMMED,
    TO_DOUBLE,
    TO_WHOLE,
    TOUCH,
    TOUCHED,
    VALUES,
    A,
    B,
    Narrow,
    Place,
)
from weir.kernels.index import KEYED, assign
from weir.kernels.jit import FLAG, MATRIX, NARROW_MATRIX, VECTOR, kernel, prefetch, rare_step, step
from weir.kernels.pool import NULL, Cells
from weir.kernels.rows import BIRTHS, BORN, COUNT, END, HELD, OWNER
from weir.kernels.sums import SUM, count_term, figure, whole_sum
from weir.model.events import OP_MASK, RETENTION, Op

INSERT, UPDATE, UPSERT, DELETE, SAFE_DELETE, OLD, NEW = map(int, Op)
CACHED_GROUPS, CACHED_MEMBERS, AHEAD = 2000, 200_000, 4


@step
def _note(group: Cells, part: Narrow, cell: int, op: int, counts_as_last: bool) -> None:
    """The parts that remember or count events. `op` is INSERT, UPDATE or DELETE."""
    kind, state = part[KIND], part[STATE]
    present = not holds_null(cell, part[A_DOUBLE])
    if kind == VALUES:
        group[state] += -present if op == DELETE else present
    elif kind == OPCODES:
        group[state] += min(op, 3) == part[B]
    elif kind == OPCODE:
        if counts_as_last:
            group[state] = min(op, 3)
    elif (
        (kind == LATEST and counts_as_last)
        or (kind == LATEST_ADDED and op != DELETE)
        or (kind == LATEST_VALUE and op != DELETE and present)
        or (kind == OLDEST and not group[state + KNOWN])
    ):
        group[state + CELL], group[state + KNOWN] = cell, 1


@step
def _leave(
    group: Cells,
    parts: Narrow,
    members: Cells,
    links: Narrow,
    place: Place,
    stays: bool,
    last: bool,
) -> None:
    """Takes out a member's values. If it `stays`, new values follow, and it keeps its turn."""
    member, oldest = members[place], group[FIRST] == place
    for at in range(len(parts)):
        part = parts[at]
        if part[KIND] <= SPREAD:
            count_term(group, part, member, -1)
        elif part[KIND] <= GREATEST:
            drop_candidate(group, part, members, links, place, oldest and not stays)
        elif not stays or part[KIND] == VALUES:
            _note(group, part, member[part[A]], DELETE, last)
    if not stays:
        group[SIZE] -= 1
        # The first member's link to an earlier one is never read, which saves a cache miss.
        earlier, later = links[place, EARLIER], links[place, LATER]
        if oldest:
            group[FIRST] = later
        else:
            links[earlier, LATER], links[later, EARLIER] = later, earlier
        if group[LAST] == place:
            group[LAST] = 0 if oldest else earlier


@step
def _enter(
    group: Cells, parts: Narrow, members: Cells, links: Narrow, place: Place, stayed: bool
) -> None:
    member = members[place]
    if not stayed:
        group[SIZE] += 1
        links[place, EARLIER], links[place, LATER] = group[LAST], 0
        links[group[LAST], LATER] = place
        group[FIRST], group[LAST] = group[FIRST] or place, place
    for at in range(len(parts)):
        part = parts[at]
        if part[KIND] <= SPREAD:
            count_term(group, part, member, 1)
        elif part[KIND] <= GREATEST:
            add_candidate(group, part, members, links, place)
        else:
            _note(group, part, member[part[A]], UPDATE if stayed else INSERT, True)


@step
def _result(result: int, group: Cells, part: Narrow, members: Cells) -> tuple[int, bool]:
    """A cell, and whether it is a double."""
    state, double = part[STATE], part[A_DOUBLE] != 0
    if result <= COUNTED:
        counted = group[state] if result != ROWS else 0
        return counted if result == COUNTED else group[SIZE] - counted, False
    if result <= DEVIATION:
        return as_cell(figure(result, group, part, members)), True
    if part[KIND] == OLDEST and group[FIRST]:
        return members[group[FIRST], part[A]], double
    return group[state + CELL] if group[state + KNOWN] else NULL_DOUBLE if double else NULL, double


@step
def _write(
    group: Cells, parts: Narrow, outputs: Cells, members: Cells, log: Cells, row: int
) -> int:
    """Fills a log row's figures. Returns 0, or one more than a column whose figure did not fit."""
    misfit = 0
    for at in range(len(outputs)):
        output = outputs[at]
        part = parts[np.uint32(output[PART])]
        cell, double = _result(output[RESULT], group, part, members)
        if output[CAST] == TO_DOUBLE:
            cell = as_cell(number_in(cell, double))
        elif output[CAST] == TO_WHOLE and holds_null(cell, double):
            cell = NULL
        elif output[CAST] == TO_WHOLE:
            if output[RESULT] == SUMMED and not part[A_DOUBLE]:
                cell = whole_sum(group, part[STATE] + SUM)
            elif double:
                cell = int(as_double(cell)) if abs(as_double(cell)) < 2.0**63 else NULL
            if not output[LOW] <= cell <= output[HIGH]:
                cell, misfit = NULL, output[COLUMN] + 1
        log[np.uint32(output[COLUMN]), np.uint32(row)] = cell
    return misfit


@step
def _prefetch_row(matrix: Cells, row: int) -> None:
    start = np.int64(matrix.ctypes.data) + row * matrix.strides[0]
    for offset in range(0, matrix.strides[0] + 56, 64):
        prefetch(start + offset)


@step
def _prefetch(
    events: Cells, places: Cells, groups: Cells, parts: Narrow, members: Cells, at: int
) -> None:
    """With many groups, the time goes in waiting for memory. Asks for it a few events ahead."""
    _prefetch_row(groups, places[at + 3 * AHEAD])
    if len(members) > 1:
        _prefetch_row(members, events[at + 3 * AHEAD, PLACE])
        _prefetch_row(members, groups[places[at + 2 * AHEAD], LAST])
    if len(members) > CACHED_MEMBERS:
        last = np.uint32(groups[places[at + AHEAD], LAST])
        for each in range(len(parts)):
            if LEAST <= parts[each, KIND] <= GREATEST:
                prefetch_rival(parts[each], members, members.view(np.uint32), last)


@rare_step  # merged into its caller, its loop is a tenth slower
def _apply(
    data: Cells,
    events: Cells,
    key_copies: Narrow,
    values: Narrow,
    parts: Narrow,
    outputs: Cells,
    groups: Cells,
    members: Cells,
    log: Cells,
    marks: Cells,
    touched: Cells,
    places: Cells,
    counters: Cells,
    out: Cells,
) -> tuple[int, bool]:
    """Returns the number of events written, and whether something needs reporting.

    `key_copies` and `values` pair input columns with those of the log or of `members`. The last
    part only stands in for results that need none. `touched` is scratch space: its rows are the
    groups that the current seq has touched, and from its end, the figures that did not fit.
    """
    keeps_members, working = len(members) > 1, parts[:-1]
    links = members.view(np.uint32)
    written = waiting = counters[MISFITS] = 0
    unkeyed, scattered = False, counters[COUNT] > CACHED_GROUPS
    for at in range(len(events)):
        if scattered and at + 3 * AHEAD < len(events):
            _prefetch(events, places, groups, working, members, at)
        code, seq, row = events[at, CODE], events[at, SEQ], events[at, ROW]
        op, number = code & OP_MASK, np.uint32(places[at])
        if number:
            group, place = groups[number], np.uint32(events[at, PLACE] if keeps_members else 0)
            touch = group[TOUCH]
            if not touch:
                touched[waiting, 0], touched[waiting, 1] = number, row
                waiting += 1
            touch |= TOUCHED if code & RETENTION else TOUCHED | BY_INPUT
            if keeps_members and (op == DELETE or op == OLD):  # noqa: SIM109
                stays = op == OLD and places[at + 1] == number
                last = not (code & RETENTION and touch & ADDED_TO)
                _leave(group, working, members, links, place, stays, last)
            else:
                for value in range(len(values)):
                    members[place, values[value, 1]] = data[values[value, 0], row]
                _enter(
                    group, working, members, links, place, op == NEW and places[at - 1] == number
                )
                touch |= ADDED_TO
            group[TOUCH] = touch
        else:
            unkeyed = True
        if at + 1 < len(events) and events[at + 1, SEQ] == seq:
            continue

        for turn in range(waiting):
            number = np.uint32(touched[turn, 0])
            group = groups[number]
            old, flags = group[HELD], 0 if group[TOUCH] & BY_INPUT else RETENTION
            group[TOUCH] = marks[OWNER, old] = 0
            if not group[SIZE]:
                for column in range(len(group)):
                    group[column] = 0
                if old:
                    counters[COUNT] -= 1
                    written = emit(out, written, DELETE | flags, seq, old, number)
                continue
            new = group[HELD] = counters[END]
            counters[END] += 1
            marks[OWNER, new] = number
            for key in range(len(key_copies)):
                log[key_copies[key, 1], new] = data[key_copies[key, 0], touched[turn, 1]]
            misfit = _write(group, parts, outputs, members, log, new)
            if old:
                written = emit(out, written, OLD | flags, seq, old, number)
            else:
                counters[COUNT] += 1
                counters[BIRTHS] += 1
                group[BORN] = counters[BIRTHS]
            if misfit:
                counters[MISFITS] += 1
                touched[-counters[MISFITS], 0], touched[-counters[MISFITS], 1] = written, misfit - 1
            written = emit(out, written, (NEW if old else INSERT) | flags, seq, new, number)
        waiting = 0
    return written, unkeyed or counters[MISFITS] > 0


@step
def _members_needed(events: Cells) -> int:
    highest = 0
    for at in range(len(events)):
        highest = max(highest, events[at, PLACE])
    return highest + 1


@kernel(*KEYED, FLAG, *[NARROW_MATRIX] * 3, *[MATRIX] * 6, VECTOR, VECTOR, MATRIX)
def aggregate(
    data: Cells,
    events: Cells,
    keys: Cells,
    entries: Cells,
    buckets: Cells,
    rows_leave: bool,
    key_copies: Narrow,
    values: Narrow,
    parts: Narrow,
    outputs: Cells,
    groups: Cells,
    members: Cells,
    log: Cells,
    marks: Cells,
    touched: Cells,
    places: Cells,
    counters: Cells,
    out: Cells,
) -> tuple[int, int, int, bool]:
    """Returns the members needed, the new keys, the events written, and if anything went wrong.

    If `members` is shorter than is needed, it does nothing.
    """
    needed = _members_needed(events) if rows_leave else 0
    if needed > len(members):
        return needed, 0, 0, False
    added = assign(data, events, keys, entries, buckets, places)
    written, faulty = _apply(
        data,
        events,
        key_copies,
        values,
        parts,
        outputs,
        groups,
        members,
        log,
        marks,
        touched,
        places,
        counters,
        out,
    )
    return needed, added, written, faulty
