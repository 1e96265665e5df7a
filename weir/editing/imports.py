"""The files in a project's folder that its code imports, found without running it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from weir.editing.targets import owners
from weir.model.project import Project
from weir.model.settings import Code
from weir.runtime.code.imports import lua_files, lua_imports, python_imports
from weir.runtime.code.packages import REQUIREMENTS
from weir.runtime.code.source import LUA, PYTHON, make_source, read_file

_LANGUAGES = {".py": PYTHON, ".lua": LUA}


def files_imported(project: Project, named: Iterable[Path]) -> set[Path]:
    """By the code in the XML, by that in the `named` files, and so on from there."""
    home = project.home
    waiting = list(named)
    for owner in owners(project.element):
        waiting += lua_files(re.findall(r"[^\s,]+", owner.element.get("require", "")), home)
        for slot in owner.slots():
            if isinstance(slot.setting, Code) and slot.text:
                waiting += _imports(slot.text, home, home)
    found: set[Path] = set()
    while waiting:
        path = waiting.pop()
        with suppress(OSError, ValueError):
            if path not in found and project.visible(path).is_file():
                found.add(path)
                if language := _LANGUAGES.get(path.suffix):
                    waiting += _imports(read_file(language, path).text, path.parent, home)
    return found


def _imports(text: str, folder: Path, home: Path) -> Iterator[Path]:
    """Each file that might be meant. Some settings take either language, so both are tried."""
    yield from lua_imports(text, home)
    tree = make_source(PYTHON, text).outline.tree if "import" in text else None
    if tree and (files := list(python_imports(tree, folder, home))):
        yield from (home / REQUIREMENTS, *files)
