"""Which files go with a project when it is exported, copied or kept as a version."""

from collections.abc import Iterator
from pathlib import Path

from weir.driver.live import dashboards
from weir.driver.suite.folders import names_in
from weir.editing.files import files_named, files_needed
from weir.model.package import home_of, list_files


def is_loose(given: Path, model: Path) -> bool:
    """Whether it was opened as an XML file that may lie among all sorts, as in a home folder."""
    return given.resolve() == model and home_of(model) == model.parent


def files_to_pack(text: str, home: Path, model: Path, loose: bool) -> Iterator[Path]:
    """Besides the XML itself. A loose one takes only what it names."""
    found = list_files(home, files_named(text, home) if loose else None)
    return (path for path in found if path != model)


def left_out(text: str, home: Path, model: Path, loose: bool) -> list[str]:
    """What the project needs, and a package of it would lack."""
    packed = {model, *files_to_pack(text, home, model, loose)}
    packed |= {folder for path in packed for folder in path.parents if folder.is_relative_to(home)}
    wanted = sorted(files_needed(text, home))
    wanted += [home / "tests" / name for name in names_in(home)]
    wanted += sorted(home.glob(f"{dashboards.FOLDER}/[!.]*.json"))
    return [
        str(path.relative_to(home) if path.is_relative_to(home) else path)
        for path in wanted
        if path not in packed
    ]
