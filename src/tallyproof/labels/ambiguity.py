"""Labels that read two ways (12.000, 03/04/2026), settled by the locale or by their column."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from tallyproof.labels.columns import Cell
from tallyproof.labels.odd import Odd, allowance
from tallyproof.labels.raw import quoted
from tallyproof.locales import Profile, date_readings
from tallyproof.model.corpus import CONVENTIONS, Field
from tallyproof.schema.types import type_of
from tallyproof.schema.types.base import Reading

# Where such a label has one reading, its currency gave it that. Tills mix 60.000 and 60,000.
_LONE_MARK = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_WRITTEN_WITH_A_POINT = {"USD", "GBP"}


class _Label(NamedTuple):
    cell: Cell
    readings: Mapping[str, Reading]  # by convention
    usual: Reading | None  # as an answer with this spelling would be read
    currencies: frozenset[str]

    @property
    def values(self) -> set[Reading]:
        return set(self.readings.values()) or ({self.usual} if self.usual is not None else set())

    @property
    def shows(self) -> str | None:
        """The convention that it is evidence for, if it can be read in no other."""
        is_sure = len(self.readings) == 1 and not _LONE_MARK.fullmatch(self.cell.value)
        return next(iter(self.readings)) if is_sure else None

    @property
    def text(self) -> str:
        return quoted(self.cell.value)


class Settled(NamedTuple):
    cell: Cell
    value: Reading | None  # None if it has no reading at all
    # Set where an answer with the same spelling would be read as another value without it.
    convention: str | None = None


def resolve_ambiguity(field: Field, cells: list[Cell], among: int, odd: list[Odd]) -> list[Settled]:
    """Printed labels' values. Those that stay in doubt are left out, and added to `odd`.

    `among` is how many labels the field has.
    """
    by_locale: dict[Profile | None, list[_Label]] = defaultdict(list)
    for cell in cells:
        by_locale[cell.labels.locale].append(_read(cell, field))
    return [
        settled
        for locale, labels in by_locale.items()
        for group in _by_currency(labels, locale)
        for settled in _settle(field, group, locale, among, odd)
    ]


def _read(cell: Cell, field: Field) -> _Label:
    type_ = type_of(field)
    usual = type_.read_printed(cell.value, field, cell.labels.locale, cell.labels.currency)
    unit = type_.unit(cell) if type_.is_money else None
    return _Label(cell, type_.readings(cell, usual), usual, frozenset((unit or "").split()))


def _by_currency(labels: list[_Label], locale: Profile | None) -> list[list[_Label]]:
    """How euros are written says nothing of a $1,500 among them."""
    signs = Counter(label.currencies for label in labels if label.currencies)
    home = {locale.currency} if locale else set(max(signs, key=signs.__getitem__, default=()))
    # Unmarked amounts with a decimal comma are no dollars, however many have that sign.
    has_comma = any(label.shows == "," and not label.currencies for label in labels)
    if not locale and has_comma and home & _WRITTEN_WITH_A_POINT:
        home = set()
    groups: dict[frozenset[str], list[_Label]] = defaultdict(list)
    for label in labels:
        groups[frozenset() if label.currencies & home else label.currencies].append(label)
    return list(groups.values())


def _settle(
    field: Field, labels: list[_Label], locale: Profile | None, among: int, odd: list[Odd]
) -> list[Settled]:
    type_ = type_of(field)
    stated = field.convention if locale is None else None
    # Where half of the dates are likelier with the year first, 26-03-25 shows no order either.
    is_open = (type_.is_open(label.cell, label.readings) for label in labels)
    if all_open := type_.is_day and 2 * sum(is_open) >= len(labels):
        labels = [one._replace(readings=date_readings(one.cell.value, locale)) for one in labels]
    shown = Counter(label.shows for label in labels if label.shows)
    leader = stated or _leader(shown, locale, type_.is_day)
    if locale and type_.is_day and shown.total() == 1 and among > 2:
        # One label against the locale is a slip. A year-first locale also meets "4/3/2026".
        leader = leader if locale.calendar.order == "YMD" else locale.calendar.order
    against = [label for label in labels if leader and label.shows not in (None, leader)]
    doubtful = [label for label in labels if len(label.values) > 1]
    # A few labels against the rest are slips. More make the column mixed, which settles nothing.
    is_mixed = not stated and bool(shown) and (not leader or len(against) > allowance(among))
    if against and (type_.is_day or (is_mixed and len(doubtful) > allowance(among))):
        odd += (Odd(label.cell, _against(label, leader)) for label in against)
        labels = [label for label in labels if label.shows in (None, leader)]
        is_mixed = False
    settled = []
    for label in labels:
        value = next(iter(label.values), None)
        if len(label.values) > 1:
            votes = {
                label.readings.get(c) for c in ([leader] if leader and not is_mixed else shown)
            }
            if locale and (votes or not (all_open or type_.is_open(label.cell, label.readings))):
                votes.add(label.usual)
            if len(votes) != 1 or (value := votes.pop()) is None:
                odd.append(Odd(label.cell, _doubt(label, labels)))
                continue
        # An answer 03/25/2026 needs no convention, but a 03/04/2026 beside it does.
        is_evidence = locale is None and label.shows == "MDY"
        differs = value is not None and (value != label.usual or is_evidence)
        convention = next((c for c, v in label.readings.items() if differs and v == value), None)
        settled.append(
            Settled(
                label.cell, value, leader if leader in label.readings and differs else convention
            )
        )
    return settled


def _leader(shown: Counter[str], locale: Profile | None, is_day: bool) -> str | None:
    """The convention that most labels show. The locale's own wins a tie between labels."""
    own = locale and (locale.calendar.order if is_day else locale.style.decimal)
    ranked = sorted(((count, name == own, name) for name, count in shown.items()), reverse=True)
    if not ranked or (len(ranked) > 1 and ranked[0][:2] == ranked[1][:2]):
        return None
    return ranked[0][2]


