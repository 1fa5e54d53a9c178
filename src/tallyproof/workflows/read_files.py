"""The files that a command reads, which none of its outputs may replace.

They must be known before anything is checked or opened, since older outputs are removed first, and
also when the command line is mistyped. So this takes every name that might be one.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tallyproof.config.file import CONFIG
from tallyproof.config.options import INPUTS
from tallyproof.errors import TallyproofError
from tallyproof.extractors.kinds.command import SCRIPTS
from tallyproof.extractors.programs import words_of
from tallyproof.imaging.formats import SUFFIXES
from tallyproof.project import BASELINE, ProjectFolder
from tallyproof.runs import store

_NAMING_FILES = (*INPUTS, "extractor", "extractors", "spec", "map", "gpu_command")
# An extractor may import or open these without our knowing, and no output is of such a kind.
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".jsonl", ".ndjson")
_SOURCES = (*SCRIPTS, *_TABLES, ".toml", ".typ")
_NEVER_READ = (".html", ".htm", ".md")
_AN_OUTPUT = re.compile(
    rb'{\s*"schema_version":[^{\[]*"(passed|regression|review_queue)":'
    rb'|<\?xml[^>]*>\s*<testsuites name="tallyproof'
    rb"|<!doctype html>.*<title>[^<]*tallyproof"
    rb"|#+ tallyproof",
    re.DOTALL,
)
_HEAD_BYTES = 2000


class ReadFiles:
    """`given` holds unchecked flags, and `runs` may name baseline files too."""

    def __init__(
        self,
        project: ProjectFolder,
        given: Mapping[str, Any],
        corpora: Iterable[Any],
        runs: Iterable[Any],
    ) -> None:
        self._project = project
        self._files = [project.root / CONFIG, project.root / BASELINE]
        self._folders: list[Path] = []
        self.all_known = True
        self._add_settings(given, project.root)
        try:
            self._add_settings(project.config(), project.root)
        except (TallyproofError, OSError):
            self.all_known = False
        for corpus in corpora:
            self._add_corpus(corpus, project.root)
        for run in runs:
            self._add_run(run)

    def __contains__(self, path: Path) -> bool:
        if any(same_file(path, file) for file in self._files) or self._belongs_to_a_run(path):
            return True
        if not may_be_the_users(path):
            return self._would_be_a_label(path)
        suffix = path.resolve().suffix.lower()
        if suffix in (*_SOURCES, *SUFFIXES):
            return True
        # Whichever of a folder's files are documents or labels, an older output is not one.
        return suffix not in _NEVER_READ and any(
            _holds(folder, path) for folder in set(self._folders)
        )

    def _would_be_a_label(self, path: Path) -> bool:
        """The next run would read a JSON file that is named after a document as its label."""
        if path.suffix.lower() != ".json" or not path.parent.is_dir():
            return False
        above = path.resolve().parents
        if not any(same_file(folder, one) for folder in set(self._folders) for one in above):
            return False
        beside = (file for file in path.parent.iterdir() if file.suffix.lower() in SUFFIXES)
        return any(path.stem in (file.stem, file.name) for file in beside)

    def _add_settings(self, settings: Mapping[str, Any], start: Path) -> None:
        for key in _NAMING_FILES:
            for text in _texts(settings.get(key)):
                for path in _paths_in(text, start):
                    self._add(path)
                    if key == "labels" and path.suffix.lower() == ".json":
                        self._add_folder_of(path)

    def _add_corpus(self, word: Any, start: Path) -> None:
        for text in _texts(word):
            for path in _paths_in(text, start):
                self._add(path)
                if path == start / text:
                    self._add_folder_of(path)

    def _add_run(self, reference: Any) -> None:
        for text in _texts(reference):
            self._files += _paths_in(text, self._project.root)
        try:
            run = self._project.open(reference)
        except (TallyproofError, OSError, TypeError, ValueError):
            return  # it is not a run
        try:
            record = run.record
        except (TallyproofError, OSError):
            self.all_known = False
            return
        self._add_corpus([record.corpus, record.root], run.directory)
        self._add_settings(record.settings, run.directory)
        self._add_settings(record.options or {}, run.directory)

    def _add(self, path: Path) -> None:
        (self._folders if os.path.isdir(path) else self._files).append(path)

    def _add_folder_of(self, path: Path) -> None:
        """A manifest names documents and label files around it, and a document has its own."""
        if os.path.isfile(path) and path.suffix.lower() not in _TABLES:
            self._folders.append(path.parent)

    def _belongs_to_a_run(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        runs = self._project.root / store.HOME / store.RUNS
        kept_elsewhere = real.name in store.RUN_FILES and (real.parent / store.RECORD).exists()
        return kept_elsewhere or any(same_file(folder, runs) for folder in real.parents)


def same_file(one: Path, other: Path) -> bool:
    """Also where it does not exist yet."""
    with suppress(OSError, ValueError):
        return one.samefile(other)
    with suppress(OSError, ValueError):
        return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))
    return False


def may_be_the_users(path: Path) -> bool:
    """Whether it is a file with something in it that tallyproof did not write."""
    if not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        return bool(head) and not _AN_OUTPUT.match(head)
    return True


def _holds(folder: Path, path: Path) -> bool:
    """Within the folder, or linked to from it."""
    from tallyproof.corpus.documents import DocumentFolder  # loads the image libraries

    if any(same_file(folder, above) for above in path.resolve().parents):
        return True
    try:
        names = DocumentFolder(folder).files
    except TallyproofError:
        return False  # the command cannot read it either
    return any(same_file(path, folder / name) for name in names)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield os.fspath(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _paths_in(text: str, start: Path) -> Iterator[Path]:
    """Of a path, FILE#ID, --flag=FILE, or a spec such as python:FILE:NAME or command:WORDS."""
    names = {text, text.partition("#")[0], text.partition("=")[2]}
    for whole in [name for name in names if "://" not in name or name.startswith("command:")]:
        argument = whole.partition(":")[2]
        names |= {argument, argument.rpartition(":")[0]}
        with suppress(TallyproofError):
            words = words_of(argument) + words_of(whole)
            names |= {*words, *(word.partition("=")[2] for word in words)}
    for name in filter(None, names):
        yield from {start / name, start / os.path.expanduser(name)}
