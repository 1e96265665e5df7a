"""Commands as the bytes that Redis reads."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from hiredis import pack_command

from weir.kernels.chunk import text_buffers

Command = tuple[Any, ...]


class Packed(NamedTuple):
    data: Any
    commands: int


_MULTI, _EXEC = Packed(pack_command(("MULTI",)), 1), Packed(pack_command(("EXEC",)), 1)


def packed(commands: Sequence[Command]) -> Packed:
    return Packed(b"".join(map(pack_command, commands)), len(commands))


def packed_columns(*arguments: Any) -> Packed:
    """Each argument is a text for all, or else a list or Arrow array with one for each command."""
    pieces: list[Any] = []
    between = b"*%d" % len(arguments)
    for each in arguments:
        if isinstance(each, str):
            between += b"\r\n$%d\r\n%b" % (len(data := each.encode()), data)
        else:
            column = pa.array(each, pa.binary()) if isinstance(each, list) else each
            lengths = pc.binary_length(column).cast(pa.string()).view(pa.binary())
            pieces += _fixed(between + b"\r\n$"), lengths, _fixed(b"\r\n"), column
            between = b""
    joined = pc.binary_join_element_wise(*pieces, _fixed(between + b"\r\n"), _fixed(b""))
    letters, bounds = text_buffers(joined)
    return Packed(letters[: bounds[-1]], len(joined))


@lru_cache
def _fixed(data: bytes) -> Any:
    return pa.scalar(data, pa.binary())


def transaction(*parts: Packed) -> Packed:
    whole = [_MULTI, *parts, _EXEC]
    return Packed(b"".join([each.data for each in whole]), sum([each.commands for each in whole]))
