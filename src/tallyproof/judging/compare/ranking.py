"""Several runs in order of merit, on the clean documents and header fields that they all share."""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec.structs import replace

from tallyproof.judging.compare.alignment import aligned
from tallyproof.judging.compare.marks import MarkTable, numbered
from tallyproof.judging.compare.permutation import Matrix
from tallyproof.judging.intervals import Cases, mean_by_case, share_by_case
from tallyproof.judging.pairing import Place
from tallyproof.model.answers import CLEAN
from tallyproof.model.entries import Entry, EntryAnswer
from tallyproof.model.result import Difference
from tallyproof.model.runs import Standing
from tallyproof.schema.keys import field_key
from tallyproof.scoring.metrics import rounded


def ranking(
    sides: Sequence[tuple[str, Entry]], differences: Sequence[Difference]
) -> tuple[Standing, ...]:
    """Holding a value somewhere in a text is far easier, so text-only sides rank on their own."""
    # What is both new and gone is another document, or a field of another type, under one name.
    # A user's document has one locale, and the sides may not agree on it.
    generated = sides[0][1].provenance.generated
    unlike = {
        (one.case, one.locale if generated else None, one.field and field_key(one.field))
        for found in differences
        for one in (*found.relabelled, *set(found.new).intersection(found.gone))
    }
    complete = [(name, aligned(entry, sides[0][1])) for name, entry in sides if entry.complete]
    groups = ([side for side in complete if side[1].text_only == text] for text in (False, True))
    return tuple(one for group in groups if group for one in _ranked(group, unlike))


def _ranked(
    sides: Sequence[tuple[str, Entry]], unlike: Collection[tuple[str | None, ...]]
) -> list[Standing]:
    clean = [[a for a in entry.answers if a.condition == CLEAN] for _, entry in sides]
    table = MarkTable([[_header(a) if a.rows else a for a in own] for own in clean], by_cell=False)
    shared = np.all([side.repeats for side in table.sides], axis=0)
    if unlike:
        places = table.named(np.flatnonzero(shared))
        shared[shared.copy()] = [not _is_among(place, unlike) for place in places]
    is_cer = table.at_topics(topic.field is None for topic in table.topics)
    cers = sides[0][1].text_only and bool(is_cer[shared].any())
    shared &= is_cer == cers
    if not shared.any():
        return []
    spots = table.spot[shared]
    case_of = numbered(case for case, _, _ in table.spots)[0][spots]
    sizes, documents = np.bincount(case_of), np.count_nonzero(np.bincount(spots))

    def by_case(figures: Matrix) -> Cases:
        return Cases(np.bincount(case_of, figures)[sizes > 0].tolist(), sizes[sizes > 0].tolist())

    standings = [
        _standing(name, entry, by_case(side.means[shared]), int(documents), by_cer=cers)
        for (name, entry), side in zip(sides, table.sides, strict=True)
    ]
    standings.sort(key=lambda one: one.score if cers else -one.score)
    scores = [one.score for one in standings]
    return [replace(one, rank=scores.index(one.score) + 1) for one in standings]


def _header(answer: EntryAnswer) -> EntryAnswer:
    return replace(answer, rows={})


def _is_among(place: Place, unshared: Collection[tuple[str | None, ...]]) -> bool:
    """In `unshared`, None stands for any."""
    case, locale, _, field, *_ = place
    key = field_key(field or "CER")
    spellings = ((c, lc, f) for c in (case, None) for lc in (locale, None) for f in (key, None))
    return any(spelling in unshared for spelling in spellings)


def _standing(name: str, entry: Entry, cases: Cases, documents: int, *, by_cer: bool) -> Standing:
    low, high = (mean_by_case if by_cer else share_by_case)(cases)
    spent = entry.spending
    return Standing(
        name=name,
        rank=0,
        measure="cer" if by_cer else "found in text" if entry.text_only else "accuracy",
        score=rounded(cases.mean),
        interval=(rounded(low), rounded(high)),
        documents=documents,
        seconds=spent.first_sight.median if spent.first_sight else None,
        cost=None if spent.cost is None else rounded(spent.cost / len(entry.answers)),
    )
