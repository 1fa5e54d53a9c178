"""A page's line items: a name and figures, on one line or with the name on the line before."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from tallyproof.extractors.finder.money import Amount, Money
from tallyproof.extractors.finder.page import Page
from tallyproof.locales import read_number

_SUMS = {"subtotal", "net_amount", "tax_amount", "total_amount", "amount_due"}
_NO_ITEMS = {
    *("invoice_number", "credit_note_number", "receipt_number", "order_number", "tax_id"),
    *("invoice_date", "date", "due_date", "delivery_date", "return_by"),
    *("carried_forward", "brought_forward", "page", "points"),
}
_TIMES = re.compile(r"(\d+(?:[.,]\d+)?) ?[×xX*@] ?(?![A-Za-z]{4})(.*\d.*)")
_COUNT_FIRST = re.compile(r"(\d{1,3}) ?[×xX]? ([^\W\d].*)")
_RATE = re.compile(r"[\d.,٫]+\s?[%٪]|%\s?[\d.,]+")
_UNDERLINE = re.compile(r"\b_+|_+\b")  # what OCR makes of a rule below the words
_FRACTION_OR_GROUP = re.compile(r"\d[.,]\d")


class Row(NamedTuple):
    name: str
    quantity: Decimal | None
    price: Amount | None
    amount: Amount


def find_rows(page: Page, money: Money) -> list[Row]:
    columns = next(iter(page.table_heads.values()), [])
    factors = [key for key in columns if key in ("quantity", "unit_price")]
    price_first = factors == ["unit_price", "quantity"]
    rows: list[Row] = []
    waiting = ""
    for texts in _table_lines(page, money):
        name, figures = _split(texts, money)
        # With no table to go by, a bare whole number is as likely a postcode as a price.
        if not figures or not (
            columns or figures[1:] or _FRACTION_OR_GROUP.search(figures[0].text)
        ):
            waiting = name
        elif name or waiting:
            rows.append(_row(name or waiting, figures, page, price_first and len(figures) > 2))
            waiting = ""
    return rows


def _table_lines(page: Page, money: Money) -> Iterator[list[str]]:
    """From the table's head, if it has one, to the first sum."""
    keys: dict[int, set[str]] = {}
    for mention in page.mentions:
        if mention.caption.alone:
            keys.setdefault(mention.line, set()).update(page.keys(mention))
    inside = not page.table_heads
    for number, line in enumerate(page.lines):
        here = keys.get(number, set())
        if number in page.table_heads:
            inside = True
        elif inside and here & _SUMS and money.amounts(line[-1].text):
            return
        elif "carried_forward" in here and number < max(page.table_heads, default=0):
            inside = False
        elif inside and not here & _NO_ITEMS:
            yield [text for cell in line if (text := _RATE.sub("", cell.text).strip())]


def _split(texts: list[str], money: Money) -> tuple[str, list[Amount]]:
    """A line's longest run of words, and its figures from left to right."""
    names, figures = [""], []
    for text in texts:
        times = _TIMES.fullmatch(text)
        for part in times.groups() if times else [text]:
            amounts = money.amounts(part)
            rest = part
            for amount in amounts:
                rest = rest.replace(amount.text, "", 1)
            if sum(map(str.isalpha, rest)) < 3:
                figures += amounts
            else:
                names.append(part)
    return " ".join(_UNDERLINE.sub("", max(names, key=len)).split()), figures


def _row(name: str, figures: list[Amount], page: Page, price_first: bool) -> Row:
    *factors, amount = figures[-3:]
    if price_first:
        factors.reverse()
    if len(factors) == 2:
        return Row(name, read_number(factors[0].text, page.profile), factors[1], amount)
    if factors and factors[0].text.isdigit() and factors[0].value != amount.value:
        return Row(name, factors[0].value, None, amount)
    price = factors[0] if factors else None
    if counted := _COUNT_FIRST.fullmatch(name):
        return Row(counted[2], Decimal(counted[1]), price, amount)
    return Row(name, None, price, amount)
