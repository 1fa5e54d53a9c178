"""Reading one value of an answer, and the equality that scores it.

Reading normalises format and never repairs a value: nothing here sees the label.
"""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

from tallyproof.locales import (
    Profile,
    read_amount,
    read_amount_by,
    read_currency,
    read_date,
    read_date_by,
)
from tallyproof.model.codec import Record, encode, exact, plain
from tallyproof.model.corpus import Field

NUMERIC = ("amount", "number")

_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")

# What equality compares. None is "no value"; a tuple wraps what could not be read, and so equals
# no label.
Key = Decimal | str | tuple[str] | None


class Rules(Record, frozen=True):
    """How one document's answer is read and compared."""

    profile: Profile | None = None
    currency: str | None = None
    tolerance: Decimal = Decimal(0)
    canonical: bool = False


class Value(NamedTuple):
    key: Key
    given: str | list[str] | None
    read: str | None  # the canonical spelling; None where there is no value or it is unreadable
    printed_form: bool = False


NO_VALUE = Value(None, None, None)


def fold(text: str) -> str:
    if text.isascii():
        return " ".join(text.lower().split())
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def label_key(label: str | None, field: Field) -> Key:
    if label is None:
        return None
    if field.type in NUMERIC:
        return Decimal(label)
    if field.role == "currency":
        return fold(read_currency(label) or label)
    return fold(label) if field.type == "text" else label.strip()


def tolerance_of(field: Field, rules: Rules) -> Decimal | int:
    return rules.tolerance if field.type == "amount" else 0


def same(label: Key, got: Key, tolerance: Decimal | int) -> bool:
    if tolerance and isinstance(label, Decimal) and isinstance(got, Decimal):
        return abs(label - got) <= tolerance
    return label == got


def scored_key(value: Value, rules: Rules) -> Key:
    """The key that is compared with the label: under --canonical, a printed form equals none."""
    return (str(value.given),) if value.printed_form and rules.canonical else value.key


def unwrap(raw: Any) -> tuple[Any, float | None]:
    """A bare value or `{"value": ..., "confidence": ...}`, as the value and its confidence."""
    if not (isinstance(raw, dict) and "value" in raw):
        return raw, None
    confidence = raw.get("confidence")
    return raw["value"], float(confidence) if is_number(confidence) else None


def is_number(raw: Any) -> bool:
    return isinstance(raw, int | float | Decimal) and not isinstance(raw, bool)


def read_value(raw: Any, field: Field, rules: Rules) -> Value:
    if isinstance(raw, str):
        text = raw.strip()
        return _READERS[field.type](text, field, rules) if text else NO_VALUE
    if raw is None or raw == [] or raw == {}:
        return NO_VALUE
    if isinstance(raw, list):
        if len(raw) == 1:
            return read_value(unwrap(raw[0])[0], field, rules)
        several = [_spell(unwrap(item)[0]) for item in raw]
        return Value((repr(several),), several, None)
    if field.type in NUMERIC and is_number(raw) and (number := exact(raw)).is_finite():
        spelt = plain(number)
        return Value(number, spelt, spelt)
    return _READERS[field.type](_spell(raw), field, rules)


def _spell(raw: Any) -> str:
    if isinstance(raw, str):
        return raw
    return plain(exact(raw)) if is_number(raw) else encode(raw).decode().strip('"')


def _read_number(text: str, field: Field, rules: Rules) -> Value:
    money = field.type == "amount"
    bare = text if money else text.strip("% ")
    currency = rules.currency if money else None
    if rules.profile is None and field.convention:
        number = read_amount_by(bare, field.convention, currency)
    else:
        number = read_amount(bare, rules.profile, currency)
    if number is None:
        return Value((text,), text, None)
    canonical = _PLAIN_NUMBER.fullmatch(text) and Decimal(text) == number
    return Value(number, text, plain(number), not canonical)


def _read_date(text: str, field: Field, rules: Rules) -> Value:
    if rules.profile is None and field.convention:
        day = read_date_by(text, field.convention)
    else:
        day = read_date(text, rules.profile)
    if day is None:
        return Value((text,), text, None)
    iso = day.isoformat()
    return Value(iso, text, iso, not text.startswith(iso))


def _read_text(text: str, field: Field, rules: Rules) -> Value:
    if field.role == "currency" and (code := read_currency(text, rules.profile)):
        return Value(fold(code), text, code, fold(code) != fold(text))
    return Value(fold(text), text, text)


_READERS: dict[str, Callable[[str, Field, Rules], Value]] = {
    "id": lambda text, field, rules: Value(text, text, text),
    "text": _read_text,
    "amount": _read_number,
    "number": _read_number,
    "date": _read_date,
}
