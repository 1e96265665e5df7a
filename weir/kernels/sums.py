"""A group's sums. Each is a pair of doubles, with a tally of what even the pair could not hold."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from weir.kernels.cells import as_cell, as_double, number_in
from weir.kernels.group_layout import (
    A_DOUBLE,
    B_DOUBLE,
    DEVIATION,
    FIRST,
    KIND,
    LATER,
    MEAN,
    RATIO,
    SPREAD,
    STATE,
    TOTAL,
    WEIGHTED,
    A,
    B,
    Narrow,
)
from weir.kernels.jit import rare_step, step
from weir.kernels.pool import NULL, Cells

# The state of a sum: finite terms, infinite ones, a shift, and one or two (high, low, lost).
TERMS, ABOVE, BELOW, SHIFT, SUM, SECOND_SUM, SUMS_WIDTH = 0, 1, 2, 3, 4, 7, 10

# The relative error past which a sum, or a deviation's squares, is recomputed from the members.
TOLERANCE, SPREAD_TOLERANCE = 1e-16, 1e-11
EXACT = 2**53
SQUARABLE = 1e145  # a larger value would overflow a sum of squares, so it counts as infinite


@step
def _two_sum(a: float, b: float) -> tuple[float, float]:
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


@step
def _accumulate(group: Cells, at: int, term: float) -> None:
    high, error = _two_sum(as_double(group[at]), term)
    low, lost = _two_sum(as_double(group[at + 1]), error)
    group[at], group[at + 1] = as_cell(high), as_cell(low)
    if lost:
        group[at + 2] = as_cell(as_double(group[at + 2]) + abs(lost))


@step
def _sum(group: Cells, at: int) -> Any:
    high = as_double(group[at])
    return high if math.isinf(high) else high + as_double(group[at + 1])


@step
def _is_sound(group: Cells, at: int) -> Any:
    return not group[at + 2] or as_double(group[at + 2]) <= TOLERANCE * abs(_sum(group, at))


@step
def count_term(group: Cells, part: Narrow, member: Cells, sign: int) -> None:
    kind, state = part[KIND], part[STATE]
    term = weight = number_in(member[part[A]], part[A_DOUBLE])
    if kind == WEIGHTED:
        value = number_in(member[part[B]], part[B_DOUBLE])
        if value != value:
            return
        term = weight * value if math.isfinite(weight) else math.nan
    if weight != weight:
        return
    if not math.isfinite(term) or (kind == SPREAD and abs(term) > SQUARABLE):
        # An undefined term counts as both infinities.
        group[state + ABOVE] += sign * (not term < 0)
        group[state + BELOW] += sign * (not term > 0)
        if kind == WEIGHTED and math.isfinite(weight):
            _accumulate(group, state + SECOND_SUM, sign * weight)
        return
    if kind == SPREAD:
        if not group[state + TERMS]:
            for at in range(state + SUM, state + SUMS_WIDTH):
                group[at] = 0
            group[state + SHIFT] = as_cell(term)
        term -= as_double(group[state + SHIFT])
        _accumulate(group, state + SECOND_SUM, sign * term * term)
    elif kind == WEIGHTED:
        _accumulate(group, state + SECOND_SUM, sign * weight)
    elif not part[A_DOUBLE] and abs(term) >= EXACT:
        rest = member[part[A]] & 0xFFFF
        term = float(member[part[A]] - rest)
        _accumulate(group, state + SUM, float(sign * rest))
    group[state + TERMS] += sign
    _accumulate(group, state + SUM, sign * term)


@rare_step
def _recount(group: Cells, part: Narrow, members: Cells) -> None:
    """Sums the members afresh, and for a deviation moves the shift to their mean."""
    state = part[STATE]
    for again in range(2 if part[KIND] == SPREAD else 1):
        shift = as_double(group[state + SHIFT]) + _sum(group, state + SUM) / group[state + TERMS]
        for at in range(state, state + (SECOND_SUM if part[KIND] == TOTAL else SUMS_WIDTH)):
            group[at] = 0
        # The first pass shifts by a member. A term counted in advance keeps the second's shift.
        group[state + TERMS], group[state + SHIFT] = again, as_cell(shift)
        place = group[FIRST]
        while place:
            count_term(group, part, members[place], 1)
            place = members[place].view(np.uint32)[LATER]
        group[state + TERMS] -= again


@step
def _squares(group: Cells, state: int) -> Any:
    """The sum of squared distances from the mean."""
    total = _sum(group, state + SUM)
    return _sum(group, state + SECOND_SUM) - total * total / group[state + TERMS]


@step
def figure(result: int, group: Cells, part: Narrow, members: Cells) -> Any:
    """A sum, mean, ratio or deviation. NaN is null."""
    state = part[STATE]
    terms, above, below = group[state + TERMS], group[state + ABOVE], group[state + BELOW]
    if above or below:
        if (above and below) or result == DEVIATION:
            return math.nan
        total = math.inf if above else -math.inf
        weights = _sum(group, state + SECOND_SUM) if result == RATIO else 1.0
        return total / weights if weights else math.nan
    if not terms:
        return math.nan
    if result == DEVIATION:
        if terms == 1:
            return 0.0
        doubt = 3e-16 * _sum(group, state + SECOND_SUM) + as_double(group[state + SECOND_SUM + 2])
        lost = as_double(group[state + SUM + 2])  # from the plain sum, which is squared too
        doubt += lost * (2 * abs(_sum(group, state + SUM)) + lost) / terms
        sound = doubt <= SPREAD_TOLERANCE * _squares(group, state)
    else:
        sound = _is_sound(group, state + SUM)
        sound &= result != RATIO or _is_sound(group, state + SECOND_SUM)
    if not sound and group[FIRST]:
        _recount(group, part, members)
    if result == DEVIATION:
        return math.sqrt(abs(_squares(group, state)) / (terms - 1))
    total = _sum(group, state + SUM)
    if result == RATIO:
        weights = _sum(group, state + SECOND_SUM)
        return total / weights if weights else math.nan
    return total / terms if result == MEAN else total


@step
def whole_sum(group: Cells, at: int) -> int:
    """Exact beyond 2**53. NULL if it does not fit."""
    high, low = _two_sum(as_double(group[at]), as_double(group[at + 1]))
    if abs(high) > 2.0**63 or (abs(high) == 2.0**63 and high * low >= 0):
        return NULL
    half = int(high / 2)  # 2**63 itself would not convert
    return int(high) if abs(high) < EXACT else half + int(low) + half
