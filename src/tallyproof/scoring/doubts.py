"""Answers that read two ways, where the verdict depends on which: 04/03/2026, "1.190", 19%.

A verdict always follows the usual reading, so no other document changes it. Other documents only
say whether that reading can be trusted, or the user must be asked.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from tallyproof.locales import amount_readings, date_readings, read_number
from tallyproof.model.answers import Call
from tallyproof.model.corpus import Case, Detail, Field
from tallyproof.model.field_settings import FieldSetting
from tallyproof.schema.equality import EXACT, NO_DETAIL
from tallyproof.schema.keys import field_key
from tallyproof.schema.types import type_of
from tallyproof.schema.types.lists import element_of
from tallyproof.schema.units import PERCENT
from tallyproof.schema.values import Rules, Value, number_key
from tallyproof.scoring.parsed import Parsed, ParsedRow

_DAY_FIRST = "DMY"
_WITH_DOTS = re.compile(r"\d\s*\.\s*\d+\s*\.")
_SAYS_PERCENT = re.compile("percent|pct|prozent")
_AMOUNT, _IN_PERCENT, _FRACTION = "amount", "percent", "fraction"
_Path = tuple[Field, ...]  # a field, or a list and its column


class Answered(NamedTuple):
    call: Call
    case: Case
    fields: tuple[Field, ...]  # as the case needs them
    parsed: Parsed
    rules: Rules


class Doubt(NamedTuple):
    call: Call
    field: str
    path: str  # the field's name, or its column's
    why: str  # and what to do about it. It quotes no value, since summaries leave the machine.


class _Cell(NamedTuple):
    """A value of an answer, with every label of its document that it could stand for."""

    answered: Answered
    fields: _Path
    given: str
    value: Value
    labels: Mapping[str, str | None]  # each with its unit

    @property
    def field(self) -> Field:
        return self.fields[-1]

    @property
    def path(self) -> str:
        return ".".join(field.name for field in self.fields)


class _Sign(NamedTuple):
    """What a value says of how its like are meant, or what would have to be known of it."""

    topic: tuple[str, ...]
    meaning: str
    why: str | None = None  # set where the value is in doubt, and `meaning` only assumed
    is_usual: bool = False  # `meaning` stands unless other values show another


def find_doubts(answers: Sequence[Answered], settings: Mapping[str, FieldSetting]) -> list[Doubt]:
    """Those that the other answers and labels do not settle in favour of the usual reading."""
    typed = {field_key(name) for name, setting in settings.items() if setting.type or setting.role}
    open_ = [
        (cell, sign)
        for cell, sign in _signs(answers, suspects_only=True)
        if sign.why and not (sign.meaning == _AMOUNT and field_key(cell.path) in typed)
    ]
    shown: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for _, sign in _signs(answers, suspects_only=False) if open_ else ():
        if not sign.why:
            shown[sign.topic].add(sign.meaning)
    return [
        Doubt(cell.answered.call, cell.fields[0].name, cell.path, str(sign.why))
        for cell, sign in open_
        for meanings in [shown[sign.topic] | shown["labels", cell.path]]
        if meanings != {sign.meaning} and (meanings or not sign.is_usual)
    ]


def _signs(answers: Sequence[Answered], *, suspects_only: bool) -> Iterator[tuple[_Cell, _Sign]]:
    for answered in answers:
        if answered.rules.canonical:  # a printed form fails however it is read
            continue
        parsed, expected = answered.parsed, answered.case.expected
        for field in answered.fields:
            if (label := expected.get(field.name)) is None:
                continue
            name = field.name
            given = parsed.rows[name] if field.has_rows else [parsed.values]
            for path, values in _columns((field,), given, suspects_only):
                labels = dict(_labels(path, label, name, answered.case.details or {}))
                read = _of_a_date if type_of(path[-1]).is_day else _of_a_figure
                for value in values if labels else ():
                    cell = _Cell(answered, path, str(value.given), value, labels)
                    yield from ((cell, sign) for sign in read(cell))


def _columns(
    path: _Path, rows: Sequence[ParsedRow], suspects_only: bool
) -> Iterator[tuple[_Path, list[Value]]]:
    """The dates and figures that were given for a field, or for each of its columns."""
    field = path[-1]
    if field.has_rows:
        for column in field.columns:
            inner = [p for row in rows for p in row[column.name].parts] if column.has_rows else rows
            yield from _columns((*path, column), inner, suspects_only)
        return
    type_, name = type_of(field), field.name
    if type_.holds_values:
        path = (*path[:-1], element_of(field))
        type_ = type_of(path[-1])
        rows = [{name: part} for row in rows for part in row[name].parts or (row[name],)]
    if (type_.is_day or type_.is_number) and field.match != EXACT:
        values = [
            value
            for row in rows
            if type(text := (value := row[name]).given) is str
            if not suspects_only or value.printed_form or "%" in text or text[-4:-3] == "."
        ]
        if values:
            yield path, values


def _labels(
    path: _Path, label: Any, at: str, details: Mapping[str, Detail]
) -> Iterator[tuple[str, str | None]]:
    """The key and unit of each label or alias at the end of a path. A date's key is its day."""
    if len(path) > 1:
        for number, row in enumerate(label or ()):
            name = path[1].name
            yield from _labels(path[1:], row.get(name), f"{at}.{number}.{name}", details)
        return
    detail, is_day = details.get(at, NO_DETAIL), type_of(path[0]).is_day
    for one in filter(None, label if isinstance(label, list) else (label, *detail.aliases)):
        yield one[:10] if is_day else number_key(one), detail.unit


