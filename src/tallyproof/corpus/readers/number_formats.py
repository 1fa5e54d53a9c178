"""Numbers that a workbook shows as codes: 123 as 00123, or as INV-123.

Calamine gives no formats. Slower libraries do, and read the cells only if there is such a format.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from tallyproof.errors import DataError

_XLSX_STYLES, _ODS_CELLS = "xl/styles.xml", "content.xml"
_ODS_PADDED = re.compile(rb'office:value-type="float"[^>]*>\s*<text:p>([^<\d]*0\d[\d -]*)</text:p>')
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.', re.S)
_DIGIT_PLACES = ("0", "#", "?")
# Signs of a fraction, a grouped number, a percentage, an exponent, a date or a time.
_NO_CODE = frozenset(".,%/@eEyYmMdDhHsS")
_CONDITION = re.compile(r"\[[<>=]")


class _Cell(NamedTuple):
    sheet: str
    row: int  # from 0, like the column
    column: int
    value: Any
    format: str


def show_codes(data: bytes, sheets: dict[str, list[list[Any]]], where: str) -> None:
    """In these sheets, replace each whole number in a code's format by the text that is shown."""
    try:
        codes = [c for c in _cells(data, list(sheets)) if _is_whole(c.value) and _is_code(c.format)]
    except DataError as error:
        raise DataError(f"{where} {error}") from error
    except Exception as error:  # The libraries raise whatever their parsers do.
        raise DataError(
            f"{where} has cell formats that cannot be read ({error}). Save it again as XLSX or CSV."
        ) from error
    for sheet, row, column, value, code in codes:
        if _CONDITION.search(code):
            raise DataError(
                f'{where}, sheet "{sheet}", row {row + 1}: the format {code} may show {value:.0f} '
                "with other digits. Enter the column as text, or save the sheet as CSV."
            )
        sheets[sheet][row][column] = _shown(int(value), code)


def _cells(data: bytes, sheets: list[str]) -> Iterator[_Cell]:
    """None at all where no format is a code's."""
    from defusedxml.ElementTree import fromstring

    if not data.startswith(b"PK"):
        yield from _xls_cells(data, sheets)
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.namelist()
        if _XLSX_STYLES in parts:
            formats = fromstring(archive.read(_XLSX_STYLES)).iterfind(".//{*}numFmt")
            if any(_is_code(entry.get("formatCode", "")) for entry in formats):
                yield from _xlsx_cells(data, sheets)
        elif _ODS_CELLS in parts and (padded := _ODS_PADDED.search(archive.read(_ODS_CELLS))):
            raise DataError(
                f"shows a number as {padded[1].decode()}, which an ODS file stores without its "
                "leading zeros. Save it as XLSX or CSV."
            )


def _xlsx_cells(data: bytes, sheets: list[str]) -> Iterator[_Cell]:
    from openpyxl import load_workbook

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of what it could not save again
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        for name in sheets:
            sheet = book[name]
            sheet.reset_dimensions()  # some programs write wrong ones
            for cell in (c for row in sheet.iter_rows() for c in row if c.value is not None):
                yield _Cell(name, cell.row - 1, cell.column - 1, cell.value, cell.number_format)


def _xls_cells(data: bytes, sheets: list[str]) -> Iterator[_Cell]:
    import xlrd

    # Its remarks would go to stdout, where results go.
    quiet = io.StringIO()
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=quiet
    )
    formats = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    for name in sheets if any(map(_is_code, formats)) else ():
        for row, cells in enumerate(book.sheet_by_name(name).get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_NUMBER:
                    yield _Cell(name, row, column, cell.value, formats[cell.xf_index])


def _is_whole(value: Any) -> bool:
    # From 16 digits on, the spreadsheet has rounded it, which is refused later.
    return type(value) in (int, float) and 0 <= value < 1e15 and value % 1 == 0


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
