"""Finding, reading and adding to the files that `label` saves its decisions in."""

import os
import posixpath
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from tallyproof.errors import DataError, UsageError
from tallyproof.model.codec import decode_as, encode
from tallyproof.model.decisions import DECISIONS, Decision, Decisions

_START = b'{"decision"'


def holds_decisions(path: Path) -> bool:
    """By its name or its first line, so that such a file is never read as a list of labels."""
    if path.name == DECISIONS:
        return path.is_file()
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            start = file.read(len(BOM_UTF8) + len(_START)).removeprefix(BOM_UTF8)
            if not _START.startswith(start[: len(_START)]):
                return False
            first = start + file.readline()
            if not first.endswith(b"\n") and _is_torn(first):
                return bool(first) and path.suffix == ".jsonl"
            return _decoded(first) is not None
    except OSError:
        return False


def own_file(corpus: Path) -> Path:
    """Where a corpus's decisions are saved, unless another file is named."""
    return (corpus if corpus.is_dir() else corpus.parent) / DECISIONS


def find_files(corpus: Path, root: Path, paths: Iterable[str], named: Path | None) -> list[Path]:
    """Those in the corpus's folder and in its documents' folders, and the one that is named."""
    if named and not named.is_file():
        raise UsageError(f"--decisions {named} does not exist.")
    candidates = [*usual_places(root, paths), *files_beside(corpus)]
    return [*filter(holds_decisions, candidates), *filter(None, [named])]


def usual_places(root: Path, paths: Iterable[str]) -> list[Path]:
    """Where `label` would save for any folder that these documents are in."""
    homes = {""}
    for path in paths:
        while (path := posixpath.dirname(path)) not in homes:
            homes.add(path)
    return [root / home / DECISIONS for home in sorted(homes)]


def files_beside(corpus: Path) -> list[Path]:
    """Those in the corpus's folder that `--save` may have written."""
    return sorted(own_file(corpus).parent.glob("[!.]*.jsonl"))


def read_decisions(found: Iterable[Path]) -> Decisions:
    """A file's own order holds, whatever its clock did. Between files, the later time wins."""
    files, lines = list({file.resolve(): file for file in found}.values()), []
    for file in files:
        latest = ""
        for line, where in _lines(file):
            latest = max(latest, line.time)
            lines.append((latest, line, where))
    lines.sort(key=lambda one: one[0])
    return Decisions(((line, where) for _, line, where in lines), files)


def _lines(file: Path) -> Iterator[tuple[Decision, str]]:
    try:
        *whole, last = file.read_bytes().removeprefix(BOM_UTF8).split(b"\n")
    except OSError as error:
        raise DataError(f"{file} cannot be read ({error.strerror}).") from None
    for number, text in enumerate([*whole, *[last] * (not _is_torn(last))], 1):
        if text.strip():
            try:
                yield decode_as(text, Decision), f"{file.name}, line {number}"
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise DataError(
                    f"{file}, line {number} is not a decision of `tallyproof label` ({error}). "
                    "Correct the line, or delete it."
                ) from None


def _is_torn(last: bytes) -> bool:
    """Whether what follows the last line end is a write that a crash cut short."""
    if not (last.startswith(_START) or _START.startswith(last.rstrip(b"\0"))):
        return False
    try:
        msgspec.json.decode(last)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return True
    return False


def _decoded(text: bytes) -> Decision | None:
    try:
        return decode_as(text, Decision)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def append_decision(file: Path, decision: Decision) -> int:
    """On the disk when this returns its length, or else not in the file at all. Raises OSError."""
    line = encode(decision) + b"\n"
    length = len(line)
    with open(file, "a+b", buffering=0) as journal:
        end = journal.seek(0, os.SEEK_END)
        if end and (journal.seek(end - 1), journal.read(1))[1] != b"\n":
            journal.seek(0)
            last = journal.readall().rpartition(b"\n")[2]
            if _is_torn(last):
                end = journal.truncate(end - len(last))
            else:
                line = b"\n" + line
        try:
            while line:
                line = line[journal.write(line) :]
            os.fsync(journal.fileno())
        except OSError:
            journal.truncate(end)
            raise
    return length
