"""Renaming updates what certainly refers to the old name, and lists code that might."""

import re
from collections.abc import Iterable
from typing import cast

from weir.editing import layout
from weir.editing.document import Refused
from weir.editing.editor import Editor, check_name
from weir.editing.schemas import read_fields, rename_declared
from weir.editing.structure import GROUP_ENTRIES
from weir.editing.targets import Owner, owners, queries_of, window_owners, windows_of
from weir.editing.tested_names import note_rename
from weir.editing.values import Slot, control_of
from weir.model.graph import copied_window
from weir.model.settings import Code
from weir.model.window import Window
from weir.model.xml import Element

# Within a query, the attributes that hold blank-separated window names.
_WINDOW_NAMES = (
    "@trace | edges/edge/@source | edges/edge/@target | windows/*/schema/@copy"
    " | windows//event/@source | windows//timefield/@source | windows//window-map/@source"
)
_DESTINATIONS = ".//forwarding/destinations/destination"
# Strings and comments come first, so that names inside them are passed over.
_EXPRESSION_WORD = re.compile(
    r"""'[^']*'|"[^"]*"|//[^\n]*|/\*.*?\*/|`([^`]*)`|(?<![\w.@])(\w+)\b(?!\s*\()""", re.DOTALL
)
_SIDES = {"left": "l_", "right": "r_"}


def rename_project(editor: Editor, name: str) -> None:
    check_name(name, "project")
    editor.document.set_attribute(editor.project, "name", name)


def rename_query(editor: Editor, query: str, name: str) -> None:
    element = editor.query(query)
    if name == query:
        return
    check_name(name, "query", queries_of(editor.project))
    note_rename(editor, query, name)
    editor.document.set_attribute(element, "name", name)
    rename_path(editor, query, name)
    for destination in editor.project.iterfind(_DESTINATIONS):
        if destination.get("contquery") == query:
            editor.document.set_attribute(destination, "contquery", name)
    for meta in (layout.LAYOUT, layout.NOTES):
        with layout.editing(editor, meta) as entries:
            entries[name] = entries.pop(query, {})
    list_code(editor, owners(editor.project), query)


def rename_window(editor: Editor, query: str, window: str, name: str) -> None:
    element, parent = editor.window(query, window), editor.query(query)
    if name == window:
        return
    check_name(name, "window", windows_of(parent))
    note_rename(editor, f"{query}/{window}", f"{query}/{name}")
    editor.document.set_attribute(element, "name", name)
    rename_references(editor, parent, {window: name})
    rename_path(editor, f"{query}/{window}", f"{query}/{name}")
    for destination in editor.project.iterfind(_DESTINATIONS):
        home = next(destination.iterancestors("contquery")).get("name")
        if (destination.get("contquery") or home, destination.get("window")) == (query, window):
            editor.document.set_attribute(destination, "window", name)
    with layout.editing(editor, layout.LAYOUT) as entries:
        if window in entries.get(query, {}):
            entries[query][name] = entries[query].pop(window)
    list_code(editor, owners(editor.project), window)


def rename_references(editor: Editor, query: Element, names: dict[str, str]) -> None:
    for found in cast("list[str]", query.xpath(_WINDOW_NAMES)):
        if any(name in names for name in found.split()):
            value = " ".join(names.get(name, name) for name in found.split())
            editor.document.set_attribute(found.getparent(), found.attrname, value)  # type: ignore[attr-defined]


def rename_path(editor: Editor, old: str, new: str) -> None:
    """Follows a rename in every query/window/connector path."""
    places = [(entry, "connector") for entry in editor.project.iterfind(GROUP_ENTRIES)]
    places += [(editor.project, f"score-{side}-window") for side in ("input", "output")]
    for element, attribute in places:
        path = element.get(attribute, "")
        if f"{path}/".startswith(f"{old}/"):
            editor.document.set_attribute(element, attribute, new + path[len(old) :])


def list_code(editor: Editor, among: Iterable[Owner], name: str) -> None:
    for owner in among:
        for slot in owner.slots():
            if isinstance(slot.setting, Code) and slot.setting.language != "eel":
                _mention(editor, owner, slot, name)


def _mention(editor: Editor, owner: Owner, slot: Slot, name: str) -> None:
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    for number, line in enumerate((slot.text or "").split("\n"), 1):
        if word.search(line):
            place = {"target": owner.target, "path": slot.path, "line": number}
            if (mention := place | {"excerpt": line.strip()[:160]}) not in editor.to_check:
                editor.to_check.append(mention)


