"""The links that mark cells in a PDF from Typst. They cost a tenth of a query.

Typst's version is pinned, and it writes pages and links in order and uncompressed. PDFium takes
several times as long to find them, and keeps every other thread from drawing meanwhile.
"""

import re
from array import array
from collections.abc import Iterator
from typing import NamedTuple

_LINK = re.compile(
    rb"\n(\d+) 0 obj\n<</Type/Annot/Subtype/Link/Rect\[([^]]+)\][^(\n]*\(cell:(\d+)\.(\d+)\)"
)
_PAGE = re.compile(rb" 0 obj\n<</Type/Page/.*/MediaBox\[0 0 ([^]]+)\](?:.*/Annots\[([^]]*)\])?")


class Mark(NamedTuple):
    """A run of a cell's letters, in points from the top left of its page."""

    sheet: int
    cell: int
    box: tuple[float, float, float, float]  # left, top, right, bottom


def address(sheet: int, cell: int) -> str:
    return f"cell:{sheet}.{cell}"


def marked_pages(pdf: bytes) -> Iterator[tuple[float, float, list[Mark]]]:
    """Each page's width, height and marks."""
    links = {number: link for number, *link in _LINK.findall(pdf)}
    for size, references in _PAGE.findall(pdf):
        width, height = _numbers(size)
        marks = []
        # A layout may add links of its own.
        for rectangle, sheet, cell in filter(None, map(links.get, references.split()[::3])):
            left, bottom, right, top = _numbers(rectangle)
            if right > left:
                box = (left, height - top, right, height - bottom)
                marks.append(Mark(int(sheet), int(cell), box))
        yield width, height, marks


def _numbers(written: bytes) -> "array[float]":
    """In single precision, as Typst had them and as they are drawn."""
    return array("f", map(float, written.split()))
