"""Publishes a file: once, several times, or for as long as it grows."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from weir.connectors.fs.growing import GrowingFile, begins_with, last_rotated, rotated_by_checksum
from weir.formats.codec import Decoded, deliver
from weir.formats.streams import InputFile, TextStream
from weir.kernels.chunk import Chunk
from weir.model.errors import WeirError
from weir.runtime.ports import Feed, Publisher

if TYPE_CHECKING:
    from weir.connectors.fs import FileInput

POLL_SECONDS = 0.05


class FilePublisher(Publisher):
    def __init__(self, settings: FileInput) -> None:
        self.settings = settings
        self.round = 0
        self._open = GrowingFile if settings.growing else InputFile
        self.file = self._open(settings.location)
        self.begun = False
        self.resumed: TextStream | None = None
        # Until a growing file has given a row, the text that was read fits any other file. It is
        # then known by the rotated files that are older than it, and by its unread beginning.
        self.older: list[int] | None = None
        self.beginning: list[int] | None = None
        self.passed: set[int] = set()  # the rotated files that need no reading
        settings.reader(settings.format)  # loads its kernel now, before the run's clock starts

    def _from_start(self, summed: bool, path: Path | None = None) -> TextStream:
        settings = self.settings
        if self.begun or path:  # a pipe can be opened only once
            self.file.close()
            self.file = self._open(path or settings.location)
        self.begun = True
        name, reader = str(self.file.path), settings.reader(settings.format)
        return TextStream(name, self.file.read, reader, summed)

    def _from(self, position: Any, rotated: bool) -> TextStream | None:
        """The rest of the file that has the text before `position`, if there still is one."""
        location = self.settings.location
        if rotated and self.older is not None:
            found = rotated_by_checksum(location, longer_than=position["offset"])
            if new := [path for checksum, path in found.items() if checksum not in self.older]:
                return self._rest_of(new[0], position) if len(new) == 1 else None
        if stream := self._rest_of(None, position):
            return stream
        path = last_rotated(location) if rotated else None
        return self._rest_of(path, position) if path else None

    def _rest_of(self, path: Path | None, position: Any) -> TextStream | None:
        stream, beginning = self._from_start(True, path), position.get("beginning")
        if beginning and not begins_with(self.file.path, *beginning):
            return None
        return stream if stream.skip_to(position) else None

    def top(self) -> Any:
        if not self.settings.growing:
            return None
        self.resumed = self._from_top()
        return self._position(self.resumed)

    def seek(self, position: Any) -> None:
        self.round, self.older = position["round"], position.get("older")
        self.beginning = position.get("beginning")
        self.resumed = self._from(position, rotated=self.settings.growing)
        if not self.resumed:
            raise changed_input(self.settings.location)
        if self.settings.growing:
            self.passed = set(rotated_by_checksum(self.settings.location))

    def publish(self, feed: Feed) -> None:
        if self.settings.growing:
            return self._follow(feed, self.resumed or self._start_over(feed))
        rounds = self.settings.repeats + 1
        while self.round < rounds:
            stream = self.resumed or self._from_start(feed.info.checkpointed)
            for decoded in stream:
                feed.report(progress=(self.round + self.file.progress()) / rounds)
                if not self._deliver(feed, stream, decoded):
                    return None
            self.round, self.resumed = self.round + 1, None
        return None

    def _follow(self, feed: Feed, stream: TextStream) -> None:
        path = self.settings.location
        while not feed.stopping:
            assert isinstance(self.file, GrowingFile)
            replaced = self.file.gave_way_to(path)  # asked first, so that its last lines are read
            if decoded := stream.more():
                self._deliver(feed, stream, decoded)
            elif feed.wait(POLL_SECONDS) and replaced:
                stream = self._move_on(feed, stream, self.file)

    def _move_on(self, feed: Feed, stream: TextStream, file: GrowingFile) -> TextStream:
        """An editor saves a file that begins as the old one did. Rotation may leave a copy."""
        path, position = self.settings.location, stream.position()
        rotated = file.successor(path, self.passed)
        rest = self._rest_of(rotated, position) if rotated else self._from(position, file.was_cut)
        if rest:
            return rest
        self._deliver(feed, stream, stream.rest())
        feed.log("warn", f"{path} was replaced or cut. Reading {rotated or 'it'} from the top.")
        return self._start_over(feed, rotated)

    def _from_top(self, rotated: Path | None = None) -> TextStream:
        self.older = list(rotated_by_checksum(self.settings.location))
        if not rotated:
            self.passed = set(self.older)
        stream = self._from_start(True, rotated)
        assert isinstance(self.file, GrowingFile)
        self.beginning = self.file.beginning()
        return stream

    def _start_over(self, feed: Feed, rotated: Path | None = None) -> TextStream:
        """Gives a position at once, since the file may stay empty for long."""
        stream = self._from_top(rotated)
        self._deliver(feed, stream, Decoded(Chunk.from_events(stream.reader.schema, [])))
        return stream

    def _deliver(self, feed: Feed, stream: TextStream, decoded: Decoded) -> bool:
        if len(decoded.chunk) or decoded.errors:
            self.older = self.beginning = None
        return deliver(feed, stream.name, stream.reader, decoded, self._position(stream))

    def _position(self, stream: TextStream) -> dict[str, Any]:
        known_by = {"older": self.older, "beginning": self.beginning}
        return {"round": self.round, **known_by, **stream.position()}

    def close(self) -> None:
        self.file.close()


def changed_input(name: object) -> WeirError:
    return WeirError(
        f"{name} was replaced or cut after the checkpoint. "
        "Put the original back, or remove the checkpoint to start afresh."
    )
