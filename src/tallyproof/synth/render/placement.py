"""Where each cell landed, and whether its page is sound."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from tallyproof.errors import UsageError
from tallyproof.synth.render.marks import marked_pages
from tallyproof.synth.render.sheet import Sheet

# In points.
_SAME_LINE = 4
_WORD_GAP = 7
_EDGE = 4


class Spot(NamedTuple):
    """One line of one cell, in points from the top left of its page."""

    cell: int
    left: float
    top: float
    right: float
    bottom: float

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def around(self, other: "Spot") -> "Spot":
        """The smallest that holds both."""
        return Spot(
            self.cell,
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )


class Page(NamedTuple):
    width: float
    height: float
    spots: list[Spot]


def pages_by_sheet(pdf: bytes, count: int) -> list[list[Page]]:
    placed: list[list[Page]] = [[] for _ in range(count)]
    owner = 0
    for width, height, marks in marked_pages(pdf):
        owner = marks[0].sheet if marks else owner
        runs = [Spot(mark.cell, *mark.box) for mark in marks]
        placed[owner].append(Page(width, height, _joined(runs)))
    return placed


def check_pages(sheets: Sequence[Sheet], placed: list[list[Page]]) -> None:
    """UsageError if text overflows, or a value is broken or left out."""
    for sheet, pages in zip(sheets, placed, strict=True):
        if problem := _problem(sheet, pages):
            raise UsageError(
                f'{sheet.name}, layout "{sheet.layout}": {problem}. '
                "Fix the layout, or shorten the profile's captions."
            )


def displayed_text(sheet: Sheet, page: Page) -> str:
    """A line per visual line, in reading order, with a tab between cells that stand apart."""
    backwards = sheet.captions.is_right_to_left
    texts = _texts(sheet, page.spots)
    lines = []
    for line in _lines(list(texts)):
        ordered = line[::-1] if backwards else line
        text = texts[ordered[0]]
        for before, spot in pairwise(ordered):
            gap = max(spot.left - before.right, before.left - spot.right)
            text += (" " if gap < _WORD_GAP else "\t") + texts[spot]
        lines.append(text)
    return "\n".join(lines)


def whole_cells(spots: list[Spot]) -> list[list[Spot]]:
    """The lines of each cell together, for each time that it is printed."""
    return [list(lines) for _, lines in groupby(spots, key=lambda spot: spot.cell)]


def _texts(sheet: Sheet, spots: list[Spot]) -> dict[Spot, str]:
    """Only Typst knows where it wrapped a cell, so such a cell's first line gets all its text."""
    texts: dict[Spot, str] = {}
    for lines in whole_cells(spots):
        cell = sheet.cells[lines[0].cell]
        is_as_planned = len(lines) == len(cell.lines)
        texts |= zip(lines, cell.lines if is_as_planned else [cell.text], strict=False)
    return texts


def _joined(runs: list[Spot]) -> list[Spot]:
    """A change of font or direction splits a cell into runs."""
    spots: list[Spot] = []
    for run in runs:
        last = spots[-1] if spots else None
        if last and last.cell == run.cell and abs(last.middle - run.middle) < _SAME_LINE:
            spots[-1] = last.around(run)
        else:
            spots.append(run)
    return spots


def _lines(spots: list[Spot]) -> list[list[Spot]]:
    lines: list[list[Spot]] = []
    for spot in sorted(spots, key=lambda spot: spot.middle):
        if lines and spot.middle - lines[-1][0].middle < _SAME_LINE:
            lines[-1].append(spot)
        else:
            lines.append([spot])
    return [sorted(line, key=lambda spot: spot.left) for line in lines]


def _problem(sheet: Sheet, pages: list[Page]) -> str | None:
    if len(pages) != sheet.page_count:
        return f"it takes {len(pages)} pages where it should take {sheet.page_count}"
    shown = {spot.cell for page in pages for spot in page.spots}
    for number, cell in enumerate(sheet.cells):
        if cell.role and number not in shown:
            return f"{cell.role} is not printed"
    return next(filter(None, (_overflow(sheet, page) for page in pages)), None)


def _overflow(sheet: Sheet, page: Page) -> str | None:
    def quoted(spot: Spot) -> str:
        return f'"{sheet.cells[spot.cell].text}"'

    for first, *further in whole_cells(page.spots):
        cell = sheet.cells[first.cell]
        if further and cell.role and not cell.may_wrap:
            return f"{quoted(first)} is broken over two lines"
    above: list[Spot] = []
    for spot in sorted(page.spots, key=lambda spot: spot.middle):
        if min(spot.left, spot.top, page.width - spot.right, page.height - spot.bottom) < _EDGE:
            return f"{quoted(spot)} runs off the page"
        # A link's box takes in the space between lines; the letters fill about half of it.
        reach = (spot.bottom - spot.top) / 2
        above = [other for other in above if spot.middle - other.middle < reach]
        # The parts of a slanted cell overlap each other.
        is_whole = not sheet.cells[spot.cell].may_wrap
        for other in (other for other in above if is_whole or other.cell != spot.cell):
            if min(spot.right, other.right) - max(spot.left, other.left) > 0.5:
                return f"{quoted(spot)} overlaps {quoted(other)}"
        above.append(spot)
    return None
