"""What anything that keeps a table in step by key needs of its events."""

from typing import TYPE_CHECKING

from weir.model.errors import WeirError
from weir.model.events import PARTIAL, Kind
from weir.model.window import Window

if TYPE_CHECKING:
    from weir.kernels.batch import Batch
    from weir.kernels.chunk import Chunk


def require_whole_rows(window: Window, chunk: "Chunk | Batch") -> None:
    """The nulls of a partial update would empty the columns that it means to leave alone."""
    if window.kind is Kind.UPSERTS and (chunk.codes & PARTIAL).any():
        raise WeirError("A partial update needs a window that keeps rows. Give this one an index.")
