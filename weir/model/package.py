"""A project on disk: a loose XML file, a folder, or a zipped package."""

import codecs
import os
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from weir.model.disk import open_streaming
from weir.model.errors import WeirError

MODEL = "model/model.xml"
OUTPUT = "output"

MAX_XML_BYTES = 32 * 2**20
MAX_UNPACKED_BYTES = 8 * 2**30
MAX_CODE_BYTES, MAX_CODE_FILES = 2**20, 500
MAX_FILES = 20_000
# Real data packs to about a tenth. Only a bomb is both large and packed this tightly.
MAX_PACKING, SMALL_BYTES = 200, 256 * 2**20

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Python has these too, but no XML is saved in them, and they can yield what is not text.
_OTHER_CODECS = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError)
_DECLARED = re.compile(r"""(?<=^<\?xml)(\s[^>]*?encoding\s*=\s*["'])([\w.-]+)""")
_PROJECT_ROOT = re.compile(r"<(project|engine)[\s>/]")
_NO_TEXT = re.compile("[\0\ud800-\udfff]")
_DATA = {".csv", ".tsv", ".json", ".jsonl", ".parquet"}
_CLUTTER = {"__MACOSX", "__pycache__", "node_modules"}


class PackageError(WeirError):
    """A project's files cannot be read or written. The message is for the user."""


@dataclass(frozen=True)
class Package:
    raw: bytes
    text: str
    home: Path
    model_path: Path
    output: Path


@contextmanager
def open_package(path: str | Path) -> Iterator[Package]:
    """Open an .xml, a .zip or a folder. A zip's files last only as long as the context."""
    path = Path(path).resolve()
    if not path.exists():
        raise PackageError(f"There is no file or folder {path}.")
    if path.is_file() and path.suffix.lower() in _DATA:
        raise PackageError(f"{path.name} is data, not a project. `weir infer` makes one from it.")
    if path.is_file() and is_zip(path.name):
        with tempfile.TemporaryDirectory(prefix="weir-") as scratch, path.open("rb") as archive:
            unpack(archive, Path(scratch))
            yield _read(find_model(Path(scratch).resolve()), path.parent / OUTPUT)
    else:
        model = find_model(path) if path.is_dir() else path
        yield _read(model, home_of(model) / OUTPUT)


def _read(model: Path, output: Path) -> Package:
    raw = read_model(model)
    return Package(raw, decode(raw), home_of(model), model, output)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def home_of(model: Path) -> Path:
    """The folder that @ESP_PROJECT_HOME@ means."""
    return model.parent.parent if model.parent.name == "model" else model.parent


def read_model(model: Path) -> bytes:
    try:
        with model.open("rb") as file:
            raw = file.read(MAX_XML_BYTES + 1)
    except OSError as error:
        raise PackageError(f"Cannot read {model}: {error.strerror}.") from error
    if len(raw) > MAX_XML_BYTES:
        raise PackageError(f"{model.name} is over the limit of {MAX_XML_BYTES // 2**20} MB of XML.")
    return raw


def find_model(folder: Path) -> Path:
    """The project's XML: model/model.xml, or else the one project among the topmost XML files."""
    for usual in (MODEL, "model.xml"):
        if (folder / usual).is_file():
            return folder / usual
    found = [
        path
        for path in list_files(folder)
        if path.suffix.lower() == ".xml" and looks_like_project(path)
    ]
    found = [path for path in found if path.match(MODEL)] or found
    if not found:
        raise PackageError(f"No project was found: there is no {MODEL}, nor other project XML.")
    depth = min(len(path.parts) for path in found)
    first, *others = [path for path in found if len(path.parts) == depth]
    if others:
        names = ", ".join(path.relative_to(folder).as_posix() for path in [first, *others[:4]])
        raise PackageError(f"There are several projects ({names}). Choose one XML file.")
    return first


def looks_like_project(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2**16)
    # Dropping zero bytes lets the same pattern find the root in UTF-16.
    return bool(_PROJECT_ROOT.search(start.replace(b"\0", b"").decode("latin-1")))


def _encoding(raw: bytes) -> tuple[bytes, str]:
    """XML names its encoding by a byte order mark or a declaration, and is otherwise UTF-8."""
    for mark, name in _MARKS.items():
        if raw.startswith(mark):
            return mark, name
    return b"", _declared(raw[:200].decode("latin-1"))


def _declared(text: str) -> str:
    match = _DECLARED.match(text, len("<?xml"))
    # A declaration that could be read as ASCII is left over from an earlier save as UTF-16.
    return match[2] if match and not match[2].lower().startswith("utf-16") else "utf-8"


def _character_set(name: str) -> str:
    if codecs.lookup(name).name in _OTHER_CODECS:
        raise LookupError(name)
    return name


def decode(raw: bytes) -> str:
    """The text of an XML file, with its line endings as they are."""
    mark, name = _encoding(raw)
    try:
        return raw[len(mark) :].decode(_character_set(name))
    except LookupError:
        raise PackageError(f"The XML declares the encoding {name}, which is unknown.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PackageError(
            f"Line {line} of the XML is not valid {name}. Save the file as UTF-8, or name its "
            'encoding in the first line, as in <?xml version="1.0" encoding="windows-1252"?>.'
        ) from None


