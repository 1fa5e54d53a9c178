"""A page's amounts and its currency. They need not follow the locale of its captions."""

import re
from decimal import Decimal
from functools import cached_property
from itertools import product
from typing import NamedTuple

from tallyproof.extractors.finder.page import Page
from tallyproof.locales import (
    amount_readings,
    currency_decimals,
    find_amounts,
    read_amount,
    read_currency,
    simplify,
)
from tallyproof.locales.profile import FIELD_CAPTIONS

_SUMS = {role: FIELD_CAPTIONS[role] for role in ("net", "tax", "total")}
# As in "Total quantity", "Total discount" and "VAT number".
_NO_SUMS = {"quantity", "description", "discount", "points", "tax_id", "payment_terms"}
_CANDIDATES = 5
_FIGURES = re.compile(r"[-–(▲△ ]*\d(?:[\d.,' ]*\d)?(?:[.,:/][-–=]+|-)?\)?(?: ?C[Rr]\b)?")
_LONE_O = re.compile(r"(?<![^\W\d])O(?![^\W\d])")  # a misread zero
_SPACE_IN_NUMBER = re.compile(r"(?<=[\d.,]) (?=[\d.,])")
_THREE_DIGITS_LAST = re.compile(r"[.,]\d{3}(?!\d)[^.,]*$")


class Amount(NamedTuple):
    text: str
    value: Decimal


class Money:
    def __init__(self, page: Page) -> None:
        self._page = page

    @cached_property
    def currency(self) -> str | None:
        """From the sign beside a sum, or else the locale's own if its code is printed."""
        for text in self._page.around(*(key for keys in _SUMS.values() for key in keys)):
            for sign in _FIGURES.sub(" ", simplify(text)).split():
                if code := read_currency(sign.strip("-–():▲△"), self._page.profile):
                    return code
        home = self._page.profile.currency
        named = any(home in cell.text.split() for line in self._page.lines for cell in line)
        return home if named else None

    def amounts(self, text: str) -> list[Amount]:
        """Those in one cell."""
        text = _LONE_O.sub("0", text.strip(" :"))
        if not any(map(str.isdigit, text)):
            return []
        if (value := self._read(text)) is not None:
            return [Amount(text, value)]
        spans = find_amounts(text, self._page.profile, self.currency)
        parts = [text[start:end] for start, end, _ in spans]
        return [Amount(part, value) for part in parts if (value := self._read(part)) is not None]

    def _sum_in(self, text: str) -> list[Amount]:
        """OCR puts spaces between wide digits. Only in a table's row can they part two values."""
        found = self.amounts(text) or self._misread_zero(text.strip(" :"))
        closed = _SPACE_IN_NUMBER.sub("", text) if len(found) > 1 else text
        value = self._read(closed) if closed != text else None
        return found if value is None else [Amount(closed, value)]

    def _misread_zero(self, text: str) -> list[Amount]:
        """With no decimals to show that it is a figure, OCR reads "HUF 0" as one word, "HUFO"."""
        if not self.currency or currency_decimals(self.currency):
            return []
        signs = {text.removeprefix("O"), text.removesuffix("O")} - {text}
        is_zero = any(read_currency(sign, self._page.profile) == self.currency for sign in signs)
        return [Amount("0", Decimal(0))] if is_zero else []

    def _read(self, text: str) -> Decimal | None:
        profile = self._page.profile
        value = read_amount(text, profile, self.currency)
        if value is None or _THREE_DIGITS_LAST.search(text):
            # Whatever the locale, only a currency with three decimals has three after its mark.
            readings = sorted(amount_readings(text, self.currency).values(), key=abs)
            if readings and (value is None or len(readings) > 1):
                chosen = readings[0 if currency_decimals(self.currency) == 3 else -1]
                return chosen if value is None else chosen.copy_sign(value)
        return value

    def captioned(self, *keys: str) -> list[Amount]:
        """The amounts that have one of these captions, the likeliest first."""
        found = []
        # Of two lines with one caption, the later is after rounding, or on the last page.
        for mention in self._page.find(*keys, last_first=True):
            if not mention.caption.alone and self._page.keys_in_cell(mention) & _NO_SUMS:
                continue
            amounts = [a for text in self._page.beside(mention) for a in self._sum_in(text)]
            if not amounts and mention.caption.alone:
                amounts = [a for text in self._page.below(mention) for a in self._sum_in(text)]
            if amounts:
                found.append(amounts)
            if len(found) == _CANDIDATES:
                break
        # A line of several amounts belongs to a table of taxes.
        return [amounts[-1] for amounts in sorted(found, key=lambda amounts: len(amounts) > 1)]

    @cached_property
    def sums(self) -> dict[str, Amount | None]:
        """Net, tax and total. Where a caption occurs twice, those that add up are meant."""
        options = [self.captioned(*keys) for keys in _SUMS.values()]
        fitting = (
            (net, tax, total)
            for total, net, tax in product(options[2][:1], options[0], options[1])
            if net.value + tax.value == total.value
        )
        likeliest = tuple(next(iter(found), None) for found in options)
        return dict(zip(_SUMS, next(fitting, likeliest), strict=True))