def _of_a_date(cell: _Cell) -> Iterator[_Sign]:
    if cell.answered.rules.profile or cell.field.convention:
        return
    spelled = cell.answered.case.spelled.get(cell.path)
    if spelled and len(orders := _fitting(spelled, cell)) == 1:
        yield _Sign(("labels", cell.path), orders[0])
    if cell.given == spelled or not cell.value.read or not (orders := _fitting(cell.given, cell)):
        return
    readings = date_readings(cell.given)
    # Dates with dots say nothing of the others, whose documents may be American.
    topic = ("dates", "." if _WITH_DOTS.search(cell.given) else "")
    passes = cell.value.read[:10] in cell.labels
    if len(orders) == 1 and len(readings.keys() - {"YMD"}) == 1:
        yield _Sign(topic, orders[0])
    if not passes or len({day for order, day in readings.items() if order != "YMD"}) > 1:
        other = "year" if orders == ["YMD"] else "month"
        why = (
            f"the day may come first, or the {other}. Pass the documents' --locale, such as "
            f"--locale en-GB or --locale {'ja-JP' if other == 'year' else 'en-US'}."
        )
        # No region writes the month first between dots.
        yield _Sign(topic, _DAY_FIRST, why, is_usual=topic[1] == ".")


def _fitting(text: str, cell: _Cell) -> list[str]:
    return [order for order, day in date_readings(text).items() if str(day) in cell.labels]


def _of_a_figure(cell: _Cell) -> Iterator[_Sign]:
    if type_of(cell.field).is_money:
        yield from _of_amount_or_rate(cell)
    else:
        yield from _of_a_rate(cell)
    rules = cell.answered.rules
    if rules.profile or cell.field.convention or cell.value.read is None:
        return
    readings = amount_readings(cell.given, rules.currency)
    marks = [mark for mark, number in readings.items() if _key(number) in cell.labels]
    if not marks or not _is_text(cell):
        return
    if len(readings) == 1:
        yield _Sign(("marks",), marks[0])
    elif cell.value.key not in cell.labels:
        why = (
            "the mark may be decimal, or group thousands. Pass the documents' --locale, such as "
            "--locale en-US or --locale de-DE."
        )
        yield _Sign(("marks",), ".", why)


def _of_amount_or_rate(cell: _Cell) -> Iterator[_Sign]:
    """A "vat" of 19 may be 19 euros or 19%, and an extractor may take one for the other."""
    topic = ("rates", cell.path)
    if cell.value.key in cell.labels or any(cell.labels.values()):
        yield _Sign(topic, _AMOUNT)
    elif "%" in cell.given:
        rate = read_number(cell.given.strip("% "), cell.answered.rules.profile)
        if rate is not None and cell.labels.keys() & {_key(rate), _key(rate.scaleb(-2))}:
            why = (
                "the answer is a rate, and the label may be an amount or a rate. "
                "In tallyproof.toml, set "
                f'[field."{cell.path}"] type = "percentage", or type = "amount".'
            )
            yield _Sign(topic, _AMOUNT, why)


def _of_a_rate(cell: _Cell) -> Iterator[_Sign]:
    """Against a bare 0.19, "0.19%" is either a copy or a fraction that was given a sign."""
    key, topic = cell.value.key, ("rates", cell.path)
    if cell.value.unit != PERCENT or not isinstance(key, str) or not Decimal(key):
        return
    if key not in cell.labels:
        if cell.labels.get(_key(Decimal(key).scaleb(-2)), PERCENT) is None:
            yield _Sign(topic, _FRACTION)
    elif cell.labels[key] or abs(Decimal(key)) >= 1:
        yield _Sign(topic, _IN_PERCENT)
    elif not _SAYS_PERCENT.search(field_key(cell.path)):
        why = (
            "the answer is under 1%, and the label may be in percent or a fraction. "
            "Write the label with its percent sign."
        )
        yield _Sign(topic, _IN_PERCENT, why)


def _key(number: Decimal) -> str:
    return number_key(f"{number:f}")


def _is_text(cell: _Cell) -> bool:
    """A JSON number has one reading, though it is spelt like a text that has two."""

    def holds(raw: Any) -> bool:
        if isinstance(raw, dict | list):
            return any(map(holds, raw.values() if isinstance(raw, dict) else raw))
        return isinstance(raw, str) and raw.strip() == cell.given

    return cell.value.printed_form or holds(
        cell.answered.parsed.located.values[cell.fields[0].name]
    )
