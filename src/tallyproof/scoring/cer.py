"""Field CER: how far a few labelled strings are from anything in an OCR text."""

import re
import unicodedata
from collections.abc import Iterable

import edlib

_NOT_TEXT = re.compile(r"(?:[^\w.]|_)+")
_MAX_LINES = 3
_MAX_GROWTH = 5  # of joined lines over the field's length
_MAX_ALPHABET = 255  # edlib aligns bytes, and one byte stands for every character not in the field


def normalise(text: str) -> str:
    return _NOT_TEXT.sub(" ", unicodedata.normalize("NFKC", text).lower()).strip()


def normal_lines(text: str) -> list[str]:
    return [line for line in map(normalise, text.splitlines()) if line]


def field_edits(fields: Iterable[str], text: str) -> tuple[int, int]:
    """The edits that the fields need, and their length. The CER is the one over the other."""
    lines = normal_lines(text)
    joined = [
        " ".join(lines[start : start + size])
        for size in range(2, _MAX_LINES + 1)
        for start in range(len(lines) - size + 1)
    ]
    edits = length = 0
    for field in map(normalise, fields):
        if field and len(set(field)) <= _MAX_ALPHABET:
            longest = _MAX_GROWTH * len(field)
            edits += _cost(field, lines + [group for group in joined if len(group) <= longest])
            length += len(field)
    return edits, length


class _Alphabet(dict[int, int]):
    def __missing__(self, character: int) -> int:
        return 0


def _cost(field: str, groups: list[str]) -> int:
    if any(field in group for group in groups):
        return 0
    alphabet = _Alphabet({ord(letter): code for code, letter in enumerate(set(field), 1)})
    query = field.translate(alphabet).encode("latin-1")
    best = len(field)
    for group in groups:
        if best > 1 and len(field) - len(group) < best:
            target = group.translate(alphabet).encode("latin-1")
            distance = edlib.align(query, target, mode="HW", k=best - 1)["editDistance"]
            best = best if distance < 0 else min(best, distance)
    return best