def encode(text: str, like: bytes = b"") -> bytes:
    """The bytes to save for `text`, in the manner of the file `like` that it was read from."""
    if bad := _NO_TEXT.search(text):
        raise PackageError(f"XML cannot hold the character U+{ord(bad[0]):04X}. Remove it.")
    mark, name = _encoding(like)
    if not mark:
        name = _declared(text)
    try:
        return mark + text.encode(_character_set(name))
    except (LookupError, UnicodeEncodeError):
        # Character references mean nothing inside CDATA, so the file must change its encoding.
        return _DECLARED.sub(r"\1UTF-8", text, count=1).encode()


def inside(folder: Path, name: str) -> Path:
    """`name` within `folder`. Refuses any path or link that leads out of it."""
    relative = PurePosixPath(name.replace("\\", "/"))
    plain = not _NO_TEXT.search(name) and all(
        len(os.fsencode(part)) < 256 for part in relative.parts
    )
    if not relative.parts or not plain:
        raise PackageError(f"{name!r} cannot be the name of a file.")
    path = folder / relative
    outward = relative.is_absolute() or PureWindowsPath(name).drive or ".." in relative.parts
    if outward or not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
        raise PackageError(f"The path {name!r} leads out of the project.")
    return path


def unpack(archive: IO[bytes], folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as package:
            entries = [entry for entry in package.infolist() if not entry.filename.endswith("/")]
            _check_limits(entries, archive.seek(0, os.SEEK_END))
            for entry in entries:
                path = inside(folder, entry.filename)
                if "__MACOSX" in path.parts or entry.filename.endswith("\\"):
                    continue
                path.parent.mkdir(parents=True, exist_ok=True)
                # zipfile stops at the size that an entry claims, so the limits hold.
                with package.open(entry) as packed, path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (*_DAMAGED, NotImplementedError) as error:
        raise PackageError(f"The zip cannot be read: {error}.") from error
    except OSError as error:
        raise PackageError(f"The zip cannot be unpacked: {error.strerror or error}.") from error


def _check_limits(entries: list[zipfile.ZipInfo], packed: int) -> None:
    size = sum(entry.file_size for entry in entries)
    if len(entries) > MAX_FILES:
        raise PackageError(f"The zip holds {len(entries):,} files; the limit is {MAX_FILES:,}.")
    if size > min(MAX_UNPACKED_BYTES, max(SMALL_BYTES, packed * MAX_PACKING)):
        raise PackageError(
            f"The zip would unpack to {size // 2**20:,} MB. The limit is "
            f"{MAX_UNPACKED_BYTES // 2**30} GB, and {MAX_PACKING} times the zip's own size."
        )
    for entry in entries:
        # zipfile unpacks the others a whole read at a time, however much that turns out to be.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise PackageError("The zip uses an unusual compression. Pack it with Deflate.")
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise PackageError(f"{entry.filename!r} in the zip is a link; pack the file itself.")
        if entry.flag_bits & 1:
            raise PackageError("The zip is protected by a password. Pack it without one.")


def list_files(home: Path, among: Collection[Path] | None = None) -> Iterator[Path]:
    """The files that belong to a project: not its output, hidden files or links that lead out."""
    root = home.resolve()
    ways = {step for path in among or () for step in (path, *path.parents)}
    for folder, children, names in os.walk(home):
        here = Path(folder)
        if among is not None:
            children[:] = [child for child in children if here / child in ways]
            names = [name for name in names if here / name in among]
        children[:] = sorted(
            child
            for child in children
            if not child.startswith(".")
            and child not in _CLUTTER
            and here / child != home / OUTPUT
            and not (here / child / "pyvenv.cfg").exists()
        )
        for name in sorted(names):
            path = here / name
            stays = not path.is_symlink() or Path(os.path.realpath(path)).is_relative_to(root)
            if not name.startswith(".") and stays and path.is_file():
                yield path


def read_code(home: Path, files: Iterable[Path] | None = None) -> dict[str, str]:
    """The code among `files`, or else in all of `home`, by path."""
    code: dict[str, str] = {}
    for path in islice(list_files(home) if files is None else files, MAX_FILES):
        is_code = path.suffix in (".py", ".lua") or path.name == "requirements.txt"
        if is_code and len(code) < MAX_CODE_FILES and path.stat().st_size <= MAX_CODE_BYTES:
            with suppress(UnicodeDecodeError, PermissionError):
                code[path.relative_to(home).as_posix()] = path.read_bytes().decode()
    return code


def write_zip(
    archive: IO[bytes], raw: bytes, home: Path, model_path: Path, files: list[Path] | None = None
) -> None:
    """Pack `raw` as the model, in place of `model_path`, with `files` or else all of `home`."""
    with zipfile.ZipFile(
        archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as package:
        package.writestr(MODEL, raw)
        for path in list_files(home) if files is None else files:
            if path not in (model_path, home / MODEL):
                package.write(path, path.relative_to(home).as_posix())


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file so that a crash or a full disk leaves either the old one or the new one."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".weir-{os.urandom(6).hex()}")
    try:
        with open_streaming(scratch, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
