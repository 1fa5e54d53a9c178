"""The places that two entries measured under the same labels, and those that they did not."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tallyproof.judging.compare.marks import MarkTable
from tallyproof.judging.compare.pairs import Pairs
from tallyproof.judging.compare.sharing import DocumentKey, retyped, shared_documents
from tallyproof.judging.pairing import Place
from tallyproof.model.entries import Entry, EntryDocument
from tallyproof.model.result import Unshared


class Shared(NamedTuple):
    pairs: Pairs
    new: tuple[Unshared, ...] = ()
    relabelled: tuple[Unshared, ...] = ()
    gone: tuple[Unshared, ...] = ()


def share(reference: Entry, candidate: Entry) -> Shared:
    by_cell = bool(reference.documents and candidate.documents)
    table = MarkTable([reference.answers, candidate.answers], by_cell=by_cell)
    documents = shared_documents(reference, candidate)
    other_type = retyped(reference.fields, candidate.fields)
    now = {(d.document, d.locale): d for d in candidate.documents}
    relabelled = dict.fromkeys(
        (*key, field)
        for old in reference.documents
        if (key := (old.document, old.locale)) in documents and now.get(key, old) != old
        for field in _relabelled(old, now[key])
        if field not in other_type
    )
    kept = ~table.among(relabelled)
    paired = (
        kept
        & np.all([side.repeats for side in table.sides], axis=0)
        & table.at_spots(spot[:2] in documents for spot in table.spots)
        & table.at_topics(topic.field not in other_type for topic in table.topics)
    )
    before, after = (side.places for side in table.sides)
    lost, gained = (table.named(own[(kept & ~paired)[own]]) for own in (before, after))
    with_cer = bool(reference.means.cer)
    new = _unshared(gained, documents, reference, other_type)
    asked = (
        name for name in candidate.provenance.fields if name not in reference.provenance.fields
    )
    return Shared(
        Pairs(table, after[paired[after]]),
        new=tuple(dict.fromkeys((*(Unshared(field=name) for name in asked), *new))),
        relabelled=tuple(
            Unshared(case, locale, None, field or "CER")
            for case, locale, field in relabelled
            if field or with_cer
        ),
        gone=_unshared(lost, documents, candidate, other_type),
    )


def _relabelled(old: EntryDocument, new: EntryDocument) -> Iterator[str | None]:
    """A label that only one of them has is new or gone."""
    for field, label in old.labels.items():
        columns = new.columns.get(field, {})
        if new.labels.get(field, label) != label or any(
            columns.get(name, cells) != cells for name, cells in old.columns.get(field, {}).items()
        ):
            yield field
    if old.spelling and new.spelling and old.spelling != new.spelling:
        yield None


def _unshared(
    places: Iterable[Place], documents: set[DocumentKey], other: Entry, other_type: set[str]
) -> tuple[Unshared, ...]:
    """Each by the widest thing that `other` lacks."""
    columns = {(field.name, column.name) for field in other.fields for column in field.columns}

    def lacking(place: Place) -> Unshared:
        if place[:2] not in documents:
            return Unshared(place.case, place.locale)
        if place.condition not in other.provenance.conditions:
            return Unshared(condition=place.condition)
        if place.field is None:
            whole = not other.means.cer
            return Unshared(field="CER") if whole else Unshared(*place[:2], field="CER")
        if place.field not in other.provenance.fields or place.field in other_type:
            return Unshared(field=place.field)
        if place.column and (place.field, place.column) not in columns:
            return Unshared(field=f"{place.field}.{place.column}")
        return Unshared(place.case, place.locale, field=place.field)

    return tuple(dict.fromkeys(map(lacking, places)))
