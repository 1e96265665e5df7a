"""Making, importing, copying and deleting projects."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

import weir
from projects import drafts, versions
from projects.access import Caller, Need, projects_for
from projects.accounts.sandboxes import check_size
from projects.accounts.vault import move_passwords, text_for
from projects.editing import good_text
from projects.folders import usual_folder
from projects.models import Draft, Project
from weir.driver.packing import files_to_pack, is_loose
from weir.editing.card import project_card
from weir.editing.commands import run_command
from weir.editing.editor import as_name, fresh_name
from weir.editing.needs import files_read
from weir.editing.splice import apply
from weir.editing.structure import new_project
from weir.editing.targets import parse_project
from weir.model import package
from weir.model.package import PackageError
from weir.model.plan import make_plan

EXAMPLES = Path(weir.__file__).parent / "examples"


def _register(project: Project, owner: Caller, note: str) -> Project:
    text = package.decode(package.read_model(project.model_path))
    project.card = project_card(text)
    project.name = project.card["name"]
    with transaction.atomic():
        project.save()
        Draft.objects.create(project=project, text=text, saved_text=text)
        versions.keep(project, text, owner, note=note)
    return project


def _make(
    owner: Caller, fill: Callable[[Path], Path], note: str, imported: bool = False
) -> Project:
    """`fill` writes the files into an empty folder, and returns the XML file among them."""
    project = Project(owner_id=owner.pk, imported=imported)
    project.home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=project.home.parent, prefix=".new-") as scratch:
        folder = Path(scratch) / "project"
        folder.mkdir()
        model = fill(folder)
        check_size([folder])
        root = parse_project(package.decode(package.read_model(model)))
        if imported and settings.TEAM:
            with transaction.atomic():
                move_passwords(project, model, as_name(root.get("name") or "project"))
        home = package.home_of(model)
        project.model_file = model.relative_to(home).as_posix()
        home.rename(project.home)
    return _register(project, owner, note)


def _write_model(folder: Path, raw: bytes, name: str = package.MODEL) -> Path:
    with package.replacing(folder / name) as file:
        file.write(raw)
    return folder / name


def _copy_files(files: Iterable[Path], source: Path, folder: Path) -> None:
    for path in files:
        copy = folder / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def _unused_name(owner: Caller, wanted: str) -> str:
    taken = projects_for(owner, Need.OWN).values_list("name", flat=True)
    return fresh_name(as_name(wanted), set(taken))


def _renamed(text: str, name: str) -> str:
    return apply(text, run_command(text, {"op": "renameProject", "name": name}).splices)


def create(
    owner: Caller, name: str = "", xml: str | None = None, imported: bool = False
) -> Project:
    """An empty project, or one with the text `xml`."""
    text = new_project(_unused_name(owner, name or "untitled")) if xml is None else xml
    note = "Imported" if imported else "Created"
    return _make(owner, lambda folder: _write_model(folder, package.encode(text)), note, imported)


@cache
def examples() -> dict[str, dict[str, Any]]:
    """Each example's card, by the name of its folder."""
    models = sorted(EXAMPLES.glob(f"*/{package.MODEL}"))
    return {
        package.home_of(path).name: project_card(package.decode(path.read_bytes()))
        for path in models
    }


def from_example(owner: Caller, example: str) -> Project:
    if example not in examples():
        raise PackageError(f"There is no example '{example}'.")

    def fill(folder: Path) -> Path:
        _copy_files(package.list_files(EXAMPLES / example), EXAMPLES / example, folder)
        text = package.decode(package.read_model(folder / package.MODEL))
        name = _unused_name(owner, examples()[example]["name"])
        return _write_model(folder, package.encode(_renamed(text, name)))

    return _make(owner, fill, "Copied from an example")


def import_files(owner: Caller, files: Sequence[tuple[str, IO[bytes]]]) -> Project:
    """One package or project XML, with any data files. These go where the XML looks for them."""

    def fill(folder: Path) -> Path:
        loose = folder.with_name("loose")
        loose.mkdir()
        for name, content in files:
            with package.replacing(package.inside(loose, name)) as file:
                shutil.copyfileobj(content, file)
        chosen = _the_project(sorted(loose.iterdir()))
        if package.is_zip(chosen.name):
            with chosen.open("rb") as archive:
                package.unpack(archive, folder)
            model = package.find_model(folder)
        else:
            model = _write_model(folder, package.read_model(chosen))
        text, home = package.decode(package.read_model(model)), package.home_of(model)
        parse_project(text)
        # A property can move @ESP_PROJECT_HOME@, and must not take the files with it.
        plan = make_plan(text, home)
        wanted = files_read(text, plan) if plan.project.home == home else {}
        for path in set(loose.iterdir()) - {chosen}:
            place = wanted.get(path.name, home / usual_folder(path.name) / path.name)
            place.parent.mkdir(parents=True, exist_ok=True)
            path.replace(place)
        return model

    return _make(owner, fill, "Imported", imported=True)


def _the_project(files: list[Path]) -> Path:
    xml = [path for path in files if path.suffix.lower() == ".xml"]
    zips = [path for path in files if package.is_zip(path.name)]
    found = zips or [path for path in xml if package.looks_like_project(path)] or xml[:1]
    if not found:
        raise PackageError(
            "None of these files is a project. Include its .xml or .zip, or start a new project "
            "and drop the data on its canvas."
        )
    if len(found) > 1:
        raise PackageError(
            f"{found[0].name} and {found[1].name} are both projects. Import one at a time."
        )
    return found[0]


def link(owner: Caller, path: Path) -> Project:
    """The project that edits a user's own folder or XML file in place. An empty folder gets one."""
    path = path.resolve()
    if path.is_dir() and not any(
        each.suffix.lower() == ".xml" for each in package.list_files(path)
    ):
        _write_model(path, new_project(path.name).encode())
    model = package.find_model(path) if path.is_dir() else path
    if package.is_zip(model.name):
        raise PackageError("A zip cannot be edited in place. Unpack it, or import it in Studio.")
    home = package.home_of(model)
    place = {"linked_folder": str(home), "model_file": model.relative_to(home).as_posix()}
    known = Project.objects.filter(owner_id=owner.pk, **place).first()
    project = known or Project(owner_id=owner.pk, **place)
    project.loose, project.deleted = is_loose(path, model), None
    if known is None:
        return _register(project, owner, "Opened from its folder")
    project.save(update_fields=["loose", "deleted"])
    return project


def own_files(project: Project) -> list[Path]:
    """Those that an export or a copy takes along."""
    text = good_text(project.draft)
    return list(files_to_pack(text, project.home, project.model_path, project.loose))


def duplicate(project: Project, owner: Caller) -> Project:
    """A copy of the draft as it stands, with the files and without the history."""
    text = _renamed(text_for(owner, project.draft), _unused_name(owner, f"{project.name}_copy"))

    def fill(folder: Path) -> Path:
        _copy_files(own_files(project), project.home, folder)
        return _write_model(folder, versions.file_bytes(project, text), project.model_file)

    return _make(owner, fill, f"Copied from {project.name}", project.imported)


def rename(project: Project, author: Caller, name: str) -> None:
    with versions.saved_if_clean(project, author) as draft:
        drafts.replace(draft, _renamed(draft.text, as_name(name)))


def set_deleted(project: Project, deleted: bool) -> None:
    project.deleted = timezone.now() if deleted else None
    project.save(update_fields=["deleted"])


def purge(project: Project) -> None:
    home, own = project.home, not project.linked_folder
    project.delete()
    if own:
        shutil.rmtree(home, ignore_errors=True)
