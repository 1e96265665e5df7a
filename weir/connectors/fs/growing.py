"""A file that is read while others add to it, cut it and rotate it."""

from __future__ import annotations

import glob
import os
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from weir.formats.streams import InputFile, reading
from weir.model.errors import WeirError

OVERLAP = 4096  # bytes
BEGINNING = 64 << 10


class GrowingFile(InputFile):
    """Each read overlaps the last, so a cut shows even if the file has since been refilled."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.was_cut = False
        self._offset = 0
        self._last = b""
        self._written_before_opening = os.fstat(self.raw.fileno()).st_mtime_ns

    def read(self, size: int) -> bytes:
        if self.packed:
            self.was_cut |= os.fstat(self.raw.fileno()).st_size < self.raw.tell()
            return b"" if self.was_cut else super().read(size)
        known = len(self._last)
        with reading(self.path):
            data = os.pread(self.raw.fileno(), known + size, self._offset - known)
        self.was_cut |= not data.startswith(self._last)
        if self.was_cut:
            return b""
        self._offset += len(data) - known
        self._last = data[-OVERLAP:]
        return data[known:]

    def beginning(self, size: int = OVERLAP) -> list[int]:
        """The length and checksum of its first text, whether or not that has been read."""
        with reading(self.path):
            text = b"" if self.packed else os.pread(self.raw.fileno(), size, 0)
        return [len(text), zlib.crc32(text)]

    def successor(self, path: Path, passed: set[int]) -> Path | None:
        """The first file that `path` was rotated to since this one, or the copy of one that is cut.

        `passed` has the checksums of those that need no reading. This adds to it.
        """
        since = self._written_before_opening
        if not self.was_cut:
            since = os.fstat(self.raw.fileno()).st_mtime_ns
            passed.add(self.beginning(BEGINNING)[1])
        found = rotated_by_checksum(path)
        unread = [(_written(found[key]), key) for key in found.keys() - passed]
        if later := [each for each in unread if each[0] >= since]:
            _, first = min(later)
            passed.add(first)
            return found[first]
        return None

    def gave_way_to(self, path: Path) -> bool:
        """Until the new file has text, its writer may still be adding to this one."""
        try:
            named = path.stat()
        except FileNotFoundError:
            return False
        same = os.path.samestat(named, os.fstat(self.raw.fileno()))
        return named.st_size > 0 and (self.was_cut or not same)


def _written(path: Path) -> int:
    with reading(path):
        return path.stat().st_mtime_ns


def begins_with(path: Path, length: int, checksum: int) -> bool:
    with closing(InputFile(path)) as file:
        return zlib.crc32(file.read(length)) == checksum


def _rotated(path: Path) -> Iterator[Path]:
    """Such files as app.log.1, app.log.1.gz and app.log-20250101."""
    return path.parent.glob(f"{glob.escape(path.name)}[-._][0-9]*")


def last_rotated(path: Path) -> Path | None:
    try:
        return max(_rotated(path), key=lambda each: each.stat().st_mtime_ns, default=None)
    except FileNotFoundError:  # a rotation is under way
        return None


def rotated_by_checksum(path: Path, longer_than: int = 0) -> dict[int, Path]:
    """A file is known by how its text begins, which outlasts renaming, copying and gzip."""
    found = {}
    for each in filter(Path.is_file, _rotated(path)):
        with suppress(WeirError), closing(InputFile(each)) as file:  # it may be half packed
            if len(beginning := file.read(BEGINNING)) > longer_than:
                found[zlib.crc32(beginning)] = each
    return found
