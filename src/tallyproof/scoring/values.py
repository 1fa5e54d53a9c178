"""Reading one value of an answer, and the equality that scores it.

Reading normalises format and never repairs a value: nothing here sees the label.
"""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple, TypeGuard

from tallyproof.labels import read_printed
from tallyproof.locales import Profile, read_currency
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


def is_number(raw: Any) -> TypeGuard[int | float | Decimal]:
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


def _read_figure(text: str, field: Field, rules: Rules) -> Value:
    figure = read_printed(field, text, rules.profile, rules.currency)
    if figure is None:
        return Value((text,), text, None)
    if isinstance(figure, Decimal):
        canonical = _PLAIN_NUMBER.fullmatch(text) and Decimal(text) == figure
        return Value(figure, text, plain(figure), not canonical)
    iso = figure.isoformat()
    return Value(iso, text, iso, not text.startswith(iso))


def _read_text(text: str, field: Field, rules: Rules) -> Value:
    if field.role == "currency" and (code := read_currency(text, rules.profile)):
        return Value(fold(code), text, code, fold(code) != fold(text))
    return Value(fold(text), text, text)


_READERS: dict[str, Callable[[str, Field, Rules], Value]] = {
    "id": lambda text, field, rules: Value(text, text, text),
    "text": _read_text,
    "amount": _read_figure,
    "number": _read_figure,
    "date": _read_figure,
}
