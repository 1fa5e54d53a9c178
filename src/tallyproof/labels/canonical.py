"""Each label in its one canonical spelling, whichever format it came from."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from typing import Any

from tallyproof import locales
from tallyproof.labels.inference import as_text, is_number
from tallyproof.labels.settling import quoted, settle
from tallyproof.labels.shape import Cell, Column, Remarks
from tallyproof.model.codec import exact
from tallyproof.model.corpus import Field

_MAX_DIGITS = 30
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d.*)?")
# Spellings that read alike in every locale and currency.
_PLAIN = re.compile(rf"-?(?:0|[1-9][0-9]{{0,{_MAX_DIGITS - 1}}})(?:\.[0-9]{{1,2}})?")
_EXPONENT = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")
_EXCEL_EPOCH = date(1899, 12, 30)
_EXCEL_DAY = re.compile(r"([2-7]\d{4})(?:[.,]\d+)?")  # 1954 to 2119


def write_labels(column: Column, field: Field, remarks: Remarks) -> str | None:
    """Write a column's labels into their documents. Gives the convention that answers need."""
    write = _WRITERS[field.type]
    printed = []
    for cell in column.cells:
        if cell.value is None:
            cell.target[field.name] = None
        elif (label := write(cell)) is not None:
            cell.target[field.name] = label
        elif isinstance(cell.value, str) and field.type not in ("id", "text"):
            printed.append(cell)
        else:
            remarks.errors.append(_unreadable(column, field, cell))
    if not printed:
        return None
    # A plain 12.50 needs no settling, but it is evidence for the labels that do.
    strings = [
        cell
        for cell in column.cells
        if isinstance(cell.value, str) and (field.type != "date" or field.name not in cell.target)
    ]
    settled, convention = settle(column, field, strings, remarks)
    for cell, value in settled:
        label = None if value is None else write(cell._replace(value=value))
        if label is None:
            remarks.errors.append(_unreadable(column, field, cell))
        else:
            cell.target[field.name] = label
    return convention


def is_spelt_as_printed(value: Any) -> bool:
    return isinstance(value, str) and not _ISO_DATE.fullmatch(value.strip())


def _unreadable(column: Column, field: Field, cell: Cell) -> str:
    if _is_torn(cell):
        return f"{column.place(cell)}: the label holds half a character. Type it again."
    start = f"{column.place(cell)}: {quoted(cell.value)}"
    if field.type == "id" and cell.labels.headers is not None:
        return (
            f"{start} is what a spreadsheet makes of an id that looks like a number or a date. "
            "Format the column as text and enter it again."
        )
    name = f'"{column.path}"' if re.search(r"[^\w-]", column.path, re.ASCII) else column.path
    return (
        f"{start} is no {field.type}. Correct it, leave it empty, or set "
        f'[field.{name}] type = "text" in tallyproof.toml.'
    )


def _is_torn(cell: Cell) -> bool:
    return isinstance(cell.value, str) and bool(re.search("[\ud800-\udfff]", cell.value))


def _figure(value: Any) -> str | None:
    """A number's digits with no trailing zeros, unless it takes a locale to read it."""
    if isinstance(value, str):
        text = value if _PLAIN.fullmatch(value) else None
    elif is_number(value):
        number = exact(value)
        usable = number.is_finite() and abs(number.adjusted()) < _MAX_DIGITS
        text = f"{number:f}" if usable else None
    else:
        return None
    if text and "." in text:
        text = text.rstrip("0").rstrip(".")
    return "0" if text == "-0" else text


def _number(cell: Cell) -> str | None:
    return _figure(cell.value)


def _amount(cell: Cell) -> str | None:
    if (text := _figure(cell.value)) is None:
        return None
    whole, _, fraction = text.partition(".")
    fraction = fraction.ljust(_decimals(cell.labels.currency), "0")
    return f"{whole}.{fraction}" if fraction else whole


@cache
def _decimals(currency: str | None) -> int:
    return locales.currency_decimals(currency) if currency else 2


def _date(cell: Cell) -> str | None:
    if isinstance(cell.value, date):
        return cell.value.isoformat()[:10]
    if cell.labels.headers is not None and (days := _EXCEL_DAY.fullmatch(as_text(cell.value))):
        return (_EXCEL_EPOCH + timedelta(int(days[1]))).isoformat()
    return None


def _text(cell: Cell) -> str | None:
    value = cell.value
    if isinstance(value, str):
        return None if not value.isascii() and _is_torn(cell) else value.strip()
    return None if is_number(value) and _figure(value) is None else as_text(value)


def _id(cell: Cell) -> str | None:
    if cell.labels.headers is not None:
        value = cell.value
        lost_digits = isinstance(value, float) and abs(value) >= 1e15
        if lost_digits or isinstance(value, date) or _EXPONENT.fullmatch(as_text(value)):
            return None
    return _text(cell)


_WRITERS: dict[str, Callable[[Cell], str | None]] = {
    "amount": _amount,
    "number": _number,
    "date": _date,
    "text": _text,
    "id": _id,
}
