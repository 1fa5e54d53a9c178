"""The cases of a run's page: a card for each document, with its fields and paired rows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tallyproof.model.answers import Answer
from tallyproof.model.codec import encode
from tallyproof.model.result import Result
from tallyproof.model.verdicts import RowPair, Verdict
from tallyproof.phrases import listed
from tallyproof.reports import wording
from tallyproof.reports.blocks import Span
from tallyproof.reports.faults import Faults, Where, where
from tallyproof.reports.html import gallery
from tallyproof.reports.html.drawing import Thumbnail, thumbnail
from tallyproof.reports.html.exhibits import BROKE
from tallyproof.reports.html.gallery import Card, CaseRow
from tallyproof.reports.html.pictures import Pictures
from tallyproof.reports.sections import misses
from tallyproof.reports.subjects import RunSubject

Members = dict[Where, set[str]]  # the findings that a failure is in

_UNSCORED_FIELDS = 40
_ERROR_LENGTH = 300
_TEXT_LENGTH = 3000


class Filter(NamedTuple):
    name: str
    options: Sequence[tuple[str, str]]  # value, caption
    hidden: bool


class Cell(NamedTuple):
    value: Span | None
    got: Span | None = None  # where it is wrong


class PairView(NamedTuple):
    outcome: str
    title: str
    sign: str
    cells: Sequence[Cell]


class Pairs(NamedTuple):
    summary: str
    columns: Sequence[str]
    shown: Sequence[PairView]
    left_out: int


class FieldView(NamedTuple):
    name: str
    correct: bool
    causes: str
    findings: str
    expected: Span
    got: Span | None  # None where it would only repeat `expected`
    why: str | None
    pairs: Pairs | None  # of a list of rows


class CardView(NamedTuple):
    locale: str
    condition: str
    left_out: int
    place: str
    failing: bool
    faults: int
    thumbnail: Thumbnail
    gates: Sequence[str]
    called: bool
    error: str | None
    fields: Sequence[FieldView]
    lists: Sequence[FieldView]
    unscored: Sequence[tuple[str, Span]]
    text: Sequence[str]


class CaseView(NamedTuple):
    id: str
    tags: Sequence[str]
    failing: int
    cards: Sequence[CardView]


class Cases(NamedTuple):
    filters: Sequence[Filter]
    shown: Sequence[CaseView]
    notes: Sequence[str]


def cases(subject: RunSubject) -> Cases | None:
    rows = gallery.case_rows(subject.run, subject.cards, subject.faults)
    if not rows:
        return None
    members = _members(subject.faults)
    shown = [_case(row, subject.pictures, members) for row in rows]
    return Cases(_filters(subject.result, subject.faults), shown, _notes(rows, subject))


def _members(faults: Faults) -> Members:
    found: Members = defaultdict(set)
    for one in faults.breaks:
        found[where(one.verdict)].add(BROKE)
    for fault in faults.every:
        for verdict in fault.failures:
            found[where(verdict)].add(str(fault.number))
    return found


def _filters(result: Result, faults: Faults) -> list[Filter]:
    made = result.provenance
    fields = dict.fromkeys(verdict.field for verdict in result.verdicts)
    causes = sorted({cause for verdict in result.verdicts for cause in verdict.causes})
    findings = [(BROKE, "what broke")] if faults.breaks else []
    findings += [
        (str(number), f"{found.title} ({listed(found.fields, 1)})")
        for number, found, *_ in faults.every
    ]
    axes = {"locale": made.locales, "condition": made.conditions, "field": list(fields)}
    return [
        *(Filter(axis, [(n, n) for n in names], len(names) < 2) for axis, names in axes.items()),
        Filter("cause", [(name, wording.spoken(name)) for name in causes], hidden=not causes),
        Filter("finding", findings, hidden=not findings),
    ]


def _notes(rows: Sequence[CaseRow], subject: RunSubject) -> list[str]:
    """What the page leaves out."""
    total, made = len(subject.run.corpus.cases), subject.result.provenance
    pictured, notes = subject.pictures.shown, []
    if left := total - len(rows):
        notes.append(
            f"To stay small, this report leaves out {left:,} of {wording.counted(total, 'case')}; "
            "result.json has every verdict."
        )
    if bare := sum(card.view not in pictured for row in rows for card in row.cards):
        notes.append(
            f"This report embeds {wording.counted(len(pictured), 'picture')}, failing documents "
            f"first, and shows {wording.counted(bare, 'document')} without one."
        )
    if len(made.conditions) > 1:
        notes.append(
            "A degraded page is shown where it fails in a way that the clean one does not."
        )
    if made.repeats > 1:
        notes.append("Of a document's repeats, the worst is shown, and any that fails elsewhere.")
    return notes


def _case(row: CaseRow, pictures: Pictures, members: Members) -> CaseView:
    case, cards = row.case, [_card(card, pictures, members) for card in row.cards]
    tags = [*case.traps, case.split] if case.split else case.traps
    return CaseView(case.id, tags, sum(card.failing for card in cards), cards)


def _card(card: Card, pictures: Pictures, members: Members) -> CardView:
    call, answer = card.call, card.answer
    error = answer.error if answer else None
    text = answer.text if answer and card.view in pictures.shown else None
    return CardView(
        locale=call.locale,
        condition=call.condition,
        left_out=card.left_out,
        place=" · ".join(wording.place(call.locale, call.condition, call.repeat)) or "clean",
        failing=card.failing,
        faults=card.faults,
        thumbnail=thumbnail(card, card.verdicts, pictures),
        gates=list(card.gates),
        called=answer is not None,
        error=wording.clipped(error.message, _ERROR_LENGTH) if error else None,
        fields=[_field(v, members) for v in card.verdicts if v.rows is None],
        lists=[_field(v, members) for v in card.verdicts if v.rows is not None],
        unscored=_unscored(answer) if answer and not card.verdicts else (),
        text=wording.clipped(text or "", _TEXT_LENGTH).expandtabs(4).splitlines(),
    )


def _unscored(answer: Answer) -> list[tuple[str, Span]]:
    """An answer's fields where there are no labels to set them against."""
    return [
        (wording.clipped(name), _given(given))
        for name, given in list(answer.fields.items())[:_UNSCORED_FIELDS]
    ]


