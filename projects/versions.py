"""Saving, the versions that it makes, and keeping in step with the file on disk."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from asgiref.sync import async_to_sync
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Max

from projects import drafts
from projects.access import Caller, require_reviewed
from projects.models import Draft, Project, Version
from projects.runs.jobs import ask_child
from weir.driver.differences import Difference, Side, compare_results
from weir.driver.packing import files_to_pack
from weir.editing.diff import Comparison, code_changes, compare
from weir.editing.document import Refused
from weir.editing.passwords import hide
from weir.editing.targets import NotAProject
from weir.model import package
from weir.model.package import PackageError
from weir.model.xml import XmlError


def disk_text(project: Project) -> str | None:
    """None while the file is missing or half written, as in the middle of a git checkout."""
    with suppress(PackageError):
        return package.decode(package.read_model(project.model_path)) or None
    return None


def file_bytes(project: Project, text: str) -> bytes:
    """`text` in the encoding of the project's file."""
    exists = project.model_path.is_file()
    return package.encode(text, package.read_model(project.model_path) if exists else b"")


def changed_on_disk(draft: Draft) -> bool:
    return disk_text(draft.project) not in (None, draft.saved_text)


def mark_saved(draft: Draft, text: str) -> None:
    draft.saved_text = text
    draft.save(update_fields=["saved_text"])


def follow_disk(project: Project) -> Draft:
    """Takes in a changed file, unless the draft has edits that this would overwrite."""
    if changed_on_disk(project.draft):
        with drafts.locked(project) as draft:
            text = disk_text(project)
            if text not in (None, draft.saved_text) and draft.text in (draft.saved_text, text):
                assert text is not None
                drafts.replace(draft, text)
                mark_saved(draft, text)
                keep(project, text, None, note="Changed on disk")
    return project.draft


def difference(before: tuple[str, dict[str, str]], after: tuple[str, dict[str, str]]) -> Comparison:
    """Each side is XML and its code files."""
    comparison = compare(before[0], after[0])
    return Comparison(comparison.changes + code_changes(before[1], after[1]), comparison.moved)


def _code_of(project: Project, text: str) -> dict[str, str]:
    """The code files that go with `text` or, if that is broken, with the last good draft."""
    draft, place = project.draft, (project.home, project.model_path, project.loose)
    try:
        files = files_to_pack(text, *place)
    except (XmlError, NotAProject):
        files = files_to_pack(draft.last_good_text or draft.text, *place)
    return package.read_code(project.home, files)


def _code_now(project: Project, paths: Iterable[str]) -> dict[str, str]:
    """As these files are on disk, whether or not the draft uses them."""
    among = {project.home / path for path in paths}
    return package.read_code(project.home, package.list_files(project.home, among))


def keep(
    project: Project,
    text: str,
    author: Caller | None,
    name: str = "",
    note: str = "",
    more_code: dict[str, str] | None = None,
) -> Version:
    """Adds a version, unless the newest is the same and can take the name."""
    code = _code_of(project, text) | (more_code or {})
    last = project.versions.order_by("number").last()
    if last and (last.text, last.code) == (text, code) and not (name and last.name):
        last.name = name or last.name
        last.save(update_fields=["name"])
        return last
    if last and not note:
        # Viewers read the summary too.
        old, new = (hide(each) if settings.TEAM else each for each in (last.text, text))
        note = difference((old, last.code), (new, code)).summary()
        if settings.TEAM and old == new and (last.text != text and last.code == code):
            note = "Changed a password"
    return project.versions.create(
        number=(project.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
        name=name,
        summary=note,
        text=text,
        code=code,
        author=author if isinstance(author, User) else None,
    )


def save(project: Project, author: Caller, name: str = "") -> None:
    follow_disk(project)
    with drafts.locked(project) as draft:
        if changed_on_disk(draft):
            raise drafts.Conflict("The file has changed on disk. Compare the two before saving.")
        on_disk = disk_text(project)
        if on_disk is None and project.model_path.is_file() and project.model_path.stat().st_size:
            # It holds something that cannot be read, and so cannot be kept as a version either.
            package.decode(package.read_model(project.model_path))
        if on_disk != draft.text:
            raw = file_bytes(project, draft.text)
            # Saving may have had to change the encoding that the text declares.
            drafts.replace(draft, package.decode(raw))
            with package.replacing(project.model_path) as file:
                file.write(raw)
        mark_saved(draft, draft.text)
        keep(project, draft.text, author, name)


@contextmanager
def saved_if_clean(project: Project, author: Caller) -> Iterator[Draft]:
    """The draft, to change. It is then saved, unless it already held unsaved edits."""
    with drafts.locked(project) as draft:
        clean = draft.text == draft.saved_text and not changed_on_disk(draft)
        yield draft
        if clean:
            save(project, author)


def numbered(project: Project, number: object) -> Version:
    found = project.versions.filter(number=number).first() if isinstance(number, int) else None
    if found is None:
        raise Refused(f"There is no version {number}.")
    return found


def restore(draft: Draft, number: object, author: Caller) -> None:
    """The XML becomes the draft. Code files are written, once their present state is kept."""
    project = draft.project
    version = numbered(project, number)
    code = _code_now(project, version.code)
    stale = {path: text for path, text in version.code.items() if code.get(path) != text}
    if stale:
        keep(project, draft.text, author, note=f"Before restoring version {number}", more_code=code)
    for path, text in stale.items():
        with package.replacing(package.inside(project.home, path)) as file:
            file.write(text.encode())
    drafts.replace(draft, version.text)


def side(draft: Draft, which: int | str) -> tuple[str, dict[str, str]]:
    """The XML and code files of a version, of the "draft", or of the file on "disk"."""
    if isinstance(which, int):
        version = numbered(draft.project, which)
        return version.text, version.code
    text = draft.text if which == "draft" else disk_text(draft.project) or ""
    return text, _code_of(draft.project, text)


def result_differences(draft: Draft, before: int | str, after: int | str) -> list[Difference]:
    """Test-runs both sides in the project's folder as it is now."""
    project, sides = draft.project, []
    require_reviewed(project)
    for which in (before, after):
        name = f"version {which}" if isinstance(which, int) else f"the {which}"
        text, code = side(draft, which)
        if code != _code_now(project, code):
            raise Refused(f"Code files have changed since {name}, so it cannot be run as it was.")
        sides.append(Side(name, text, project.home))
    run = partial(async_to_sync(ask_child), "run", project=project.id)
    scratch = settings.WEIR_HOME / "runs" / str(project.id)
    scratch.mkdir(parents=True, exist_ok=True)
    return compare_results(sides[0], sides[1], run, scratch=scratch)
