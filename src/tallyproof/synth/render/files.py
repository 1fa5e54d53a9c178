"""Sheets as files, each with where its values are."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import reduce
from typing import NamedTuple

from tallyproof.imaging.decoding import Pixels, encode_png
from tallyproof.imaging.opening import named
from tallyproof.imaging.pdf import Pdf
from tallyproof.model.corpus import BOX_DPI, Printed
from tallyproof.synth.recipe import Format
from tallyproof.synth.render.placement import (
    Page,
    Spot,
    check_pages,
    displayed_text,
    pages_by_sheet,
    whole_cells,
)
from tallyproof.synth.render.sheet import Sheet
from tallyproof.synth.render.typesetter import Typesetter


class Rendered(NamedTuple):
    data: bytes
    page_count: int
    printed: dict[str, Printed]


def render(typesetter: Typesetter, sheets: Sequence[tuple[Sheet, Format]]) -> list[Rendered]:
    files = {}
    for format in dict.fromkeys(format for _, format in sheets):
        alike = [sheet for sheet, wanted in sheets if wanted == format]
        files[format] = iter(_render(typesetter, alike, format))
    return [next(files[format]) for _, format in sheets]


def _render(typesetter: Typesetter, sheets: Sequence[Sheet], format: Format) -> list[Rendered]:
    """Several sheets at once share the work of embedding fonts and drawing their glyphs."""
    sheets, marked, placed = lay_out(typesetter, sheets)
    if format == "pdf":
        # The marks would show an extractor where the values are.
        files = [typesetter.typeset([sheet], marked=False) for sheet in sheets]
    else:
        files = [
            encode_png(image, {"rendered_text": displayed_text(sheet, page)})
            for sheet, (page,), image in zip(sheets, placed, _drawn(marked), strict=True)
        ]
    return [
        Rendered(data, len(pages), _printed(sheet, pages))
        for data, sheet, pages in zip(files, sheets, placed, strict=True)
    ]


def lay_out(
    typesetter: Typesetter, sheets: Sequence[Sheet]
) -> tuple[list[Sheet], bytes, list[list[Page]]]:
    """The sheets as they were typeset, their marked PDF, and the pages of each, which are checked.

    Only a sheet that runs over its pages is measured. Typst remembers the others for that turn.
    """
    tried = [sheet.unmeasured() for sheet in sheets]
    marked = typesetter.typeset(tried, marked=True)
    placed = pages_by_sheet(marked, len(sheets))
    if over := [n for n, sheet in enumerate(sheets) if len(placed[n]) > sheet.page_count]:
        for number in over:
            tried[number] = sheets[number]
        marked = typesetter.typeset(tried, marked=True)
        placed = pages_by_sheet(marked, len(sheets))
    check_pages(sheets, placed)
    return tried, marked, placed


def _drawn(marked: bytes) -> Iterator[Pixels]:
    with named(marked), closing(Pdf(marked)) as pdf:
        for index in range(pdf.count):
            # Marks cannot be seen, but PDFium would read them all to find that out.
            yield pdf.pixels(index, BOX_DPI, grey=True, annotations=False)


def _printed(sheet: Sheet, pages: list[Page]) -> dict[str, Printed]:
    """Each value, where it first stands."""
    printed = {}
    for number, page in enumerate(pages, 1):
        for lines in whole_cells(page.spots):
            cell = sheet.cells[lines[0].cell]
            if cell.role and cell.role not in printed:
                box = _box(reduce(Spot.around, lines))
                # A large corpus repeats these strings thousands of times.
                role, value = sys.intern(cell.role), sys.intern(cell.value)
                printed[role] = Printed(sys.intern(cell.text), value, number, box, cell.notations)
    return printed


def _box(spot: Spot) -> tuple[int, int, int, int]:
    scale = BOX_DPI / 72
    x, y = math.floor(spot.left * scale), math.floor(spot.top * scale)
    return x, y, math.ceil(spot.right * scale) - x, math.ceil(spot.bottom * scale) - y
