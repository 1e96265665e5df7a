"""Code as text, and what can be learnt from it without running it."""

from __future__ import annotations

import ast
import re
import symtable
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from weir.model.problems import Invalid, suggestion
from weir.model.project import LuaCode, Project, PythonCode
from weir.model.settings import Code
from weir.model.view import View
from weir.model.window import Window
from weir.runtime.code import lua_syntax
from weir.runtime.code.imports import lua_imports, python_imports

PYTHON, LUA = "python", "lua"
LARGEST_FILE = 10_000_000

# The esp functions through which code sees or changes something other than its own event.
_CHANNELS = re.compile(
    r"\b(esp[._](query|publish|subscribe)|publishAsync|[gs]etProperty|addPropertyListener)\b"
    r"|from esp import .*(\*|query|publish|subscribe)|import esp as "
    r"|(?<![\w.:])(query|subscribe)\s*\(?\s*\{"
)


@dataclass(frozen=True)
class Outline:
    names: frozenset[str] = frozenset()  # the globals that the code defines
    complete: bool = True  # False if it could define others, as `import *` does
    error: SyntaxError | None = None
    tree: Any = None  # Python's syntax tree, or Lua's literal globals


@dataclass(frozen=True)
class Source:
    language: str
    text: str
    file: Path | None = None
    requires: tuple[str, ...] = ()  # Lua modules that load first
    margin: int = 0  # the indentation that was taken off

    @property
    def outline(self) -> Outline:
        return _outline(self.language, self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset([*re.findall(r"\w+", self.text), *self.requires])

    def function(self, name: str) -> ast.FunctionDef | None:
        """A Python function's definition, if it is a plain top-level one."""
        body = self.outline.tree.body if isinstance(self.outline.tree, ast.Module) else []
        return {node.name: node for node in body if isinstance(node, ast.FunctionDef)}.get(name)


def make_source(language: str, text: str, file: Path | None = None) -> Source:
    """Python that is indented as a whole, to line up with its XML, loses that indentation."""
    first = re.search(r"^([ \t]*)[^\s#]", text, re.MULTILINE)
    if language != PYTHON or not first or not first[1]:
        return Source(language, text, file)
    flush = re.sub(r"\A((?:[ \t]*(?:#.*)?\n)*)[ \t]+", r"\1", textwrap.dedent(text))
    return Source(language, flush, file, margin=len(first[1]))


def read_file(language: str, path: Path) -> Source:
    """Raises OSError or ValueError."""
    if not path.is_file():
        raise FileNotFoundError("there is no such file")
    if path.stat().st_size > LARGEST_FILE:
        raise ValueError(f"it is larger than {LARGEST_FILE:,} bytes")
    return make_source(language, path.read_text("utf-8-sig"), path)


def read_source(view: View, setting: Code, function: str = "") -> Source:
    """The code of a setting: its own text, or the file or snippet that its element names.

    With `function`, the XML does not state the language, and the code is Python only if it reads
    as Python. Raises Invalid.
    """
    project = view.within(Project)
    node = next(iter(setting.nodes(view.element)), None)
    attributes = {} if node is None else node.attrib
    if name := attributes.get("snippet"):
        snippets: list[PythonCode | LuaCode] = [*project.python_snippets, *project.lua_snippets]
        for snippet in snippets:
            if snippet.name == name and snippet is not view:
                return named_source(snippet)
        hint = suggestion(name, [snippet.name for snippet in snippets])
        raise Invalid(view.problem(setting, f"There is no snippet '{name}'. {hint}"))
    text, path = getattr(view, setting.name), None
    if written := (attributes.get("file") or view.element.findtext("code-file") or "").strip():
        path = project.input_path(written)
        try:
            text = read_file(LUA, path).text
        except (OSError, ValueError) as error:
            message = f"The code file {written} can't be read: {error}. Add it to the project."
            raise Invalid(view.problem(setting, message)) from None
    source = make_source(_language(text, function) if function else setting.language, text, path)
    return replace(source, requires=tuple(re.findall(r"[^\s,]+", view.element.get("require", ""))))


def named_source(code: PythonCode | LuaCode) -> Source:
    """The code of a snippet or a module."""
    node = code.element.find("code")
    if node is not None and node.get("snippet"):
        raise Invalid(code.problem(type(code).code, "It can't refer to a snippet. Give it code."))
    return read_source(code, type(code).code)


def _language(text: str, function: str) -> str:
    """Broken code still gets the likelier language, so that its error makes sense."""
    python, lua = make_source(PYTHON, text).outline, Source(LUA, text).outline
    if function in python.names or function in lua.names:
        return PYTHON if function in python.names else LUA
    return LUA if re.search(r"^\s*(local\s+)?function\b", text, re.MULTILINE) else PYTHON


@lru_cache(maxsize=512)
def _outline(language: str, text: str) -> Outline:
    try:
        if language == LUA:
            values = lua_syntax.read_globals(text)
            complete = not re.search(r"\b(require|dofile|load|loadfile|_G|_ENV)\b", text)
            return Outline(frozenset(values), complete, tree=values)
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            compile(tree, "code", "exec", dont_inherit=True)
            symbols = symtable.symtable(text, "code", "exec").get_symbols()
    except SyntaxError as error:
        return Outline(error=error)
    except (RecursionError, MemoryError, ValueError, OverflowError):
        return Outline(error=SyntaxError("the code is nested too deeply, or is not text"))
    names = {s.get_name() for s in symbols if s.is_local() or s.is_declared_global()}
    return Outline(frozenset(names), not re.search(r"import\s*\*|globals\(\)", text), tree=tree)


def reach(project: Project, source: Source) -> list[Source]:
    """The code itself, then each snippet, module and project file that it may run."""
    shared: list[PythonCode | LuaCode] = [
        *project.python_snippets,
        *project.python_modules,
        *project.lua_snippets,
        *project.lua_modules,
    ]
    found = [source]
    for each in found:
        named = [code for code in shared if code.name in each.text or code.name in each.requires]
        others = list(_imported_files(project, each))
        for code in named:
            try:
                others.append(named_source(code))
            except Invalid:
                continue  # reported with the project's own problems
        found += [other for other in dict.fromkeys(others) if other not in found]
    return found


def _imported_files(project: Project, source: Source) -> Iterator[Source]:
    home = project.code_home
    paths: Iterable[Path] = ()
    if source.language == LUA:
        paths = lua_imports(source.text, home)
    elif source.outline.tree and "import" in source.words:
        paths = python_imports(
            source.outline.tree, source.file.parent if source.file else home, home
        )
    for path in paths:
        try:
            yield read_file(source.language, project.visible(path))
        except (OSError, ValueError):
            continue  # a library, not a file of the project


def mentions(project: Project, source: Source, *words: str) -> bool:
    return any(each.words.intersection(words) for each in reach(project, source))


def shares_state(window: Window, source: Source) -> bool:
    """Whether the code could notice, or affect, how far other windows have got."""
    project = window.project
    own, *shared = reach(project, source)
    if any(_CHANNELS.search(each.text) for each in (own, *shared)):
        return True
    # Each Lua window has its own copy of a module, so only a call shares Lua state.
    stateful = {
        each for each in shared if ("_pyname_" in own.words or each.language == PYTHON)
        and _keeps_state(each)
    }  # fmt: skip
    return bool(stateful) and any(
        stateful.intersection(reach(project, other)) for other in _code_elsewhere(window)
    )


def _code_elsewhere(window: Window) -> Iterator[Source]:
    others = [w for query in window.project.queries for w in query.windows.values() if w != window]
    for other in others:
        yield from getattr(other, "sources", [])
        for node in other.element.iter("code"):
            yield make_source(PYTHON, node.text or "")


def _keeps_state(source: Source) -> bool:
    """False only for Python that holds nothing but imports, functions and fixed constants."""
    if source.language == LUA or source.outline.error or "global" in source.words:
        return True
    for node in source.outline.tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr):
            fixed = isinstance(node.value, ast.Constant)
        elif isinstance(node, ast.FunctionDef):
            fixed = all(isinstance(value, ast.Constant) for value in node.args.defaults)
        else:
            fixed = isinstance(node, ast.Import | ast.ImportFrom)
        if not fixed:
            return True
    return False
