"""The HTTP API of projects. frontend/src/api/types.ts describes what it returns."""

import re
import tempfile
from dataclasses import asdict
from typing import Any, Literal
from uuid import UUID

from django.db.models import F
from django.http import FileResponse, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.gzip import gzip_page
from ninja import Field, File, Router, Schema, UploadedFile
from ninja.decorators import decorate_view

from projects import conflicts, drafts, editing, library, versions
from projects.access import Need, project_for, projects_for, role_in
from projects.accounts.vault import only_views, text_for, with_passwords
from projects.models import Draft, Project, Version
from weir.driver.packing import left_out
from weir.editing import needs
from weir.editing.catalog import catalog
from weir.editing.clipboard import copy_windows
from weir.editing.diff import compare, unified
from weir.editing.editor import Editor, as_name
from weir.editing.passwords import hide
from weir.model import package
from weir.model.plan import make_plan

router = Router(tags=["projects"])

Json = dict[str, Any]
Side = int | Literal["draft", "disk"]


class Name(Schema):
    name: str = Field("", max_length=200, pattern=r"^[^\x00]*$")


class NewProject(Name):
    example: str | None = None
    xml: str | None = None


class Envelope(Schema):
    id: str = Field(pattern=r"^[\w-]{1,64}$")
    base: int = Field(ge=0, lt=2**31)
    command: Json
    gesture: str = Field("", pattern=r"^[^\x00]*$")


class Edits(Schema):
    base: int = Field(ge=0, lt=2**31)
    commands: list[Json]


class Settlement(Schema):
    keep: conflicts.Keep
    edits: Edits | None = None


class Selection(Schema):
    query: str
    windows: list[str]


class Sides(Schema):
    before: Side
    after: Side


def _summary(project: Project, dirty: bool | None = None) -> Json:
    return {
        **project.card,
        "id": project.id,
        "modified": project.modified,
        "dirty": project.draft.text != project.draft.saved_text if dirty is None else dirty,
        "folder": project.linked_folder or None,
    }


def _draft(request: HttpRequest, id: UUID, need: Need = Need.VIEW) -> Draft:
    return versions.follow_disk(project_for(request.user, id, need))


def _good_text(request: HttpRequest, draft: Draft) -> str:
    text = editing.good_text(draft)
    return hide(text) if only_views(request.user, draft.project) else text


@router.get("/catalog")
@decorate_view(gzip_page)
def get_catalog(request: HttpRequest) -> Json:
    return catalog()


@router.get("/examples")
def list_examples(request: HttpRequest) -> list[Json]:
    cards = sorted(library.examples().items(), key=lambda item: -item[1]["windows"])
    return [card | {"name": folder, "title": _title(card)} for folder, card in cards]


def _title(card: Json) -> str:
    """The project's name as words, with abbreviations spelt as its description spells them."""
    spelt = {word.lower(): word for word in re.findall(r"\w+[A-Z]\w*", card["description"])}
    words = " ".join(spelt.get(word, word) for word in card["name"].split("_"))
    return words[:1].upper() + words[1:]


# ---- The library ----


@router.get("/projects")
def list_projects(request: HttpRequest, deleted: bool = False) -> list[Json]:
    found = projects_for(request.user, deleted=deleted).order_by("-modified")
    saved = set(found.filter(draft__text=F("draft__saved_text")).values_list("id", flat=True))
    return [
        _summary(project, dirty=project.id not in saved)
        | {"role": role_in(project, request.user), "owner": project.owner.get_username()}
        for project in found.select_related("owner")
    ]


@router.post("/projects")
def create_project(request: HttpRequest, body: NewProject) -> Json:
    if body.example is not None:
        return _summary(library.from_example(request.user, body.example))
    # Pasting easily brings blank lines, which may not come before an XML declaration.
    xml = body.xml and body.xml.lstrip("\ufeff \t\r\n")
    return _summary(library.create(request.user, body.name, xml, imported=xml is not None))


@router.post("/projects/import")
def import_project(request: HttpRequest, files: File[list[UploadedFile]]) -> Json:
    return _summary(library.import_files(request.user, [(each.name or "", each) for each in files]))


@router.post("/projects/{uuid:id}/rename")
def rename_project(request: HttpRequest, id: UUID, body: Name) -> Json:
    project = project_for(request.user, id, Need.EDIT)
    library.rename(project, request.user, body.name)
    return _summary(project)


@router.post("/projects/{uuid:id}/duplicate")
def duplicate_project(request: HttpRequest, id: UUID) -> Json:
    return _summary(library.duplicate(_draft(request, id).project, request.user))


@router.delete("/projects/{uuid:id}")
def delete_project(request: HttpRequest, id: UUID) -> None:
    library.set_deleted(project_for(request.user, id, Need.OWN), True)


@router.post("/projects/{uuid:id}/undelete")
def undelete_project(request: HttpRequest, id: UUID) -> Json:
    project = project_for(request.user, id, Need.OWN, deleted=True)
    library.set_deleted(project, False)
    return _summary(project)


@router.post("/projects/{uuid:id}/purge")
def purge_project(request: HttpRequest, id: UUID) -> None:
    library.purge(project_for(request.user, id, Need.OWN, deleted=True))


