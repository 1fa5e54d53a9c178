"""What an entry keeps in place of documents, labels and settings. None can be read back."""

import posixpath
from typing import Any

from msgspec.structs import replace

from tallyproof.model.answers import Description
from tallyproof.model.codec import digest
from tallyproof.model.corpus import Case, Corpus, Document, Field
from tallyproof.model.entries import EntryDocument
from tallyproof.model.settings import Settings
from tallyproof.schema.types import type_of
from tallyproof.schema.values import number_key
from tallyproof.scoring.scores import as_printed

_LENGTH = 12


def short(value: Any) -> str:
    return digest(value)[:_LENGTH]


def content_of(document: Document) -> str:
    return short((document.sha256, document.pages))


def documents_of(corpus: Corpus, fields: tuple[Field, ...]) -> tuple[EntryDocument, ...]:
    names = corpus.public_names()
    found = (_document(names[c.id], c, d, fields) for c, d in corpus.documents().values())
    return tuple(sorted(found, key=lambda one: one.document))


def _document(
    name: str, case: Case, document: Document, fields: tuple[Field, ...]
) -> EntryDocument:
    # With the document's own hash in each, nobody can find a total by trying them all.
    salt, details = document.sha256, case.details or {}

    def label(value: Any, field: Field, path: str) -> Any:
        if isinstance(value, str) and type_of(field).is_number:
            value = number_key(value)
        return value, details[path].aliases if path in details else ()

    labels, columns = {}, {}
    for field in fields:
        if field.name not in case.expected:
            continue
        given = case.expected[field.name]
        if not field.has_rows:
            labels[field.name] = short((salt, label(given, field, field.name)))
            continue
        rows = given if isinstance(given, list) else []
        labels[field.name] = short((salt, len(rows), case.complete_items))
        columns[field.name] = {
            column.name: short((salt, cells))
            for column in field.columns
            if (
                cells := [
                    (
                        number,
                        label(row[column.name], column, f"{field.name}.{number}.{column.name}"),
                    )
                    for number, row in enumerate(rows)
                    if column.name in row
                ]
            )
        }
    printed = sorted(as_printed(case, document, fields))
    spelling = short((salt, printed)) if printed else None
    return EntryDocument(name, document.locale, content_of(document), labels, columns, spelling)


def types_of(fields: tuple[Field, ...], *, in_rows: bool = False) -> tuple[Field, ...]:
    """A column's role decides which rows pair, and a header field's decides no verdict."""
    return tuple(
        Field(
            field.name,
            field.type,
            field.role if in_rows else None,
            columns=types_of(field.columns, in_rows=True),
            convention=field.convention,
            of=field.of,
        )
        for field in fields
    )


def scope_of(corpus: str, settings: Settings) -> str:
    paths = [posixpath.normpath(p.replace("\\", "/")) for p in (corpus, settings.labels or "")]
    return short((paths, settings.split, settings.limit))


def without_settings(extractor: Description) -> Description:
    hashes = {name: short((name, value)) for name, value in extractor.settings.items()}
    return replace(extractor, settings=hashes)
