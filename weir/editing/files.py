"""The files that a project's XML names: finding them, and following one that is renamed."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from weir.editing import paths
from weir.editing.editor import Editor
from weir.editing.imports import files_imported
from weir.editing.needs import HOME, base_name, expanded_slots
from weir.editing.renames import list_code
from weir.editing.targets import owners
from weir.model.plan import make_plan
from weir.model.project import Project
from weir.model.settings import Code, InputFile, OutputFile
from weir.model.xml import Element, text_of

# Code imports these without their endings.
CODE = (".py", ".lua")


def _places(project: Element) -> Iterator[tuple[Element, str]]:
    """Where a path can stand: an element, and the way from it to the text."""
    for owner in owners(project):
        for slot in owner.slots():
            if isinstance(slot.setting, InputFile):
                yield slot.element, slot.setting.path
    for node in project.iterfind(".//*[@file]"):
        yield node, "@file"
    for node in project.iter("code-file", "property"):
        # A word alone is more likely to be a topic or a table than a file.
        if node.tag == "code-file" or re.search("[./]", text_of(node)):
            yield node, "."


def _text(element: Element, path: str) -> str:
    return str(element.xpath(f"string({path})")).strip()


def _reads(project: Project, path: str, file: Path) -> bool:
    try:
        return os.path.normpath(project.input_path(path)) == str(file)
    except OSError:
        return False


def files_named(text: str, home: Path) -> set[Path]:
    """In settings, in properties, by their whole path in code, and in its imports."""
    project = Editor(text, home).plan().project
    written = [_text(element, way) for element, way in _places(project.element)]
    written += re.findall(rf"""{HOME}/([^"'\]<]+)""", text)
    found = _resolved(project, written)
    return found | files_imported(project, found)


def files_needed(text: str, home: Path) -> set[Path]:
    """Its inputs, there or not, and the other files that it names and does not write."""
    plan = make_plan(text, home)
    settings = [(slot.setting, value) for _, slot, value in expanded_slots(text, plan)]
    read, written = (
        _resolved(plan.project, [value for setting, value in settings if isinstance(setting, kind)])
        for kind in (InputFile, OutputFile)
    )
    return read | set(filter(os.path.isfile, files_named(text, home) - written))


def _resolved(project: Project, written: list[str]) -> set[Path]:
    found = set()
    for path in written:
        if path and "://" not in path:
            with suppress(OSError):
                found.add(Path(os.path.normpath(project.input_path(path))))
    return found


def rename_file(editor: Editor, path: str, to: str) -> None:
    """Call it while the file still has its old name. Both are relative to the project's home."""
    project = editor.plan().project
    expanded = dict(zip(editor.project.iter(), project.element.iter(), strict=True))
    old, new = PurePosixPath(path), PurePosixPath(to)
    for element, way in list(_places(editor.project)):
        written = _text(element, way)
        # Where a token gives the file's name, it is the token's property that changes.
        if base_name(written) == old.name and _reads(
            project, _text(expanded[element], way), editor.home.absolute() / path
        ):
            if old.parent == new.parent:
                renamed = written.removesuffix(old.name) + new.name
            else:
                renamed = to if written == path else f"{HOME}/{to}"
            paths.write(editor.document, element, way, renamed)
    in_code = re.compile(rf"""{re.escape(f"{HOME}/{path}")}(?=["'\]])""")
    for owner in owners(editor.project):
        for slot in owner.slots():
            if isinstance(slot.setting, Code) and in_code.search(slot.text or ""):
                slot.write(editor.document, in_code.sub(lambda _: f"{HOME}/{to}", slot.text or ""))
    if old.name != new.name:
        list_code(editor, owners(editor.project), old.stem if old.suffix in CODE else old.name)
