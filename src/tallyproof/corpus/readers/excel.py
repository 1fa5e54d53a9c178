"""What calamine leaves out of XLSX and XLS: formats, and formulas that have no value."""

import io
import posixpath
from collections.abc import Mapping
from functools import cache
from zipfile import ZipFile

from tallyproof.corpus.readers.number_formats import BUILT_IN, shown
from tallyproof.corpus.readers.sheet_cells import Attributes, SheetCells, scan_xml
from tallyproof.corpus.readers.tables import NOT_CALCULATED
from tallyproof.labels import Unreadable

_NO_VALUE = Unreadable("=", NOT_CALCULATED)
_GENERAL = "General"


def show_xlsx(archive: ZipFile, sheets: Mapping[str, SheetCells]) -> bool:
    """Gives whether the workbook counts its days from 1904, as `show_xls` does."""
    from defusedxml.ElementTree import fromstring

    book = fromstring(archive.read("xl/workbook.xml"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    codes = _xlsx_codes(archive)
    # XlsxWriter stores 0 for every formula, and asks for all to be calculated on opening.
    is_stale = any(c.get("fullCalcOnLoad") in ("1", "true") for c in book.iterfind("{*}calcPr"))
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        if (cells := sheets.get(sheet.get("name", ""))) is not None:
            target = targets[next(v for key, v in sheet.items() if key.endswith("}id"))]
            with archive.open(posixpath.normpath(posixpath.join("/xl", target))[1:]) as file:
                scan_xml(file, _XlsxSheet(cells, codes, is_stale).start)
    return any(own.get("date1904") in ("1", "true") for own in book.iterfind("{*}workbookPr"))


def _xlsx_codes(archive: ZipFile) -> dict[str, str]:
    """The format of each style that has one, by the style's number."""
    from defusedxml.ElementTree import fromstring

    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = fromstring(archive.read("xl/styles.xml"))
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    known = BUILT_IN | {int(f.get("numFmtId", 0)): f.get("formatCode", "") for f in own}
    codes = (known.get(int(xf.get("numFmtId", 0))) for xf in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): code for number, code in enumerate(codes) if code and code != _GENERAL}


@cache
def _column(letters: str) -> int:
    return (_column(letters[:-1]) + 1) * 26 + ord(letters[-1]) - ord("A") if letters else -1


class _XlsxSheet:
    def __init__(self, cells: SheetCells, codes: dict[str, str], is_stale: bool) -> None:
        self._cells, self._codes, self._is_stale = cells, codes, is_stale
        self._row = self._column = -1
        self._stored: object = ""
        self._type: str | None = None
        self._is_text_formula = False

    def start(self, tag: str, attributes: Attributes) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            place = attributes.get("r")
            self._column = _column(place.rstrip("0123456789")) if place else self._column + 1
            self._stored, self._type = self._cells.get(self._row, self._column), attributes.get("t")
            self._is_text_formula = False
            if self._stored != "" and (code := self._codes.get(attributes.get("s", "0"))):
                self._cells.put(self._row, self._column, shown(self._stored, code))
        elif tag == "v":
            if self._is_text_formula:  # such as =IF(A1, "", 5), whose value is the empty text
                self._cells.put(self._row, self._column, "")
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
        elif tag == "f" and (self._stored == "" or (self._is_stale and self._stored == 0)):
            self._cells.put(self._row, self._column, _NO_VALUE)
            self._is_text_formula = self._type == "str"
        elif tag == "extLst":  # its formulas belong to no cell
            self._stored = None


def show_xls(data: bytes, sheets: Mapping[str, SheetCells]) -> bool:
    import xlrd

    # Its remarks would go to stdout, where results go.
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    keys = [style.format_key for style in book.xf_list]
    codes = [BUILT_IN.get(key) or book.format_map[key].format_str or _GENERAL for key in keys]
    for name, cells in sheets.items():
        for row, own in enumerate(book.sheet_by_name(name).get_rows()):
            for column, cell in enumerate(own):
                # XLS stores a formula that was never calculated as one that gives no text.
                if cell.ctype == xlrd.XL_CELL_TEXT and not cell.value:
                    cells.put(row, column, _NO_VALUE)
                elif cell.value != "" and codes[cell.xf_index] != _GENERAL:
                    cells.put(row, column, shown(cells.get(row, column), codes[cell.xf_index]))
    return bool(book.datemode)
