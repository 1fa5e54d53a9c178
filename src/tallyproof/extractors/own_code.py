"""The user's own source files that an extractor's code imports, directly or not.

They are found by reading the code, so an import inside a function counts before it has run.
"""

import ast
import os
import re
import site
import sys
import sysconfig
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tallyproof.corpus.files import file_sha256
from tallyproof.model.codec import digest

_OURS = Path(__file__).resolve().parents[1]
_BY_NAME = ("import_module", "__import__")
_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts")
_PATH = re.compile(r"[\w.][\w./-]{0,200}")
_RELATIVE = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'](\.\.?/[^"'\n]+)["']""")


class _Import(NamedTuple):
    level: int  # how many dots it begins with
    name: str
    is_open: bool = False  # the code works out which module of this package it is


def code_digest(entries: Iterable[Path], search: Sequence[str | Path]) -> str | None:
    found = _own_files(entries, search)
    return digest(sorted(map(file_sha256, found))) if found else None


def named_files(entry: Path, directory: Path) -> set[Path]:
    """The other files that a Python extractor's strings name, beside its code or in `directory`."""
    code, named = _own_files([entry], [entry.parent, directory]), set[Path]()
    for path in code:
        nodes = _nodes(path.read_bytes())
        constants = (node.value for node in nodes if isinstance(node, ast.Constant))
        names = {text for text in constants if isinstance(text, str) and _PATH.fullmatch(text)}
        folders = [path.parent, directory.resolve()]
        folders += filter(os.path.isdir, [folder / name for folder in folders for name in names])
        named.update(filter(os.path.isfile, (one / name for one in folders for name in names)))
    return {path.resolve() for path in named} - code


def _own_files(entries: Iterable[Path], search: Sequence[str | Path]) -> set[Path]:
    """These files and what they import from the `search` folders. Libraries are left out."""
    waiting = [path.resolve() for path in entries if path.is_file()]
    waiting = [path for path in waiting if not path.is_relative_to(_OURS)]
    # An extractor that is installed is the user's own all the same, and so is its package.
    homes = [_top(path) for path in waiting]
    foreign = [_OURS, *_libraries()]

    def is_own(path: Path) -> bool:
        return any(map(path.is_relative_to, homes)) or not any(map(path.is_relative_to, foreign))

    folders = [*(Path(folder).resolve() for folder in search), *(home.parent for home in homes)]
    found: set[Path] = set()
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += filter(is_own, _imported_by(path, list(dict.fromkeys(folders))))
    return found


def _libraries() -> list[Path]:
    own = (sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
    folders = (*own, *site.getsitepackages(), site.getusersitepackages())
    return [Path(folder).resolve() for folder in folders]


def _top(path: Path) -> Path:
    """Its outermost package, or else the file."""
    while path != path.parent and (path.parent / "__init__.py").is_file():
        path = path.parent
    return path


def _imported_by(path: Path, folders: Sequence[Path]) -> Iterator[Path]:
    if path.suffix in _JAVASCRIPT:
        for name in _RELATIVE.findall(path.read_text("utf-8", "replace")):
            ends = ("", *_JAVASCRIPT, *(f"/index{suffix}" for suffix in _JAVASCRIPT))
            files = (path.parent / f"{name}{end}" for end in ends)
            yield from (file.resolve() for file in files if file.is_file())
    if path.suffix != ".py":
        return
    if (package := path.parent / "__init__.py").is_file():
        yield package
    for one in _imports(path.read_bytes()):
        if one.level:
            yield from _files(one, path.parents[one.level - 1 : one.level])
        elif one.name.partition(".")[0] not in sys.stdlib_module_names:
            yield from _files(one, folders)


def _files(one: _Import, folders: Iterable[Path]) -> Iterator[Path]:
    """The module, and the packages that are imported on the way to it."""
    for folder in folders:
        for part in filter(None, one.name.split(".")):
            files = (folder / f"{part}.py", folder / part / "__init__.py")
            yield from (file for file in files if file.is_file())
            if not (folder := folder / part).is_dir():
                break
        else:
            if one.is_open:
                yield from folder.glob("*.py")
                yield from folder.glob("*/__init__.py")


def _nodes(source: bytes) -> Iterable[ast.AST]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.walk(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError):
        return ()


@lru_cache(maxsize=4096)
def _imports(source: bytes) -> frozenset[_Import]:
    found: set[_Import] = set()
    for node in _nodes(source):
        if isinstance(node, ast.Import):
            found.update(_Import(0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module or ''}.{alias.name}" for alias in node.names)
            found.update(_Import(node.level, name) for name in names)
        elif isinstance(node, ast.Call) and node.args and _name_of(node.func) in _BY_NAME:
            found.add(_named_by(node.args[0]))
    return frozenset(found)


def _name_of(function: ast.expr) -> str | None:
    return getattr(function, "attr", getattr(function, "id", None))


def _named_by(argument: ast.expr) -> _Import:
    """Of f"vendors.{name}", the whole package. With no such start, the file's neighbours."""
    start = (
        argument.values[0] if isinstance(argument, ast.JoinedStr) and argument.values else argument
    )
    start = start.left if isinstance(start, ast.BinOp) else start
    text = start.value if isinstance(start, ast.Constant) and isinstance(start.value, str) else ""
    name = text.lstrip(".")
    if text and start is argument:
        return _Import(len(text) - len(name), name)
    package = name.rpartition(".")[0]
    return _Import(len(text) - len(name) or int(not package), package, is_open=True)
