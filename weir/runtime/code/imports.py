"""The files that code might mean by its imports, whether or not they exist."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

_REQUIRE = re.compile(r"""\b(?:require|dofile)\s*\(?\s*["'](.+?)["']""")


def python_imports(tree: ast.AST, folder: Path, home: Path) -> Iterator[Path]:
    """Relative imports start from `folder`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start, module = home, ""
            if isinstance(node, ast.ImportFrom):
                start = folder.joinpath(*[".."] * (node.level - 1)) if node.level else home
                module = node.module or ""
            for alias in node.names:
                yield from _python_files(f"{module}.{alias.name}", Path(os.path.normpath(start)))


def _python_files(name: str, path: Path) -> Iterator[Path]:
    for part in filter(None, name.split(".")):
        path /= part
        yield from (path.with_suffix(".py"), path / "__init__.py")


def lua_imports(text: str, home: Path) -> Iterator[Path]:
    return lua_files(_REQUIRE.findall(text), home)


def lua_files(modules: Iterable[str], home: Path) -> Iterator[Path]:
    for name in modules:
        stem = name.removesuffix(".lua").replace(".", "/")
        yield from (home / f"{stem}.lua", home / stem / "init.lua")
