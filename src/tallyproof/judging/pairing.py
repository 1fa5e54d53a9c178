"""Two entries' verdicts side by side."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tallyproof.model.entries import Entry


class Place(NamedTuple):
    """What is paired. `row` counts a list's labelled rows from 1; 0 is its invented rows."""

    case: str
    locale: str
    condition: str
    field: str | None = None  # None for the document's CER
    row: int | None = None

    @property
    def label(self) -> str:
        if self.row is None:
            return self.field or "CER"
        return f"{self.field} row {self.row}" if self.row else f"{self.field} extra rows"


Pairs = dict[Place, tuple[float, float]]
Causes = dict[Place, tuple[str, ...]]


def marks(entry: Entry) -> dict[Place, float]:
    """Each place's share of right repeats, or its mean CER."""
    sums: defaultdict[Place, float] = defaultdict(float)
    for place, figure in _figures(entry):
        sums[place] += figure
    repeats = entry.provenance.repeats
    return {place: total / repeats for place, total in sums.items()}


def _figures(entry: Entry) -> Iterator[tuple[Place, float]]:
    for row in entry.rows:
        where = (row.document, row.locale, row.condition)
        if row.cer is not None:
            yield Place(*where), row.cer
        for field, outcome in row.fields.items():
            yield Place(*where, field), outcome == "correct"
        for field, text in row.rows.items():
            for number, mark in enumerate(text, 1):
                yield Place(*where, field, number % len(text)), mark == "1"


def pair(before: dict[Place, float], after: dict[Place, float]) -> Pairs:
    return {place: (figure, after[place]) for place, figure in before.items() if place in after}


def causes(entry: Entry) -> Causes:
    found: defaultdict[Place, dict[str, None]] = defaultdict(dict)
    for row in entry.rows:
        for field, names in row.causes.items():
            found[Place(row.document, row.locale, row.condition, field)] |= dict.fromkeys(names)
    return {place: tuple(names) for place, names in found.items()}
