"""From the fields that are asked for, under any of their usual names, to what the page says."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache
from typing import Any

from tallyproof.extractors.finder.captions import glossary_with
from tallyproof.extractors.finder.dates import Dates
from tallyproof.extractors.finder.money import Amount, Money
from tallyproof.extractors.finder.page import Page
from tallyproof.extractors.finder.rows import Row, find_rows
from tallyproof.extractors.finder.words import identifier, letterhead, party
from tallyproof.locales import Profile, parse_profile
from tallyproof.locales.profile import FIELD_CAPTIONS
from tallyproof.model.corpus import Field
from tallyproof.ocr.engine import Line
from tallyproof.schema.names import usual_field, usual_meaning
from tallyproof.schema.schema import Schema

_NUMBERS = FIELD_CAPTIONS["invoice_number"]
_TITLES = ("invoice", "credit_note", "receipt")
_usual = cache(usual_field)


class CaptionFinder:
    """What the built-in extractors add to their lines of text.

    `read` gives the answer for an amount. `tolerant` allows for misread letters in captions.
    """

    def __init__(self, read: Callable[[Amount], Decimal | None], *, tolerant: bool) -> None:
        self._read = read
        self._tolerant = tolerant
        self._schema = Schema()
        self._own: tuple[Profile, ...] = ()

    def prepare(self, schema: dict[str, dict[str, Any]]) -> None:
        self._schema = Schema.from_dict(schema)

    def prepare_profiles(self, profiles: Mapping[str, str]) -> None:
        """Know a corpus's own profiles too, given as TOML by name."""
        self._own = tuple(parse_profile(profiles[name], name) for name in sorted(profiles))

    def fields(self, lines: list[Line], field_list: list[str]) -> dict[str, Any]:
        """A value for each field, and None for one that is not found."""
        page = Page(lines, glossary_with(self._own), tolerant=self._tolerant)
        money, dates = Money(page), Dates(page)
        return {name: self._field(name, page, money, dates) for name in field_list}

    def _field(self, name: str, page: Page, money: Money, dates: Dates) -> Any:
        field = self._schema.get(name) or _usual(name)
        if field.has_rows:
            return [self._row(row, field.columns) for row in find_rows(page, money)] or None
        match field.role or usual_meaning(name):
            case None:
                return None
            case "net" | "tax" | "total" as role:
                return self._amount(money.sums[role])
            case "currency":
                return money.currency
            case "invoice_date" | "due_date" | "delivery_date" as key:
                return dates.on(key)
            case "invoice_number":
                return identifier(page, *_NUMBERS) or identifier(page, *_TITLES)
            case "order_number" | "tax_id" as key:
                return identifier(page, key)
            case "seller":
                return party(page, "seller") or letterhead(page)
            case "buyer":
                return party(page, "buyer")
            case key:
                return self._amount(next(iter(money.captioned(key)), None))

    def _row(self, row: Row, columns: tuple[Field, ...]) -> dict[str, Any]:
        cells = {
            "name": row.name,
            "quantity": row.quantity,
            "price": self._amount(row.price),
            "amount": self._amount(row.amount),
        }
        return {column.name: cells.get(column.role or "") for column in columns}

    def _amount(self, amount: Amount | None) -> Decimal | None:
        return self._read(amount) if amount else None
