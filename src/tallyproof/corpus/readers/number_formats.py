"""Numbers that a workbook shows as codes: 123 as 00123, or as INV-123.

Calamine gives no formats and openpyxl is slow, so openpyxl reads only workbooks with such a format.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import Any

from tallyproof.errors import DataError

_STYLES = "xl/styles.xml"
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.', re.S)
_DIGIT_PLACES = ("0", "#", "?")
# Signs of a fraction, a grouped number, a percentage, an exponent, a date or a time.
_NO_CODE = frozenset(".,%/@eEyYmMdDhHsS")
_CONDITION = re.compile(r"\[[<>=]")


def show_codes(data: bytes, sheets: dict[str, list[list[Any]]], where: str) -> None:
    """In these sheets of an XLSX, replace each number in a code's format by the text shown."""
    try:
        cells = list(_code_cells(data, list(sheets))) if _has_code_format(data) else []
    except Exception as error:  # openpyxl raises whatever its parsers do.
        raise DataError(
            f"{where} has cell formats that cannot be read ({error}). Save it again as XLSX or CSV."
        ) from error
    for name, cell in cells:
        if _CONDITION.search(cell.number_format):
            raise DataError(
                f'{where}, sheet "{name}", cell {cell.coordinate}: the format '
                f"{cell.number_format} may show {cell.value} with other digits. "
                "Enter the column as text, or save the sheet as CSV."
            )
        sheets[name][cell.row - 1][cell.column - 1] = _shown(int(cell.value), cell.number_format)


def _has_code_format(data: bytes) -> bool:
    from defusedxml.ElementTree import fromstring

    if not data.startswith(b"PK"):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if _STYLES not in archive.namelist():
            return False
        formats = fromstring(archive.read(_STYLES)).iterfind(".//{*}numFmt")
    return any(_is_code(entry.get("formatCode", "")) for entry in formats)


def _code_cells(data: bytes, names: list[str]) -> Iterator[tuple[str, Any]]:
    from openpyxl import load_workbook

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of what it could not save again
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        for name in names:
            sheet = book[name]
            sheet.reset_dimensions()  # some programs write wrong ones
            for cell in (cell for row in sheet.iter_rows() for cell in row):
                value = cell.value
                # From 16 digits on, the spreadsheet has rounded it, which is refused later.
                is_whole = type(value) in (int, float) and 0 <= value < 1e15 and value % 1 == 0
                if is_whole and _is_code(cell.number_format):
                    yield name, cell


def _tokens(code: str) -> list[str]:
    """Those for a positive number, without colours and padding."""
    tokens = [*_TOKEN.findall(code), ";"]
    return [token for token in tokens[: tokens.index(";")] if token[0] not in "[_*"]


def _literal(token: str) -> str:
    return token[1:-1] if token[0] == '"' else token[-1]


@cache
def _is_code(code: str) -> bool:
    """Whether it pads with zeros, parts the digits, or has letters or digits before them."""
    tokens = _tokens(code)
    places = [index for index, token in enumerate(tokens) if token in _DIGIT_PLACES]
    if not places or _NO_CODE.intersection(tokens):
        return False
    has_prefix = any(map(str.isalnum, "".join(map(_literal, tokens[: places[0]]))))
    is_parted = "-" in map(_literal, tokens[places[0] : places[-1]])
    return tokens.count("0") > 1 or is_parted or has_prefix


def _shown(number: int, code: str) -> str:
    """Digits fill the places from the right, and the first place takes all that are left."""
    tokens = _tokens(code)
    first = next(index for index, token in enumerate(tokens) if token in _DIGIT_PLACES)
    digits, text = str(number or ""), ""
    for index, token in reversed(list(enumerate(tokens))):
        if token in _DIGIT_PLACES:
            taken, digits = (digits, "") if index == first else (digits[-1:], digits[:-1])
            text = (taken or "0" * (token == "0")) + text
        else:
            text = _literal(token) + text
    return text.strip()
