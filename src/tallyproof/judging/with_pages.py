"""What the words of a user's own pages add to a result. The gates have been applied by then."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from msgspec.structs import replace

from tallyproof.judging.findings.grouping import find
from tallyproof.locales import locale_profile
from tallyproof.model.answers import CLEAN
from tallyproof.model.corpus import CONTROL_EDIT, Case, Corpus, Document, Field
from tallyproof.model.pages import Page, Words, words_key
from tallyproof.model.result import OffPage, PagesRead, Result, Tally
from tallyproof.model.settings import PAGES_READ, SCANS_READ
from tallyproof.model.verdicts import CALL_FAILED, Verdict
from tallyproof.pages.finding import Finder
from tallyproof.pages.sheet import Sheet
from tallyproof.schema.types import type_of
from tallyproof.scoring.causes.context import family
from tallyproof.scoring.causes.on_page import (
    Sheets,
    attach_page_causes,
    must_be_printed,
    with_printed,
)
from tallyproof.scoring.scores import Scored, Scores

Key = tuple[str, str]  # case and locale

# The page adds little to an answer that only lacks values, so a report's worth of those are read.
_ONLY_LACKING = 40


class PageReader(Protocol):
    def __call__(self, documents: Sequence[Document]) -> Words: ...

    def scans_in(self, documents: Sequence[Document]) -> list[int]:
        """How many pages of each would cost OCR. It must not depend on what a cache holds."""


def with_pages(result: Result, scores: Scores, limit: int | None, read: PageReader) -> Result:
    """Only causes, notes, findings and `pages` change."""
    corpus = scores.corpus
    if corpus.generated or limit == 0:
        return result
    documents = corpus.documents()
    wanted = [key for key in _wanted(scores) if documents[key][1].page_count]
    if not wanted:
        return result
    sizes = (len(documents[key][1].page_numbers) for key in wanted)
    chosen = within = list(_within(limit or PAGES_READ, wanted, sizes))
    if limit is None:
        scans = read.scans_in([documents[key][1] for key in within])
        chosen = list(_within(SCANS_READ, within, scans))
    words = read([documents[key][1] for key in chosen])
    found = {key: words.get(words_key(documents[key][1])) for key in chosen}
    sheets = {
        key: sheet_of(pages, corpus, *documents[key])
        for key, pages in found.items()
        if pages and any(page.source != "unread" for page in pages)
    }
    checked = list(_unlabelled_values(scores, sheets))
    off_page = tuple(value for value, is_off in checked if is_off)
    if unread := sum(any(p.source == "unread" for p in pages or ()) for pages in found.values()):
        unread += len(within) - len(chosen)  # without the extra, a higher limit would not help
    summary = PagesRead(
        documents=len(sheets),
        needing_ocr=unread,
        over_limit=len(wanted) - len(within if unread else chosen),
        not_on_page=Tally(len(off_page), len(checked)) if checked else None,
        off_page=off_page,
    )
    if not sheets or not result.findings:
        return replace(result, pages=summary)
    printed = with_printed(corpus, sheets)
    verdicts = attach_page_causes(scores.without_causes, printed, sheets)
    findings = find(verdicts, printed)
    return replace(result, verdicts=tuple(verdicts), findings=findings, pages=summary)


def sheet_of(pages: Sequence[Page], corpus: Corpus, case: Case, document: Document) -> Sheet:
    return Sheet(Finder(pages, locale_profile(document.locale, corpus.profiles), case.currency))


def _within(limit: int, keys: Sequence[Key], costs: Iterable[int]) -> Iterator[Key]:
    for key, cost in zip(keys, costs, strict=True):
        if cost <= limit:
            limit -= cost
            yield key


def _wanted(scores: Scores) -> list[Key]:
    """The documents to read, the most telling first."""
    failed = [v for v in scores.verdicts if not v.correct and CALL_FAILED not in v.causes]
    wrong = _documents([verdict for verdict in failed if verdict.got is not None])
    lacking = [key for key in _documents(failed) if key not in wrong]
    unlabelled = (key for key, scored in _unlabelled(scores) if any(_values(scored, scores.fields)))
    # In the order of their hashes, the first of them are a fair sample.
    documents = scores.corpus.documents()
    sample = sorted(dict.fromkeys(unlabelled), key=lambda key: documents[key][1].sha256)
    controls = _controls(scores.corpus, [v for v in failed if v.expected is None])
    return list(dict.fromkeys([*wrong, *controls, *lacking[:_ONLY_LACKING], *sample]))


def _controls(corpus: Corpus, invented: list[Verdict]) -> list[Key]:
    """Only a twin's control shows where its erased value stood."""
    cases = {case.id: case for case in corpus.cases if case.twin_of}
    wanted = {cases[verdict.case].twin_of for verdict in invented if verdict.case in cases}
    return [
        (case.id, document.locale)
        for case in cases.values()
        if case.edit == CONTROL_EDIT and case.twin_of in wanted
        for document in case.documents
    ]


def _documents(verdicts: list[Verdict]) -> dict[Key, None]:
    """Those that fail when clean come first. The kinds of failure take turns, so each is seen."""
    seen: Counter[object] = Counter()

    def turn(verdict: Verdict) -> tuple[bool, int]:
        kind = (verdict.condition, verdict.field, verdict.causes)
        seen[kind] += 1
        return verdict.condition != CLEAN, seen[kind]

    return dict.fromkeys((v.case, v.locale) for v in sorted(verdicts, key=turn))


def _unlabelled(scores: Scores) -> Iterator[tuple[Key, Scored]]:
    cases = {case.id for case in scores.corpus.cases if not case.expected}
    for call, scored in scores.answers.items() if cases else ():
        if call.case in cases and call.condition == CLEAN and not call.repeat:
            yield (call.case, call.locale), scored


def _values(scored: Scored, fields: Sequence[Field]) -> Iterator[tuple[str, str, Field]]:
    """The amounts, dates and ids of an answer. A zero stands for a charge that is not printed."""
    known = {field.name: field for field in fields}
    known |= {f"{f.name}.{column.name}": column for f in fields for column in f.columns}
    for name, value, _ in scored.parsed.flat():
        field = known.get(name) or known.get(family(name))
        if (
            field
            and not field.has_rows
            and must_be_printed(field)
            and (value.read or "").strip("0.")
        ):
            yield name, value.read or "", field


def _unlabelled_values(scores: Scores, sheets: Sheets) -> Iterator[tuple[OffPage, bool]]:
    """Each that surely is on its page or surely is not, and whether it is not."""
    for key, scored in _unlabelled(scores):
        if (sheet := sheets.get(key)) and sheet.is_read_well:
            for name, value, field in _values(scored, scores.fields):
                # A credit note's signs are its reader's to choose.
                other = value.removeprefix("-") if value.startswith("-") else f"-{value}"
                signs = (value, other) if type_of(field).is_money else (value,)
                is_on = any(sheet.places(one, field) for one in signs)
                if is_on or sheet.lacks(value, field):
                    yield OffPage(*key, name, value), not is_on
