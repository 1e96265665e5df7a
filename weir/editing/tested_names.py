"""What the windows in a project's saved tests are called now.

A rename leaves the tests' files alone and is noted in the project's metadata. So the same files fit
the draft, the saved project and every version, and undo has only text to take back.
"""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from weir.driver.suite import folders
from weir.editing import layout
from weir.editing.editor import Editor
from weir.editing.targets import queries_of, windows_of
from weir.model.errors import WeirError
from weir.model.xml import Element

RENAMED = "weirRenamed"


def _run_of(settings: folders.Settings) -> str:
    """Unlike a test's name, this changes just when the test is replaced."""
    return f"{settings.started.isoformat()} {settings.seed}"


def paths_now(project: Element, folder: Path, settings: folders.Settings) -> dict[str, str]:
    """For each query/window in the test's files, the path that it has in `project`."""
    present = [
        f"{query}/{window}"
        for query, element in queries_of(project).items()
        for window in windows_of(element)
    ]
    noted = layout.read(project, RENAMED).get(_run_of(settings), {})
    renamed = {path: note["now"] for path, note in noted.items() if note.get("now") in present}
    kept = folders.windows_in(folder, "input") + folders.windows_in(folder, "expected")
    return {path: renamed.get(path, path) for path in kept}


def leeway_now(leeway: folders.Leeway, paths: dict[str, str]) -> folders.Leeway:
    """With each Window.field under the window's present name."""
    windows = defaultdict[str, list[str]](list)
    for kept, now in paths.items():
        windows[kept.partition("/")[2]].append(now.partition("/")[2])

    def names(name: str) -> list[str]:
        window, dot, field = name.partition(".")
        return [f"{now}.{field}" for now in windows[window]] if dot and windows[window] else [name]

    return folders.Leeway(
        ignore=list(dict.fromkeys(now for name in leeway.ignore for now in names(name))),
        tolerance={now: most for name, most in leeway.tolerance.items() for now in names(name)},
    )


def note_rename(editor: Editor, old: str, new: str) -> None:
    """Call it while the query, or the query/window, still has its `old` name."""
    notes: layout.Entries = {}
    for name in folders.names_in(editor.home):
        with suppress(WeirError, OSError):  # running the test says what is wrong
            folder = folders.folder_of(editor.home, name)
            settings = folders.read_settings(folder)
            note = notes.setdefault(_run_of(settings), {})
            for kept, now in paths_now(editor.project, folder, settings).items():
                if f"{now}/".startswith(f"{old}/"):
                    now = new + now.removeprefix(old)
                if now != kept:
                    note[kept] = {"now": now}
    with layout.editing(editor, RENAMED) as entries:
        entries.update(notes)
