"""A field's type, from its name and its labels. In doubt a label stays the text that it is."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

from tallyproof import locales
from tallyproof.labels.names import usual_roles, usual_type
from tallyproof.labels.printed import figure
from tallyproof.labels.shape import Cell, Column
from tallyproof.model.codec import exact
from tallyproof.model.corpus import FieldType

_FRACTION = re.compile(r"\d[.,]\d{1,3}(?![\d.,])")
# Leading zeros, a dialling code, or more digits in a run than money has.
_SERIAL = re.compile(r"^\+\d+[ -]|^0\d|^\D*\d{9,}$")
_SMALL_COUNT = re.compile(r"-?(?:0|[1-9]\d{0,2})")
_DIGIT = re.compile(r"\d")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def infer_type(column: Column) -> FieldType:
    in_rows = column.parent is not None
    named = usual_type(column.name, in_rows)
    if named in ("id", "text"):
        return named
    cells = [cell for cell in column.cells if cell.value is not None]
    if named and (not cells or _is_essential(column.name, in_rows)):
        return named
    # "vat" may be a registration number, and "due" an amount or a date.
    if named and any(_fits(cell, named) for cell in cells):
        return named
    if _most(cells, lambda cell: _fits(cell, "date")):
        return "date"
    if _most(cells, lambda cell: _fits(cell, "amount")) and any(map(_has_cents_or_sign, cells)):
        return "number" if any(map(_is_finer_than_money, cells)) else "amount"
    texts = [as_text(cell.value) for cell in cells]
    if texts and all(_SMALL_COUNT.fullmatch(text) for text in texts):
        return "number"
    coded = (_DIGIT.search(text) and " " not in text for text in texts)
    return "id" if texts and all(coded) else "text"


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{exact(value).normalize():f}"
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def _is_essential(name: str, in_rows: bool) -> bool:
    """Whether a name is so plain that a label of another type must be a slip."""
    roles = usual_roles(name, in_rows)
    return bool(roles) and "tax" not in roles


def _most(cells: list[Cell], test: Callable[[Cell], bool]) -> bool:
    return 2 * sum(map(test, cells)) > len(cells)


def _fits(cell: Cell, type_: FieldType) -> bool:
    value = cell.value
    if type_ == "date":
        if isinstance(value, str) and not value.strip().isdecimal():
            return bool(locales.date_readings(value, cell.labels.locale))
        return isinstance(value, date)
    if not (isinstance(value, str) or is_number(value)) or _SERIAL.search(as_text(value)):
        return False
    if is_number(value):
        return True
    text, currency = figure(value, type_, cell.labels.currency)
    return locales.read_amount(text, cell.labels.locale, currency) is not None


def _has_cents_or_sign(cell: Cell) -> bool:
    if is_number(cell.value):
        return "." in as_text(cell.value).rstrip("0").rstrip(".")
    text = as_text(cell.value)
    has_sign = any(unicodedata.category(character) == "Sc" for character in text)
    return (has_sign or bool(_FRACTION.search(text))) and _fits(cell, "amount")


def _is_finer_than_money(cell: Cell) -> bool:
    return is_number(cell.value) and len(as_text(cell.value).partition(".")[2].rstrip("0")) > 2
