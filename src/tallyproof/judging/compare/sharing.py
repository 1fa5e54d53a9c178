"""Whether two entries have the same documents, labels and types of field."""

from tallyproof.model.corpus import Field
from tallyproof.model.entries import Entry
from tallyproof.model.result import Unshared

DocumentKey = tuple[str, str]  # the public name and the locale


def shared_documents(one: Entry, other: Entry) -> set[DocumentKey]:
    if one.documents and one.documents == other.documents:
        return {(d.document, d.locale) for d in one.documents}
    if one.documents and other.documents:
        ours, theirs = (
            {(d.document, d.locale, d.content) for d in entry.documents} for entry in (one, other)
        )
        return {(name, locale) for name, locale, _ in ours & theirs}
    # The name of a user's document is a hash of it, but generated corpora share their names.
    if one.provenance.generated and not has_same_documents(one, other):
        return set()
    first, second = ({(a.document, a.locale) for a in entry.answers} for entry in (one, other))
    return first & second


def has_same_documents(one: Entry, other: Entry) -> bool:
    return one.provenance.documents_fingerprint == other.provenance.documents_fingerprint


def may_hide_relabelling(one: Entry, other: Entry) -> bool:
    """Format 1.0 has one hash for all labels, so it cannot tell which of them differ."""
    same = one.provenance.corpus_fingerprint == other.provenance.corpus_fingerprint
    return not (same or (one.documents and other.documents))


def retyped(reference: tuple[Field, ...], candidate: tuple[Field, ...]) -> set[str]:
    """The fields that both have, and read differently."""
    theirs = {field.name: field for field in candidate}
    return {
        field.name
        for field in reference
        if (other := theirs.get(field.name))
        and (_reading(field) != _reading(other) or retyped(field.columns, other.columns))
    }


def _reading(field: Field) -> tuple[str | None, ...]:
    return field.type, field.of, field.role


def in_words(unshared: tuple[Unshared, ...]) -> str:
    """It names no document, so it can go anywhere."""
    parts = [f"condition {one.condition}" for one in unshared if one.condition]
    parts += [f"field {one.field}" for one in unshared if one.field and not one.case]
    if count := sum(not one.field for one in unshared if one.case):
        parts.append(_documents(count))
    if cells := [one for one in unshared if one.field and one.case]:
        fields = ", ".join(dict.fromkeys(str(one.field) for one in cells))
        parts.append(f"{fields} on {_documents(len({(one.case, one.locale) for one in cells}))}")
    return ", ".join(parts)


def _documents(count: int) -> str:
    return f"{count:,} document{'s' * (count != 1)}"
