"""A file or a socket as UTF-8 bytes, and those bytes as events."""

from __future__ import annotations

import codecs
import gzip
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from weir.formats.codec import LONGEST_QUOTE, LONGEST_RECORD, Decoded, Reader
from weir.model.errors import WeirError

# A small first block shows the first rows at once. The largest is about 32,000 short rows.
FIRST_BLOCK = 16 << 10
LARGEST_BLOCK = 2 << 20
GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns what can go wrong with an input file into a message."""
    try:
        yield
    except FileNotFoundError:
        raise WeirError(f"The input file {path} does not exist.") from None
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise WeirError(f"The compressed file {path} is damaged or cut short: {error}.") from None
    except OSError as error:
        raise WeirError(f"Can't read {path}: {error.strerror or error}.") from None


class InputFile:
    """A file's bytes, unpacked if it is gzip."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path):
            self.raw = path.open("rb")
            self.packed = self.raw.peek(2).startswith(GZIP_MAGIC)
        self.file: IO[bytes] | gzip.GzipFile = (
            gzip.GzipFile(fileobj=self.raw) if self.packed else self.raw
        )

    def read(self, size: int) -> bytes:
        with reading(self.path):
            return self.file.read(size)

    def progress(self) -> float:
        size = os.fstat(self.raw.fileno()).st_size
        return min(self.raw.tell() / size, 1) if size else 1

    def close(self) -> None:
        self.raw.close()


class TextStream:
    """Feeds a reader with blocks that grow, and keeps the position after the last whole record.

    With `summed`, the position has a checksum of all the text before it.
    """

    def __init__(
        self,
        name: str,
        read: Callable[[int], bytes],
        reader: Reader,
        summed: bool = False,
    ) -> None:
        self.name = name
        self.reader = reader
        self.encoding = encoding = reader.dialect.encoding
        self._read = read
        self._decoder = None if encoding == "utf-8" else codecs.getincrementaldecoder(encoding)()
        self._pending = b""
        self._size = FIRST_BLOCK
        self._offset = 0
        self._unread = False  # whether the reader has yet to see some of what is pending
        self._sum = 0 if summed else None

    @property
    def unfinished(self) -> str:
        return self._pending[:LONGEST_QUOTE].decode(errors="replace").strip()

    def position(self) -> dict[str, Any]:
        return {"offset": self._offset, "sum": self._sum, "reader": self.reader.save()}

    def skip_to(self, position: dict[str, Any]) -> bool:
        """False if the text before the position is no longer the same."""
        self._sum = 0
        while left := position["offset"] - self._offset:
            if not self._pending and not self._fill(LARGEST_BLOCK):
                return False
            self._use(min(left, len(self._pending)))
        if self._offset:  # else the reader follows the settings, which may have changed
            self.reader.restore(position["reader"])
        self._unread = bool(self._pending)
        return position["sum"] in (None, self._sum)

    def more(self) -> Decoded | None:
        """The events of the next block, or None if there are no more bytes for now."""
        # A long record doubles the block, so that it is not searched again and again.
        if not self._unread and not self._fill(max(self._size, len(self._pending))):
            return None
        self._unread = False
        self._size = min(self._size * 2, LARGEST_BLOCK)
        decoded = self._decode(final=False)
        if len(self._pending) > 2 * LONGEST_RECORD and not decoded.errors:
            limit = LONGEST_RECORD >> 20
            raise WeirError(f"{self.name}, line {self.reader.line}: a record is over {limit} MB.")
        return decoded

    def rest(self) -> Decoded:
        """What is left when the input has ended."""
        self._append(b"", final=True)
        return self._decode(final=True)

    def __iter__(self) -> Iterator[Decoded]:
        yield from iter(self.more, None)
        yield self.rest()

    def _fill(self, size: int) -> bool:
        data = self._read(size)
        self._append(data)
        return bool(data)

    def _append(self, data: bytes, final: bool = False) -> None:
        if self._decoder:
            try:
                data = self._decoder.decode(data, final).encode()
            except UnicodeError as error:
                raise WeirError(f"{self.name} is not {self.encoding} text: {error}.") from None
        self._pending += data.replace(b"\0", b"") if self.reader.dialect.strip_nuls else data

    def _decode(self, final: bool) -> Decoded:
        if not self._offset and self._pending.startswith(codecs.BOM_UTF8):
            self._use(len(codecs.BOM_UTF8))
        if not self._offset and self._pending[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            raise WeirError(f"{self.name} is UTF-16 text. Set the encoding to utf-16.")
        decoded = self.reader.read(self._pending, final)
        self._use(decoded.used)
        return decoded

    def _use(self, count: int) -> None:
        if self._sum is not None:
            self._sum = zlib.crc32(memoryview(self._pending)[:count], self._sum)
        self._offset += count
        self._pending = self._pending[count:]


def read_events(path: Path, reader: Reader) -> Iterator[Decoded]:
    """A whole file, block by block. The caller stops at an error that it does not skip."""
    with closing(InputFile(path)) as file:
        yield from TextStream(str(path), file.read, reader)