@router.get("/projects/{uuid:id}/export")
def export_project(
    request: HttpRequest, id: UUID, format: Literal["xml", "zip"] = "xml", passwords: bool = False
) -> Any:
    """With `passwords`, which is for the owner, those that were moved out at import go back in."""
    draft = versions.follow_disk(
        project_for(request.user, id, Need.OWN if passwords else Need.VIEW)
    )
    project = draft.project
    raw = versions.file_bytes(
        project, with_passwords(project, draft.text) if passwords else text_for(request.user, draft)
    )
    name = f"{as_name(project.name)}.{format}"
    if format == "xml":
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return HttpResponse(raw, content_type="application/xml", headers=headers)
    archive = tempfile.TemporaryFile()  # noqa: SIM115  the response closes it
    package.write_zip(archive, raw, project.home, project.model_path, library.own_files(project))
    archive.seek(0)
    return FileResponse(archive, as_attachment=True, filename=name)


@router.get("/projects/{uuid:id}/weir-only")
def list_weir_only(request: HttpRequest, id: UUID) -> list[Json]:
    return needs.weir_only_features(editing.good_text(_draft(request, id)))


@router.get("/projects/{uuid:id}/left-out")
def list_left_out(request: HttpRequest, id: UUID) -> list[str]:
    draft = _draft(request, id)
    project = draft.project
    return left_out(_good_text(request, draft), project.home, project.model_path, project.loose)


@router.get("/projects/{uuid:id}/needs")
def get_needs(request: HttpRequest, id: UUID) -> Json:
    draft = _draft(request, id)
    text = _good_text(request, draft)
    return needs.needs(text, make_plan(text, draft.project.home))


# ---- The draft ----


@router.get("/projects/{uuid:id}")
@decorate_view(gzip_page)
def get_snapshot(request: HttpRequest, id: UUID) -> Json:
    draft = _draft(request, id)
    if only_views(request.user, draft.project):
        return editing.viewers_snapshot(draft, text_for(request.user, draft)) | {"readOnly": True}
    return editing.snapshot(draft)


@router.get("/projects/{uuid:id}/state")
def get_state(request: HttpRequest, id: UUID) -> Json:
    draft = _draft(request, id)
    return editing.state(draft) | {"readOnly": only_views(request.user, draft.project)}


@router.post("/projects/{uuid:id}/commands")
def post_command(request: HttpRequest, id: UUID, body: Envelope) -> Json:
    project = project_for(request.user, id, Need.EDIT)
    return editing.carry_out(project, request.user, body.id, body.base, body.command, body.gesture)


@router.post("/projects/{uuid:id}/copy")
def copy(request: HttpRequest, id: UUID, body: Selection) -> Json:
    editor = Editor(_good_text(request, _draft(request, id)))
    return {"xml": copy_windows(editor, body.query, body.windows)}


@router.post("/projects/{uuid:id}/save")
def save(request: HttpRequest, id: UUID, body: Name) -> Json:
    project = project_for(request.user, id, Need.EDIT)
    versions.save(project, request.user, body.name)
    return editing.state(project.draft)


def _overlap(overlap: conflicts.Overlap) -> Json:
    def since_base(text: str) -> Json:
        return compare(overlap.base, text).as_json() | {"patch": unified(overlap.base, text)}

    sides = {"theirs": since_base(overlap.theirs), "mine": since_base(overlap.mine)}
    return sides | {"clash": overlap.both is None}


@router.get("/projects/{uuid:id}/overlap")
def overlap_with_disk(request: HttpRequest, id: UUID) -> Json:
    return _overlap(conflicts.with_disk(_draft(request, id, Need.EDIT)))


@router.post("/projects/{uuid:id}/overlap")
def overlap_with_tab(request: HttpRequest, id: UUID, body: Edits) -> Json:
    return _overlap(conflicts.with_tab(_draft(request, id, Need.EDIT), body.base, body.commands))


@router.post("/projects/{uuid:id}/settle")
def settle(request: HttpRequest, id: UUID, body: Settlement) -> Json:
    with drafts.locked(project_for(request.user, id, Need.EDIT)) as draft:
        if body.edits:
            overlap = conflicts.with_tab(draft, body.edits.base, body.edits.commands)
        else:
            overlap = conflicts.with_disk(draft)
            versions.mark_saved(draft, overlap.theirs)
        conflicts.settle(draft, overlap, body.keep, request.user)
    return editing.snapshot(draft)


# ---- Versions ----


def _version(version: Version) -> Json:
    return {
        "number": version.number,
        "name": version.name,
        "summary": version.summary,
        "created": version.created,
        "author": version.author.get_username() if version.author else "",
    }


@router.get("/projects/{uuid:id}/versions")
def list_versions(request: HttpRequest, id: UUID) -> list[Json]:
    found = project_for(request.user, id, Need.VIEW).versions.order_by("-number")
    return [_version(each) for each in found.select_related("author").defer("text", "code")]


@router.post("/projects/{uuid:id}/versions/{int:number}")
def name_version(request: HttpRequest, id: UUID, number: int, body: Name) -> Json:
    version = versions.numbered(project_for(request.user, id, Need.EDIT), number)
    version.name = body.name
    version.save(update_fields=["name"])
    return _version(version)


@router.get("/projects/{uuid:id}/compare")
def compare_sides(request: HttpRequest, id: UUID, before: Side, after: Side) -> Json:
    draft = _draft(request, id)
    old, new = versions.side(draft, before), versions.side(draft, after)
    if only_views(request.user, draft.project):
        old, new = ((hide(text), code) for text, code in (old, new))
    comparison = versions.difference(old, new)
    code = [change.patch or "" for change in comparison.changes if change.subject == "Files"]
    return comparison.as_json() | {
        "patch": "\n".join(filter(None, [unified(old[0], new[0]), *code]))
    }


@router.post("/projects/{uuid:id}/compare/results")
def compare_results(request: HttpRequest, id: UUID, body: Sides) -> list[Json]:
    draft = project_for(request.user, id, Need.EDIT).draft
    return [asdict(each) for each in versions.result_differences(draft, body.before, body.after)]