def _given(given: object) -> Span:
    return wording.value(
        given if given is None or isinstance(given, str) else encode(given).decode()
    )


def _field(verdict: Verdict, members: Members) -> FieldView:
    correct = verdict.correct
    return FieldView(
        name=verdict.field,
        correct=correct,
        causes=" ".join(verdict.causes),
        findings="" if correct else " ".join(sorted(members.get(where(verdict), ()))),
        expected=wording.value(verdict.expected),
        got=wording.value(verdict.got) if not correct or verdict.printed_form else None,
        why=None if correct else misses.why(verdict),
        pairs=None if verdict.rows is None else _pairs(verdict, verdict.rows),
    )


def _pairs(verdict: Verdict, rows: Sequence[RowPair]) -> Pairs:
    shown = gallery.shown_pairs(verdict)
    columns = list(gallery.columns(shown))
    given, right = wording.value(verdict.got).text, sum(p.outcome == "correct" for p in rows)
    summary = f"{verdict.expected or 'nothing'} expected, {given} given, {right} right"
    return Pairs(summary, columns, [_pair(pair, columns) for pair in shown], len(rows) - len(shown))


def _pair(pair: RowPair, columns: Sequence[str]) -> PairView:
    sign = "✓" if pair.outcome == "correct" else "✕" if pair.wrong_cells else pair.outcome
    cells = [_cell(pair, column) for column in columns]
    return PairView(pair.outcome, wording.spoken(pair.outcome), sign, cells)


def _cell(pair: RowPair, column: str) -> Cell:
    label, got = (pair.expected or {}).get(column), (pair.got or {}).get(column)
    if column in pair.wrong_cells and pair.expected and pair.got:
        return Cell(wording.value(label), wording.value(got))
    either = got if label is None else label
    return Cell(None if either is None else wording.value(either))
