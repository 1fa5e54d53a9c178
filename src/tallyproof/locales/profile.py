"""A locale's profile: its main style, its other notations, its date words and its captions."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

import msgspec

from tallyproof.locales.iso4217 import currency_decimals
from tallyproof.model.codec import Record

Convention = Literal["numbers", "dates", "currency"]
Order = Literal["DMY", "MDY", "YMD"]
_Digits = Annotated[str, msgspec.Meta(min_length=10, max_length=10)]

CAPTION_KEYS = (
    *("invoice", "credit_note", "receipt", "invoice_number", "credit_note_number"),
    *("receipt_number", "invoice_date", "date", "due_date", "delivery_date", "order_number"),
    *("seller", "buyer", "tax_id", "description", "quantity", "unit_price", "tax_rate"),
    *("line_total", "subtotal", "net_amount", "tax", "tax_amount", "total_amount", "prepayment"),
    *("amount_due", "discount", "shipping", "reverse_charge", "payment_terms"),
    *("payment_terms_text", "credit_terms_text", "carried_forward", "brought_forward", "page"),
    *("rounding", "tendered", "change", "deposit", "eco_fee", "returned", "points", "thanks"),
    "return_by",
)


# The captions that a field may stand under, in the order in which they are trusted.
FIELD_CAPTIONS = {
    "net": ("net_amount", "subtotal"),
    "tax": ("tax_amount", "tax"),
    "total": ("total_amount", "amount_due"),
    "invoice_date": ("invoice_date", "date"),
    "invoice_number": ("invoice_number", "credit_note_number", "receipt_number"),
}


class Style(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """In a pattern, {n} is the number, {s} the currency's sign and {m} the two together."""

    decimal: str
    group: str
    grouping: Literal["thousands", "lakh"] = "thousands"
    digits: _Digits = "0123456789"
    negative: Annotated[str, msgspec.Meta(pattern=r"\{[nm]\}")] = "-{m}"
    whole: str | None = None  # in place of a decimal mark and zero cents
    zero: str = "0"  # before the decimal mark of an amount under 1
    percent: str = "{n}%"
    money: str
    symbol: str  # of the profile's own currency
    date: str
    date_digits: _Digits = "0123456789"


class Notation(Record, frozen=True, eq=False):
    """Another real way to print: the keys of the main style that it changes."""

    name: str
    phrase: str
    changes: dict[str, str]
    currency: str | None = None  # set where it is a spelling of that one currency

    @property
    def convention(self) -> Convention:
        if self.changes.keys() & {"date", "date_digits"}:
            return "dates"
        return "currency" if self.changes.keys() & {"money", "symbol"} else "numbers"

    def clashes(self, other: "Notation") -> bool:
        """Whether one would hide the other on the same value."""
        return bool(self.changes.keys() & other.changes.keys())

    def shows_on(self, value: Decimal | date, currency: str | None = None) -> bool:
        """Whether it changes how this value is printed."""
        if isinstance(value, date) or self.convention == "dates":
            return isinstance(value, date) and self.convention == "dates"
        if self.currency not in (None, currency):
            return False
        decimals = currency_decimals(currency)
        needs = {
            "decimal": decimals > 0,
            "group": abs(value) >= 1000,
            "grouping": abs(value) >= 100_000,
            "negative": value < 0,
            # "1,500-" would be one and a half dinars.
            "whole": value > 0 and value % 1 == 0 and decimals < 3,
            "zero": 0 < value < 1,
            "percent": False,
        }
        return any(needs.get(key, True) for key in self.changes)


class Era(Record, frozen=True, forbid_unknown_fields=True):
    """Another count of years: its year 1 is the Gregorian year `offset` + 1."""

    names: tuple[str, ...]  # printed in full, printed short, then others
    offset: int
    since: date = date.min
    implied: bool = False  # its years are also written without its name


class Calendar(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    order: Order
    # Per month, with spaces between: printed in full, printed short, then others.
    months: Annotated[tuple[str, ...], msgspec.Meta(min_length=12, max_length=12)] = ()
    weekdays: str = ""
    words: str = ""  # that stand in or beside a date and say nothing: "de", "th", "Uhr"
    ordinals: dict[str, str] = {}  # by day, or "other"
    eras: tuple[Era, ...] = ()  # the latest first


class Profile(Record, frozen=True, kw_only=True, eq=False):
    tag: str
    direction: Literal["ltr", "rtl"] = "ltr"
    currency: Annotated[str, msgspec.Meta(pattern="^[A-Z]{3}$")]
    other_decimal_marks: str = ""  # read before two digits, as in "99:50", and never printed
    style: Style
    calendar: Calendar
    notations: tuple[Notation, ...]
    captions: dict[str, tuple[str, ...]]

    @property
    def is_right_to_left(self) -> bool:
        return self.direction == "rtl"

    @property
    def language(self) -> str:
        return self.tag.partition("-")[0].lower()

    @property
    def styles(self) -> list[Style]:
        """The main style, then each notation's."""
        others = [msgspec.structs.replace(self.style, **n.changes) for n in self.notations]
        return [self.style, *others]
