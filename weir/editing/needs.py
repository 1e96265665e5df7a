"""What stands between a project and another home: missing inputs, and what only Weir has."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weir.editing import layout
from weir.editing.document import Refused
from weir.editing.editor import Editor
from weir.editing.targets import Owner, owners, parse_project
from weir.editing.values import Slot, control_of, read_value, write_property
from weir.model.connector import Connector
from weir.model.package import list_files
from weir.model.plan import Plan
from weir.model.project import Project
from weir.model.settings import Choice, InputFile, OutputFile
from weir.model.tokens import TOKEN
from weir.model.window import Window
from weir.model.xml import Element

HOME = "@ESP_PROJECT_HOME@"


def base_name(path: str) -> str:
    return re.split(r"[\\/]", path)[-1]


def _in_use(element: Element) -> bool:
    return element.get("active", "").strip().lower() not in ("false", "0")


def expanded_slots(text: str, plan: Plan) -> Iterator[tuple[Owner, Slot, str]]:
    """Each setting that has text, with that text after its tokens are expanded."""
    project = parse_project(text)
    expanded = dict(zip(project.iter(), plan.project.element.iter(), strict=True))
    for owner in (each for each in owners(project) if _in_use(each.element)):
        for slot in owner.slots():
            if slot.text:
                yield owner, slot, slot.setting.raw(expanded[slot.element]) or ""


def missing_inputs(text: str, plan: Plan) -> list[dict[str, Any]]:
    return [
        {"target": owner.target, "path": slot.path, "value": slot.text, "wanted": value}
        for owner, slot, value in expanded_slots(text, plan)
        if isinstance(slot.setting, InputFile) and "://" not in value and not _exists(plan, value)
    ]


def _exists(plan: Plan, path: str) -> bool:
    try:
        return plan.project.input_path(path).exists()
    except OSError:
        return False


def needs(text: str, plan: Plan) -> dict[str, Any]:
    inputs = missing_inputs(text, plan)
    home = plan.project.home
    files = {path.name.lower(): path for path in reversed([*list_files(home)])} if inputs else {}
    for each in inputs:
        match = files.get(base_name(each.pop("wanted")).lower())
        each["match"] = match and f"{HOME}/{match.relative_to(home).as_posix()}"
    # In code an @ is as likely to be a decorator or a matrix product.
    values = [
        value
        for _, slot, value in expanded_slots(text, plan)
        if control_of(slot.setting) not in ("code", "prose", "secret")
    ]
    undefined = {name for value in values for name in TOKEN.findall(value)}
    windows = (window for query in plan.project.queries for window in query.windows.values())
    connectors = (each for window in windows for each in window.connectors if _in_use(each.element))
    undefined.update(name for each in connectors for name in each.undefined_tokens())
    return {"inputs": inputs, "properties": sorted(undefined), "prefixes": _prefixes(inputs)}


def _prefixes(inputs: list[dict[str, Any]]) -> list[str]:
    """The folders of the missing inputs, the commonest first, then what they all share."""
    folders = Counter(each["value"].removesuffix(base_name(each["value"]))[:-1] for each in inputs)
    foreign = [
        folder for folder, _ in folders.most_common() if folder and not folder.startswith(HOME)
    ]
    starts = (each[: cut.start()] for each in foreign for cut in re.finditer(r"[\\/]", each))
    shared = [
        start for start, count in Counter(starts).items() if start and 1 < count == len(foreign)
    ]
    return list(dict.fromkeys([*foreign, *shared[-1:]]))


def remap_paths(editor: Editor, prefix: str, to: str) -> None:
    prefix, to = prefix.rstrip("/\\"), to.rstrip("/\\")

    def remapped(path: str) -> str | None:
        rest = path.removeprefix(prefix)
        fits = prefix and path.startswith(prefix) and rest[:1] in ("", "/", "\\")
        return to + rest.replace("\\", "/") if fits else None

    changes = [
        (slot, new)
        for owner in owners(editor.project)
        for slot in owner.slots()
        if isinstance(slot.setting, InputFile | OutputFile) and (new := remapped(slot.text or ""))
    ]
    properties = read_value(Project.properties, editor.project)
    moved = {name: new for name, value in properties.items() if (new := remapped(value))}
    if not changes and not moved:
        raise Refused(f"No path starts with {prefix}.")
    for slot, new in changes:
        slot.write(editor.document, new)
    for name, new in moved.items():
        set_property(editor, name, new)


def set_property(editor: Editor, name: str, value: str | None) -> None:
    write_property(editor.document, editor.project, Project.properties.path, name, value)


def _weir_only(slot: Slot) -> str | None:
    setting = slot.setting
    if setting.look.get("weir_only") and read_value(setting, slot.element):
        return setting.label
    if isinstance(setting, Choice) and (text := slot.text):
        for choice in setting.options()["choices"]:
            if choice.get("weir_only") and choice["value"].lower() == text.lower():
                return f"{setting.label}: {choice['label']}"
    return None


def weir_only_features(text: str) -> list[dict[str, Any]]:
    """What the project uses that ESP would not load or honour."""
    project = parse_project(text)
    found: list[dict[str, Any]] = []
    for owner in owners(project):
        kind = owner.kind
        if issubclass(kind, Window | Connector) and kind.weir_only:
            labels = [f"{kind.title} {'window' if issubclass(kind, Window) else 'connector'}"]
        else:
            labels = [label for slot in owner.slots() if (label := _weir_only(slot))]
        found += [{"target": owner.target, "label": label} for label in dict.fromkeys(labels)]
    if any(layout.read(project, layout.NOTES).values()):
        found.append({"target": {}, "label": "Notes on the canvas"})
    return found


def files_read(text: str, plan: Plan) -> dict[str, Path]:
    """By file name, where inside its home the project looks for an input that is not there."""
    home = plan.project.home
    wanted = (home / each["wanted"].replace("\\", "/") for each in missing_inputs(text, plan))
    return {
        path.name: path
        for path in wanted
        if path.is_relative_to(home) and not re.search(r"[@:]|\.\.", str(path.relative_to(home)))
    }