def _against(label: _Label, leader: str | None) -> str:
    rewrite = _rewrite(label)
    return (
        f"{label.text} has {_spoken(str(label.shows))}, and its column has "
        f"{_spoken(str(leader))}. Correct it, {rewrite}, or give its document a locale."
    )


def _spoken(convention: str) -> str:
    return f"{'the' if convention.isalpha() else 'a'} {CONVENTIONS[convention]}"


def _rewrite(label: _Label) -> str:
    is_date = any(isinstance(value, date) for value in label.values)
    return "write it as YYYY-MM-DD" if is_date else "write it without a thousands mark"


def _doubt(label: _Label, column: list[_Label]) -> str:
    values = sorted(label.values)
    spelt = [str(v) if isinstance(v, date) else f"{v.normalize():f}" for v in values]
    doubt, rewrite = f"{label.text} may be {' or '.join(spelt)}.", _rewrite(label)
    is_date = isinstance(values[0], date)
    witnesses = {other.shows: other for other in reversed(column) if other.shows}
    shown = [
        f"{witness.text} ({witness.cell.labels.where}) has {_spoken(convention)}"
        for convention, witness in witnesses.items()
    ]
    if len(shown) > 1:
        by_currency = "" if is_date else "pass a --locale whose currency has no cents, or "
        fix = f"{by_currency}{rewrite}"
        return f"{doubt} Its column is mixed: {', and '.join(shown)}. To settle it, {fix}."
    if (locale := label.cell.labels.locale) is None:
        example = "en-GB or --locale en-US" if is_date else "de-DE"
        return f"{doubt} Pass --locale (such as --locale {example}), or {rewrite}."
    if not shown:
        clearly = rewrite if is_date else "write it with no thousands mark, or four decimals"
        return f"{doubt} The locale {locale.tag} cannot settle that here, so {clearly}."
    return (
        f"{doubt} The locale {locale.tag} reads it as {label.usual}, but {shown[0]}. "
        f"Pass the --locale that the labels are written in, or {rewrite}."
    )
