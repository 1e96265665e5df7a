"""A group's least and greatest values.

While members leave in the order that they came, a group keeps only those that could yet be the
best, in a queue. After any other change it keeps them all, in a pairing heap.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from weir.kernels.cells import MAGNITUDE_BITS, holds_null
from weir.kernels.group_layout import (
    A_DOUBLE,
    CELL,
    FIRST,
    KIND,
    KNOWN,
    LATER,
    LEAST,
    STATE,
    VALUE_WIDTH,
    A,
    B,
    Narrow,
    Place,
)
from weir.kernels.jit import prefetch, rare_step, step
from weir.kernels.pool import Cells

# An extreme's state is a remembered value and then these. Its node is among a member's links.
BEST, TAIL, IS_HEAP, EXTREME_WIDTH = range(VALUE_WIDTH, VALUE_WIDTH + 4)
CHILD, NEXT, PREVIOUS, NODE_WIDTH = range(4)


@step
def _rank(cell: int, part: Narrow) -> int:
    """An integer that is lower for a better value."""
    ordered = cell ^ (cell >> 63 & MAGNITUDE_BITS) if part[A_DOUBLE] else cell
    return ordered if part[KIND] == LEAST else ~ordered


@step
def _meld(members: Cells, links: Narrow, part: Narrow, a: Place, b: Place) -> Any:
    if _rank(members[b, part[A]], part) < _rank(members[a, part[A]], part):
        a, b = b, a
    node = part[B]
    child = links[a, node + CHILD]
    links[b, node + NEXT], links[b, node + PREVIOUS] = child, a
    links[child, node + PREVIOUS] = links[a, node + CHILD] = b
    return a


@rare_step
def _heap_add(members: Cells, links: Narrow, part: Narrow, root: int, place: Place) -> Any:
    links[place, part[B] + CHILD] = 0
    return _meld(members, links, part, root, place) if root else place


@rare_step
def _heap_remove(members: Cells, links: Narrow, part: Narrow, root: int, place: Place) -> int:
    node = part[B]
    if place == root:
        root = 0
    else:
        before, after = links[place, node + PREVIOUS], links[place, node + NEXT]
        links[before, node + (CHILD if links[before, node + CHILD] == place else NEXT)] = after
        links[after, node + PREVIOUS] = before
    child, pairs = links[place, node + CHILD], 0
    while child:
        sibling = np.int64(links[child, node + NEXT])
        following = links[sibling, node + NEXT] if sibling else 0
        pair = _meld(members, links, part, child, sibling) if sibling else child
        links[pair, node + NEXT] = pairs
        pairs, child = pair, following
    merged = 0
    while pairs:
        following = links[pairs, node + NEXT]
        merged = _meld(members, links, part, merged, pairs) if merged else pairs
        pairs = following
    return _meld(members, links, part, root, merged) if root and merged else root or merged


@rare_step
def _become_heap(group: Cells, part: Narrow, members: Cells, links: Narrow) -> None:
    root, place = 0, group[FIRST]
    while place:
        if not holds_null(members[place, part[A]], part[A_DOUBLE]):
            root = _heap_add(members, links, part, root, place)
        place = links[place, LATER]
    group[part[STATE] + BEST], group[part[STATE] + IS_HEAP] = root, 1


@step
def _prefetch_candidate(members: Cells, part: Narrow, place: Place) -> None:
    """The next in a queue may have been left alone for long, and so be out of the cache."""
    start = np.int64(members.ctypes.data) + np.int64(place) * members.strides[0]
    prefetch(start + 8 * np.int64(part[A]))
    prefetch(start + 4 * np.int64(part[B] + PREVIOUS))


@step
def prefetch_rival(part: Narrow, members: Cells, links: Narrow, last: Place) -> None:
    """The candidate that a new member meets once it has beaten the last."""
    _prefetch_candidate(members, part, links[last, part[B] + PREVIOUS])


@step
def add_candidate(group: Cells, part: Narrow, members: Cells, links: Narrow, place: Place) -> None:
    state, node, cell = part[STATE], part[B], members[place, part[A]]
    if holds_null(cell, part[A_DOUBLE]):
        return
    rank, best = _rank(cell, part), group[state + BEST]
    if group[state + IS_HEAP]:
        best = group[state + BEST] = _heap_add(members, links, part, best, np.int64(place))
        if best == place:
            group[state + CELL], group[state + KNOWN] = cell, 1
        return
    if not group[state + KNOWN] or rank <= _rank(group[state + CELL], part):
        group[state + BEST], group[state + CELL], group[state + KNOWN] = place, cell, 1
    elif place:
        tail = np.uint32(group[state + TAIL])
        while _rank(members[tail, part[A]], part) >= rank:
            tail = links[tail, node + PREVIOUS]
        links[tail, node + NEXT], links[place, node + PREVIOUS] = place, tail
        _prefetch_candidate(members, part, links[tail, node + PREVIOUS])
    links[place, node + NEXT], group[state + TAIL] = 0, place


@step
def drop_candidate(
    group: Cells, part: Narrow, members: Cells, links: Narrow, place: Place, in_turn: bool
) -> None:
    state = part[STATE]
    if not in_turn and not group[state + IS_HEAP]:
        _become_heap(group, part, members, links)
    before = best = group[state + BEST]
    if not group[state + IS_HEAP]:
        if best == place:
            best = links[place, part[B] + NEXT]
    elif not holds_null(members[place, part[A]], part[A_DOUBLE]):
        best = _heap_remove(members, links, part, best, np.int64(place))
    if best != before:
        group[state + BEST], group[state + KNOWN] = best, best != 0
        group[state + CELL] = members[best, part[A]]
        _prefetch_candidate(members, part, links[best, part[B] + NEXT])
