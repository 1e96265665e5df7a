"""Where the Aggregate kernel keeps each thing.

A group's state is its row of the index's holders, and is all zero while the group is empty. Where
rows can leave, each has a row of `members`, at its place upstream, in a list in arrival order.
Where they can't, member 0 holds the current event alone.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Narrow = NDArray[np.uint32]
Place = Any  # an integer, unsigned where that makes indexing quicker

# A group: after HELD and BORN come these, and then the state of each part.
SIZE, FIRST, LAST, TOUCH, GROUP_WIDTH = range(2, 7)
TOUCHED, BY_INPUT, ADDED_TO = 1, 2, 4
# A member is one cell of links, its values, and then more links: a node for each extreme.
# `links` is the same memory as `members`, seen in half cells.
EARLIER, LATER, FIRST_VALUE = 0, 1, 1
MISFITS = 4  # in `counters`

# A row of `parts`. A and B are columns of `members`; B is the node of an extreme.
KIND, STATE, A, A_DOUBLE, B, B_DOUBLE = range(6)
TOTAL, WEIGHTED, SPREAD, LEAST, GREATEST = range(5)
OLDEST, LATEST, LATEST_ADDED, LATEST_VALUE, OPCODE, OPCODES, VALUES = range(5, 12)
# The state of a remembered value.
CELL, KNOWN, VALUE_WIDTH = range(3)

# A row of `outputs`. A whole result must lie within LOW and HIGH.
RESULT, PART, COLUMN, CAST, LOW, HIGH = range(6)
ROWS, NULLS, COUNTED, SUMMED, MEAN, RATIO, DEVIATION, REMEMBERED = range(8)
AS_IS, TO_DOUBLE, TO_WHOLE = range(3)