def rename_field(editor: Editor, query: str, window: str, field: str, name: str) -> None:
    """Follows the field down the graph, for as long as windows pass it on under its name."""
    element = editor.window(query, window)
    declared = [each["name"] for each in read_fields(element)]
    if field not in declared:
        raise Refused(f"{window} does not declare a field '{field}'. Rename it where it is made.")
    if name == field:
        return
    check_name(name, "field", declared)
    # Windows that output the field under its new name. The plan puts parents first.
    carriers: set[str] = set()
    for each in editor.plan().windows.values():
        if each.query.name != query:
            continue
        rename = _FieldRename(editor, each, field, name)
        roles = [source.role for source in each.inputs if source.window.name in carriers]
        passed_on = bool(roles) and rename.follow_input(roles)
        copied = (original := copied_window(each)) and original.name in carriers
        if each.name == window or passed_on or copied:
            rename.rename_output()
            carriers.add(each.name)
    list_code(editor, [editor.owner({})], field)


def _reads_output(slot: Slot) -> bool:
    return slot.path[0] == "splitter" or control_of(slot.setting) == "output-fields"


class _FieldRename:
    """One window's part in renaming a field."""

    def __init__(self, editor: Editor, window: Window, old: str, new: str) -> None:
        self.editor, self.window, self.old, self.new = editor, window, old, new
        element = editor.window(window.query.name, window.name)
        self.owner, *self.connectors = window_owners(window.query.name, element)
        self.slots = [slot for slot in self.owner.slots() if slot.text]

    def follow_input(self, roles: list[str | None]) -> bool:
        """Updates the settings that read the field. True if the window passes it on."""
        sides = [_SIDES[role] for role in roles if role in _SIDES]
        names = {side + self.old: side + self.new for side in sides or [""]}
        others = [each.schema for each in self.window.inputs if each.role not in roles]
        if sides and not any(self.old in schema for schema in others):
            names[self.old] = self.new
        listed = False
        for slot in self.slots:
            if not _reads_output(slot) and getattr(slot.setting, "role", None) in (None, *roles):
                listed |= self._update(slot, names)
        declared = next((f for f in read_fields(self.owner.element) if f["name"] == self.old), None)
        if declared is None:
            renamed_here = self.owner.element.xpath("output/*[@name = $name]", name=self.old)
            from_other_side = not listed and any(self.old in schema for schema in others)
            inherited = not self.window.resolved or self.old in self.window.output
            return inherited and not renamed_here and not from_other_side
        if getattr(self.window, "copies_by_name", False):
            return True
        scripted = any(getattr(s.setting, "language", "eel") != "eel" for s in self.slots)
        # Without code to make them, keys come from the input's fields of the same names.
        copies_all = self.owner.element.find("copy") is not None and not listed
        return listed or (declared["key"] and not scripted) or (copies_all and not self._in_code())

    def _in_code(self) -> bool:
        return any(each["target"] == self.owner.target for each in self.editor.to_check)

    def rename_output(self) -> None:
        rename_declared(self.editor.document, self.owner.element, self.old, self.new)
        for slot in self.slots:
            if _reads_output(slot) or self.window.accepts.most == 0:
                self._update(slot, {self.old: self.new})
        list_code(self.editor, [self.owner, *self.connectors], self.old)

    def _update(self, slot: Slot, names: dict[str, str]) -> bool:
        """True if the setting is a list of fields that has this one."""
        text, control = slot.text or "", control_of(slot.setting)
        top = next(each for each in self.owner.kind.settings if each.name == slot.path[0])
        if control in ("field", "fields", "output-fields"):
            updated = re.sub(r"[^\s,]+", lambda m: self.new if m[0] == self.old else m[0], text)
        elif getattr(slot.setting, "language", "") == "eel" or control_of(top) == "aggregates":
            updated = _EXPRESSION_WORD.sub(lambda match: _renamed_word(match, names), text)
        elif text in names and text != self.old:
            updated = names[text]
        else:
            updated = text
            if control not in ("prose", "choice", "flag", "secret"):
                _mention(self.editor, self.owner, slot, self.old)
        if updated != text:
            slot.write(self.editor.document, updated)
        return control == "fields" and updated != text


def _renamed_word(match: re.Match[str], names: dict[str, str]) -> str:
    word = match[1] or match[2] or ""
    # The expression language ignores case.
    new = names.get(word) or next((v for k, v in names.items() if k.lower() == word.lower()), None)
    return match[0].replace(word, new) if new else match[0]
