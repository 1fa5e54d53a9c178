"""Where a value stands on a document's pages, under any notation. It touches no file.

    finder = Finder(read_words(path), locale="de-DE")
    for place in finder.find("1234.50", field):
        print(place.page, place.box, place.text, place.caption)  # ... "1.234,50 €" "Summe"

A value is spelt as a label is. Places come in reading order. `amounts()` and `dates()` list all
that the pages hold.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import cache, cached_property
from typing import Any

from tallyproof import locales
from tallyproof.locales import Locale, Span
from tallyproof.locales.spans import RATE
from tallyproof.locales.times import TIME
from tallyproof.model.codec import plain
from tallyproof.model.corpus import NO_LOCALE, Field
from tallyproof.model.pages import Page, Place
from tallyproof.pages.notations import OTHER_CALENDAR, amounts_in, dates_in
from tallyproof.pages.places import PageText
from tallyproof.schema.types import type_of
from tallyproof.schema.values import Key, Rules

_LONGEST = 400
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_CELL = re.compile(r"[^\t]+")
_SIGNS = re.compile(r"[^\s\d,:;()\[\]-]+")
_SYMBOLS = re.compile(r"[$¢-¥\u20a0-\u20c0฿﷼]")
_LETTER = re.compile(r"[^\W_]")


class Finder:
    """`locale` and `currency` add their own notations, and rule out no other."""

    def __init__(
        self, pages: Sequence[Page], locale: Locale = None, currency: str | None = None
    ) -> None:
        self.pages = pages
        self._texts = [PageText(page) for page in pages]
        self._locale = None if locale == NO_LOCALE else locale
        self._currency = currency

    def find(self, value: str, field: Field) -> list[Place]:
        """None are found for a value that a page cannot show, such as "true"."""
        kind, search = type_of(field), _Search(self)
        if not value.strip() or len(value) > _LONGEST:
            return []
        if kind.is_number and not _NUMBER.fullmatch(value):
            return self.find_words(value)
        return search.places if kind.is_in(search, value, field, Rules()) else []

    def figure_before(self, place: Place) -> Place | None:
        """The last word with a digit that stands before it on its line."""
        page = next(page for page in self.pages if page.number == place.page)
        for word in reversed(page.lines[place.line]):
            if word.box[0] + word.box[2] <= place.box[0] and re.search(r"\d", word.text):
                return Place(page.number, word.box, word.text, word.text, line=place.line)
        return None

    def amounts(self) -> list[Place]:
        """Every number but rates and the parts of dates and ids, under its likeliest reading."""
        return self._each(lambda line: _first(amounts_in(line, self._locale, self._currency)))

    def dates(self) -> list[Place]:
        """Every date, under its likeliest reading."""
        return self._each(lambda line: _first(dates_in(line, self._locale)))

    def find_number(self, number: Decimal, *, either_sign: bool = False) -> list[Place]:
        # Reading is slow, so only cells that hold the units (or a fraction's digits) are read.
        units, _, fraction = f"{abs(number):f}".partition(".")
        digits = r"\W?".join(fraction.rstrip("0") if units == "0" and number else units)
        figure = re.compile(rf"(?<!\d)0*{digits}0*(?!\d)")
        wanted = {number, -number} if either_sign else {number}

        def spans(line: str) -> Iterator[Span[Decimal]]:
            for cell in _CELL.finditer(line):
                if figure.search(_folded(cell[0])):
                    for start, end, value in amounts_in(cell[0], self._locale, self._currency):
                        if value in wanted:
                            yield Span(cell.start() + start, cell.start() + end, value)

        return self._each(spans)

    def find_date(self, day: date) -> list[Place]:
        figure = re.compile(rf"(?<!\d)0?{day.day}(?!\d)|{day.day:02}")

        def spans(line: str) -> Iterator[Span[date]]:
            has_year = f"{day:%y}" in _folded(line) or OTHER_CALENDAR.search(line)
            if has_year and figure.search(_folded(line)):
                yield from (span for span in dates_in(line, self._locale) if span.value == day)

        # Some pages print no marks, and OCR loses faint ones.
        unmarked = re.compile(rf"(?<![^\s:])(?:{day:%d%m%Y|%m%d%Y|%Y%m%d})(?!\S)")
        return self._each(spans) or self._each(
            lambda line: ((*found.span(), day) for found in unmarked.finditer(line))
        )

    def find_code(self, code: str) -> list[Place]:
        """However it is spaced, but not within a longer number or word."""
        letters = [letter for letter in _folded(code) if not letter.isspace()]
        if not letters:
            return []
        before = r"(?<!\d)(?<!\d[.,])" if letters[0].isdigit() else r"(?<![a-z])"
        after = r"(?![.,]?\d)" if letters[-1].isdigit() else r"(?![a-z])"
        return self._matches(before + r"\s*".join(map(re.escape, letters)) + after, code)

    def find_words(self, words: str) -> list[Place]:
        """Whatever their case, accents, spaces and punctuation, and also over several lines."""
        letters = _LETTER.findall(_folded(words))
        if not letters:
            return self.find_code(words)
        closing = r"\)?" if words.endswith(")") else ""
        spaced = r"[\W_]*".join(letters)
        return self._matches(rf"(?<![a-z0-9]){spaced}(?![a-z0-9]){closing}", words)

    def find_similar(self, words: str, least: float) -> list[Place]:
        """On each page, the stretch most like them, if its likeness (0 to 1) is at least this."""
        from rapidfuzz.fuzz import partial_ratio_alignment

        sought, places = "".join(_LETTER.findall(_folded(words))), []
        for text, folded in zip(self._texts, self._folded_texts, strict=True):
            at = [letter.start() for letter in _LETTER.finditer(folded)]
            letters = "".join(folded[index] for index in at)
            if 0 < len(sought) <= len(letters) and (
                best := partial_ratio_alignment(sought, letters, score_cutoff=100 * least)
            ):
                places.append(text.place(at[best.dest_start], at[best.dest_end - 1] + 1, words))
        return places

    def find_currency(self, code: str) -> list[Place]:
        signs = {locales.fold(sign) for sign in (code, *locales.currency_signs(code))}

        def spans(line: str) -> Iterator[tuple[int, int, str]]:
            words = [w for w in _SIGNS.finditer(_folded(line)) if {w[0], w[0].strip(".")} & signs]
            found = words or [sign for sign in _SYMBOLS.finditer(line) if sign[0] in signs]
            return ((*sign.span(), code) for sign in found)

        return self._each(spans)

    def find_time(self, iso: str) -> list[Place]:
        def spans(line: str) -> Iterator[tuple[int, int, str]]:
            for found in TIME.finditer(_folded(line)):
                if (time := locales.read_time(found[0])) and time.isoformat() == iso:
                    yield *found.span(), iso

        return self._each(spans)

    def find_rate(self, rates: Collection[Decimal]) -> list[Place]:
        def spans(line: str) -> Iterator[tuple[int, int, Decimal]]:
            for found in RATE.finditer(_folded(line)):
                if (rate := Decimal(found[0].replace(",", "."))) in rates:
                    yield *found.span(), rate

        return self._each(spans) or [place for rate in rates for place in self.find_number(rate)]

    def _each(self, spans: Callable[[str], Iterable[tuple[int, int, Any]]]) -> list[Place]:
        return [
            text.place(at + start, at + end, _spelt(value))
            for text in self._texts
            for line, at in zip(text.lines, text.starts, strict=False)
            for start, end, value in sorted(spans(line))
        ]

    def _matches(self, pattern: str, value: str) -> list[Place]:
        return [
            text.place(*found.span(), value)
            for text, folded in zip(self._texts, self._folded_texts, strict=True)
            for found in re.finditer(pattern, folded)
        ]

    @cached_property
    def _folded_texts(self) -> list[str]:
        return [_folded(text.text) for text in self._texts]


class _Search:
    """What a field's type asks of a text. It keeps the places that answered."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self.places: list[Place] = []

    def _keep(self, places: list[Place]) -> bool:
        self.places = self.places or places
        return bool(places)

    def has_number(self, number: Decimal, tolerance: Decimal | int, mark: str | None) -> bool:
        return self._keep(self._finder.find_number(number))

    def has_date(self, iso: str, order: str | None) -> bool:
        day = locales.read_date(iso[:10])
        return self._keep(self._finder.find_date(day) if day else [])

    def has_time(self, iso: str) -> bool:
        return self._keep(self._finder.find_time(iso))

    def has_rate(self, rates: Collection[Decimal]) -> bool:
        return self._keep(self._finder.find_rate(rates))

    def has_code(self, code: str) -> bool:
        return self._keep(self._finder.find_code(code))

    def has_currency(self, code: str) -> bool:
        return self._keep(self._finder.find_currency(code))

    def has_words(self, words: str, key: Callable[[str], Key]) -> bool:
        return self._keep(self._finder.find_words(words))


def _first(spans: Sequence[Span[Any]]) -> list[Span[Any]]:
    """Of the readings of one stretch of text, the first."""
    kept: list[Span[Any]] = []
    for span in spans:
        if all(span.end <= old.start or old.end <= span.start for old in kept):
            kept.append(span)
    return kept


def _folded(text: str) -> str:
    """One plain character for each, so that places stay where they are."""
    if text.isascii():
        return text.lower()
    return "".join(map(_plain_letter, text))


@cache
def _plain_letter(letter: str) -> str:
    return (locales.fold(locales.simplify(letter)) or " ")[0]


def _spelt(value: Decimal | date | str) -> str:
    return plain(value) if isinstance(value, Decimal) else str(value)
